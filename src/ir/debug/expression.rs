//! The grammar of a `DIExpression`: a list of operations, each followed by its arguments.

#![allow(non_upper_case_globals)]

use super::code::{name_in, value_in};
use super::dwarf::*;

pub(crate) fn operation_name(operation: u64) -> Option<&'static str> {
    name_in(OPERATIONS, operation)
}

pub(crate) fn find_operation(name: &[u8]) -> Option<u64> {
    value_in(OPERATIONS, name).map(u64::from)
}

/// The elements in the words of a node.
pub(in crate::ir) fn elements(words: &[u32]) -> impl ExactSizeIterator<Item = u64> {
    words.as_chunks().0.iter().map(|[low, high]| u64::from(*low) | u64::from(*high) << 32)
}

/// Splits elements into operations with their arguments. The last may lack some arguments.
pub(crate) fn operations(mut elements: &[u64]) -> impl Iterator<Item = &[u64]> {
    std::iter::from_fn(move || {
        let length = 1 + argument_count(*elements.first()?);
        elements.split_off(..length.min(elements.len()))
    })
}

/// Whether LLVM accepts the expression. It prints any other as bare numbers.
pub(crate) fn is_well_formed(elements: &[u64]) -> bool {
    let mut rest = elements;
    for operation in operations(elements) {
        let before = &elements[..elements.len() - rest.len()];
        rest = &rest[operation.len()..];
        if operation.len() <= argument_count(operation[0]) {
            return false;
        }
        let allowed = match operation[0] {
            // LLVM looks no further than these.
            DW_OP_reg0..=DW_OP_reg31 | DW_OP_breg0..=DW_OP_breg31 => return true,
            DW_OP_LLVM_entry_value => {
                return operation[1] == 1 && matches!(before, [] | [DW_OP_LLVM_arg, 0]);
            }
            DW_OP_LLVM_fragment => rest.is_empty(),
            DW_OP_stack_value => matches!(rest, [] | [DW_OP_LLVM_fragment, ..]),
            DW_OP_swap => elements.len() > 1,
            other => ALLOWED_ANYWHERE.contains(&other),
        };
        if !allowed {
            return false;
        }
    }
    true
}

fn argument_count(operation: u64) -> usize {
    match operation {
        DW_OP_LLVM_convert
        | DW_OP_LLVM_fragment
        | DW_OP_LLVM_extract_bits_sext
        | DW_OP_LLVM_extract_bits_zext
        | DW_OP_bregx => 2,
        DW_OP_breg0..=DW_OP_breg31
        | DW_OP_constu
        | DW_OP_consts
        | DW_OP_deref_size
        | DW_OP_plus_uconst
        | DW_OP_regx
        | DW_OP_LLVM_tag_offset
        | DW_OP_LLVM_entry_value
        | DW_OP_LLVM_arg => 1,
        _ => 0,
    }
}

#[rustfmt::skip]
const ALLOWED_ANYWHERE: &[u64] = &[
    DW_OP_LLVM_arg, DW_OP_LLVM_convert, DW_OP_deref, DW_OP_constu, DW_OP_consts, DW_OP_dup, DW_OP_over,
    DW_OP_rot, DW_OP_xderef, DW_OP_abs, DW_OP_and, DW_OP_div, DW_OP_minus, DW_OP_mod, DW_OP_mul,
    DW_OP_neg, DW_OP_not, DW_OP_or, DW_OP_plus, DW_OP_plus_uconst, DW_OP_shl, DW_OP_shr, DW_OP_shra,
    DW_OP_xor, DW_OP_eq, DW_OP_ge, DW_OP_gt, DW_OP_le, DW_OP_lt, DW_OP_ne, DW_OP_lit0, DW_OP_regx,
    DW_OP_bregx, DW_OP_deref_size, DW_OP_push_object_address, DW_OP_LLVM_tag_offset,
    DW_OP_LLVM_implicit_pointer, DW_OP_LLVM_extract_bits_sext, DW_OP_LLVM_extract_bits_zext,
];
