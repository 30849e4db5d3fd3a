//! Names of values and blocks. They are taken as given, and made unique when the body is finished.

use ahash::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{FunctionBuilder, invalid, too_large};
use crate::error::Result;
use crate::ir::body::{NamePool, NameRef, OperandKind, Place, Value};
use crate::limits::MAX_LOCAL_NAME_BYTES;
use crate::store::Id;

impl FunctionBuilder<'_> {
    /// Names an argument, a block or the result of an instruction. The empty name removes one.
    ///
    /// Of several with one name, all but the first get a number appended on finishing.
    #[inline]
    pub fn set_name(&mut self, value: impl Into<Value>, name: impl AsRef<[u8]>) -> Result<()> {
        let (value, name) = (value.into(), name.as_ref());
        self.attempt("set_name", |b| b.rename(value, name))
    }

    fn rename(&mut self, value: Value, name: &[u8]) -> Result<()> {
        let (operand, ty) = self.view().typed_operand(value)?;
        match operand.kind() {
            OperandKind::Block(block) => {
                self.body.data.block_mut(block).name = self.add_name(name)?
            }
            OperandKind::Instruction(_) if ty == Id::VOID && !name.is_empty() => {
                return Err(invalid("an instruction of type void cannot have a name"));
            }
            OperandKind::Instruction(index) => {
                self.body.data.value_mut(index).name = self.add_name(name)?;
            }
            OperandKind::Argument(index) => {
                self.body.data.value_mut(index).name = self.add_name(name)?;
            }
            OperandKind::Constant(_) | OperandKind::Metadata(_) => {
                return Err(invalid("a constant or metadata cannot have a local name"));
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn add_name(&mut self, name: &[u8]) -> Result<NameRef> {
        if name.len() > MAX_LOCAL_NAME_BYTES {
            return Err(super::past_limit("bytes in a local name", MAX_LOCAL_NAME_BYTES));
        }
        if name.iter().fold(false, |found, &byte| found | (byte == 0)) {
            return Err(invalid("a name cannot hold a NUL byte"));
        }
        self.new_names += usize::from(!name.is_empty());
        self.body.data.names.add(name).ok_or_else(too_large)
    }

    /// Blocks go first, since a `blockaddress` may know a block by its name.
    pub(super) fn make_names_unique(&mut self) -> Result<()> {
        if self.new_names == 0 {
            return Ok(());
        }
        let body = &mut self.body.data;
        let blocks = body.blocks.iter_mut().filter(|block| !block.is_erased);
        let values = body.values.iter_mut().filter(|value| {
            value.name != NameRef::NONE
                && (value.place.block().is_some() || value.place == Place::ARGUMENT)
        });
        let names = blocks.map(|block| &mut block.name).chain(values.map(|value| &mut value.name));

        let mut taken = TakenNames::new(self.new_names);
        let repeats =
            names.filter(|name| **name != NameRef::NONE && !taken.take(&body.names, **name));
        let repeats: Vec<_> = repeats.collect();
        let (mut suffix, mut digits, mut candidate) = (0u64, itoa::Buffer::new(), Vec::new());
        for name in repeats {
            let stem = *name;
            loop {
                suffix += 1;
                let digits = digits.format(suffix).as_bytes();
                candidate.clear();
                candidate.extend_from_slice(body.names.get(stem));
                candidate.truncate(MAX_LOCAL_NAME_BYTES - digits.len());
                candidate.extend_from_slice(digits);
                *name = body.names.add(&candidate).ok_or_else(too_large)?;
                if taken.take(&body.names, *name) {
                    break;
                }
            }
        }
        Ok(())
    }
}

struct TakenNames {
    table: HashTable<NameRef>,
    hasher: RandomState,
}

impl TakenNames {
    fn new(capacity: usize) -> Self {
        Self { table: HashTable::with_capacity(capacity), hasher: RandomState::new() }
    }

    /// Takes a name, unless its spelling is taken already.
    #[inline]
    fn take(&mut self, pool: &NamePool, name: NameRef) -> bool {
        let hash = |name: &NameRef| self.hasher.hash_one(pool.get(*name));
        match self.table.entry(hash(&name), |other| pool.get(*other) == pool.get(name), hash) {
            Entry::Occupied(_) => false,
            Entry::Vacant(entry) => {
                entry.insert(name);
                true
            }
        }
    }
}
