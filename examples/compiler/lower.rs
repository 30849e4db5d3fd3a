//! Builds the body of one function. Any number of these run at once.

use llvm_context::{
    Block, DataLayout, DebugFunction, DebugInfoBuilder, DebugVariable, FunctionBuilder, Global,
    IntPredicate, LlvmContext, Metadata, ModuleRef, Opcode, Symbol, Type, Value,
};

use super::declare::{Declarations, Signature, Ty, find};
use super::syntax::{self, Expression, Fault, Form, Function, Statement, Token};

/// What one thread needs to build bodies.
pub struct Worker<'a> {
    pub module: ModuleRef<'a>,
    pub di: DebugInfoBuilder<'a>,
    pub layout: &'a DataLayout,
    pub names: &'a Declarations<'a>,
}

struct Lowering<'a> {
    worker: &'a Worker<'a>,
    cx: &'a LlvmContext,
    b: FunctionBuilder<'a>,
    /// Holds the stack slots, so that a loop does not grow the stack.
    entry: Block,
    result: Ty<'a>,
    scope: Metadata,
    /// Each variable in scope with its slot, innermost last.
    locals: Vec<(&'a str, Ty<'a>, Value)>,
}

impl<'a> Worker<'a> {
    pub fn compile(&'a self, function: &Function<'a>) -> Result<(), Fault> {
        let cx = self.module.context();
        let (global, signature) = find(&self.names.functions, function.name)?;
        let (result, parameters) = self.names.debug_signature(self.di, signature)?;
        let about = DebugFunction {
            result: Some(result),
            parameters: &parameters,
            ..DebugFunction::new(function.name.text, function.name.line)
        };
        let scope = self.di.function(*global, &about)?;

        let mut b = cx.build_function(*global)?;
        let entry = b.add_block("entry")?;
        b.position_at_end(entry)?;
        let result = signature.result;
        let mut this = Lowering { worker: self, cx, b, entry, result, scope, locals: Vec::new() };
        for (index, parameter) in function.parameters.iter().enumerate() {
            let value = (signature.parameters[index], this.b.argument(index)?);
            this.bind(parameter.name, value, Some(index.try_into()?))?;
        }
        this.statements(&function.body)?;
        if !this.b.is_terminated() {
            // A function that runs off its end returns zero or nil.
            this.b.ret(cx.const_zero(result.ir(cx))?)?;
        }
        Ok(self.module.attach_body(*global, this.b.finish()?)?)
    }
}

impl<'a> Lowering<'a> {
    fn statements(&mut self, block: &syntax::Block<'a>) -> Result<(), Fault> {
        for (at, statement) in &block.statements {
            if self.b.is_terminated() {
                return Err(at.fault("this can never run"));
            }
            self.locate(*at)?;
            self.statement(*at, statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, at: Token<'a>, statement: &Statement<'a>) -> Result<(), Fault> {
        match statement {
            Statement::Let { name, ty, value } => {
                let ty = ty.map(|ty| self.worker.names.resolve(ty)).transpose()?;
                let value = self.expression(value, ty)?;
                self.bind(*name, value, None)?;
            }
            Statement::Assign { name, value } => {
                let (ty, slot) = self.local(*name)?;
                let value = self.typed(value, ty)?;
                self.b.store(value, slot)?;
            }
            Statement::If { condition, then, otherwise } => {
                let (yes, no) = (self.b.add_block("then")?, self.b.add_block("else")?);
                let done = self.b.add_block("done")?;
                self.branch(condition, yes, no)?;
                self.arm(yes, Some(then), done)?;
                self.arm(no, otherwise.as_ref(), done)?;
                self.b.position_at_end(done)?;
            }
            Statement::While { condition, body } => {
                let (test, again) = (self.b.add_block("while")?, self.b.add_block("do")?);
                let done = self.b.add_block("done")?;
                self.b.br(test)?;
                self.b.position_at_end(test)?;
                self.branch(condition, again, done)?;
                self.arm(again, Some(body), test)?;
                self.b.position_at_end(done)?;
            }
            Statement::Return(value) => {
                let value = self.typed(value, self.result)?;
                self.locate(at)?;
                self.b.ret(value)?;
            }
            Statement::Print(values) => self.print(values)?,
        }
        Ok(())
    }

    fn branch(&mut self, condition: &Expression<'a>, yes: Block, no: Block) -> Result<(), Fault> {
        let value = self.typed(condition, Ty::Int)?;
        let is_true = self.b.icmp(IntPredicate::Ne, value, self.int(0)?)?;
        self.b.cond_br(is_true, yes, no)?;
        Ok(())
    }

    /// Builds `body` in a scope of its own, from `start` to a jump to `next`.
    fn arm(
        &mut self,
        start: Block,
        body: Option<&syntax::Block<'a>>,
        next: Block,
    ) -> Result<(), Fault> {
        self.b.position_at_end(start)?;
        if let Some(body) = body {
            let (outer, outer_locals) = (self.scope, self.locals.len());
            self.scope = self.worker.di.lexical_block(outer, body.open.line, body.open.column)?;
            self.statements(body)?;
            self.scope = outer;
            self.locals.truncate(outer_locals);
        }
        if !self.b.is_terminated() {
            self.b.br(next)?;
        }
        Ok(())
    }

    fn print(&mut self, values: &[Expression<'a>]) -> Result<(), Fault> {
        let (mut formats, mut arguments) = (Vec::new(), Vec::new());
        for value in values {
            let (ty, value) = self.expression(value, None)?;
            arguments.push(value);
            formats.push(match ty {
                Ty::Int => "%lld",
                Ty::Str => "%s",
                Ty::Record(_) => "%p",
            });
        }
        arguments.insert(0, self.string(&(formats.join(" ") + "\n"))?);
        let ty = self.cx.variadic_function_type(self.cx.i32_type(), &[self.cx.ptr_type()])?;
        let printf = self.library("printf", ty)?;
        self.b.call_function(printf, &arguments)?;
        Ok(())
    }

    /// Gives a new variable a stack slot, and tells the debugger about it.
    fn bind(
        &mut self,
        name: Token<'a>,
        (ty, value): (Ty<'a>, Value),
        parameter: Option<u16>,
    ) -> Result<(), Fault> {
        let (di, current) = (self.worker.di, self.b.current_block().unwrap_or(self.entry));
        // A debugger stops at the first instruction with a location, so the prologue has none.
        self.b.set_location(None)?;
        self.b.position_at_start(self.entry)?;
        let slot = self.b.alloca(ty.ir(self.cx))?;
        self.b.set_name(slot, name.text)?;
        self.b.position_at_end(current)?;
        if parameter.is_none() {
            self.locate(name)?;
        }
        self.b.store(value, slot)?;

        let debug_type = self.worker.names.debug_type(di, ty)?;
        let about = DebugVariable::new(name.text, debug_type, self.scope, name.line);
        self.locate(name)?;
        di.declare(&mut self.b, di.variable(&DebugVariable { parameter, ..about })?, slot)?;
        self.locals.push((name.text, ty, slot));
        Ok(())
    }

    fn typed(&mut self, expression: &Expression<'a>, ty: Ty<'a>) -> Result<Value, Fault> {
        Ok(self.expression(expression, Some(ty))?.1)
    }

    fn expression(
        &mut self,
        expression: &Expression<'a>,
        wanted: Option<Ty<'a>>,
    ) -> Result<(Ty<'a>, Value), Fault> {
        let (at, names) = (expression.at, self.worker.names);
        let (ty, value) = match &expression.form {
            Form::Number(number) => (Ty::Int, self.int(*number)?),
            Form::Text(text) => (Ty::Str, self.string(text)?),
            Form::Nil => match wanted {
                Some(ty @ Ty::Record(_)) => (ty, self.cx.const_zero(self.cx.ptr_type())?.into()),
                _ => return Err(at.fault("`nil` needs a record type")),
            },
            Form::Variable => {
                let (ty, slot) = self.local(at)?;
                self.locate(at)?;
                (ty, self.b.load(ty.ir(self.cx), slot)?)
            }
            Form::Binary(operands) => (Ty::Int, self.binary(at, operands)?),
            Form::Field(record) => self.field(at, record)?,
            Form::New(values) => (Ty::Record(at.text), self.allocate(at, values)?),
            Form::Call(arguments) => {
                let (function, signature) = find(&names.functions, at)?;
                self.call(at, (*function).into(), signature, arguments)?
            }
            Form::TableCall(index, arguments) => {
                let (table, signature, length) = find(&names.tables, at)?;
                let function = self.table_entry(*table, index, *length)?;
                self.call(at, function, signature, arguments)?
            }
        };
        match wanted {
            Some(wanted) if wanted != ty => {
                Err(at.fault(format!("expected {wanted:?}, found {ty:?}")))
            }
            _ => Ok((ty, value)),
        }
    }

    fn binary(
        &mut self,
        operator: Token<'a>,
        [left, right]: &[Expression<'a>; 2],
    ) -> Result<Value, Fault> {
        let takes_any_type = matches!(operator.text, "==" | "!=");
        let (ty, left) = self.expression(left, (!takes_any_type).then_some(Ty::Int))?;
        let right = self.typed(right, ty)?;
        self.locate(operator)?;
        let predicate = match operator.text {
            "+" => return Ok(self.b.binary(Opcode::Add, left, right)?),
            "-" => return Ok(self.b.binary(Opcode::Sub, left, right)?),
            "*" => return Ok(self.b.binary(Opcode::Mul, left, right)?),
            "/" => return Ok(self.b.binary(Opcode::SDiv, left, right)?),
            "%" => return Ok(self.b.binary(Opcode::SRem, left, right)?),
            "<" => IntPredicate::Slt,
            ">" => IntPredicate::Sgt,
            "==" => IntPredicate::Eq,
            _ => IntPredicate::Ne,
        };
        let bit = self.b.icmp(predicate, left, right)?;
        Ok(self.b.cast(Opcode::ZExt, bit, self.cx.i64_type())?)
    }

    fn field(
        &mut self,
        name: Token<'a>,
        record: &Expression<'a>,
    ) -> Result<(Ty<'a>, Value), Fault> {
        let (Ty::Record(record), pointer) = self.expression(record, None)? else {
            return Err(name.fault("only a record has fields"));
        };
        let record = &self.worker.names.records[record];
        let index = record.fields.iter().position(|(field, _)| *field == name.text);
        let index = index.ok_or_else(|| name.fault("there is no such field"))?;
        let (ty, address) =
            (record.fields[index].1, self.field_address(record.storage, pointer, index)?);
        Ok((ty, self.b.load(ty.ir(self.cx), address)?))
    }

    fn allocate(&mut self, name: Token<'a>, values: &[Expression<'a>]) -> Result<Value, Fault> {
        let record = find(&self.worker.names.records, name)?;
        let types: Vec<_> = record.fields.iter().map(|(_, ty)| *ty).collect();
        let values = self.arguments(name, values, &types)?;
        let size = self.int(self.worker.layout.alloc_size(self.cx, record.storage)?.try_into()?)?;
        let malloc = self
            .library("malloc", self.cx.function_type(self.cx.ptr_type(), &[self.cx.i64_type()])?)?;
        let pointer = self.b.call_function(malloc, &[size])?;
        for (index, value) in values.into_iter().enumerate() {
            let address = self.field_address(record.storage, pointer, index)?;
            self.b.store(value, address)?;
        }
        Ok(pointer)
    }

    fn field_address(
        &mut self,
        storage: Type,
        record: Value,
        index: usize,
    ) -> Result<Value, Fault> {
        let field = self.cx.const_int(self.cx.i32_type(), index)?;
        Ok(self.b.gep(storage, record, &[self.int(0)?, field.into()])?)
    }

    /// An index past the end aborts the program.
    fn table_entry(
        &mut self,
        table: Global,
        index: &Expression<'a>,
        length: usize,
    ) -> Result<Value, Fault> {
        let (cx, index) = (self.cx, self.typed(index, Ty::Int)?);
        let (inside, outside) = (self.b.add_block("inside")?, self.b.add_block("outside")?);
        let is_inside = self.b.icmp(IntPredicate::Ult, index, self.int(length.try_into()?)?)?;
        self.b.cond_br(is_inside, inside, outside)?;
        self.b.position_at_end(outside)?;
        let abort = self.library("abort", cx.function_type(cx.void_type(), &[])?)?;
        self.b.call_function(abort, &[])?;
        self.b.unreachable()?;
        self.b.position_at_end(inside)?;
        let address = self.b.gep(cx.ptr_type(), table, &[index])?;
        Ok(self.b.load(cx.ptr_type(), address)?)
    }

    fn call(
        &mut self,
        at: Token<'a>,
        function: Value,
        signature: &Signature<'a>,
        arguments: &[Expression<'a>],
    ) -> Result<(Ty<'a>, Value), Fault> {
        let arguments = self.arguments(at, arguments, &signature.parameters)?;
        Ok((signature.result, self.b.call(signature.ir, function, &arguments)?))
    }

    fn arguments(
        &mut self,
        at: Token<'a>,
        values: &[Expression<'a>],
        types: &[Ty<'a>],
    ) -> Result<Vec<Value>, Fault> {
        if values.len() != types.len() {
            return Err(at.fault(format!(
                "expected {} values, found {}",
                types.len(),
                values.len()
            )));
        }
        let values = values.iter().zip(types).map(|(value, ty)| self.typed(value, *ty));
        let values = values.collect::<Result<_, _>>()?;
        self.locate(at)?;
        Ok(values)
    }

    fn local(&self, name: Token<'a>) -> Result<(Ty<'a>, Value), Fault> {
        let local = self.locals.iter().rfind(|local| local.0 == name.text);
        let (_, ty, slot) =
            local.ok_or_else(|| name.fault(format!("`{}` is not defined", name.text)))?;
        Ok((*ty, *slot))
    }

    fn int(&self, value: i64) -> Result<Value, Fault> {
        Ok(self.cx.const_int(self.cx.i64_type(), value)?.into())
    }

    /// Threads that need the same text get the same global.
    fn string(&self, text: &str) -> Result<Value, Fault> {
        Ok(self.worker.module.private_constant(self.cx.const_bytes(format!("{text}\0"))?)?.into())
    }

    /// Whichever thread needs a C function first declares it.
    fn library(&self, name: &str, ty: Type) -> Result<Global, Fault> {
        Ok(self.worker.module.get_or_declare(&Symbol::function(name, ty))?)
    }

    fn locate(&mut self, at: Token<'_>) -> Result<(), Fault> {
        let location = self.cx.debug_location(at.line, at.column, self.scope, None)?;
        Ok(self.b.set_location(Some(location))?)
    }
}
