use std::any::TypeId;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, LazyLock, Mutex, OnceLock};

use llvm_context::Result;
use llvm_context::pass::{
    AnalysisGroup, DeclaredPass, Pass, PassContext, PassInfo, PassRegistry, Preserved,
};

use super::idle_analysis;
use crate::checks::assert_refused;

idle_analysis!(Leaf, "leaf");
idle_analysis!(Branch, "branch", .requires::<Leaf>());
idle_analysis!(Root, "root", .requires::<Branch>().requires::<Leaf>());

fn arguments(registry: &PassRegistry) -> Vec<String> {
    registry.passes().iter().map(|info| info.argument().to_owned()).collect()
}

/// The arguments of the passes that are registered from now on.
fn log_of(registry: &PassRegistry) -> Arc<Mutex<Vec<String>>> {
    let log = Arc::new(Mutex::new(Vec::new()));
    let writer = log.clone();
    registry.add_listener(move |_, info| writer.lock().unwrap().push(info.argument().to_owned()));
    log
}

#[test]
fn passes_are_found_by_type_and_argument_and_listed_in_order() -> Result<()> {
    static STATIC: LazyLock<PassInfo> = LazyLock::new(Leaf::info);
    let registry = PassRegistry::new();
    let mut lookup = registry.lookup();
    registry.register(Root::info())?;
    registry.register(&*STATIC)?;
    assert_eq!(arguments(&registry), ["leaf", "root"]);
    assert!(std::ptr::eq(&*registry.find::<Leaf>().unwrap(), &*STATIC));
    assert_eq!(lookup.find_by_argument("root").unwrap().pass_type(), TypeId::of::<Root>());
    registry.unregister("root");
    assert!(
        lookup.find_by_type(TypeId::of::<Root>()).is_none() && registry.find::<Root>().is_none()
    );
    Ok(())
}

#[test]
fn arguments_of_any_length_are_told_apart_by_each_byte() -> Result<()> {
    for length in 1..=24 {
        let (registry, argument) = (PassRegistry::new(), "a".repeat(length));
        registry.register(PassInfo::analysis(argument.clone(), "", |_| Ok(Leaf)).build())?;
        assert!(registry.find_by_argument(&argument).is_some());
        let changed = (0..length).map(|at| format!("{}b{}", &argument[..at], &argument[at + 1..]));
        for other in changed.chain([length - 1, length + 1].map(|length| "a".repeat(length))) {
            assert!(registry.find_by_argument(&other).is_none(), "{other}");
        }
    }
    Ok(())
}

#[test]
fn a_duplicate_or_unusable_description_is_refused() -> Result<()> {
    let registry = PassRegistry::new();
    registry.register(Leaf::info())?;
    let root_as = |argument| PassInfo::analysis(argument, "", |_| Ok(Root)).build();
    assert_refused(registry.register(root_as("leaf")), "already registered");
    assert_refused(registry.register(root_as("a,b")), "must be made of letters");
    let renamed = PassInfo::analysis("other", "", |_| Ok(Leaf)).build();
    assert_refused(registry.register(renamed), "`other` has the name or the type of `leaf`");
    assert_eq!(arguments(&registry), ["leaf"]);
    Ok(())
}

#[test]
fn an_owned_description_outlives_its_registration_and_is_then_freed() -> Result<()> {
    let (registry, token) = (PassRegistry::new(), Arc::new(()));
    let held = token.clone();
    registry.register(PassInfo::analysis("leaf", "Owned", move |_| Ok((&held, Leaf).1)).build())?;
    let found = registry.find::<Leaf>().unwrap();
    assert!(registry.unregister("leaf").is_some() && registry.unregister("leaf").is_none());
    assert_eq!((found.name(), Arc::strong_count(&token)), ("Owned", 2));
    drop(found);
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

#[test]
fn a_group_and_its_members_register_in_either_order_with_one_default() -> Result<()> {
    trait Oracle {}
    impl AnalysisGroup for dyn Oracle {
        const NAME: &'static str = "oracle";
    }
    idle_analysis!(Usual, "usual", .default_for::<dyn Oracle>(|it| it));
    idle_analysis!(Rival, "rival", .default_for::<dyn Oracle>(|it| it));
    idle_analysis!(Exact, "exact", .implements::<dyn Oracle>(|it| it));
    impl Oracle for Usual {}
    impl Oracle for Rival {}
    impl Oracle for Exact {}

    let registry = PassRegistry::new();
    registry.register(Usual::info())?;
    registry.register_group::<dyn Oracle>()?;
    registry.register(Exact::info())?;
    assert_refused(registry.register(Rival::info()), "since `usual` is");
    assert_refused(registry.register_group::<dyn Oracle>(), "already registered");
    let group = registry.group::<dyn Oracle>().unwrap();
    assert!(group.implementations.iter().map(|info| info.argument()).eq(["exact", "usual"]));
    assert_eq!(group.default.unwrap().argument(), "usual");
    registry.unregister("usual");
    registry.register(Rival::info()).map(drop)
}

#[test]
fn a_listener_may_call_back_and_remove_itself() -> Result<()> {
    let (registry, own_id) = (PassRegistry::new(), Arc::new(OnceLock::new()));
    let (log, id) = (log_of(&registry), own_id.clone());
    let listener = registry.add_listener(move |registry, _| {
        assert!(registry.remove_listener(*id.get().unwrap()));
        registry.initialize::<Root>().unwrap();
    });
    own_id.set(listener).unwrap();
    registry.initialize::<Leaf>()?;
    assert_eq!(*log.lock().unwrap(), ["leaf", "branch", "root"]);
    assert!(!registry.remove_listener(listener));
    Ok(())
}

#[test]
fn a_listener_may_initialize_a_pass_that_is_waiting_for_its_requirements() -> Result<()> {
    let registry = PassRegistry::new();
    let log = log_of(&registry);
    registry.add_listener(|registry, _| registry.initialize::<Root>().unwrap());
    registry.initialize::<Root>()?;
    assert_eq!(*log.lock().unwrap(), ["leaf", "branch", "root"]);
    Ok(())
}

#[test]
fn a_listener_can_be_removed_during_and_after_a_shutdown() {
    struct RemoveOnDrop(Arc<PassRegistry>, llvm_context::pass::ListenerId);
    impl Drop for RemoveOnDrop {
        fn drop(&mut self) {
            assert!(!self.0.remove_listener(self.1));
        }
    }
    let registry = Arc::new(PassRegistry::new());
    let first = registry.add_listener(|_, _| {});
    let guard = RemoveOnDrop(registry.clone(), first);
    let second = registry.add_listener(move |_, _| _ = std::hint::black_box(&guard));
    registry.shutdown();
    assert_eq!(Arc::strong_count(&registry), 1);
    assert!(!registry.remove_listener(second));
}

#[test]
fn racing_threads_initialize_once_with_requirements_first() {
    let (registry, start) = (PassRegistry::new(), Barrier::new(8));
    let log = log_of(&registry);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                start.wait();
                registry.initialize::<Root>().unwrap();
                assert_eq!(arguments(&registry), ["branch", "leaf", "root"]);
            });
        }
    });
    assert_eq!(log.lock().unwrap().len(), 3);
}

#[test]
fn a_cycle_is_named_even_when_two_threads_enter_it() {
    static ARRIVED: AtomicUsize = AtomicUsize::new(0);
    static BOTH_INSIDE: Barrier = Barrier::new(2);
    fn meet() -> &'static str {
        if ARRIVED.fetch_add(1, Ordering::Relaxed) < 2 {
            BOTH_INSIDE.wait();
        }
        "met"
    }
    idle_analysis!(Hen, "hen", .option(meet(), "", "").requires::<Egg>());
    idle_analysis!(Egg, "egg", .option(meet(), "", "").requires::<Hen>());

    let registry = PassRegistry::new();
    std::thread::scope(|scope| {
        scope.spawn(|| assert_refused(registry.initialize::<Hen>(), "::Hen -> "));
        scope.spawn(|| assert_refused(registry.initialize::<Egg>(), "::Egg -> "));
    });
    assert_refused(registry.initialize::<Hen>(), "require each other");
    assert!(registry.passes().is_empty());
}

#[test]
fn a_panicking_initializer_hangs_nobody_and_is_tried_again() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    struct Flaky;
    impl Pass for Flaky {
        fn run(&mut self, _: &mut PassContext<'_>) -> Result<Preserved> {
            Ok(Preserved::all())
        }
    }
    impl DeclaredPass for Flaky {
        fn info() -> PassInfo {
            assert!(CALLS.fetch_add(1, Ordering::Relaxed) > 0, "not yet");
            PassInfo::transform("flaky", "", |_| Ok(Self)).build()
        }
    }
    let registry = PassRegistry::new();
    let errors: Vec<_> = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| registry.initialize::<Flaky>()));
        threads.into_iter().filter_map(|thread| thread.join().unwrap().err()).collect()
    });
    assert!(errors.len() == 1 && errors[0].to_string().ends_with("Flaky` panicked: not yet"));
    assert_eq!((CALLS.load(Ordering::Relaxed), arguments(&registry).len()), (2, 1));
}

#[test]
fn the_global_registry_works_again_after_a_shutdown() -> Result<()> {
    let registry = PassRegistry::global();
    for _ in 0..2 {
        let log = log_of(registry);
        registry.initialize_builtins()?;
        assert_eq!((log.lock().unwrap().len(), registry.groups().len()), (11, 1));
        registry.shutdown();
        assert!(registry.passes().is_empty() && registry.groups().is_empty());
        assert_eq!(Arc::strong_count(&log), 1);
    }
    Ok(())
}
