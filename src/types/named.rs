//! Named structs, which start opaque, get their body once, and never merge.
//!
//! Names may clash in a context. Each module settles its own clashes when it is written.

use ahash::RandomState;
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{OPAQUE, PACKED};
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::handles::Type;
use crate::ir::tag::Tag;
use crate::store::{Id, Uniquing, Word, Words};

impl LlvmContext {
    /// A new opaque struct. With an empty name it is written with a number.
    #[track_caller]
    pub fn named_struct(&self, name: impl AsRef<[u8]>) -> Result<Type> {
        self.store.note_caller();
        Ok(self.handle(self.opaque_struct(name.as_ref())?))
    }

    /// A new struct that has its fields from the start. It is quicker to make, and to use, than one
    /// that gets them from [`Self::set_struct_body`].
    #[track_caller]
    pub fn named_struct_with_body(&self, name: impl AsRef<[u8]>, fields: &[Type]) -> Result<Type> {
        self.store.note_caller();
        let (name, fields) = (self.struct_name(name.as_ref())?, &*self.checked(fields)?);
        self.check_fields(fields)?;
        let opaque = self.opaque_structs_within(fields, false);
        if !opaque.is_empty() {
            self.records().embedded_structs.lock().extend(opaque);
        }
        let class = Tag::StructType.class().distinct();
        Ok(self.handle(self.store.create(Words { class, head: [name.word(), 0], tail: fields })?))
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
        let name = name.as_ref();
        let (id, _) = self
            .records()
            .keyed_structs
            .get_or_create(key.as_ref(), || self.opaque_struct(name))?;
        Ok(self.handle(id))
    }

    /// Gives a named struct its fields. A different second body is an error, and so is a body that
    /// holds the struct itself by value.
    #[track_caller]
    pub fn set_struct_body(&self, ty: Type, fields: &[Type]) -> Result<()> {
        self.store.note_caller();
        self.set_body(self.id(ty)?, &self.checked(fields)?, 0)
    }

    /// As [`Self::set_struct_body`], with no padding between the fields.
    #[track_caller]
    pub fn set_packed_struct_body(&self, ty: Type, fields: &[Type]) -> Result<()> {
        self.store.note_caller();
        self.set_body(self.id(ty)?, &self.checked(fields)?, PACKED)
    }

    fn struct_name(&self, name: &[u8]) -> Result<Id> {
        match memchr::memchr(0, name) {
            Some(_) => Err(ErrorKind::NulInStructName.into()),
            None => self.intern_name(name),
        }
    }

    fn opaque_struct(&self, name: &[u8]) -> Result<Id> {
        self.reserve(Tag::StructType, &[self.struct_name(name)?.word(), OPAQUE])
    }

    pub(crate) fn set_body(&self, ty: Id, fields: &[impl Word], flags: u32) -> Result<()> {
        let mut embedded = self.records().embedded_structs.lock();
        let Some(node) = self.type_node(ty, Tag::StructType).filter(|node| node.is_distinct())
        else {
            return Err(self.unsuitable_type("a struct that is given a body", ty));
        };
        self.check_fields(fields)?;
        let mut body = SmallVec::<[u32; 16]>::from_slice(&[node.word_at(0), flags]);
        body.extend(fields.iter().map(|ty| ty.to_word()));
        if node.word_at(1) & OPAQUE == 0 {
            return if node.words() == &body[..] {
                Ok(())
            } else {
                Err(ErrorKind::StructRedefined { ty: self.type_name(ty) }.into())
            };
        }
        // Only a struct that another already holds can be reached through other named structs.
        let opaque = self.opaque_structs_within(&body[2..], embedded.contains(&ty));
        if opaque.contains(&ty) {
            return Err(ErrorKind::RecursiveStruct { ty: self.type_name(ty) }.into());
        }
        self.fill(ty, Tag::StructType, &body, Uniquing::Distinct)?;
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
