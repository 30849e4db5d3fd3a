// The twin of `rows/calls.rs`.
#include "keys.h"

#include <llvm/IR/DIBuilder.h>

template <class Experiment> static void run(LLVMContext &cx, const std::string &kind, Experiment experiment) {
  // The context owns the module.
  Module &module = *new Module("calls", cx);
  Type *i64 = Type::getInt64Ty(cx), *ptr = PointerType::get(cx, 0);
  auto addresses = globals(cx, i64);
  auto types = pool([&](uint64_t index) -> Type * { return ArrayType::get(ptr, index); });
  auto name = [](const Key &key) { return StringRef(key.text, 24); };
  auto address = [&](const Key &key, size_t which) { return addresses[key.picks[which]]; };
  auto type = [&](const Key &key, size_t which) { return types[key.picks[which]]; };
  if (kind == "function declaration") {
    FunctionType *signature = FunctionType::get(i64, {ptr}, false);
    experiment([&](const Key &key) { return module.getOrInsertFunction(name(key), signature).getCallee(); });
  } else if (kind == "variable with an initializer") {
    experiment([&](const Key &key) -> GlobalValue * {
      GlobalValue *known = module.getNamedValue(name(key));
      return known ? known
                   : new GlobalVariable(module, i64, false, GlobalValue::ExternalLinkage,
                                        ConstantInt::get(i64, key.picks[0]), name(key));
    });
  } else if (kind == "private string") {
    // As in clang, the frontend keeps the table from content to global.
    DenseMap<Constant *, GlobalVariable *> known;
    experiment([&](const Key &key) {
      Constant *content = ConstantDataArray::getString(cx, name(key), false);
      GlobalVariable *&global = known[content];
      if (!global) {
        global = new GlobalVariable(module, content->getType(), true, GlobalValue::PrivateLinkage, content);
        global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
      }
      return global;
    });
  } else if (kind == "named struct") {
    experiment([&](const Key &key) { return StructType::create(cx, {i64, type(key, 0), ptr}, name(key)); });
  } else if (kind == "opaque struct, by key") {
    experiment([&](const Key &key) {
      StructType *known = StructType::getTypeByName(cx, name(key));
      return known ? known : StructType::create(cx, name(key));
    });
  } else if (kind == "constant of a named struct") {
    StructType *pair = StructType::create(cx, {ptr, ptr}, "pair");
    experiment([&](const Key &key) { return ConstantStruct::get(pair, {address(key, 0), address(key, 1)}); });
  } else if (kind == "array of 8 pointers") {
    experiment([&](const Key &key) {
      Constant *elements[8];
      for (size_t index = 0; index < 8; ++index)
        elements[index] = address(key, index % 4);
      return ConstantArray::get(ArrayType::get(ptr, 8), elements);
    });
  } else if (kind == "array type") {
    experiment([&](const Key &key) { return ArrayType::get(type(key, 0), key.picks[1]); });
  } else if (kind == "literal struct and its size") {
    experiment([&](const Key &key) {
      return module.getDataLayout().getTypeAllocSize(StructType::get(cx, {type(key, 0), i64, type(key, 1)})).getFixedValue();
    });
  } else if (kind == "address plus a number") {
    experiment([&](const Key &key) {
      return ConstantExpr::getAdd(ConstantExpr::getPtrToInt(address(key, 0), i64), ConstantInt::get(i64, key.picks[1] + 1));
    });
  } else if (kind == "attribute list") {
    experiment([&](const Key &key) {
      Attribute attributes[] = {Attribute::get(cx, Attribute::NonNull), Attribute::getWithDereferenceableBytes(cx, key.index + 1)};
      return AttributeList::get(cx, {}, {}, AttributeSet::get(cx, attributes)).getRawPointer();
    });
  } else if (kind == "debug variable") {
    DIBuilder builder(module);
    DIFile *file = builder.createFile("a.c", "/src");
    builder.createCompileUnit(dwarf::DW_LANG_C11, file, "", false, "", 0);
    DIType *number = builder.createBasicType("long", 64, dwarf::DW_ATE_signed);
    DISubprogram *scope =
        builder.createFunction(file, "f", "", file, 1, builder.createSubroutineType(builder.getOrCreateTypeArray({})), 1,
                               DINode::FlagZero, DISubprogram::SPFlagDefinition);
    experiment([&](const Key &key) { return builder.createAutoVariable(scope, name(key), file, key.picks[0], number); });
    builder.finalize();
  } else {
    std::abort();
  }
}

static Job call("call", [](const Arguments &arguments) {
  return perKey(arguments[1], [&](LLVMContext &cx, auto experiment) { run(cx, arguments[0], experiment); });
});
