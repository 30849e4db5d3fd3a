//! Variables, functions, aliases, ifuncs, comdats, the `llvm.*` globals, and constants.

use super::{Rule, test_rules};

test_rules!(RULES, DEFINITIONS);

const DEFINITIONS: &str = "
@byte = global i8 0
@far = addrspace(1) global i8 0
@outside = external global i8
@weak = weak alias i8, ptr @byte
define ptr @pick() { ret ptr null }
";

#[rustfmt::skip]
const RULES: &[Rule] = &[
    ("@g = ?? global i8 1", "common", "weak", "must be zero"),
    ("@g = common ?? i8 0", "constant", "global", "must be zero, writable"),
    ("$g = comdat any\n@g = ?? global i8 0, comdat", "common", "weak", "in no comdat"),
    ("$g = comdat any\n@g = ??, comdat", "external global i8", "global i8 0", "cannot be in a comdat"),
    ("$g = comdat any\n@g = ?? global i8 0, comdat", "available_externally", "weak", "cannot be in a comdat"),
    ("@g = appending global ?? zeroinitializer", "i8", "[1 x i8]", "must be an array"),
    ("@g = ?? dllimport global i8 0", "weak", "available_externally", "only if it is `available_externally`"),
    ("@g = ?? dllexport global i8 0", "hidden", "protected", "cannot be hidden"),
    ("@g = external ?? dllimport global i8", "protected", "", "cannot be `dso_local`, hidden or protected"),
    ("%t = type ??\n@g = global { %t } poison", "opaque", "{}", "needs a type that has a size"),
    ("@g = external global { <?? 1 x i8> }", "vscale x", "", "cannot have type"),
    ("@g = external global [2 x { target(??) }]", r#""mine""#, r#""spirv.Event""#, "no global can have"),
    ("declare void @f(target(??))", r#""dx.Texture""#, r#""spirv.Event""#, "only an intrinsic"),
    ("declare ?? @f()", "token", "i8", "only an intrinsic"),
    ("declare void @f(??)", "metadata", "i8", "only an intrinsic"),
    ("define void @??() { ret void }", "llvm.mine", "mine", "cannot have a body"),
    ("%t = type ??\ndeclare void @f(%t)", "opaque", "{}", "cannot be an opaque struct"),
    ("declare ?? void @f(...)", "coldcc", "ccc", "does not allow `...`"),
    ("declare void @f() ??", "personality ptr @pick", "", "cannot have a personality"),

    ("@a = alias i8, ptr ??", "null", "@byte", "a global or a constant expression"),
    ("@a = alias i8, ptr ??", "@outside", "@byte", "must lead to a definition"),
    ("@a = alias i8, getelementptr (i8, ptr ??, i64 1)", "@outside", "@weak", "must lead to a definition"),
    ("@a = alias i8, ptr ??", "@weak", "@byte", "may be interposed"),
    ("@a = alias i8, ptr @b\n@b = alias i8, ptr ??", "@a", "@byte", "cycle of aliases"),
    ("@g = ?? global i8 0\n@a = available_externally alias i8, ptr @g", "", "available_externally", "a global that is too"),
    ("@g = ?? global i8 0\n@a = alias i8, ptr @g", "available_externally", "", "must lead to a definition"),
    (
        "@a = alias i8, ptr @b\n@b = ?? alias i8, ptr @byte\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"SemanticInterposition\", i32 1}",
        "", "dso_local", "may be interposed",
    ),

    ("@i = ifunc void (), ptr ??", "null", "@pick", "its resolver must be a function"),
    ("@i = ifunc void (), ptr @a\n@a = alias i8, ptr ??", "@byte", "@pick", "its resolver must be a function"),
    ("@i = ifunc void (), ??", "getelementptr (i8, ptr @pick, i64 1)", "ptr @pick", "its resolver must be a function"),
    ("@i = ifunc void (), ptr @r\ndefine ?? @r() { unreachable }", "i8", "ptr", "returns a pointer"),
    ("@i = ifunc void (), ptr @r\ndefine ?? ptr @r() { unreachable }", "available_externally", "", "is defined here"),
    ("@i = ?? ifunc void (), ptr @pick", "available_externally", "weak", "an ifunc cannot have"),

    (
        "target triple = \"x86_64-pc-??\"\n$g = comdat any\n@g = private global i8 0, comdat",
        "windows-msvc", "linux-gnu", "on COFF it cannot be private",
    ),

    ("@llvm.used = ?? global [1 x ptr] [ptr @byte]", "", "appending", "needs `appending` linkage"),
    ("@llvm.used = appending global [1 x ptr] ??", "zeroinitializer", "[ptr @byte]", "must list pointers"),
    ("@llvm.used = external global [1 x ??]", "i8", "ptr", "must list pointers"),
    ("@0 = global i8 0\n@llvm.compiler.used = appending global [1 x ptr] [ptr ??]", "@0", "@weak", "that have names"),
    (
        "@llvm.used = appending global [1 x ptr] [ptr ??]",
        "getelementptr (i8, ptr @byte, i64 1)", "addrspacecast (ptr addrspace(1) @far to ptr)", "must list pointers",
    ),
    ("@i = ifunc void (), ptr @pick\n@llvm.used = appending global [1 x ptr] [ptr ??]", "@i", "@pick", "must list pointers"),
    ("@llvm.global_ctors = appending global [0 x { i32, ptr?? }] []", "", ", ptr", "`{ i32, ptr, ptr }`"),
    ("@llvm.global_dtors = external global [0 x { i32, ptr addrspace(??), ptr }]", "1", "0", "program's address space"),
    (
        "@llvm.used = appending global [1 x ptr] [ptr @byte]\n??",
        "@g = global { ptr } { ptr @llvm.used }", "!a = !{!0}\n!0 = !{ptr @llvm.used}", "only the linker can use",
    ),
    (
        "@llvm.global_ctors = external global [0 x { i32, ptr, ptr }]\ndefine ptr @f() { ret ptr ?? }",
        "@llvm.global_ctors", "@byte", "only the linker can use",
    ),

    ("@g = global ?? ptrtoaddr (ptr @byte to ??)", "i32", "i64", "the result of `ptrtoaddr`"),
    ("@g = global ptr getelementptr (<?? 2 x i8>, ptr @byte, i64 1)", "vscale x", "", "steps over"),
];
