//! The tags of nodes, and what code that walks all nodes needs to know of each.
//!
//! The views in [`node`](super::node) say what each word means.

use super::attribute::KindMask;
use super::debug::DebugKind;
use super::kind::NodeKind;
use crate::store::Class;

/// Which of a node's words are ids.
#[derive(Clone, Copy)]
pub(crate) struct References {
    /// One bit for each of the first words.
    pub(super) mask: u64,
    /// All words from here on.
    pub(super) from: usize,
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
    Name: Name, References::NONE;

    ArrayType: Type, References::FIRST;
    VectorType: Type, References::FIRST;
    StructType: Type, References::FIRST.and_from(2);
    FunctionType: Type, References::FIRST.and_from(2);
    TargetType: Type, References::ALL;
    Numbers: Type, References::NONE;

    Int: Int, References::FIRST;
    Float: Float, References::FIRST;
    Data: Data, References::FIRST;
    Zero: Zero, References::FIRST;
    Null: Null, References::FIRST;
    Undef: Undef, References::FIRST;
    Poison: Undef, References::FIRST;
    Array: Array, References::ALL;
    Struct: Struct, References::ALL;
    Vector: Vector, References::ALL;
    Splat: Vector, References::ALL;
    Operation: Expression, References::FIRST.and_from(2);
    GetElementPtr: Expression, References::FIRST.and_from(2);
    DsoLocalEquivalent: Wrapper, References::ALL;
    NoCfi: Wrapper, References::ALL;
    PtrAuth: Wrapper, References::ALL;
    BlockAddress: Wrapper, References::ALL;
    InlineAsm: InlineAsm, References::mask(0b1111);

    Global: Global, References::mask(0b11);
    /// Its link is set once the module is removed.
    Module: Global, References::NONE;
    AttributeSet: Attributes, References::NONE.and_from(KindMask::WORDS);
    AttributeList: Attributes, References::ALL;

    String: String, References::NONE;
    Tuple: Tuple, References::ALL;
    /// A reserved node that is not filled yet.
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

    /// Its link is a `Binding`.
    SymbolName: Name, References::FIRST;
    /// Its link leads to the struct, or to the metadata node.
    StructKey: Name, References::NONE;
    MetadataKey: Name, References::NONE;
}

// Patterns for whole families, so that no `match` over tags needs `_`, and the compiler lists the
// places that a new tag needs.
macro_rules! type_tags {
    () => {
        Tag::ArrayType | Tag::VectorType | Tag::StructType | Tag::FunctionType | Tag::TargetType
    };
}
macro_rules! constant_tags {
    () => {
        Tag::Int
            | Tag::Float
            | Tag::Data
            | Tag::Zero
            | Tag::Null
            | Tag::Undef
            | Tag::Poison
            | Tag::Array
            | Tag::Struct
            | Tag::Vector
            | Tag::Splat
            | Tag::Operation
            | Tag::GetElementPtr
            | Tag::DsoLocalEquivalent
            | Tag::NoCfi
            | Tag::PtrAuth
            | Tag::BlockAddress
            | Tag::InlineAsm
            | Tag::Global
    };
}
macro_rules! debug_tags {
    () => {
        Tag::DiLocation
            | Tag::DiAssignId
            | Tag::DiBasicType
            | Tag::DiCommonBlock
            | Tag::DiCompileUnit
            | Tag::DiCompositeType
            | Tag::DiDerivedType
            | Tag::DiEnumerator
            | Tag::DiExpression
            | Tag::DiFile
            | Tag::DiFixedPointType
            | Tag::DiGenericSubrange
            | Tag::DiGlobalVariable
            | Tag::DiGlobalVariableExpression
            | Tag::DiImportedEntity
            | Tag::DiLabel
            | Tag::DiLexicalBlock
            | Tag::DiLexicalBlockFile
            | Tag::DiLocalVariable
            | Tag::DiMacro
            | Tag::DiMacroFile
            | Tag::DiModule
            | Tag::DiNamespace
            | Tag::DiObjCProperty
            | Tag::DiStringType
            | Tag::DiSubprogram
            | Tag::DiSubrange
            | Tag::DiSubrangeType
            | Tag::DiSubroutineType
            | Tag::DiTemplateTypeParameter
            | Tag::DiTemplateValueParameter
            | Tag::DiGeneric
    };
}
macro_rules! metadata_tags {
    () => {
        Tag::String | Tag::Tuple | Tag::Placeholder | $crate::ir::tag::debug_tags!()
    };
}
macro_rules! other_tags {
    () => {
        Tag::None
            | Tag::Name
            | Tag::Numbers
            | Tag::Module
            | Tag::AttributeSet
            | Tag::AttributeList
            | Tag::SymbolName
            | Tag::StructKey
            | Tag::MetadataKey
    };
}
pub(crate) use {constant_tags, debug_tags, metadata_tags, other_tags, type_tags};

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

    /// Whether it names a global, for which no other constant can stand.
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
