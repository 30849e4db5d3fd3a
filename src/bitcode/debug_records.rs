//! The record of each debug node kind: its code, and which fields its operands are.
//!
//! What a field is and where it is stored comes from `ir::debug::table`.

use self::Column::{AbsentAs, Constant, Header, Index, Is, Language, PlusOne, PointerAuth, Wide};
use super::stream::Field;
use crate::ir::debug::DebugField::{self, *};
use crate::ir::debug::{DebugKind, FieldSpec, Layout};

/// One operand of a record.
#[derive(Clone, Copy)]
pub(super) enum Column {
    /// Whether the node is distinct, with these version bits, and perhaps a flag in bit 1.
    Header(u64, Option<DebugField>),
    /// A number; or one more than the number of a string or node, with 0 for null.
    Is(DebugField),
    /// The number of a node that is never null.
    Index(DebugField),
    /// An optional number, with this for absent.
    AbsentAs(DebugField, u64),
    /// One more than an optional number, with 0 for absent.
    PlusOne(DebugField),
    Constant(u64),
    /// A compile unit's language, in either of its two forms.
    Language,
    /// The `ptrAuth` fields, packed.
    PointerAuth,
    /// An integer of any width, in several operands.
    Wide(DebugField),
}

const PLAIN: Column = Header(0, None);
/// Sizes and offsets are nodes, not numbers.
const SIZED: Column = Header(2, None);

/// Each `ptrAuth` field with its shift.
const POINTER_AUTH: [(DebugField, u32); 5] = [
    (PtrAuthKey, 0),
    (PtrAuthIsAddressDiscriminated, 4),
    (PtrAuthExtraDiscriminator, 5),
    (PtrAuthIsaPointer, 21),
    (PtrAuthAuthenticatesNullValues, 22),
];

/// The code and the operands. An expression's elements and a generic node's operands follow.
#[rustfmt::skip]
pub(super) const fn record(kind: DebugKind) -> (u32, &'static [Column]) {
    match kind {
        DebugKind::Location => (7, &[
            PLAIN, Is(Line), Is(DebugField::Column), Index(Scope), Is(InlinedAt), Is(IsImplicitCode),
            Is(AtomGroup), Is(AtomRank),
        ]),
        DebugKind::Generic => (12, &[PLAIN, Is(Tag), Constant(0), Is(DebugField::Header)]),
        DebugKind::Subrange => (13, &[
            Header(4, None), Is(Count), Is(LowerBound), Is(UpperBound), Is(Stride),
        ]),
        // The value's width comes second, and its words last.
        DebugKind::Enumerator => (14, &[Header(4, Some(IsUnsigned)), Is(Name), Wide(Value)]),
        DebugKind::BasicType => (15, &[
            SIZED, Is(Tag), Is(Name), Is(Size), Is(Align), Is(Encoding), Is(Flags),
            Is(ExtraInhabitants), Is(DataSize),
        ]),
        // An absent source is left out.
        DebugKind::File => (16, &[
            PLAIN, Is(Filename), Is(Directory), Is(ChecksumKind), Is(Checksum), Is(Source),
        ]),
        DebugKind::DerivedType => (17, &[
            SIZED, Is(Tag), Is(Name), Is(File), Is(Line), Is(Scope), Is(BaseType), Is(Size), Is(Align),
            Is(Offset), Is(Flags), Is(ExtraData), PlusOne(DwarfAddressSpace), Is(Annotations),
            PointerAuth,
        ]),
        DebugKind::CompositeType => (18, &[
            Header(6, None), Is(Tag), Is(Name), Is(File), Is(Line), Is(Scope), Is(BaseType), Is(Size),
            Is(Align), Is(Offset), Is(Flags), Is(Elements), Is(RuntimeLanguage), Is(VtableHolder),
            Is(TemplateParams), Is(Identifier), Is(Discriminator), Is(DataLocation), Is(Associated),
            Is(Allocated), Is(Rank), Is(Annotations), Is(ExtraInhabitants), Is(Specification),
            AbsentAs(EnumKind, u32::MAX as u64), Is(BitStride),
        ]),
        DebugKind::SubroutineType => (19, &[Header(2, None), Is(Flags), Is(Types), Is(Cc)]),
        DebugKind::CompileUnit => (20, &[
            PLAIN, Language, Is(File), Is(Producer), Is(IsOptimized), Is(Flags), Is(RuntimeVersion),
            Is(SplitDebugFilename), Is(EmissionKind), Is(Enums), Is(RetainedTypes), Constant(0),
            Is(Globals), Is(Imports), Is(DwoId), Is(Macros), Is(SplitDebugInlining),
            Is(DebugInfoForProfiling), Is(NameTableKind), Is(RangesBaseAddress), Is(Sysroot), Is(Sdk),
            Is(SourceLanguageVersion),
        ]),
        DebugKind::Subprogram => (21, &[
            Header(6, None), Is(Scope), Is(Name), Is(LinkageName), Is(File), Is(Line), Is(Type),
            Is(ScopeLine), Is(ContainingType), Is(SubprogramFlags), Is(VirtualIndex), Is(Flags),
            Is(Unit), Is(TemplateParams), Is(Declaration), Is(RetainedNodes), Is(ThisAdjustment),
            Is(ThrownTypes), Is(Annotations), Is(TargetFuncName), Is(KeyInstructions),
        ]),
        DebugKind::LexicalBlock => (22, &[PLAIN, Is(Scope), Is(File), Is(Line), Is(DebugField::Column)]),
        DebugKind::LexicalBlockFile => (23, &[PLAIN, Is(Scope), Is(File), Is(Discriminator)]),
        DebugKind::Namespace => (24, &[Header(0, Some(ExportSymbols)), Is(Scope), Is(Name)]),
        DebugKind::TemplateTypeParameter => (25, &[PLAIN, Is(Name), Is(Type), Is(Defaulted)]),
        DebugKind::TemplateValueParameter => (26, &[
            PLAIN, Is(Tag), Is(Name), Is(Type), Is(Defaulted), Is(Value),
        ]),
        DebugKind::GlobalVariable => (27, &[
            Header(4, None), Is(Scope), Is(Name), Is(LinkageName), Is(File), Is(Line), Is(Type),
            Is(IsLocal), Is(IsDefinition), Is(Declaration), Is(TemplateParams), Is(Align),
            Is(Annotations),
        ]),
        DebugKind::LocalVariable => (28, &[
            Header(2, None), Is(Scope), Is(Name), Is(File), Is(Line), Is(Type), Is(Argument), Is(Flags),
            Is(Align), Is(Annotations),
        ]),
        DebugKind::Expression => (29, &[Header(6, None)]),
        DebugKind::ObjCProperty => (30, &[
            PLAIN, Is(Name), Is(File), Is(Line), Is(Setter), Is(Getter), Is(Attributes), Is(Type),
        ]),
        DebugKind::ImportedEntity => (31, &[
            PLAIN, Is(Tag), Is(Scope), Is(Entity), Is(Line), Is(Name), Is(File), Is(Elements),
        ]),
        DebugKind::Module => (32, &[
            PLAIN, Is(File), Is(Scope), Is(Name), Is(ConfigMacros), Is(IncludePath), Is(ApiNotes),
            Is(Line), Is(IsDecl),
        ]),
        DebugKind::Macro => (33, &[PLAIN, Is(Type), Is(Line), Is(Name), Is(Value)]),
        DebugKind::MacroFile => (34, &[PLAIN, Is(Type), Is(Line), Is(File), Is(Nodes)]),
        DebugKind::GlobalVariableExpression => (37, &[PLAIN, Is(Variable), Is(Expression)]),
        DebugKind::Label => (40, &[
            Header(0, Some(IsArtificial)), Is(Scope), Is(Name), Is(File), Is(Line),
            Is(DebugField::Column), AbsentAs(CoroSuspendIdx, u64::MAX),
        ]),
        DebugKind::StringType => (41, &[
            SIZED, Is(Tag), Is(Name), Is(StringLength), Is(StringLengthExpression),
            Is(StringLocationExpression), Is(Size), Is(Align), Is(Encoding),
        ]),
        DebugKind::CommonBlock => (44, &[
            PLAIN, Is(Scope), Is(Declaration), Is(Name), Is(File), Is(Line),
        ]),
        DebugKind::GenericSubrange => (45, &[
            PLAIN, Is(Count), Is(LowerBound), Is(UpperBound), Is(Stride),
        ]),
        DebugKind::AssignId => (47, &[PLAIN]),
        DebugKind::SubrangeType => (48, &[
            SIZED, Is(Name), Is(File), Is(Line), Is(Scope), Is(Size), Is(Align), Is(Flags), Is(BaseType),
            Is(LowerBound), Is(UpperBound), Is(Stride), Is(Bias),
        ]),
        DebugKind::FixedPointType => (49, &[
            SIZED, Is(Tag), Is(Name), Is(Size), Is(Align), Is(Encoding), Is(Flags), Is(Kind), Is(Factor),
            Wide(Numerator), Wide(Denominator),
        ]),
    }
}

impl Column {
    /// The fields that it is made of.
    pub(super) fn fields(self) -> impl Iterator<Item = DebugField> {
        let (one, many): (_, &[_]) = match self {
            Header(_, flag) => (flag, &[]),
            Is(field) | Index(field) | AbsentAs(field, _) | PlusOne(field) | Wide(field) => {
                (Some(field), &[])
            }
            Constant(_) => (None, &[]),
            Language => (Some(DebugField::Language), &[(SourceLanguageName, 0)]),
            PointerAuth => (None, &POINTER_AUTH),
        };
        one.into_iter().chain(many.iter().map(|(field, _)| *field))
    }

    /// Its value in a node that is not distinct. `reference` is as for [`Column::Is`].
    pub(super) fn value(
        self,
        layout: &Layout,
        words: &[u32],
        reference: impl Fn(u32) -> u64,
    ) -> u64 {
        let number = |field| layout.number(field, words);
        let value =
            |field| layout.spec(field).map_or(0, |spec| field_value(spec, words, &reference));
        match self {
            Header(version, flag) => version | flag.map_or(0, value) << 1,
            Is(field) => value(field),
            Index(field) => value(field).saturating_sub(1),
            AbsentAs(field, absent) => number(field).unwrap_or(absent),
            PlusOne(field) => number(field).map_or(0, |number| number + 1),
            Constant(value) => value,
            Language => match number(SourceLanguageName) {
                Some(name) => name | 1 << 63,
                None => value(DebugField::Language),
            },
            PointerAuth => POINTER_AUTH.iter().map(|(field, shift)| value(*field) << shift).sum(),
            Wide(_) => 0,
        }
    }

    /// The shortest encoding that suits every node whose words are among the bits of `seen`.
    pub(super) fn encoding(self, layout: &Layout, seen: &[u32], node: Field) -> Field {
        let specs = || self.fields().filter_map(|field| layout.spec(field));
        match (self, specs().find(|spec| spec.load(seen) != 0)) {
            (Header(version, flag), _) => {
                Field::up_to(version | u64::from(flag.is_some()) << 1 | 1)
            }
            (_, None) => Field::Literal(self.value(layout, &[], |_| 0)),
            (_, Some(spec)) if spec.is_reference() => node,
            (Is(_), Some(spec)) => Field::up_to(spec.load(seen) | u64::from(spec.default)),
            _ => Field::Variable(6),
        }
    }
}

/// The value of [`Column::Is`].
#[inline(always)]
pub(super) fn field_value(spec: &FieldSpec, words: &[u32], reference: impl Fn(u32) -> u64) -> u64 {
    if spec.is_reference() {
        reference(words.get(spec.word()).copied().unwrap_or(0))
    } else {
        spec.number(words).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_of_every_kind_is_written_once() {
        for kind in DebugKind::ALL {
            let mut written: Vec<_> = record(*kind).1.iter().flat_map(|it| it.fields()).collect();
            let mut fields: Vec<_> = kind.fields().collect();
            written.sort_by_key(|field| *field as u8);
            fields.sort_by_key(|field| *field as u8);
            assert_eq!(written, fields, "{kind}");
        }
    }
}
