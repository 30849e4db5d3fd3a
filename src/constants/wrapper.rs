//! Constants that stand for an address in another guise: `dso_local_equivalent`, `no_cfi`, `ptrauth`.

use super::Uniform;
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::{Constant, Global};
use crate::ir::tag::{Node, Tag};
use crate::store::{Id, NO_TAIL};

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
        Ok(self.handle(self.wrap_global(Tag::DsoLocalEquivalent, self.id(function)?)?))
    }

    /// `no_cfi`: the address of `global` itself, where control-flow integrity would put that of a
    /// jump table.
    #[track_caller]
    pub fn const_no_cfi(&self, global: Global) -> Result<Constant> {
        self.store.note_caller();
        Ok(self.handle(self.wrap_global(Tag::NoCfi, self.id(global)?)?))
    }

    /// `ptrauth`.
    #[track_caller]
    pub fn const_ptr_auth(&self, signed: PtrAuth) -> Result<Constant> {
        self.store.note_caller();
        let or_null = |pointer: Option<Constant>| match pointer {
            Some(pointer) => self.id(pointer),
            None => self.uniform_id(Uniform::Zero, Id::PTR),
        };
        let operands = [
            self.id(signed.pointer)?,
            self.int_id(32, signed.key.into())?,
            self.int_id(64, signed.discriminator)?,
            or_null(signed.address_discriminator)?,
            or_null(signed.deactivation_symbol)?,
        ];
        Ok(self.handle(self.ptr_auth_id(operands)?))
    }

    /// A global that has been replaced by some other constant has nothing left to wrap.
    pub(super) fn wrap_global(&self, tag: Tag, global: Id) -> Result<Id> {
        if self.node(global).tag() != Tag::Global {
            return Ok(global);
        }
        self.intern(tag, [self.type_id_of(global).word(), global.word()], NO_TAIL)
    }

    pub(super) fn ptr_auth_id(&self, operands: [Id; 5]) -> Result<Id> {
        let [pointer, _, _, address, symbol] = operands;
        let ty = self.type_id_of(pointer).word();
        self.intern_unless(Tag::PtrAuth, [ty], &operands.map(Id::word), move || {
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

    pub(super) fn ptr_auth_value(&self, node: Node<'_>) -> Option<PtrAuth> {
        let number = |at| self.int_value(node.id_at(at))?.to_u64();
        let unless_null = |at| {
            let id = node.id_at(at);
            let is_null = self.type_id_of(id) == Id::PTR && self.node(id).tag() == Tag::Null;
            (!is_null).then(|| self.handle(id))
        };
        Some(PtrAuth {
            pointer: self.handle(node.id_at(1)),
            key: number(2)? as u32,
            discriminator: number(3)?,
            address_discriminator: unless_null(4),
            deactivation_symbol: unless_null(5),
        })
    }
}
