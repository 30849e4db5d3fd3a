//! Prints constants. What is left of an open aggregate or expression waits on an explicit stack.

use smallvec::SmallVec;

use super::Printer;
use super::unshared_size::LengthWatch;
use crate::ir::escape::write_escaped;
use crate::ir::node::{Aggregate, AggregateKind, ConstantView, Data, IntValue, VectorShape};
use crate::store::Id;
use crate::text::{float_literal, int_literal};
use crate::{DataValue, ErrorKind};

/// How much of a string is escaped between two looks at the buffer.
const STRING_CHUNK: usize = 16 << 10;

/// A wider splat stays a `splat`, which LLVM reads too, so that it costs next to nothing.
pub(super) const MOST_LISTED_LANES: u32 = 1 << 16;

/// A part of a constant's text.
#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'static str),
    Number(u32),
    Type(Id),
    Constant(Id),
    /// A constant after its type.
    Typed(Id),
    /// Constants after their types, with commas between them.
    List(&'a [u32]),
    /// This many more lanes of a splat, each after a comma.
    MoreLanes(Id, u32),
}

/// What is left to write, last piece first.
#[derive(Default)]
pub(super) struct Pending<'a>(SmallVec<Piece<'a>, 8>);

impl<'a> Pending<'a> {
    /// Has `pieces` written next, in order, ahead of all that was pending before.
    #[inline]
    pub(super) fn then(
        &mut self,
        pieces: impl IntoIterator<Item = Piece<'a>, IntoIter: DoubleEndedIterator>,
    ) {
        pieces.into_iter().rev().for_each(|piece| self.0.push(piece));
    }
}

impl<'a> Printer<'a> {
    #[inline]
    pub(super) fn write_typed_constant(&mut self, id: Id) {
        self.write_type_of(id);
        self.write_constant(id);
    }

    #[inline]
    pub(super) fn write_constant(&mut self, id: Id) {
        if !self.write_small_int(id) {
            self.write_constant_node(id);
        }
    }

    #[inline]
    fn write_type_of(&mut self, id: Id) {
        self.write_type(self.cx.type_id_of(id));
        self.out.push(b' ');
    }

    #[inline]
    fn write_small_int(&mut self, id: Id) -> bool {
        match id.as_small_int() {
            Some((1, value)) => self.put(if value == 0 { "false" } else { "true" }),
            Some((_, value)) => self.put_number(value as i32),
            None => return false,
        }
        true
    }

    fn write_constant_node(&mut self, id: Id) {
        if !self.write_leaf(id) {
            self.write_compound(id);
        }
    }

    fn write_compound(&mut self, root: Id) {
        let mut pending = Pending::default();
        let mut watch = LengthWatch::starting_at(self.flushed_bytes);
        self.start_compound(root, &mut pending);
        while let Some(piece) = pending.0.pop().filter(|_| !self.has_failed()) {
            match piece {
                Piece::Text(text) => self.put(text),
                Piece::Number(number) => self.put_number(number),
                Piece::Type(ty) => self.write_type(ty),
                Piece::Constant(id) => self.start_constant(id, &mut pending),
                Piece::Typed(id) => {
                    self.write_type_of(id);
                    self.start_constant(id, &mut pending);
                }
                Piece::List(elements) => self.continue_list(elements, &mut pending),
                Piece::MoreLanes(_, 0) => {}
                Piece::MoreLanes(lane, count) => {
                    self.put(", ");
                    pending.then([Piece::Typed(lane), Piece::MoreLanes(lane, count - 1)]);
                }
            }
            self.flush_if_full();
            if watch.is_due(self.flushed_bytes) {
                self.review_length(root, &mut watch);
            }
        }
    }

    /// Writes elements up to the first that has operands, and starts that one.
    fn continue_list(&mut self, mut elements: &'a [u32], pending: &mut Pending<'a>) {
        while let [first, rest @ ..] = elements {
            let id = Id::from_word(*first);
            self.write_type_of(id);
            if !self.write_small_int(id) && !self.write_leaf(id) {
                if !rest.is_empty() {
                    pending.then([Piece::Text(", "), Piece::List(rest)]);
                }
                return self.start_compound(id, pending);
            }
            if !rest.is_empty() {
                self.put(", ");
            }
            if self.flush_if_full() {
                return pending.then([Piece::List(rest)]);
            }
            elements = rest;
        }
    }

    fn start_constant(&mut self, id: Id, pending: &mut Pending<'a>) {
        if !self.write_small_int(id) && !self.write_leaf(id) {
            self.start_compound(id, pending);
        }
    }

    /// Writes the constant, unless it has operands.
    fn write_leaf(&mut self, id: Id) -> bool {
        let id = self.cx.current_id(id);
        if self.write_small_int(id) {
            return true;
        }
        let Some(constant) = self.cx.constant_view(id) else { return false };
        match constant {
            ConstantView::Global(_) => self.write_global(id),
            ConstantView::Null => self.put("null"),
            ConstantView::Undef => self.put("undef"),
            ConstantView::Poison => self.put("poison"),
            ConstantView::Zero { ty: Id::TOKEN } => self.put("none"),
            ConstantView::Zero { .. } => self.put("zeroinitializer"),
            ConstantView::Data(data) => self.write_data(data),
            ConstantView::Int(value) => self.write_integer(value),
            ConstantView::Float(value) => {
                float_literal::write(&mut self.out, value.format, value.bits)
            }
            ConstantView::BlockAddress(address) => self.write_block_address(address),
            ConstantView::InlineAsm(assembly) => self.write_inline_asm(assembly),
            ConstantView::Aggregate(_)
            | ConstantView::Splat(_)
            | ConstantView::Expression(_)
            | ConstantView::Wrapper(_)
            | ConstantView::PtrAuth(_) => return false,
        }
        true
    }

    /// Writes what comes before a constant's first operand, and queues the rest.
    fn start_compound(&mut self, id: Id, pending: &mut Pending<'a>) {
        let cx = self.cx;
        match cx.constant_view(cx.current_id(id)) {
            Some(ConstantView::Aggregate(list)) => self.start_list(list, pending),
            Some(ConstantView::Splat(splat)) => self.start_splat(splat.ty, splat.lane, pending),
            Some(ConstantView::Expression(operation)) => self.start_operation(operation, pending),
            Some(ConstantView::Wrapper(wrapper)) => self.start_wrapper(wrapper, pending),
            Some(ConstantView::PtrAuth(signed)) => self.start_ptr_auth(signed, pending),
            // `write_leaf` has taken these.
            Some(
                ConstantView::Global(_)
                | ConstantView::BlockAddress(_)
                | ConstantView::InlineAsm(_),
            ) => {}
            Some(ConstantView::Int(_) | ConstantView::Float(_) | ConstantView::Data(_)) => {}
            Some(
                ConstantView::Zero { .. }
                | ConstantView::Null
                | ConstantView::Undef
                | ConstantView::Poison,
            ) => {}
            None => self.fail(ErrorKind::InvalidHandle { what: "constant" }.into()),
        }
    }

    #[inline]
    fn start_list(&mut self, list: Aggregate<'a>, pending: &mut Pending<'a>) {
        let (open, close) = match list.kind {
            AggregateKind::Array => ("[", "]"),
            AggregateKind::Vector => ("<", ">"),
            AggregateKind::Struct => match self.cx.struct_shape(list.ty) {
                Some((_, true)) => ("<{ ", " }>"),
                _ => ("{ ", " }"),
            },
        };
        self.put(open);
        pending.then([Piece::List(list.elements), Piece::Text(close)]);
    }

    /// LLVM keeps `splat` for numbers. Other lanes it lists, or builds by a shuffle if scalable.
    fn start_splat(&mut self, ty: Id, lane: Id, pending: &mut Pending<'a>) {
        match self.shape_unless_numbers(ty, lane) {
            Some(shape) if shape.is_scalable => {
                self.put("shufflevector (");
                pending.then([
                    Piece::Type(ty),
                    Piece::Text(" insertelement ("),
                    Piece::Type(ty),
                    Piece::Text(" poison, "),
                    Piece::Typed(lane),
                    Piece::Text(", i64 0), "),
                    Piece::Type(ty),
                    Piece::Text(" poison, <vscale x "),
                    Piece::Number(shape.lanes),
                    Piece::Text(" x i32> zeroinitializer)"),
                ]);
            }
            Some(shape) if shape.lanes <= MOST_LISTED_LANES => {
                self.put("<");
                let others = Piece::MoreLanes(lane, shape.lanes - 1);
                pending.then([Piece::Typed(lane), others, Piece::Text(">")]);
            }
            _ => {
                self.put("splat (");
                pending.then([Piece::Typed(lane), Piece::Text(")")]);
            }
        }
    }

    /// The shape of a splat's type, unless its lane is a number.
    pub(super) fn shape_unless_numbers(&self, ty: Id, lane: Id) -> Option<VectorShape> {
        self.cx.vector_shape(ty).filter(|_| !self.cx.is_number(lane))
    }

    fn write_integer(&mut self, value: IntValue<'_>) {
        match value.to_i64() {
            Some(value) => self.put_number(value),
            None => int_literal::write(&mut self.out, value),
        }
    }

    fn write_data(&mut self, stored @ Data { ty, bytes }: Data<'_>) {
        if let Some((Id::I8, _)) = self.cx.array_shape(ty) {
            return self.write_string(bytes);
        }
        let Some(data) = self.cx.data_value(stored) else { return };
        let is_vector = self.cx.vector_shape(ty).is_some();
        let Some((element, _)) = self.cx.sequence_shape(ty) else { return };
        self.put(if is_vector { "<" } else { "[" });
        self.write_type(element);
        self.out.push(b' ');
        match (element.float_format(), element.int_width()) {
            (Some(format), _) => self.write_elements(data, |printer, bits, is_first| {
                if !is_first {
                    [", ", format.keyword(), " "].into_iter().for_each(|text| printer.put(text));
                }
                float_literal::write(&mut printer.out, format, bits.into());
            }),
            (_, Some(8)) => self.write_integers(data, ", i8 ", |bits| (bits as i8).into()),
            (_, Some(16)) => self.write_integers(data, ", i16 ", |bits| (bits as i16).into()),
            (_, Some(32)) => self.write_integers(data, ", i32 ", |bits| (bits as i32).into()),
            _ => self.write_integers(data, ", i64 ", u64::cast_signed),
        }
        self.put(if is_vector { ">" } else { "]" });
    }

    #[inline(always)]
    fn write_integers(&mut self, data: DataValue<'_>, between: &str, signed: impl Fn(u64) -> i64) {
        self.write_elements(data, |printer, bits, is_first| {
            if !is_first {
                printer.put(between);
            }
            printer.put_number(signed(bits));
        });
    }

    #[inline(always)]
    fn write_elements(&mut self, data: DataValue<'_>, write: impl Fn(&mut Self, u64, bool)) {
        for (index, bits) in data.elements().enumerate() {
            write(self, bits, index == 0);
            self.flush_if_full();
        }
    }

    fn write_string(&mut self, bytes: &[u8]) {
        self.put("c\"");
        for chunk in bytes.chunks(STRING_CHUNK) {
            write_escaped(&mut self.out, chunk);
            self.flush_if_full();
        }
        self.put("\"");
    }
}
