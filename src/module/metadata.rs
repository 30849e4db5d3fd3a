//! A module's named metadata and flags, and the metadata attached to its globals.

use super::ModuleRef;
use super::check::invalid_symbol;
use crate::ir::module::{ModuleData, NamedMetadata};
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::{CodeModel, ErrorKind, Global, LlvmContext, Metadata, Result, SymbolKind};

/// The named metadata that holds the module flags.
pub(crate) const FLAGS: &[u8] = b"llvm.module.flags";

/// What the linker does when two modules have the same flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlagBehavior {
    /// Fails if the values differ.
    Error = 1,
    /// Warns if they differ, and keeps the first.
    Warning,
    /// The value is a pair, and the linked module must have that flag with that value.
    Require,
    /// This value wins.
    Override,
    /// Joins two tuples.
    Append,
    /// Joins two tuples, dropping repeats.
    AppendUnique,
    /// Keeps the greater integer.
    Max,
    /// Keeps the smaller integer.
    Min,
}

/// How far position-independent code may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PicLevel {
    /// `-fpic` or `-fpie`.
    Small = 1,
    /// `-fPIC` or `-fPIE`.
    Big,
}

impl<'cx> ModuleRef<'cx> {
    /// Appends nodes to the list `!name`, which is added if there is none.
    #[track_caller]
    pub fn add_named_metadata(&self, name: impl AsRef<[u8]>, nodes: &[Metadata]) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        let name = self.cx.required_name_id("the name of named metadata", name.as_ref())?;
        let check = |&node| self.cx.metadata_node_id("an operand of named metadata", node);
        let nodes = nodes.iter().map(check).collect::<Result<Vec<_>>>()?;
        list_mut(&mut *self.lock()?, name).extend(nodes);
        Ok(())
    }

    /// A copy of the list `!name`; empty if there is none.
    #[track_caller]
    pub fn named_metadata(&self, name: impl AsRef<[u8]>) -> Result<Vec<Metadata>> {
        let _caller = self.cx.store.caller_scope();
        let name = self.cx.intern_name(name.as_ref())?;
        let data = self.lock()?;
        let operands = data.named_metadata.get(&name).into_iter().flat_map(|list| &list.operands);
        Ok(operands.map(|&operand| self.cx.handle(operand)).collect())
    }

    /// Removes the list `!name`, and says whether there was one.
    #[track_caller]
    pub fn remove_named_metadata(&self, name: impl AsRef<[u8]>) -> Result<bool> {
        let _caller = self.cx.store.caller_scope();
        let name = self.cx.intern_name(name.as_ref())?;
        Ok(self.lock()?.named_metadata.remove(&name).is_some())
    }

    /// Sets a module flag, in place of any with the same key. [`FlagBehavior::Require`] flags may
    /// share a key, and so neither replace nor are replaced.
    ///
    /// ```
    /// use llvm_context::{FlagBehavior, LlvmContext};
    ///
    /// let cx = LlvmContext::new();
    /// let module = cx.module(cx.add_module("demo"))?;
    /// let five = cx.const_int(cx.i32_type(), 5)?;
    /// module.set_flag(FlagBehavior::Max, "Dwarf Version", five)?;
    /// assert_eq!(module.flag("Dwarf Version")?, Some(five.into()));
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn set_flag(
        &self,
        behavior: FlagBehavior,
        key: impl AsRef<[u8]>,
        value: impl Into<Metadata>,
    ) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        let (cx, key) = (self.cx, key.as_ref());
        let number = cx.const_int(cx.i32_type(), behavior as u32)?;
        let flag = cx.id(cx.md_tuple(&[number.into(), cx.md_string(key)?, value.into()])?)?;
        let name = cx.intern_name(FLAGS)?;
        let mut data = self.lock()?;
        let flags = list_mut(&mut data, name);
        let is_superseded = |old: Id| match behavior {
            FlagBehavior::Require => cx.current_id(old) == flag,
            _ => cx.flag_value(old, key).is_some(),
        };
        match flags.iter_mut().find(|old| is_superseded(**old)) {
            Some(old) => *old = flag,
            None => flags.push(flag),
        }
        Ok(())
    }

    /// The value of a module flag.
    #[track_caller]
    pub fn flag(&self, key: impl AsRef<[u8]>) -> Result<Option<Metadata>> {
        let _caller = self.cx.store.caller_scope();
        let (key, name) = (key.as_ref(), self.cx.intern_name(FLAGS)?);
        let data = self.lock()?;
        let mut flags = data.named_metadata.get(&name).into_iter().flat_map(|list| &list.operands);
        let value = flags.find_map(|&flag| self.cx.flag_value(flag, key));
        Ok(value.and_then(|value| self.cx.handle(value)))
    }

    /// Marks the code as position-independent.
    #[track_caller]
    pub fn set_pic_level(&self, level: PicLevel) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.set_number_flag(FlagBehavior::Min, "PIC Level", level as u32)
    }

    /// Marks the code as part of a position-independent executable.
    #[track_caller]
    pub fn set_pie_level(&self, level: PicLevel) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.set_number_flag(FlagBehavior::Max, "PIE Level", level as u32)
    }

    /// Sets the code model of the whole module.
    #[track_caller]
    pub fn set_code_model(&self, model: CodeModel) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.set_number_flag(FlagBehavior::Error, "Code Model", model as u32)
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
        let (mut data, index) = self.lock_symbol(global)?;
        let attachments = data.symbol_mut(index).attachments().iter();
        Ok(attachments.map(|&(kind, node)| (self.cx.name(kind), self.cx.handle(node))).collect())
    }

    fn set_number_flag(&self, behavior: FlagBehavior, key: &str, value: u32) -> Result<()> {
        self.set_flag(behavior, key, self.cx.const_int(self.cx.i32_type(), value)?)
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
        let record = data.symbol_mut(index);
        if node.is_some() && record.traits.kind == SymbolKind::Alias {
            return Err(invalid_symbol(self.cx.name(record.name), "an alias cannot have metadata"));
        }
        if let Some(rare) = record.rare.as_mut().filter(|_| replaces) {
            rare.attachments.retain(|(old, _)| *old != kind);
        }
        if let Some(node) = node {
            record.rare.get_or_insert_default().attachments.push((kind, node));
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

    /// The key of a well-formed flag.
    pub(crate) fn flag_key(&self, flag: Id) -> Option<&[u8]> {
        let node = self.node(flag);
        let key = self.node(node.id_at(1));
        (node.tag() == Tag::Tuple && key.tag() == Tag::String).then(|| key.bytes())
    }

    /// The value of `flag`, if it has the key `key` and is not a requirement.
    fn flag_value(&self, flag: Id, key: &[u8]) -> Option<Id> {
        let node = self.node(flag);
        let is_requirement =
            node.id_at(0).as_small_int() == Some((32, FlagBehavior::Require as i64));
        (self.flag_key(flag)? == key && !is_requirement).then(|| node.id_at(2))
    }
}

fn list_mut(data: &mut ModuleData, name: Id) -> &mut Vec<Id> {
    let rank = data.next_rank();
    &mut data
        .named_metadata
        .entry(name)
        .or_insert(NamedMetadata { rank, operands: Vec::new() })
        .operands
}
