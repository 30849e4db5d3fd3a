//! Threads that register, initialise, listen to and shut down one pass registry.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use loom_tests::pass::{DeclaredPass, Pass, PassContext, PassInfo, PassRegistry, Preserved};
use loom_tests::{ErrorKind, Result};

macro_rules! analyses {
    ($($name:ident $(requires $required:ident)? $(counts $counter:ident)?;)*) => {$(
        struct $name;

        impl Pass for $name {
            fn run(&mut self, _: &mut PassContext<'_>) -> Result<Preserved> {
                Ok(Preserved::all())
            }
        }

        impl DeclaredPass for $name {
            fn info() -> PassInfo {
                $($counter.fetch_add(1, Ordering::Relaxed);)?
                let info = PassInfo::analysis(stringify!($name), "", |_| Ok(Self));
                info$(.requires::<$required>())?.build()
            }
        }
    )*};
}

static BASE_CALLS: AtomicUsize = AtomicUsize::new(0);

analyses! {
    Leaf;
    Root requires Leaf;
    Base counts BASE_CALLS;
    Left requires Base;
    Right requires Base;
    Hen requires Egg;
    Egg requires Hen;
}

/// Runs `here` and `there` on two threads in every schedule, and then `finally`.
fn race<A: 'static, B: Send + 'static>(
    here: fn(&PassRegistry) -> A,
    there: fn(&PassRegistry) -> B,
    finally: fn(&PassRegistry, A, B),
) {
    let model = move || {
        let registry = Arc::new(PassRegistry::new());
        let shared = registry.clone();
        let other = spawn(move || there(&shared));
        let first = here(&registry);
        finally(&registry, first, other.join().unwrap());
    };
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(4);
    builder.check(move || spawn(model).join().unwrap());
}

/// Nested initialisers outgrow the stack that loom gives a thread.
fn spawn<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> loom::thread::JoinHandle<T> {
    loom::thread::Builder::new().stack_size(1 << 16).spawn(work).unwrap()
}

#[test]
fn a_look_up_never_sees_half_a_registration() {
    race(
        |registry| drop(registry.register(Leaf::info()).unwrap()),
        |registry| {
            let mut view = registry.lookup();
            if let Some(info) = registry.find::<Leaf>() {
                assert_eq!(info.argument(), "Leaf");
                assert!(view.find_by_argument("Leaf").is_some());
            }
        },
        |registry, (), ()| assert!(registry.find_by_argument("Leaf").is_some()),
    );
}

#[test]
fn of_two_equal_registrations_one_wins() {
    let register = |registry: &PassRegistry| registry.register(Leaf::info()).is_ok();
    race(register, register, |registry, first, second| {
        assert!(first != second && registry.passes().len() == 1);
    });
}

#[test]
fn racing_initializers_run_their_shared_requirement_once() {
    fn initialize<P: DeclaredPass>(registry: &PassRegistry) {
        registry.initialize::<P>().unwrap();
        assert!(registry.find::<P>().is_some() && registry.find::<Base>().is_some());
    }
    race(initialize::<Left>, initialize::<Right>, |_, (), ()| {
        assert_eq!(BASE_CALLS.swap(0, Ordering::Relaxed), 1);
    });
}

#[test]
fn a_cycle_entered_from_both_ends_is_an_error_for_both() {
    fn is_cycle<P: DeclaredPass>(registry: &PassRegistry) -> bool {
        let error = registry.initialize::<P>().unwrap_err();
        matches!(error.kind(), ErrorKind::PassCycle { cycle } if cycle.len() == 3)
    }
    race(is_cycle::<Hen>, is_cycle::<Egg>, |_, first, second| assert!(first && second));
}

#[test]
fn a_listener_that_enumerates_hears_of_each_pass_once() {
    race(
        |registry| registry.initialize::<Root>().unwrap(),
        |registry| {
            let heard = Arc::new(Mutex::new(Vec::new()));
            let log = heard.clone();
            registry.add_listener_and_enumerate(move |registry, info| {
                assert!(registry.find_by_type(info.pass_type()).is_some());
                log.lock().unwrap().push(info.argument().to_owned());
            });
            heard
        },
        |_, (), heard| {
            let mut heard = heard.lock().unwrap();
            heard.sort();
            assert_eq!(*heard, ["Leaf", "Root"]);
        },
    );
}

#[test]
fn a_listener_removed_during_a_registration_is_freed() {
    race(
        |registry| drop(registry.register(Leaf::info()).unwrap()),
        |registry| {
            let calls = Arc::new(AtomicUsize::new(0));
            let counter = calls.clone();
            let id = registry.add_listener(move |_, _| _ = counter.fetch_add(1, Ordering::Relaxed));
            assert!(registry.remove_listener(id));
            calls
        },
        |_, (), calls| assert!(Arc::into_inner(calls).unwrap().into_inner() <= 1),
    );
}

#[test]
fn a_shutdown_never_leaves_a_pass_without_its_requirement() {
    race(
        |registry| {
            registry.initialize::<Root>().unwrap();
            registry.find::<Root>()
        },
        PassRegistry::shutdown,
        |registry, found, ()| {
            assert!(found.is_none_or(|info| info.argument() == "Root"));
            assert_eq!(registry.find::<Root>().is_some(), registry.find::<Leaf>().is_some());
            registry.initialize::<Root>().unwrap();
            assert_eq!(registry.passes().len(), 2);
        },
    );
}
