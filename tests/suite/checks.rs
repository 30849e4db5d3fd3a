//! The checks that tests of every area make.

use llvm_context::{ModuleRef, Result};

/// What `write_text` writes.
pub fn text_of(module: &ModuleRef<'_>) -> Result<String> {
    let mut text = Vec::new();
    module.write_text(&mut text)?;
    Ok(String::from_utf8(text).unwrap())
}

/// The call failed, with `message` somewhere in its error.
#[track_caller]
pub fn assert_refused<T>(result: Result<T>, message: &str) {
    let error = result.err().expect("it was accepted").to_string();
    assert!(error.contains(message), "expected {message:?} in: {error}");
}

/// Runs `work` on the stack that Rust gives a new thread, which the nesting limits must fit.
pub fn on_default_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    on_stack(2 << 20, work)
}

/// Runs `work` on a stack that no recursion over a long chain fits in.
pub fn on_small_stack<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    on_stack(256 << 10, work)
}

fn on_stack<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    // AddressSanitizer makes every frame several times larger.
    let bytes = if std::env::var_os("ASAN_OPTIONS").is_some() { 8 * bytes } else { bytes };
    std::thread::Builder::new().stack_size(bytes).spawn(work).unwrap().join().unwrap()
}
