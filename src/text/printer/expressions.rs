//! Prints constant expressions, the wrappers of globals, and inline assembly.

use super::{Pending, Piece, Printer};
use crate::Shape;
use crate::ir::asm_flags::ASM_KEYWORDS;
use crate::ir::node::{
    Assembly, InRange, Operation, SignedPointer, Uniform, WrappedGlobal, WrapperKind,
};
use crate::store::Id;

/// Each `start_` writes what comes before the first operand, and queues the rest.
impl<'a> Printer<'a> {
    pub(super) fn start_wrapper(&mut self, wrapper: WrappedGlobal, pending: &mut Pending<'a>) {
        self.put(match wrapper.kind {
            WrapperKind::DsoLocalEquivalent => "dso_local_equivalent ",
            WrapperKind::NoCfi => "no_cfi ",
        });
        pending.then([Piece::Constant(wrapper.global)]);
    }

    /// Zeros at the end are left out, but for the key and a null in another address space.
    pub(super) fn start_ptr_auth(&mut self, signed: SignedPointer, pending: &mut Pending<'a>) {
        let cx = self.cx;
        let is_default = |id| {
            cx.uniform_of(id) == Some(Uniform::Zero)
                && matches!(cx.type_id_of(id), Id::I64 | Id::PTR)
        };
        let [pointer, rest @ ..] = signed.operands();
        let stated = rest.iter().rposition(|id| !is_default(*id)).map_or(0, |last| last + 1);
        self.put("ptrauth (");
        let rest = rest[..stated].iter().flat_map(|id| [Piece::Text(", "), Piece::Typed(*id)]);
        pending.then([Piece::Typed(pointer)].into_iter().chain(rest).chain([Piece::Text(")")]));
    }

    pub(super) fn start_operation(&mut self, expression: Operation<'a>, pending: &mut Pending<'a>) {
        self.put(expression.opcode.keyword());
        for keyword in expression.flags.keywords() {
            self.put(" ");
            self.put(keyword);
        }
        if let Some(InRange(range)) = self.cx.read(expression.range) {
            self.put(" inrange(");
            self.put_number(range.start);
            self.put(", ");
            self.put_number(range.end);
            self.put(")");
        }
        self.put(" (");
        if !expression.source.is_none() {
            self.write_type(expression.source);
            self.put(", ");
        }
        let operands = Piece::List(expression.operands);
        if expression.opcode.shape() == Shape::Cast {
            pending.then([
                operands,
                Piece::Text(" to "),
                Piece::Type(expression.ty),
                Piece::Text(")"),
            ]);
        } else {
            pending.then([operands, Piece::Text(")")]);
        }
    }

    pub(super) fn write_inline_asm(&mut self, asm: Assembly) {
        self.put("asm ");
        for (_, keyword) in ASM_KEYWORDS.iter().filter(|(flag, _)| asm.flags.contains(*flag)) {
            self.put(keyword);
            self.put(" ");
        }
        self.put_quoted(self.cx.name(asm.template));
        self.put(", ");
        self.put_quoted(self.cx.name(asm.constraints));
    }
}
