//! How types are written, for the printer and for error messages. Nothing here recurses.

use smallvec::SmallVec;

use crate::context::LlvmContext;
use crate::ir::escape::{CLIPPED_LENGTH, clipped, write_name, write_quoted};
use crate::ir::node::{
    ArrayShape, FunctionShape, Numbers, StructShape, TargetShape, TypeView, VectorShape,
};
use crate::store::Id;

/// What is left to write, in reverse.
enum Piece<'a> {
    Type(Id),
    Text(&'static str),
    /// Each after a comma.
    MoreTypes(&'a [u32]),
    MoreIntegers(&'a [u32]),
}

type Pending<'a> = SmallVec<Piece<'a>, 8>;

impl LlvmContext {
    /// The type as an error message shows it.
    pub(crate) fn type_name(&self, ty: Id) -> String {
        let mut out = Vec::new();
        self.spell_type(&mut out, ty, CLIPPED_LENGTH, |out, _, name| {
            out.push(b'%');
            write_name(out, name);
        });
        clipped(out)
    }

    /// Appends a type, leaving each named struct to `write_named`. A type that shares parts can be
    /// exponentially long, so this stops once `out` is longer than `limit`.
    pub(crate) fn spell_type(
        &self,
        out: &mut Vec<u8>,
        ty: Id,
        limit: usize,
        mut write_named: impl FnMut(&mut Vec<u8>, Id, &[u8]),
    ) {
        let mut pending = Pending::new();
        self.start_type(out, ty, &mut pending, &mut write_named);
        self.spell_pending(out, pending, limit, write_named);
    }

    /// As [`Self::spell_type`], for what follows `%name = type`.
    pub(crate) fn spell_struct_body(
        &self,
        out: &mut Vec<u8>,
        ty: Id,
        limit: usize,
        write_named: impl FnMut(&mut Vec<u8>, Id, &[u8]),
    ) {
        let mut pending = Pending::new();
        if let TypeView::Struct(body) = self.type_view(ty) {
            start_struct(body, &mut pending);
        }
        self.spell_pending(out, pending, limit, write_named);
    }

    fn spell_pending<'a>(
        &'a self,
        out: &mut Vec<u8>,
        mut pending: Pending<'a>,
        limit: usize,
        mut write_named: impl FnMut(&mut Vec<u8>, Id, &[u8]),
    ) {
        while let Some(piece) = pending.pop().filter(|_| out.len() <= limit) {
            match piece {
                Piece::Type(ty) => self.start_type(out, ty, &mut pending, &mut write_named),
                Piece::Text(text) => out.extend_from_slice(text.as_bytes()),
                Piece::MoreTypes(mut types) => {
                    while let Some(ty) = types.split_off_first().map(|word| Id::from_word(*word)) {
                        out.extend_from_slice(b", ");
                        if !spell_common_type(out, ty) {
                            pending.push(Piece::MoreTypes(types));
                            pending.push(Piece::Type(ty));
                            break;
                        }
                    }
                }
                Piece::MoreIntegers(integers) => {
                    integers.iter().for_each(|number| put(out, ", ", *number, ""))
                }
            }
        }
    }

    /// Writes what comes before the type's first part, and queues the rest.
    #[inline]
    fn start_type<'a>(
        &'a self,
        out: &mut Vec<u8>,
        ty: Id,
        pending: &mut Pending<'a>,
        write_named: &mut impl FnMut(&mut Vec<u8>, Id, &[u8]),
    ) {
        match self.type_view(ty) {
            TypeView::Void => out.extend_from_slice(b"void"),
            TypeView::Label => out.extend_from_slice(b"label"),
            TypeView::Metadata => out.extend_from_slice(b"metadata"),
            TypeView::Token => out.extend_from_slice(b"token"),
            TypeView::X86Amx => out.extend_from_slice(b"x86_amx"),
            TypeView::Int { width } => put(out, "i", width, ""),
            TypeView::Float(format) => out.extend_from_slice(format.keyword().as_bytes()),
            TypeView::Pointer { address_space: 0 } => out.extend_from_slice(b"ptr"),
            TypeView::Pointer { address_space } => put(out, "ptr addrspace(", address_space, ")"),
            TypeView::Array(ArrayShape { element, length }) => {
                put(out, "[", length, " x ");
                pending.extend([Piece::Text("]"), Piece::Type(element)]);
            }
            TypeView::Vector(VectorShape { element, lanes, is_scalable }) => {
                put(out, if is_scalable { "<vscale x " } else { "<" }, lanes, " x ");
                pending.extend([Piece::Text(">"), Piece::Type(element)]);
            }
            TypeView::Struct(StructShape { name: Some(name), .. }) => {
                write_named(out, ty, self.name(name))
            }
            TypeView::Struct(body) => start_struct(body, pending),
            TypeView::Function(FunctionShape { result, parameters, is_variadic }) => {
                pending.push(Piece::Text(match (is_variadic, parameters.is_empty()) {
                    (false, _) => ")",
                    (true, true) => "...)",
                    (true, false) => ", ...)",
                }));
                push_list(parameters, pending);
                pending.extend([Piece::Text(" ("), Piece::Type(result)]);
            }
            TypeView::Target(TargetShape { name, types, integers }) => {
                out.extend_from_slice(b"target(");
                write_quoted(out, self.name(name));
                pending.extend([
                    Piece::Text(")"),
                    Piece::MoreIntegers(self.read::<Numbers>(integers).unwrap_or_default().0),
                    Piece::MoreTypes(types),
                ]);
            }
        }
    }
}

/// Appends `ty` if it is one of those that most fields have, which need no stack.
#[inline]
fn spell_common_type(out: &mut Vec<u8>, ty: Id) -> bool {
    match (ty.int_width(), ty.as_data_array_type()) {
        _ if ty == Id::PTR => out.extend_from_slice(b"ptr"),
        (Some(width), _) => put(out, "i", width, ""),
        (_, Some((Id::I8, length))) => put(out, "[", length, " x i8]"),
        _ => return false,
    }
    true
}

fn start_struct<'a>(body: StructShape<'a>, pending: &mut Pending<'a>) {
    match body.fields {
        None => pending.push(Piece::Text("opaque")),
        Some([]) => pending.push(Piece::Text(if body.is_packed { "<{}>" } else { "{}" })),
        Some(fields) => {
            pending.push(Piece::Text(if body.is_packed { " }>" } else { " }" }));
            push_list(fields, pending);
            pending.push(Piece::Text(if body.is_packed { "<{ " } else { "{ " }));
        }
    }
}

fn push_list<'a>(types: &'a [u32], pending: &mut Pending<'a>) {
    if let [first, rest @ ..] = types {
        pending.push(Piece::MoreTypes(rest));
        pending.push(Piece::Type(Id::from_word(*first)));
    }
}

#[inline(always)]
fn put(out: &mut Vec<u8>, before: &str, number: impl itoa::Integer, after: &str) {
    out.extend_from_slice(before.as_bytes());
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    out.extend_from_slice(after.as_bytes());
}
