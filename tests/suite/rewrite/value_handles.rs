use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, channel};

use llvm_context::{Constant, Handle, LlvmContext, ValueEvent, Watcher};

use super::Fixture;

fn log<H: Handle>(cx: &LlvmContext, value: H) -> (Watcher<H>, Receiver<String>) {
    let (sender, receiver) = channel();
    let watcher = cx.watch(value, move |view, event| {
        sender
            .send(match event {
                ValueEvent::Replaced { new, .. } => format!("now {}", view.display(new)),
                ValueEvent::Deleted(value) => format!("deleted {}", view.display(value)),
            })
            .unwrap();
    });
    (watcher.unwrap(), receiver)
}

#[test]
fn handles_follow_a_cascade_and_hear_of_each_step() {
    let mut it = Fixture::new("@a = external global i8\n@b = external global i8");
    let [a, b] = ["a", "b"].map(|name| it.global(name));
    let [of_a, of_b] =
        [a, b].map(|global| it.cx.const_array(it.cx.ptr_type(), &[global.into()]).unwrap());
    let (weak, tracking) = (it.cx.weak(Constant::from(a)).unwrap(), it.cx.track(of_a).unwrap());
    let (_watcher, events) = log(&it.cx, of_a);

    it.cx.replace_global(a, b).unwrap();
    assert_eq!((weak.get(), tracking.get()), (Some(b.into()), Some(of_b)));
    it.cx.replace_global(b, it.cx.const_zero(it.cx.ptr_type()).unwrap()).unwrap();
    it.cx.collect().unwrap();
    assert_eq!(it.cx.display(tracking.get().unwrap()).to_string(), "[1 x ptr] zeroinitializer");
    assert_eq!(weak.get(), None);
    drop(it);
    let zero = "[1 x ptr] zeroinitializer";
    let expected =
        ["now [1 x ptr] [ptr @b]".into(), format!("now {zero}"), format!("deleted {zero}")];
    assert_eq!(events.try_iter().collect::<Vec<_>>(), expected);
}

#[test]
fn each_way_to_lose_a_global_tells_once_while_it_can_still_be_read() {
    let ways: [fn(&mut Fixture); 4] = [
        |it| it.cx.erase_global(it.global("g")).unwrap(),
        |it| it.cx.discard_globals(&[it.global("g")]).unwrap(),
        |it| it.cx.remove_module(it.module).unwrap(),
        |it| it.cx = LlvmContext::new(),
    ];
    for lose in ways {
        let mut it = Fixture::new("@g = external global i8");
        let (tracking, (_watcher, events)) =
            (it.cx.track(it.global("g")).unwrap(), log(&it.cx, it.global("g")));
        lose(&mut it);
        assert_eq!(tracking.get(), None);
        assert_eq!(events.try_recv().unwrap(), "deleted ptr @g");
        it.cx.collect().unwrap();
        drop(it);
        assert!(events.try_recv().is_err());
    }
}

#[test]
fn dropping_a_handle_releases_its_value_and_cancels_its_callback() {
    let mut cx = LlvmContext::new();
    let value = cx.md_string("value").unwrap();
    let (tracking, (watcher, events)) = (cx.track(value).unwrap(), log(&cx, value));
    let copy = tracking.clone();
    drop((tracking, watcher));
    assert_eq!(cx.collect().unwrap().nodes_freed, 0);
    std::thread::spawn(move || drop(copy)).join().unwrap();
    assert_eq!(cx.collect().unwrap().nodes_freed, 1);
    assert!(events.try_recv().is_err());
}

#[test]
fn a_callback_may_use_and_drop_value_handles() {
    let cx = LlvmContext::new();
    let value = cx.md_string("value").unwrap();
    let (sender, seen) = channel();
    let mut handles = Some((cx.weak(value).unwrap(), log(&cx, value)));
    let _watcher =
        cx.watch(value, move |_, _| sender.send(handles.take().unwrap().0.get()).unwrap());
    drop(cx);
    assert_eq!(seen.recv().unwrap(), None);
}

#[test]
fn a_panicking_callback_stops_neither_the_work_nor_the_other_callbacks() {
    let finishes: [fn(&mut Option<LlvmContext>); 2] =
        [|cx| _ = cx.as_mut().unwrap().collect(), |cx| drop(cx.take())];
    for finish in finishes {
        let cx = LlvmContext::new();
        let value = cx.md_string("value").unwrap();
        let _bad = [(); 2].map(|()| cx.watch(value, |_, _| panic!("planted")).unwrap());
        let (_good, events) = log(&cx, value);
        let mut cx = Some(cx);
        let panic = catch_unwind(AssertUnwindSafe(|| finish(&mut cx))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"planted"));
        assert_eq!(events.try_recv().unwrap(), "deleted !\"value\"");
        assert!(cx.is_none_or(|cx| cx.current(value).is_err()));
    }
}
