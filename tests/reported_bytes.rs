//! What `stats` reports, against what the allocator sees. A binary of its own, since it replaces the
//! allocator. `VERSUS_CORPUS` names a folder of more `.ll` files to try.

use std::path::{Path, PathBuf};

use llvm_context::LlvmContext;

#[track_caller]
fn assert_within_5_percent(what: &str, build: impl FnOnce(&mut LlvmContext)) {
    // The first context also sets up what all contexts of the process share.
    drop(LlvmContext::new());
    let mut kept = None;
    let seen = allocation_counter::measure(|| build(kept.insert(LlvmContext::new()))).bytes_current;
    let reported = kept.unwrap().stats().total_bytes();
    println!("{what}: reported {reported}, allocated {seen}");
    assert!((reported - seen).abs() * 20 <= seen);
}

fn modules_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { modules_in(&path) } else { vec![path] });
    all.filter(|path| path.extension() == Some("ll".as_ref())).collect()
}

#[test]
fn for_modules_that_were_read() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["examples", "tests/conformance/exact"].map(|folder| root.join(folder));
    let corpus = std::env::var_os("VERSUS_CORPUS").map(PathBuf::from);
    for path in folders.into_iter().chain(corpus).flat_map(|folder| modules_in(&folder)) {
        let text = std::fs::read(&path).unwrap();
        assert_within_5_percent(&path.to_string_lossy(), |cx| {
            _ = cx.parse_module("m", &text).unwrap()
        });
    }
}

#[test]
fn for_a_context_that_is_empty_shared_or_collected() {
    let fill = |cx: &LlvmContext| {
        for n in 0..20_000 {
            let name = cx.md_string(format!("name {n}")).unwrap();
            cx.md_tuple(&[name, cx.const_f64(n.into()).unwrap().into()]).unwrap();
            cx.named_struct_by_key(format!("key {}", n % 5000), "S").unwrap();
        }
    };
    assert_within_5_percent("empty", |_| {});
    assert_within_5_percent("shared", |cx| fill(&cx.clone()));
    assert_within_5_percent("collected", |cx| {
        fill(cx);
        cx.parse_module("m", include_str!("conformance/exact/body-debug-records.ll")).unwrap();
        cx.collect().unwrap();
    });
}
