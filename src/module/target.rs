//! A module's triple and data layout.
//!
//! The layout is the one that was set, or else the triple's, or else the host's. Once something has
//! relied on it, it can change only to one that gives the same answers.

use super::{ModuleRef, Symbol};
use crate::context::presets;
use crate::ir::debug::DebugNeeds;
use crate::ir::module::{ModuleData, SymbolKind};
use crate::ir::target::{Origin, Target, TargetChoice};
use crate::store::Id;
use crate::{DataLayout, Error, ErrorKind, Result};

impl<'cx> ModuleRef<'cx> {
    /// The target triple; empty if unset.
    pub fn triple(&self) -> Result<&'cx [u8]> {
        self.header_text(|header| header.target.choice.triple)
    }

    /// Sets the target triple. Unless a data layout is set, the module has the triple's.
    ///
    /// Fails if that changes a [layout](Self::layout) that something has depended on, or the
    /// defaults that a [debug unit](Self::add_debug_info) has taken.
    #[track_caller]
    pub fn set_triple(&self, triple: impl AsRef<[u8]>) -> Result<()> {
        self.cx.store.note_caller();
        self.set_triple_with(triple.as_ref(), presets::for_triple(triple.as_ref()))
    }

    pub(crate) fn set_triple_with(&self, text: &[u8], preset: Option<&'static str>) -> Result<()> {
        let triple = self.cx.optional_name_id(text)?;
        self.retarget(|choice| TargetChoice { triple, preset, ..choice })
    }

    /// The data layout string that the module's output states: the one that was set, or else the
    /// triple's, or else the host's if something has depended on it. Otherwise it is empty.
    pub fn data_layout(&self) -> Result<&'cx [u8]> {
        Ok(self.cx.stated_layout(&self.lock()?.header.target))
    }

    /// Sets the data layout string, which must be well formed. An empty one unsets it.
    ///
    /// Fails if that changes a [layout](Self::layout) that something has depended on.
    #[track_caller]
    pub fn set_data_layout(&self, layout: impl AsRef<[u8]>) -> Result<()> {
        self.cx.store.note_caller();
        self.cx.parsed_layout(layout.as_ref())?;
        let data_layout = self.cx.optional_name_id(layout.as_ref())?;
        self.retarget(|choice| TargetChoice { data_layout, ..choice })
    }

    /// The layout that sizes, default alignments, debug info and folds follow: the one that was
    /// set, or else the triple's, or else the host's. A triple that has no preset is an error.
    ///
    /// The caller is taken to depend on it. From now on the output states it, and it can change
    /// only to a layout with the same sizes, alignments, byte order and address spaces.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let module = cx.module(cx.add_module("demo"))?;
    /// module.set_triple("wasm32-unknown-unknown")?;
    /// assert_eq!(module.layout()?.alloc_size(&cx, cx.ptr_type())?, 4);
    /// assert!(module.set_triple("wasm64-unknown-unknown").is_err());
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn layout(&self) -> Result<DataLayout> {
        self.rely_on_layout(&mut self.lock()?.header.target)
    }

    /// As [`Self::layout`], for a pass that can leave things as they are. Text that names no
    /// target may yet be compiled for any, so it has no layout.
    pub(crate) fn layout_for_folding(&self) -> Option<DataLayout> {
        let target = &mut self.lock().ok()?.header.target;
        if target.origin != Origin::Api && self.cx.stated_layout(target).is_empty() {
            return None;
        }
        self.rely_on_layout(target).ok()
    }

    /// As [`Self::layout`], for the default alignment of `ty`. Gives `None` while text that has no
    /// layout is being read, which LLVM's generic one then serves.
    pub(crate) fn layout_for_aligning(&self, ty: Id) -> Result<Option<DataLayout>> {
        let target = &mut self.lock()?.header.target;
        if target.origin == Origin::BeingRead && self.cx.layout_text(target).is_none() {
            target.guessed_types.insert(ty);
            return Ok(None);
        }
        self.rely_on_layout(target).map(Some)
    }

    /// Where an `alloca` goes by default. This is no size, so an unknown target has LLVM's 0.
    pub(crate) fn rely_on_alloca_address_space(&self) -> Result<u32> {
        let target = &mut self.lock()?.header.target;
        target.has_default_alloca = true;
        Ok(target.choice.alloca_address_space)
    }

    /// The layout, or LLVM's generic one if none is known. It may still change.
    pub(crate) fn provisional_layout(&self) -> Result<DataLayout> {
        let text = self.cx.layout_text(&self.lock()?.header.target);
        self.cx.parsed_layout(text.unwrap_or_default())
    }

    /// Readies the module for a body that has relied on the layout of `function`'s module.
    pub(crate) fn share_layout_with(&self, function: Id) -> Result<()> {
        let home = self.cx.home_of(self.cx.handle(function)).and_then(|home| home.layout());
        let layout = self.layout()?;
        match home {
            Ok(home) if !home.measures_like(&layout) => {
                let dependent = "a body from another module".into();
                Err(layout_in_use(dependent, home.as_str().as_bytes(), Some(&layout)))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn set_origin(&self, origin: Origin) -> Result<()> {
        self.lock()?.header.target.origin = origin;
        Ok(())
    }

    /// Holds the triple, and any later one, to what a debug unit needs of it.
    pub(crate) fn rely_on_debug_defaults(&self, needs: DebugNeeds) -> Result<()> {
        let target = &mut self.lock()?.header.target;
        check_debug_needs(needs, self.cx.name(target.choice.triple))?;
        target.debug_needs = target.debug_needs.join(needs);
        Ok(())
    }

    fn rely_on_layout(&self, target: &mut Target) -> Result<DataLayout> {
        let Some(text) = self.cx.layout_text(target) else {
            return Err(match self.cx.name(target.choice.triple) {
                [] => presets::missing(std::env::consts::ARCH.as_bytes()),
                triple => presets::missing(triple),
            });
        };
        target.is_relied_on = true;
        self.cx.parsed_layout(text)
    }

    /// Changes nothing if it fails.
    fn retarget(&self, change: impl FnOnce(TargetChoice) -> TargetChoice) -> Result<()> {
        let (cx, mut data) = (self.cx, self.lock()?);
        let old = &data.header.target;
        let mut new =
            Target { choice: change(old.choice), origin: old.origin, ..Target::default() };
        let layout = cx.layout_text(&new).map(|text| cx.parsed_layout(text)).transpose()?;
        let space = |of: fn(&DataLayout) -> u32| layout.as_ref().map_or(0, of);
        new.choice.alloca_address_space = space(DataLayout::alloca_address_space);
        new.choice.program_address_space = space(DataLayout::program_address_space);
        new.choice.globals_address_space = space(DataLayout::globals_address_space);
        if let Some(dependent) = self.dependent(&data, new.choice, layout.as_ref())? {
            return Err(layout_in_use(dependent, cx.stated_layout(old), layout.as_ref()));
        }
        check_debug_needs(old.debug_needs, cx.name(new.choice.triple))?;
        data.header.target.choice = new.choice;
        Ok(())
    }

    /// Describes what would be wrong under `layout`, the layout of `choice`.
    fn dependent(
        &self,
        data: &ModuleData,
        choice: TargetChoice,
        layout: Option<&DataLayout>,
    ) -> Result<Option<String>> {
        let (cx, old) = (self.cx, &data.header.target);
        if old.is_relied_on {
            let used = cx.parsed_layout(cx.stated_layout(old))?;
            let is_same = layout.is_some_and(|layout| layout.measures_like(&used));
            return Ok((!is_same).then(|| "a size, a default alignment or a fold".into()));
        }
        if old.has_default_alloca && old.choice.alloca_address_space != choice.alloca_address_space
        {
            return Ok(Some("the address space of an `alloca`".into()));
        }
        if let Some(layout) = layout.filter(|_| !old.guessed_types.is_empty()) {
            let alignments = |layout: &DataLayout| -> Result<Vec<u64>> {
                old.guessed_types.iter().map(|&ty| layout.abi_align(cx, cx.handle(ty))).collect()
            };
            // An access may claim less alignment than it has, but not more.
            let mut pairs =
                alignments(&DataLayout::default())?.into_iter().zip(alignments(layout)?);
            if pairs.any(|(claimed, actual)| claimed > actual) {
                return Ok(Some("an alignment that the text left out".into()));
            }
        }
        for kind in [SymbolKind::Function, SymbolKind::Variable] {
            let space = old.choice.usual_address_space(kind);
            let is_stranded = || {
                data.symbols().any(|(_, it)| {
                    it.traits.kind == kind && cx.global_node(it.global).address_space() == space
                })
            };
            if space != choice.usual_address_space(kind) && is_stranded() {
                return Ok(Some(format!("the address space of {}", kind.noun())));
            }
        }
        Ok(None)
    }
}

impl TargetChoice {
    pub(super) fn usual_address_space(&self, kind: SymbolKind) -> u32 {
        match kind {
            SymbolKind::Function => self.program_address_space,
            SymbolKind::Variable => self.globals_address_space,
            SymbolKind::Alias | SymbolKind::IFunc => 0,
        }
    }

    /// Where `symbol` goes. Its 0 stands for the target's usual address space.
    #[inline]
    pub(super) fn address_space_of(&self, symbol: &Symbol<'_>) -> u32 {
        match symbol.address_space {
            0 => self.usual_address_space(symbol.kind),
            space => space,
        }
    }
}

fn check_debug_needs(needs: DebugNeeds, triple: &[u8]) -> Result<()> {
    let Some(reason) = needs.unmet_by(triple) else { return Ok(()) };
    Err(ErrorKind::DebugInfoUnsuited { triple: triple.escape_ascii().to_string(), reason }.into())
}

fn layout_in_use(dependent: String, old: &[u8], new: Option<&DataLayout>) -> Error {
    let quoted = |text: &[u8]| format!("`{}`", text.escape_ascii());
    ErrorKind::LayoutInUse {
        dependent,
        old: if old.is_empty() { "LLVM's generic one".into() } else { quoted(old) },
        new: new.map_or("an unknown one".into(), |layout| quoted(layout.as_str().as_bytes())),
    }
    .into()
}
