// The twin of `rows/building.rs`.
#include "peer.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

using namespace llvm;

constexpr size_t Functions = 10000;
constexpr unsigned Statements = 4;

static void writeBody(Function *function, Function *callee, DISubprogram *scope) {
  LLVMContext &cx = function->getContext();
  IRBuilder<> b(cx);
  unsigned line = 0;
  auto next = [&]() -> IRBuilder<> & {
    if (scope)
      b.SetCurrentDebugLocation(DILocation::get(cx, ++line, 3, scope));
    return b;
  };
  auto block = [&] { return BasicBlock::Create(cx, "", function); };
  Type *integer = b.getInt64Ty(), *ptr = b.getPtrTy();
  BasicBlock *entry = block(), *head = block(), *step = block(), *exit = block();
  b.SetInsertPoint(entry);
  Value *p = b.CreateAlloca(ptr), *n = b.CreateAlloca(integer);
  Value *i = b.CreateAlloca(integer), *sum = b.CreateAlloca(integer);
  next().CreateStore(function->getArg(0), p);
  next().CreateStore(function->getArg(1), n);
  next().CreateStore(b.getInt64(0), i);
  next().CreateStore(b.getInt64(0), sum);
  next().CreateBr(head);

  b.SetInsertPoint(head);
  Value *index = next().CreateLoad(integer, i), *count = next().CreateLoad(integer, n);
  Value *goesOn = next().CreateICmpSLT(index, count);
  next().CreateCondBr(goesOn, step, exit);

  b.SetInsertPoint(step);
  for (unsigned statement = 0; statement < Statements; ++statement) {
    Value *base = next().CreateLoad(ptr, p), *index = next().CreateLoad(integer, i);
    Value *address = next().CreateInBoundsGEP(integer, base, index);
    Value *element = next().CreateLoad(integer, address);
    Value *product = next().CreateNSWMul(element, b.getInt64(statement + 3));
    Value *earlier = next().CreateLoad(integer, sum);
    Value *total = next().CreateAdd(earlier, product);
    next().CreateStore(total, sum);
  }
  Value *arguments[] = {next().CreateLoad(ptr, p), next().CreateLoad(integer, sum)};
  Value *result = next().CreateCall(callee, arguments);
  next().CreateStore(result, sum);
  Value *following = next().CreateAdd(index, b.getInt64(1));
  next().CreateStore(following, i);
  next().CreateBr(head);

  b.SetInsertPoint(exit);
  result = next().CreateLoad(integer, sum);
  next().CreateRet(result);
}

static Job build("build", [](const Arguments &arguments) -> Figures {
  LLVMContext cx;
  Module module("functions", cx);
  Type *integer = Type::getInt64Ty(cx);
  FunctionType *type = FunctionType::get(integer, {PointerType::get(cx, 0), integer}, false);
  DIBuilder debug(module);
  bool hasLocations = arguments[0] == "locations";
  if (hasLocations)
    debug.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C11), debug.createFile("a.c", ""), "", false, "", 0);
  std::vector<Function *> functions;
  std::vector<DISubprogram *> scopes(Functions);
  for (size_t index = 0; index < Functions; ++index) {
    std::string name = "f" + std::to_string(index);
    functions.push_back(Function::Create(type, GlobalValue::ExternalLinkage, name, module));
    if (hasLocations) {
      scopes[index] = debug.createFunction(nullptr, name, "", nullptr, 0, nullptr, 0, DINode::FlagZero,
                                           DISubprogram::SPFlagDefinition);
      functions.back()->setSubprogram(scopes[index]);
    }
  }
  debug.finalize();

  double before = residentBytes();
  double time = seconds([&] {
    for (size_t index = 0; index < Functions; ++index)
      writeBody(functions[index], functions[(index + 1) % Functions], scopes[index]);
  });
  return {time, residentBytes() - before, double(functions.back()->getInstructionCount())};
});
