//! Verifying a whole module, and saying where each fault is.

use ahash::AHashMap;

use super::numbering::Numbering;
use super::{ModuleRef, ModuleSnapshot};
use crate::ir::body::{Instruction, Positions};
use crate::store::Id;
use crate::verify::{Cause, Extent, Fault, Spot, Survey, describe_node, survey};
use crate::{Error, ErrorKind, Global, Result};

impl ModuleRef<'_> {
    /// Checks the module against the rules of LLVM's verifier, and those for which LLVM drops debug
    /// info. Writing makes the same checks, but reports only the first fault.
    ///
    /// The error is an [`ErrorKind::InvalidModule`] that lists all the faults, each with its place.
    ///
    /// ```
    /// use llvm_context::{ErrorKind, Linkage, LlvmContext, Symbol};
    ///
    /// let cx = LlvmContext::new();
    /// let module = cx.module(cx.add_module("demo"))?;
    /// for name in ["a", "b"] {
    ///     module.add(&Symbol { linkage: Linkage::Internal, ..Symbol::variable(name, cx.i8_type()) })?;
    /// }
    /// let error = module.verify().unwrap_err();
    /// let ErrorKind::InvalidModule { faults } = error.kind() else { unreachable!() };
    /// assert!(faults[0].to_string().contains("never defined"));
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn verify(&self) -> Result<()> {
        let module = self.snapshot()?;
        let found = survey(module.subject(), Extent::DebugInfo).faults;
        let mut faults = Vec::from_iter(module.contradicting_call().map(|(_, error)| error));
        let mut positions = AHashMap::new();
        faults.extend(found.into_iter().map(|fault| module.explain(fault, &mut positions)));
        for body in module.all_symbols().filter_map(|entry| entry.body()) {
            faults.extend(body.check(&body.control_flow(), Default::default()).err());
        }
        if faults.is_empty() { Ok(()) } else { Err(ErrorKind::InvalidModule { faults }.into()) }
    }
}

impl<'cx> ModuleSnapshot<'cx> {
    /// Makes the checks of [`ModuleRef::verify`], and gives the first fault. Writing a module does
    /// this first.
    pub fn check(&self) -> Result<()> {
        self.surveyed(Extent::DebugInfo).map(drop).map_err(|(_, error)| error)
    }

    /// The names and numbers to write the module with, unless it has a fault within `extent`.
    pub(crate) fn numbering(&self, extent: Extent) -> Result<Numbering<'cx>> {
        let survey = self.surveyed(extent).map_err(|(_, error)| error)?;
        Ok(Numbering::new(self.context(), survey))
    }

    /// The error is the first fault, with the symbol that it is in.
    pub(crate) fn surveyed(&self, extent: Extent) -> Result<Survey, (Option<Global>, Error)> {
        if extent > Extent::Spelling
            && let Some(fault) = self.contradicting_call()
        {
            return Err(fault);
        }
        let mut survey = survey(self.subject(), extent);
        let Some(fault) = survey.faults.drain(..).find(|fault| fault.extent <= extent) else {
            return Ok(survey);
        };
        let symbol = match fault.spot {
            Spot::Module | Spot::Node(_) => None,
            Spot::Symbol(id) | Spot::Instruction { function: id, .. } => Some(id),
        };
        Err((symbol.map(|id| self.context().handle(id)), self.explain(fault, &mut AHashMap::new())))
    }

    /// A call that could not follow a change of its callee.
    fn contradicting_call(&self) -> Option<(Option<Global>, Error)> {
        let (function, error) = self.contradiction.as_ref()?.explain(self)?;
        Some((Some(function), error))
    }

    /// `positions` are those of the functions that have had a fault so far.
    #[cold]
    fn explain(&self, fault: Fault, positions: &mut AHashMap<Id, Positions>) -> Error {
        let cx = self.context();
        let error = match fault.cause {
            Cause::Rule(error) => error,
            Cause::StrayGlobal(global) => return cx.not_in_module(cx.handle(global), self.name()),
            Cause::MissingBlock(address) => return cx.missing_block(address),
        };
        match fault.spot {
            Spot::Instruction { function, index }
                if let Some(entry) = self.entry_by_id(function)
                    && let Some(body) = entry.body_data() =>
            {
                let positions = positions.entry(function).or_insert_with(|| body.positions());
                let place = body.describe_instruction_among(index, Some(positions));
                error.in_body(
                    entry.name(),
                    &place,
                    Some(Instruction::new(body.stamp, index).into()),
                )
            }
            Spot::Node(node) => error.in_node(&describe_node(cx, node), cx.handle(node)),
            _ => error,
        }
    }
}
