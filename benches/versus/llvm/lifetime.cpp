// The twin of `rows/lifetime.rs`.
#include "peer.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;

static Job context("context", [](const Arguments &) -> Figures {
  constexpr uint64_t Contexts = 10000;
  double time = seconds([] {
    for (uint64_t index = 0; index < Contexts; ++index) {
      LLVMContext cx;
      keep(ConstantInt::get(Type::getInt64Ty(cx), randomAt(index)));
    }
  });
  return {time / Contexts};
});

static Job replace("replace", [](const Arguments &arguments) -> Figures {
  size_t size = std::stoul(arguments[0]);
  LLVMContext cx;
  Module module("table", cx);
  std::vector<Constant *> globals;
  for (size_t index = 0; index < 2 * size; ++index)
    globals.push_back(new GlobalVariable(module, Type::getInt32Ty(cx), false, GlobalValue::ExternalLinkage,
                                         nullptr, "g" + Twine(index)));
  ArrayType *type = ArrayType::get(PointerType::get(cx, 0), size);
  Constant *table = ConstantArray::get(type, ArrayRef(globals).take_front(size));
  new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage, table, "table");

  return {seconds([&] {
    for (size_t index = 0; index < size; ++index) {
      globals[index]->replaceAllUsesWith(globals[size + index]);
      cast<GlobalVariable>(globals[index])->eraseFromParent();
    }
  })};
});
