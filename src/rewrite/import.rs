//! Copying values from another context.
//!
//! Canonical forms do not depend on ids, so a node is copied word for word with its operands
//! translated. What can close a cycle is made empty first and filled later: named structs, modules
//! with their globals, and metadata nodes, which go through a draft. Nothing recurses.

use std::fmt;

use ahash::AHashMap;
use smallvec::SmallVec;

use crate::ir::module::ModuleData;
use crate::ir::node::{GlobalNode, Placeholder, StructShape};
use crate::ir::tag::Tag;
use crate::metadata::draft::DraftGraph;
use crate::store::{Id, Uniquing};
use crate::{ErrorKind, Global, Handle, LlvmContext, Result};

/// Copies values from one context to another, and remembers what each became: two values that share
/// a named struct, a distinct node or a module still do so afterwards. From [`LlvmContext::importer`].
pub struct Importer<'a> {
    source: &'a LlvmContext,
    target: &'a LlvmContext,
    copies: AHashMap<Id, Id>,
    has_mapped_globals: bool,
    /// The keys that the call under way has added to `copies`.
    added: Vec<Id>,
    /// Named structs of the source whose copies are still opaque.
    empty_structs: Vec<Id>,
    /// The copies of modules that are still empty, each with the source's content.
    empty_modules: Vec<(Id, ModuleData)>,
}

impl LlvmContext {
    /// Copies a type, a constant, metadata, attributes or a whole module from `source`, with all
    /// that it refers to. A global brings its module with it.
    ///
    /// Each call makes its own named structs, distinct nodes and modules. To share them among
    /// several values, use one [`importer`](Self::importer).
    ///
    /// ```
    /// use llvm_context::LlvmContext;
    ///
    /// let (source, cx) = (LlvmContext::new(), LlvmContext::new());
    /// let copy = cx.import(&source, source.const_bytes("hello")?)?;
    /// drop(source);
    /// assert_eq!(copy, cx.const_bytes("hello")?);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn import<H: Handle>(&self, source: &LlvmContext, value: H) -> Result<H> {
        self.importer(source).import(value)
    }

    /// Starts copying several values from `source`.
    pub fn importer<'a>(&'a self, source: &'a LlvmContext) -> Importer<'a> {
        let (copies, has_mapped_globals, added, empty_structs, empty_modules) = Default::default();
        Importer {
            source,
            target: self,
            copies,
            has_mapped_globals,
            added,
            empty_structs,
            empty_modules,
        }
    }
}

impl Importer<'_> {
    /// The copy of `value`. If this fails, no module is left half copied.
    #[track_caller]
    pub fn import<H: Handle>(&mut self, value: H) -> Result<H> {
        let _caller = self.target.store.caller_scope();
        let id = self.source.id(value)?;
        let copy = self.copy(id).and_then(|copy| self.fill_all().map(|()| copy));
        if copy.is_err() {
            self.undo();
        }
        self.added.clear();
        Ok(self.target.handle(copy?))
    }

    /// Has `target`, a global of the importing context, stand for `source` in all that is imported
    /// from now on, so that a constant can be copied without its module.
    pub fn map_global(&mut self, source: Global, target: Global) -> Result<()> {
        let (source, target) = (self.source.global_id(source)?, self.target.global_id(target)?);
        let (expected, found) = (self.source.type_id_of(source), self.target.type_id_of(target));
        if expected != found {
            return Err(self.target.type_mismatch("the global", expected, found));
        }
        self.copies.insert(source, target);
        self.has_mapped_globals = true;
        Ok(())
    }

    fn undo(&mut self) {
        (self.empty_structs, self.empty_modules) = Default::default();
        for id in &self.added {
            if let Some(copy) = self.copies.remove(id) {
                self.target.records().modules.remove(&self.target.store, copy);
            }
        }
    }

    fn known(&self, id: Id) -> Option<Id> {
        if id.is_node() { self.copies.get(&id).copied() } else { Some(id) }
    }

    fn remember(&mut self, id: Id, copy: Id) {
        self.copies.insert(id, copy);
        self.added.push(id);
    }

    fn copy(&mut self, id: Id) -> Result<Id> {
        let id = self.source.current_id(id);
        match self.known(id) {
            Some(copy) => Ok(copy),
            None if self.source.node(id).tag().is_metadata_node() => self.copy_metadata(id),
            None => self.copy_acyclic(id),
        }
    }

    /// Copies operands before their users.
    fn copy_acyclic(&mut self, root: Id) -> Result<Id> {
        let mut pending: SmallVec<Id, 16> = SmallVec::from([root]);
        while let Some(&id) = pending.last() {
            let (node, height) = (self.source.node(id), pending.len());
            if self.known(id).is_some() {
                // Another user had it copied meanwhile.
            } else if node.tag() == Tag::Module {
                self.start_module(id)?;
            } else if let Some(GlobalNode { module, .. }) = node.read() {
                if self.known(module).is_none() {
                    self.start_module(module)?;
                }
                self.known(id).ok_or(ErrorKind::ErasedGlobal)?;
            } else if let Some(name) = self.source.struct_name(id) {
                let copy = self.target.named_struct(name)?;
                self.remember(id, self.target.id(copy)?);
                self.empty_structs.push(id);
            } else {
                let operands = node.references().map(|(_, operand)| operand);
                pending.extend(operands.filter(|operand| self.known(*operand).is_none()));
                if pending.len() > height {
                    continue;
                }
                let copy = self.intern_translated(id)?;
                self.remember(id, copy);
            }
            pending.pop();
        }
        Ok(self.copies[&root])
    }

    /// The operands of `id` have been copied.
    fn intern_translated(&mut self, id: Id) -> Result<Id> {
        let node = self.source.node(id);
        let mut copy = node.copy();
        for (position, operand) in node.references() {
            copy.set_reference(position, self.known(operand).unwrap_or_default());
        }
        // Two globals may have been mapped to one, which can change the form of their users.
        if self.has_mapped_globals && node.tag().kind().can_hold_address() {
            self.fill_structs()?;
            return self.target.rebuild_constant(&copy);
        }
        Ok(copy.intern(&self.target.store)?)
    }

    fn copy_metadata(&mut self, root: Id) -> Result<Id> {
        let (source, mut draft) = (self.source, DraftGraph::default());
        let (mut nodes, mut slots) = (vec![root], AHashMap::from([(root, draft.declare())]));
        let mut forward = Vec::new();
        let mut slot = 0;
        while let Some(node) = nodes.get(slot as usize).map(|id| source.node(*id)) {
            forward.clear();
            let mut content = node.copy();
            let words = content.draft_words();
            for (position, operand) in node.references() {
                words[position] = match self.known(operand) {
                    Some(copy) => copy.word(),
                    None if source.node(operand).tag().is_metadata_node() => {
                        forward.push(position as u32);
                        1 + *slots.entry(operand).or_insert_with(|| {
                            nodes.push(operand);
                            draft.declare()
                        })
                    }
                    None => self.copy_acyclic(operand)?.word(),
                };
            }
            let uniquing = if node.is_distinct() { Uniquing::Distinct } else { Uniquing::Uniqued };
            if let Some(Placeholder { label }) = node.read() {
                let label = self.known(label).unwrap_or_default();
                draft.define_as(slot, self.target.reserve(Placeholder { label }.key())?);
            } else {
                draft.define(self.target, slot, node.tag(), words, &forward, uniquing)?;
            }
            slot += 1;
        }
        draft.commit(self.target)?;
        for (slot, id) in (0..).zip(nodes) {
            self.remember(id, draft.built(slot).unwrap_or_default());
        }
        Ok(self.copies[&root])
    }

    /// Makes the module's copy and the nodes of its globals, which keep their indexes.
    fn start_module(&mut self, id: Id) -> Result<()> {
        let content = self.source.module_by_id(id)?.lock()?.clone();
        let copy = self.target.id(self.target.add_module(self.source.name(content.header.name)))?;
        self.remember(id, copy);
        for (index, record) in content.symbols() {
            if self.known(record.global).is_some() {
                let reason = "a module cannot be imported once one of its globals is mapped".into();
                return Err(ErrorKind::InvalidImport { reason }.into());
            }
            let node =
                GlobalNode { ty: self.source.type_id_of(record.global), module: copy, index };
            let global = self.target.create(node.key())?;
            self.remember(record.global, global);
        }
        self.empty_modules.push((copy, content));
        Ok(())
    }

    fn fill_all(&mut self) -> Result<()> {
        while let Some((copy, content)) = self.empty_modules.pop() {
            self.fill_module(copy, content)?;
        }
        self.fill_structs()
    }

    fn fill_structs(&mut self) -> Result<()> {
        while let Some(ty) = self.empty_structs.pop() {
            self.fill_struct(ty)?;
        }
        Ok(())
    }

    fn fill_struct(&mut self, ty: Id) -> Result<()> {
        let source = self.source;
        let Some(StructShape { fields: Some(fields), is_packed, .. }) = source.read(ty) else {
            return Ok(());
        };
        let copy_field = |field: &u32| self.copy(Id::from_word(*field)).map(Id::word);
        let fields = fields.iter().map(copy_field).collect::<Result<Vec<_>>>()?;
        self.target.set_body(self.copies[&ty], &fields, is_packed)
    }

    fn fill_module(&mut self, copy: Id, mut content: ModuleData) -> Result<()> {
        let mut result = Ok(());
        content.visit_references(&mut |id| match self.copy(*id) {
            Ok(copy) => *id = copy,
            Err(error) => result = Err(error),
        });
        result?;
        self.target.module_by_id(copy)?.lock()?.adopt(&self.target.store, content);
        Ok(())
    }
}

impl fmt::Debug for Importer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Importer").field("copied", &self.copies.len()).finish_non_exhaustive()
    }
}
