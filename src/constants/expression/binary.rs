//! `add`, `sub` and `xor`.

use smallvec::SmallVec;

use super::checked_flags;
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::Constant;
use crate::ir::node::{IntValue, Operation, Uniform};
use crate::ir::opcode::{OpFlags, Opcode};
use crate::store::Id;

const NO_FLAGS: OpFlags = OpFlags::empty();

/// # Constant expressions
///
/// Each of these folds as LLVM does, so the result need not be an expression.
impl LlvmContext {
    /// `add`, `sub` or `xor` of two integers, or vectors of them, of one type. Numbers wrap.
    ///
    /// ```
    /// use llvm_context::{LlvmContext, Opcode};
    ///
    /// let cx = LlvmContext::new();
    /// let byte = |value: u8| cx.const_int(cx.i8_type(), value);
    /// assert_eq!(cx.const_binary(Opcode::Add, byte(250)?, byte(10)?)?, byte(4)?);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn const_binary(
        &self,
        opcode: Opcode,
        left: Constant,
        right: Constant,
    ) -> Result<Constant> {
        self.const_binary_with(opcode, NO_FLAGS, left, right)
    }

    /// As [`Self::const_binary`], with `nuw` or `nsw`. A fold drops them.
    #[track_caller]
    pub fn const_binary_with(
        &self,
        opcode: Opcode,
        flags: OpFlags,
        left: Constant,
        right: Constant,
    ) -> Result<Constant> {
        self.store.note_caller();
        if !matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Xor) {
            return Err(ErrorKind::NoSuchExpression { opcode, family: "binary" }.into());
        }
        let flags = checked_flags(opcode, flags)?;
        Ok(self.handle(self.binary_id(opcode, flags, self.id(left)?, self.id(right)?)?))
    }

    pub(super) fn binary_id(
        &self,
        opcode: Opcode,
        flags: OpFlags,
        left: Id,
        right: Id,
    ) -> Result<Id> {
        let (ty, right_type) = (self.type_id_of(left), self.type_id_of(right));
        if self.scalar_type(ty).int_width().is_none() {
            return Err(self.unsuitable_type(format_args!("an operand of `{opcode}`"), ty));
        }
        if right_type != ty {
            let place = format_args!("the right operand of `{opcode}`");
            return Err(self.type_mismatch(place, ty, right_type));
        }
        if let Some(folded) = self.fold_pair(opcode, left, right)? {
            return Ok(folded);
        }
        match opcode {
            Opcode::Add | Opcode::Sub if ty == Id::I1 => {
                self.binary_id(Opcode::Xor, NO_FLAGS, left, right)
            }
            Opcode::Sub => self.binary_node(opcode, flags, left, right),
            _ => self.regroup(opcode, flags, left, right),
        }
    }

    fn binary_node(&self, opcode: Opcode, flags: OpFlags, left: Id, right: Id) -> Result<Id> {
        self.intern(Operation::binary_key(self.type_id_of(left), opcode, flags, [left, right]))
    }

    /// For `add` and `xor` of a pair that does not fold: moves a number to the right, and turns
    /// `(a + b) + c` into `a + (b + c)` wherever `b + c` is no longer a sum.
    fn regroup(&self, opcode: Opcode, flags: OpFlags, mut left: Id, mut right: Id) -> Result<Id> {
        // Each `a` whose `b + c` is being tried, and the result if that comes to nothing.
        let mut waiting = SmallVec::<Id, 4>::new();
        let mut fallback = (flags, left, right);
        loop {
            if self.int_value(left).is_some() {
                (left, right) = (right, left);
                if waiting.is_empty() {
                    fallback = (NO_FLAGS, left, right);
                }
            }
            let Some(sum) = self.expression_with(opcode, left) else { break };
            self.take_fold_steps(1)?;
            waiting.push(sum.operand(0));
            left = sum.operand(1);
            while let Some(folded) = self.fold_pair(opcode, left, right)? {
                let Some(next) = waiting.pop() else { return Ok(folded) };
                if self.expression_with(opcode, folded).is_some() {
                    return self.binary_node(opcode, fallback.0, fallback.1, fallback.2);
                }
                (left, right) = (next, folded);
                if waiting.is_empty() {
                    fallback = (NO_FLAGS, left, right);
                }
            }
        }
        self.binary_node(opcode, fallback.0, fallback.1, fallback.2)
    }

    /// The folds that do not look inside an operand that is an expression.
    fn fold_pair(&self, opcode: Opcode, left: Id, right: Id) -> Result<Option<Id>> {
        use Uniform::{Poison, Undef, Zero};

        let ty = self.type_id_of(left);
        let folded = match (self.uniform_of(left), self.uniform_of(right)) {
            (_, Some(Zero)) | (Some(Poison), _) => left,
            (Some(Zero), _) if opcode != Opcode::Sub => right,
            (_, Some(Poison)) => right,
            _ if matches!(self.lane_count(ty), Some((_, false))) => {
                return self.fold_lane_pairs(opcode, left, right);
            }
            (Some(Undef), Some(Undef)) if opcode == Opcode::Xor => self.uniform_id(Zero, ty)?,
            (Some(Undef), _) => left,
            (_, Some(Undef)) => right,
            _ if ty.int_width().is_none() => return self.fold_lane_pairs(opcode, left, right),
            _ => match self.int_value(left).zip(self.int_value(right)) {
                Some((left, right)) => self.compute(opcode, left, right)?,
                None => return Ok(None),
            },
        };
        Ok(Some(folded))
    }

    fn fold_lane_pairs(&self, opcode: Opcode, left: Id, right: Id) -> Result<Option<Id>> {
        let ty = self.type_id_of(left);
        let combine = |left, right| self.binary_id(opcode, NO_FLAGS, left, right);
        if let Some((left, right)) = self.splat_lane(left)?.zip(self.splat_lane(right)?) {
            return self.splat_id(ty, combine(left, right)?).map(Some);
        }
        self.vector_by_lane(ty, |lane| combine(self.lane(left, lane)?, self.lane(right, lane)?))
    }

    fn compute(&self, opcode: Opcode, left: IntValue<'_>, right: IntValue<'_>) -> Result<Id> {
        // One more limb than either operand has holds any carry.
        let count = left.signed_words().len().max(right.signed_words().len()) + 1;
        self.take_fold_steps(count)?;
        let mut carry = opcode == Opcode::Sub;
        let limbs = (0..count).map(|index| {
            let (a, b) = (left.limb(index), right.limb(index));
            let limb;
            (limb, carry) = match opcode {
                Opcode::Add => a.carrying_add(b, carry),
                Opcode::Sub => a.carrying_add(!b, carry),
                _ => (a ^ b, false),
            };
            limb
        });
        self.wide_int_id(left.width(), &limbs.collect::<SmallVec<u64, 4>>())
    }
}
