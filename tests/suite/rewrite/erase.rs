use std::collections::HashSet;

use llvm_context::{ErrorKind, User};

use super::Fixture;

#[test]
fn erasing_is_refused_by_any_kind_of_use_and_names_the_user() {
    for (text, user) in [
        ("@u = global ptr @g", "@u"),
        ("@u = global [1 x i64] [i64 ptrtoint (ptr @g to i64)]", "@u"),
        ("@u = alias i8, ptr @g", "@u"),
        ("define void @u() {\n  store i8 0, ptr @g\n  ret void\n}", "@u"),
        ("define void @u() prefix ptr @g {\n  ret void\n}", "@u"),
        ("define void @u() {\n  ret void, !x !0\n}\n!0 = !{!1}\n!1 = !{ptr @g}", "@u"),
        ("!list = !{!0}\n!0 = distinct !{!0, ptr @g}", "!list"),
    ] {
        let text = format!("@g = global i8 0\n{text}");
        let it = Fixture::new(&text);
        let refusal = it.cx.erase_global(it.global("g")).unwrap_err();
        assert_eq!(refusal.to_string(), format!("@g cannot be erased while {user} uses it"));
        it.is_now(&text);
    }
}

#[test]
fn a_global_can_be_erased_once_its_last_use_has_gone() {
    let it = Fixture::new("@g = global ptr @g\n@u = global [1 x ptr] [ptr @g]");
    let (module, g, u) = (it.cx.module(it.module).unwrap(), it.global("g"), it.global("u"));
    let table = module.symbol(u).unwrap().initializer.unwrap();
    assert!(it.cx.erase_global(g).is_err());
    module.set_initializer(u, it.cx.const_zero(it.cx.type_of(table).unwrap()).unwrap()).unwrap();
    it.cx.erase_global(g).unwrap();
    it.is_now("@u = global [1 x ptr] zeroinitializer");

    // Its place may be given to another global, which the old handle does not reach.
    module.add_variable("new", it.cx.i8_type()).unwrap();
    for outcome in [it.cx.erase_global(g), module.symbol(g).map(drop), it.cx.weak(g).map(drop)] {
        assert!(matches!(outcome.unwrap_err().kind(), ErrorKind::ErasedGlobal));
    }
    let put_back = module.set_initializer(u, table).and_then(|()| module.write_text(Vec::new()));
    assert!(matches!(put_back.unwrap_err().kind(), ErrorKind::ErasedGlobal));
}

#[test]
fn discarded_globals_may_use_each_other_and_leave_null_in_metadata() {
    let mut it = Fixture::new(
        "@a = global ptr @b\n@b = global ptr @a\n@c = global [2 x ptr] [ptr @a, ptr no_cfi @f]\n\
         declare void @f()\n!n = !{!0}\n!0 = !{ptr @a, i8 1, ptr @a}",
    );
    it.cx.discard_globals(&["a", "b", "f", "a"].map(|name| it.global(name))).unwrap();
    it.is_now("@c = global [2 x ptr] poison\n!n = !{!0}\n!0 = !{null, i8 1, null}");
}

#[test]
fn users_are_listed_once_each_and_follow_changes() {
    let it = Fixture::new(
        "@g = global i8 7\n@direct = global ptr @g\n@table = global [2 x ptr] [ptr @g, ptr @g]\n\
         define void @f() {\n  store i8 7, ptr @g\n  store i8 1, ptr @g\n  ret void\n}\n!n = !{!0}\n!0 = !{ptr @g}",
    );
    let (cx, module) = (&it.cx, it.cx.module(it.module).unwrap());
    let [g, direct, table, f] = ["g", "direct", "table", "f"].map(|name| it.global(name));
    let (array, node) = (module.symbol(table).unwrap().initializer.unwrap(), it.named("n")[0]);
    let has_users = |users: Vec<User>, expected: &[User]| {
        assert_eq!(users.len(), expected.len(), "{users:?}");
        assert_eq!(HashSet::<&User>::from_iter(&users), HashSet::from_iter(expected));
    };
    let lasting = [User::Constant(array), User::Metadata(node)];
    has_users(
        cx.users(g).unwrap(),
        &[&lasting[..], &[User::Symbol(direct), User::Symbol(f)]].concat(),
    );
    has_users(cx.users(node).unwrap(), &[User::Module(it.module)]);
    has_users(cx.users(cx.const_int(cx.i8_type(), 7).unwrap()).unwrap(), &[g, f].map(User::Symbol));

    module.take_body(f).unwrap();
    cx.erase_global(direct).unwrap();
    let late = cx.clone().const_vector(&[g.into()]).unwrap();
    has_users(cx.users(g).unwrap(), &[&lasting[..], &[User::Constant(late)]].concat());
}

#[test]
fn a_module_is_removed_from_any_thread_and_its_handles_are_then_refused() {
    let it = Fixture::new("@g = global i8 0");
    let (open, g, other, module) =
        (it.cx.module(it.module).unwrap(), it.global("g"), it.cx.clone(), it.module);
    std::thread::spawn(move || other.remove_module(module).unwrap()).join().unwrap();
    for outcome in [open.get("g").map(drop), it.cx.symbol(g).map(drop), it.cx.remove_module(module)]
    {
        assert!(matches!(outcome.unwrap_err().kind(), ErrorKind::RemovedModule));
    }
}
