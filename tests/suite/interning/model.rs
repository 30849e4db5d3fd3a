//! Handles are equal exactly when the reference model says that the values are.

use llvm_context::{Constant, LlvmContext};
use proptest::prelude::*;

use super::value::{Value, any_values, seeded};

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn handles_are_equal_exactly_when_values_are(values in any_values(2), shared_from in 0..30usize) {
        let cx = LlvmContext::new();
        let module = cx.module(cx.add_module("")).unwrap();
        let globals = ["a", "b"].map(|name| Constant::from(module.add_variable(name, cx.i8_type()).unwrap()));
        let mut other = None;
        let mut built = Vec::new();
        for (index, (shape, value)) in values.iter().enumerate() {
            // Part of the way through, the maps move into shards and two owners take turns.
            let owner = if index >= shared_from && index % 2 == 0 { other.get_or_insert_with(|| cx.clone()) } else { &cx };
            built.push((value.build(owner, shape, &globals), (shape, value.canonical(&Value::Global))));
        }
        for (handle, value) in &built {
            for (other_handle, other_value) in &built {
                prop_assert_eq!(handle == other_handle, value == other_value, "{:?} {:?}", value, other_value);
            }
            prop_assert_eq!(module.parse_constant(cx.display(*handle).to_string()).unwrap(), *handle);
        }
    }
}
