//! `blockaddress`: a constant that names a block by its function and a label.
//!
//! A label, unlike a [`Block`], exists before the body does and outlasts it, so a table of block
//! addresses can be built first or on another thread. Writing a module checks that each label has
//! its block.

use ahash::AHashMap;

use super::{BodyView, FunctionBuilder, invalid, too_large};
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::body::{Block, BlockIndex, NameRef};
use crate::ir::escape::name_for_message;
use crate::ir::handles::{Constant, Global};
use crate::ir::node::BlockAddress;
use crate::limits::MAX_LOCAL_NAME_BYTES;
use crate::store::Id;

impl LlvmContext {
    /// The address of the block of `function` that has the given name, or was
    /// [given that label](FunctionBuilder::set_address_label).
    ///
    /// The body need not exist yet. Writing a module fails if by then it has no such block.
    #[track_caller]
    pub fn const_block_address(
        &self,
        function: Global,
        label: impl AsRef<[u8]>,
    ) -> Result<Constant> {
        self.store.note_caller();
        let (function, label) = (self.global_id(function)?, self.intern_name(label.as_ref())?);
        let address = BlockAddress { ty: self.type_id_of(function), function, label };
        Ok(self.handle(self.intern(address.key())?))
    }

    /// The error for writing a block address that no block answers to.
    #[cold]
    pub(crate) fn missing_block(&self, address: Id) -> Error {
        let BlockAddress { function, label, .. } = self.read(address).unwrap_or_default();
        let label = name_for_message("%", self.name(label));
        ErrorKind::MissingBlock { function: self.function_name(function), label }.into()
    }
}

/// The body's `address_labels`, indexed both ways.
#[derive(Default)]
pub(super) struct LabelIndex {
    blocks: AHashMap<Box<[u8]>, BlockIndex>,
    labels: AHashMap<BlockIndex, NameRef>,
}

impl FunctionBuilder<'_> {
    /// The address of a block of this body, for [`indirect_br`](Self::indirect_br).
    ///
    /// An unnamed block gets a name, as LLVM cannot read back every reference to a numbered one.
    /// Renaming the block later does not affect the constant.
    #[track_caller]
    pub fn block_address(&mut self, block: Block) -> Result<Constant> {
        let _caller = self.cx.store.caller_scope();
        self.attempt("block_address", |b| {
            let index = b.view().block_index(block)?;
            if index == b.body.data.first_block {
                return Err(invalid("the entry block has no address"));
            }
            let label = match b.label_index().labels.get(&index).copied() {
                Some(label) => b.body.data.names.get(label).to_vec(),
                None => b.label_by_name(index)?,
            };
            b.cx.const_block_address(b.view().function(), label)
        })
    }

    fn label_by_name(&mut self, block: BlockIndex) -> Result<Vec<u8>> {
        let mut name = self.body.data.names.get(self.body.data.block(block).name).to_vec();
        let mut suffix = block.position() as u64;
        while name.is_empty() || self.label_index().blocks.contains_key(&name[..]) {
            name = format!("target{suffix}").into_bytes();
            self.body.data.block_mut(block).name = self.add_name(&name)?;
            suffix += self.body.data.blocks.len() as u64;
        }
        self.add_label(block, &name)?;
        Ok(name)
    }

    /// Makes [`LlvmContext::const_block_address`] with this label mean `block`, whatever its name.
    pub fn set_address_label(&mut self, block: Block, label: impl AsRef<[u8]>) -> Result<()> {
        self.attempt("set_address_label", |b| {
            b.add_label(b.view().block_index(block)?, label.as_ref())
        })
    }

    fn add_label(&mut self, block: BlockIndex, label: &[u8]) -> Result<()> {
        if label.is_empty() || label.len() > MAX_LOCAL_NAME_BYTES {
            return Err(invalid(format!("a label must have 1 to {MAX_LOCAL_NAME_BYTES} bytes")));
        }
        match self.label_index().blocks.get(label) {
            Some(&owner) if owner == block => return Ok(()),
            Some(_) => return Err(invalid("another block has that label")),
            None => {}
        }
        let name = self.body.data.names.add(label).ok_or_else(too_large)?;
        self.label_index().add(label, name, block);
        self.body.data.address_labels.push((name, block));
        Ok(())
    }

    fn label_index(&mut self) -> &mut LabelIndex {
        let body = &self.body.data;
        self.labels.get_or_insert_with(|| {
            let mut index = Box::<LabelIndex>::default();
            for &(name, block) in &body.address_labels {
                index.add(body.names.get(name), name, block);
            }
            index
        })
    }
}

impl LabelIndex {
    fn add(&mut self, label: &[u8], name: NameRef, block: BlockIndex) {
        self.blocks.insert(label.into(), block);
        self.labels.entry(block).or_insert(name);
    }
}

impl<'a> BodyView<'a> {
    /// Each label that a block address may have, with the block that it means, in no set order.
    pub fn address_labels(self) -> impl Iterator<Item = (&'a [u8], Block)> {
        self.data.addressable_blocks().map(move |(label, block)| (label, self.block(block)))
    }
}
