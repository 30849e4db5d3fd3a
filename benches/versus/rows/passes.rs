//! Looking passes up, and running them.

use std::any::TypeId;
use std::fmt::Write;
use std::hint::black_box;

use llvm_context::LlvmContext;
use llvm_context::pass::{Pass, PassContext, PassInfo, PassManager, PassRegistry, Preserved};

use crate::bench::{Bench, corpus};
use crate::measure::{random, timed};
use crate::peer::work_folder;
use crate::report::Row;
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "passes",
    title: "The pass registry and passes",
    jobs: &[("look-up", look_up), ("pass", pass)],
    add_rows,
};

fn add_rows(bench: &mut Bench) -> Result<()> {
    let [ours, llvm] = bench.both(&["look-up"])?;
    for (index, key) in ["type", "argument"].into_iter().enumerate() {
        let label = format!("look up by {key}, through a `PassLookup`");
        bench.add(Row::seconds(label, ours[index], llvm[index]).aiming_at(2.0));
        bench.add(
            Row::seconds(format!("look up by {key}, one call"), ours[2 + index], llvm[index])
                .aiming_at(2.0),
        );
    }

    let generated = work_folder().join("duplicates.ll");
    std::fs::write(&generated, module_with_duplicates()?)?;
    let mut files = corpus("full")?;
    files.push(("60,000 generated globals".into(), generated.display().to_string()));
    for pass in ["constmerge", "globaldce"] {
        for (name, path) in &files {
            let [ours, llvm] = bench.both(&["pass", pass, path])?;
            let label = format!("`{pass}`: {name} ({} symbols stay; LLVM {})", ours[1], llvm[1]);
            bench.add(Row::seconds(label, ours[0], llvm[0]).aiming_at(2.0));
        }
    }
    // LLVM has no pass that does just what `constfold` does.
    for pass in ["verify", "strip-debug", "dce"] {
        for (name, path) in corpus("full")? {
            let [ours, llvm] = bench.both(&["pass", pass, &path])?;
            let (label, target) =
                (format!("`{pass}`: {name}"), if pass == "verify" { 4.0 } else { 2.0 });
            bench.add(Row::seconds(label, ours[0], llvm[0]).aiming_at(target));
        }
    }
    Ok(())
}

/// Each function passes a record that points to a string. Strings repeat, and so do records once
/// the strings are merged. Half of the functions are dead.
fn module_with_duplicates() -> Result<String> {
    const FUNCTIONS: u64 = 20_000;
    let mut text = String::from("declare void @report(ptr)\n");
    for index in 0..FUNCTIONS {
        let (message, linkage) =
            (random(index) % (FUNCTIONS / 2), ["", "internal"][index as usize % 2]);
        writeln!(
            text,
            "@text{index} = private unnamed_addr constant [16 x i8] c\"message {message:08}\"\n\
             @record{index} = private unnamed_addr constant {{ ptr, i64 }} {{ ptr @text{index}, i64 16 }}\n\
             define {linkage} void @f{index}() {{\n  call void @report(ptr @record{index})\n  ret void\n}}"
        )?;
    }
    Ok(text)
}

/// Seconds for the pass with its analyses, and the symbols that it leaves.
fn pass(arguments: &[String]) -> Result<Vec<f64>> {
    let (registry, mut cx) = (PassRegistry::new(), LlvmContext::new());
    registry.initialize_builtins()?;
    let mut manager = PassManager::new(&registry);
    manager.add_pipeline(&arguments[0])?;
    let module = cx.parse_module(&arguments[1], std::fs::read(&arguments[1])?)?;
    let (outcome, seconds) = timed(|| manager.run(&mut cx, module));
    outcome?;
    Ok(vec![seconds, cx.module(module)?.snapshot()?.all_symbols().len() as f64])
}

struct Idle<const ROW: usize, const COLUMN: usize>;

impl<const ROW: usize, const COLUMN: usize> Pass for Idle<ROW, COLUMN> {
    fn run(&mut self, _: &mut PassContext<'_>) -> llvm_context::Result<Preserved> {
        Ok(Preserved::all())
    }
}

fn eight_passes<const ROW: usize>() -> [PassInfo; 8] {
    macro_rules! columns {
        ($($column:literal)*) => {[$({
            let argument = format!("idle-pass-{}", 8 * ROW + $column);
            PassInfo::transform(argument, "Idle", |_| Ok(Idle::<ROW, $column>)).build()
        }),*]};
    }
    columns!(0 1 2 3 4 5 6 7)
}

/// Seconds for one look-up among 32 passes: by type and by argument through a view, then without.
fn look_up(_: &[String]) -> Result<Vec<f64>> {
    let registry = PassRegistry::new();
    let mut keys: Vec<(TypeId, String)> = Vec::new();
    let rows = [eight_passes::<0>(), eight_passes::<1>(), eight_passes::<2>(), eight_passes::<3>()];
    for info in rows.into_iter().flatten() {
        keys.push((info.pass_type(), info.argument().into()));
        registry.register(info)?;
    }
    let mut view = registry.lookup();
    Ok(vec![
        seconds_each(&keys, |key| black_box(view.find_by_type(key.0)).is_some()),
        seconds_each(&keys, |key| black_box(view.find_by_argument(&key.1)).is_some()),
        seconds_each(&keys, |key| black_box(registry.find_by_type(key.0)).is_some()),
        seconds_each(&keys, |key| black_box(registry.find_by_argument(&key.1)).is_some()),
    ])
}

fn seconds_each<K>(keys: &[K], mut finds: impl FnMut(&K) -> bool) -> f64 {
    const LOOK_UPS: u64 = 2_000_000;
    let (all_found, seconds) =
        timed(|| (0..LOOK_UPS).all(|index| finds(&keys[random(index) as usize % 32])));
    assert!(all_found);
    seconds / LOOK_UPS as f64
}
