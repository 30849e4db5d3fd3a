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
    by_argument: HashTable<(ArgumentKey, PassInfoRef)>,
    groups: Vec<(TypeId, &'static str)>,
}

/// An argument's length and its two ends. Most arguments have nothing between those, so a look-up
/// need not follow two pointers to the text.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ArgumentKey {
    length: usize,
    first: u64,
    last: u64,
}

impl ArgumentKey {
    /// The longest argument that its key holds whole.
    const WHOLE: usize = 16;

    #[inline]
    fn of(argument: &str) -> Self {
        let bytes = argument.as_bytes();
        let (first, last) = if let (Some(a), Some(b)) = (bytes.first_chunk(), bytes.last_chunk()) {
            (u64::from_le_bytes(*a), u64::from_le_bytes(*b))
        } else if let (Some(a), Some(b)) = (bytes.first_chunk(), bytes.last_chunk()) {
            (u32::from_le_bytes(*a).into(), u32::from_le_bytes(*b).into())
        } else {
            (bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
        };
        Self { length: bytes.len(), first, last }
    }

    /// One wide multiplication, folded. Its masks are not UTF-8, so neither factor is zero.
    #[inline]
    fn hash(self) -> u64 {
        let first = u128::from(self.first ^ 0xFF51_AFD7_ED55_8CCD);
        let product = first * u128::from(self.last ^ 0xFF37_79B9_7F4A_7C15);
        product as u64 ^ (product >> 64) as u64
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

    #[inline]
    pub(super) fn by_argument(&self, argument: &str) -> Option<&PassInfoRef> {
        let key = ArgumentKey::of(argument);
        let is_wanted = |(other, info): &(ArgumentKey, PassInfoRef)| {
            *other == key && (key.length <= ArgumentKey::WHOLE || info.argument() == argument)
        };
        self.by_argument.find(key.hash(), is_wanted).map(|entry| &entry.1)
    }

    pub(super) fn passes(&self) -> Vec<PassInfoRef> {
        let mut passes: Vec<_> = self.by_argument.iter().map(|entry| entry.1.clone()).collect();
        passes.sort_unstable_by(|a, b| a.argument().cmp(b.argument()));
        passes
    }

    pub(super) fn insert(&mut self, info: &PassInfoRef) -> Result<()> {
        self.check_new(info)?;
        let (pass, argument) = (info.pass_type(), ArgumentKey::of(info.argument()));
        let by_type = |entry: &(TypeId, _)| HASHER.hash_one(entry.0);
        self.by_type.insert_unique(HASHER.hash_one(pass), (pass, info.clone()), by_type);
        self.by_argument.insert_unique(argument.hash(), (argument, info.clone()), |it| it.0.hash());
        Ok(())
    }

    pub(super) fn remove(&mut self, argument: &str) -> Option<PassInfoRef> {
        let info = self.by_argument(argument)?.clone();
        self.by_argument.retain(|entry| entry.1.pass_type() != info.pass_type());
        self.by_type.retain(|entry| entry.0 != info.pass_type());
        Some(info)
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
        if let Some(existing) = self.by_argument(new).or_else(|| self.by_type(info.pass_type())) {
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
