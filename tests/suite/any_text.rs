//! What must hold for any bytes at all. The fuzzer checks this too.

use llvm_context::{ErrorKind, LlvmContext, ModuleRef};

/// Whatever is accepted must print, read back and print the same. Tells whether it was accepted.
pub fn check(text: &[u8]) -> bool {
    let shown = String::from_utf8_lossy(text);
    let Some(once) = reprint(text, false) else { return false };
    let twice = reprint(once.as_bytes(), true);
    assert!(
        twice.as_ref() == Some(&once),
        "{shown}\n-- printed --\n{once}\n-- and then --\n{}",
        twice.unwrap()
    );
    true
}

fn reprint(text: &[u8], must_be_valid: bool) -> Option<String> {
    let cx = LlvmContext::new();
    let module = match cx.parse_module("any.ll", text) {
        Ok(module) => cx.module(module).unwrap(),
        Err(error) if must_be_valid => panic!("our own output is refused: {error}"),
        Err(error) => {
            assert!(!error.to_string().contains(|it: char| it.is_control() && it != '\n'));
            return None;
        }
    };
    let mut printed = Vec::new();
    match module.write_text(&mut printed) {
        Err(error)
            if matches!(error.kind(), ErrorKind::TypeTooLong | ErrorKind::ConstantTooLong) =>
        {
            None
        }
        // Broken debug info is read, so that it can be stripped.
        Err(_) if !must_be_valid && is_about_debug_info(&module) => None,
        outcome => {
            outcome.unwrap();
            // A limit may refuse it, but nothing may panic.
            _ = module.write_bitcode(std::io::sink());
            Some(String::from_utf8(printed).unwrap())
        }
    }
}

/// Whether the module has debug info, and a fault that reading let through.
fn is_about_debug_info(module: &ModuleRef<'_>) -> bool {
    let shown = module.context().display(module.handle()).to_string();
    module.verify().is_err()
        && (shown.contains("!DI") || shown.contains("dbg") || shown.contains("!llvm.gcov"))
}
