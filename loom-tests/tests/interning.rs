//! Owners that intern, read and fill at the same time.

use loom_tests::{ConstantKind, LlvmContext, MetadataKind, Symbol};

mod model;
use model::{check, race, spawn};

#[test]
fn equal_keys_get_one_node() {
    check(|| {
        let cx = LlvmContext::new();
        let [here, there] = race(&cx, |cx, _| cx.const_f64(0.5).unwrap());
        assert_eq!(here, there);
        assert_eq!(cx.const_f64(0.5).unwrap(), here);
    });
}

#[test]
fn a_node_made_alone_is_found_by_both_owners() {
    check(|| {
        let cx = LlvmContext::new();
        let early = cx.md_string("early").unwrap();
        assert_eq!(race(&cx, |cx, _| cx.md_string("early").unwrap()), [early; 2]);
    });
}

/// Loom's blocks hold a few nodes and its maps have two shards, so these calls grow both.
#[test]
fn a_read_races_with_the_growth_of_tables_and_pages() {
    check(|| {
        let cx = LlvmContext::new();
        let other = cx.clone();
        let first = other.const_bytes("first").unwrap();
        let writer = spawn(move || {
            (1..=7).for_each(|number| _ = other.const_bytes([number; 16]).unwrap());
        });
        assert_eq!(cx.const_bytes("first").unwrap(), first);
        let ConstantKind::Data(data) = cx.constant_kind(first).unwrap() else { panic!() };
        assert_eq!(data.bytes(), b"first");
        writer.join().unwrap();
    });
}

/// One owner's hits make a snapshot, which it reads while the other adds to the same shards.
#[test]
fn a_snapshot_is_read_while_its_shard_is_extended() {
    check(|| {
        let cx = LlvmContext::new();
        let other = cx.clone();
        let old = other.const_f64(1.0).unwrap();
        let writer = spawn(move || ([2.0, 3.0].map(|it| other.const_f64(it).unwrap()), other));
        assert_eq!([(); 2].map(|()| cx.const_f64(1.0).unwrap()), [old; 2]);
        let new = cx.const_f64(2.0).unwrap();
        let (made, other) = writer.join().unwrap();
        assert_eq!((new, cx.const_f64(3.0).unwrap()), (made[0], made[1]));
        assert_eq!(other.const_f64(1.0).unwrap(), old);
    });
}

/// Listing users meets the other owner's nodes through their block alone, with no lock between.
#[test]
fn a_node_is_whole_before_another_owner_meets_it() {
    check(|| {
        let cx = LlvmContext::new();
        let other = cx.clone();
        let name = other.md_string("name").unwrap();
        let first = other.md_distinct_tuple(&[name]).unwrap();
        let writer = spawn(move || (other.md_distinct_tuple(&[name]).unwrap(), other));
        let users = cx.users(name).unwrap();
        let (second, _other) = writer.join().unwrap();
        let expected = [first, second].map(loom_tests::User::Metadata);
        assert!(users.contains(&expected[0]) && users.iter().all(|user| expected.contains(user)));
    });
}

#[test]
fn one_of_two_racing_fills_wins() {
    check(|| {
        let cx = LlvmContext::new();
        let reserved = cx.md_reserve("node").unwrap();
        let contents = [cx.const_bool(false).into(), cx.const_bool(true).into()];
        let outcomes = race(&cx, move |cx, side| {
            let has_won = cx.md_fill_tuple(reserved, &contents[side..=side]).is_ok();
            let MetadataKind::Tuple { operands, .. } = cx.metadata_kind(reserved).unwrap() else {
                panic!("the loser must see the winner's content");
            };
            (has_won, operands.get(0).unwrap().unwrap())
        });
        let winner = usize::from(outcomes[1].0);
        assert_eq!(outcomes[winner], (true, contents[winner]));
        assert_eq!(outcomes[1 - winner], (false, contents[winner]));
    });
}

#[test]
fn racing_declarations_get_one_global() {
    check(|| {
        let cx = LlvmContext::new();
        let module = cx.add_module("");
        let [here, there] = race(&cx, move |cx, _| {
            cx.module(module).unwrap().get_or_declare(&Symbol::variable("g", cx.i8_type())).unwrap()
        });
        assert_eq!(here, there);
        assert_eq!(cx.module(module).unwrap().snapshot().unwrap().all_symbols().len(), 1);
    });
}

/// Once it is alone, an owner takes the map back and uses it with no lock.
#[test]
fn an_owner_that_is_left_alone_sees_what_the_other_interned() {
    check(|| {
        let cx = LlvmContext::new();
        let other = cx.clone();
        let leaver = spawn(move || other.const_f64(4.0).unwrap());
        let here = [1.0, 2.0, 3.0, 4.0].map(|number| {
            loom::thread::yield_now();
            cx.const_f64(number).unwrap()
        });
        assert_eq!(leaver.join().unwrap(), here[3]);
    });
}
