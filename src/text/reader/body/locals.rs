//! What `%name` and `%12` stand for in one body. Values and blocks share the names.

use std::borrow::Cow;

use ahash::RandomState;
use hashbrown::HashMap;

use super::{BodyReader, Name};
use crate::text::lexer::Token;
use crate::{Block, Error, Instruction, Result, Type, Value};

/// How far past twice the numbers that are defined the flat table may reach.
const DENSE_SLACK: usize = 1024;

#[derive(Default)]
pub(super) struct Locals<'a> {
    named: HashMap<Cow<'a, [u8]>, Option<Local>, RandomState>,
    numbered: Vec<Option<Local>>,
    /// Numbers may skip, so those far ahead are kept out of the flat table.
    far_numbered: HashMap<u32, Option<Local>, RandomState>,
    /// The least number that the next value or block without a name may have.
    next_number: u64,
    defined_numbers: usize,
    undefined: usize,
    /// Where each instruction and block starts, by its index, for errors found on finishing.
    instruction_offsets: Vec<usize>,
    block_offsets: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Local {
    value: Value,
    ty: Type,
    /// The offset of the first use, until the definition is read. No use is at offset zero.
    undefined_at: usize,
}

impl<'a> Locals<'a> {
    pub(super) fn clear(&mut self) {
        // Clearing takes time by capacity, which one huge body must not add to all later ones.
        if self.named.capacity() > 64 * self.named.len() + (1 << 14) {
            self.named = HashMap::default();
        }
        self.named.clear();
        self.numbered.clear();
        if !self.far_numbered.is_empty() {
            self.far_numbered = HashMap::default();
        }
        self.instruction_offsets.clear();
        self.block_offsets.clear();
        (self.next_number, self.defined_numbers, self.undefined) = (0, 0, 0);
    }

    #[inline(always)]
    fn slot(&mut self, name: &Name<'a>) -> &mut Option<Local> {
        match name {
            Name::Number(number) => self.numbered_slot(*number),
            Name::Text(text) => self.named.entry(text.clone()).or_default(),
        }
    }

    #[inline(always)]
    fn numbered_slot(&mut self, number: u32) -> &mut Option<Local> {
        let index = number as usize;
        if index >= self.numbered.len() {
            return self.new_numbered_slot(number);
        }
        &mut self.numbered[index]
    }

    fn new_numbered_slot(&mut self, number: u32) -> &mut Option<Local> {
        let (index, known) = (number as usize, self.numbered.len());
        if index > 2 * self.defined_numbers + DENSE_SLACK {
            return self.far_numbered.entry(number).or_default();
        }
        self.numbered.resize(index + 16, None);
        if !self.far_numbered.is_empty() {
            for (slot, number) in self.numbered[known..].iter_mut().zip(known as u32..) {
                *slot = self.far_numbered.remove(&number).flatten();
            }
        }
        &mut self.numbered[index]
    }

    pub(super) fn block(&mut self, name: &Name<'a>) -> Option<Block> {
        match self.slot(name).as_ref()?.value {
            Value::Block(block) => Some(block),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn note_instruction(&mut self, instruction: Instruction, offset: usize) {
        note(&mut self.instruction_offsets, instruction.index(), offset);
    }

    pub(super) fn offset_of(&self, value: Option<Value>) -> Option<usize> {
        match value? {
            Value::Instruction(instruction) => self.instruction_offsets.get(instruction.index()),
            Value::Block(block) => self.block_offsets.get(block.index()),
            _ => None,
        }
        .copied()
    }
}

#[inline]
fn note(offsets: &mut Vec<usize>, index: usize, offset: usize) {
    while offsets.len() <= index {
        offsets.push(offset);
    }
    offsets[index] = offset;
}

impl<'a> BodyReader<'_, 'a> {
    /// Reads `%name` or `%12`, which must have type `ty`.
    #[inline]
    pub(super) fn read_local(&mut self, ty: Type) -> Result<Value> {
        let name = self.text.name();
        let slot = self.locals.slot(&name);
        let value = match slot {
            Some(local) if local.ty == ty => local.value,
            Some(local) => {
                let known = *local;
                return Err(self.type_clash(self.text.offset(), &name, known, ty));
            }
            None => {
                let value = if ty == self.text.cx.label_type() {
                    self.builder.add_block(name.bytes())?.into()
                } else {
                    self.builder.placeholder(ty)?
                };
                *slot = Some(Local { value, ty, undefined_at: self.text.offset() });
                self.locals.undefined += 1;
                value
            }
        };
        self.text.advance();
        Ok(value)
    }

    pub(super) fn read_block_name(&mut self) -> Result<Block> {
        if matches!(self.text.token(), Token::LocalName | Token::LocalNumber)
            && let Value::Block(block) = self.read_local(self.text.cx.label_type())?
        {
            return Ok(block);
        }
        Err(self.text.expected("a block, such as `%name`"))
    }

    #[inline(always)]
    pub(super) fn define_value(
        &mut self,
        start: usize,
        name: Option<Name<'a>>,
        value: Value,
        ty: Type,
    ) -> Result<()> {
        let name = self.name_or_next_number(start, name)?;
        if let Name::Text(text) = &name {
            self.text.at(start, self.builder.set_name(value, text))?;
        }
        match self.locals.slot(&name).replace(Local { value, ty, undefined_at: 0 }) {
            None => Ok(()),
            Some(earlier) => {
                self.settle(start, &name, earlier, ty)?;
                self.builder.resolve(earlier.value, value)
            }
        }
    }

    pub(super) fn define_block(&mut self, start: usize, name: Option<Name<'a>>) -> Result<Block> {
        let name = self.name_or_next_number(start, name)?;
        let (ty, slot) = (self.text.cx.label_type(), self.locals.slot(&name));
        let block = match *slot {
            Some(Local { value: Value::Block(block), .. }) => block,
            _ => self.text.at(start, self.builder.add_block(name.bytes()))?,
        };
        if let Some(earlier) = slot.replace(Local { value: block.into(), ty, undefined_at: 0 }) {
            self.settle(start, &name, earlier, ty)?;
        }
        note(&mut self.locals.block_offsets, block.index(), start);
        Ok(block)
    }

    #[inline(always)]
    fn name_or_next_number(&mut self, start: usize, name: Option<Name<'a>>) -> Result<Name<'a>> {
        let next = self.locals.next_number;
        let number = match name {
            Some(Name::Number(number)) => number,
            Some(name) if !name.bytes().is_empty() => return Ok(name),
            _ => next as u32,
        };
        if u64::from(number) < next {
            let message = format_args!("values count up, so this must be `%{next}` or more");
            return Err(self.text.error_at(start, message));
        }
        self.locals.next_number = u64::from(number) + 1;
        self.locals.defined_numbers += 1;
        Ok(Name::Number(number))
    }

    /// Checks a definition against what its name stood for until now.
    #[inline]
    fn settle(&mut self, start: usize, name: &Name<'a>, earlier: Local, ty: Type) -> Result<()> {
        if earlier.undefined_at == 0 {
            return Err(self.text.error_at(start, format_args!("`%{name}` is defined twice")));
        }
        if earlier.ty != ty {
            let defined = Local { ty, undefined_at: 0, ..earlier };
            return Err(self.type_clash(earlier.undefined_at, name, defined, earlier.ty));
        }
        self.locals.undefined -= 1;
        Ok(())
    }

    #[cold]
    fn type_clash(&self, offset: usize, name: &Name<'a>, known: Local, used: Type) -> Error {
        let cx = self.text.cx;
        let [known_type, used] = [known.ty, used].map(|ty| cx.own_id(ty));
        let earlier = if known.undefined_at == 0 { "" } else { ", as it was used before," };
        let mismatch = cx.type_mismatch(format_args!("`%{name}`{earlier}"), used, known_type);
        self.text.place(offset, mismatch)
    }

    pub(super) fn require_all_defined(&self) -> Result<()> {
        let Locals { named, numbered, far_numbered, undefined, .. } = &self.locals;
        if *undefined == 0 {
            return Ok(());
        }
        let named = named.iter().map(|(text, local)| (Name::Text(text.clone()), local));
        let far = far_numbered.iter().map(|(&number, local)| (number, local));
        let numbered = (0..).zip(numbered).chain(far).map(|(at, local)| (Name::Number(at), local));
        let uses =
            named.chain(numbered).filter_map(|(name, local)| Some((name, (*local)?.undefined_at)));
        match uses.filter(|(_, offset)| *offset != 0).min_by_key(|(_, offset)| *offset) {
            Some((name, offset)) => {
                Err(self.text.error_at(offset, format_args!("`%{name}` is never defined")))
            }
            None => Ok(()),
        }
    }
}
