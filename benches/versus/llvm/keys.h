// Seeded keys, pools of operands, and timing one call for each key: as in `rows/workloads.rs`.
#pragma once

#include "peer.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <cinttypes>
#include <cstring>
#include <memory>

using namespace llvm;

constexpr size_t Pool = 1024, NodesPerRun = 700000;

struct Key {
  uint32_t index;
  uint16_t picks[4];
  char text[24];
  uint64_t bits;
};

inline std::vector<Key> makeKeys(size_t first, size_t count) {
  std::vector<Key> keys(count);
  for (uint64_t index = first; index < first + count; ++index) {
    uint64_t bits = randomAt(index), pair = index * 0x9E377 % (1 << 20);
    auto pick = [](uint64_t number) { return uint16_t(number % Pool); };
    Key &key = keys[index - first];
    key = {uint32_t(index), {pick(pair), pick(pair >> 10), pick(bits), pick(bits >> 10)}, {}, bits};
    char text[25];
    std::snprintf(text, sizeof text, "name%016" PRIx64 "_end", bits);
    std::memcpy(key.text, text, 24);
  }
  return keys;
}

inline std::vector<Key> shuffled(std::vector<Key> keys) {
  for (size_t last = keys.size() - 1; last > 0; --last)
    std::swap(keys[last], keys[randomAt(last) % (last + 1)]);
  return keys;
}

template <class Make> auto pool(Make make) {
  std::vector<decltype(make(0))> items;
  for (uint64_t index = 0; index < Pool; ++index)
    items.push_back(make(index));
  return items;
}

inline std::vector<MDString *> names(LLVMContext &cx) {
  return pool([&](uint64_t index) { return MDString::get(cx, "name" + std::to_string(index)); });
}

// The context owns the module.
inline std::vector<Constant *> globals(LLVMContext &cx, Type *type) {
  Module *module = new Module("pool", cx);
  return pool([&](uint64_t index) -> Constant * {
    return new GlobalVariable(*module, type, false, GlobalValue::ExternalLinkage, nullptr, "g" + Twine(index));
  });
}

template <class Intern> double pass(const std::vector<Key> &keys, Intern intern) {
  return seconds([&] {
    for (const Key &key : keys)
      keep(intern(key));
  });
}

// Seconds per new key, per hit and per node torn down. `run` hands a call to the experiment that it gets.
template <class Run> Figures perKey(const std::string &count, Run run) {
  size_t size = std::stoul(count);
  std::vector<Figures> samples(std::max<size_t>(NodesPerRun / size, 1));
  for (Figures &sample : samples) {
    std::vector<Key> keys = makeKeys((&sample - samples.data()) * size, size), scattered = shuffled(keys);
    auto cx = std::make_unique<LLVMContext>();
    run(*cx, [&](auto intern) { sample = {pass(keys, intern) / size, pass(scattered, intern) / size}; });
    sample.push_back(seconds([&] { cx.reset(); }) / size);
  }
  return medians(samples);
}
