//! Walks a module through the public views, and writes the requests that its text makes.

use std::collections::HashSet;
use std::fmt;
use std::hash::Hash;

use ahash::AHashMap;
use llvm_context::{
    BodyView, Constant, ConstantKind, DebugField, DebugKind, DebugNode, DebugValue, FloatFormat,
    InstructionKind, InstructionView, LlvmContext, Metadata, MetadataKind, MetadataValueKind,
    ModuleSnapshot, Type, TypeKind, Value,
};

use super::debug_nodes::{self, Form};
use super::trace::*;
use crate::Result;

/// The walk recurses along chains of metadata.
const STACK_BYTES: usize = 1 << 30;
const NULL: u32 = 0;
/// The slot of a subprogram that stands in for a scope that is not made yet.
const STAND_IN_SCOPE: u32 = 1;

#[derive(Default)]
pub struct Tally {
    pub requests: usize,
    left_out: usize,
    /// References from one metadata node to another, and those of them that the trace lacks.
    edges: usize,
    cut_edges: usize,
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
        write!(
            f,
            "{:.2}% of requests left out, {:.2}% of metadata operands cut",
            percent(self.left_out, self.requests + self.left_out),
            percent(self.cut_edges, self.edges)
        )
    }
}

/// Writes the trace of the module in the file `source` to the file `destination`.
pub fn record(source: &str, destination: &str) -> Result<Tally> {
    let work = || {
        let cx = LlvmContext::new();
        let module = cx.module(cx.parse_module(source, std::fs::read(source)?)?)?;
        let (words, tally) = Recorder::new(&cx).module(&module.snapshot()?)?;
        std::fs::write(destination, bytemuck::cast_slice(&words))?;
        Ok(tally)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn_scoped(scope, work)?.join().expect("recording does not panic")
    })
}

struct Recorder<'cx> {
    cx: &'cx LlvmContext,
    words: Vec<u32>,
    tally: Tally,
    types: AHashMap<Type, u32>,
    constants: AHashMap<Constant, u32>,
    metadata: AHashMap<Metadata, u32>,
    /// Nodes whose walk has begun. One that has no slot is on the path, or is left out.
    entered: HashSet<Metadata>,
    /// Operands that are walked after the node that holds them.
    postponed: Vec<Metadata>,
}

impl<'cx> Recorder<'cx> {
    fn new(cx: &'cx LlvmContext) -> Self {
        Self {
            cx,
            words: Vec::new(),
            tally: Tally::default(),
            types: AHashMap::new(),
            constants: AHashMap::new(),
            metadata: AHashMap::new(),
            entered: HashSet::new(),
            postponed: Vec::new(),
        }
    }

    fn module(mut self, module: &ModuleSnapshot<'_>) -> Result<(Vec<u32>, Tally)> {
        let mut address_spaces = Vec::new();
        for entry in module.all_symbols() {
            slot_of(&mut self.constants, entry.global().into());
            address_spaces.push(entry.symbol().address_space);
        }
        let (code, fields) = debug_nodes::layout(DebugKind::Subprogram).ok_or("no subprograms")?;
        self.request(code | DISTINCT, STAND_IN_SCOPE, &vec![0; fields.len()]);

        for entry in module.all_symbols() {
            let symbol = entry.symbol();
            self.ty(symbol.value_type)?;
            if let Some(initializer) = symbol.initializer {
                self.constant(initializer)?;
            }
            for constant in [symbol.personality, symbol.prefix, symbol.prologue].iter().flatten() {
                self.typed_constant(*constant)?;
            }
            entry.attachments().try_for_each(|(_, node)| self.root(node))?;
            if let Some(body) = entry.body() {
                body.all_instructions().try_for_each(|it| self.instruction(body, it))?;
            }
        }
        module.named_metadata().flat_map(|(_, nodes)| nodes).try_for_each(|it| self.root(it))?;

        let metadata = self.metadata.len() + STAND_IN_SCOPE as usize + 1;
        let sizes = [self.types.len(), self.constants.len(), metadata, address_spaces.len()];
        Ok((
            [&sizes.map(|size| size as u32)[..], &address_spaces, &self.words].concat(),
            self.tally,
        ))
    }

    fn request(&mut self, code: u32, slot: u32, arguments: &[u32]) -> u32 {
        let head = u32::try_from(arguments.len() << COUNT_SHIFT).expect("under 2^24 arguments");
        self.words.extend([head | code, slot]);
        self.words.extend(arguments);
        self.tally.requests += 1;
        slot
    }

    fn instruction(&mut self, body: BodyView<'_>, instruction: InstructionView<'_>) -> Result<()> {
        use InstructionKind::*;
        let operands: Vec<Value> = instruction.operands().iter().collect();
        let (mut typed, mut untyped) = (operands.clone(), Vec::new());
        match instruction.kind() {
            Binary { left, right }
            | IntCompare { left, right, .. }
            | FloatCompare { left, right, .. } => {
                (typed, untyped) = (vec![left], vec![right]);
            }
            Phi(_) => {
                self.ty(instruction.ty())?;
                (typed, untyped) = (Vec::new(), operands);
            }
            // The types of the arguments are written once, and make up the function's type.
            Call(call) | Invoke { call, .. } | CallBranch { call, .. } => {
                self.ty(call.function_type())?;
                let TypeKind::Function { parameters, .. } =
                    self.cx.type_kind(call.function_type())?
                else {
                    return Err("a call has no function type".into());
                };
                untyped = call.arguments().iter().collect();
                typed = untyped.split_off(parameters.len());
                untyped.push(call.callee());
                typed.extend(call.bundles().flat_map(|(_, inputs)| inputs.iter()));
                typed.extend(instruction.successors().map(Value::from));
            }
            Alloca { ty, .. } | GetElementPtr { source_type: ty, .. } => _ = self.ty(ty)?,
            Load { .. } | Cast(_) | VaArg(_) | LandingPad { .. } | Return(None) => {
                self.ty(instruction.ty())?;
            }
            DebugRecord { value, variable, expression, assignment } => {
                typed = vec![value];
                self.root(variable)?;
                self.root(expression)?;
                if let Some(assignment) = assignment {
                    typed.push(assignment.address);
                    self.root(assignment.id)?;
                    self.root(assignment.address_expression)?;
                }
            }
            DebugLabel(label) => {
                typed.clear();
                self.root(label)?;
            }
            _ => {}
        }
        typed.into_iter().try_for_each(|value| self.typed_value(body, value))?;
        untyped.into_iter().try_for_each(|value| self.value(body, value))?;
        let attached = instruction.attachments().map(|(_, node)| node);
        instruction.location().into_iter().chain(attached).try_for_each(|node| self.root(node))
    }

    fn typed_value(&mut self, body: BodyView<'_>, value: Value) -> Result<()> {
        if !matches!(value, Value::Metadata(_)) {
            self.ty(body.type_of(value)?)?;
        }
        self.value(body, value)
    }

    fn value(&mut self, body: BodyView<'_>, value: Value) -> Result<()> {
        match value {
            Value::Constant(constant) => self.constant(constant).map(drop),
            Value::Metadata(wrapped) => match body.metadata_value(wrapped)? {
                MetadataValueKind::Node(node) => self.root(node),
                MetadataValueKind::Value(value) => self.typed_value(body, value),
                MetadataValueKind::ArgList(values) => {
                    values.iter().try_for_each(|value| self.typed_value(body, value))
                }
            },
            _ => Ok(()),
        }
    }

    fn types(&mut self, first: bool, types: impl Iterator<Item = Type>) -> Result<Vec<u32>> {
        [Ok(first.into())].into_iter().chain(types.map(|ty| self.ty(ty))).collect()
    }

    fn ty(&mut self, ty: Type) -> Result<u32> {
        let (code, arguments) = match self.cx.type_kind(ty)? {
            TypeKind::Void => (PLAIN_TYPE, vec![0]),
            TypeKind::Label => (PLAIN_TYPE, vec![1]),
            TypeKind::Metadata => (PLAIN_TYPE, vec![2]),
            TypeKind::Token => (PLAIN_TYPE, vec![3]),
            TypeKind::X86Amx => (PLAIN_TYPE, vec![4]),
            TypeKind::Int { width } => (INT_TYPE, vec![width]),
            TypeKind::Float(format) => (FLOAT_TYPE, vec![format_index(format)]),
            TypeKind::Pointer { address_space } => (POINTER_TYPE, vec![address_space]),
            TypeKind::Array { element, length } => {
                (ARRAY_TYPE, [&[self.ty(element)?][..], &halves(length)].concat())
            }
            TypeKind::Vector { element, lanes, is_scalable } => {
                (VECTOR_TYPE, vec![self.ty(element)?, lanes, is_scalable.into()])
            }
            TypeKind::Function { result, parameters, is_variadic } => {
                let types = [result].into_iter().chain(parameters.iter());
                (FUNCTION_TYPE, self.types(is_variadic, types)?)
            }
            TypeKind::Struct(shape) => match (shape.name, shape.fields) {
                (None, fields) => {
                    let fields = fields.into_iter().flat_map(|fields| fields.iter());
                    (STRUCT_TYPE, self.types(shape.is_packed, fields)?)
                }
                (Some(_), _) if self.types.contains_key(&ty) => return Ok(self.types[&ty]),
                (Some(name), None) => (NAMED_STRUCT, packed(name)),
                (Some(name), Some(fields)) => {
                    let slot = slot_of(&mut self.types, ty);
                    self.request(NAMED_STRUCT, slot, &packed(name));
                    (STRUCT_BODY, self.types(shape.is_packed, fields.iter())?)
                }
            },
            _ => {
                self.tally.left_out += 1;
                (INT_TYPE, vec![8])
            }
        };
        let slot = slot_of(&mut self.types, ty);
        Ok(self.request(code, slot, &arguments))
    }

    fn typed_constant(&mut self, constant: Constant) -> Result<u32> {
        self.ty(self.cx.type_of(constant)?)?;
        self.constant(constant)
    }

    /// The constant's type has been asked for, unless the constant is a callee.
    fn constant(&mut self, constant: Constant) -> Result<u32> {
        let cx = self.cx;
        let (ty, kind) = (cx.type_of(constant)?, cx.constant_kind(constant)?);
        if let ConstantKind::Global(_) = kind {
            return Ok(self.constants[&constant]);
        }
        let ty_slot = self.known_type(ty)?;
        let (code, arguments) = match kind {
            ConstantKind::Int(value) => {
                let words = value.to_words().into_iter().flat_map(halves);
                let code = if value.width() <= 64 { INT } else { WIDE_INT };
                (code, [ty_slot].into_iter().chain(words).collect())
            }
            ConstantKind::Float(value) => {
                let [low, high] = [value.bits as u64, (value.bits >> 64) as u64].map(halves);
                (FLOAT, [&[format_index(value.format)][..], &low, &high].concat())
            }
            ConstantKind::Zero | ConstantKind::Null | ConstantKind::TokenNone => {
                (ZERO, vec![ty_slot])
            }
            ConstantKind::Undef => (UNDEF, vec![ty_slot]),
            ConstantKind::Poison => (POISON, vec![ty_slot]),
            ConstantKind::Splat(lane) => (SPLAT, vec![ty_slot, self.typed_constant(lane)?]),
            ConstantKind::Data(data)
                if data.element_type() == cx.i8_type()
                    && matches!(cx.type_kind(ty)?, TypeKind::Array { .. }) =>
            {
                (BYTES, packed(data.bytes()))
            }
            // Other data is written element by element, so a reader asks for each.
            ConstantKind::Data(data) => self.aggregate(constant, data.elements().len())?,
            ConstantKind::Array(list) | ConstantKind::Struct(list) | ConstantKind::Vector(list) => {
                self.aggregate(constant, list.len())?
            }
            ConstantKind::Expression(expression) => {
                let cast = CASTS.iter().position(|cast| *cast == expression.opcode());
                let source_type = expression.source_type().map(|ty| self.ty(ty)).transpose()?;
                let operands = expression.operands().iter().map(|it| self.typed_constant(it));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                match (source_type, cast) {
                    (Some(source_type), _) => {
                        let range = expression.in_range().unwrap_or_default();
                        let [start, end] = [range.start, range.end].map(|end| halves(end as u64));
                        let flags = [expression.flags().bits()];
                        (GEP, [&flags[..], &start, &end, &[source_type], &operands].concat())
                    }
                    (_, Some(cast)) => (CAST, vec![cast as u32, operands[0], self.ty(ty)?]),
                    _ => self.left_out_constant(ty_slot),
                }
            }
            _ => self.left_out_constant(ty_slot),
        };
        let slot = slot_of(&mut self.constants, constant);
        Ok(self.request(code, slot, &arguments))
    }

    fn known_type(&mut self, ty: Type) -> Result<u32> {
        self.types.get(&ty).copied().map_or_else(|| self.ty(ty), Ok)
    }

    fn left_out_constant(&mut self, ty: u32) -> (u32, Vec<u32>) {
        self.tally.left_out += 1;
        (POISON, vec![ty])
    }

    fn aggregate(&mut self, constant: Constant, length: usize) -> Result<(u32, Vec<u32>)> {
        let ty = self.cx.type_of(constant)?;
        let (code, mut arguments) = match self.cx.type_kind(ty)? {
            TypeKind::Array { element, .. } => (ARRAY, vec![self.known_type(element)?]),
            TypeKind::Struct(_) => (STRUCT, vec![self.known_type(ty)?]),
            _ => (VECTOR, Vec::new()),
        };
        for index in 0..length as u64 {
            arguments.push(self.typed_constant(self.cx.const_element(constant, index)?)?);
        }
        Ok((code, arguments))
    }

    fn root(&mut self, node: Metadata) -> Result<()> {
        self.postponed.push(node);
        while let Some(node) = self.postponed.pop() {
            self.node(node)?;
        }
        Ok(())
    }

    fn operand(&mut self, operand: Option<Metadata>) -> Result<u32> {
        let Some(operand) = operand else { return Ok(NULL) };
        let slot = self.node(operand)?;
        self.tally.edges += 1;
        self.tally.cut_edges += usize::from(slot == NULL);
        Ok(slot)
    }

    /// Null if the node is left out, or is waiting for its own operands.
    fn node(&mut self, node: Metadata) -> Result<u32> {
        let distinct = |is_distinct| if is_distinct { DISTINCT } else { 0 };
        let (code, arguments) = match self.cx.metadata_kind(node)? {
            MetadataKind::String(text) => (STRING, packed(text)),
            MetadataKind::Constant(constant) => {
                (CONSTANT_AS_METADATA, vec![self.typed_constant(constant)?])
            }
            MetadataKind::Debug(debug) if debug.kind() == DebugKind::Expression => {
                (EXPRESSION, debug.elements().flat_map(halves).collect())
            }
            _ if !self.entered.insert(node) => {
                return Ok(self.metadata.get(&node).map_or(NULL, |slot| slot + STAND_IN_SCOPE + 1));
            }
            MetadataKind::Tuple { operands, is_distinct } => {
                let operands = operands.iter().map(|operand| self.operand(operand));
                (TUPLE | distinct(is_distinct), operands.collect::<Result<_>>()?)
            }
            MetadataKind::Debug(debug) => match self.debug_node(debug)? {
                Some((code, arguments)) => (code | distinct(debug.is_distinct()), arguments),
                None => return Ok(NULL),
            },
            _ => return Err("a module that was read holds a reserved node".into()),
        };
        let slot = slot_of(&mut self.metadata, node) + STAND_IN_SCOPE + 1;
        Ok(self.request(code, slot, &arguments))
    }

    fn debug_node(&mut self, node: DebugNode<'_>) -> Result<Option<(u32, Vec<u32>)>> {
        let layout = debug_nodes::layout(node.kind());
        let listed = layout.map_or(&[][..], |(_, fields)| fields);
        for (field, value) in node.fields() {
            if let DebugValue::Node(operand) = value
                && listed.iter().all(|(listed, _)| *listed != field)
            {
                self.postponed.push(operand);
                self.tally.edges += 1;
                self.tally.cut_edges += 1;
            }
        }
        self.tally.left_out += usize::from(layout.is_none());

        let mut arguments = Vec::new();
        for &(field, form) in listed {
            let value = node.get(field).ok_or("a listed field does not exist")?;
            let number = match value {
                DebugValue::Bool(value) => value.into(),
                DebugValue::Int(value) => value,
                DebugValue::Code(code) => code.value().into(),
                DebugValue::Flags(flags) => flags.bits().into(),
                DebugValue::SubprogramFlags(flags) => flags.bits().into(),
                _ => 0,
            };
            match (form, value) {
                (Form::Node | Form::NodeIfAny, DebugValue::String(text)) if !text.is_empty() => {
                    arguments.push(self.operand(Some(self.cx.md_string(text)?))?);
                }
                (Form::Node | Form::NodeIfAny, DebugValue::Node(operand)) => {
                    let slot = self.operand(Some(operand))?;
                    let is_needed = field == DebugField::Scope && needs_scope(node.kind());
                    arguments.push(if slot == NULL && is_needed { STAND_IN_SCOPE } else { slot });
                }
                (Form::Optional, DebugValue::Int(_)) => arguments.push(number as u32 + 1),
                (Form::Wide, _) => arguments.extend(halves(number as u64)),
                (Form::Signed, _) => {
                    arguments.extend(halves(number as u64));
                    arguments.push((number < 0).into());
                }
                _ => arguments.push(number as u32),
            }
        }
        Ok(layout.map(|(code, _)| (code, arguments)))
    }
}

fn needs_scope(kind: DebugKind) -> bool {
    use DebugKind::*;
    matches!(kind, Location | LocalVariable | LexicalBlock | LexicalBlockFile)
}

fn slot_of<H: Eq + Hash>(slots: &mut AHashMap<H, u32>, handle: H) -> u32 {
    let next = slots.len() as u32;
    *slots.entry(handle).or_insert(next)
}

fn format_index(format: FloatFormat) -> u32 {
    FloatFormat::ALL.iter().take_while(|other| **other != format).count() as u32
}
