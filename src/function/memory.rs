//! Instructions that allocate, address, access and order memory.

use smallvec::SmallVec;

use super::FunctionBuilder;
use crate::context::DataLayout;
use crate::error::Result;
use crate::ir::body::{Alignment, Atomicity, Instruction, Operand, Operation, Value};
use crate::ir::handles::Type;
use crate::ir::opcode::{AtomicOrdering, Opcode, RmwOp};
use crate::module::ModuleRef;
use crate::store::Id;
use crate::verify::Class;

/// How an atomic operation is ordered, and with which threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomic<'a> {
    /// The ordering.
    pub ordering: AtomicOrdering,
    /// The sync scope, such as `singlethread`. Empty means the whole system.
    pub scope: &'a [u8],
}

impl From<AtomicOrdering> for Atomic<'_> {
    fn from(ordering: AtomicOrdering) -> Self {
        Self { ordering, scope: b"" }
    }
}

/// The options of a load or store. `volatile` is a [flag](FunctionBuilder::set_flags).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access<'a> {
    /// The alignment in bytes. The default is the type's ABI alignment.
    pub align: Option<u64>,
    /// Makes the access atomic.
    pub atomic: Option<Atomic<'a>>,
}

/// The options of an `alloca`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// How many values to make room for. The default is `i32 1`.
    pub count: Option<Value>,
    /// The alignment in bytes. The default is the type's preferred alignment.
    pub align: Option<u64>,
    /// The default is the data layout's address space for the stack.
    pub address_space: Option<u32>,
}

/// How many types a builder remembers the alignments of.
pub(super) const RECENT_TYPES: usize = 8;

/// The layout of a builder's module.
pub(super) struct BuilderLayout {
    /// LLVM's generic layout if none is known.
    pub(super) rules: DataLayout,
    /// Whether the module knows that it is relied on, so that it can no longer change.
    pub(super) is_settled: bool,
    /// Known once the module knows that this is relied on.
    pub(super) alloca_address_space: Option<u32>,
}

/// What the data layout says of one type.
#[derive(Clone, Copy, Default)]
pub(super) struct Alignments {
    ty: Id,
    abi: u64,
    preferred: u64,
}

impl FunctionBuilder<'_> {
    /// Makes room on the stack for one value of type `ty`.
    #[inline]
    pub fn alloca(&mut self, ty: Type) -> Result<Value> {
        self.alloca_with(ty, Allocation::default())
    }

    /// Makes room on the stack.
    pub fn alloca_with(&mut self, ty: Type, options: Allocation) -> Result<Value> {
        let built = self.build(Opcode::Alloca, |b| {
            let (cx, ty) = (b.cx, b.cx.id(ty)?);
            let (count, count_type) = match options.count {
                Some(count) => b.operand(count)?,
                None => b.operand(cx.const_int(cx.i32_type(), 1)?.into())?,
            };
            b.typing().alloca(ty, count_type)?;
            let preferred = || b.default_alignments(ty).map(|known| known.preferred);
            let align = options.align.map_or_else(preferred, Ok)?;
            let align = b.typing().alignment(align)?;
            let space = options.address_space.map_or_else(|| b.alloca_address_space(), Ok)?;
            b.add(cx.id(cx.ptr_type_in(space)?)?, Operation::Alloca { ty, count, align })
        });
        built.map(Value::from)
    }

    /// Loads a value of type `ty`, at its ABI alignment.
    #[inline]
    pub fn load(&mut self, ty: Type, pointer: impl Into<Value>) -> Result<Value> {
        self.load_value(ty, pointer.into(), &Access::default())
    }

    /// Loads a value of type `ty`.
    #[inline]
    pub fn load_with(
        &mut self,
        ty: Type,
        pointer: impl Into<Value>,
        access: Access<'_>,
    ) -> Result<Value> {
        self.load_value(ty, pointer.into(), &access)
    }

    fn load_value(&mut self, ty: Type, pointer: Value, access: &Access<'_>) -> Result<Value> {
        let built = self.build(Opcode::Load, |b| {
            let (ty, (pointer, pointer_type)) = (b.cx.id(ty)?, b.operand(pointer)?);
            b.typing().access(ty, pointer_type)?;
            let (align, atomic) = b.access(Opcode::Load, ty, access)?;
            b.add(ty, Operation::Load { pointer, align, atomic })
        });
        built.map(Value::from)
    }

    /// Stores `value`, at its type's ABI alignment.
    #[inline]
    pub fn store(
        &mut self,
        value: impl Into<Value>,
        pointer: impl Into<Value>,
    ) -> Result<Instruction> {
        self.store_value(value.into(), pointer.into(), &Access::default())
    }

    /// Stores `value`.
    #[inline]
    pub fn store_with(
        &mut self,
        value: impl Into<Value>,
        pointer: impl Into<Value>,
        access: Access<'_>,
    ) -> Result<Instruction> {
        self.store_value(value.into(), pointer.into(), &access)
    }

    fn store_value(
        &mut self,
        value: Value,
        pointer: Value,
        access: &Access<'_>,
    ) -> Result<Instruction> {
        self.build(Opcode::Store, |b| {
            let ((value, ty), (pointer, pointer_type)) = (b.operand(value)?, b.operand(pointer)?);
            b.typing().access(ty, pointer_type)?;
            let (align, atomic) = b.access(Opcode::Store, ty, access)?;
            b.add(Id::VOID, Operation::Store { value, pointer, align, atomic })
        })
    }

    #[inline(always)]
    fn access(
        &mut self,
        opcode: Opcode,
        ty: Id,
        access: &Access<'_>,
    ) -> Result<(Alignment, Option<Atomicity>)> {
        let align = match access.align {
            Some(align) => align,
            None => self.default_alignments(ty)?.abi,
        };
        let align = self.typing().alignment(align)?;
        match access.atomic {
            Some(atomic) => Ok((align, Some(self.atomic_access(opcode, ty, atomic)?))),
            None => Ok((align, None)),
        }
    }

    fn atomic_access(&self, opcode: Opcode, ty: Id, atomic: Atomic<'_>) -> Result<Atomicity> {
        self.typing().atomic_access(opcode, ty, atomic.ordering)?;
        self.atomic_size(ty)?;
        self.atomicity(atomic)
    }

    fn atomicity(&self, Atomic { ordering, scope }: Atomic<'_>) -> Result<Atomicity> {
        Ok(Atomicity { ordering, scope: self.cx.intern_name(scope)? })
    }

    #[inline(always)]
    fn default_alignments(&mut self, ty: Id) -> Result<Alignments> {
        // This factor keeps apart `i8` to `i64`, `ptr`, `float` and `double`.
        let slot = (ty.word().wrapping_mul(0xD713_C185) >> (32 - RECENT_TYPES.ilog2())) as usize;
        if self.recent_alignments[slot].ty != ty {
            self.recent_alignments[slot] = self.look_up_alignments(ty)?;
        }
        Ok(self.recent_alignments[slot])
    }

    /// The layout, for a default that depends on what it says of `ty`.
    #[inline]
    fn rely_on_layout(&mut self, ty: Id) -> Result<&DataLayout> {
        if !self.layout.is_settled {
            self.settle_layout(ty)?;
        }
        self.body.data.relies_on_layout |= self.layout.is_settled;
        Ok(&self.layout.rules)
    }

    #[cold]
    fn settle_layout(&mut self, ty: Id) -> Result<()> {
        let settled = self.home()?.layout_for_aligning(ty)?;
        if let Some(rules) = settled {
            (self.layout.rules, self.layout.is_settled) = (rules, true);
        }
        Ok(())
    }

    #[inline]
    fn alloca_address_space(&mut self) -> Result<u32> {
        match self.layout.alloca_address_space {
            Some(space) => Ok(space),
            None => {
                let space = self.home()?.rely_on_alloca_address_space()?;
                Ok(*self.layout.alloca_address_space.insert(space))
            }
        }
    }

    fn home(&self) -> Result<ModuleRef<'_>> {
        self.cx.home_of(self.cx.handle(self.body.data.function))
    }

    fn look_up_alignments(&mut self, ty: Id) -> Result<Alignments> {
        let (cx, layout) = (self.cx, self.rely_on_layout(ty)?);
        let abi = layout.abi_align(cx, cx.handle(ty))?;
        Ok(Alignments { ty, abi, preferred: layout.preferred_align(cx, cx.handle(ty))? })
    }

    /// The alignment of a `cmpxchg` or an `atomicrmw` of `ty`.
    fn atomic_alignment(&mut self, ty: Id, given: Option<u64>) -> Result<Alignment> {
        // Only a pointer's size depends on the target.
        if given.is_none() && Class::of(ty) == Class::Pointer {
            self.rely_on_layout(ty)?;
        }
        self.typing().alignment(given.unwrap_or(self.atomic_size(ty)?))
    }

    fn atomic_size(&self, ty: Id) -> Result<u64> {
        self.typing().atomic_size(ty, self.layout.rules.size_in_bits(self.cx, self.cx.handle(ty))?)
    }

    /// Computes the address of a part of a `source_type` at `base`.
    ///
    /// `inbounds` is a [flag](Self::set_flags).
    #[inline]
    pub fn gep(
        &mut self,
        source_type: Type,
        base: impl Into<Value>,
        indices: &[Value],
    ) -> Result<Value> {
        self.gep_value(source_type, base.into(), indices)
    }

    fn gep_value(&mut self, source_type: Type, base: Value, indices: &[Value]) -> Result<Value> {
        let built = self.build(Opcode::GetElementPtr, |b| {
            let (source_type, (base, base_type)) = (b.cx.id(source_type)?, b.operand(base)?);
            if indices.is_empty() {
                b.typing().require_sized("the source type", source_type)?;
                b.cx.check_stride(source_type)?;
            }
            let mut operands = SmallVec::<_, 8>::new();
            for &index in indices {
                operands.push(b.operand(index)?.0);
            }
            let indices = operands.as_slice();
            let ty = b.gep_type(source_type, base_type, indices.iter().copied())?;
            b.add(ty, Operation::GetElementPtr { source_type, base, indices })
        });
        built.map(Value::from)
    }

    #[inline]
    pub(super) fn gep_type(
        &self,
        source: Id,
        base: Id,
        indices: impl Iterator<Item = Operand>,
    ) -> Result<Id> {
        let typed =
            |index: Operand| (self.view().type_id(index), index.as_constant().unwrap_or(Id::NONE));
        self.cx.gep_type(source, base, indices.map(typed))
    }

    /// Orders the memory accesses around it.
    pub fn fence<'a>(&mut self, atomic: impl Into<Atomic<'a>>) -> Result<Instruction> {
        let atomic = atomic.into();
        self.build(Opcode::Fence, |b| {
            b.typing().fence(atomic.ordering)?;
            b.add(Id::VOID, Operation::Fence(b.atomicity(atomic)?))
        })
    }

    /// Atomically stores `new` if memory holds `expected`. Gives the old value and an `i1` for
    /// success, as a struct. The default alignment is the value's size.
    #[track_caller]
    pub fn cmpxchg<'a>(
        &mut self,
        pointer: impl Into<Value>,
        expected: impl Into<Value>,
        new: impl Into<Value>,
        success: impl Into<Atomic<'a>>,
        failure: AtomicOrdering,
        align: Option<u64>,
    ) -> Result<Value> {
        self.cx.store.note_caller();
        let (pointer, expected, new) = (pointer.into(), expected.into(), new.into());
        let success = success.into();
        let built = self.build(Opcode::CmpXchg, |b| {
            let (pointer, pointer_type) = b.operand(pointer)?;
            let ((expected, ty), (new, new_type)) = (b.operand(expected)?, b.operand(new)?);
            b.typing().compare_exchange([pointer_type, ty, new_type], success.ordering, failure)?;
            let (align, success) = (b.atomic_alignment(ty, align)?, b.atomicity(success)?);
            let result = b.cx.id(b.cx.struct_type(&[b.cx.handle(ty), b.cx.handle(Id::I1)])?)?;
            b.add(
                result,
                Operation::CompareExchange { pointer, expected, new, align, success, failure },
            )
        });
        built.map(Value::from)
    }

    /// Atomically combines `value` into memory, and gives the old contents. The default alignment
    /// is the value's size.
    pub fn atomicrmw<'a>(
        &mut self,
        op: RmwOp,
        pointer: impl Into<Value>,
        value: impl Into<Value>,
        atomic: impl Into<Atomic<'a>>,
        align: Option<u64>,
    ) -> Result<Value> {
        let (pointer, value, atomic) = (pointer.into(), value.into(), atomic.into());
        let built = self.build(Opcode::AtomicRmw, |b| {
            let ((pointer, pointer_type), (value, ty)) = (b.operand(pointer)?, b.operand(value)?);
            b.typing().atomic_rmw(op, pointer_type, ty, atomic.ordering)?;
            let (align, atomic) = (b.atomic_alignment(ty, align)?, b.atomicity(atomic)?);
            b.add(ty, Operation::AtomicRmw { op, pointer, value, align, atomic })
        });
        built.map(Value::from)
    }

    /// Takes the next variadic argument, of type `ty`, from the list at `list`.
    pub fn va_arg(&mut self, list: impl Into<Value>, ty: Type) -> Result<Value> {
        let list = list.into();
        let built = self.build(Opcode::VaArg, |b| {
            let (ty, (list, list_type)) = (b.cx.id(ty)?, b.operand(list)?);
            b.typing().address(list_type)?;
            b.typing().require_mergeable("the result", ty)?;
            b.add(ty, Operation::VaArg(list))
        });
        built.map(Value::from)
    }
}
