//! The functions that are built: a loop each, as an unoptimising frontend writes it.
//!
//! `llvm/building.cpp` is the twin.

use llvm_context::{
    DebugField, DebugKind, FunctionBuilder, Global, IntPredicate, Metadata, ModuleRef, OpFlags,
    Opcode, SubprogramFlags, Type, Value,
};

use crate::Result;

const STATEMENTS: u32 = 4;

/// Functions of one type, each perhaps with its subprogram.
pub struct Functions {
    ty: Type,
    declared: Vec<(Global, Option<Metadata>)>,
}

impl Functions {
    pub fn declare(module: &ModuleRef<'_>, count: usize) -> Result<Self> {
        let cx = module.context();
        let ty = cx.function_type(cx.i64_type(), &[cx.ptr_type(), cx.i64_type()])?;
        let declare = |index| Ok((module.add_function(format!("f{index}"), ty)?, None));
        Ok(Self { ty, declared: (0..count).map(declare).collect::<Result<_>>()? })
    }

    /// Gives each function a subprogram, so that its instructions get locations.
    pub fn describe(&mut self, module: &ModuleRef<'_>) -> Result<()> {
        let cx = module.context();
        let unit = module.parse_metadata(
        r#"!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !DIFile(filename: "a.c", directory: ""))"#,
    )?;
        for (index, (function, subprogram)) in self.declared.iter_mut().enumerate() {
            let name = format!("f{index}");
            let scope = cx
                .debug_node(DebugKind::Subprogram)
                .set(DebugField::Name, name.as_str())?
                .set(DebugField::SubprogramFlags, SubprogramFlags::DEFINITION)?
                .set(DebugField::Unit, unit)?
                .build_distinct()?;
            module.add_attachment(*function, "dbg", scope)?;
            *subprogram = Some(scope);
        }
        Ok(())
    }

    /// Gives one function a body, which calls the next.
    pub fn define(&self, module: &ModuleRef<'_>, index: usize) -> llvm_context::Result<()> {
        let (function, scope) = self.declared[index];
        let (callee, _) = self.declared[(index + 1) % self.declared.len()];
        let builder = module.context().build_function(function)?;
        let mut frontend = Frontend { builder, scope, line: 0 };
        frontend.write_body(self.ty, callee)?;
        module.attach_body(function, frontend.builder.finish()?)
    }
}

struct Frontend<'cx> {
    builder: FunctionBuilder<'cx>,
    scope: Option<Metadata>,
    line: u32,
}

impl<'cx> Frontend<'cx> {
    /// The builder, at a new location if there is debug info.
    fn next(&mut self) -> llvm_context::Result<&mut FunctionBuilder<'cx>> {
        if let Some(scope) = self.scope {
            self.line += 1;
            let location = self.builder.context().debug_location(self.line, 3, scope, None)?;
            self.builder.set_location(Some(location))?;
        }
        Ok(&mut self.builder)
    }

    /// `for (i = 0; i < n; i++) { sum += p[i] * 3; ...; sum = callee(p, sum); } return sum;`
    fn write_body(&mut self, ty: Type, callee: Global) -> llvm_context::Result<()> {
        let (cx, b) = (self.builder.context(), &mut self.builder);
        let (int, ptr) = (cx.i64_type(), cx.ptr_type());
        let number = |value: u32| cx.const_int(int, value).map(Value::from);
        let (entry, head) = (b.add_block("")?, b.add_block("")?);
        let (step, exit) = (b.add_block("")?, b.add_block("")?);
        b.position_at_end(entry)?;
        let initial = [b.argument(0)?, b.argument(1)?, number(0)?, number(0)?];
        let slots @ [p, n, i, sum] =
            [b.alloca(ptr)?, b.alloca(int)?, b.alloca(int)?, b.alloca(int)?];
        for (value, slot) in initial.into_iter().zip(slots) {
            self.next()?.store(value, slot)?;
        }
        self.next()?.br(head)?;

        self.builder.position_at_end(head)?;
        let (index, count) = (self.next()?.load(int, i)?, self.next()?.load(int, n)?);
        let goes_on = self.next()?.icmp(IntPredicate::Slt, index, count)?;
        self.next()?.cond_br(goes_on, step, exit)?;

        self.builder.position_at_end(step)?;
        for statement in 0..STATEMENTS {
            let (base, index) = (self.next()?.load(ptr, p)?, self.next()?.load(int, i)?);
            let address = self.next()?.gep(int, base, &[index])?;
            self.builder.set_flags(address, OpFlags::INBOUNDS)?;
            let element = self.next()?.load(int, address)?;
            let product = self.next()?.binary(Opcode::Mul, element, number(statement + 3)?)?;
            self.builder.set_flags(product, OpFlags::NSW)?;
            let earlier = self.next()?.load(int, sum)?;
            let total = self.next()?.binary(Opcode::Add, earlier, product)?;
            self.next()?.store(total, sum)?;
        }
        let arguments = [self.next()?.load(ptr, p)?, self.next()?.load(int, sum)?];
        let result = self.next()?.call(ty, callee, &arguments)?;
        self.next()?.store(result, sum)?;
        let following = self.next()?.binary(Opcode::Add, index, number(1)?)?;
        self.next()?.store(following, i)?;
        self.next()?.br(head)?;

        self.builder.position_at_end(exit)?;
        let result = self.next()?.load(int, sum)?;
        self.next()?.ret(result).map(drop)
    }
}
