//! The rules on debug info. If one is broken, LLVM warns and drops all the module's debug info.
//!
//! Those in this file tie nodes to the module, to its symbols and to each other.

mod code;
mod fields;
mod fragments;
mod nodes;

use ahash::{AHashMap, AHashSet};
use smallvec::SmallVec;

use self::code::{OldForm, Uses};
use self::fields::Fields;
pub(crate) use self::fields::field_takes;
use self::fragments::Fragments;
use self::nodes::{Occasion, check_debug_node};
pub(crate) use self::nodes::{check_new_debug_node, is_declared_subprogram};
use super::chain::Chains;
use super::named_metadata::invalid_named_metadata;
use super::operand::Item;
use super::symbols::invalid_symbol;
use super::{Faults, Spot, Subject};
use crate::context::LlvmContext;
use crate::error::{Error, ErrorKind, Result};
use crate::ir::debug::{DebugField, DebugKind};
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::{DebugFields, Node};
use crate::ir::tag::Tag;
use crate::ir::target::Origin;
use crate::store::{Id, IdMap, IdSet};

const UNITS: &[u8] = b"llvm.dbg.cu";
const PREFIX: &[u8] = b"llvm.dbg.";

/// What the rules on debug info remember during one walk.
pub(super) struct DebugRules<'a> {
    module: Subject<'a>,
    /// Without the version flag, LLVM drops the debug info unseen.
    pub(super) has_version: bool,
    has_reported_version: bool,
    /// The nodes that have a fault, which is reported once.
    faulty: IdSet,
    occasion: Occasion,
    listed_units: IdSet,
    attached_subprograms: IdSet,
    /// From a local scope to its subprogram.
    scopes: Chains,
    /// From a location to the one that it is inlined at in the end.
    callers: Chains,
    /// The subprograms that the scopes of sound locations lead to, and those that their callers do.
    homes: IdMap,
    caller_homes: IdMap,
    fragments: Fragments,
    /// The declarations of the intrinsics that LLVM reads as debug records.
    old_forms: AHashMap<Id, OldForm>,
    uses: Uses,
    /// The subprogram of the function that is being walked.
    subprogram: Id,
    /// By number, the variable that is that parameter, and the function for which that holds.
    parameters: Vec<(Id, Id)>,
    /// The scope and the caller of the last location that passed, in this function.
    last_place: Option<[Id; 2]>,
}

impl<'a> DebugRules<'a> {
    pub(super) fn new(module: Subject<'a>) -> Self {
        let mut listed_units = IdSet::default();
        module.named_list(UNITS).iter().for_each(|unit| _ = listed_units.insert(*unit));
        let declarations =
            module.symbols(SymbolKind::Function).iter().filter(|it| it.body.is_none());
        let old_form = |it: &SymbolRecord| {
            Some((it.global, OldForm::named(module.name_of(it).strip_prefix(PREFIX)?)?))
        };
        Self {
            module,
            has_version: module.flag_number(b"Debug Info Version") == Some(3),
            has_reported_version: false,
            faulty: IdSet::default(),
            occasion: Occasion::Module {
                long_lists: AHashSet::new(),
                minds_merging: module.data.header.target.origin == Origin::Api,
            },
            listed_units,
            attached_subprograms: IdSet::default(),
            scopes: Chains::default(),
            callers: Chains::default(),
            homes: IdMap::default(),
            caller_homes: IdMap::default(),
            fragments: Fragments::default(),
            old_forms: declarations.filter_map(old_form).collect(),
            uses: Uses::default(),
            subprogram: Id::NONE,
            parameters: Vec::new(),
            last_place: None,
        }
    }

    pub(super) fn symbol(&mut self, symbol: &SymbolRecord, faults: &mut Faults) {
        let (cx, spot) = (self.module.cx, Spot::Symbol(symbol.global));
        (self.subprogram, self.last_place) = (Id::NONE, None);
        for (count, node) in debug_attachments(cx, symbol).enumerate() {
            if !self.has_version && symbol.traits.kind != SymbolKind::IFunc {
                return self.lacks_version(spot, faults);
            }
            faults.check_debug(spot, self.check_attachment(symbol, node, count > 0));
            // LLVM looks only this far below a variable.
            if let Some(global) = Fields::of_kind(cx, node, DebugKind::GlobalVariableExpression) {
                for id in [node, global.id(DebugField::Variable), global.id(DebugField::Expression)]
                {
                    cx.read(id).into_iter().for_each(|fields| self.debug_node(id, fields, faults));
                }
            }
        }
    }

    fn check_attachment(
        &mut self,
        symbol: &SymbolRecord,
        node: Id,
        is_repeated: bool,
    ) -> Result<()> {
        let cx = self.module.cx;
        check_debug_attachment(cx, symbol, node)?;
        let reason =
            match (symbol.traits.kind, symbol.is_declaration(), cx.node(node).is_distinct()) {
                (SymbolKind::Function, true, true) => {
                    "it has no body, so its `!dbg` cannot be distinct"
                }
                (SymbolKind::Function, false, _) if is_repeated => "it can have only one `!dbg`",
                (SymbolKind::Function, false, _) if cx.node(node).tag() != Tag::DiSubprogram => {
                    "its `!dbg` must be a `DISubprogram`"
                }
                (SymbolKind::Function, false, is_distinct) => {
                    self.subprogram = node;
                    if !is_distinct {
                        "it has a body, so its `!dbg` must be distinct"
                    } else if !self.attached_subprograms.insert(node) {
                        "its subprogram is attached to another function too"
                    } else {
                        return Ok(());
                    }
                }
                _ => return Ok(()),
            };
        Err(invalid_symbol(self.module.name_of(symbol), reason))
    }

    /// Each metadata node that LLVM's verifier reaches. Locations belong only in some places.
    #[inline]
    pub(super) fn node(
        &mut self,
        id: Id,
        node: Node<'_>,
        allows_locations: bool,
        faults: &mut Faults,
    ) {
        let cx = self.module.cx;
        if !allows_locations
            && node.references().any(|(_, id)| Item::new(cx, id).tag() == Tag::DiLocation)
        {
            let reason = "it holds a `DILocation`, which only `!dbg`, `!llvm.loop` and named metadata can reach";
            self.report(id, invalid_debug_info(reason), faults);
        }
        if let Some(fields) = node.read() {
            self.debug_node(id, fields, faults);
            if fields.kind == DebugKind::CompileUnit && !self.listed_units.contains(id) {
                self.report(id, invalid_debug_info("`!llvm.dbg.cu` must list it"), faults);
            }
        }
    }

    #[inline]
    fn debug_node(&mut self, id: Id, node: DebugFields<'_>, faults: &mut Faults) {
        let node = Fields { cx: self.module.cx, node };
        let outcome =
            check_debug_node(node, &mut self.occasion).and_then(|()| match node.node.kind {
                DebugKind::Subprogram => self.check_retained_nodes(id, node),
                DebugKind::GlobalVariableExpression => {
                    node.child(DebugField::Variable).map_or(Ok(()), |variable| {
                        self.fragments.check(variable, node.id(DebugField::Expression))
                    })
                }
                _ => Ok(()),
            });
        outcome.unwrap_or_else(|error| self.report(id, error, faults));
    }

    fn check_retained_nodes(&mut self, id: Id, subprogram: Fields<'_>) -> Result<()> {
        let is_own = |node| {
            Fields::of(subprogram.cx, node)
                .is_none_or(|node| self.subprogram_of(node.id(DebugField::Scope)) == id)
        };
        let field = DebugField::RetainedNodes;
        subprogram.require(
            field,
            subprogram.list(field).all(is_own),
            "a list of nodes whose scopes are in this subprogram",
        )
    }

    pub(super) fn module(&mut self, faults: &mut Faults) {
        let cx = self.module.cx;
        for (id, list) in &self.module.data.named_metadata {
            let (name, spot) = (cx.name(*id), Spot::Module);
            if !self.has_version && is_debug_list(name) {
                self.lacks_version(spot, faults);
            } else {
                faults.check_debug(spot, check_debug_list(cx, name, &list.operands));
            }
        }
    }

    /// Where the lexical blocks from `scope` end, which should be at a subprogram.
    #[inline]
    fn subprogram_of(&mut self, scope: Id) -> Id {
        let cx = self.module.cx;
        self.scopes.end(scope, |id| {
            let block = Fields::of(cx, id)?;
            matches!(block.node.kind, DebugKind::LexicalBlock | DebugKind::LexicalBlockFile)
                .then(|| block.id(DebugField::Scope))
        })
    }

    #[cold]
    fn report(&mut self, node: Id, error: Error, faults: &mut Faults) {
        if self.faulty.insert(node) {
            faults.check_debug(Spot::Node(node), Err(error));
        }
    }

    #[cold]
    fn lacks_version(&mut self, spot: Spot, faults: &mut Faults) {
        if !std::mem::replace(&mut self.has_reported_version, true) {
            let reason =
                "a module with debug info needs the flag \"Debug Info Version\", with the value 3";
            faults.check_debug(spot, Err(invalid_debug_info(reason)));
        }
    }
}

/// Whether LLVM drops this named metadata together with debug info.
pub(crate) fn is_debug_list(name: &[u8]) -> bool {
    name.starts_with(PREFIX) || name == b"llvm.gcov"
}

/// The rules on operands of the named metadata `!name`, if that is for debug info.
pub(crate) fn check_debug_list(cx: &LlvmContext, name: &[u8], nodes: &[Id]) -> Result<()> {
    let is_unit = |id: &Id| matches!(cx.node(*id).tag(), Tag::DiCompileUnit | Tag::Placeholder);
    match name {
        UNITS if !nodes.iter().all(is_unit) => {
            Err(invalid_named_metadata(name, "must list compile units"))
        }
        _ if name != UNITS && name.starts_with(PREFIX) => Err(invalid_named_metadata(
            name,
            "is not known to LLVM, which keeps such names for itself",
        )),
        _ => Ok(()),
    }
}

/// The rules on a symbol's `!dbg` that do not depend on whether it gets a body.
pub(crate) fn check_debug_attachment(
    cx: &LlvmContext,
    symbol: &SymbolRecord,
    node: Id,
) -> Result<()> {
    let reason = match (symbol.traits.kind, cx.node(node).tag()) {
        (SymbolKind::IFunc, _) => "an ifunc cannot have `!dbg`",
        (SymbolKind::Variable, tag)
            if !matches!(tag, Tag::DiGlobalVariableExpression | Tag::Placeholder) =>
        {
            "its `!dbg` must be a `DIGlobalVariableExpression`"
        }
        _ => return Ok(()),
    };
    Err(invalid_symbol(cx.name(symbol.name), reason))
}

fn debug_attachments(cx: &LlvmContext, symbol: &SymbolRecord) -> impl Iterator<Item = Id> {
    symbol.attachments().iter().filter(|(kind, _)| cx.name(*kind) == b"dbg").map(|(_, node)| *node)
}

/// What an error calls a metadata node.
#[cold]
pub(crate) fn describe_node(cx: &LlvmContext, id: Id) -> String {
    let Some(node) = Fields::of(cx, id) else { return "a tuple".into() };
    let mut words = SmallVec::<String, 4>::from([format!("the `{}`", node.node.kind)]);
    let named = node.child(DebugField::Variable).unwrap_or(node);
    let name =
        [DebugField::Name, DebugField::Filename].map(|field| cx.name(named.id(field))).concat();
    words.extend((!name.is_empty()).then(|| crate::ir::escape::name_for_message("", &name)));
    words.extend(
        named
            .node
            .number(DebugField::Line)
            .filter(|line| *line > 0)
            .map(|line| format!("at line {line}")),
    );
    let file = named.child(DebugField::File).map(|file| cx.name(file.id(DebugField::Filename)));
    words.extend(
        file.filter(|it| !it.is_empty())
            .map(|it| format!("of {}", crate::ir::escape::name_for_message("", it))),
    );
    words.join(" ")
}

#[cold]
fn invalid_debug_info(reason: &'static str) -> Error {
    ErrorKind::InvalidDebugInfo { reason }.into()
}
