//! Intrinsics on vectors, predicated vectors and matrices.

use super::call::{Part, number_in, set_at};
use super::numbers::{FLOAT_PREDICATES, converts};
use super::{IntrinsicCall, Rule};
use crate::error::Result;
use crate::ir::attribute::AttributeKind;
use crate::ir::node::{ConstantView, SetPlace};
use crate::ir::opcode::Opcode;

const INTEGER_PREDICATES: &str = "eq, ne, ugt, uge, ult, ule, sgt, sge, slt, sle";

pub(super) fn rule_for(name: &str) -> Option<Rule> {
    Some(match name {
        "get.active.lane.mask" => {
            |call| call.require(call.result().bits() == 1, "must return a vector of i1")
        }
        "experimental.get.vector.length" => {
            |call| call.argument(1).require_within(1..=i32::MAX.into())
        }
        "stepvector" => |call| {
            call.require(call.result().bits() >= 8, "must return integers of at least 8 bits")
        },
        "experimental.vector.match" => |call| {
            let (values, needles) = (call.argument(0), call.argument(1));
            needles.require(!needles.is_scalable(), "cannot be scalable")?;
            require_integers(values)?;
            needles.require_element_of(values)
        },
        "vector.insert" => |call| check_part(call.argument(0), call.argument(1), call.argument(2)),
        "vector.extract" => |call| check_part(call.argument(0), call.result(), call.argument(1)),
        "vector.partial.reduce.add" | "vector.partial.reduce.fadd" => |call| {
            let (sums, values) = (call.argument(0), call.argument(1));
            let divides = sums.is_vector()
                && values.is_vector()
                && values.lanes().is_multiple_of(sums.lanes());
            values
                .require(divides, "must be a vector with a multiple of the lanes of the first one")
        },
        "vector.splice.left" => |call| check_splice(call, |lanes| [0, lanes - 1]),
        "vector.splice.right" => |call| check_splice(call, |lanes| [0, lanes]),
        "vector.splice" => |call| check_splice(call, |lanes| [-lanes, lanes - 1]),
        // LLVM multiplies the lanes by `vscale` here even for a fixed vector.
        "experimental.vp.splice" => |call| check_offset(call, |lanes| [-lanes, lanes - 1], true),
        "vp.fcmp" => |call| call.argument(2).require_word("a predicate", FLOAT_PREDICATES),
        "vp.icmp" => |call| call.argument(2).require_word("a predicate", INTEGER_PREDICATES),
        "vp.fpext" => |call| converts(call, Opcode::FpExt),
        "vp.fptosi" => |call| converts(call, Opcode::FpToSi),
        "vp.fptoui" => |call| converts(call, Opcode::FpToUi),
        "vp.fptrunc" => |call| converts(call, Opcode::FpTrunc),
        "vp.inttoptr" => |call| converts(call, Opcode::IntToPtr),
        "vp.ptrtoint" => |call| converts(call, Opcode::PtrToInt),
        "vp.sext" => |call| converts(call, Opcode::SExt),
        "vp.sitofp" => |call| converts(call, Opcode::SiToFp),
        "vp.trunc" => |call| converts(call, Opcode::Trunc),
        "vp.uitofp" => |call| converts(call, Opcode::UiToFp),
        "vp.zext" => |call| converts(call, Opcode::ZExt),
        "matrix.multiply" => |call| {
            for (factor, [rows, columns]) in [(0, [2, 3]), (1, [3, 4])] {
                check_matrix(call, call.argument(factor), [rows, columns])?;
                call.argument(factor).require_element_of(call.result())?;
            }
            check_matrix(call, call.result(), [2, 4])
        },
        "matrix.transpose" => |call| check_matrix(call, call.argument(0), [1, 2]),
        "matrix.column.major.load" => |call| {
            check_matrix(call, call.result(), [3, 4])?;
            check_stride(call.argument(1), call.argument(3))
        },
        "matrix.column.major.store" => |call| {
            check_matrix(call, call.argument(0), [4, 5])?;
            check_stride(call.argument(2), call.argument(4))
        },
        _ => match name.strip_prefix("vector.reduce.")? {
            "fadd" | "fmul" => |call| require_floats(call.argument(1)),
            "fmax" | "fmin" => |call| require_floats(call.argument(0)),
            "fmaximum" | "fminimum" => return None,
            _ => |call| require_integers(call.argument(0)),
        },
    })
}

fn require_integers(vector: Part<'_>) -> Result<()> {
    vector.require(vector.bits() > 0, "must hold integers")
}

fn require_floats(vector: Part<'_>) -> Result<()> {
    vector.require(vector.scalar().float_format().is_some(), "must hold floats")
}

/// `part` is the lanes of `whole` from `index` on.
fn check_part(whole: Part<'_>, part: Part<'_>, index: Part<'_>) -> Result<()> {
    part.require_element_of(whole)?;
    // LLVM looks at the low half only.
    let (first, lanes) = (u64::from(index.immediate() as u32), part.lanes());
    index.require(first.is_multiple_of(lanes), format_args!("must be a multiple of {lanes}"))?;
    let may_fit = whole.is_scalable() != part.is_scalable() || first + lanes <= whole.lanes();
    index.require(may_fit, "gives a part that reaches past the end of the vector")
}

fn check_splice(call: &IntrinsicCall<'_>, bounds: fn(i64) -> [i64; 2]) -> Result<()> {
    check_offset(call, bounds, call.result().is_scalable())
}

/// `bounds` gives the first and the last offset, from the least number of lanes.
fn check_offset(call: &IntrinsicCall<'_>, bounds: fn(i64) -> [i64; 2], scales: bool) -> Result<()> {
    let least_vscale = match call.setting {
        _ if !scales => 1,
        Some(setting) => {
            let set = set_at(call.cx, setting.site.function.attributes, SetPlace::Function);
            number_in(call.cx, set, AttributeKind::VscaleRange).map_or(1, |packed| packed >> 32)
        }
        None => return Ok(()),
    };
    let lanes = (call.result().lanes() * least_vscale).min(1 << 32);
    let [first, last] = bounds(lanes.cast_signed());
    call.argument(2).require_within(first..=last)
}

/// `shape` is the positions of the numbers of rows and of columns.
fn check_matrix(call: &IntrinsicCall<'_>, matrix: Part<'_>, shape: [usize; 2]) -> Result<()> {
    let [rows, columns] = shape.map(|position| call.argument(position).immediate());
    let lanes = rows * columns;
    let wanted = format_args!("must have {lanes} lanes, for {rows} rows and {columns} columns");
    matrix.require(matrix.lanes() == lanes, wanted)?;
    matrix.require(matrix.scalar().address_space().is_none(), "must hold integers or floats")
}

fn check_stride(stride: Part<'_>, rows: Part<'_>) -> Result<()> {
    if !matches!(stride.constant(), Some(ConstantView::Int(_))) {
        return Ok(());
    }
    let rows = rows.immediate();
    stride.require(stride.bits() <= 64, "cannot have more than 64 bits")?;
    stride.require(stride.immediate() >= rows, format_args!("must be at least {rows}, the rows"))
}
