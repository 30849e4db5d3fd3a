//! The rules for function bodies. Each is asked as soon as its answer can be known:
//!
//! | When | Who asks | What is known |
//! |---|---|---|
//! | An instruction is added | [`Typing`], and the `check` methods of [`Code`] | Its operands |
//! | A body is finished | [`check_body`] | All its blocks and edges |
//! | A module is verified or written | [`CodeRules`] | Its function, its callees and its target |

mod bundles;
mod calls;
mod conventions;
mod convergence;
mod cycles;
mod exceptions;
mod funclets;
mod in_module;
mod slots;
mod structure;
mod tail_calls;
mod typing;

pub(crate) use self::calls::Called;
pub(crate) use self::conventions::convention_flaw;
pub(super) use self::in_module::CodeRules;
pub(crate) use self::structure::check_body;
pub(crate) use self::typing::{Class, Typing, invalid};
use crate::context::LlvmContext;
use crate::error::Error;
use crate::ir::attribute::{AttributeKind, KindMask};
use crate::ir::body::{BlockIndex, BodyData, InstructionIndex, Operand, ValueData};
use crate::ir::opcode::Opcode;
use crate::ir::tag::Tag;
use crate::store::Id;

/// The part of a body that breaks a rule.
#[derive(Clone, Copy)]
pub(crate) enum Culprit {
    Body,
    Block(BlockIndex),
    Instruction(InstructionIndex),
}

impl From<InstructionIndex> for Culprit {
    fn from(instruction: InstructionIndex) -> Self {
        Self::Instruction(instruction)
    }
}

/// The error of a rule that looks at a whole body.
pub(crate) type Misplaced = (Culprit, Error);

/// The name of the global that an operand is now, or else nothing. This may take a lock.
pub(crate) type NameOf<'a> = &'a dyn Fn(Operand) -> Vec<u8>;

/// A body, finished or not, as rules read it.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub(crate) cx: &'a LlvmContext,
    pub(crate) body: &'a BodyData,
}

impl<'a> Code<'a> {
    #[inline]
    fn typing(self) -> Typing<'a> {
        Typing(self.cx)
    }

    #[inline]
    pub(crate) fn type_of(self, operand: Operand) -> Id {
        self.body
            .local_type(operand)
            .unwrap_or_else(|id| self.cx.type_id_of(self.cx.current_id(id)))
    }

    /// What kind of constant an operand is, if it is one.
    #[inline]
    fn tag_of(self, operand: Operand) -> Option<Tag> {
        Some(self.typing().tag_of(self.cx.current_id(operand.as_constant()?)))
    }

    /// The instruction that gives an operand.
    #[inline]
    fn definition(self, operand: Operand) -> Option<&'a ValueData> {
        Some(self.body.value(operand.as_instruction()?)).filter(|it| it.place.block().is_some())
    }

    /// A stand-in may turn out to be anything, so its rules wait.
    pub(crate) fn is_stand_in(self, operand: Operand) -> bool {
        operand.as_instruction().is_some() && self.definition(operand).is_none()
    }

    fn may_be_made_by(self, operand: Operand, opcodes: &[Opcode]) -> bool {
        self.is_stand_in(operand)
            || self.definition(operand).is_some_and(|it| opcodes.contains(&it.opcode))
    }

    /// The attributes in a list that describe the function or the call as a whole.
    fn function_kinds(self, list: Id) -> KindMask {
        self.cx.attributes_of(self.cx.attribute_sets_of(list).function_id()).kinds()
    }

    /// The attributes in a list that any parameter has.
    fn parameter_kinds(self, list: Id) -> KindMask {
        let sets = self.cx.attribute_sets_of(list);
        let kinds = |at| self.cx.attributes_of(sets.parameter_id(at)).kinds();
        (0..sets.parameter_count()).map(kinds).fold(KindMask::default(), KindMask::union)
    }

    fn has_at(self, list: Id, parameter: usize, kind: AttributeKind) -> bool {
        self.cx
            .attributes_of(self.cx.attribute_sets_of(list).parameter_id(parameter))
            .contains(kind)
    }
}
