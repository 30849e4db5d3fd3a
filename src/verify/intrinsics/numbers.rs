//! Intrinsics on integers and floats, and the constrained floating-point operations.

use super::{IntrinsicCall, Rule};
use crate::error::Result;
use crate::ir::opcode::Opcode;
use crate::store::Id;

pub(super) const FLOAT_PREDICATES: &str =
    "oeq, ogt, oge, olt, ole, one, ord, uno, ueq, ugt, uge, ult, ule, une";
const ROUNDING_MODES: &str = "round.dynamic, round.tonearest, round.tonearestaway, round.downward, \
                              round.upward, round.towardzero";
const EXCEPTION_BEHAVIOURS: &str = "fpexcept.ignore, fpexcept.maytrap, fpexcept.strict";

pub(super) fn rule_for(name: &str) -> Option<Rule> {
    Some(match name {
        "bswap" => |call| {
            let value = call.argument(0);
            value.require(value.bits().is_multiple_of(16), "must have an even number of bytes")
        },
        "scmp" | "ucmp" => |call| {
            call.result().require(call.result().bits() >= 2, "must have at least 2 bits")?;
            call.result().require_lanes_of(call.argument(0))
        },
        "sdiv.fix" | "sdiv.fix.sat" | "smul.fix" | "smul.fix.sat" => {
            |call| call.argument(2).require_within(0..=i64::from(call.result().bits()) - 1)
        }
        "udiv.fix" | "udiv.fix.sat" | "umul.fix" | "umul.fix.sat" => {
            |call| call.argument(2).require_within(0..=call.result().bits().into())
        }
        "llrint" | "llround" | "lrint" | "lround" => {
            |call| call.result().require_lanes_of(call.argument(0))
        }
        // There are ten classes.
        "is.fpclass" | "vp.is.fpclass" => |call| call.argument(1).require_within(0..=1023),
        "fptrunc.round" => |call| {
            let fixed = ROUNDING_MODES.trim_start_matches("round.dynamic, ");
            call.argument(1).require_word("a rounding mode", fixed)
        },
        _ => match name.strip_prefix("experimental.constrained.")? {
            "fcmp" | "fcmps" => |call| {
                call.argument(2).require_word("a predicate", FLOAT_PREDICATES)?;
                call.argument(3).require_word("an exception behaviour", EXCEPTION_BEHAVIOURS)
            },
            "llrint" | "llround" | "lrint" | "lround" => |call| {
                let has_vector = call.result().is_vector() || call.argument(0).is_vector();
                call.require(!has_vector, "cannot take vectors")?;
                check_constraints(call)
            },
            "fpext" => |call| converts(call, Opcode::FpExt).and(check_constraints(call)),
            "fptrunc" => |call| converts(call, Opcode::FpTrunc).and(check_constraints(call)),
            "fptosi" => |call| converts(call, Opcode::FpToSi).and(check_constraints(call)),
            "fptoui" => |call| converts(call, Opcode::FpToUi).and(check_constraints(call)),
            "sitofp" => |call| converts(call, Opcode::SiToFp).and(check_constraints(call)),
            "uitofp" => |call| converts(call, Opcode::UiToFp).and(check_constraints(call)),
            _ => check_constraints,
        },
    })
}

/// For an intrinsic that does what a cast does.
pub(super) fn converts(call: &IntrinsicCall<'_>, cast: Opcode) -> Result<()> {
    call.cx.check_cast(cast, call.argument(0).ty, call.result().ty)
}

/// The last argument is an exception behaviour. Metadata before it is a rounding mode.
fn check_constraints(call: &IntrinsicCall<'_>) -> Result<()> {
    let words =
        [("an exception behaviour", EXCEPTION_BEHAVIOURS), ("a rounding mode", ROUNDING_MODES)];
    let constraints = call.arguments().rev().filter(|argument| argument.ty == Id::METADATA);
    constraints.zip(words).try_for_each(|(it, (what, choices))| it.require_word(what, choices))
}
