//! Gives symbols and constants their value numbers.
//!
//! A constant may refer to a later one, so they are simply listed as they are met.

use ahash::RandomState;
use hashbrown::HashMap;

use crate::bitcode::table::clear_cheaply;
use crate::bitcode::unencodable;
use crate::ir::node::{ConstantView, Splat, ids};
use crate::store::Id;
use crate::store::IdMap;
use crate::{Constant, LlvmContext, ModuleSnapshot, Result};

/// The value numbers of the module's symbols, and of the constants of one block at a time.
pub(in crate::bitcode) struct Constants<'a> {
    cx: &'a LlvmContext,
    symbol_count: u32,
    /// The value number of the block's first constant.
    first: u32,
    pub(super) list: Vec<Id>,
    /// A symbol's position; or a constant's index in `list`, plus `mark`.
    nodes: IdMap,
    /// Grows past the entries of each block, so that `nodes` need not be cleared.
    mark: u32,
    /// The index in `list` of each integer that has no node.
    integers: HashMap<Id, u32, RandomState>,
    /// The value numbers of the elements of all the block's aggregates, in order.
    pub(super) elements: Vec<u32>,
}

impl<'a> Constants<'a> {
    /// Starts the module's block.
    pub(in crate::bitcode) fn new(module: &ModuleSnapshot<'a>) -> Self {
        let (mut nodes, symbol_count) = (IdMap::default(), module.all_symbols().len() as u32);
        for entry in module.all_symbols() {
            nodes.insert(entry.record.global, entry.position() as u32);
        }
        Self {
            cx: module.context(),
            symbol_count,
            first: symbol_count,
            list: Vec::new(),
            nodes,
            mark: symbol_count,
            integers: HashMap::default(),
            elements: Vec::new(),
        }
    }

    /// Starts a function's block, whose first constant has the value number `first`.
    pub(in crate::bitcode) fn restart(&mut self, first: u32) -> Result<()> {
        let mark = self.mark.checked_add(self.list.len() as u32).filter(|mark| *mark < 1 << 31);
        self.mark = mark.ok_or_else(|| unencodable("2^31 constants"))?;
        self.first = first;
        self.list.clear();
        self.elements.clear();
        clear_cheaply(&mut self.integers);
        Ok(())
    }

    /// The value number that follows the block.
    pub(in crate::bitcode) fn end(&self) -> u32 {
        self.first + self.list.len() as u32
    }

    /// The value number of a constant, which is added unless it is known.
    #[inline]
    pub(in crate::bitcode) fn add(&mut self, id: Id) -> u32 {
        let next = self.list.len() as u32;
        if id.is_immediate() {
            let index = *self.integers.entry(id).or_insert(next);
            self.list.extend((index == next).then_some(id));
            return self.first + index;
        }
        self.node_number(id).unwrap_or_else(|| self.add_node(id))
    }

    #[inline(never)]
    fn add_node(&mut self, id: Id) -> u32 {
        let current = self.cx.current_id(id);
        if current != id {
            return self.add(current);
        }
        self.nodes.insert(id, self.mark + self.list.len() as u32);
        self.list.push(id);
        self.end() - 1
    }

    /// The value number of a constant that has been added.
    #[inline]
    pub(in crate::bitcode) fn number(&self, id: Id) -> u32 {
        let find = |id: Id| match id.is_immediate() {
            true => self.integers.get(&id).map(|index| self.first + index),
            false => self.node_number(id),
        };
        let number = find(id).or_else(|| find(self.cx.current_id(id)));
        number.expect("a constant is added before its use")
    }

    #[inline(always)]
    fn node_number(&self, id: Id) -> Option<u32> {
        match self.nodes.get(id)? {
            position if position < self.symbol_count => Some(position),
            entry => Some(self.first + entry.checked_sub(self.mark)?),
        }
    }

    /// Adds all that the constants are made of. Says whether any may be written as an aggregate.
    pub(super) fn add_operands(&mut self, module: &ModuleSnapshot<'_>) -> Result<bool> {
        let (cx, mut next, mut has_splats) = (self.cx, 0, false);
        while let Some(&id) = self.list.get(next) {
            next += 1;
            if !id.is_node() {
                continue;
            }
            match cx.constant_view(id) {
                Some(ConstantView::Global(_)) => {
                    return Err(cx.not_in_module(cx.handle(id), module.name()));
                }
                Some(ConstantView::Aggregate(list)) => {
                    for element in ids(list.elements) {
                        let number = self.add(element);
                        self.elements.push(number);
                    }
                }
                Some(ConstantView::Splat(splat)) if cx.is_number(splat.lane) => {}
                Some(ConstantView::Splat(splat))
                    if let Some(recipe) = scalable_splat(cx, splat)? =>
                {
                    recipe.into_iter().for_each(|part| _ = self.add(part));
                }
                Some(constant) => {
                    has_splats |= matches!(constant, ConstantView::Splat(_));
                    constant.for_each_operand(|operand| _ = self.add(operand));
                }
                None => {}
            }
        }
        Ok(has_splats || !self.elements.is_empty())
    }
}

/// The operands of the `shufflevector` that LLVM has for a splat, if the splat is scalable.
pub(super) fn scalable_splat(cx: &LlvmContext, splat: Splat) -> Result<Option<[Id; 3]>> {
    let Some(shape) = cx.vector_shape(splat.ty).filter(|shape| shape.is_scalable) else {
        return Ok(None);
    };
    let poison = cx.const_poison(cx.handle(splat.ty))?;
    let (lane, first): (Constant, _) = (cx.handle(splat.lane), cx.const_int(cx.i64_type(), 0)?);
    let insertion = cx.const_insert_element(poison, lane, first)?;
    let mask = cx.const_zero(cx.scalable_vector_type(cx.i32_type(), shape.lanes)?)?;
    Ok(Some([cx.id(insertion)?, cx.id(poison)?, cx.id(mask)?]))
}
