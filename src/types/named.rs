//! Named structs, which start opaque, get their body once, and never merge.
//!
//! Names may clash in a context. Each module settles its own clashes when it is written.

use ahash::RandomState;
use hashbrown::HashSet;

use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::Type;
use crate::ir::node::{StructShape, distinct_name_key, struct_lookup_key};
use crate::store::{Id, Word, same_bytes};

impl LlvmContext {
    /// A new opaque struct. With an empty name it is written with a number.
    #[track_caller]
    pub fn named_struct(&self, name: impl AsRef<[u8]>) -> Result<Type> {
        self.store.note_caller();
        Ok(self.handle(self.opaque_struct(self.new_struct_name(name.as_ref())?)?))
    }

    /// A new struct that has its fields from the start. It is quicker to make, and to use, than one
    /// that gets them from [`Self::set_struct_body`].
    #[track_caller]
    pub fn named_struct_with_body(&self, name: impl AsRef<[u8]>, fields: &[Type]) -> Result<Type> {
        self.store.note_caller();
        let (name, fields) = (self.new_struct_name(name.as_ref())?, &*self.checked(fields)?);
        self.check_fields(fields)?;
        let opaque = self.opaque_structs_within(fields, false);
        if !opaque.is_empty() {
            self.records().embedded_structs.lock().extend(opaque);
        }

        Ok(self.handle(self.create(StructShape::named_key(name, fields, false))?))
    }

    /// The struct that `key` stands for in this context, made opaque on first use.
    ///
    /// Threads that race get the same struct. Each can then set the same body, and use it at once.
    #[track_caller]
    pub fn named_struct_by_key(
        &self,
        key: impl AsRef<[u8]>,
        name: impl AsRef<[u8]>,
    ) -> Result<Type> {
        self.store.note_caller();
        let (key, name) = (key.as_ref(), name.as_ref());
        // The key is often the name, and then one node serves as both.
        let create = |key_node| match same_bytes(key, name) {
            true => check_struct_name(name).and_then(|()| self.opaque_struct(key_node)),
            false => self.opaque_struct(self.new_struct_name(name)?),
        };
        let (id, _) = self.keyed(struct_lookup_key(key), create)?;
        Ok(self.handle(id))
    }

    /// Gives a named struct its fields. A different second body is an error, and so is a body that
    /// holds the struct itself by value.
    #[track_caller]
    pub fn set_struct_body(&self, ty: Type, fields: &[Type]) -> Result<()> {
        self.store.note_caller();
        self.set_body(self.id(ty)?, &self.checked(fields)?, false)
    }

    /// As [`Self::set_struct_body`], with no padding between the fields.
    #[track_caller]
    pub fn set_packed_struct_body(&self, ty: Type, fields: &[Type]) -> Result<()> {
        self.store.note_caller();
        self.set_body(self.id(ty)?, &self.checked(fields)?, true)
    }

    /// Nothing finds a struct by its name, so that is in no map.
    fn new_struct_name(&self, name: &[u8]) -> Result<Id> {
        check_struct_name(name)?;
        self.create(distinct_name_key(name))
    }

    #[inline]
    fn opaque_struct(&self, name: Id) -> Result<Id> {
        self.reserve(StructShape::opaque_key(name))
    }

    pub(crate) fn set_body(&self, ty: Id, fields: &[impl Word], is_packed: bool) -> Result<()> {
        let mut embedded = self.records().embedded_structs.lock();
        let Some(old @ StructShape { name: Some(name), .. }) = self.read(ty) else {
            return Err(self.unsuitable_type("a struct that is given a body", ty));
        };
        self.check_fields(fields)?;
        if let Some(old_fields) = old.fields {
            let is_same = old_fields.iter().copied().eq(fields.iter().map(|ty| ty.to_word()));
            return if is_same && old.is_packed == is_packed {
                Ok(())
            } else {
                Err(ErrorKind::StructRedefined { ty: self.type_name(ty) }.into())
            };
        }
        // Only a struct that another already holds can be reached through other named structs.
        let opaque = self.opaque_structs_within(fields, embedded.contains(&ty));
        if opaque.contains(&ty) {
            return Err(ErrorKind::RecursiveStruct { ty: self.type_name(ty) }.into());
        }
        self.fill(ty, StructShape::named_key(name, fields, is_packed))?;
        embedded.remove(&ty);
        embedded.extend(opaque);
        Ok(())
    }

    /// The opaque structs that `fields` hold by value.
    fn opaque_structs_within(&self, fields: &[impl Word], enter_named: bool) -> Vec<Id> {
        // `is_sized` may go through every named struct within, so only a search that would do so asks.
        let is_sized = |ty| if enter_named { self.is_sized(ty) } else { self.is_plainly_sized(ty) };
        let fields = fields.iter().map(|ty| Id::from_word(ty.to_word()));
        if fields.clone().all(is_sized) {
            return Vec::new();
        }
        let mut pending: Vec<Id> = fields.filter(|ty| ty.is_node()).collect();
        let mut seen = HashSet::<Id, RandomState>::default();
        let mut opaque = Vec::new();
        while let Some(ty) = pending.pop() {
            if !ty.is_node() || !seen.insert(ty) {
                continue;
            }
            if self.is_opaque_struct(ty) {
                opaque.push(ty);
            } else if !self.is_named_struct(ty) || enter_named && !self.is_known_complete(ty) {
                pending.extend(self.parts_by_value(ty).iter().map(|word| Id::from_word(*word)));
            }
        }
        opaque
    }
}

#[inline]
fn check_struct_name(name: &[u8]) -> Result<()> {
    memchr::memchr(0, name).map_or(Ok(()), |_| Err(ErrorKind::NulInStructName.into()))
}
