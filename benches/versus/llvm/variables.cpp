// The twin of `rows/variables.rs`.
#include "peer.h"

#include <filesystem>
#include <fstream>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/NoFolder.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace {
enum class Kind : uint32_t { Counts, Enter, Set, Add, Use, Jump, Branch, Switch, Return };

struct Step {
  Kind kind;
  uint32_t x, y;
};
} // namespace

static double statusBytes(const char *name) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != name) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

static Job variables("variables", [](const Arguments &arguments) -> Figures {
  std::vector<Step> steps(std::filesystem::file_size(arguments[0]) / sizeof(Step));
  std::ifstream(arguments[0], std::ios::binary)
      .read(reinterpret_cast<char *>(steps.data()), steps.size() * sizeof(Step));
  LLVMContext cx;
  cx.setDiscardValueNames(true);
  Module module("variables", cx);
  IRBuilder<NoFolder> b(cx);
  Type *integer = b.getInt32Ty();
  auto *type = FunctionType::get(b.getVoidTy(), {b.getInt1Ty(), integer, b.getPtrTy()}, false);
  Function *function = Function::Create(type, GlobalValue::ExternalLinkage, "f", module);
  std::vector<BasicBlock *> blocks;
  std::vector<AllocaInst *> slots;

  double before = residentBytes();
  double building = seconds([&] {
    for (auto [kind, x, y] : steps) {
      switch (kind) {
      case Kind::Counts:
        while (blocks.size() < x)
          blocks.push_back(BasicBlock::Create(cx, "", function));
        b.SetInsertPoint(blocks[0]);
        while (slots.size() < y)
          slots.push_back(b.CreateAlloca(integer));
        break;
      case Kind::Enter:
        b.SetInsertPoint(blocks[x]);
        break;
      case Kind::Set:
        b.CreateStore(b.getInt32(y), slots[x]);
        break;
      case Kind::Add: {
        Value *left = b.CreateLoad(integer, slots[x]), *right = b.CreateLoad(integer, slots[y]);
        b.CreateStore(b.CreateAdd(left, right), slots[x]);
        break;
      }
      case Kind::Use:
        b.CreateStore(b.CreateLoad(integer, slots[x]), function->getArg(2));
        break;
      case Kind::Jump:
        b.CreateBr(blocks[x]);
        break;
      case Kind::Branch:
        b.CreateCondBr(function->getArg(0), blocks[x], blocks[y]);
        break;
      case Kind::Switch: {
        SwitchInst *dispatch = b.CreateSwitch(function->getArg(1), blocks[x], y - x);
        for (uint32_t at = x + 1; at <= y; ++at)
          dispatch->addCase(b.getInt32(at), blocks[at]);
        break;
      }
      case Kind::Return:
        b.CreateRetVoid();
        break;
      }
    }
  });
  double promoting = seconds([&] {
    DominatorTree tree(*function);
    PromoteMemToReg(slots, tree);
  });
  double peak = statusBytes("VmHWM:") - statusBytes("RssFile:") - before, phis = 0;
  for (BasicBlock &block : *function)
    phis += std::distance(block.phis().begin(), block.phis().end());
  return {building, promoting, peak, phis};
});
