// The twin of `rows/replay/player.rs`. `trace.rs` and `debug_nodes.rs` beside it give the format.
#include "peer.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace llvm;

namespace {

enum class Code {
  PlainType, IntType, FloatType, PointerType, ArrayType, VectorType, StructType, NamedStruct, StructBody,
  FunctionType,
  Int, WideInt, Float, Zero, Undef, Poison, Bytes, Array, Struct, Vector, Splat, Cast, Gep,
  String, ConstantAsMetadata, Tuple, Expression,
  Location, LocalVariable, LexicalBlock, LexicalBlockFile, Subprogram, SubroutineType, DerivedType,
  CompositeType, BasicType, Enumerator, TemplateTypeParameter, Namespace, File, GlobalVariable,
  GlobalVariableExpression,
};
constexpr uint32_t Distinct = 1 << 7, CountShift = 8;
constexpr unsigned Casts[] = {Instruction::Trunc, Instruction::PtrToInt, Instruction::IntToPtr,
                              Instruction::BitCast, Instruction::AddrSpaceCast};

using Words = ArrayRef<uint32_t>;

uint64_t wide(Words words, size_t at) { return words[at] | uint64_t(words[at + 1]) << 32; }

StringRef unpacked(Words words) { return {reinterpret_cast<const char *>(words.data() + 1), words[0]}; }

template <class T> ArrayRef<T> gather(SmallVectorImpl<T> &list, const std::vector<T> &table, Words slots) {
  list.resize_for_overwrite(slots.size());
  for (size_t index = 0; index < slots.size(); ++index)
    list[index] = table[slots[index]];
  return list;
}

ArrayRef<uint64_t> widen(SmallVectorImpl<uint64_t> &list, Words words) {
  list.resize_for_overwrite(words.size() / 2);
  for (size_t index = 0; index < list.size(); ++index)
    list[index] = wide(words, 2 * index);
  return list;
}

template <class T> double distinct(const std::vector<T> &table) {
  return DenseSet<T>(table.begin(), table.end()).size();
}

struct Tables {
  LLVMContext &cx;
  std::vector<Type *> types;
  std::vector<Constant *> constants;
  std::vector<Metadata *> metadata;

  void play(Words requests);
  Metadata *debugNode(Code code, bool isDistinct, Words a);
};

void Tables::play(Words requests) {
  SmallVector<Type *> typeList;
  SmallVector<Constant *> constantList;
  SmallVector<Metadata *> operands;
  SmallVector<uint64_t> numbers;
  Type *plain[] = {Type::getVoidTy(cx), Type::getLabelTy(cx), Type::getMetadataTy(cx), Type::getTokenTy(cx),
                   Type::getX86_AMXTy(cx)};
  Type *floats[] = {Type::getHalfTy(cx),     Type::getBFloatTy(cx), Type::getFloatTy(cx),    Type::getDoubleTy(cx),
                    Type::getX86_FP80Ty(cx), Type::getFP128Ty(cx),  Type::getPPC_FP128Ty(cx)};
  while (!requests.empty()) {
    uint32_t head = requests[0], slot = requests[1];
    Words a = requests.slice(2, head >> CountShift);
    requests = requests.drop_front(2 + a.size());
    switch (Code code = Code(head & (Distinct - 1))) {
    case Code::PlainType: types[slot] = plain[a[0]]; break;
    case Code::IntType: types[slot] = IntegerType::get(cx, a[0]); break;
    case Code::FloatType: types[slot] = floats[a[0]]; break;
    case Code::PointerType: types[slot] = PointerType::get(cx, a[0]); break;
    case Code::ArrayType: types[slot] = ArrayType::get(types[a[0]], wide(a, 1)); break;
    case Code::VectorType: types[slot] = VectorType::get(types[a[0]], a[1], a[2]); break;
    case Code::StructType: types[slot] = StructType::get(cx, gather(typeList, types, a.slice(1)), a[0]); break;
    case Code::NamedStruct: types[slot] = StructType::create(cx, unpacked(a)); break;
    case Code::StructBody: cast<StructType>(types[slot])->setBody(gather(typeList, types, a.slice(1)), a[0]); break;
    case Code::FunctionType:
      types[slot] = FunctionType::get(types[a[1]], gather(typeList, types, a.slice(2)), a[0]);
      break;

    case Code::Int: constants[slot] = ConstantInt::get(cast<IntegerType>(types[a[0]]), wide(a, 1)); break;
    case Code::WideInt:
      constants[slot] = ConstantInt::get(cx, APInt(types[a[0]]->getIntegerBitWidth(), widen(numbers, a.slice(1))));
      break;
    case Code::Float: {
      const fltSemantics &format = floats[a[0]]->getFltSemantics();
      APInt bits(APFloat::getSizeInBits(format), widen(numbers, a.slice(1)));
      constants[slot] = ConstantFP::get(cx, APFloat(format, bits));
      break;
    }
    case Code::Zero: constants[slot] = Constant::getNullValue(types[a[0]]); break;
    case Code::Undef: constants[slot] = UndefValue::get(types[a[0]]); break;
    case Code::Poison: constants[slot] = PoisonValue::get(types[a[0]]); break;
    case Code::Bytes: constants[slot] = ConstantDataArray::getString(cx, unpacked(a), /*AddNull=*/false); break;
    case Code::Array:
      constants[slot] = ConstantArray::get(ArrayType::get(types[a[0]], a.size() - 1),
                                           gather(constantList, constants, a.slice(1)));
      break;
    case Code::Struct:
      constants[slot] = ConstantStruct::get(cast<StructType>(types[a[0]]), gather(constantList, constants, a.slice(1)));
      break;
    case Code::Vector: constants[slot] = ConstantVector::get(gather(constantList, constants, a)); break;
    case Code::Splat:
      constants[slot] = ConstantVector::getSplat(cast<VectorType>(types[a[0]])->getElementCount(), constants[a[1]]);
      break;
    case Code::Cast: constants[slot] = ConstantExpr::getCast(Casts[a[0]], constants[a[1]], types[a[2]]); break;
    case Code::Gep: {
      std::optional<ConstantRange> range;
      if (wide(a, 1) != wide(a, 3))
        range.emplace(APInt(64, wide(a, 1)), APInt(64, wide(a, 3)));
      // `OpFlags` has the same three bits.
      constants[slot] =
          ConstantExpr::getGetElementPtr(types[a[5]], constants[a[6]], gather(constantList, constants, a.slice(7)),
                                         GEPNoWrapFlags::fromRaw(a[0]), range);
      break;
    }

    case Code::String: metadata[slot] = MDString::get(cx, unpacked(a)); break;
    case Code::ConstantAsMetadata: metadata[slot] = ConstantAsMetadata::get(constants[a[0]]); break;
    case Code::Tuple:
      gather(operands, metadata, a);
      metadata[slot] = head & Distinct ? MDTuple::getDistinct(cx, operands) : MDTuple::get(cx, operands);
      break;
    case Code::Expression: metadata[slot] = DIExpression::get(cx, widen(numbers, a)); break;
    default: metadata[slot] = debugNode(code, head & Distinct, a);
    }
  }
}

#define GET(Class, ...) (isDistinct ? Class::getDistinct(cx, __VA_ARGS__) : Class::get(cx, __VA_ARGS__))

Metadata *Tables::debugNode(Code code, bool isDistinct, Words a) {
  Metadata *const none = nullptr;
  auto node = [&](size_t at) { return metadata[a[at]]; };
  auto text = [&](size_t at) { return static_cast<MDString *>(node(at)); };
  auto flags = [&](size_t at) { return DINode::DIFlags(a[at]); };
  // A size of 0 is not written, so a reader makes no constant for it.
  auto size = [&](size_t at) -> Metadata * {
    return wide(a, at) ? ConstantAsMetadata::get(ConstantInt::get(Type::getInt64Ty(cx), wide(a, at))) : nullptr;
  };
  switch (code) {
  case Code::Location: return GET(DILocation, a[0], a[1], node(2), node(3));
  case Code::LocalVariable:
    return GET(DILocalVariable, node(0), text(1), node(2), a[3], node(4), a[5], flags(6), a[7], none);
  case Code::LexicalBlock: return GET(DILexicalBlock, node(0), node(1), a[2], a[3]);
  case Code::LexicalBlockFile: return GET(DILexicalBlockFile, node(0), node(1), a[2]);
  case Code::Subprogram:
    return GET(DISubprogram, node(0), text(1), text(2), node(3), a[4], node(5), a[6], node(7), a[8], 0, flags(9),
               DISubprogram::DISPFlags(a[10]), none, node(11), node(12));
  case Code::SubroutineType: return GET(DISubroutineType, flags(0), a[1], node(2));
  case Code::DerivedType:
    return GET(DIDerivedType, a[0], text(1), node(2), a[3], node(4), node(5), size(6), a[8], size(9),
               a[11] ? std::optional(a[11] - 1) : std::nullopt, std::nullopt, flags(12), node(13));
  case Code::CompositeType:
    return GET(DICompositeType, a[0], text(1), node(2), a[3], node(4), node(5), size(6), a[8], none, flags(9), none,
               0, std::nullopt, node(10), node(11), text(12), node(13));
  case Code::BasicType: return GET(DIBasicType, a[0], text(1), size(2), 0, a[4], 0, 0, DINode::FlagZero);
  case Code::Enumerator: return GET(DIEnumerator, APInt(64, wide(a, 0)), a[3], text(4));
  case Code::TemplateTypeParameter: return GET(DITemplateTypeParameter, text(0), node(1), a[2]);
  case Code::Namespace: return GET(DINamespace, node(0), text(1), a[2]);
  case Code::File: {
    std::optional<DIFile::ChecksumInfo<MDString *>> checksum;
    if (a[2])
      checksum.emplace(DIFile::ChecksumKind(a[2]), text(3));
    return GET(DIFile, text(0), text(1), checksum);
  }
  case Code::GlobalVariable:
    return GET(DIGlobalVariable, node(0), text(9), text(1), node(2), a[3], node(4), a[5], a[6], node(7), none, a[8],
               none);
  case Code::GlobalVariableExpression: return GET(DIGlobalVariableExpression, node(0), node(1));
  default: report_fatal_error("no request has this code");
  }
}

} // namespace

static Job replay("replay", [](const Arguments &arguments) -> Figures {
  // A volatile file is read into memory, not mapped.
  auto file = MemoryBuffer::getFile(arguments[0], false, false, /*IsVolatile=*/true, Align(4));
  if (!file)
    report_fatal_error(Twine("cannot read ") + arguments[0]);
  Words words(reinterpret_cast<const uint32_t *>((*file)->getBufferStart()), (*file)->getBufferSize() / 4);

  LLVMContext cx;
  Module module("globals", cx);
  Tables tables{cx, std::vector<Type *>(words[0]), std::vector<Constant *>(words[1]),
                std::vector<Metadata *>(words[2])};
  for (size_t index = 0; index < words[3]; ++index)
    tables.constants[index] = new GlobalVariable(module, Type::getInt8Ty(cx), false, GlobalValue::ExternalLinkage,
                                                 nullptr, "", nullptr, GlobalValue::NotThreadLocal, words[4 + index]);

  double time = seconds([&] { tables.play(words.slice(4 + words[3])); });
  return {time, distinct(tables.types), distinct(tables.constants), distinct(tables.metadata)};
});
