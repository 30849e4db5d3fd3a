use llvm_context::{Constant, ErrorKind, LlvmContext, Metadata, MetadataKind, User};

use super::{Fixture, on_small_stack};

const GLOBALS: &str = "@keep = external global i8\n";

/// Replacing `@old` gives the module that has `new` written in its place.
#[track_caller]
fn replaces_as_if_written(text: &str, new: &str) {
    let mut it = Fixture::new(&format!("{GLOBALS}@old = external global i8\n{text}"));
    let replacement =
        it.cx.module(it.module).unwrap().parse_constant(format!("ptr {new}")).unwrap();
    it.cx.replace_global(it.global("old"), replacement).unwrap();
    it.is_now(&format!("{GLOBALS}{}", text.replace("@old", new)));
    it.cx.collect().unwrap();
    it.is_now(&format!("{GLOBALS}{}", text.replace("@old", new)));
}

#[test]
fn users_end_up_as_if_built_with_the_replacement() {
    let users = [
        "@a = global { ptr, i32 } { ptr @old, i32 0 }",
        "@a = global { ptr, ptr } { ptr @old, ptr @old }",
        "@a = global <2 x ptr> <ptr @old, ptr @keep>",
        "@a = global <2 x ptr> splat (ptr @old)",
        "@a = global [2 x [1 x ptr]] [[1 x ptr] [ptr @old], [1 x ptr] zeroinitializer]",
        "@a = global [2 x i64] [i64 ptrtoint (ptr @old to i64), i64 7]",
        "@a = global i64 add (i64 add (i64 ptrtoint (ptr @old to i64), i64 1), i64 2)",
        "@a = global i64 sub (i64 ptrtoint (ptr @keep to i64), i64 ptrtoint (ptr @old to i64))",
        "@a = global ptr getelementptr (i8, ptr @keep, i64 ptrtoint (ptr @old to i64))",
        "@a = global { { ptr, i8 } } { { ptr, i8 } { ptr @old, i8 1 } }\n@b = global { { ptr, i8 } } { { ptr, i8 } { ptr null, i8 1 } }",
        "@a = global ptr ptrauth (ptr @old, i32 1)",
        "!n = !{!0, !1}\n!0 = !{!2}\n!1 = !{!3}\n!2 = !{ptr @old}\n!3 = !{ptr @keep}",
        "!n = !{!0}\n!0 = distinct !{!0, ptr @old}",
        "define i64 @f() {\n  store ptr @old, ptr @keep\n  ret i64 ptrtoint (ptr @old to i64)\n}",
    ];
    for new in ["@keep", "null", "undef", "poison", "getelementptr (i8, ptr @keep, i64 4)"] {
        users.iter().for_each(|text| replaces_as_if_written(text, new));
    }
}

#[test]
fn old_handles_forward_and_compare_equal_once_current() {
    let mut it = Fixture::new("@a = external global i8\n@b = external global i8");
    let (a, b) = (it.global("a"), it.global("b"));
    let table = |cx: &LlvmContext, global| {
        cx.const_array(cx.ptr_type(), &[Constant::from(global)]).unwrap()
    };
    let [of_a, of_b] = [a, b].map(|global| table(&it.cx, global));
    it.cx.replace_global(a, b).unwrap();

    assert_ne!(of_a, of_b);
    assert_eq!(it.cx.current(of_a).unwrap(), it.cx.current(of_b).unwrap());
    assert_eq!(table(&it.cx, a), it.cx.current(of_b).unwrap());
    assert_eq!(it.cx.display(of_a).to_string(), "[1 x ptr] [ptr @b]");
    assert_eq!(it.cx.users(a).unwrap(), [User::Constant(it.cx.current(of_a).unwrap())]);
}

#[test]
fn each_entry_of_a_wide_table_can_be_replaced_in_turn() {
    // Wide enough that reading the table again for each entry would take many minutes.
    const LENGTH: usize = 200_000;
    let mut cx = LlvmContext::new();
    let module = cx.module(cx.add_module("")).unwrap();
    let globals: Vec<_> =
        (0..2 * LENGTH).map(|_| module.add_variable("", cx.i8_type()).unwrap()).collect();
    let (old, new) = globals.split_at(LENGTH);
    let table_of = |cx: &LlvmContext, entries: &[_]| {
        cx.const_array(
            cx.ptr_type(),
            &entries.iter().copied().map(Constant::from).collect::<Vec<_>>(),
        )
        .unwrap()
    };
    let table = table_of(&cx, old);
    drop(module);
    old.iter().zip(new).for_each(|(old, new)| cx.replace_global(*old, *new).unwrap());
    assert_eq!(table_of(&cx, new), table);

    let null = cx.const_zero(cx.ptr_type()).unwrap();
    new.iter().for_each(|global| cx.replace_global(*global, null).unwrap());
    assert_eq!(cx.display(table).to_string(), format!("[{LENGTH} x ptr] zeroinitializer"));
}

#[test]
fn merges_cascade_along_a_chain_without_recursion() {
    on_small_stack(|| {
        let mut cx = LlvmContext::new();
        let [left, right] = [(); 2].map(|()| cx.md_distinct_tuple::<Metadata>(&[]).unwrap());
        let chain = |foot| (0..50_000).fold(foot, |below, _| cx.md_tuple(&[below]).unwrap());
        let tops = [chain(left), chain(right)];
        cx.replace_metadata(left, right).unwrap();
        assert_eq!(cx.current(tops[0]).unwrap(), cx.current(tops[1]).unwrap());
    });
}

#[test]
fn a_placeholder_can_be_replaced_by_its_own_user() {
    let mut cx = LlvmContext::new();
    let placeholder = cx.md_reserve("loop").unwrap();
    let user = cx.md_tuple(&[placeholder]).unwrap();
    cx.replace_metadata(placeholder, user).unwrap();
    let Ok(MetadataKind::Tuple { operands, is_distinct }) = cx.metadata_kind(user) else {
        panic!()
    };
    assert_eq!((operands.to_vec(), is_distinct), (vec![Some(user)], true));
}

#[test]
fn a_refused_replacement_changes_nothing() {
    let text = "@g = external global i8\n@far = external addrspace(1) global i8\n\
        @e = global ptr dso_local_equivalent @f\ndeclare void @f()\n!n = !{!0, !1, !2}\n\
        !0 = !DIFile(filename: \"a\", directory: \"\")\n!1 = !{}\n!2 = !DIMacroFile(file: !0)";
    let mut it = Fixture::new(text);
    let [g, far, f] = ["g", "far", "f"].map(|name| it.global(name));
    let inside =
        it.cx.module(it.module).unwrap().parse_constant("ptr getelementptr (i8, ptr @g, i64 1)");
    let (null, nodes) = (it.cx.const_zero(it.cx.ptr_type()).unwrap(), it.named("n"));
    let refusals = [
        (it.cx.replace_global(g, far), "has type ptr addrspace(1), but must have type ptr"),
        (it.cx.replace_global(g, inside.unwrap()), "holds the global itself"),
        (it.cx.replace_global(f, null), "only another global"),
        (it.cx.replace_metadata(nodes[0], nodes[1]), "`file` of `DIMacroFile`"),
        (it.cx.replace_metadata(nodes[1], null.into()), "must be a metadata node"),
    ];
    for (outcome, cause) in refusals {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let other = it.cx.clone();
    assert!(matches!(it.cx.replace_global(g, null).unwrap_err().kind(), ErrorKind::SharedContext));
    drop(other);
    it.is_now(text);
}

#[test]
fn a_body_that_was_out_of_its_module_follows_a_replacement() {
    let mut it = Fixture::new(
        "@g = external global i8\ndefine i64 @f() {\n  ret i64 ptrtoint (ptr @g to i64)\n}",
    );
    let body = it.cx.module(it.module).unwrap().take_body(it.global("f")).unwrap().unwrap();
    it.cx.replace_global(it.global("g"), it.cx.const_zero(it.cx.ptr_type()).unwrap()).unwrap();
    let edited = it.cx.edit_body(body).unwrap().finish().unwrap();
    it.cx.module(it.module).unwrap().attach_body(it.global("f"), edited).unwrap();
    it.is_now("define i64 @f() {\n  ret i64 0\n}");
}
