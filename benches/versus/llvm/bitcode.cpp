// The twin of `rows/bitcode.rs`.
#include "peer.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

// Unlike `llvm-as`, this does not pay for preserving the order of uses.
static Job writing("bitcode", [](const Arguments &arguments) -> Figures {
  LLVMContext cx;
  SMDiagnostic error;
  std::unique_ptr<Module> module = parseAssemblyFile(arguments[0], error, cx);
  if (!module)
    report_fatal_error(error.getMessage());
  SmallVector<char, 0> bitcode;
  raw_svector_ostream sink(bitcode);
  double time = seconds([&] {
    verify(*module);
    WriteBitcodeToFile(*module, sink);
  });
  return {time, double(bitcode.size())};
});
