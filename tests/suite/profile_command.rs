//! `llvm-context profile`, run as a user runs it.

use std::process::Output;

use serde_json::Value;

use crate::llvm::run;

const SAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/exact/body-debug-records.ll");

fn profile(arguments: &[&str], input: &str) -> Output {
    run(env!("CARGO_BIN_EXE_llvm-context"), &[&["profile"], arguments].concat(), input.as_bytes())
}

fn printed(arguments: &[&str], input: &str) -> String {
    let output = profile(arguments, input);
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    String::from_utf8(output.stdout).unwrap()
}

fn json(arguments: &[&str], input: &str) -> Value {
    serde_json::from_str(&printed(&[&["--json"], arguments].concat(), input)).unwrap()
}

fn kinds(json: &Value) -> impl Iterator<Item = &Value> {
    json["kinds"].as_array().unwrap().iter()
}

#[test]
fn the_default_report_fits_one_screen() {
    let screen = printed(&[SAMPLE, SAMPLE], "");
    assert!(screen.lines().count() <= 48 && screen.lines().all(|line| line.chars().count() <= 100));
    for expected in ["debug location", "requests", "Sharing: ", "Read 2 files", "Teardown took"] {
        assert!(screen.contains(expected), "{screen}");
    }
}

#[test]
fn json_has_exact_counts_that_add_up() {
    let json = json(&["-"], "@a = global double 0.5\n@b = global double 0.5");
    let floats = kinds(&json).find(|kind| kind["kind"] == "float").unwrap();
    assert_eq!([&floats["requests"], &floats["unique"], &floats["node_bytes"]], [2, 1, 16]);
    let others = [&json["module_bytes"], &json["bookkeeping_bytes"]];
    let parts = kinds(&json).map(|kind| &kind["bytes"]).chain(others);
    assert_eq!(json["total_bytes"], parts.map(|part| part.as_u64().unwrap()).sum::<u64>());
    assert!(json["sharing"].is_null());
}

#[test]
fn every_field_of_the_json_is_documented() {
    let mut pending = vec![json(&[SAMPLE, SAMPLE], "")];
    while let Some(value) = pending.pop() {
        for (key, value) in value.as_object().into_iter().flatten() {
            assert!(include_str!("../../docs/profiling.md").contains(&format!("`{key}`")), "{key}");
            pending.push(value.clone());
        }
        pending.extend(value.get(0).cloned());
    }
}

#[test]
fn threads_change_no_count() {
    let counts = |threads| {
        let json = json(&[SAMPLE, SAMPLE, SAMPLE, "--threads", threads], "");
        let count =
            |kind: &Value| format!("{} {} {}", kind["kind"], kind["requests"], kind["unique"]);
        let mut counts: Vec<_> = kinds(&json).map(count).collect();
        counts.sort();
        (counts, json["sharing"].clone())
    };
    let alone = counts("1");
    assert!(alone.1["bytes_together"].as_u64() < alone.1["bytes_apart"].as_u64());
    assert_eq!(counts("1000000"), alone);
}

#[test]
fn the_page_goes_to_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    assert!(printed(&[SAMPLE, "--html", path.to_str().unwrap()], "").contains("total"));
    assert!(std::fs::read_to_string(path).unwrap().contains("<h2>Growth over time</h2>"));
    assert!(printed(&[SAMPLE, "--html", "-"], "").ends_with("</html>\n"));
}

#[test]
fn every_bad_file_is_named() {
    let output = profile(&["missing.ll", SAMPLE, "-", "--threads", "2"], "@g = oops");
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(said.contains("cannot read missing.ll") && said.contains("<stdin>:1:6"), "{said}");
    for usage in [&[][..], &[SAMPLE, "--threads", "0"]] {
        assert_eq!(profile(usage, "").status.code(), Some(2));
    }
}

#[test]
fn the_page_never_replaces_a_module_or_the_json() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["first.ll", "input", "./input"].map(|name| folder.path().join(name));
    paths.iter().for_each(|path| std::fs::write(path, "; kept").unwrap());
    let [first, input, same] = paths.each_ref().map(|path| path.to_str().unwrap());
    for usage in [
        &["--html", first, SAMPLE][..],
        &[input, "--html", same],
        &[SAMPLE, "--json", "--html", "-"],
    ] {
        assert_eq!(profile(usage, "").status.code(), Some(2), "{usage:?}");
    }
    assert!(paths.iter().all(|path| std::fs::read(path).unwrap() == b"; kept"));
}
