//! Random interning, replacement, erasure and collection, against a reference model.

use std::collections::{HashMap, HashSet};

use llvm_context::{
    Constant, ConstantKind, Global, LlvmContext, Metadata, MetadataKind, Module, NodeKind,
    TrackingHandle,
};
use proptest::prelude::*;

use crate::interning::value::{Shape, Value, any_values, seeded};

const GLOBALS: usize = 5;

#[derive(Clone, Debug)]
enum Step {
    /// Builds one of the values and a tuple around it. The tuple is put in the module if `held`.
    Intern {
        value: usize,
        held: bool,
        tracked: bool,
    },
    Replace(usize, Value),
    Erase(usize),
    Collect,
    CloneAndDrop,
}

fn any_step() -> impl Strategy<Value = Step> {
    let replacement = prop_oneof![
        3 => (0..GLOBALS).prop_map(Value::Global),
        1 => prop::sample::select(&[Value::Zero, Value::Undef, Value::Poison][..]),
    ];
    prop_oneof![
        16 => (0..100usize, prop::bool::weighted(0.2), any::<bool>())
            .prop_map(|(value, held, tracked)| Step::Intern { value, held, tracked }),
        2 => (0..GLOBALS, replacement).prop_map(|(old, new)| Step::Replace(old, new)),
        1 => (0..GLOBALS).prop_map(Step::Erase),
        1 => Just(Step::Collect),
        1 => Just(Step::CloneAndDrop),
    ]
}

struct Built {
    shape: Shape,
    value: Value,
    tuple: Metadata,
    is_held: bool,
    tracking: Option<TrackingHandle<Metadata>>,
}

struct World {
    cx: LlvmContext,
    module: Module,
    /// `None` once erased or replaced.
    globals: Vec<Option<Global>>,
    built: Vec<Built>,
}

impl World {
    fn new() -> Self {
        let cx = LlvmContext::new();
        let module = cx.add_module("");
        let add = |_| cx.module(module).unwrap().add_variable("", cx.i8_type()).ok();
        Self { globals: (0..GLOBALS).map(add).collect(), cx, module, built: Vec::new() }
    }

    /// `None` if the value holds a global that has gone.
    fn constant(&self, shape: &Shape, value: &Value) -> Option<Constant> {
        let filler = self.cx.const_bool(false);
        let globals: Vec<_> =
            self.globals.iter().map(|it| it.map_or(filler, Constant::from)).collect();
        let is_whole = value.globals().iter().all(|index| self.globals[*index].is_some());
        is_whole.then(|| value.build(&self.cx, shape, &globals))
    }

    fn tuple(&self, shape: &Shape, value: &Value) -> Option<Metadata> {
        let inner = self.cx.md_tuple(&[Metadata::from(self.constant(shape, value)?)]).unwrap();
        Some(self.cx.md_tuple(&[Some(inner), None]).unwrap())
    }

    fn take(&mut self, step: Step, values: &[(Shape, Value)]) -> Option<()> {
        match step {
            Step::Intern { value, held, tracked } => {
                let (shape, value) = &values[value % values.len()];
                let tuple = self.tuple(shape, value)?;
                if held {
                    self.cx
                        .module(self.module)
                        .unwrap()
                        .add_named_metadata("held", &[tuple])
                        .unwrap();
                }
                let tracking = tracked.then(|| self.cx.track(tuple).unwrap());
                let value = value.canonical(&Value::Global);
                self.built.push(Built {
                    shape: shape.clone(),
                    value,
                    tuple,
                    is_held: held,
                    tracking,
                });
            }
            Step::Replace(old, new) => {
                let replacement = self.constant(&Shape::Pointer, &new)?;
                self.cx.replace_global(self.globals[old]?, replacement).unwrap();
                self.globals[old].take_if(|_| new != Value::Global(old));
                let resolve = |index| if index == old { new.clone() } else { Value::Global(index) };
                self.built.iter_mut().for_each(|it| it.value = it.value.canonical(&resolve));
            }
            Step::Erase(index) => {
                let is_used =
                    self.built.iter().any(|it| it.is_held && it.value.globals().contains(&index));
                assert_eq!(self.cx.erase_global(self.globals[index]?).is_err(), is_used);
                self.globals[index].take_if(|_| !is_used);
            }
            Step::Collect => self.collect(),
            Step::CloneAndDrop => drop(self.cx.clone()),
        }
        Some(())
    }

    fn collect(&mut self) {
        self.built.iter_mut().for_each(|it| it.tuple = self.cx.current(it.tuple).unwrap());
        let roots = self.built.iter().filter(|it| it.is_held || it.tracking.is_some());
        let roots: Vec<_> = roots.map(|it| (it.shape.clone(), it.value.clone())).collect();
        self.cx.collect().unwrap();
        self.built.retain(|it| {
            let survives = roots.contains(&(it.shape.clone(), it.value.clone()));
            assert_eq!(self.cx.current(it.tuple).ok(), survives.then_some(it.tuple));
            survives
        });
    }

    fn check(&self) {
        for it in &self.built {
            let current = self.cx.current(it.tuple).unwrap();
            assert!(self.tuple(&it.shape, &it.value).is_none_or(|fresh| fresh == current));
            assert!(it.tracking.as_ref().is_none_or(|tracking| tracking.get() == Some(current)));
            for other in &self.built {
                let is_equal = (&it.shape, &it.value) == (&other.shape, &other.value);
                assert_eq!(current == self.cx.current(other.tuple).unwrap(), is_equal);
            }
        }
    }

    /// By kind, the nodes and the references that a walk through the public views finds.
    fn walk(&self) -> HashMap<NodeKind, (u64, u64)> {
        let mut pending: Vec<_> = self.built.iter().map(|it| it.tuple).collect();
        let (mut seen, mut counts) = (HashSet::new(), HashMap::<_, (u64, u64)>::new());
        while let Some(node) = pending.pop() {
            let constants = |list: Vec<Constant>| list.into_iter().map(Metadata::from).collect();
            let (kind, types, operands): (_, u64, Vec<_>) =
                match self.cx.metadata_kind(node).unwrap() {
                    _ if !seen.insert(node) => continue,
                    MetadataKind::Tuple { operands, .. } => {
                        (NodeKind::Tuple, 0, operands.iter().flatten().collect())
                    }
                    MetadataKind::Constant(constant) => {
                        match self.cx.constant_kind(constant).unwrap() {
                            ConstantKind::Array(list) => {
                                (NodeKind::Array, 1, constants(list.to_vec()))
                            }
                            ConstantKind::Struct(list) => {
                                (NodeKind::Struct, 1, constants(list.to_vec()))
                            }
                            ConstantKind::Vector(list) => {
                                (NodeKind::Vector, 1, constants(list.to_vec()))
                            }
                            ConstantKind::Splat(lane) => (NodeKind::Vector, 1, vec![lane.into()]),
                            _ => continue,
                        }
                    }
                    other => panic!("{other:?}"),
                };
            let (nodes, references) = counts.entry(kind).or_default();
            (*nodes, *references) = (*nodes + 1, *references + types + operands.len() as u64);
            pending.extend(operands);
        }
        counts
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_sequence_agrees_with_the_model_and_teardown_with_a_walk(
        values in any_values(GLOBALS),
        steps in prop::collection::vec(any_step(), 1..50),
    ) {
        let mut world = World::new();
        for step in steps {
            let has_changed_much = !matches!(step, Step::Intern { .. });
            if world.take(step, &values).is_some() && has_changed_much {
                world.check();
            }
        }
        world.collect();
        let walked = world.walk();
        let report = world.cx.teardown().unwrap();
        for kind in [NodeKind::Tuple, NodeKind::Array, NodeKind::Struct, NodeKind::Vector] {
            let reported = (report.kind(kind).nodes_freed, report.kind(kind).references_dropped);
            prop_assert_eq!(reported, walked.get(&kind).copied().unwrap_or_default(), "{:?}", kind);
        }
    }
}
