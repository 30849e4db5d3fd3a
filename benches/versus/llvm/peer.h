// What all of LLVM's jobs share. `measure.rs` does each of these in the same way.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace llvm {
class Module;
}

using Arguments = std::vector<std::string>;
using Figures = std::vector<double>;

// A static one of these makes a job known by its name.
struct Job {
  Job(const char *name, Figures (*run)(const Arguments &));
};

// Keeps the compiler from dropping the work behind a value.
template <class T> void keep(T value) { asm volatile("" : : "r"(value) : "memory"); }

// Has glibc merge and sort what the set-up freed, so that timed work does not pay for it.
inline void settleHeap() {
  for (int round = 0; round < 256; ++round) {
    void *block = std::malloc(4096);
    keep(block);
    std::free(block);
  }
}

template <class Work> double seconds(Work work) {
  settleHeap();
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// SplitMix64's output for step `index`.
inline uint64_t randomAt(uint64_t index) {
  uint64_t z = (index + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

// Runs the whole verifier, as our writers do, and stops the program if the module has a fault.
void verify(const llvm::Module &module);

double residentBytes();
Figures medians(const std::vector<Figures> &samples);
