//! Hints that fetch memory early. Any address will do, since a hint reads nothing and cannot fault.

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn for_reading(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
}

/// Takes the line from other cores at once, where a read and then a write would ask them twice.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn for_writing(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it changes no register, flag or memory, and a processor without it skips it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nomem, nostack, preserves_flags));
    }
}
