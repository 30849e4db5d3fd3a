//! Prints constants. What is left of an open aggregate or expression waits on an explicit stack.

use smallvec::SmallVec;

use super::Printer;
use crate::ir::escape::write_escaped;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::text::{float_literal, int_literal};
use crate::{ConstantKind, DataValue, TypeKind};

/// How much of a string is escaped between two looks at the buffer.
const STRING_CHUNK: usize = 16 << 10;

/// A wider splat stays a `splat`, which LLVM reads too, so that it costs next to nothing.
const MOST_LISTED_LANES: u32 = 1 << 16;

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
}

/// What is left to write, last piece first.
#[derive(Default)]
pub(super) struct Pending<'a>(SmallVec<[Piece<'a>; 8]>);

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
        let mut pending = Pending::default();
        self.start_constant(id, &mut pending);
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
            }
            self.flush_if_full();
        }
    }

    /// Writes elements up to the first that is not a small integer, and starts that one.
    fn continue_list(&mut self, mut elements: &'a [u32], pending: &mut Pending<'a>) {
        while let [first, rest @ ..] = elements {
            let id = Id::from_word(*first);
            self.write_type_of(id);
            if !self.write_small_int(id) {
                if !rest.is_empty() {
                    pending.then([Piece::Text(", "), Piece::List(rest)]);
                }
                return self.start_constant(id, pending);
            }
            if !rest.is_empty() {
                self.put(", ");
            }
            self.flush_if_full();
            elements = rest;
        }
    }

    /// Writes what comes before a constant's first operand, and queues the rest.
    fn start_constant(&mut self, id: Id, pending: &mut Pending<'a>) {
        if self.write_small_int(id) {
            return;
        }
        let cx = self.cx;
        let id = cx.current_id(id);
        let node = cx.node(id);
        let elements = || Piece::List(&node.words()[1..]);
        let (open, inside, close) = match node.tag() {
            Tag::Global => return self.write_global(id),
            Tag::Null => return self.put("null"),
            Tag::Undef => return self.put("undef"),
            Tag::Poison => return self.put("poison"),
            Tag::Zero if node.id_at(0) == Id::TOKEN => return self.put("none"),
            Tag::Zero => return self.put("zeroinitializer"),
            Tag::Int | Tag::Float | Tag::Data => return self.write_numbers(id),
            Tag::Array => ("[", elements(), "]"),
            Tag::Vector => ("<", elements(), ">"),
            Tag::Struct => match cx.type_kind_of(node.id_at(0)) {
                TypeKind::Struct(body) if body.is_packed => ("<{ ", elements(), " }>"),
                _ => ("{ ", elements(), " }"),
            },
            Tag::Splat => return self.start_splat(node.id_at(0), node.id_at(1), pending),
            Tag::BlockAddress => return self.write_block_address(id),
            _ => return self.start_expression(id, pending),
        };
        self.put(open);
        pending.then([inside, Piece::Text(close)]);
    }

    /// LLVM keeps `splat` for numbers. Other lanes it lists, or builds by a shuffle if scalable.
    fn start_splat(&mut self, ty: Id, lane: Id, pending: &mut Pending<'a>) {
        let is_number =
            lane.is_immediate() || matches!(self.cx.node(lane).tag(), Tag::Int | Tag::Float);
        match self.cx.vector_shape(ty).filter(|_| !is_number) {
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
                pending.then([Piece::Text(">")]);
                (1..shape.lanes)
                    .for_each(|_| pending.then([Piece::Text(", "), Piece::Typed(lane)]));
                pending.then([Piece::Typed(lane)]);
            }
            _ => {
                self.put("splat (");
                pending.then([Piece::Typed(lane), Piece::Text(")")]);
            }
        }
    }

    fn write_numbers(&mut self, id: Id) {
        match self.cx.constant_kind_of(id) {
            Some(ConstantKind::Int(value)) => match value.to_i64() {
                Some(value) => self.put_number(value),
                None => int_literal::write(&mut self.out, value),
            },
            Some(ConstantKind::Float(value)) => {
                float_literal::write(&mut self.out, value.format, value.bits)
            }
            Some(ConstantKind::Data(data)) => self.write_data(self.cx.type_id_of(id), data),
            _ => {}
        }
    }

    fn write_data(&mut self, ty: Id, data: DataValue<'_>) {
        let is_vector = self.cx.vector_shape(ty).is_some();
        let Some((element, _)) = self.cx.sequence_shape(ty) else { return };
        if element == Id::I8 && !is_vector {
            return self.write_string(data.bytes());
        }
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
