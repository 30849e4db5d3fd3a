//! Any sequence of public calls. Each may fail, none may panic, and a module that is written must
//! read back and print the same.
//!
//! Two contexts share one set of pools, and nothing leaves a pool, so calls also get handles that
//! are stale or belong to the other context.
#![no_main]

mod bodies;
mod choices;
mod metadata;
mod modules;
mod values;

use llvm_context::LlvmContext;

use choices::{Choices, Outcome};

/// Nesting can double a value's text with each call, so sequences are kept short.
const MAX_CALLS: usize = 200;

libfuzzer_sys::fuzz_target!(|input: &[u8]| run(input));

fn run(input: &[u8]) {
    let (mut cx, mut other) = (LlvmContext::new(), LlvmContext::new());
    let mut choices = Choices::new(input);
    values::seed(&cx, &mut choices).expect("the seeds are valid");
    for _ in 0..MAX_CALLS {
        if choices.is_spent() {
            break;
        }
        choices::show(call(&mut cx, &mut other, &mut choices));
    }
    for cx in [&cx, &other] {
        cx.modules().into_iter().for_each(|module| modules::check_round_trip(cx, module));
    }
}

fn call(cx: &mut LlvmContext, other: &mut LlvmContext, c: &mut Choices<'_>) -> Outcome {
    match c.below(32) {
        0..4 => values::make_type(cx, c),
        4..8 => values::make_constant(cx, c),
        8..11 => values::make_expression(cx, c),
        11..15 => metadata::make(cx, c),
        15..22 => modules::edit(cx, c),
        22..26 => bodies::build(cx, c),
        26..29 => modules::rewrite(cx, other, c),
        29 => values::inspect(cx, c),
        30 => {
            modules::check_round_trip(cx, c.module());
            Ok(())
        }
        _ => {
            std::mem::swap(cx, other);
            Ok(())
        }
    }
}
