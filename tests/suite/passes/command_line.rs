use crate::llvm::{output_of, run};

const BINARY: &str = env!("CARGO_BIN_EXE_llvm-context");

#[test]
fn the_registry_is_listed() {
    let listing = String::from_utf8(output_of(BINARY, &["passes"], b"")).unwrap();
    for entry in ["\n  globaldce ", "\n  domtree ", "<loads=true>", "[default of side-effects]"] {
        assert!(listing.contains(entry), "{listing}");
    }
}

#[test]
fn emit_runs_passes_and_times_them() {
    let input = b"@dead = internal global i8 0\n@live = global i8 1\n";
    let output =
        run(BINARY, &["emit", "-", "--passes", "globaldce,verify", "--time-passes"], input);
    assert_eq!(output.stdout, b"@live = global i8 1\n");
    assert!(String::from_utf8_lossy(&output.stderr).contains("1  live-symbols\n"));
}

#[test]
fn an_unknown_pass_is_bad_usage_and_the_nearest_is_suggested() {
    let output = run(BINARY, &["emit", "missing.ll", "--passes", "dce,strip-dbg"], b"");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("did you mean `strip-debug`?"));
}

#[test]
fn a_name_that_is_like_none_gets_no_suggestion() {
    let output = run(BINARY, &["emit", "missing.ll", "--passes", "O2"], b"");
    assert!(String::from_utf8_lossy(&output.stderr).contains("no pass named `O2`\n"));
}

#[test]
fn a_wrong_option_is_bad_usage() {
    let output = run(BINARY, &["emit", "missing.ll", "--passes", "constfold<loads=7>"], b"");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot be `7`"));
}
