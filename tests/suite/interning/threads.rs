//! Real threads, many at once. CI also runs these under AddressSanitizer.

use std::thread;

use llvm_context::{Constant, LlvmContext, Metadata, Module, NodeKind, Symbol};

const THREADS: usize = 8;
const KEYS: usize = 3000;

fn build(cx: &LlvmContext, module: Module, key: usize) -> Metadata {
    let name = format!("g{}", key % 100);
    let global = cx.module(module).unwrap().get_or_declare(&Symbol::variable(&name, cx.i8_type()));
    let ty = cx.named_struct_by_key("pair", "Pair").unwrap();
    cx.set_struct_body(ty, &[cx.ptr_type(), cx.f64_type()]).unwrap();
    let fields = [Constant::from(global.unwrap()), cx.const_f64(key as f64).unwrap()];
    let pair = cx.const_struct(ty, &fields).unwrap();
    cx.md_tuple(&[cx.md_string(key.to_string()).unwrap(), pair.into()]).unwrap()
}

/// Each thread starts at another key, and churns owners, modules and value handles on the way.
fn build_all(mut cx: LlvmContext, module: Module, thread: usize) -> Vec<Metadata> {
    let mut built = vec![None; KEYS];
    for key in (0..KEYS).map(|step| (step + thread * 7) % KEYS) {
        let tuple = build(&cx, module, key);
        built[key] = Some(tuple);
        if key % 97 == thread {
            cx = cx.clone();
            let scratch = cx.add_module("scratch");
            let weak =
                cx.weak(cx.module(scratch).unwrap().add_variable("x", cx.i8_type()).unwrap());
            assert!(cx.display(tuple).to_string().contains(&format!("!\"{key}\"")));
            assert!(cx.users(tuple).unwrap().is_empty());
            cx.remove_module(scratch).unwrap();
            assert_eq!(weak.unwrap().get(), None);
        }
    }
    built.into_iter().flatten().collect()
}

#[test]
fn threads_agree_on_every_handle_between_collections() {
    let mut cx = LlvmContext::new();
    let module = cx.add_module("shared");
    let mut pinned = None;
    for _round in 0..3 {
        let start = |thread| {
            let owner = cx.clone();
            thread::spawn(move || build_all(owner, module, thread))
        };
        let threads: Vec<_> = (0..THREADS).map(start).collect();
        let results: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
        assert!(results.iter().all(|built| *built == results[0]));
        let pin = pinned.get_or_insert_with(|| cx.track(results[0][5]).unwrap());
        assert_eq!(pin.get(), Some(results[0][5]));
        cx.collect().unwrap();
        assert!(cx.current(results[0][6]).is_err());
    }
    assert_eq!(cx.teardown().unwrap().kind(NodeKind::Tuple).nodes_freed, 1);
}

#[test]
fn the_last_of_many_threads_tears_down() {
    let cx = LlvmContext::new();
    let module = cx.add_module("shared");
    let start = |owner: LlvmContext| {
        thread::spawn(move || {
            (0..KEYS).for_each(|key| _ = build(&owner, module, key));
            owner.teardown()
        })
    };
    let threads: Vec<_> = vec![cx; THREADS].into_iter().map(start).collect();
    let reports: Vec<_> = threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect();
    assert_eq!(reports.len(), 1);
    assert_eq!(reports[0].kind(NodeKind::Struct).nodes_freed, KEYS as u64);
}

#[test]
fn bulk_calls_give_the_handles_of_single_calls_on_any_owner() {
    let cx = LlvmContext::new();
    // More than one batch, with repeats inside a batch and between threads.
    let numbers: Vec<f64> = (0..10_000).map(|index| f64::from(index % 7000 / 2)).collect();
    let strings: Vec<String> = numbers.iter().map(f64::to_string).collect();
    let in_bulk = |cx: &LlvmContext| {
        let (numbers, strings) =
            (cx.const_f64s(&numbers).unwrap(), cx.md_strings(&strings).unwrap());
        let pairs: Vec<_> =
            numbers.iter().zip(strings).map(|(it, text)| [(*it).into(), text]).collect();
        cx.md_tuples(&pairs).unwrap()
    };
    let (other, _company) = (cx.clone(), cx.clone());
    let results = thread::scope(|scope| {
        let there = scope.spawn(move || in_bulk(&other));
        [in_bulk(&cx), there.join().unwrap()]
    });
    let one = |(number, text)| cx.md_tuple(&[cx.const_f64(number)?.into(), cx.md_string(text)?]);
    let expected: Vec<_> =
        numbers.iter().copied().zip(&strings).map(|it| one(it).unwrap()).collect();
    assert!(results.iter().all(|tuples| *tuples == expected));
    assert!(LlvmContext::new().md_tuples(&[[expected[0]]]).is_err());
}

/// The map doubles, and the page table is outgrown, between one owner's turns.
#[test]
fn old_and_new_keys_are_found_whichever_owner_last_added_one() {
    let owners = vec![LlvmContext::new(); 3];
    let mut made = Vec::new();
    for key in 0..KEYS {
        made.push(owners[key % 3].md_string(key.to_string()).unwrap());
        for earlier in [key, key / 2, key / 3, key % 11] {
            let owner = &owners[(key + earlier / 5) % 3];
            assert_eq!(owner.md_string(earlier.to_string()).unwrap(), made[earlier]);
        }
    }
    let report = owners.into_iter().find_map(LlvmContext::teardown).unwrap();
    assert_eq!(report.kind(NodeKind::String).nodes_freed, KEYS as u64);
}

#[test]
fn a_node_that_was_often_hit_while_shared_is_not_found_once_replaced_or_collected() {
    let mut cx = LlvmContext::new();
    let company = cx.clone();
    let module = cx.module(cx.add_module("m")).unwrap();
    let [old, new] = ["old", "new"].map(|name| module.add_variable(name, cx.i8_type()).unwrap());
    drop(module);
    let tuple_of = |cx: &LlvmContext, global| cx.md_tuple(&[Metadata::from(global)]).unwrap();
    let often = |cx: &LlvmContext, global| [(); 20].map(|()| tuple_of(cx, global))[19];
    let (of_old, of_new) = (often(&cx, old), often(&cx, new));
    drop(company);

    cx.replace_global(old, new).unwrap();
    assert_eq!([cx.current(of_old).unwrap(), often(&cx, old), often(&cx, new)], [of_new; 3]);
    cx.collect().unwrap();
    assert!(cx.current(of_new).is_err());
    assert_eq!(cx.display(often(&cx, new)).to_string(), "!0 = !{ptr @new}");
    assert_eq!(cx.teardown().unwrap().kind(NodeKind::Tuple).nodes_freed, 1);
}
