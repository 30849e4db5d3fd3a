// The twin of `rows/text.rs`.
#include "peer.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

// Gives the seconds that parsing takes. Upgrading debug info is left out, since that runs the
// whole verifier.
static double parse(const std::string &path, Module &module) {
  // A volatile file is read into memory, not mapped.
  auto file = MemoryBuffer::getFile(path, false, true, /*IsVolatile=*/true);
  if (!file)
    report_fatal_error(Twine("cannot read ") + path);
  StringRef text = (*file)->getBuffer();
  SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*file), SMLoc());
  SMDiagnostic error;
  return seconds([&] {
    if (LLParser(text, sources, error, &module, nullptr, module.getContext()).Run(/*UpgradeDebugInfo=*/false))
      report_fatal_error(error.getMessage());
  });
}

static Job reading("read", [](const Arguments &arguments) -> Figures {
  LLVMContext cx;
  Module module("module", cx);
  return {parse(arguments[0], module)};
});

static Job printing("print", [](const Arguments &arguments) -> Figures {
  LLVMContext cx;
  Module module("module", cx);
  parse(arguments[0], module);
  raw_null_ostream sink;
  sink.SetBufferSize(64 << 10);
  return {seconds([&] {
    verify(module);
    module.print(sink, nullptr);
  })};
});
