//! Random instructions and edits.

use llvm_context::*;

use super::Program;

const BUNDLES: &[&str] = &[
    "deopt",
    "funclet",
    "gc-live",
    "gc-transition",
    "cfguardtarget",
    "preallocated",
    "ptrauth",
    "kcfi",
    "convergencectrl",
    "clang.arc.attachedcall",
    "deactivation-symbol",
    "align",
    "nonnull",
    "mine",
];

const KINDS: &[&str] = &[
    "tbaa",
    "prof",
    "fpmath",
    "range",
    "tbaa.struct",
    "invariant.load",
    "alias.scope",
    "noalias",
    "nontemporal",
    "nonnull",
    "dereferenceable",
    "dereferenceable_or_null",
    "invariant.group",
    "align",
    "llvm.loop",
    "callees",
    "llvm.access.group",
    "noundef",
    "annotation",
    "memprof",
    "callsite",
    "DIAssignID",
    "mmra",
    "noalias.addrspace",
    "callee_type",
    "nofree",
    "captures",
    "alloc_token",
    "heapallocsite",
    "dbg",
    "mine",
];

impl Program<'_> {
    /// Builds a `call`, or else an `invoke` or a `callbr` that goes to `exits`.
    pub(super) fn call(
        &mut self,
        b: &mut FunctionBuilder<'_>,
        exits: Option<[Block; 2]>,
    ) -> Result<Value> {
        let cx = self.cx;
        let own =
            if self.dice.one_in(4) { b.view().function() } else { self.dice.pick(&self.functions) };
        let function_type = self.module.symbol(own)?.value_type;
        let TypeKind::Function { parameters, is_variadic, .. } = cx.type_kind(function_type)?
        else {
            unreachable!()
        };
        let mut arguments =
            parameters.iter().map(|ty| self.value_of(b, ty)).collect::<Result<Vec<_>>>()?;
        arguments.extend(self.some_values(b, if is_variadic { 2 } else { 0 })?);
        let mut constraints: Vec<_> =
            arguments.iter().map(|_| self.dice.pick(&["r", "r", "*m"])).collect();
        let is_branch = exits.is_some() && self.dice.one_in(4);
        constraints.extend(is_branch.then_some("!i"));
        let callee = match self.dice.below(8) {
            choice if choice == 0 || is_branch => {
                let flags = self.dice.pick(&[AsmFlags::empty(), AsmFlags::UNWIND]);
                cx.inline_asm(function_type, "", constraints.join(","), flags)?.into()
            }
            1 | 2 => self.value_of(b, cx.ptr_type())?,
            _ => own.into(),
        };
        let (tag, mut inputs) = (self.dice.pick(BUNDLES).as_bytes(), self.some_values(b, 2)?);
        let pad = self.value_of(b, cx.token_type())?;
        let is_funclet = pad.as_instruction().is_some() && !self.dice.one_in(3);
        inputs = if is_funclet { vec![pad] } else { inputs };
        let bundle = Bundle { tag: if is_funclet { b"funclet" } else { tag }, inputs: &inputs };
        let bundles = vec![bundle; usize::from(is_funclet) + self.dice.pick(&[0, 0, 0, 1])];
        let mut call = Call { bundles: &bundles, ..Call::new(function_type, callee, &arguments) };
        call.attributes = self.attributes(arguments.len())?;
        if self.dice.one_in(4) {
            call.calling_convention = self.convention();
        }
        match exits {
            Some([next, target]) if is_branch => b.call_br(&call, next, &[target]),
            Some([normal, unwind]) => b.invoke(&call, normal, unwind),
            None => b.call_with(&call),
        }
    }

    pub(super) fn intrinsic(&mut self, b: &mut FunctionBuilder<'_>) -> Result<Value> {
        let (name, mut outcome) = (self.dice.pick(&self.intrinsics), self.value(b));
        for _ in 0..40 {
            let Ok(mut arguments) = self.some_values(b, 3) else { continue };
            arguments.splice(..0, arguments.first().copied().filter(|_| self.dice.one_in(3)));
            outcome = match self.dice.one_in(3) {
                true => b.intrinsic_returning(name, self.ty(), &arguments),
                false => b.intrinsic(name, &arguments),
            };
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    pub(super) fn instruction(
        &mut self,
        b: &mut FunctionBuilder<'_>,
        scope: [Metadata; 4],
    ) -> Result<Value> {
        let (ty, first, third) = (self.ty(), self.value(b)?, self.value(b)?);
        let second = self.value_of(b, b.view().type_of(first)?)?;
        let pointer = self.value_of(b, self.cx.ptr_type())?;
        let (opcode, ordering) = (self.dice.pick(Opcode::ALL), self.dice.pick(AtomicOrdering::ALL));
        let atomic = self.dice.one_in(3).then(|| ordering.into());
        let access = Access { align: self.dice.pick(&[None, Some(1), Some(1 << 32)]), atomic };
        let [_, _, variable, label] =
            if self.dice.one_in(20) { self.dice.pick(&self.scopes) } else { scope };
        let expression = self.dice.pick(&self.expressions);
        match self.dice.below(28) {
            0 => b.binary(opcode, first, second),
            1 => b.unary(self.dice.pick(&[Opcode::FNeg, Opcode::Freeze]), first),
            2..6 => b.cast(opcode, first, ty),
            6 => b.icmp(IntPredicate::Eq, first, second),
            7 => self.value_of(b, self.cx.i1_type()).and_then(|it| b.select(it, first, second)),
            8 | 9 => b.alloca_with(
                ty,
                Allocation { count: self.dice.one_in(4).then_some(first), ..Allocation::default() },
            ),
            10 | 11 => b.load_with(ty, pointer, access),
            12 => b.store_with(first, pointer, access).map(Value::from),
            13 => b.gep(ty, pointer, &[first, third][..self.dice.below(3)]),
            14 => b.cmpxchg(
                pointer,
                first,
                second,
                ordering,
                self.dice.pick(AtomicOrdering::ALL),
                None,
            ),
            15 => b.atomicrmw(self.dice.pick(RmwOp::ALL), pointer, first, ordering, None),
            16 => b.va_arg(pointer, ty),
            17 => b.extract_value(first, &[1]).or_else(|_| b.extract_element(first, third)),
            18 => b.insert_value(first, third, &[0]),
            19 => b
                .debug_record(
                    self.dice.pick(&[Opcode::DbgValue, Opcode::DbgDeclare]),
                    first,
                    variable,
                    expression,
                )
                .map(Value::from),
            20 if self.dice.one_in(2) => b.debug_label(label).map(Value::from),
            20 => {
                let assignment = Assignment {
                    id: self.nodes[13],
                    address: pointer,
                    address_expression: expression,
                };
                b.debug_assign(first, variable, self.expressions[0], assignment).map(Value::from)
            }
            21..24 => self.intrinsic(b),
            _ => self.call(b, None),
        }
    }

    pub(super) fn decorate(&mut self, b: &mut FunctionBuilder<'_>, value: Value) {
        if self.dice.one_in(3) {
            let flags = [
                OpFlags::NSW,
                OpFlags::FAST,
                OpFlags::INBOUNDS,
                OpFlags::INALLOCA,
                OpFlags::SWIFTERROR,
                OpFlags::TAIL,
            ];
            _ = b.set_flags(value, self.dice.pick(&flags));
        }
        for _ in 0..self.dice.pick(&[0, 0, 0, 0, 0, 1, 2]) {
            _ = self
                .node()
                .and_then(|node| b.set_attachment(value, self.dice.pick(KINDS), Some(node)));
        }
        self.values.push(value);
    }

    pub(super) fn pad(&mut self, b: &mut FunctionBuilder<'_>, blocks: &[Block]) -> Result<Value> {
        let parent = Some(self.value_of(b, self.cx.token_type())?)
            .filter(|it| it.as_instruction().is_some());
        match self.dice.below(3) {
            0 => {
                let (ty, clause) = (self.ty(), self.ty());
                b.landing_pad(ty, &[self.constant(clause)?])
            }
            1 => {
                let arguments = self.some_values(b, 1)?;
                b.cleanup_pad(parent, &arguments)
            }
            _ => {
                let handler = b.add_block("")?;
                let unwind = self.dice.one_in(3).then(|| self.dice.pick(blocks));
                let switch = b.catch_switch(parent, &[handler], unwind)?;
                b.position_at_end(handler)?;
                b.catch_pad(switch, &[])
            }
        }
    }

    pub(super) fn terminator(
        &mut self,
        b: &mut FunctionBuilder<'_>,
        plain: &[Block],
        pads: &[Block],
    ) -> Result<Value> {
        let (next, other, unwind) =
            (self.dice.pick(plain), self.dice.pick(plain), self.dice.pick(pads));
        let (value, token) = (self.value(b)?, self.value_of(b, self.cx.token_type())?);
        let built = match self.dice.below(12) {
            0 => b.br(next),
            1 => b.cond_br(value, next, other),
            2 => b.switch(value, next, &[(self.constant(b.view().type_of(value)?)?, other)]),
            3 => b.indirect_br(value, &[next]),
            4 => b.resume(value),
            5 => b.cleanup_ret(token, self.dice.one_in(2).then_some(unwind)),
            6 => b.catch_ret(token, next),
            7..10 => return self.call(b, Some([next, unwind])),
            10 => {
                let call = self.call(b, None)?;
                b.set_flags(call, OpFlags::MUSTTAIL)?;
                b.ret(call).or_else(|_| b.ret_void())
            }
            _ => b.ret(value).or_else(|_| b.ret_void()),
        };
        built.map(Value::from)
    }

    pub(super) fn edit(&mut self, b: &mut FunctionBuilder<'_>) -> Result<()> {
        let all: Vec<_> = b
            .view()
            .all_instructions()
            .map(|it| (it.handle(), it.operands().iter().collect::<Vec<_>>()))
            .collect();
        let (instruction, operands) = self.dice.pick(&all);
        let number = self.dice.below(operands.len() + 1);
        let old = operands.get(number).copied().unwrap_or(instruction.into());
        let new = self.value_of(b, b.view().type_of(old)?)?;
        match self.dice.below(5) {
            0 => b.replace_all_uses(old, new),
            1 if !b.view().instruction(instruction)?.opcode().is_terminator() => {
                b.erase_detaching(instruction)
            }
            _ => b.set_operand(instruction, number, new),
        }
    }
}
