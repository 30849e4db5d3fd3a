//! Convergence control: the tokens that say which threads of a GPU run a call together.
//!
//! Three intrinsics make the tokens, and the bundle `convergencectrl` uses one. A token's *region*
//! is the code from which a use of it can be reached, and regions must nest.

use super::bundles::CONVERGENCE;
use super::calls::Called;
use super::cycles::Cycles;
use super::{Misplaced, invalid};
use crate::ir::attribute::AttributeKind;
use crate::ir::body::{
    BlockIndex, ControlFlow, Dominators, InstructionIndex, Operand, PerBlock, PerValue,
};
use crate::ir::opcode::Opcode;
use crate::verify::Site;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Entry,
    Anchor,
    Loop,
}

/// What one call does with tokens.
#[derive(Clone, Copy, Default)]
struct Control {
    makes: Option<Source>,
    uses: InstructionIndex,
    /// For a token: the innermost that is open where it is made, and how many are open then.
    outer: InstructionIndex,
    depth: u32,
}

pub(super) const PREFIX: &[u8] = b"llvm.experimental.convergence.";

/// Checks the whole body that `site` is in.
pub(super) fn check(site: &Site<'_>) -> Result<(), Misplaced> {
    let body = site.body;
    let mut controls = PerValue::from(vec![Control::default(); body.values.len()]);
    for block in body.block_order() {
        let mut is_first = true;
        for index in body.instructions(block) {
            let (site, value) = (site.at(index), body.value(index));
            if matches!(value.opcode, Opcode::Call | Opcode::Invoke) {
                let control = control_of(&site, &mut is_first);
                controls[index] = control.map_err(|reason| (index.into(), invalid(reason)))?;
            }
        }
    }
    let flow = ControlFlow::new(body);
    let (cycles, dominators) = (Cycles::new(&flow), Dominators::new(&flow));
    let mut regions = Regions { site, flow: &flow, cycles: &cycles, dominators, controls };
    // The innermost token that is open on every way into each block so far.
    let mut open_at = PerBlock::from(vec![None; body.blocks.len()]);
    for &block in &cycles.forward_order {
        let mut open = open_at[block].unwrap_or_default();
        for index in body.instructions(block) {
            open = regions.pass(index, block, open).map_err(|it| (index.into(), invalid(it)))?;
        }
        for &next in flow.successors.of(block) {
            open_at[next] = Some(open_at[next].map_or(open, |other| regions.common(open, other)));
        }
    }
    Ok(())
}

fn source_of(site: &Site<'_>, token: Operand) -> Option<Source> {
    match site.name_of_call(token)?.strip_prefix(PREFIX)? {
        b"entry" => Some(Source::Entry),
        b"anchor" => Some(Source::Anchor),
        b"loop" => Some(Source::Loop),
        _ => None,
    }
}

/// `is_first` says whether no convergent call has come before in the block.
fn control_of(site: &Site<'_>, is_first: &mut bool) -> Result<Control, &'static str> {
    let (code, call) = (site.code(), site.body.call_site(site.value));
    let makes = source_of(site, Operand::instruction(site.index));
    let token = code.bundle(&call, CONVERGENCE).and_then(|inputs| inputs.first().copied());
    let is_convergent = Called::by(site, &call).has(&call, AttributeKind::Convergent);
    let was_first = std::mem::replace(is_first, *is_first && !is_convergent);
    let is_in_convergent =
        code.function_kinds(site.function.attributes).contains(AttributeKind::Convergent);
    Err(match (makes, token) {
        (_, Some(token)) if source_of(site, token).is_none() => {
            "its convergence token must come from an intrinsic `llvm.experimental.convergence.*`"
        }
        (Some(Source::Entry | Source::Anchor), Some(_)) => {
            "it starts a region, so it takes no convergence token"
        }
        (Some(Source::Entry), _) if !is_in_convergent => {
            "it can only be in a `convergent` function"
        }
        (Some(Source::Entry), _) if site.value.block() != site.body.first_block => {
            "it can only be in the entry block"
        }
        (Some(Source::Loop), None) => "it needs the bundle \"convergencectrl\"",
        (Some(Source::Entry | Source::Loop), _) if !was_first => {
            "it must be the first convergent call in its block"
        }
        (None, None) if is_convergent => {
            "it is convergent, so it needs a token as others in its function have one"
        }
        _ => {
            let uses = token.and_then(Operand::as_instruction).unwrap_or_default();
            return Ok(Control { makes, uses, ..Control::default() });
        }
    })
}

struct Regions<'a> {
    site: &'a Site<'a>,
    flow: &'a ControlFlow,
    cycles: &'a Cycles,
    dominators: Dominators,
    controls: PerValue<Control>,
}

impl Regions<'_> {
    /// Goes past one instruction, and gives the innermost token that is open after it.
    fn pass(
        &mut self,
        index: InstructionIndex,
        block: BlockIndex,
        mut open: InstructionIndex,
    ) -> Result<InstructionIndex, &'static str> {
        let Control { makes, uses, .. } = self.controls[index];
        if !uses.is_none() {
            if self.common(open, uses) != uses {
                return Err("the region of its token was ended by a use of an outer one");
            }
            open = uses;
            self.check_cycles(block, self.site.body.value(uses).block(), makes)?;
        }
        if makes.is_none() {
            return Ok(open);
        }
        self.controls[index] =
            Control { outer: open, depth: self.depth(open) + 1, ..self.controls[index] };
        Ok(index)
    }

    /// Only the heart of a cycle may use a token from outside it, and then from just outside it.
    fn check_cycles(
        &self,
        block: BlockIndex,
        home: BlockIndex,
        makes: Option<Source>,
    ) -> Result<(), &'static str> {
        let mut headers = self.cycles.around(block, home);
        let Some(header) = headers.next() else { return Ok(()) };
        if makes != Some(Source::Loop) {
            return Err(
                "only `llvm.experimental.convergence.loop` can use a token from outside its cycle",
            );
        }
        let mut latches = self.cycles.latches(self.flow, header);
        if header != block
            || headers.next().is_some()
            || !latches.all(|it| self.dominators.index_dominates(block, it))
        {
            return Err("it must dominate each cycle that holds it and not its token");
        }
        Ok(())
    }

    fn depth(&self, token: InstructionIndex) -> u32 {
        self.controls.get(token).map_or(0, |control| control.depth)
    }

    /// The innermost token that is open wherever either of two is.
    fn common(
        &self,
        mut first: InstructionIndex,
        mut second: InstructionIndex,
    ) -> InstructionIndex {
        while first != second {
            let deeper =
                if first.is_none() || !second.is_none() && self.depth(second) > self.depth(first) {
                    &mut second
                } else {
                    &mut first
                };
            *deeper = self.controls[*deeper].outer;
        }
        first
    }
}
