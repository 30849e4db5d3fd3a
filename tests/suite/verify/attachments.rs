//! Attachments on instructions and on symbols, named metadata, and module flags.

use super::{Rule, test_rules};

/// Each module is the inside of a function.
macro_rules! inside {
    ($code:literal) => {
        inside!($code, "")
    };
    ($code:literal, $nodes:literal) => {
        concat!(
            "define void @f(ptr %p, i1 %c) personality ptr @f {\n",
            $code,
            "\nret void\n}\n",
            $nodes
        )
    };
}

mod on_instructions {
    use super::*;

    test_rules!(RULES, "declare void @pure() memory(none)\ndeclare void @impure()");

    #[rustfmt::skip]
    const RULES: &[Rule] = &[
        (inside!("load ??, ptr %p, !fpmath !{float 1.0}"), "i8", "<2 x half>", "result is a float"),
        (inside!("load float, ptr %p, !fpmath !{??}"), "double 1.0", "float 1.0", "one `float`"),
        (inside!("load float, ptr %p, !fpmath !{float ??}"), "0.0", "2.5", "above zero"),
        (inside!("??, !range !{i8 0, i8 2}"), "add i8 0, 0", "call <2 x i8> %p()", "only on a load"),
        (inside!("load ??, ptr %p, !range !{i8 0, i8 2}"), "i16", "i8", "of the instruction's type"),
        (inside!("load i8, ptr %p, !range !{??}"), "", "i8 2, i8 0", "pairs of integers"),
        (inside!("load i8, ptr %p, !range !{i8 0, i8 2, i8 4??}"), "", ", i8 5", "pairs of integers"),
        (inside!("load i8, ptr %p, !range !{i8 0, ?? 2}"), "i16", "i8", "of one type"),
        (inside!("load i8, ptr %p, !range !{i8 -1, i8 ??}"), "-1", "0", "bounds are equal"),
        (inside!("load i8, ptr %p, !range !{i8 0, i8 3, i8 ??, i8 9}"), "2", "4", "overlap"),
        (inside!("load i8, ptr %p, !range !{i8 0, i8 3, i8 ??, i8 9}"), "3", "4", "touch"),
        (inside!("load i8, ptr %p, !range !{i8 0, i8 3, ??}"), "i8 -9, i8 -5", "i8 5, i8 -5", "signed order"),
        (inside!("load i8, ptr %p, !range !{i8 -9, i8 0, i8 2, i8 3, i8 5, i8 ??}"), "-8", "-10", "overlap"),
        (
            inside!("load i200, ptr %p, !range !{i200 0, i200 u0x200000000000000000000000000000000000, i200 u0x??00000000000000000000000000000000000, i200 -1}"),
            "1", "3", "overlap",
        ),
        (inside!("??, !noalias.addrspace !{i32 1, i32 2}"), "fence acquire", "store i8 0, ptr %p", "only on a load"),
        (inside!("load i8, ptr %p, !noalias.addrspace !{?? 1, ?? 2}"), "i8", "i32", "of type i32"),
        (inside!("??, !invariant.group !{}"), "call void %p()", "store i8 0, ptr %p", "a load or a store"),
        (inside!("??, !nonnull !{}"), "call ptr %p()", "load ptr, ptr %p", "load of a pointer"),
        (inside!("load ptr, ptr %p, !nonnull !{??}"), "i8 1", "", "must be empty"),
        (inside!("load ??, ptr %p, !align !{i64 8}"), "i64", "ptr", "load of a pointer"),
        (inside!("load ptr, ptr %p, !align !{?? 8}"), "i32", "i64", "one i64"),
        (inside!("load ptr, ptr %p, !align !{i64 ??}"), "8589934592", "4294967296", "power of two"),
        (inside!("??, !dereferenceable !{i64 8}"), "call ptr %p()", "inttoptr i8 1 to ptr", "gives a pointer"),
        (inside!("load ptr, ptr %p, !dereferenceable_or_null !{??}"), "i64 8, i64 8", "i64 8", "one i64"),
        (inside!("??, !nofree !{}"), "load ptr, ptr %p", "inttoptr i8 1 to ptr", "only on an `inttoptr`"),
        (inside!("store ?? poison, ptr %p, !captures !{!\"address\"}"), "i64", "ptr", "store of a pointer"),
        (inside!("store ptr %p, ptr %p, !captures !{!\"??\"}"), "all", "read_provenance", "must list some of"),
        (inside!("??, !alloc_token !{!\"T\", i1 0}"), "alloca i8", "call ptr %p()", "only on a call"),
        (inside!("call ptr %p(), !alloc_token !{!\"T\", ??}"), "!\"0\"", "i1 0", "a string and an integer"),
        (inside!("alloca i8, !annotation !{??}"), "", "!\"a\"", "at least one string"),
        (inside!("alloca i8, !annotation !{!{??}}"), "i8 0", "!\"a\"", "tuple of strings"),
        (inside!("alloca i8, !llvm.access.group !{!0}", "!0 = ?? !{}"), "", "distinct", "distinct empty tuple"),
        (inside!("alloca i8, !noalias !{??}"), "!\"s\"", "!{!\"s\", !{!\"d\"}}", "must list scopes"),
        (inside!("alloca i8, !alias.scope !{!0}", "!0 = distinct !{??, !1}\n!1 = distinct !{!1}"), "!1", "!0", "needs scopes"),
        (inside!("alloca i8, !alias.scope !{!{!\"s\", !{!\"d\"}, ??}}"), "i8 0", "!\"about\"", "needs scopes"),
        (inside!("alloca i8, !alias.scope !{!{!\"s\", !{!\"d\", ??}}}"), "!{}", "!\"about\"", "needs domains"),
        (inside!("call void @llvm.experimental.noalias.scope.decl(metadata !{!{!\"s\"??}})"), "", ", !{!\"d\"}", "needs scopes"),
        (inside!("??, !mmra !{}"), "alloca i8", "fence acquire", "reads or writes memory"),
        (inside!("call void @??(), !mmra !{}"), "pure", "impure", "reads or writes memory"),
        (inside!("fence acquire, !mmra ??"), "!DIExpression()", "!{}", "must be a tuple"),
        (inside!("fence acquire, !mmra !{!{!\"a\"??}}"), "", ", !\"b\"", "pair of strings"),
        (inside!("call void %p(), !callsite !{??}"), "", "i64 1", "at least one integer"),
        (inside!("??, !memprof !{!{!{i64 1}, !\"cold\"}}"), "alloca i8", "call void %p()", "only on a call"),
        (inside!("call void %p(), !memprof !{!{!{??}, !\"cold\"}}"), "null", "i64 1", "needs contexts"),
        (inside!("call void %p(), !memprof !{!{!{i64 1}, !\"cold\", ??}}"), "!\"hot\"", "!{i64 1, i64 2}", "needs contexts"),
        (inside!("call void %p(), !callee_type !{!{i64 0, !\"F??\"}}"), "", ".generalized", "ends in `.generalized`"),
        (inside!("call void %p(), !prof !{!\"??\", i32 1}"), "weights", "branch_weights", "must start with"),
        (inside!("??, !prof !{!\"branch_weights\", i32 1}"), "alloca i8", "call void %p()", "can weigh only"),
        (inside!("select i1 %c, i8 0, i8 1, !prof !{!\"branch_weights\", ??, i32 1}"), "!\"expected\"", "i32 2", "one weight for each"),
        (inside!("br i1 %c, label %a, label %a, !prof !{!\"branch_weights\", i32 1, ??}\na:"), "null", "i32 2", "integers as its weights"),
        (inside!("switch i1 %c, label %a [i1 0, label %a], !prof !{!\"branch_weights\", i32 1??}\na:"), "", ", i32 2", "one weight for each"),
        (
            inside!("invoke void %p() to label %a unwind label %b, !prof !{!\"branch_weights\", i32 1??}\nb:\nlandingpad i8 cleanup\nunreachable\na:"),
            ", i32 2, i32 3", "", "one weight for each",
        ),
        (inside!("call void %p(), !prof !{!\"unknown\", !\"??\"}"), "", "pass", "the name of a pass"),
        (inside!("call void %p(), !prof !{!\"VP\", i32 ??, i64 1, i64 1, i64 1}"), "3", "0", "a kind from 0 to 2"),
        (inside!("load ptr, ptr %p, !prof !{!\"VP\", i32 ??, i64 1, i64 1, i64 1}"), "0", "2", "only on a call"),
        (
            inside!("br label %a, !llvm.loop !0\na:", "!0 = distinct !{!0, !{!\"llvm.loop.estimated_trip_count\", ?? 4}}"),
            "i64", "i32", "at most 32 bits",
        ),
    ];
}

mod tbaa {
    use super::*;

    test_rules!(RULES, TYPES);

    const TYPES: &str = r#"
        !10 = !{!"root"}
        !11 = !{!"byte", !10, i64 0}
        !12 = !{!"int", !11, i64 0}
        !13 = !{!"pair", !12, i64 0, !11, i64 4}
        !14 = !{!"outer", !11, i64 0, !13, i64 8}
        !21 = !{!10, i64 1, !"byte"}
        !22 = !{!21, i64 4, !"int"}
        !23 = !{!21, i64 8, !"pair", !22, i64 0, i64 4, !21, i64 4, i64 1}
    "#;

    #[rustfmt::skip]
    const RULES: &[Rule] = &[
        (inside!("??, !tbaa !{!12, !12, i64 0}"), "alloca i8", "va_arg ptr %p, i8", "only on a load"),
        (inside!("load i8, ptr %p, !tbaa ??"), "!{}", "!12", "must hold a base type"),
        (inside!("load i8, ptr %p, !tbaa ??"), "!10", "!{!\"old\", !10}", "must hold a base type"),
        (inside!("load i8, ptr %p, !tbaa !{!\"old\", ??, i64 1}"), "!13", "!11", "a scalar access type"),
        (inside!("load i8, ptr %p, !tbaa !{!12, !12, ??}"), "null", "i64 0", "an integer offset"),
        (inside!("load i8, ptr %p, !tbaa !{!12, !12, i64 0, i64 ??}"), "2", "1", "0 or 1"),
        (inside!("load i8, ptr %p, !tbaa !{!12, !12, i64 0, i64 1??}"), ", i64 1", "", "too many operands"),
        (inside!("load i8, ptr %p, !tbaa !{!13, ??, i64 0}"), "!13", "!12", "a scalar access type"),
        (inside!("load i8, ptr %p, !tbaa !{!0, !0, i64 0}", "!0 = !{!\"ring\", ??}"), "!0", "!10", "a scalar access type"),
        (inside!("load i8, ptr %p, !tbaa !{!14, !12, i64 ??}"), "12", "8", "does not lead"),
        (inside!("load i8, ptr %p, !tbaa !{!14, !11, i64 ??}"), "9", "12", "does not lead"),
        (inside!("load i8, ptr %p, !tbaa !{!{!\"late\", !12, i64 4}, !12, i64 ??}"), "0", "4", "does not lead"),
        (inside!("load i8, ptr %p, !tbaa !{!13, !12, ?? 0}"), "i32", "i64", "different integer types"),
        (inside!("load i8, ptr %p, !tbaa !{!0, !0, i64 0}", "!0 = !{!\"a\", !{!\"b\", !10, ?? 0}}"), "i32", "i64", "different integer types"),
        (inside!("load i8, ptr %p, !tbaa !{!{!\"s\", !12, i64 4, !12, i64 ??}, !12, i64 4}"), "0", "4", "order of their offsets"),
        (inside!("load i8, ptr %p, !tbaa !{!{!\"s\", !12, i64 0, !12??}, !12, i64 0}"), "", ", i64 4", "each hold a name"),
        (inside!("load i8, ptr %p, !tbaa !{!0, !12, i64 4}", "!0 = !{!\"s\", !11, i64 0, ??, i64 4}"), "!0", "!12", "contains itself"),
        (inside!("load i8, ptr %p, !tbaa !{!23, !22, i64 0??}"), "", ", i64 4", "an integer size"),
        (inside!("load i8, ptr %p, !tbaa !{!23, !21, i64 ??, i64 1}"), "3", "4", "does not lead"),
        (inside!("load i8, ptr %p, !tbaa !{!0, !0, i64 0, i64 1}", "!0 = !{!10, ??, !\"t\"}"), "!\"1\"", "i64 1", "each hold a parent"),
        ("!llvm.errno.tbaa = !{??}\n!0 = !{!12, !12, i64 0}", "", "!0", "at least one access tag"),
        ("!llvm.errno.tbaa = !{??}\n!0 = !{!12, !12, i64 0}", "!12", "!0", "must hold a base type"),
    ];
}

mod on_symbols {
    use super::*;

    test_rules!(RULES, "@other = global i8 0\ndefine ptr @pick() { ret ptr null }");

    #[rustfmt::skip]
    const RULES: &[Rule] = &[
        ("@g = global i8 0, !associated !{??}", "i8 0", "ptr null", "one pointer"),
        ("@g = global i8 0, !associated !{ptr @a}\n@a = alias i8, ptr ??", "@g", "@other", "its own symbol"),
        ("@g = ??, !implicit.ref !{ptr @other}", "external global i8", "global i8 0", "on a declaration"),
        ("define void @f() !implicit.ref !{ptr @other} !implicit.ref !{ptr ??} { ret void }", "@f", "@pick", "its own symbol"),
        ("@g = external global i8, !absolute_symbol !{?? 0, ?? 9}", "i32", "i64", "as wide as a pointer"),
        ("@g = external global i8, !absolute_symbol !{i64 ??, i64 ??}", "0", "-1", "bounds are equal"),
        ("define void @f() !prof !{!\"??\", i64 1} { ret void }", "branch_weights", "function_entry_count", "must start with"),
        ("define void @f() !prof !{!\"function_entry_count\"??} { ret void }", "", ", i64 1", "needs a count"),
        ("define void @f() !prof !{!\"unknown\"??} { ret void }", "", ", !\"pass\"", "the name of a pass"),
        ("declare !?? !{!\"function_entry_count\", i64 1} void @f()", "prof", "mine", "on a declaration"),
        ("define void @f() !prof !0 !?? !0 { ret void }\n!0 = !{!\"function_entry_count\", i64 1}", "prof", "mine", "only once"),
        ("@i = ifunc void (), ptr @pick, !?? !{}", "prof", "mine", "on an ifunc"),
        ("declare !kcfi_type !{?? 1} void @f()", "i64", "i32", "one i32"),
        ("define void @f() !kcfi_type !{i32 1} ?? { ret void }", "!kcfi_type !{i32 2}", "", "only once"),
    ];
}

mod named {
    use super::*;

    test_rules!(RULES, "@g = global i8 0\ndeclare void @f()");

    macro_rules! flags {
        ($first:literal) => {
            concat!("!llvm.module.flags = !{!0}\n!0 = ", $first)
        };
        ($first:literal, $second:literal) => {
            concat!("!llvm.module.flags = !{!0, !1}\n!0 = ", $first, "\n!1 = ", $second)
        };
    }

    #[rustfmt::skip]
    const RULES: &[Rule] = &[
        ("!llvm.ident = !{!0}\n!0 = !{??}", "", "!\"mine\"", "tuples of one string"),
        ("!llvm.commandline = !{!0}\n!0 = !{??}", "i8 0", "!\"cc\"", "tuples of one string"),
        (flags!("!{i32 ??, !\"k\", i32 1}"), "9", "8", "a behavior from 1 to 8"),
        (flags!("!{i32 1, !\"k\"??}"), "", ", null", "a string and a value"),
        (flags!("!{i32 7, !\"k\", ??}"), "!\"v\"", "i32 -1", "needs an integer as"),
        (flags!("!{i32 8, !\"k\", i32 ??}"), "-1", "0", "not negative"),
        (flags!("!{i32 5, !\"k\", ??}"), "i32 1", "!{}", "needs a node"),
        (flags!("!{i32 1, !\"wchar_size\", ??}"), "null", "i32 4", "needs an integer as"),
        (flags!("!{i32 1, !\"SemanticInterposition\", ??}"), "!{}", "i32 0", "needs an integer as"),
        (flags!("!{i32 1, !\"k\", i32 1}", "!{i32 1, !\"??\", i32 2}"), "k", "l", "repeats the key k"),
        (flags!("!{i32 1, !\"k\", i32 1}", "!{i32 3, !\"k\", ??}"), "i32 1", "!{!\"k\", i32 1}", "a key and a value"),
        (flags!("!{i32 1, !\"k\", i32 1}", "!{i32 3, !\"r\", !{!\"k\", i32 ??}}"), "2", "1", "the flag k does not have"),
        (flags!("!{i32 6, !\"Linker Options\", !{}}\n??"), "", "!llvm.linker.options = !{}", "no longer read"),
        (flags!("!{i32 5, !\"CG Profile\", !{!{null, ptr ??, i64 1}}}"), "@g", "@f", "a caller, a callee and a count"),
        (
            flags!("!{i32 1, !\"aarch64-elf-pauthabi-platform\", i32 2}", "!{i32 1, !\"??\", i32 1}"),
            "k", "aarch64-elf-pauthabi-version", "needs both",
        ),
    ];
}
