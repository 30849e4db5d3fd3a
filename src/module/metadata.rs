//! A module's named metadata, and the metadata attached to its globals.

use super::ModuleRef;
use crate::ir::module_flag::FLAGS;
use crate::ir::target::Origin;
use crate::store::Id;
use crate::verify::{
    check_debug_attachment, check_debug_list, check_named_operand, check_symbol_attachment,
};
use crate::{ErrorKind, Global, LlvmContext, Metadata, Result};

impl<'cx> ModuleRef<'cx> {
    /// Appends nodes to the list `!name`, which is added if there is none.
    #[track_caller]
    pub fn add_named_metadata(&self, name: impl AsRef<[u8]>, nodes: &[Metadata]) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        let name = self.cx.required_name_id("the name of named metadata", name.as_ref())?;
        let check = |&node| self.cx.metadata_node_id("an operand of named metadata", node);
        let nodes = nodes.iter().map(check).collect::<Result<Vec<_>>>()?;
        let mut data = self.lock()?;
        let (end, text) = (data.named_list(name).len(), self.cx.name(name));
        (end..)
            .zip(&nodes)
            .try_for_each(|(at, node)| check_named_operand(self.cx, text, at, *node))?;
        if data.header.target.origin != Origin::BeingRead {
            check_debug_list(self.cx, text, &nodes)?;
        }
        data.write_named_list(name, end, &nodes);
        Ok(())
    }

    /// A copy of the list `!name`; empty if there is none.
    pub fn named_metadata(&self, name: impl AsRef<[u8]>) -> Result<Vec<Metadata>> {
        let name = self.cx.find_name(name.as_ref()).unwrap_or_default();
        Ok(self.lock()?.named_list(name).iter().map(|&operand| self.cx.handle(operand)).collect())
    }

    /// Removes the list `!name`, and says whether there was one.
    pub fn remove_named_metadata(&self, name: impl AsRef<[u8]>) -> Result<bool> {
        let name = self.cx.find_name(name.as_ref()).unwrap_or_default();
        let mut data = self.lock()?;
        data.flag_index.take_if(|_| self.cx.name(name) == FLAGS);
        Ok(data.remove_named_list(name))
    }

    /// Attaches `!kind node` to a global, beside any of the same kind. An alias can have none.
    #[track_caller]
    pub fn add_attachment(
        &self,
        global: Global,
        kind: impl AsRef<[u8]>,
        node: Metadata,
    ) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.attach(global, kind.as_ref(), Some(node), false)
    }

    /// Removes a global's attachments of one kind, and attaches `node` in their place.
    #[track_caller]
    pub fn set_attachment(
        &self,
        global: Global,
        kind: impl AsRef<[u8]>,
        node: Option<Metadata>,
    ) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.attach(global, kind.as_ref(), node, true)
    }

    /// Each attachment's kind and node, in the order added.
    pub fn attachments(&self, global: Global) -> Result<Vec<(&'cx [u8], Metadata)>> {
        let (data, index) = self.lock_symbol(global)?;
        let attachments =
            data.symbol_at(index).rare.iter().flat_map(|rare| rare.attachments.iter());
        Ok(attachments.map(|(kind, node)| (self.cx.name(kind), self.cx.handle(node))).collect())
    }

    fn attach(
        &self,
        global: Global,
        kind: &[u8],
        node: Option<Metadata>,
        replaces: bool,
    ) -> Result<()> {
        let kind = self.cx.required_name_id("the kind of an attachment", kind)?;
        let node = node.map(|node| self.cx.metadata_node_id("an attachment", node)).transpose()?;
        let (mut data, index) = self.lock_symbol(global)?;
        if let Some(node) = node {
            let (symbol, kind) = (data.symbol_at(index), self.cx.name(kind));
            check_symbol_attachment(self.cx, symbol, kind, node)?;
            // A text's debug info may be broken, since it can still be stripped.
            if kind == b"dbg" && data.header.target.origin != Origin::BeingRead {
                check_debug_attachment(self.cx, symbol, node)?;
            }
        }
        let record = data.symbol_mut(index);
        if let Some(rare) = record.rare.as_mut().filter(|_| replaces) {
            rare.attachments.remove_kind(kind);
        }
        if let Some(node) = node {
            record.rare.get_or_insert_default().attachments.push(kind, node);
        }
        Ok(())
    }
}

impl LlvmContext {
    fn required_name_id(&self, what: &'static str, name: &[u8]) -> Result<Id> {
        if name.is_empty() {
            Err(ErrorKind::EmptyName { what }.into())
        } else {
            self.intern_name(name)
        }
    }

    fn metadata_node_id(&self, place: &'static str, node: Metadata) -> Result<Id> {
        let id = self.id(node)?;
        let is_node = id.is_node() && self.node(id).tag().is_metadata_node();
        if is_node { Ok(id) } else { Err(ErrorKind::NotAMetadataNode { place }.into()) }
    }
}
