//! What is looked up through an index stays right while the module changes under it.

use std::collections::HashSet;

use llvm_context::{Constant, FlagBehavior, LlvmContext, Metadata, User, Value};

use super::Fixture;

#[track_caller]
fn has_users(cx: &LlvmContext, value: impl Into<Metadata>, expected: &[User]) {
    let users = cx.users(value).unwrap();
    assert_eq!(users.len(), expected.len(), "{users:?}");
    assert_eq!(HashSet::<&User>::from_iter(&users), HashSet::from_iter(expected));
}

fn number(cx: &LlvmContext, value: u32) -> Constant {
    cx.const_int(cx.i32_type(), value).unwrap()
}

fn node(cx: &LlvmContext, value: u32) -> Metadata {
    cx.md_tuple(&[Metadata::from(number(cx, value))]).unwrap()
}

#[test]
fn users_follow_named_metadata_in_old_new_and_imported_modules() {
    let mut it = Fixture::new("!llvm.ident = !{!1, !0}\n!0 = !{!\"0\"}\n!1 = !{!\"1\"}");
    let (cx, first) = (&it.cx, User::Module(it.module));
    let ident = |text| cx.md_tuple(&[cx.md_string(text).unwrap()]).unwrap();
    let (module, [zero, one, two]) = (cx.module(it.module).unwrap(), ["0", "1", "2"].map(ident));
    has_users(cx, two, &[]);
    module.add_named_metadata("llvm.ident", &[two, two]).unwrap();
    has_users(cx, two, &[first]);
    module.sort_symbols().unwrap();
    [zero, one, two].into_iter().for_each(|node| has_users(cx, node, &[first]));

    let added = cx.parse_module("added", "!n = !{!0}\n!0 = !{!\"2\"}").unwrap();
    let source = Fixture::new("!n = !{!0}\n!0 = !{!\"2\"}");
    let imported = cx.import(&source.cx, source.module).unwrap();
    has_users(cx, two, &[first, User::Module(added), User::Module(imported)]);
    cx.remove_module(added).unwrap();
    module.remove_named_metadata("llvm.ident").unwrap();
    module.add_named_metadata("llvm.ident", &[one]).unwrap();
    has_users(cx, two, &[User::Module(imported)]);
    has_users(cx, zero, &[]);

    drop(module);
    it.cx.replace_metadata(one, two).unwrap();
    has_users(&it.cx, two, &[first, User::Module(imported)]);
    it.cx.collect().unwrap();
    has_users(&it.cx, two, &[first, User::Module(imported)]);
}

#[test]
fn users_follow_a_body_and_the_rest_of_its_symbol_apart() {
    let it = Fixture::new("@a = global i8 0\n@b = global i8 0\ndeclare ptr @f()");
    let (cx, module) = (&it.cx, it.cx.module(it.module).unwrap());
    let [a, b, f] = ["a", "b", "f"].map(|name| it.global(name));
    // Enough rounds for the index to be compacted several times.
    for round in 0..50 {
        let (used, unused) = if round % 2 == 0 { (a, b) } else { (b, a) };
        let mut builder = cx.build_function(f).unwrap();
        let entry = builder.add_block("").unwrap();
        builder.position_at_end(entry).unwrap();
        builder.ret(Value::from(Constant::from(used))).unwrap();
        module.attach_body(f, builder.finish().unwrap()).unwrap();
        has_users(cx, used, &[User::Symbol(f)]);
        module.update(f, |symbol| symbol.prefix = Some(unused.into())).unwrap();
        [a, b].into_iter().for_each(|global| has_users(cx, global, &[User::Symbol(f)]));
        module.take_body(f).unwrap();
        has_users(cx, used, &[]);
        has_users(cx, unused, &[User::Symbol(f)]);
        module.update(f, |symbol| symbol.prefix = None).unwrap();
    }
}

#[test]
fn garbage_that_let_one_global_go_protects_the_next_once_it_is_used() {
    let it = Fixture::new("@a = global i8 0\n@b = global i8 0\n@c = global i8 0\n@d = global i8 0");
    let (cx, module) = (&it.cx, it.cx.module(it.module).unwrap());
    let globals @ [a, b, c, d] = ["a", "b", "c", "d"].map(|name| it.global(name));
    let inner = cx.md_tuple(&globals.map(Metadata::from)).unwrap();
    let outer = cx.md_tuple(&[inner]).unwrap();
    [a, b].into_iter().for_each(|global| cx.erase_global(global).unwrap());
    module.add_named_metadata("list", &[cx.md_tuple(&[outer]).unwrap()]).unwrap();
    for global in [c, d, c] {
        assert!(cx.erase_global(global).unwrap_err().to_string().ends_with("!list uses it"));
    }
}

#[test]
fn a_body_read_after_a_replacement_shows_the_replacement() {
    let mut it = Fixture::new("@a = global i8 0\n@b = global i8 0\ndefine ptr @f() { ret ptr @a }");
    let [a, b, f] = ["a", "b", "f"].map(|name| it.global(name));
    it.cx.replace_global(a, b).unwrap();
    let module = it.cx.module(it.module).unwrap();
    let body = module.take_body(f).unwrap().unwrap();
    let ret = body.view(&it.cx).unwrap().all_instructions().next().unwrap();
    assert_eq!(ret.operands().get(0), Some(Constant::from(b).into()));
    it.is_now("@b = global i8 0\ndeclare ptr @f()");
    module.attach_body(f, body).unwrap();
    it.is_now("@b = global i8 0\ndefine ptr @f() { ret ptr @b }");
}

#[test]
fn private_constants_are_found_by_what_their_content_has_become() {
    // With few others the whole table is read again, and with many only what was replaced.
    for (others, collects) in [(0, false), (50, false), (50, true)] {
        let mut it = Fixture::new("@a = global i8 0\n@b = global i8 0\n@c = global i8 0");
        let [a, b, c] = ["a", "b", "c"].map(|name| it.global(name));
        let holder = |it: &Fixture, content: Constant| {
            it.cx.module(it.module).unwrap().private_constant(content).unwrap()
        };
        (0..others).for_each(|n| _ = holder(&it, number(&it.cx, n)));
        let [of_a, _] = [a, b].map(|global| holder(&it, global.into()));
        it.cx.replace_global(a, b).unwrap();
        assert_eq!(holder(&it, b.into()), of_a);
        it.cx.replace_global(b, c).unwrap();
        if collects {
            it.cx.collect().unwrap();
        }
        let null = it.cx.const_zero(it.cx.ptr_type()).unwrap();
        it.cx.replace_global(c, null).unwrap();
        assert_eq!(holder(&it, null), of_a);
    }
}

#[test]
fn flags_are_found_however_they_came_moved_or_changed() {
    let mut it = Fixture::new("!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"z\", i32 0}");
    let flag = |cx: &LlvmContext, key: &str, value| {
        cx.md_tuple(&[number(cx, 1).into(), cx.md_string(key).unwrap(), number(cx, value).into()])
            .unwrap()
    };
    let has = |it: &Fixture, key: &str, value: Option<u32>| {
        let found = it.cx.module(it.module).unwrap().flag(key).unwrap();
        assert_eq!(found, value.map(|value| number(&it.cx, value).into()), "{key}");
    };
    let (cx, module) = (&it.cx, it.cx.module(it.module).unwrap());
    module.set_flag(FlagBehavior::Error, "z", number(cx, 1)).unwrap();
    module.add_named_metadata("llvm.module.flags", &[flag(cx, "y", 2)]).unwrap();
    has(&it, "y", Some(2));
    module.sort_symbols().unwrap();
    module.set_flag(FlagBehavior::Error, "z", number(cx, 3)).unwrap();
    assert_eq!(it.named("llvm.module.flags"), [flag(cx, "y", 2), flag(cx, "z", 3)]);

    let (old, new) = (flag(cx, "z", 3), flag(cx, "x", 4));
    drop(module);
    it.cx.replace_metadata(old, new).unwrap();
    has(&it, "z", None);
    has(&it, "x", Some(4));
    it.cx.module(it.module).unwrap().remove_named_metadata("llvm.module.flags").unwrap();
    has(&it, "x", None);
}

#[test]
fn a_long_list_of_attachments_keeps_its_order() {
    let it = Fixture::new("@g = global i8 0");
    let (cx, module, g) = (&it.cx, it.cx.module(it.module).unwrap(), it.global("g"));
    let mut expected = Vec::new();
    for step in 0..1000 {
        let (kind, node) = (format!("k{}", step * step % 101).into_bytes(), node(cx, step));
        if step % 3 == 0 {
            module.add_attachment(g, &kind, node).unwrap();
        } else {
            module.set_attachment(g, &kind, (step % 7 != 0).then_some(node)).unwrap();
            expected.retain(|(other, _)| *other != kind);
        }
        if step % 3 == 0 || step % 7 != 0 {
            expected.push((kind, node));
        }
        module.rename(g, format!("g{step}")).unwrap();
        let expected = Vec::from_iter(expected.iter().map(|(kind, node)| (&kind[..], *node)));
        assert_eq!(module.attachments(g).unwrap(), expected);
        let snapshot = module.snapshot().unwrap();
        assert_eq!(Vec::from_iter(snapshot.entry(g).unwrap().attachments()), expected);
    }
}
