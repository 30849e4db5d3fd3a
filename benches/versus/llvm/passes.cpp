// The twin of `rows/passes.rs`.
#include "peer.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/PassInfo.h>
#include <llvm/PassRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/ConstantMerge.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Scalar/DCE.h>

using namespace llvm;

void verify(const Module &module) {
  if (verifyModule(module, &errs()))
    report_fatal_error("the module is not valid");
}

template <class Find> static double secondsEach(Find find) {
  constexpr uint64_t LookUps = 2000000;
  double time = seconds([&] {
    for (uint64_t index = 0; index < LookUps; ++index)
      keep(find(randomAt(index) % 32));
  });
  return time / LookUps;
}

static Job lookUp("look-up", [](const Arguments &) -> Figures {
  static char identities[32];
  std::string arguments[32];
  PassRegistry registry;
  for (size_t index = 0; index < 32; ++index) {
    arguments[index] = "idle-pass-" + std::to_string(index);
    registry.registerPass(*new PassInfo("Idle", arguments[index], &identities[index], nullptr, false, false), true);
  }
  return {secondsEach([&](size_t index) { return registry.getPassInfo(&identities[index]); }),
          secondsEach([&](size_t index) { return registry.getPassInfo(StringRef(arguments[index])); })};
});

static Job pass("pass", [](const Arguments &arguments) -> Figures {
  LLVMContext cx;
  SMDiagnostic error;
  std::unique_ptr<Module> module = parseAssemblyFile(arguments[1], error, cx);
  if (!module)
    report_fatal_error(error.getMessage());
  ModuleAnalysisManager analyses;
  FunctionAnalysisManager functionAnalyses;
  functionAnalyses.registerPass([] { return PassInstrumentationAnalysis(); });
  functionAnalyses.registerPass([] { return TargetLibraryAnalysis(); });
  double time = seconds([&] {
    if (arguments[0] == "constmerge")
      ConstantMergePass().run(*module, analyses);
    else if (arguments[0] == "globaldce")
      GlobalDCEPass().run(*module, analyses);
    else if (arguments[0] == "strip-debug")
      StripDebugInfo(*module);
    else if (arguments[0] == "dce")
      for (Function &function : *module)
        DCEPass().run(function, functionAnalyses);
    else
      verify(*module);
  });
  return {time, double(range_size(module->global_values()))};
});
