//! The rules that tie locations, debug records and assignment ids to the code that they are in.

use super::fields::Fields;
use super::nodes::check_debug_node;
use super::{DebugRules, debug_attachments, invalid_debug_info};
use crate::error::{ErrorKind, Result};
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{
    AssignmentRecord, DebugRecord, MetadataContent, Operand, OperandKind, VariableRecord,
};
use crate::ir::debug::{DebugField, DebugFlags, DebugKind};
use crate::ir::module::{SymbolKind, SymbolRecord};
use crate::ir::node::Uniform;
use crate::ir::opcode::Opcode;
use crate::store::{Id, IdMap};
use crate::verify::operand::Item;
use crate::verify::{Faults, Site};

/// An intrinsic whose calls LLVM turns into debug records as it loads a module.
#[derive(Clone, Copy)]
pub(super) enum OldForm {
    Value,
    Declare,
    Assign,
    Label,
}

impl OldForm {
    /// `name` follows `llvm.dbg.`.
    pub(super) fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"value" | b"addr" => Self::Value,
            b"declare" => Self::Declare,
            b"assign" => Self::Assign,
            b"label" => Self::Label,
            _ => return None,
        })
    }

    /// The record that a call becomes. An argument that is no node reads as absent.
    fn record(self, site: &Site<'_>) -> Option<DebugRecord> {
        let node = |argument: Operand| match argument.as_metadata().map(|it| site.body.metadata(it))
        {
            Some(MetadataContent::Node(node)) => node,
            _ => Id::NONE,
        };
        let about = |value, variable, expression| VariableRecord {
            value,
            variable: node(variable),
            expression: node(expression),
        };
        Some(match (self, site.body.call_site(site.value).arguments) {
            (Self::Value, &[value, variable, expression]) => {
                DebugRecord::Value(about(value, variable, expression))
            }
            // An older form still, with an offset. LLVM drops it unless that is zero.
            (Self::Value, &[value, offset, variable, expression]) => {
                offset
                    .as_constant()
                    .filter(|id| Item::new(site.module.cx, *id).number() == Some(0))?;
                DebugRecord::Value(about(value, variable, expression))
            }
            (Self::Declare, &[value, variable, expression]) => {
                DebugRecord::Declare(about(value, variable, expression))
            }
            (Self::Assign, &[value, variable, expression, id, address, address_expression]) => {
                DebugRecord::Assign(
                    about(value, variable, expression),
                    AssignmentRecord {
                        id: node(id),
                        address,
                        address_expression: node(address_expression),
                    },
                )
            }
            (Self::Label, &[label]) => DebugRecord::Label(node(label)),
            _ => return None,
        })
    }
}

/// What must agree across functions.
#[derive(Default)]
pub(super) struct Uses {
    /// By assignment id, the function whose instructions have it, and the one whose records do. It
    /// is none if there are several.
    assignments: [IdMap; 2],
}

impl Uses {
    fn note_assignment(&mut self, id: Id, function: Id, is_record: bool) -> Result<()> {
        let own = &mut self.assignments[usize::from(is_record)];
        let is_first_function = own.get(id).is_none_or(|other| other == function.word());
        own.insert(id, if is_first_function { function.word() } else { Id::NONE.word() });
        match self.assignments[usize::from(!is_record)].get(id) {
            Some(other) if other != function.word() => Err(invalid_debug_info(
                "a `DIAssignID` can link an instruction only to a `#dbg_assign`, and to none in another function",
            )),
            _ => Ok(()),
        }
    }
}

impl<'a> DebugRules<'a> {
    /// Whether the instruction is one that LLVM reads as a debug record.
    #[inline]
    pub(in crate::verify) fn is_old_form(&self, site: &Site<'_>) -> bool {
        self.old_form(site).is_some()
    }

    #[inline]
    fn old_form(&self, site: &Site<'_>) -> Option<OldForm> {
        let is_possible = !self.old_forms.is_empty() && site.value.opcode == Opcode::Call;
        let callee = is_possible.then(|| site.body.callee(site.value))?.as_constant()?;
        self.old_forms.get(&callee).copied()
    }

    #[inline]
    pub(in crate::verify) fn instruction(&mut self, site: &Site<'a>, faults: &mut Faults) {
        let location = site.value.location;
        let outcome = if site.value.opcode.is_debug_record() {
            self.check_record(site, Some(site.body.debug_record(site.value)), faults)
        } else if let Some(form) = self.old_form(site) {
            self.check_record(site, form.record(site), faults)
        } else if location.is_none() {
            match !self.subprogram.is_none()
                && site.value.is_call_site()
                && self.may_inline_debug_info(site)
            {
                true => Err(invalid_debug_info(
                    "a call from one function with debug info to another needs a location",
                )),
                false => return,
            }
        } else if self.has_version {
            self.check_own_location(location, faults)
        } else {
            return self.lacks_version(site.spot(), faults);
        };
        faults.check_debug(site.spot(), outcome);
    }

    #[inline]
    fn check_own_location(&mut self, id: Id, faults: &mut Faults) -> Result<()> {
        let Some(location) = Fields::of_kind(self.module.cx, id, DebugKind::Location) else {
            return Err(invalid_debug_info("its `!dbg` must be a `DILocation`"));
        };
        if location.number(DebugField::AtomGroup) != 0 {
            let subprogram = self.subprogram_of(location.id(DebugField::Scope));
            let subprogram = Fields::of_kind(location.cx, subprogram, DebugKind::Subprogram);
            if subprogram.is_some_and(|it| it.number(DebugField::KeyInstructions) == 0) {
                return Err(invalid_debug_info(
                    "its location has an `atomGroup`, so its subprogram needs `keyInstructions`",
                ));
            }
        }
        let place = place_of(location);
        if self.last_place != Some(place) {
            self.check_place(id, location, faults)?;
            self.last_place = Some(place);
        }
        Ok(())
    }

    /// A location must lead to the subprogram of the function that it is used in.
    #[inline]
    fn check_place(&mut self, id: Id, location: Fields<'_>, faults: &mut Faults) -> Result<()> {
        match self.home_of(id, location, faults) {
            Some(home) if home != self.subprogram && !self.subprogram.is_none() => {
                Err(invalid_debug_info("its location is not in the subprogram of this function"))
            }
            _ => Ok(()),
        }
    }

    /// The subprogram that a location is inlined into in the end, or else its own. A location whose
    /// scope and caller have both been in a sound one is sound too.
    #[inline]
    fn home_of(&mut self, id: Id, location: Fields<'_>, faults: &mut Faults) -> Option<Id> {
        let [scope, caller] = place_of(location);
        match (self.homes.get(scope), caller) {
            (Some(home), Id::NONE) => Some(Id::from_word(home)),
            (Some(_), _) if let Some(home) = self.caller_homes.get(caller) => {
                Some(Id::from_word(home))
            }
            _ => self.find_home(id, location, faults),
        }
    }

    #[inline(never)]
    fn find_home(&mut self, id: Id, location: Fields<'_>, faults: &mut Faults) -> Option<Id> {
        let (cx, [scope, caller]) = (self.module.cx, place_of(location));
        check_debug_node(location, &mut self.occasion)
            .map_err(|error| self.report(id, error, faults))
            .ok()?;
        let own = self.subprogram_of(scope);
        self.homes.insert(scope, own.word());
        if caller.is_none() {
            return Some(own);
        }
        let place = |id| Fields::of_kind(cx, id, DebugKind::Location).map(place_of);
        let outermost =
            self.callers.end(caller, |id| Some(place(id)?[1]).filter(|next| !next.is_none()));
        let home = place(outermost).map_or(Id::NONE, |[scope, _]| self.subprogram_of(scope));
        self.caller_homes.insert(caller, home.word());
        Some(home)
    }

    /// The locations at which a loop starts and ends.
    pub(in crate::verify) fn check_loop(&mut self, hints: Id, faults: &mut Faults) -> Result<()> {
        let cx = self.module.cx;
        let Some(hints) = Item::new(cx, hints).items().filter(|_| !self.subprogram.is_none())
        else {
            return Ok(());
        };
        hints.skip(1).iter().try_for_each(|hint| {
            match Fields::of_kind(cx, hint.id, DebugKind::Location) {
                Some(location) => self.check_place(hint.id, location, faults),
                None => Ok(()),
            }
        })
    }

    /// The attachment `!DIAssignID`.
    pub(in crate::verify) fn check_assigner(&mut self, site: &Site<'_>, id: Id) -> Result<()> {
        let calls_intrinsic = || {
            site.value.opcode == Opcode::Call
                && self
                    .callee(site)
                    .is_some_and(|callee| self.module.name_of(callee).starts_with(b"llvm."))
        };
        if !self.has_version {
            return Ok(());
        } else if !matches!(site.value.opcode, Opcode::Alloca | Opcode::Store) && !calls_intrinsic()
        {
            return Err(invalid_debug_info(
                "`!DIAssignID` can be only on an `alloca`, a store or the call of an intrinsic",
            ));
        }
        self.require_kind(id, DebugKind::AssignId, "its `!DIAssignID` must be a `DIAssignID`")?;
        self.uses.note_assignment(id, site.function.global, false)
    }

    /// A node that is passed to an intrinsic, other than one in the old form of a record.
    pub(in crate::verify) fn check_argument(&mut self, node: Id) -> Result<()> {
        match Fields::of_kind(self.module.cx, node, DebugKind::AssignId) {
            Some(_) if self.has_version => self.uses.note_assignment(node, Id::NONE, true),
            _ => Ok(()),
        }
    }

    /// The function that a call calls by its own name and type.
    fn callee(&self, site: &Site<'_>) -> Option<&'a SymbolRecord> {
        let callee = self.module.symbol(site.body.callee(site.value).as_constant()?)?;
        let is_called = callee.traits.kind == SymbolKind::Function
            && callee.value_type == site.body.abi(site.value).function_type;
        is_called.then_some(callee)
    }

    fn may_inline_debug_info(&self, site: &Site<'_>) -> bool {
        self.callee(site).is_some_and(|callee| {
            callee.body.is_some()
                && debug_attachments(self.module.cx, callee).next().is_some()
                && !self.module.is_interposable(callee)
        })
    }

    #[inline(never)]
    fn check_record(
        &mut self,
        site: &Site<'_>,
        record: Option<DebugRecord>,
        faults: &mut Faults,
    ) -> Result<()> {
        let Some(record) = record.filter(|_| self.has_version) else { return Ok(()) };
        let id = site.value.location;
        if id.is_none() {
            return Err(ErrorKind::MissingLocation.into());
        }
        let location =
            self.require_kind(id, DebugKind::Location, "its location must be a `DILocation`")?;
        self.home_of(id, location, faults);
        let subject = match record.subject() {
            Ok(about) => self.require_kind(
                about.variable,
                DebugKind::LocalVariable,
                "it must describe a `DILocalVariable`",
            )?,
            Err(label) => {
                self.require_kind(label, DebugKind::Label, "it must describe a `DILabel`")?
            }
        };
        let scopes = [subject.id(DebugField::Scope), place_of(location)[0]];
        if scopes[0] != scopes[1] && self.subprogram_of(scopes[0]) != self.subprogram_of(scopes[1])
        {
            return Err(invalid_debug_info(
                "what it describes and its location are in different subprograms",
            ));
        }
        let Ok(about) = record.subject() else { return Ok(()) };
        self.check_variable(site, about, subject, matches!(record, DebugRecord::Declare(_)))?;
        if !self.subprogram.is_none() && !location.has(DebugField::InlinedAt) {
            self.check_parameter(site.function.global, about.variable, subject)?;
        }
        let Some(assignment) = record.assignment() else { return Ok(()) };
        self.require_kind(assignment.id, DebugKind::AssignId, "its id must be a `DIAssignID`")?;
        let reason = "its address needs a `DIExpression`";
        self.require_kind(assignment.address_expression, DebugKind::Expression, reason)?;
        if matches!(described(site, assignment.address)?, MetadataContent::List(_)) {
            return Err(invalid_debug_info("its address cannot be a list"));
        }
        self.uses.note_assignment(assignment.id, site.function.global, true)
    }

    #[inline]
    fn check_variable(
        &mut self,
        site: &Site<'_>,
        about: VariableRecord,
        variable: Fields<'_>,
        takes_address: bool,
    ) -> Result<()> {
        let (cx, variable) = (self.module.cx, variable.known_as(DebugKind::LocalVariable));
        let value = match described(site, about.value)? {
            MetadataContent::Value(value) => Some(value),
            MetadataContent::Node(_) | MetadataContent::List(_) => None,
        };
        if takes_address && let Some(value) = value {
            let ty = site.body.local_type(value).unwrap_or_else(|id| cx.type_id_of(id));
            if ty.address_space().is_none() && ty.int_width().is_none() {
                return Err(invalid_debug_info("it takes the variable's address, not its value"));
            }
        }
        let expression = self.require_kind(
            about.expression,
            DebugKind::Expression,
            "its expression must be a `DIExpression`",
        )?;
        if expression.node.elements().len() == 0 {
            return Ok(());
        }
        if self.fragments.summary(cx, about.expression).is_entry_value
            && !value.is_some_and(|it| has_entry_value(site, it))
        {
            return Err(invalid_debug_info(
                "`DW_OP_LLVM_entry_value` can describe only a `swiftasync` argument",
            ));
        }
        // The members of an anonymous union are artificial variables, which share its fragments.
        match variable.flags().contains(DebugFlags::ARTIFICIAL) {
            true => Ok(()),
            false => self.fragments.check(variable, about.expression),
        }
    }

    fn check_parameter(&mut self, function: Id, id: Id, variable: Fields<'_>) -> Result<()> {
        let Some(index) = (variable.known_as(DebugKind::LocalVariable).number(DebugField::Argument)
            as usize)
            .checked_sub(1)
        else {
            return Ok(());
        };
        if self.parameters.len() <= index {
            self.parameters.resize(index + 1, (Id::NONE, Id::NONE));
        }
        match std::mem::replace(&mut self.parameters[index], (id, function)) {
            (other, owner) if owner == function && other != id => {
                Err(invalid_debug_info("another variable is the same parameter"))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn require_kind(&self, id: Id, kind: DebugKind, reason: &'static str) -> Result<Fields<'a>> {
        Fields::of_kind(self.module.cx, id, kind).ok_or_else(|| invalid_debug_info(reason))
    }
}

/// The scope of a location, and where it is inlined.
#[inline]
fn place_of(location: Fields<'_>) -> [Id; 2] {
    let location = location.known_as(DebugKind::Location);
    [location.id(DebugField::Scope), location.id(DebugField::InlinedAt)]
}

/// What a record describes: a value, a list of them, or an empty node for one that is gone.
#[inline]
fn described<'a>(site: &Site<'a>, operand: Operand) -> Result<MetadataContent<'a>> {
    match operand.as_metadata().map_or(MetadataContent::Value(operand), |it| site.body.metadata(it))
    {
        MetadataContent::Node(node) if Item::new(site.module.cx, node).exactly::<0>().is_none() => {
            Err(invalid_debug_info("it must describe a value, a `DIArgList` or an empty tuple"))
        }
        content => Ok(content),
    }
}

/// Before code generation, only Swift's ABI says which register an argument came in.
fn has_entry_value(site: &Site<'_>, value: Operand) -> bool {
    let cx = site.module.cx;
    match value.kind() {
        OperandKind::Constant(id) => {
            matches!(cx.uniform_of(id), Some(Uniform::Undef | Uniform::Poison))
        }
        OperandKind::Argument(index) => {
            let set = cx.attribute_sets_of(site.function.attributes).parameter_id(index.position());
            cx.attributes_of(set).contains(AttributeKind::SwiftAsync)
        }
        _ => false,
    }
}
