// The work of `llvm-context emit`, for `rows/command_line.rs`.
#include "peer.h"

#include <llvm/AsmParser/LLParser.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

// Takes the input, `text` or `bc`, and the output. It verifies once, and leaves out what `opt` and
// `llvm-as` do besides: verifying again while debug info is upgraded, recording the order of uses,
// loading a shared library, and teardown.
static Job emit("emit", [](const Arguments &arguments) -> Figures {
  auto file = MemoryBuffer::getFile(arguments[0]);
  if (!file)
    report_fatal_error(Twine("cannot read ") + arguments[0]);
  LLVMContext cx;
  Module module(arguments[0], cx);
  {
    StringRef text = (*file)->getBuffer();
    SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(*file), SMLoc());
    SMDiagnostic error;
    if (LLParser(text, sources, error, &module, nullptr, cx).Run(/*UpgradeDebugInfo=*/false))
      report_fatal_error(error.getMessage());
  }
  verify(module);
  std::error_code failure;
  raw_fd_ostream output(arguments[2], failure);
  if (failure)
    report_fatal_error(Twine("cannot write ") + arguments[2]);
  output.SetBufferSize(64 << 10);
  if (arguments[1] == "bc")
    WriteBitcodeToFile(module, output);
  else
    module.print(output, nullptr);
  output.close();
  std::_Exit(output.has_error());
});
