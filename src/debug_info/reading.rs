//! What the builder reads back from the nodes that it is given, whoever built them.
//!
//! Another thread may fill a struct at any moment, so a struct is read from its header, which never
//! changes. Walks along chains are remembered, so each link is followed once.

use ahash::AHashMap;

use super::DebugInfoBuilder;
use crate::DebugField as Field;
use crate::metadata::Fingerprint;
use crate::{
    DebugCode, DebugFlags, DebugKind, DebugNode, DebugValue, Metadata, MetadataKind, Result, dwarf,
};

pub(super) const QUALIFIERS: [DebugCode; 5] = [
    dwarf::DW_TAG_const_type,
    dwarf::DW_TAG_volatile_type,
    dwarf::DW_TAG_restrict_type,
    dwarf::DW_TAG_atomic_type,
    dwarf::DW_TAG_immutable_type,
];

/// A node's fields. One that it lacks reads as empty, as do all of a reserved node's.
#[derive(Clone, Copy)]
pub(super) struct View<'a>(Option<DebugNode<'a>>);

/// Where a chain of nodes ends.
#[derive(Clone, Copy)]
pub(super) struct ChainEnd {
    pub node: Metadata,
    /// Of the lines and columns on the way there.
    pub fingerprint: Fingerprint,
}

/// For each link that has been followed, where its chain ends.
pub(super) type Chains = AHashMap<Metadata, ChainEnd>;

impl<'a> View<'a> {
    pub fn kind(self) -> Option<DebugKind> {
        self.0.map(DebugNode::kind)
    }

    pub fn node(self, field: Field) -> Option<Metadata> {
        if let Some(DebugValue::Node(node)) = self.get(field) { Some(node) } else { None }
    }

    pub fn code(self, field: Field) -> Option<DebugCode> {
        if let Some(DebugValue::Code(code)) = self.get(field) { Some(code) } else { None }
    }

    pub fn number(self, field: Field) -> u64 {
        if let Some(DebugValue::Int(number)) = self.get(field) { number as u64 } else { 0 }
    }

    pub fn text(self, field: Field) -> &'a [u8] {
        if let Some(DebugValue::String(text)) = self.get(field) { text } else { b"" }
    }

    pub fn name(self) -> &'a [u8] {
        self.text(Field::Name)
    }

    pub fn has_tag(self, tags: &[DebugCode]) -> bool {
        self.code(Field::Tag).is_some_and(|tag| tags.contains(&tag))
    }

    pub fn has_flag(self, flag: DebugFlags) -> bool {
        matches!(self.get(Field::Flags), Some(DebugValue::Flags(flags)) if flags.contains(flag))
    }

    fn get(self, field: Field) -> Option<DebugValue<'a>> {
        self.0?.get(field)
    }
}

impl<'a> DebugInfoBuilder<'a> {
    pub(super) fn view(self, node: Metadata) -> Result<View<'a>> {
        Ok(View(match self.cx.metadata_kind(node)? {
            MetadataKind::Debug(node) => Some(node),
            _ => None,
        }))
    }

    /// As [`view`](Self::view), but the same whether or not a struct has its members yet.
    pub(super) fn view_type(self, ty: Metadata) -> Result<View<'a>> {
        let header = self.info.structs.lock().header_of(ty);
        self.view(header.unwrap_or(ty))
    }

    /// The operands of a tuple that are not null.
    pub(super) fn operands(self, tuple: Option<Metadata>) -> Result<Vec<Metadata>> {
        Ok(match tuple.map(|tuple| self.cx.metadata_kind(tuple)).transpose()? {
            Some(MetadataKind::Tuple { operands, .. }) => operands.iter().flatten().collect(),
            _ => Vec::new(),
        })
    }

    /// `ty` without its typedefs and qualifiers.
    pub(super) fn underlying_type(self, ty: Metadata) -> Result<Metadata> {
        let end = self.follow(ty, |ty| {
            let is_alias = ty.has_tag(&[dwarf::DW_TAG_typedef]) || ty.has_tag(&QUALIFIERS);
            ty.node(Field::BaseType).filter(|_| is_alias)
        });
        Ok(end?.node)
    }

    /// The function that a lexical block is in. Any other scope is its own end.
    pub(super) fn outside_blocks(self, scope: Metadata) -> Result<ChainEnd> {
        self.follow(scope, |scope| match scope.kind()? {
            DebugKind::LexicalBlock | DebugKind::LexicalBlockFile => scope.node(Field::Scope),
            _ => None,
        })
    }

    /// The scope that LLVM needs for a type, a global or a function that is declared in `scope`.
    ///
    /// LLVM has nowhere to put one in a block that lost its code, so it goes in the block's function.
    /// The unit is left unsaid, since linking may move a type to another.
    pub(super) fn declaration_scope(self, scope: Option<Metadata>) -> Result<Option<Metadata>> {
        let scope = scope.filter(|scope| *scope != self.info.unit);
        scope.map(|scope| Ok(self.outside_blocks(scope)?.node)).transpose()
    }

    /// Whether `scope`, which is not the unit, is a type or may be filled as one.
    pub(super) fn may_be_type(self, scope: Metadata) -> Result<bool> {
        Ok(matches!(self.cx.debug_kind(scope)?, None | Some(DebugKind::CompositeType)))
    }

    fn follow(
        self,
        start: Metadata,
        next: impl Fn(View<'a>) -> Option<Metadata>,
    ) -> Result<ChainEnd> {
        let mut end = ChainEnd { node: start, fingerprint: Fingerprint::default() };
        if next(self.view(start)?).is_none() {
            return Ok(end);
        }
        let (mut chains, mut path) = (self.info.chains.lock(), Vec::new());
        loop {
            let link = self.view(end.node)?;
            let Some(following) = next(link) else { break };
            if let Some(known) = chains.get(&end.node) {
                end = *known;
                break;
            }
            // Entered at once, so that a chain that was filled into a circle ends too.
            chains.insert(end.node, end);
            path.push((end.node, link));
            end.node = following;
        }
        for (node, link) in path.into_iter().rev() {
            end.fingerprint.add(link.number(Field::Line));
            end.fingerprint.add(link.number(Field::Column));
            chains.insert(node, end);
        }
        Ok(end)
    }
}
