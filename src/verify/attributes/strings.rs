//! The string attributes whose values LLVM checks.

use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::attribute::AttributePlaces;
use crate::store::Id;

#[derive(Clone, Copy)]
enum Takes {
    /// The one kind that is also checked on a parameter or a result.
    Boolean,
    OneOf(&'static [&'static str]),
    Number,
    Text,
    DenormalModes,
    Features,
    FormatParts,
    /// Any value, but of the attributes that share a bit here a function may have only one.
    State(u8),
}

const STREAMING: u8 = 1;
const ZA: u8 = 2;
const ZT0: u8 = 4;
const SWITCH: Takes = Takes::OneOf(&["true", "false", ""]);

/// Sorted by key, as a set's string attributes are.
const KNOWN: &[(&str, Takes)] = &[
    ("aarch64_in_za", Takes::State(ZA)),
    ("aarch64_in_zt0", Takes::State(ZT0)),
    ("aarch64_inout_za", Takes::State(ZA)),
    ("aarch64_inout_zt0", Takes::State(ZT0)),
    ("aarch64_new_za", Takes::State(ZA)),
    ("aarch64_new_zt0", Takes::State(ZT0)),
    ("aarch64_out_za", Takes::State(ZA)),
    ("aarch64_out_zt0", Takes::State(ZT0)),
    ("aarch64_preserves_za", Takes::State(ZA)),
    ("aarch64_preserves_zt0", Takes::State(ZT0)),
    ("aarch64_pstate_sm_compatible", Takes::State(STREAMING)),
    ("aarch64_pstate_sm_enabled", Takes::State(STREAMING)),
    ("aarch64_za_state_agnostic", Takes::State(ZA | ZT0)),
    ("alloc-variant-zeroed", Takes::Text),
    ("allow_direct_access_in_hot_patch_function", Takes::Boolean),
    ("branch-protection-pauth-lr", SWITCH),
    ("branch-target-enforcement", SWITCH),
    ("denormal-fp-math", Takes::DenormalModes),
    ("denormal-fp-math-f32", Takes::DenormalModes),
    (
        "frame-pointer",
        Takes::OneOf(&["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"]),
    ),
    ("guarded-control-stack", SWITCH),
    ("less-precise-fpmad", Takes::Boolean),
    ("loader-replaceable", Takes::Boolean),
    ("marked_for_windows_hot_patching", Takes::Boolean),
    ("modular-format", Takes::FormatParts),
    ("no-infs-fp-math", Takes::Boolean),
    ("no-inline-line-tables", Takes::Boolean),
    ("no-jump-tables", Takes::Boolean),
    ("no-nans-fp-math", Takes::Boolean),
    ("no-signed-zeros-fp-math", Takes::Boolean),
    ("patchable-function-entry", Takes::Number),
    ("patchable-function-entry-section", Takes::Text),
    ("patchable-function-prefix", Takes::Number),
    ("profile-sample-accurate", Takes::Boolean),
    ("sign-return-address", Takes::OneOf(&["all", "non-leaf", "none"])),
    ("sign-return-address-key", Takes::OneOf(&["a_key", "b_key"])),
    ("target-features", Takes::Features),
    ("use-sample-profile", Takes::Boolean),
    ("warn-stack-size", Takes::Number),
];

pub(super) fn check_string_attributes(
    cx: &LlvmContext,
    set: Id,
    place: AttributePlaces,
) -> Result<()> {
    let attributes = cx.attributes_of(set);
    if !attributes.has_strings() {
        return Ok(());
    }
    let mut states: [Option<&str>; 3] = [None; 3];
    for (&(key, takes), value) in attributes.strings_among(KNOWN, |(key, _)| key.as_bytes()) {
        if place != AttributePlaces::FUNCTION && !matches!(takes, Takes::Boolean) {
            continue;
        }
        if let Some(wanted) = takes.unmet_by(value) {
            return Err(invalid_string(key, format!("needs {wanted}")));
        }
        if key == "sign-return-address-key" && attributes.string(b"sign-return-address").is_none() {
            return Err(invalid_string(key, "needs `sign-return-address`"));
        }
        let Takes::State(bits) = takes else { continue };
        for (_, state) in states.iter_mut().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0) {
            if let Some(other) = state.replace(key) {
                return Err(invalid_string(key, format!("cannot stand beside `{other}`")));
            }
        }
    }
    Ok(())
}

impl Takes {
    /// What the value should have been, if it is not that.
    fn unmet_by(self, value: &[u8]) -> Option<String> {
        let parts = |count| value.splitn(count, |byte| *byte == b',');
        let (is_met, wanted) = match self {
            Self::State(_) => return None,
            Self::Boolean => return SWITCH.unmet_by(value),
            Self::OneOf(words) if words.iter().any(|word| word.as_bytes() == value) => return None,
            Self::OneOf(words) => return Some(format!("one of the values {words:?}")),
            Self::Number => (whole_number(value).is_some(), "a decimal number below 2^32"),
            Self::Text => (!value.is_empty(), "a value"),
            Self::DenormalModes => (
                parts(2).all(|mode| {
                    matches!(mode, b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic")
                }),
                "one or two of `ieee`, `preserve-sign`, `positive-zero` and `dynamic`",
            ),
            Self::Features => {
                let mut starts = memchr::memchr_iter(b',', value).map(|at| at + 1).chain([0]);
                let is_signed = |at: usize| matches!(value.get(at), Some(b'+' | b'-'));
                (
                    value.is_empty() || starts.all(is_signed),
                    "features between commas, each of which starts with `+` or `-`",
                )
            }
            Self::FormatParts => (parts(5).count() == 5, "at least five parts between commas"),
        };
        (!is_met).then(|| wanted.into())
    }
}

/// Only digits, with no sign.
pub(super) fn whole_number(text: &[u8]) -> Option<u32> {
    str::from_utf8(text).ok().filter(|text| !text.starts_with('+'))?.parse().ok()
}

#[cold]
pub(super) fn invalid_string(attribute: &'static str, reason: impl Into<String>) -> Error {
    ErrorKind::InvalidAttribute { attribute, reason: reason.into() }.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn known_keys_are_sorted() {
        assert!(super::KNOWN.is_sorted_by_key(|(key, _)| key));
    }
}
