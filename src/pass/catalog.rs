//! The passes and groups of one registry at one moment. A shared catalog never changes.

use std::any::TypeId;

use ahash::RandomState;
use hashbrown::HashTable;

use super::{PassInfo, PassInfoRef};
use crate::{ErrorKind, Result};

/// Any fixed seed will do: the keys come from the program, not from its input. ahash's own random
/// seeds would also allocate memory that outlives a shutdown.
const HASHER: RandomState = RandomState::with_seeds(1, 2, 3, 4);

#[derive(Clone, Default)]
pub(super) struct Catalog {
    by_type: HashTable<(TypeId, PassInfoRef)>,
    by_argument: HashTable<(Outline, PassInfoRef)>,
    groups: Vec<(TypeId, &'static str)>,
}

/// An argument that is ready to be looked up, so that no lock need be held while it is hashed.
#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    text: &'a str,
    outline: Outline,
    hash: u64,
}

/// An argument's length and its first and last bytes. Most arguments have nothing between those, so
/// a look-up need not follow two pointers to the text.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Outline {
    length: usize,
    ends: [u64; 2],
}

impl<'a> Argument<'a> {
    #[inline(always)]
    pub(super) fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends = if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            [*first, *last].map(u64::from_le_bytes)
        } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            [*first, *last].map(|end| u32::from_le_bytes(end).into())
        } else {
            [bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0]
        };
        // One multiplication, where `HASHER` takes two in a row, and the lock waits for them.
        let product = u128::from(ends[0] ^ 0x9E37_79B9_7F4A_7C15)
            * u128::from(ends[1] ^ 0xBF58_476D_1CE4_E5B9);
        let hash = (product >> 64) as u64 ^ product as u64;
        Self { text, outline: Outline { length: bytes.len(), ends }, hash }
    }

    #[inline(always)]
    fn names(self, (outline, info): &(Outline, PassInfoRef)) -> bool {
        #[cold]
        #[inline(never)]
        fn has_argument(info: &PassInfo, text: &str) -> bool {
            info.argument() == text
        }
        *outline == self.outline
            && (outline.length <= size_of_val(&outline.ends) || has_argument(info, self.text))
    }
}

/// A registered [`AnalysisGroup`](super::AnalysisGroup) and its members.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GroupInfo {
    /// The group's name.
    pub name: &'static str,
    /// Every pass that implements it, sorted by argument.
    pub implementations: Vec<PassInfoRef>,
    /// The one that is run when no other is available.
    pub default: Option<PassInfoRef>,
}

impl Catalog {
    #[inline]
    pub(super) fn by_type(&self, pass: TypeId) -> Option<&PassInfoRef> {
        self.by_type.find(HASHER.hash_one(pass), |entry| entry.0 == pass).map(|entry| &entry.1)
    }

    #[inline(always)]
    pub(super) fn by_argument(&self, argument: Argument<'_>) -> Option<&PassInfoRef> {
        self.by_argument.find(argument.hash, |entry| argument.names(entry)).map(|entry| &entry.1)
    }

    pub(super) fn passes(&self) -> Vec<PassInfoRef> {
        let mut passes: Vec<_> = self.by_argument.iter().map(|entry| entry.1.clone()).collect();
        passes.sort_unstable_by(|a, b| a.argument().cmp(b.argument()));
        passes
    }

    pub(super) fn insert(&mut self, info: &PassInfoRef) -> Result<()> {
        self.check_new(info)?;
        let (pass, argument) = (info.pass_type(), Argument::new(info.argument()));
        let by_type = |entry: &(TypeId, _)| HASHER.hash_one(entry.0);
        self.by_type.insert_unique(HASHER.hash_one(pass), (pass, info.clone()), by_type);
        let by_argument = |entry: &(_, PassInfoRef)| Argument::new(entry.1.argument()).hash;
        self.by_argument.insert_unique(
            argument.hash,
            (argument.outline, info.clone()),
            by_argument,
        );
        Ok(())
    }

    pub(super) fn remove(&mut self, pass: TypeId) {
        self.by_argument.retain(|entry| entry.1.pass_type() != pass);
        self.by_type.retain(|entry| entry.0 != pass);
    }

    pub(super) fn has_group(&self, group: TypeId) -> bool {
        self.groups.iter().any(|entry| entry.0 == group)
    }

    pub(super) fn insert_group(&mut self, group: TypeId, name: &'static str) -> Result<()> {
        if let Some(entry) = self.groups.iter().find(|entry| entry.0 == group || entry.1 == name) {
            return Err(
                ErrorKind::DuplicatePass { new: name.into(), existing: entry.1.into() }.into()
            );
        }
        let position = self.groups.partition_point(|entry| entry.1 < name);
        self.groups.insert(position, (group, name));
        Ok(())
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = (TypeId, GroupInfo)> {
        self.groups.iter().map(|&(group, name)| {
            let mut implementations = self.passes();
            implementations.retain(|info| info.interface(group).is_some());
            (group, GroupInfo { name, implementations, default: self.default_of(group).cloned() })
        })
    }

    fn default_of(&self, group: TypeId) -> Option<&PassInfoRef> {
        let is_default = |info: &PassInfo| info.interface(group).is_some_and(|it| it.is_default());
        self.by_argument.iter().map(|entry| &entry.1).find(|info| is_default(info))
    }

    fn check_new(&self, info: &PassInfo) -> Result<()> {
        let new = info.argument();
        let invalid = |reason| Err(ErrorKind::InvalidPassInfo { pass: new.into(), reason }.into());
        if new.is_empty() || !new.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
            return invalid("its argument must be made of letters, digits, `-`, `_` and `.`");
        }
        if !info.is_analysis() && !info.interfaces().is_empty() {
            return invalid("only an analysis can implement a group");
        }
        if let Some(existing) =
            self.by_argument(Argument::new(new)).or_else(|| self.by_type(info.pass_type()))
        {
            let existing = existing.argument().into();
            return Err(ErrorKind::DuplicatePass { new: new.into(), existing }.into());
        }
        for interface in info.interfaces().iter().filter(|interface| interface.is_default()) {
            if let Some(existing) = self.default_of(interface.group) {
                let (group, existing) = (interface.name(), existing.argument().into());
                return Err(
                    ErrorKind::SecondDefaultPass { group, new: new.into(), existing }.into()
                );
            }
        }
        Ok(())
    }
}
