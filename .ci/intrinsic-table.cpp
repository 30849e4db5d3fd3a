// Prints src/ir/intrinsic/table.txt from the LLVM that it is linked with.
// src/ir/intrinsic/mod.rs describes the rows, and signature.rs the words of a signature.

#include <llvm/IR/Attributes.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/LLVMContext.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

using namespace llvm;
using Descriptor = Intrinsic::IITDescriptor;

static std::string word(std::string name, std::initializer_list<long long> numbers) {
  for (long long number : numbers) name += ":" + std::to_string(number);
  return name;
}

static std::string slot_word(const Descriptor &it) {
  switch (it.getArgumentKind()) {
  case Descriptor::AK_Any: return "any";
  case Descriptor::AK_AnyInteger: return "int";
  case Descriptor::AK_AnyFloat: return "float";
  case Descriptor::AK_AnyVector: return "vector";
  case Descriptor::AK_AnyPointer: return "pointer";
  case Descriptor::AK_MatchType: return "same";
  }
  std::abort();
}

static std::string spell(const Descriptor &it) {
  switch (it.Kind) {
  case Descriptor::Void: return "void";
  case Descriptor::VarArg: return "...";
  case Descriptor::MMX: return "v:1 i:64";
  case Descriptor::Token: return "token";
  case Descriptor::Metadata: return "metadata";
  case Descriptor::Half: return "f16";
  case Descriptor::BFloat: return "bf16";
  case Descriptor::Float: return "f32";
  case Descriptor::Double: return "f64";
  case Descriptor::Quad: return "f128";
  case Descriptor::PPCQuad: return "ppcf128";
  case Descriptor::AMX: return "x86amx";
  case Descriptor::AArch64Svcount: return "svcount";
  case Descriptor::Integer: return word("i", {it.Integer_Width});
  case Descriptor::Pointer: return word("p", {it.Pointer_AddressSpace});
  case Descriptor::Struct: return word("struct", {it.Struct_NumElements});
  case Descriptor::Vector:
    return word(it.Vector_Width.isScalable() ? "nxv" : "v", {it.Vector_Width.getKnownMinValue()});
  case Descriptor::Argument: return word(slot_word(it), {it.getArgumentNumber()});
  case Descriptor::ExtendArgument: return word("wider", {it.getArgumentNumber()});
  case Descriptor::TruncArgument: return word("narrower", {it.getArgumentNumber()});
  case Descriptor::SameVecWidthArgument: return word("lanes", {it.getArgumentNumber()});
  case Descriptor::VecElementArgument: return word("element", {it.getArgumentNumber()});
  case Descriptor::VecOfBitcastsToInt: return word("bits", {it.getArgumentNumber()});
  case Descriptor::Subdivide2Argument: return word("split", {it.getArgumentNumber(), 1});
  case Descriptor::Subdivide4Argument: return word("split", {it.getArgumentNumber(), 2});
  case Descriptor::OneNthEltsVecArgument:
    return word("part", {it.getRefArgNumber(), it.getVectorDivisor()});
  case Descriptor::VecOfAnyPtrsToElt:
    return word("pointers", {it.getOverloadArgNumber(), it.getRefArgNumber()});
  }
  std::abort();
}

static std::string spell(AttributeSet set) {
  std::string text;
  for (Attribute it : set) {
    std::string name = Attribute::getNameFromAttrKind(it.getKindAsEnum()).str();
    if (it.isIntAttribute()) {
      name = word(name, {static_cast<long long>(it.getValueAsInt())});
    } else if (it.isConstantRangeAttribute()) {
      const ConstantRange &range = it.getRange();
      name = word(name, {range.getLower().getSExtValue(), range.getUpper().getSExtValue()});
    } else if (!it.isEnumAttribute()) {
      std::abort();
    }
    text += " " + name;
  }
  return text;
}

// LLVM looks at the type only for the width of a range, so wide integers stand in for all types.
static std::string attributes_of(LLVMContext &context, Intrinsic::ID id, size_t most_parameters) {
  Type *wide = Type::getInt64Ty(context);
  FunctionType *type = FunctionType::get(wide, std::vector<Type *>(most_parameters, wide), false);
  AttributeList list = Intrinsic::getAttributes(context, id, type);
  std::string text = spell(list.getFnAttrs()) + "," + spell(list.getRetAttrs());
  for (unsigned at = 0; at + 2 < list.getNumAttrSets(); ++at) text += "," + spell(list.getParamAttrs(at));
  return text;
}

int main() {
  std::map<std::string, std::string> rows, keys;
  std::map<char, int> counts;
  auto shared_row = [&](char kind, const std::string &text) {
    auto [entry, is_new] = keys.try_emplace(kind + text);
    if (is_new) {
      entry->second = kind + std::to_string(counts[kind]++);
      rows[entry->second] = text;
    }
    return entry->second;
  };
  LLVMContext context;
  for (Intrinsic::ID id = 1; id < Intrinsic::num_intrinsics; ++id) {
    SmallVector<Descriptor> descriptors;
    Intrinsic::getIntrinsicInfoTableEntries(id, descriptors);
    std::string form = " " + shared_row('%', attributes_of(context, id, descriptors.size()));
    for (const Descriptor &it : descriptors) form += " " + spell(it);
    rows[Intrinsic::getBaseName(id).substr(sizeof "llvm").str()] = " " + shared_row('#', form);
  }
  std::puts("! Written by .ci/intrinsic-table from LLVM 22. Do not edit.");
  for (const auto &[key, text] : rows) std::printf("%s%s%s\n", key.c_str(), text[0] == ' ' ? "" : " ", text.c_str());
}
