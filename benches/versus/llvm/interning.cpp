// The twin of `rows/workloads.rs` and `rows/interning.rs`.
#include "keys.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace {

// Makes the pools of `kind`, and runs the experiment on its call.
template <class Experiment> void run(LLVMContext &cx, const std::string &kind, Experiment experiment) {
  IntegerType *i32 = Type::getInt32Ty(cx), *i64 = Type::getInt64Ty(cx);
  Type *f64 = Type::getDoubleTy(cx), *ptr = PointerType::get(cx, 0);
  if (kind == "dense i32") {
    experiment([&](const Key &key) { return ConstantInt::get(i32, key.index); });
  } else if (kind == "random i64") {
    experiment([&](const Key &key) { return ConstantInt::get(i64, key.bits); });
  } else if (kind == "i128") {
    experiment([&](const Key &key) {
      uint64_t words[] = {key.index, key.bits};
      return ConstantInt::get(cx, APInt(128, words));
    });
  } else if (kind == "double") {
    experiment([&](const Key &key) { return ConstantFP::get(cx, APFloat(double(key.bits >> 11))); });
  } else if (kind == "struct of 4") {
    StructType *type = StructType::get(cx, {i32, i64, f64, ptr});
    auto a = pool([&](uint64_t index) -> Constant * { return ConstantInt::get(i32, index + 1); });
    auto b = pool([&](uint64_t index) -> Constant * { return ConstantInt::get(i64, randomAt(index)); });
    auto c = pool([&](uint64_t index) -> Constant * { return ConstantFP::get(f64, index + 0.5); });
    auto d = globals(cx, i32);
    experiment([&](const Key &key) {
      return ConstantStruct::get(type, {a[key.picks[0]], b[key.picks[1]], c[key.picks[2]], d[key.picks[3]]});
    });
  } else if (kind == "24 data bytes") {
    experiment([&](const Key &key) { return ConstantDataArray::getString(cx, StringRef(key.text, 24), false); });
  } else if (kind == "24-byte metadata string") {
    experiment([&](const Key &key) { return MDString::get(cx, StringRef(key.text, 24)); });
  } else if (kind == "tuple of 4") {
    auto name = names(cx);
    experiment([&](const Key &key) {
      return MDTuple::get(cx, {name[key.picks[0]], name[key.picks[1]], name[key.picks[2]], name[key.picks[3]]});
    });
  } else if (kind == "DILocation") {
    auto scopes = pool([&](uint64_t index) {
      return DISubprogram::getDistinct(cx, nullptr, "", "", nullptr, index, nullptr, 0, nullptr, 0, 0,
                                       DINode::FlagZero, DISubprogram::SPFlagDefinition, nullptr);
    });
    experiment([&](const Key &key) {
      return DILocation::get(cx, key.picks[1] + 1, key.picks[2] % 80, scopes[key.picks[0]]);
    });
  } else if (kind == "function type") {
    auto types = pool([&](uint64_t index) -> Type * {
      return index % 2 == 0 ? static_cast<Type *>(IntegerType::get(cx, index + 1)) : ArrayType::get(ptr, index);
    });
    experiment([&](const Key &key) {
      return FunctionType::get(types[key.picks[0]], {types[key.picks[1]], types[key.picks[2]], types[key.picks[3]]}, false);
    });
  } else if (kind == "constant GEP") {
    Type *table = ArrayType::get(i32, Pool + 1);
    Constant *zero = ConstantInt::get(i64, 0);
    auto bases = globals(cx, table);
    auto indexes = pool([&](uint64_t index) -> Constant * { return ConstantInt::get(i64, index + 1); });
    experiment([&](const Key &key) {
      Constant *path[] = {zero, indexes[key.picks[1]]};
      return ConstantExpr::getInBoundsGetElementPtr(table, bases[key.picks[0]], path);
    });
  } else if (kind == "DIDerivedType") {
    auto name = names(cx);
    DIFile *file = DIFile::get(cx, "a.c", "/src");
    auto types = pool([&](uint64_t index) { return DIBasicType::get(cx, dwarf::DW_TAG_base_type, name[index], 0); });
    experiment([&](const Key &key) {
      return DIDerivedType::get(cx, dwarf::DW_TAG_member, name[key.picks[0]], file, key.picks[1], nullptr,
                                types[key.picks[2]], 64, 0, key.picks[3] % 16 * 64, std::nullopt, std::nullopt,
                                DINode::FlagZero);
    });
  } else {
    std::abort();
  }
}

Job intern("intern", [](const Arguments &arguments) {
  return perKey(arguments[1], [&](LLVMContext &cx, auto experiment) { run(cx, arguments[0], experiment); });
});

Job bytes("bytes", [](const Arguments &arguments) -> Figures {
  size_t size = std::stoul(arguments[1]), count = std::max<size_t>(NodesPerRun / size, 1);
  std::vector<Key> keys = makeKeys(0, size);
  LLVMContext *contexts = new LLVMContext[count];
  double growth = 0;
  for (size_t index = 0; index < count; ++index)
    run(contexts[index], arguments[0], [&](auto intern) {
      double before = residentBytes();
      pass(keys, intern);
      growth += residentBytes() - before;
    });
  return {growth / (size * count)};
});

Job slice("slice", [](const Arguments &) -> Figures {
  std::vector<uint32_t> numbers(1000000);
  for (size_t index = 0; index < numbers.size(); ++index)
    numbers[index] = randomAt(index);
  std::vector<Figures> samples(9);
  for (Figures &sample : samples) {
    LLVMContext *cx = new LLVMContext;
    sample = {seconds([&] { keep(ConstantDataArray::get(*cx, numbers)); })};
  }
  return medians(samples);
});

} // namespace
