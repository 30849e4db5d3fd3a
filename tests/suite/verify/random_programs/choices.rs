//! Random types, values, metadata and attributes.

use llvm_context::*;

use super::{Program, USUAL_TYPES};

impl Program<'_> {
    pub(super) fn ty(&mut self) -> Type {
        let count = if self.dice.one_in(5) { self.types.len() } else { USUAL_TYPES };
        self.dice.pick(&self.types[..count])
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Constant> {
        match self.dice.below(5) {
            0 => self.cx.const_poison(ty),
            1 => self.cx.const_zero(ty),
            _ if ty == self.cx.ptr_type() => Ok(self.dice.pick(&self.functions).into()),
            _ => self
                .cx
                .const_int(ty, self.dice.below(4) as u32)
                .or_else(|_| self.cx.const_undef(ty)),
        }
    }

    pub(super) fn value_of(&mut self, b: &mut FunctionBuilder<'_>, ty: Type) -> Result<Value> {
        let mut fitting = self.values.clone();
        fitting.retain(|&value| b.view().type_of(value).is_ok_and(|found| found == ty));
        if ty == self.cx.metadata_type() {
            b.metadata_as_value(self.node()?)
        } else if fitting.is_empty() || self.dice.one_in(4) {
            Ok(self.constant(ty)?.into())
        } else {
            Ok(self.dice.pick(&fitting))
        }
    }

    pub(super) fn value(&mut self, b: &mut FunctionBuilder<'_>) -> Result<Value> {
        if !self.values.is_empty() && self.dice.one_in(2) {
            return Ok(self.dice.pick(&self.values));
        }
        let ty = self.ty();
        self.value_of(b, ty)
    }

    pub(super) fn some_values(
        &mut self,
        b: &mut FunctionBuilder<'_>,
        most: usize,
    ) -> Result<Vec<Value>> {
        (0..self.dice.below(most + 1)).map(|_| self.value(b)).collect()
    }

    pub(super) fn node(&mut self) -> Result<Metadata> {
        let known = self.dice.pick(&self.nodes);
        match (self.dice.below(12), self.cx.metadata_kind(known)?) {
            (0, _) => {
                self.cx.md_string(self.dice.pick(&["round.tonearest", "fpexcept.strict", "oeq"]))
            }
            (1, _) => Ok(self.dice.pick(&self.scopes)[self.dice.below(4)]),
            (2..5, MetadataKind::Tuple { operands, .. }) => {
                let mut operands: Vec<_> = operands.iter().collect();
                let other = self.dice.pick(&self.nodes);
                let other = (!self.dice.one_in(4)).then_some(other);
                let at = self.dice.below(operands.len() + 1);
                operands.splice(at..operands.len().min(at + self.dice.below(2)), [other]);
                self.cx.md_tuple(&operands)
            }
            _ => Ok(known),
        }
    }

    pub(super) fn attribute_set(&mut self, is_of_value: bool) -> Result<Option<Attributes>> {
        use Attribute::*;
        let ty = self.ty();
        let choices = match is_of_value {
            true => vec![
                NoUndef,
                NonNull,
                ZeroExt,
                InReg,
                Returned,
                Nest,
                ImmArg,
                SwiftError,
                SwiftSelf,
                Writable,
                ReadOnly,
                Align(8),
                ByVal(ty),
                ByRef(ty),
                SRet(ty),
                InAlloca(ty),
                Preallocated(ty),
                ElementType(ty),
                NoCapture,
            ],
            false => vec![
                NoUnwind,
                NoReturn,
                Convergent,
                Speculatable,
                Naked,
                Builtin,
                NoInline,
                OptNone,
                JumpTable,
                StrictFp,
                ReadNone,
                ReadOnly,
                ArgMemOnly,
                Preallocated(ty),
                Attribute::string("frame-pointer", "some"),
            ],
        };
        let set: Vec<_> = (0..1 + self.dice.below(2)).map(|_| self.dice.pick(&choices)).collect();
        self.dice.one_in(3).then(|| self.cx.attribute_set(&set)).transpose()
    }

    pub(super) fn attributes(&mut self, count: usize) -> Result<Option<AttributeList>> {
        let (own, result) =
            (self.attribute_set(false)?, self.attribute_set(true)?.filter(|_| self.dice.one_in(3)));
        let parameters =
            (0..count).map(|_| self.attribute_set(true)).collect::<Result<Vec<_>>>()?;
        self.dice.one_in(2).then(|| self.cx.attribute_list(own, result, &parameters)).transpose()
    }

    pub(super) fn convention(&mut self) -> CallingConvention {
        let number = match self.dice.below(8) {
            0 => self.dice.below(128),
            1 => self.dice.pick(&[8, 18, 20]),
            _ => 0,
        };
        CallingConvention::from_number(number as u32).unwrap()
    }
}
