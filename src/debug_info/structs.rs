//! Structs, classes and unions: one node for each, whichever thread describes it first.

use ahash::{AHashMap, AHashSet};

use super::types::require_tag;
use super::{DebugInfoBuilder, DebugMember};
use crate::DebugField as Field;
use crate::metadata::Fingerprint;
use crate::{DebugCode, DebugFlags, DebugKind, Metadata, MetadataKind, Result, Type, dwarf};

pub(super) const STRUCT_TAGS: [DebugCode; 3] =
    [dwarf::DW_TAG_structure_type, dwarf::DW_TAG_class_type, dwarf::DW_TAG_union_type];

/// How many pointers, arrays and typedefs of a member's type count toward a made-up name.
const FINGERPRINT_DEPTH: usize = 8;

/// A struct, class or union, without its members. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct DebugStruct<'a> {
    /// The name in the source; empty if it has none.
    pub name: &'a str,
    /// The IR type that holds it, which gives its size and the places of its members.
    pub storage: Type,
    /// `DW_TAG_structure_type` by default; also `DW_TAG_class_type` or `DW_TAG_union_type`.
    pub tag: DebugCode,
    /// The namespace, type or function that it is declared in.
    pub scope: Option<Metadata>,
    /// The file that declares it.
    pub file: Option<Metadata>,
    /// The line that declares it.
    pub line: u32,
    /// A name that is unique in the program, by which linking merges copies of the type.
    pub identifier: &'a str,
    /// Its flags. With [`DebugFlags::FORWARD_DECLARATION`] it has no size and no members, so its
    /// storage may be opaque.
    pub flags: DebugFlags,
}

impl<'a> DebugStruct<'a> {
    /// A struct at the top level.
    pub fn new(name: &'a str, storage: Type) -> Self {
        Self {
            name,
            storage,
            tag: dwarf::DW_TAG_structure_type,
            scope: None,
            file: None,
            line: 0,
            identifier: "",
            flags: DebugFlags::empty(),
        }
    }

    fn is_unnamed(&self) -> bool {
        self.name.is_empty() && self.identifier.is_empty()
    }
}

/// What makes two descriptions one struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    /// A node that has all the struct's fields but its members.
    header: Metadata,
    storage: Type,
    /// As given, since the header does not tell the blocks of a function apart.
    scope: Option<Metadata>,
}

/// The structs of one unit.
#[derive(Default)]
pub(super) struct Structs {
    /// Each node, and whether some call has filled it or is about to.
    nodes: AHashMap<Key, (Metadata, bool)>,
    headers: AHashMap<Metadata, Metadata>,
    /// Nodes from which every path meets a named struct before it meets a reserved node.
    closed: AHashSet<Metadata>,
}

impl Structs {
    pub fn header_of(&self, node: Metadata) -> Option<Metadata> {
        self.headers.get(&node).copied()
    }
}

impl DebugInfoBuilder<'_> {
    /// A struct, which may refer to itself: `members` is given the struct's own node.
    ///
    /// Equal descriptions that have a name or an identifier are one struct. Only the first call
    /// runs `members`; the others, from other threads or from within `members`, get the same node
    /// at once. If the first call fails, the next one tries again.
    ///
    /// ```
    /// # use llvm_context::*;
    /// # let cx = LlvmContext::new();
    /// # let module = cx.module(cx.add_module("demo"))?;
    /// # let info = module.add_debug_info(&DebugUnit::new(dwarf::DW_LANG_C11, "demo.c", "/src"))?;
    /// # let di = info.builder(&cx)?;
    /// // struct list { long value; struct list *next; }
    /// let storage = cx.struct_type(&[cx.i64_type(), cx.ptr_type()])?;
    /// let long = di.basic_type("long", 64, dwarf::DW_ATE_signed)?;
    /// let list = di.struct_type(&DebugStruct::new("list", storage), |list| {
    ///     let next = di.pointer_type(Some(list))?;
    ///     Ok(vec![DebugMember::new("value", long), DebugMember::new("next", next)])
    /// })?;
    /// assert_eq!(list, di.struct_type(&DebugStruct::new("list", storage), |_| unreachable!())?);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn struct_type<'m>(
        self,
        ty: &DebugStruct<'_>,
        members: impl FnOnce(Metadata) -> Result<Vec<DebugMember<'m>>>,
    ) -> Result<Metadata> {
        let _caller = self.cx.store.caller_scope();
        let header = self.struct_header(ty)?;
        if ty.flags.contains(DebugFlags::FORWARD_DECLARATION) {
            return Ok(header);
        }
        let scope = ty.scope.filter(|scope| *scope != self.info.unit);
        let key = Key { header, storage: ty.storage, scope };
        let (node, is_mine) = self.claim_struct(key, ty.name)?;
        if is_mine {
            let filled = members(node).and_then(|it| self.fill_struct(ty, header, node, &it));
            filled
                .inspect_err(|_| _ = self.info.structs.lock().nodes.insert(key, (node, false)))?;
        }
        Ok(node)
    }

    fn struct_header(self, ty: &DebugStruct<'_>) -> Result<Metadata> {
        require_tag(DebugKind::CompositeType, ty.tag, &STRUCT_TAGS)?;
        let mut header = self.cx.debug_node(DebugKind::CompositeType);
        header
            .set(Field::Tag, ty.tag)?
            .set(Field::Name, ty.name)?
            .set(Field::Scope, self.declaration_scope(ty.scope)?)?
            .set(Field::File, self.file_or_default(ty.file))?
            .set(Field::Line, ty.line)?
            .set(Field::Flags, ty.flags)?
            .set(Field::Identifier, ty.identifier)?;
        if ty.flags.contains(DebugFlags::FORWARD_DECLARATION) {
            return header.build();
        }
        header.set(Field::Size, self.bits_of(ty.storage)?)?;
        if ty.is_unnamed() { header.build_distinct() } else { header.build() }
    }

    /// The struct's node, and whether the caller is the one to fill it.
    fn claim_struct(self, key: Key, name: &str) -> Result<(Metadata, bool)> {
        let mut structs = self.info.structs.lock();
        if let Some((node, is_claimed)) = structs.nodes.get_mut(&key) {
            return Ok((*node, !std::mem::replace(is_claimed, true)));
        }
        let node = self.cx.md_reserve(format!("struct {name}"))?;
        structs.nodes.insert(key, (node, true));
        structs.headers.insert(node, key.header);
        Ok((node, true))
    }

    fn fill_struct(
        self,
        ty: &DebugStruct<'_>,
        header: Metadata,
        node: Metadata,
        members: &[DebugMember<'_>],
    ) -> Result<()> {
        let members = self.members(ty, node, members)?;
        let elements = self.cx.md_tuple(&members)?;
        let mut content = self.cx.edit_debug_node(header)?;
        // CodeView can close a cycle of types only by a name, which the debugger then looks up.
        if self.info.may_be_code_view && ty.is_unnamed() && self.may_close_cycle(elements)? {
            let name = format!("<unnamed-type-{:016x}>", self.fingerprint(header, &members)?);
            content.set(Field::Name, name.as_str())?;
        }
        content.set(Field::Elements, elements)?.fill(node)
    }

    /// Whether `elements` lead to a node that is still reserved, with no named struct on the way.
    fn may_close_cycle(self, elements: Metadata) -> Result<bool> {
        let structs = &mut *self.info.structs.lock();
        // A node comes up twice: to be entered, and to be left once all below it is closed.
        let mut pending = vec![(elements, false)];
        while let Some((node, is_leaving)) = pending.pop() {
            if is_leaving || structs.closed.contains(&node) {
                continue;
            }
            let header = structs.header_of(node);
            let view = self.view(header.unwrap_or(node))?;
            let is_named = !view.name().is_empty() || !view.text(Field::Identifier).is_empty();
            if is_named && view.has_tag(&STRUCT_TAGS) {
                continue;
            }
            if let MetadataKind::Placeholder { .. } = self.cx.metadata_kind(node)? {
                for (open, _) in pending.iter().filter(|(_, is_leaving)| *is_leaving) {
                    structs.closed.remove(open);
                }
                return Ok(true);
            }
            // An unnamed struct of this unit that has been filled has been through this check.
            if header.is_none() {
                structs.closed.insert(node);
                let parts = [Field::BaseType, Field::Elements, Field::Type, Field::Types];
                let parts = parts.into_iter().filter_map(|field| view.node(field));
                pending.push((node, true));
                pending.extend(parts.chain(self.operands(Some(node))?).map(|part| (part, false)));
            }
        }
        Ok(false)
    }

    /// A number that tells an unnamed struct from the others of a program.
    fn fingerprint(self, header: Metadata, members: &[Metadata]) -> Result<u64> {
        let mut fingerprint = Fingerprint::default();
        let file = self.view(header)?.node(Field::File).unwrap_or(self.info.file);
        fingerprint.add_bytes(self.view(file)?.text(Field::Filename));
        for &start in [header].iter().chain(members) {
            let mut next = Some(start);
            for _ in 0..FINGERPRINT_DEPTH {
                let Some(node) = next else { break };
                let view = self.view_type(node)?;
                fingerprint.add_bytes(view.name());
                fingerprint.add(view.code(Field::Tag).map_or(0, DebugCode::value));
                for field in [Field::Line, Field::Size, Field::Offset] {
                    fingerprint.add(view.number(field));
                }
                next = view.node(Field::BaseType);
            }
        }
        Ok(fingerprint.value())
    }
}
