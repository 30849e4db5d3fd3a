//! The fields of every debug node kind, in printed order. The number in a row is its storage word.
//!
//! Rare fields take the last words. Operands that can be nodes take words in the order of LLVM's
//! operands, because that order decides how a module numbers its metadata.

use super::DebugField::{self, *};
use super::layout::Layout;
use super::{Accepts, CodeSet, DebugKind, FieldSpec, FieldType, Integers, Printed, dwarf};

macro_rules! fields {
    ($($row:expr),* $(,)?) => {
        &const { Layout::new(&const { FieldSpec::pack([$($row),*]) }) }
    };
}

impl DebugKind {
    /// The fields of this kind, in printed order.
    pub fn fields(self) -> impl ExactSizeIterator<Item = DebugField> {
        self.layout().fields.iter().map(|spec| spec.field)
    }

    #[inline(always)]
    pub(crate) const fn layout(self) -> &'static Layout {
        LAYOUTS[self as usize]
    }
}

const LAYOUTS: &[&Layout] = &{
    let mut layouts = [LOCATION; DebugKind::ALL.len()];
    let mut index = 0;
    while index < layouts.len() {
        layouts[index] = describe(DebugKind::ALL[index]);
        index += 1;
    }
    layouts
};

/// Most nodes of a real module are these, so the usual one takes two words.
pub(crate) const LOCATION: &Layout = fields![
    unsigned(Line, 32, 1).spill(20, 3).always(),
    unsigned(Column, 16, 1).spill(12, 3),
    node(Scope, LOCAL_SCOPE, 0).required().non_null(),
    node(InlinedAt, only(DebugKind::Location), 2),
    boolean(IsImplicitCode, 3),
    unsigned(AtomGroup, 61, 4).spill(32, 5),
    unsigned(AtomRank, 3, 3),
];

/// Calls `visit` on the fields of a location until it returns `false`. With no loop, each row of
/// the table folds into the code.
#[inline(always)]
pub(crate) fn each_location_field(mut visit: impl FnMut(&'static FieldSpec) -> bool) {
    let [a, b, c, d, e, f, g] = const { LOCATION.fields.as_array().expect("seven fields") };
    _ = visit(a) && visit(b) && visit(c) && visit(d) && visit(e) && visit(f) && visit(g);
}

const fn describe(kind: DebugKind) -> &'static Layout {
    match kind {
        DebugKind::Location => LOCATION,
        // An expression's words are its elements, low half first.
        DebugKind::AssignId | DebugKind::Expression => fields![],
        // Its operands follow.
        DebugKind::Generic => fields![code(Tag, CodeSet::Tag, 0).required(), string(Header, 1)],
        DebugKind::Subrange => fields![
            integer_or(Count, Integers::Bound, 0).non_null(),
            integer_or(LowerBound, Integers::Bound, 1),
            integer_or(UpperBound, Integers::Bound, 2),
            integer_or(Stride, Integers::Bound, 3),
        ],
        DebugKind::GenericSubrange => fields![
            integer_or(Count, Integers::Expression, 0),
            integer_or(LowerBound, Integers::Expression, 1),
            integer_or(UpperBound, Integers::Expression, 2),
            integer_or(Stride, Integers::Expression, 3),
        ],
        DebugKind::Enumerator => {
            fields![string(Name, 0).required(), wide(Value, 1).required(), boolean(IsUnsigned, 2),]
        }
        DebugKind::BasicType => fields![
            code(Tag, CodeSet::Tag, 2).default(dwarf::DW_TAG_base_type.value()),
            string(Name, 0),
            integer_or(Size, Integers::Size, 1),
            unsigned(Align, 32, 3),
            unsigned(DataSize, 32, 5),
            code(Encoding, CodeSet::Encoding, 2),
            unsigned(ExtraInhabitants, 32, 6),
            flags(4),
        ],
        DebugKind::FixedPointType => fields![
            code(Tag, CodeSet::Tag, 2).default(dwarf::DW_TAG_base_type.value()),
            string(Name, 0),
            integer_or(Size, Integers::Size, 1),
            unsigned(Align, 32, 4),
            code(Encoding, CodeSet::Encoding, 2),
            flags(5),
            code(Kind, CodeSet::FixedPointKind, 2).always(),
            signed(Factor, 3),
            wide(Numerator, 6).printed(IF_RATIONAL),
            wide(Denominator, 7).printed(IF_RATIONAL),
        ],
        DebugKind::StringType => fields![
            code(Tag, CodeSet::Tag, 2).default(dwarf::DW_TAG_string_type.value()),
            string(Name, 0),
            node(StringLength, ANY, 3),
            node(StringLengthExpression, only(DebugKind::Expression), 4),
            node(StringLocationExpression, only(DebugKind::Expression), 5),
            integer_or(Size, Integers::Size, 1),
            unsigned(Align, 32, 6),
            code(Encoding, CodeSet::Encoding, 2),
        ],
        DebugKind::SubrangeType => fields![
            string(Name, 0),
            node(Scope, SCOPE, 2),
            file(1),
            line(3),
            integer_or(Size, Integers::Size, 4),
            unsigned(Align, 32, 8),
            flags(9),
            node(BaseType, TYPE, 5).always(),
            integer_or(LowerBound, Integers::TypedBound, 6),
            integer_or(UpperBound, Integers::TypedBound, 7),
            integer_or(Stride, Integers::TypedBound, 10),
            integer_or(Bias, Integers::TypedBound, 11),
        ],
        DebugKind::DerivedType => fields![
            code(Tag, CodeSet::Tag, 0).spill(8, 10).required(),
            string(Name, 1),
            node(Scope, SCOPE, 3),
            file(2),
            line(0).spill(24, 10),
            node(BaseType, TYPE, 6).required(),
            integer_or(Size, Integers::Size, 4),
            unsigned(Align, 32, 7).spill(12, 11),
            integer_or(Offset, Integers::Size, 5),
            flags(7).spill(20, 11),
            node(ExtraData, ANY, 8),
            unsigned_to(DwarfAddressSpace, u32::MAX as u64 - 1, 9).optional(),
            node(Annotations, TUPLE, 12),
            unsigned(PtrAuthKey, 3, 13),
            boolean(PtrAuthIsAddressDiscriminated, 13).printed(IF_PTRAUTH),
            unsigned(PtrAuthExtraDiscriminator, 16, 13),
            boolean(PtrAuthIsaPointer, 13).printed(IF_PTRAUTH),
            boolean(PtrAuthAuthenticatesNullValues, 13).printed(IF_PTRAUTH),
        ],
        DebugKind::CompositeType => fields![
            code(Tag, CodeSet::Tag, 0).required(),
            string(Name, 1),
            node(Scope, SCOPE, 3),
            file(2),
            line(8),
            node(BaseType, TYPE, 6),
            integer_or(Size, Integers::Size, 4),
            unsigned(Align, 32, 0).spill(14, 14),
            integer_or(Offset, Integers::Size, 5),
            unsigned(ExtraInhabitants, 32, 22),
            flags(9),
            node(Elements, TUPLE, 7),
            code(RuntimeLanguage, CodeSet::Language, 14).spill(14, 23),
            node(VtableHolder, TYPE, 11),
            node(TemplateParams, TUPLE, 12),
            string(Identifier, 10),
            node(Discriminator, only(DebugKind::DerivedType), 13),
            node(DataLocation, COMPUTED, 15),
            node(Associated, COMPUTED, 16),
            node(Allocated, COMPUTED, 17),
            integer_or(Rank, Integers::Bound, 18),
            node(Annotations, TUPLE, 19),
            node(Specification, TYPE, 20),
            code(EnumKind, CodeSet::EnumKind, 0).optional(),
            integer_or(BitStride, Integers::TypedBound, 21),
        ],
        DebugKind::SubroutineType => {
            fields![flags(1), code(Cc, CodeSet::Convention, 2), node(Types, TUPLE, 0).required(),]
        }
        DebugKind::File => fields![
            string(Filename, 0).required(),
            string(Directory, 1).required(),
            code(ChecksumKind, CodeSet::ChecksumKind, 2),
            string(Checksum, 3),
            string(Source, 4).optional(),
        ],
        DebugKind::CompileUnit => fields![
            code(Language, CodeSet::Language, 0).optional(),
            code(SourceLanguageName, CodeSet::LanguageName, 15).optional(),
            unsigned(SourceLanguageVersion, 32, 16),
            file(1).required().non_null(),
            string(Producer, 2),
            boolean(IsOptimized, 0).always(),
            string(Flags, 8),
            unsigned(RuntimeVersion, 32, 9).always(),
            string(SplitDebugFilename, 10),
            code(EmissionKind, CodeSet::EmissionKind, 0).always(),
            node(Enums, TUPLE, 3),
            node(RetainedTypes, TUPLE, 4),
            node(Globals, TUPLE, 5),
            node(Imports, TUPLE, 6),
            node(Macros, TUPLE, 7),
            unsigned(DwoId, 64, 11).spill(32, 12),
            boolean(SplitDebugInlining, 0).default(1),
            boolean(DebugInfoForProfiling, 0),
            code(NameTableKind, CodeSet::NameTableKind, 0),
            boolean(RangesBaseAddress, 0),
            string(Sysroot, 13),
            string(Sdk, 14),
        ],
        DebugKind::Subprogram => fields![
            string(Name, 0),
            string(LinkageName, 1),
            node(Scope, SCOPE, 3).always(),
            file(2),
            line(5).spill(20, 14),
            node(Type, only(DebugKind::SubroutineType), 4),
            unsigned(ScopeLine, 32, 6).spill(31, 13),
            node(ContainingType, TYPE, 11),
            unsigned(VirtualIndex, 32, 15).printed(IF_VIRTUAL),
            signed(ThisAdjustment, 16),
            flags(7),
            FieldSpec::new(SubprogramFlags, FieldType::SubprogramFlags, 5)
                .spill(12, 14)
                .default(super::SubprogramFlags::DEFINITION.bits())
                .always(),
            node(Unit, only(DebugKind::CompileUnit), 8),
            node(TemplateParams, TUPLE, 12),
            node(Declaration, only(DebugKind::Subprogram), 9),
            node(RetainedNodes, TUPLE, 10),
            node(ThrownTypes, TUPLE, 17),
            node(Annotations, TUPLE, 18),
            string(TargetFuncName, 19),
            boolean(KeyInstructions, 6),
        ],
        DebugKind::LexicalBlock => fields![
            node(Scope, LOCAL_SCOPE, 1).required().non_null(),
            file(0),
            line(2).spill(20, 3),
            unsigned(Column, 16, 2).spill(12, 3),
        ],
        DebugKind::LexicalBlockFile => fields![
            node(Scope, LOCAL_SCOPE, 1).required().non_null(),
            file(0),
            unsigned(Discriminator, 32, 2).required(),
        ],
        DebugKind::CommonBlock => fields![
            node(Scope, SCOPE, 0).required(),
            node(Declaration, only(DebugKind::GlobalVariable), 1).always(),
            string(Name, 2),
            file(3),
            line(4),
        ],
        DebugKind::Namespace => {
            fields![string(Name, 0), node(Scope, SCOPE, 1).required(), boolean(ExportSymbols, 2),]
        }
        DebugKind::Macro => fields![
            code(Type, CodeSet::MacroType, 0).required(),
            line(0).spill(24, 3),
            string(Name, 1).required(),
            string(Value, 2),
        ],
        DebugKind::MacroFile => fields![
            code(Type, CodeSet::MacroType, 3).default(dwarf::DW_MACINFO_start_file.value()),
            line(2),
            file(0).required(),
            node(Nodes, TUPLE, 1),
        ],
        DebugKind::Module => fields![
            node(Scope, SCOPE, 1).required(),
            string(Name, 2).required(),
            string(ConfigMacros, 3),
            string(IncludePath, 4),
            string(ApiNotes, 7),
            file(0),
            line(5),
            boolean(IsDecl, 6),
        ],
        DebugKind::TemplateTypeParameter => {
            fields![string(Name, 0), node(Type, TYPE, 1).required(), boolean(Defaulted, 2),]
        }
        DebugKind::TemplateValueParameter => fields![
            code(Tag, CodeSet::Tag, 3).default(dwarf::DW_TAG_template_value_parameter.value()),
            string(Name, 0),
            node(Type, TYPE, 1),
            boolean(Defaulted, 3),
            node(Value, ANY, 2).required(),
        ],
        DebugKind::GlobalVariable => fields![
            string(Name, 0).non_null(),
            string(LinkageName, 5),
            node(Scope, SCOPE, 1).always(),
            file(2),
            line(4).spill(30, 10),
            node(Type, TYPE, 3),
            boolean(IsLocal, 4).always(),
            boolean(IsDefinition, 4).default(1).always(),
            node(Declaration, only(DebugKind::DerivedType), 7),
            node(TemplateParams, TUPLE, 8),
            unsigned(Align, 32, 6),
            node(Annotations, TUPLE, 9),
        ],
        DebugKind::LocalVariable => fields![
            string(Name, 0),
            unsigned(Argument, 16, 4).spill(8, 6),
            node(Scope, LOCAL_SCOPE, 1).required().non_null(),
            file(2),
            line(4).spill(24, 6),
            node(Type, TYPE, 3),
            flags(5).spill(16, 7),
            unsigned(Align, 32, 5).spill(16, 7),
            node(Annotations, TUPLE, 8),
        ],
        DebugKind::Label => fields![
            node(Scope, LOCAL_SCOPE, 0).required().non_null(),
            string(Name, 1).required(),
            file(2).required(),
            line(3).required(),
            unsigned(Column, 16, 4),
            boolean(IsArtificial, 4),
            unsigned(CoroSuspendIdx, 32, 4).optional().spill(15, 5),
        ],
        DebugKind::GlobalVariableExpression => fields![
            node(Variable, only(DebugKind::GlobalVariable), 0).required(),
            node(Expression, only(DebugKind::Expression), 1).required(),
        ],
        DebugKind::ObjCProperty => fields![
            string(Name, 0),
            file(1),
            line(2),
            string(Setter, 5),
            string(Getter, 6),
            unsigned(Attributes, 32, 3),
            node(Type, TYPE, 4),
        ],
        DebugKind::ImportedEntity => fields![
            code(Tag, CodeSet::Tag, 0).spill(8, 6).required(),
            string(Name, 4),
            node(Scope, SCOPE, 1).required(),
            node(Entity, DEBUG_NODE, 2),
            file(3),
            line(0).spill(24, 6),
            node(Elements, TUPLE, 5),
        ],
    }
}

const IF_RATIONAL: Printed = Printed::If(Kind, dwarf::FIXED_POINT_RATIONAL.value());
const IF_PTRAUTH: Printed = Printed::If(Tag, dwarf::DW_TAG_LLVM_ptrauth_type.value());
const IF_VIRTUAL: Printed = Printed::IfAny(
    SubprogramFlags,
    super::SubprogramFlags::VIRTUAL.bits() | super::SubprogramFlags::PURE_VIRTUAL.bits(),
);

const ANY: Accepts = Accepts::new("metadata", u64::MAX, &[]);
const TUPLE: Accepts = Accepts::new("a tuple", Accepts::TUPLE, &[]);
const DEBUG_NODE: Accepts = Accepts::new("a debug node", 0, DebugKind::ALL);
const INTEGER: Accepts = Accepts::new("an integer", Accepts::CONSTANT, &[]);
const VARIABLE_OR_EXPRESSION: &[DebugKind] =
    &[DebugKind::LocalVariable, DebugKind::GlobalVariable, DebugKind::Expression];
const COMPUTED: Accepts = Accepts::new("a variable or an expression", 0, VARIABLE_OR_EXPRESSION);
const LOCAL_SCOPES: &[DebugKind] =
    &[DebugKind::Subprogram, DebugKind::LexicalBlock, DebugKind::LexicalBlockFile];
const LOCAL_SCOPE: Accepts = Accepts::new("a subprogram or a lexical block", 0, LOCAL_SCOPES);
pub(crate) const TYPE: Accepts = Accepts::new(
    "a type",
    0,
    &[
        DebugKind::BasicType,
        DebugKind::CompositeType,
        DebugKind::DerivedType,
        DebugKind::FixedPointType,
        DebugKind::StringType,
        DebugKind::SubrangeType,
        DebugKind::SubroutineType,
    ],
);
const SCOPE: Accepts = TYPE.or("a scope", LOCAL_SCOPES).or(
    "a scope",
    &[
        DebugKind::File,
        DebugKind::CompileUnit,
        DebugKind::Namespace,
        DebugKind::Module,
        DebugKind::CommonBlock,
    ],
);

const fn only(kind: DebugKind) -> Accepts {
    Accepts::new(kind.name(), 0, &[kind])
}

const fn unsigned(field: DebugField, bits: u32, word: u8) -> FieldSpec {
    unsigned_to(field, u64::MAX >> (64 - bits), word)
}

const fn unsigned_to(field: DebugField, max: u64, word: u8) -> FieldSpec {
    FieldSpec::new(field, FieldType::Unsigned { max }, word)
}

const fn signed(field: DebugField, word: u8) -> FieldSpec {
    FieldSpec::new(field, FieldType::Signed, word)
}

const fn boolean(field: DebugField, word: u8) -> FieldSpec {
    FieldSpec::new(field, FieldType::Bool, word)
}

const fn code(field: DebugField, set: CodeSet, word: u8) -> FieldSpec {
    FieldSpec::new(field, FieldType::Code(set), word)
}

const fn string(field: DebugField, word: u8) -> FieldSpec {
    FieldSpec::new(field, FieldType::String, word)
}

const fn node(field: DebugField, accepts: Accepts, word: u8) -> FieldSpec {
    FieldSpec::new(field, FieldType::Operand(accepts, Integers::Refused), word)
}

const fn integer_or(field: DebugField, integers: Integers, word: u8) -> FieldSpec {
    let accepts = match integers {
        Integers::Expression => COMPUTED,
        Integers::TypedBound => INTEGER
            .or("", VARIABLE_OR_EXPRESSION)
            .or("an integer, a variable, a member or an expression", &[DebugKind::DerivedType]),
        _ => INTEGER.or("an integer, a variable or an expression", VARIABLE_OR_EXPRESSION),
    };
    FieldSpec::new(field, FieldType::Operand(accepts, integers), word)
}

const fn wide(field: DebugField, word: u8) -> FieldSpec {
    FieldSpec::new(field, FieldType::Operand(INTEGER, Integers::Wide), word)
}

const fn flags(word: u8) -> FieldSpec {
    FieldSpec::new(Flags, FieldType::Flags, word)
}

const fn file(word: u8) -> FieldSpec {
    node(File, only(DebugKind::File), word)
}

const fn line(word: u8) -> FieldSpec {
    unsigned(Line, 32, word)
}
