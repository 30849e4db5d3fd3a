//! A collection moves what survives. Nothing that a user can see may change.

use std::path::Path;

use llvm_context::{ErrorKind, LlvmContext, Metadata, Module, NodeKind, Symbol};

use super::text_of;

fn outputs(cx: &LlvmContext, module: Module) -> (String, Vec<u8>) {
    let mut bitcode = Vec::new();
    cx.module(module).unwrap().write_bitcode(&mut bitcode).unwrap();
    (text_of(cx, module), bitcode)
}

#[test]
fn every_sample_writes_the_same_after_its_nodes_have_moved() {
    let folders = ["conformance/exact", "suite/function/text", "suite/bitcode/text"];
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let entries = folders.iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension() == Some("ll".as_ref())).collect();
    assert!(paths.len() > 30);
    for (path, is_shared) in paths.iter().zip([false, true].into_iter().cycle()) {
        let (text, cx) = (std::fs::read(path).unwrap(), LlvmContext::new());
        let garbage = cx.parse_module("garbage", include_str!("../../../examples/sample.ll"));
        let module = cx.parse_module("m", &text).unwrap();
        cx.remove_module(garbage.unwrap()).unwrap();
        let expected = outputs(&cx, module);
        let check = |cx: &mut LlvmContext| {
            for _ in 0..2 {
                cx.collect()?;
                assert!(outputs(cx, module) == expected, "{}", path.display());
                // Reading it again finds the survivors, and takes them as operands.
                let again = cx.parse_module("m", &text)?;
                assert!(outputs(cx, again) == expected, "{}", path.display());
                cx.remove_module(again)?;
            }
            let other = LlvmContext::new();
            assert!(outputs(&other, other.import(cx, module)?) == expected);
            Ok(())
        };
        match is_shared {
            true => cx.into_shared().exclusively(std::time::Duration::ZERO, check).unwrap(),
            false => check(&mut { cx }).unwrap(),
        }
    }
}

/// A context that keeps every `step`th of `count` strings. If `is_sparse`, it has made the others too.
fn with_strings(count: usize, step: usize, is_sparse: bool) -> (LlvmContext, Vec<Metadata>) {
    let cx = LlvmContext::new();
    let made = (0..count).filter(|at| is_sparse || at % step == 0);
    let strings = made.map(|at| (at, cx.md_string(format!("string {at:017}")).unwrap()));
    let kept: Vec<_> = strings.filter(|(at, _)| at % step == 0).map(|(_, it)| it).collect();
    let module = cx.module(cx.add_module("roots")).unwrap();
    module.add_named_metadata("kept", &[cx.md_tuple(&kept).unwrap()]).unwrap();
    drop(module);
    (cx, kept)
}

#[test]
fn survivors_keep_their_handles_and_take_little_more_room_than_fresh_nodes() {
    for step in [100, 5, 2] {
        let (mut cx, kept) = with_strings(100_000, step, true);
        let before = cx.stats().total_bytes();
        let report = cx.collect().unwrap();
        let after = cx.stats().total_bytes();
        assert_eq!(report.bytes_freed as i64, before - after);
        let fresh = with_strings(100_000, step, false).0.stats().total_bytes();
        assert!(2 * after <= 3 * fresh, "{after} against {fresh}");

        let again = |at| cx.md_string(format!("string {:017}", at * step)).unwrap();
        assert!((0..kept.len()).map(again).eq(kept.iter().copied()));
        let module = cx.module(cx.modules()[0]).unwrap();
        assert_eq!(module.named_metadata("kept").unwrap(), [cx.md_tuple(&kept).unwrap()]);
    }
}

/// No survivor holds on to the ids or the memory around it.
#[test]
fn churn_of_large_nodes_around_small_survivors_leaves_only_the_survivors() {
    let (mut cx, mut pins) = (LlvmContext::new(), Vec::new());
    for round in 0..40u32 {
        for index in 0..50u32 {
            let mut large = vec![1; 4_000 + 97 * index as usize];
            large[0] = round + 2;
            cx.const_data::<u32>(&large).unwrap();
            pins.push(cx.track(cx.const_bytes(format!("{round} {index}")).unwrap()).unwrap());
        }
        cx.collect().unwrap();
    }
    let data = cx.stats().kind(NodeKind::Data);
    assert!(data.unique == 2_000 && data.reserved_bytes < data.node_bytes + 2_000 * 16, "{data:?}");
    assert_eq!(pins[51].get(), cx.const_bytes("1 1").ok());
}

#[test]
fn nodes_of_every_size_around_a_blocks_survive() {
    let mut cx = LlvmContext::new();
    let lengths = (8_170..8_200).chain([0, 1, 65_400, 65_536, 3 << 20]);
    let texts: Vec<_> = lengths.map(|length| vec![b'x'; length]).collect();
    let module = cx.add_module("m");
    let make = |cx: &LlvmContext, text: &Vec<u8>| {
        let symbol = Symbol::variable(text, cx.i8_type());
        let global = cx.module(module).unwrap().get_or_declare(&symbol).ok();
        (cx.md_string(text).unwrap(), global)
    };
    let made: Vec<_> = texts.iter().map(|text| make(&cx, text)).collect();
    let _pins: Vec<_> = made.iter().map(|(string, _)| cx.track(*string).unwrap()).collect();
    for _ in 0..2 {
        cx.collect().unwrap();
        assert!(texts.iter().map(|text| make(&cx, text)).eq(made.iter().copied()));
    }
}

#[test]
fn a_reserved_node_is_filled_once_whether_before_or_after_a_collection() {
    let mut cx = LlvmContext::new();
    let [early, late] = ["early", "late"].map(|label| cx.md_reserve(label).unwrap());
    let opaque = cx.named_struct_by_key("key", "S").unwrap();
    cx.md_fill_tuple(early, &[late]).unwrap();
    let _pins = (cx.track(early).unwrap(), cx.track(opaque).unwrap());
    for round in 0..3 {
        cx.collect().unwrap();
        assert_eq!(cx.md_fill_tuple(late, &[early]).is_ok(), round == 0);
        let refusal = cx.md_fill_tuple(early, &[early]).unwrap_err();
        assert!(matches!(refusal.kind(), ErrorKind::AlreadyFilled));
        cx.set_struct_body(opaque, &[cx.ptr_type()]).unwrap();
        assert_eq!(cx.named_struct_by_key("key", "other").unwrap(), opaque);
        assert_eq!(cx.users(early).unwrap(), [llvm_context::User::Metadata(late)]);
    }
}

#[test]
fn survivors_are_replaced_and_watched_like_new_nodes() {
    let mut it = super::Fixture::new("@a = global i8 0\n@b = global i8 0\n@p = global ptr @a");
    let (a, b) = (it.global("a"), it.global("b"));
    let weak = it.cx.weak(a).unwrap();
    it.cx.collect().unwrap();
    it.cx.replace_global(a, b).unwrap();
    assert_eq!((weak.get(), it.cx.current(a).unwrap()), (Some(b), b));
    it.cx.collect().unwrap();
    assert!(weak.get() == Some(b) && it.cx.current(a).is_err());
    it.is_now("@b = global i8 0\n@p = global ptr @b");
}

#[test]
fn a_name_follows_its_symbol_and_a_failed_look_up_keeps_nothing() {
    let mut cx = LlvmContext::new();
    let [handle, other] = ["m", "other"].map(|name| cx.add_module(name));
    let global = cx.module(handle).unwrap().add_variable("old", cx.i8_type()).unwrap();
    cx.module(handle).unwrap().rename(global, "new").unwrap();
    cx.collect().unwrap();
    let (module, before) = (cx.module(handle).unwrap(), cx.stats());
    assert_eq!(
        ["old", "new", ""].map(|name| module.get(name).unwrap()),
        [None, Some(global), None]
    );
    assert_eq!(cx.module(other).unwrap().get("new").unwrap(), None);
    assert!(module.named_metadata("absent").unwrap().is_empty());
    assert!(!module.remove_named_metadata("absent").unwrap());
    assert_eq!(cx.stats(), before);

    let alias = Symbol::alias("new", cx.i8_type(), global);
    assert!(module.get_or_declare(&alias).is_err());
    module.update(global, |symbol| symbol.value_type = cx.i32_type()).unwrap();
    assert!(module.get_or_declare(&Symbol::variable("new", cx.i8_type())).is_err());
    cx.remove_module(handle).unwrap();
    let declaration = Symbol::variable("new", cx.i32_type());
    for error in [module.get("new").unwrap_err(), module.get_or_declare(&declaration).unwrap_err()]
    {
        assert!(matches!(error.kind(), ErrorKind::RemovedModule));
    }
}

/// Showing the module brings its call up to date, with a list of attributes that is new.
#[test]
fn what_a_callback_makes_by_reading_survives_the_collection() {
    let text = "declare void @callee(i8)\n\
                define void @f() {\n  call void @callee(i8 1) nounwind\n  ret void\n}";
    let mut it = super::Fixture::new(text);
    let (cx, module) = (&it.cx, it.module);
    let in_register = cx.attribute_set(&[llvm_context::Attribute::InReg]).ok();
    let list = cx.attribute_list(None, None, &[in_register]).ok();
    cx.module(module).unwrap().update(it.global("callee"), |it| it.attributes = list).unwrap();
    let dead = cx.const_f64(0.5).unwrap();
    let _watcher = cx.watch(dead, move |view, _| _ = view.display(module).to_string()).unwrap();
    it.cx.collect().unwrap();
    it.is_now(&text.replace("(i8", "(i8 inreg"));
}

#[test]
fn large_survivors_settle_and_waste_little() {
    for size in [8_200, 12_300, 16_400, 40_000, 140_000] {
        let mut cx = LlvmContext::new();
        let make = |byte| cx.track(cx.md_string(vec![byte; size]).unwrap()).unwrap();
        let pins: Vec<_> = (0..20).map(make).collect();
        let mut collect = || {
            cx.collect().unwrap();
            match cx.metadata_kind(pins[0].get().unwrap()).unwrap() {
                llvm_context::MetadataKind::String(bytes) => bytes.as_ptr(),
                _ => panic!("not a string"),
            }
        };
        assert_eq!(collect(), collect(), "{size}");
        let strings = cx.stats().kind(NodeKind::String);
        assert!(4 * strings.reserved_bytes < 5 * strings.node_bytes, "{size}: {strings:?}");
    }
}
