//! Prints constant expressions, the wrappers of globals, and inline assembly.

use super::{Pending, Piece, Printer};
use crate::constants::ASM_KEYWORDS;
use crate::store::Id;
use crate::{ConstantKind, ErrorKind, Expression, InlineAsm, PtrAuth, Shape};

impl<'a> Printer<'a> {
    /// Writes what comes before the first operand, and queues the rest.
    pub(super) fn start_expression(&mut self, id: Id, pending: &mut Pending<'a>) {
        let cx = self.cx;
        let node = cx.node(id);
        match cx.constant_kind_of(id) {
            Some(ConstantKind::Expression(it)) => self.start_operation(it, node.id_at(0), pending),
            Some(ConstantKind::DsoLocalEquivalent(_)) => {
                self.put("dso_local_equivalent ");
                pending.then([Piece::Constant(node.id_at(1))]);
            }
            Some(ConstantKind::NoCfi(_)) => {
                self.put("no_cfi ");
                pending.then([Piece::Constant(node.id_at(1))]);
            }
            Some(ConstantKind::PtrAuth(signed)) => {
                self.put("ptrauth (");
                let operands = &node.words()[1..][..stated_operands(signed)];
                pending.then([Piece::List(operands), Piece::Text(")")]);
            }
            Some(ConstantKind::InlineAsm(asm)) => self.write_inline_asm(asm),
            _ => self.fail(ErrorKind::InvalidHandle { what: "constant" }.into()),
        }
    }

    fn start_operation(&mut self, expression: Expression<'a>, ty: Id, pending: &mut Pending<'a>) {
        self.put(expression.opcode().keyword());
        for keyword in expression.flags().keywords() {
            self.put(" ");
            self.put(keyword);
        }
        if let Some(range) = expression.in_range() {
            self.put(" inrange(");
            self.put_number(range.start);
            self.put(", ");
            self.put_number(range.end);
            self.put(")");
        }
        self.put(" (");
        if let Some(source) = expression.source_type() {
            self.write_type(self.cx.own_id(source));
            self.put(", ");
        }
        let operands = Piece::List(expression.operands().words());
        if expression.opcode().shape() == Shape::Cast {
            pending.then([operands, Piece::Text(" to "), Piece::Type(ty), Piece::Text(")")]);
        } else {
            pending.then([operands, Piece::Text(")")]);
        }
    }

    fn write_inline_asm(&mut self, asm: InlineAsm<'_>) {
        self.put("asm ");
        for (_, keyword) in ASM_KEYWORDS.iter().filter(|(flag, _)| asm.flags.contains(*flag)) {
            self.put(keyword);
            self.put(" ");
        }
        self.put_quoted(asm.template);
        self.put(", ");
        self.put_quoted(asm.constraints);
    }
}

/// Zeros at the end are left out.
fn stated_operands(signed: PtrAuth) -> usize {
    match signed {
        PtrAuth { deactivation_symbol: Some(_), .. } => 5,
        PtrAuth { address_discriminator: Some(_), .. } => 4,
        PtrAuth { discriminator: 1.., .. } => 3,
        _ => 2,
    }
}
