//! Spelling types into the name of an intrinsic, as in `llvm.masked.load.v4f32.p0`.

use crate::ir::intrinsic::INTRINSIC_PREFIX;
use crate::limits::MAX_TYPE_TEXT_BYTES;
use crate::store::Id;
use crate::{ErrorKind, FloatFormat, LlvmContext, Result, Type, TypeKind};

pub(super) struct Mangled {
    pub(super) name: Vec<u8>,
    /// Two structs can have one name, or none, so then the name may not tell the types apart.
    pub(super) names_a_struct: bool,
}

enum Piece {
    Type(Type),
    Text(Vec<u8>),
}

pub(super) fn mangle(cx: &LlvmContext, stem: &str, types: &[Id]) -> Result<Mangled> {
    let text = |text: &str| Piece::Text(text.into());
    let mut name = [INTRINSIC_PREFIX, stem.as_bytes()].concat();
    let mut names_a_struct = false;
    // What is still to be spelt, last first.
    let mut pending: Vec<_> =
        types.iter().rev().flat_map(|&ty| [Piece::Type(cx.handle(ty)), text(".")]).collect();
    while let Some(piece) = pending.pop() {
        let ty = match piece {
            Piece::Type(ty) => ty,
            Piece::Text(bytes) if name.len() + bytes.len() > MAX_TYPE_TEXT_BYTES => {
                return Err(ErrorKind::TypeTooLong.into());
            }
            Piece::Text(bytes) => {
                name.extend(bytes);
                continue;
            }
        };
        let first = pending.len();
        match cx.type_kind(ty)? {
            TypeKind::Void => pending.push(text("isVoid")),
            TypeKind::Metadata => pending.push(text("Metadata")),
            TypeKind::X86Amx => pending.push(text("x86amx")),
            TypeKind::Int { width } => pending.push(text(&format!("i{width}"))),
            TypeKind::Float(FloatFormat::BFloat) => pending.push(text("bf16")),
            TypeKind::Float(FloatFormat::PpcFp128) => pending.push(text("ppcf128")),
            TypeKind::Float(format) => pending.push(text(&format!("f{}", format.bits()))),
            TypeKind::Pointer { address_space } => pending.push(text(&format!("p{address_space}"))),
            TypeKind::Array { element, length } => {
                pending.extend([text(&format!("a{length}")), Piece::Type(element)]);
            }
            TypeKind::Vector { element, lanes, is_scalable } => {
                let kind = if is_scalable { "nxv" } else { "v" };
                pending.extend([text(&format!("{kind}{lanes}")), Piece::Type(element)]);
            }
            TypeKind::Struct(it) if let Some(name) = it.name => {
                names_a_struct = true;
                pending.push(Piece::Text([b"s_", name, b"s"].concat()));
            }
            TypeKind::Struct(it) => {
                let fields = it.fields.iter().flat_map(|list| list.iter()).map(Piece::Type);
                pending.extend([text("sl_")].into_iter().chain(fields).chain([text("s")]));
            }
            TypeKind::Target { name, types, integers } => {
                pending.push(Piece::Text([b"t", name].concat()));
                pending.extend(types.iter().flat_map(|ty| [text("_"), Piece::Type(ty)]));
                pending.extend(integers.iter().map(|number| text(&format!("_{number}"))));
                pending.push(text("t"));
            }
            TypeKind::Label | TypeKind::Token | TypeKind::Function { .. } => {
                let place = format_args!("an overloaded operand of `llvm.{stem}`");
                return Err(cx.unsuitable_type(place, cx.id(ty)?));
            }
        }
        pending[first..].reverse();
    }
    Ok(Mangled { name, names_a_struct })
}
