#![no_main]

#[path = "../../tests/suite/any_text.rs"]
mod any_text;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    any_text::check(text);
});
