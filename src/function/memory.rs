//! Instructions that allocate, address, access and order memory.

use super::FunctionBuilder;
use super::builder::Head;
use super::type_rules::Class;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{Instruction, MemoryBits, Operand, Value};
use crate::ir::handles::Type;
use crate::ir::opcode::{AtomicOrdering, Opcode, RmwOp};
use crate::limits::MAX_ALIGNMENT;
use crate::module::ModuleRef;
use crate::store::Id;
use crate::types::DataLayout;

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
            let (cx, ty_id) = (b.cx, b.cx.id(ty)?);
            b.require_sized("the allocated type", ty_id)?;
            if ty_id == Id::X86_AMX {
                return Err(cx.unsuitable_type("the allocated value", ty_id));
            }
            let count = match options.count {
                Some(count) => b.push(count)?,
                None => b.push(cx.const_int(cx.i32_type(), 1)?.into())?,
            };
            b.require("the count", count, Class::Int)?;
            let align = given_or(options.align, || Ok(b.default_alignments(ty_id)?.preferred))?;
            let space = options.address_space.map_or_else(|| b.alloca_address_space(), Ok)?;
            let mut head = b.head(cx.id(cx.ptr_type_in(space)?)?);
            head.immediate = MemoryBits::new(align, 0, 0).0;
            b.push_id(ty_id);
            Ok(head)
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
            let ty = b.cx.id(ty)?;
            b.push_pointer(pointer)?;
            b.finish_access(b.head(ty), ty, access, AtomicOrdering::Release)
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
            let ty = b.push(value)?;
            b.push_pointer(pointer)?;
            b.finish_access(b.head(Id::VOID), ty, access, AtomicOrdering::Acquire)
        })
    }

    #[inline(always)]
    fn finish_access(
        &mut self,
        mut head: Head,
        ty: Id,
        access: &Access<'_>,
        refused: AtomicOrdering,
    ) -> Result<Head> {
        self.require_sized("the value", ty)?;
        let align = given_or(access.align, || Ok(self.default_alignments(ty)?.abi))?;
        let Some(atomic) = access.atomic else {
            head.immediate = MemoryBits::new(align, 0, 0).0;
            return Ok(head);
        };
        self.check_atomic_access(ty, atomic, refused)?;
        self.finish_atomic(head, align, atomic, None)
    }

    fn check_atomic_access(
        &self,
        ty: Id,
        atomic: Atomic<'_>,
        refused: AtomicOrdering,
    ) -> Result<()> {
        refuse_ordering(atomic.ordering, &[refused, AtomicOrdering::AcqRel])?;
        if !matches!(self.lane_class(ty), Class::Int | Class::Float | Class::Pointer) {
            let wanted = "an integer, a float or a pointer, or a vector of them";
            return Err(self.wrong_type("an atomic value", wanted, ty));
        }
        self.atomic_size(ty).map(drop)
    }

    fn finish_atomic(
        &mut self,
        mut head: Head,
        align: u64,
        atomic: Atomic<'_>,
        failure: Option<AtomicOrdering>,
    ) -> Result<Head> {
        let failure = failure.map_or(0, |ordering| ordering as u8);
        head.immediate = MemoryBits::new(align, atomic.ordering as u8, failure).0;
        self.push_id(self.cx.intern_name(atomic.scope)?);
        Ok(head)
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
    fn atomic_alignment(&mut self, ty: Id, given: Option<u64>) -> Result<u64> {
        // Only a pointer's size depends on the target.
        if given.is_none() && Class::of(ty) == Class::Pointer {
            self.rely_on_layout(ty)?;
        }
        checked(given.unwrap_or(self.atomic_size(ty)?))
    }

    fn atomic_size(&self, ty: Id) -> Result<u64> {
        let bits = self.layout.rules.size_in_bits(self.cx, self.cx.handle(ty))?;
        if bits < 8 || !bits.is_power_of_two() {
            return Err(self.wrong_type("an atomic value", "a power of two bytes in size", ty));
        }
        Ok(bits / 8)
    }

    #[inline(always)]
    pub(super) fn push_pointer(&mut self, pointer: Value) -> Result<()> {
        let ty = self.push(pointer)?;
        self.require("the address", ty, Class::Pointer)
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
            let (source, base) = (b.cx.id(source_type)?, b.push(base)?);
            if indices.is_empty() {
                b.require_sized("the source type", source)?;
            }
            let first = b.body.data.words.len();
            indices.iter().try_for_each(|&index| b.push(index).map(drop))?;
            let indices = b.body.data.words[first..].iter().map(|&word| Operand(word));
            let head = b.head(b.gep_type(source, base, indices)?);
            b.push_id(source);
            Ok(head)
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
            refuse_ordering(
                atomic.ordering,
                &[AtomicOrdering::Unordered, AtomicOrdering::Monotonic],
            )?;
            b.finish_atomic(b.head(Id::VOID), 1, atomic, None)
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
        use AtomicOrdering::{AcqRel, Release, Unordered};
        let (pointer, expected, new) = (pointer.into(), expected.into(), new.into());
        let success = success.into();
        let built = self.build(Opcode::CmpXchg, |b| {
            b.push_pointer(pointer)?;
            let ty = b.push(expected)?;
            b.push_of_type("the new value", new, ty)?;
            if !matches!(Class::of(ty), Class::Int | Class::Pointer) {
                return Err(b.wrong_type("the values", "integers or pointers", ty));
            }
            refuse_ordering(success.ordering, &[Unordered])?;
            refuse_ordering(failure, &[Unordered, Release, AcqRel])?;
            let align = b.atomic_alignment(ty, align)?;
            let result = b.cx.id(b.cx.struct_type(&[b.cx.handle(ty), b.cx.handle(Id::I1)])?)?;
            b.finish_atomic(b.head(result), align, success, Some(failure))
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
        use RmwOp::{FAdd, FMax, FMaximum, FMin, FMinimum, FSub, Xchg};
        let (pointer, value, atomic) = (pointer.into(), value.into(), atomic.into());
        let built = self.build(Opcode::AtomicRmw, |b| {
            b.push_pointer(pointer)?;
            let ty = b.push(value)?;
            match op {
                Xchg if matches!(Class::of(ty), Class::Int | Class::Float | Class::Pointer) => {}
                Xchg => {
                    return Err(b.wrong_type("the value", "an integer, a float or a pointer", ty));
                }
                FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
                    b.require_lanes("the value", ty, Class::Float)?;
                    if b.cx.vector_shape(ty).is_some_and(|shape| shape.is_scalable) {
                        return Err(b.wrong_type("the value", "of a fixed size", ty));
                    }
                }
                _ => b.require("the value", ty, Class::Int)?,
            }
            refuse_ordering(atomic.ordering, &[AtomicOrdering::Unordered])?;
            let align = b.atomic_alignment(ty, align)?;
            b.finish_atomic(b.head(ty).with_detail(op as u8), align, atomic, None)
        });
        built.map(Value::from)
    }

    /// Takes the next variadic argument, of type `ty`, from the list at `list`.
    pub fn va_arg(&mut self, list: impl Into<Value>, ty: Type) -> Result<Value> {
        let list = list.into();
        let built = self.build(Opcode::VaArg, |b| {
            let ty = b.cx.id(ty)?;
            b.push_pointer(list)?;
            b.require_mergeable("the result", ty)?;
            Ok(b.head(ty))
        });
        built.map(Value::from)
    }
}

#[inline(always)]
fn given_or(align: Option<u64>, default: impl FnOnce() -> Result<u64>) -> Result<u64> {
    checked(align.map_or_else(default, Ok)?)
}

#[inline(always)]
fn checked(align: u64) -> Result<u64> {
    if align.is_power_of_two() && align <= MAX_ALIGNMENT {
        return Ok(align);
    }
    Err(bad_alignment(align))
}

#[cold]
fn bad_alignment(align: u64) -> Error {
    ErrorKind::InvalidAlignment { align }.into()
}

fn refuse_ordering(ordering: AtomicOrdering, refused: &[AtomicOrdering]) -> Result<()> {
    match refused.contains(&ordering) {
        true => Err(ErrorKind::InvalidOrdering { ordering }.into()),
        false => Ok(()),
    }
}
