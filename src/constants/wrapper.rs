//! Constants that stand for an address in another guise: `dso_local_equivalent`, `no_cfi`, `ptrauth`.

use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::{Constant, Global};
use crate::ir::node::{SignedPointer, Uniform, WrappedGlobal, WrapperKind};
use crate::ir::tag::Tag;
use crate::store::Id;

/// A signed pointer: `ptrauth (pointer, key, discriminator, address discriminator, symbol)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PtrAuth {
    /// What is signed.
    pub pointer: Constant,
    /// Which of the target's keys signs it.
    pub key: u32,
    /// A number that is blended into the signature.
    pub discriminator: u64,
    /// An address that is blended into the signature. `ptr null` reads back as `None`.
    pub address_discriminator: Option<Constant>,
    /// A global whose definition turns the signing off. `ptr null` reads back as `None`.
    pub deactivation_symbol: Option<Constant>,
}

impl PtrAuth {
    /// `pointer` signed with `key`, and no discriminator.
    pub fn new(pointer: impl Into<Constant>, key: u32) -> Self {
        let pointer = pointer.into();
        Self {
            pointer,
            key,
            discriminator: 0,
            address_discriminator: None,
            deactivation_symbol: None,
        }
    }
}

impl LlvmContext {
    /// `dso_local_equivalent`: an address in this linked unit that can be called instead of
    /// `function`, which is a function, an alias of one or an ifunc.
    #[track_caller]
    pub fn const_dso_local_equivalent(&self, function: Global) -> Result<Constant> {
        self.store.note_caller();
        let ty = self.id(self.symbol(function)?.value_type)?;
        if !self.is_function_type(ty) {
            return Err(self.unsuitable_type("the global of `dso_local_equivalent`", ty));
        }
        self.unchecked_dso_local_equivalent(function)
    }

    /// For a global that is reserved, and has no type yet.
    pub(crate) fn unchecked_dso_local_equivalent(&self, function: Global) -> Result<Constant> {
        Ok(self.handle(self.wrap_global(WrapperKind::DsoLocalEquivalent, self.id(function)?)?))
    }

    /// `no_cfi`: the address of `global` itself, where control-flow integrity would put that of a
    /// jump table.
    #[track_caller]
    pub fn const_no_cfi(&self, global: Global) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.wrap_global(WrapperKind::NoCfi, self.id(global)?)?))
    }

    /// `ptrauth`.
    #[track_caller]
    pub fn const_ptr_auth(&self, signed: PtrAuth) -> Result<Constant> {
        self.store.note_caller();
        let or_null = |pointer: Option<Constant>| match pointer {
            Some(pointer) => self.id(pointer),
            None => self.uniform_id(Uniform::Zero, Id::PTR),
        };
        let operands = SignedPointer {
            pointer: self.id(signed.pointer)?,
            key: self.int_id(32, signed.key.into())?,
            discriminator: self.int_id(64, signed.discriminator)?,
            address_discriminator: or_null(signed.address_discriminator)?,
            deactivation_symbol: or_null(signed.deactivation_symbol)?,
        };
        Ok(self.handle(self.ptr_auth_id(operands)?))
    }

    /// A global that has been replaced by some other constant has nothing left to wrap.
    pub(super) fn wrap_global(&self, kind: WrapperKind, global: Id) -> Result<Id> {
        if self.node(global).tag() != Tag::Global {
            return Ok(global);
        }
        self.intern(WrappedGlobal { kind, ty: self.type_id_of(global), global }.key())
    }

    pub(super) fn ptr_auth_id(&self, signed: SignedPointer) -> Result<Id> {
        let SignedPointer {
            pointer,
            address_discriminator: address,
            deactivation_symbol: symbol,
            ..
        } = signed;
        self.intern_unless(signed.node_key(self.type_id_of(pointer)), move || {
            let pointers = [
                ("what `ptrauth` signs", pointer),
                ("the address discriminator", address),
                ("the deactivation symbol", symbol),
            ];
            for (place, operand) in pointers {
                let ty = self.operand_type(operand)?;
                ty.address_space().ok_or_else(|| self.unsuitable_type(place, ty))?;
            }
            if !matches!(self.node(symbol).tag(), Tag::Global | Tag::Null) {
                return Err(ErrorKind::InvalidDeactivationSymbol.into());
            }
            Ok(None)
        })
    }

    pub(super) fn ptr_auth_value(&self, signed: SignedPointer) -> Option<PtrAuth> {
        let number = |id| self.int_value(id)?.to_u64();
        let unless_null = |id| {
            let is_null = self.type_id_of(id) == Id::PTR && self.node(id).tag() == Tag::Null;
            (!is_null).then(|| self.handle(id))
        };
        Some(PtrAuth {
            pointer: self.handle(signed.pointer),
            key: number(signed.key)? as u32,
            discriminator: number(signed.discriminator)?,
            address_discriminator: unless_null(signed.address_discriminator),
            deactivation_symbol: unless_null(signed.deactivation_symbol),
        })
    }
}
