//! The bytes that the benchmark's patterns of calls allocate. A binary of its own, since it replaces
//! the allocator. A square that allocates nothing shows only in the benchmark.

#[path = "../benches/versus/rows/growth/patterns.rs"]
mod patterns;

use llvm_context::LlvmContext;

#[test]
fn ten_times_the_size_allocates_at_most_15_times_the_bytes() {
    let mut too_steep = Vec::<&str>::new();
    for &(label, pattern) in patterns::PATTERNS {
        let [small, large] = [250, 2500].map(|size| {
            let mut cx = LlvmContext::new();
            allocation_counter::measure(|| pattern(&mut cx, size).unwrap()).bytes_total
        });
        println!("{label}: {small} and {large} bytes");
        too_steep.extend((large > 15 * small).then_some(label));
    }
    assert!(too_steep.is_empty(), "{too_steep:#?}");
}
