//! The rules on each kind of debug node that need only the node and what it holds.
//!
//! They are LLVM's, and so leave some fields alone that the builder's setters check. A reserved node
//! passes for anything.

use ahash::AHashSet;
use smallvec::SmallVec;

use super::fields::{Fields, field_takes, is_among};
use crate::context::LlvmContext;
use crate::error::{ErrorKind, Result};
use crate::ir::debug::DebugField::{self, *};
use crate::ir::debug::dwarf::*;
use crate::ir::debug::expression::is_well_formed;
use crate::ir::debug::{Accepts, DebugFlags, DebugKind as Kind, FieldSpec, TYPE};
use crate::ir::node::{DebugFields, Tuple};
use crate::limits::MAX_OPERANDS_CHECKED_AT_CALL;
use crate::store::Id;
use crate::verify::operand::Item;

/// The rules that the call which makes a debug node can know, at a bounded cost.
#[inline(never)]
pub(crate) fn check_new_debug_node(cx: &LlvmContext, node: DebugFields<'_>) -> Result<()> {
    check_debug_node(Fields { cx, node }, &mut Occasion::Call)
}

pub(super) enum Occasion {
    /// What the node has must be right. It may lack something, since it may be only the start of a
    /// fuller copy.
    Call,
    Module {
        /// The long lists that have been checked, each with its role.
        long_lists: AHashSet<(Id, DebugField)>,
        /// A text is judged as `llvm-as` judges it, which does not merge types.
        minds_merging: bool,
    },
}

impl Occasion {
    #[inline]
    fn allows_lack(&self) -> bool {
        matches!(self, Self::Call)
    }

    #[inline]
    fn needs(&self, node: Fields<'_>, field: DebugField) -> Result<()> {
        match node.has(field) || self.allows_lack() {
            true => Ok(()),
            false => Err(ErrorKind::MissingDebugField { kind: node.node.kind, field }.into()),
        }
    }

    /// `is_fit` accepts all the operands of `field`, if that is a tuple.
    #[inline]
    fn list(
        &mut self,
        node: Fields<'_>,
        field: DebugField,
        expected: &'static str,
        is_fit: impl Fn(Id) -> bool,
    ) -> Result<()> {
        if !node.has(field) {
            return Ok(());
        }
        let mut list = node.list(field);
        let is_due = match self {
            _ if list.len() <= MAX_OPERANDS_CHECKED_AT_CALL => true,
            Self::Call => false,
            Self::Module { long_lists, .. } => long_lists.insert((node.id(field), field)),
        };
        node.require(
            field,
            !is_due || list.all(|id| id.is_none() && self.allows_lack() || is_fit(id)),
            expected,
        )
    }

    #[inline]
    fn list_of(&mut self, node: Fields<'_>, field: DebugField, accepts: Accepts) -> Result<()> {
        self.list(node, field, accepts.description(), |id| is_among(node.cx, id, accepts))
    }
}

const CONSTANT: Accepts = Accepts::new("a constant", Accepts::CONSTANT, &[]);
const COMPUTED: Accepts = CONSTANT.or(
    "a constant, a variable or an expression",
    &[Kind::LocalVariable, Kind::GlobalVariable, Kind::Expression],
);
const TEMPLATE_PARAMETERS: Accepts = Accepts::new(
    "a list of template parameters",
    0,
    &[Kind::TemplateTypeParameter, Kind::TemplateValueParameter],
);
const MACROS: Accepts =
    Accepts::new("a list of macros and macro files", 0, &[Kind::Macro, Kind::MacroFile]);
/// The nodes that have no DWARF tag.
const UNTAGGED: Accepts = Accepts::new(
    "",
    0,
    &[
        Kind::Location,
        Kind::AssignId,
        Kind::Expression,
        Kind::GlobalVariableExpression,
        Kind::Macro,
        Kind::MacroFile,
    ],
);

/// The fields that must hold what the table of debug nodes lists for them.
const fn typed_fields(kind: Kind) -> &'static [DebugField] {
    match kind {
        Kind::AssignId | Kind::BasicType | Kind::Enumerator | Kind::Expression | Kind::File => &[],
        Kind::FixedPointType | Kind::Generic | Kind::Macro | Kind::Module | Kind::StringType => &[],
        Kind::Location => &[Scope, InlinedAt],
        Kind::Subrange | Kind::GenericSubrange => &[Count, LowerBound, UpperBound, Stride],
        Kind::SubrangeType => &[BaseType, LowerBound, UpperBound],
        Kind::DerivedType => &[Scope, File, BaseType, Size],
        Kind::CompositeType => {
            &[Scope, File, BaseType, Size, VtableHolder, Discriminator, Elements, TemplateParams]
        }
        Kind::SubroutineType => &[Types],
        Kind::CompileUnit => &[File, Enums, RetainedTypes, Globals, Imports, Macros],
        Kind::Subprogram => &[
            Scope,
            File,
            Type,
            ContainingType,
            Declaration,
            Unit,
            TemplateParams,
            RetainedNodes,
            ThrownTypes,
        ],
        Kind::LexicalBlock | Kind::LexicalBlockFile | Kind::Namespace => &[Scope],
        Kind::CommonBlock => &[Scope, Declaration],
        Kind::MacroFile => &[File, Nodes],
        Kind::TemplateTypeParameter | Kind::TemplateValueParameter => &[Type],
        Kind::GlobalVariable => &[Scope, File, Type, Declaration],
        Kind::LocalVariable => &[Scope, File, Type],
        Kind::Label => &[Scope, File],
        Kind::GlobalVariableExpression => &[Variable, Expression],
        Kind::ObjCProperty => &[Type, File],
        Kind::ImportedEntity => &[Scope, Entity],
    }
}

#[inline]
fn check_operand_kinds(node: Fields<'_>) -> Result<()> {
    /// By kind, the rows of its typed fields, and then none.
    static ROWS: [[Option<&FieldSpec>; 9]; Kind::ALL.len()] = {
        let (mut rows, mut kind) = ([[None; 9]; Kind::ALL.len()], 0);
        while kind < rows.len() {
            let (fields, mut at) = (typed_fields(Kind::ALL[kind]), 0);
            while at < fields.len() {
                rows[kind][at] = Kind::ALL[kind].layout().spec(fields[at]);
                assert!(rows[kind][at].is_some());
                at += 1;
            }
            kind += 1;
        }
        rows
    };
    for spec in ROWS[node.node.kind as usize].iter().map_while(|row| *row) {
        let id = node.node.operand_in(spec);
        if !id.is_none() && !field_takes(node.cx, spec, id) {
            return node.require(spec.field, false, spec.ty.description());
        }
    }
    Ok(())
}

pub(super) fn check_debug_node(node: Fields<'_>, occasion: &mut Occasion) -> Result<()> {
    check_operand_kinds(node)?;
    match node.node.kind {
        Kind::AssignId
        | Kind::Enumerator
        | Kind::CommonBlock
        | Kind::Namespace
        | Kind::TemplateTypeParameter
        | Kind::Label
        | Kind::ObjCProperty => Ok(()),
        Kind::Expression => {
            match is_well_formed(&node.node.elements().collect::<SmallVec<u64, 8>>()) {
                true => Ok(()),
                false => Err(ErrorKind::MalformedDebugExpression.into()),
            }
        }
        Kind::Generic => node.require(Tag, node.number(Tag) != 0, "other than zero"),
        Kind::Subrange => check_bounds(node),
        Kind::GenericSubrange => check_bounds(node)
            .and(occasion.needs(node, LowerBound))
            .and(occasion.needs(node, Stride)),
        Kind::SubrangeType => node
            .among(Stride, COMPUTED)
            .and(node.among(Bias, COMPUTED))
            .and(node.among(Size, CONSTANT)),
        Kind::BasicType => {
            node.one_of(Tag, &[DW_TAG_base_type, DW_TAG_unspecified_type, DW_TAG_string_type])?;
            node.among(Size, CONSTANT)
        }
        Kind::FixedPointType => check_fixed_point_type(node),
        Kind::StringType => node.one_of(Tag, &[DW_TAG_string_type]),
        Kind::DerivedType => check_derived_type(node),
        Kind::CompositeType => check_composite_type(node, occasion),
        Kind::SubroutineType => {
            check_passing_flags(node)?;
            occasion.list(node, Types, "a list of types and nulls", |id| {
                id.is_none() || is_among(node.cx, id, TYPE)
            })
        }
        Kind::File => check_checksum(node),
        Kind::CompileUnit => check_unit(node, occasion),
        Kind::Subprogram => check_subprogram(node, occasion),
        Kind::LexicalBlock => {
            check_local_scope(node)?;
            node.require(
                Column,
                node.number(Line) != 0 || node.number(Column) == 0,
                "zero when `line` is",
            )
        }
        Kind::Location | Kind::LexicalBlockFile => check_local_scope(node),
        Kind::Macro => node
            .one_of(Type, &[DW_MACINFO_define, DW_MACINFO_undef])
            .and(occasion.needs(node, Name)),
        Kind::MacroFile => {
            node.one_of(Type, &[DW_MACINFO_start_file])?;
            occasion.list_of(node, Nodes, MACROS)
        }
        Kind::Module => occasion.needs(node, Name),
        Kind::TemplateValueParameter => {
            let tags = [
                DW_TAG_template_value_parameter,
                DW_TAG_GNU_template_template_param,
                DW_TAG_GNU_template_parameter_pack,
            ];
            node.one_of(Tag, &tags)
        }
        Kind::GlobalVariable => {
            if node.number(IsDefinition) != 0 {
                occasion.needs(node, Type)
            } else {
                Ok(())
            }
        }
        Kind::LocalVariable => {
            let is_function =
                Fields::of_kind(node.cx, node.id(Type), Kind::SubroutineType).is_some();
            node.require(
                Type,
                !is_function,
                "other than a `DISubroutineType`: use a pointer to one",
            )
        }
        Kind::GlobalVariableExpression => occasion.needs(node, Variable),
        Kind::ImportedEntity => {
            node.one_of(Tag, &[DW_TAG_imported_module, DW_TAG_imported_declaration])?;
            let is_untagged =
                node.child(Entity).is_some() && is_among(node.cx, node.id(Entity), UNTAGGED);
            node.require(Entity, !is_untagged, "a debug node that has a DWARF tag")
        }
    }
}

/// Code is in a subprogram's definition, never in its declaration.
#[inline]
fn check_local_scope(node: Fields<'_>) -> Result<()> {
    node.require(
        Scope,
        !is_declared_subprogram(node.cx, node.id(Scope)),
        "a definition, if it is a subprogram",
    )
}

#[inline]
pub(crate) fn is_declared_subprogram(cx: &LlvmContext, id: Id) -> bool {
    Fields::of_kind(cx, id, Kind::Subprogram).is_some_and(Fields::is_declared_subprogram)
}

fn check_bounds(node: Fields<'_>) -> Result<()> {
    node.require(
        UpperBound,
        !node.has(Count) || !node.has(UpperBound),
        "absent when `count` is set",
    )
}

fn check_fixed_point_type(node: Fields<'_>) -> Result<()> {
    node.one_of(Tag, &[DW_TAG_base_type])?;
    node.one_of(Encoding, &[DW_ATE_signed_fixed, DW_ATE_unsigned_fixed])?;
    node.among(Size, CONSTANT)?;
    if node.is(DebugField::Kind, &[FIXED_POINT_RATIONAL]) {
        return node.require(Factor, node.number(Factor) == 0, "zero when `kind` is `Rational`");
    }
    [Numerator, Denominator].into_iter().try_for_each(|field| {
        node.require(field, !node.has(field), "zero unless `kind` is `Rational`")
    })
}

fn check_derived_type(node: Fields<'_>) -> Result<()> {
    let node = node.known_as(Kind::DerivedType);
    #[rustfmt::skip]
    const TAGS: &[crate::ir::debug::DebugCode] = &[
        DW_TAG_member, DW_TAG_pointer_type, DW_TAG_typedef, DW_TAG_const_type, DW_TAG_reference_type,
        DW_TAG_rvalue_reference_type, DW_TAG_inheritance, DW_TAG_volatile_type, DW_TAG_restrict_type,
        DW_TAG_atomic_type, DW_TAG_immutable_type, DW_TAG_ptr_to_member_type, DW_TAG_friend,
        DW_TAG_set_type, DW_TAG_template_alias, DW_TAG_LLVM_ptrauth_type, DW_TAG_variable,
    ];
    node.one_of(Tag, TAGS)?;
    let is_static =
        !node.is(Tag, &[DW_TAG_variable]) || node.flags().contains(DebugFlags::STATIC_MEMBER);
    node.require(
        Flags,
        is_static,
        "`DIFlagStaticMember`, among others, when `tag` is `DW_TAG_variable`",
    )?;
    if node.has(ExtraData) {
        check_extra_data(node)?;
    }
    if node.is(Tag, &[DW_TAG_set_type]) && node.has(BaseType) {
        let is_ordinal = |base: Fields<'_>| match base.node.kind {
            Kind::CompositeType => base.is(Tag, &[DW_TAG_enumeration_type]),
            Kind::BasicType => base.is(
                Encoding,
                &[
                    DW_ATE_signed,
                    DW_ATE_unsigned,
                    DW_ATE_signed_char,
                    DW_ATE_unsigned_char,
                    DW_ATE_boolean,
                ],
            ),
            kind => kind == Kind::SubrangeType,
        };
        let expected = "an enumeration, a subrange, an integer, a character or a boolean in a set";
        node.require(BaseType, node.child(BaseType).is_none_or(is_ordinal), expected)?;
    }
    node.require(
        DwarfAddressSpace,
        node.node.number(DwarfAddressSpace).is_none()
            || node.is(
                Tag,
                &[DW_TAG_pointer_type, DW_TAG_reference_type, DW_TAG_rvalue_reference_type],
            ),
        "absent unless the type is a pointer or a reference",
    )
}

fn check_extra_data(node: Fields<'_>) -> Result<()> {
    if node.is(Tag, &[DW_TAG_ptr_to_member_type]) {
        node.among(ExtraData, TYPE)
    } else if node.is(Tag, &[DW_TAG_template_alias]) {
        node.among(ExtraData, Accepts::new("a tuple of template parameters", Accepts::TUPLE, &[]))
    } else if node.is(Tag, &[DW_TAG_member, DW_TAG_inheritance, DW_TAG_variable]) {
        const PLAIN: Accepts = Accepts::new(
            "a constant, a tuple of one constant, a string or a `DIObjCProperty`",
            Accepts::CONSTANT | Accepts::STRING,
            &[Kind::ObjCProperty],
        );
        match node.cx.read::<Tuple<'_>>(node.id(ExtraData)).and_then(Tuple::exactly) {
            Some([only]) if Item::new(node.cx, only).constant_type().is_some() => Ok(()),
            _ => node.among(ExtraData, PLAIN),
        }
    } else {
        Ok(())
    }
}

fn check_composite_type(node: Fields<'_>, occasion: &mut Occasion) -> Result<()> {
    let node = node.known_as(Kind::CompositeType);
    #[rustfmt::skip]
    const TAGS: &[crate::ir::debug::DebugCode] = &[
        DW_TAG_structure_type, DW_TAG_class_type, DW_TAG_array_type, DW_TAG_enumeration_type,
        DW_TAG_union_type, DW_TAG_variant_part, DW_TAG_variant, DW_TAG_namelist,
    ];
    node.one_of(Tag, TAGS)?;
    check_passing_flags(node)?;
    node.require(
        Flags,
        !node.flags().contains(DebugFlags::RESERVED_BIT_4),
        "without `DIFlagReservedBit4`",
    )?;
    occasion.list(node, Elements, "a list with no null in it", |id| !id.is_none())?;
    occasion.list_of(node, TemplateParams, TEMPLATE_PARAMETERS)?;
    if node.flags().contains(DebugFlags::VECTOR)
        && !Item::new(node.cx, node.id(Elements)).is_pending()
        && (node.has(Elements) || !occasion.allows_lack())
    {
        const RANGE: Accepts = Accepts::new("", 0, &[Kind::Subrange, Kind::SubrangeType]);
        let mut elements = node.list(Elements);
        let is_one_range = elements.len() == 1 && elements.all(|id| is_among(node.cx, id, RANGE));
        node.require(Elements, is_one_range, "a list of one subrange in a vector")?;
    }
    let may_discriminate = !node.has(Discriminator) || node.is(Tag, &[DW_TAG_variant_part]);
    node.require(Discriminator, may_discriminate, "absent unless `tag` is `DW_TAG_variant_part`")?;
    if node.is(Tag, &[DW_TAG_array_type]) {
        return occasion.needs(node, BaseType);
    }
    [DataLocation, Associated, Allocated, Rank].into_iter().try_for_each(|field| {
        node.require(field, !node.has(field), "absent unless `tag` is `DW_TAG_array_type`")
    })
}

#[inline]
fn check_passing_flags(node: Fields<'_>) -> Result<()> {
    let flags = node.flags();
    node.require(
        Flags,
        !flags.contains(DebugFlags::LVALUE_REFERENCE | DebugFlags::RVALUE_REFERENCE)
            && !flags.contains(DebugFlags::TYPE_PASS_BY_VALUE | DebugFlags::TYPE_PASS_BY_REFERENCE),
        "with at most one kind of reference, and at most one way of passing",
    )
}

fn check_checksum(file: Fields<'_>) -> Result<()> {
    let lengths = [
        (CSK_MD5, 32, "32 hexadecimal digits for MD5"),
        (CSK_SHA1, 40, "40 hexadecimal digits for SHA-1"),
        (CSK_SHA256, 64, "64 hexadecimal digits for SHA-256"),
    ];
    let Some((_, length, expected)) =
        lengths.into_iter().find(|(kind, ..)| file.is(ChecksumKind, &[*kind]))
    else {
        return Ok(());
    };
    let digits = file.cx.name(file.id(Checksum));
    file.require(
        Checksum,
        digits.len() == length && digits.iter().all(u8::is_ascii_hexdigit),
        expected,
    )
}

fn check_unit(unit: Fields<'_>, occasion: &mut Occasion) -> Result<()> {
    let cx = unit.cx;
    unit.require(
        File,
        unit.child(File).is_none_or(|file| file.has(Filename)),
        "a file whose name is not empty",
    )?;
    occasion.list(unit, Enums, "a list of enumerations", |id| {
        match Fields::of_kind(cx, id, Kind::CompositeType) {
            Some(ty) => ty.is(Tag, &[DW_TAG_enumeration_type]),
            None => Item::new(cx, id).is_pending(),
        }
    })?;
    occasion.list(
        unit,
        RetainedTypes,
        "a list of types and of declarations of subprograms",
        |id| is_among(cx, id, TYPE) || is_declared_subprogram(cx, id),
    )?;
    occasion.list_of(
        unit,
        Globals,
        Accepts::new(
            "a list of `DIGlobalVariableExpression`",
            0,
            &[Kind::GlobalVariableExpression],
        ),
    )?;
    occasion.list_of(
        unit,
        Imports,
        Accepts::new("a list of `DIImportedEntity`", 0, &[Kind::ImportedEntity]),
    )?;
    occasion.list_of(unit, Macros, MACROS)
}

fn check_subprogram(node: Fields<'_>, occasion: &mut Occasion) -> Result<()> {
    let node = node.known_as(Kind::Subprogram);
    const RETAINED: Accepts = Accepts::new(
        "a list of local variables, labels and imported entities",
        0,
        &[Kind::LocalVariable, Kind::Label, Kind::ImportedEntity],
    );
    node.require(
        Line,
        node.has(File) || node.number(Line) == 0 || occasion.allows_lack(),
        "zero when there is no `file`",
    )?;
    check_passing_flags(node)?;
    occasion.list_of(node, TemplateParams, TEMPLATE_PARAMETERS)?;
    occasion.list_of(node, RetainedNodes, RETAINED)?;
    occasion.list_of(node, ThrownTypes, const { TYPE.or("a list of types", &[]) })?;
    if node.is_declared_subprogram() {
        node.require(Unit, !node.has(Unit), "absent in a declaration")?;
        node.require(Declaration, !node.has(Declaration), "absent in a declaration")?;
        let describes_calls = node.flags().contains(DebugFlags::ALL_CALLS_DESCRIBED);
        return node.require(
            Flags,
            !describes_calls,
            "without `DIFlagAllCallsDescribed` in a declaration",
        );
    }
    occasion.needs(node, Unit)?;
    let is_declaration = node.child(Declaration).is_none_or(Fields::is_declared_subprogram);
    node.require(Declaration, is_declaration, "a subprogram that is no definition")?;
    // `opt` and the linker merge types by their identifiers, so a type may end up in another unit.
    let is_in_merged_type = matches!(occasion, Occasion::Module { minds_merging: true, .. })
        && Fields::of_kind(node.cx, node.id(Scope), Kind::CompositeType)
            .is_some_and(|ty| ty.has(Identifier));
    node.require(
        Declaration,
        node.has(Declaration) || !is_in_merged_type,
        "set in a definition whose scope is a type with an `identifier`",
    )
}
