//! What each node's words mean, as far as code that walks all nodes needs to know.
//!
//! Every constant's first word is its type.

use super::attribute::KindMask;
use super::debug::DebugKind;
use super::kind::NodeKind;
use crate::store::{Class, Id, RawNode};

pub(crate) type Node<'a> = RawNode<'a>;

impl<'a> Node<'a> {
    #[inline(always)]
    pub(crate) fn tag(self) -> Tag {
        Tag::from_number(self.tag_number())
    }

    /// Whether this is a global, or a constant that may have one among its parts. A list that has
    /// none is marked when it is made, so that nobody need look through a table of numbers.
    #[inline(always)]
    pub(crate) fn may_hold_address(self) -> bool {
        NodeKind::HOLDING_ADDRESSES >> self.kind_number() & 1 != 0 && !self.is_marked()
    }

    /// The position and value of each reference that is not absent.
    #[inline]
    pub(crate) fn references(self) -> impl Iterator<Item = (usize, Id)> + 'a {
        let positions = self.tag().references().positions(self.words().len());
        positions.map(move |at| (at, self.id_at(at))).filter(|(_, id)| !id.is_none())
    }

    /// Pushes the referenced nodes that `is_wanted` accepts, so that they pop in their own order.
    #[inline(always)]
    pub(crate) fn push_references(
        self,
        stack: &mut Vec<Id>,
        mut is_wanted: impl FnMut(Id) -> bool,
    ) {
        let References { mut mask, from } = self.tag().references();
        let mut push = |id: Id| {
            if id.is_node() && is_wanted(id) {
                stack.push(id);
            }
        };
        for word in self.words().get(from..).unwrap_or_default().iter().rev() {
            push(Id::from_word(*word));
        }
        while let Some(position) = mask.checked_ilog2() {
            mask ^= 1 << position;
            push(self.id_at(position as usize));
        }
    }
}

/// Which of a node's words are ids.
#[derive(Clone, Copy)]
pub(crate) struct References {
    /// One bit for each of the first words.
    mask: u64,
    /// All words from here on.
    from: usize,
}

impl References {
    const NONE: Self = Self::mask(0);
    const FIRST: Self = Self::mask(1);
    const ALL: Self = Self::NONE.and_from(0);

    pub(crate) const fn mask(mask: u64) -> Self {
        Self { mask, from: usize::MAX }
    }

    /// `from` lies past the mask.
    pub(crate) const fn and_from(self, from: usize) -> Self {
        assert!(self.mask >> from == 0);
        Self { from, ..self }
    }

    const fn debug(kind: DebugKind) -> Self {
        let fields = Self::mask(kind.layout().references);
        if matches!(kind, DebugKind::Generic) {
            fields.and_from(kind.layout().words)
        } else {
            fields
        }
    }

    /// Makes every reference absent, and counts those that were not.
    #[inline(always)]
    pub(crate) fn clear(self, words: &mut [u32]) -> u64 {
        let positions = self.positions(words.len());
        positions.fold(0, |count, at| count + u64::from(std::mem::take(&mut words[at]) != 0))
    }

    /// In rising order, for a node of `length` words.
    #[inline(always)]
    pub(crate) fn positions(self, length: usize) -> impl Iterator<Item = usize> {
        let mut mask = if length < 64 { self.mask & ((1 << length) - 1) } else { self.mask };
        let masked = std::iter::from_fn(move || {
            let position = std::num::NonZero::new(mask)?.trailing_zeros();
            mask &= mask - 1;
            Some(position as usize)
        });
        masked.chain(self.from..length)
    }
}

macro_rules! tags {
    ($($(#[$doc:meta])* $tag:ident: $kind:ident, $references:expr;)*) => {
        /// What a node is.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u8)]
        pub(crate) enum Tag {
            $($(#[$doc])* $tag,)*
        }

        impl Tag {
            const ALL: &[Self] = &[$(Self::$tag),*];
            const KINDS: &[NodeKind] = &[$(NodeKind::$kind),*];
            const REFERENCES: &[References] = &[$($references),*];

            /// Written as a `match`, which compiles to one comparison, where a table would be read.
            #[inline]
            pub(crate) fn from_number(number: u8) -> Self {
                #![expect(non_upper_case_globals)]
                $(const $tag: u8 = Tag::$tag as u8;)*
                match number {
                    $($tag => Self::$tag,)*
                    _ => Self::None,
                }
            }
        }
    };
}

tags! {
    /// What an id with no node reads as.
    None: Name, References::NONE;
    /// Bytes.
    Name: Name, References::NONE;

    /// Element, then length in two words. Short arrays of plain numbers have no node.
    ArrayType: Type, References::FIRST;
    /// Element, lanes, is scalable.
    VectorType: Type, References::FIRST;
    /// Name or none, flags, fields.
    StructType: Type, References::FIRST.and_from(2);
    /// Result, is variadic, parameters.
    FunctionType: Type, References::FIRST.and_from(2);
    /// Name, a `Numbers` node, type parameters.
    TargetType: Type, References::ALL;
    /// Plain words.
    Numbers: Type, References::NONE;

    /// Type, then the fewest pairs of words that hold the signed value.
    Int: Int, References::FIRST;
    /// Type, then the bits in two or four words.
    Float: Float, References::FIRST;
    /// Type, then the elements' little-endian bytes.
    Data: Data, References::FIRST;
    /// Type: an aggregate, vector, target type or `token`.
    Zero: Zero, References::FIRST;
    Null: Null, References::FIRST;
    Undef: Undef, References::FIRST;
    Poison: Undef, References::FIRST;
    /// Type, elements.
    Array: Array, References::ALL;
    Struct: Struct, References::ALL;
    Vector: Vector, References::ALL;
    /// Type, the one element.
    Splat: Vector, References::ALL;
    /// Type, opcode and flags, operands: any expression but the next.
    Operation: Expression, References::FIRST.and_from(2);
    /// Type, opcode and flags, source type, `inrange` as `Numbers` or none, base, indices.
    GetElementPtr: Expression, References::FIRST.and_from(2);
    /// Type, global.
    DsoLocalEquivalent: Wrapper, References::ALL;
    NoCfi: Wrapper, References::ALL;
    /// Type, pointer, `i32` key, `i64` discriminator, address discriminator, deactivation symbol.
    PtrAuth: Wrapper, References::ALL;
    /// Pointer type, function, the name that labels the block.
    BlockAddress: Wrapper, References::ALL;
    /// `ptr`, function type, template, constraints, flags.
    InlineAsm: InlineAsm, References::mask(0b1111);

    /// Pointer type, module, index in the module.
    Global: Global, References::mask(0b11);
    /// Its link is set once the module is removed.
    Module: Global, References::NONE;
    /// Laid out by `attribute`.
    AttributeSet: Attributes, References::NONE.and_from(KindMask::WORDS);
    AttributeList: Attributes, References::ALL;

    /// Bytes.
    String: String, References::NONE;
    /// Operands.
    Tuple: Tuple, References::ALL;
    /// A reserved node that is not filled yet: its label.
    Placeholder: Tuple, References::FIRST;

    /// Debug nodes, in the order of `DebugKind`, laid out by `debug::table`.
    DiLocation: Location, References::debug(DebugKind::Location);
    DiAssignId: DebugNode, References::debug(DebugKind::AssignId);
    DiBasicType: DebugNode, References::debug(DebugKind::BasicType);
    DiCommonBlock: DebugNode, References::debug(DebugKind::CommonBlock);
    DiCompileUnit: DebugNode, References::debug(DebugKind::CompileUnit);
    DiCompositeType: DebugNode, References::debug(DebugKind::CompositeType);
    DiDerivedType: DebugNode, References::debug(DebugKind::DerivedType);
    DiEnumerator: DebugNode, References::debug(DebugKind::Enumerator);
    DiExpression: DebugNode, References::debug(DebugKind::Expression);
    DiFile: DebugNode, References::debug(DebugKind::File);
    DiFixedPointType: DebugNode, References::debug(DebugKind::FixedPointType);
    DiGenericSubrange: DebugNode, References::debug(DebugKind::GenericSubrange);
    DiGlobalVariable: DebugNode, References::debug(DebugKind::GlobalVariable);
    DiGlobalVariableExpression: DebugNode, References::debug(DebugKind::GlobalVariableExpression);
    DiImportedEntity: DebugNode, References::debug(DebugKind::ImportedEntity);
    DiLabel: DebugNode, References::debug(DebugKind::Label);
    DiLexicalBlock: DebugNode, References::debug(DebugKind::LexicalBlock);
    DiLexicalBlockFile: DebugNode, References::debug(DebugKind::LexicalBlockFile);
    DiLocalVariable: DebugNode, References::debug(DebugKind::LocalVariable);
    DiMacro: DebugNode, References::debug(DebugKind::Macro);
    DiMacroFile: DebugNode, References::debug(DebugKind::MacroFile);
    DiModule: DebugNode, References::debug(DebugKind::Module);
    DiNamespace: DebugNode, References::debug(DebugKind::Namespace);
    DiObjCProperty: DebugNode, References::debug(DebugKind::ObjCProperty);
    DiStringType: DebugNode, References::debug(DebugKind::StringType);
    DiSubprogram: DebugNode, References::debug(DebugKind::Subprogram);
    DiSubrange: DebugNode, References::debug(DebugKind::Subrange);
    DiSubrangeType: DebugNode, References::debug(DebugKind::SubrangeType);
    DiSubroutineType: DebugNode, References::debug(DebugKind::SubroutineType);
    DiTemplateTypeParameter: DebugNode, References::debug(DebugKind::TemplateTypeParameter);
    DiTemplateValueParameter: DebugNode, References::debug(DebugKind::TemplateValueParameter);
    DiGeneric: DebugNode, References::debug(DebugKind::Generic);

    /// Module, then bytes. Its link is a `Binding`.
    SymbolName: Name, References::FIRST;
    /// Bytes. Its link leads to the struct, or to the metadata node.
    StructKey: Name, References::NONE;
    MetadataKey: Name, References::NONE;
}

impl Tag {
    /// The low bits of a location's line and column. Locations that differ only in these are often
    /// made one after another, so their map keeps them close.
    pub(crate) const NEARBY_BITS: u32 = 0x07F0_000F;

    #[inline(always)]
    pub(crate) const fn kind(self) -> NodeKind {
        Self::KINDS[self as usize]
    }

    #[inline(always)]
    pub(crate) const fn references(self) -> References {
        Self::REFERENCES[self as usize]
    }

    #[inline(always)]
    pub(crate) const fn class(self) -> Class {
        let class = Class::new(self as u8, self.kind() as u8);
        match self {
            Self::DiLocation => class.grouped(),
            Self::SymbolName | Self::StructKey | Self::MetadataKey | Self::Module => class.linked(),
            _ => class,
        }
    }

    /// Whether this is a tuple, a debug node or a placeholder for one.
    #[inline(always)]
    pub(crate) const fn is_metadata_node(self) -> bool {
        self.kind().is_metadata_node()
    }

    /// Whether word 1 is a global, and can be no other constant.
    pub(crate) fn needs_global(self) -> bool {
        self.kind() == NodeKind::Wrapper && self != Self::PtrAuth
    }
}

impl DebugKind {
    #[inline(always)]
    pub(crate) const fn tag(self) -> Tag {
        Tag::ALL[Tag::DiLocation as usize + self as usize]
    }

    #[inline(always)]
    pub(crate) fn of(tag: Tag) -> Option<Self> {
        Self::ALL.get((tag as usize).wrapping_sub(Tag::DiLocation as usize)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_tags_are_in_the_order_of_their_kinds() {
        for kind in DebugKind::ALL {
            assert_eq!(format!("{:?}", kind.tag()), format!("Di{kind:?}"));
        }
    }
}
