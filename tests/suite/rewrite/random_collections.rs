//! Random calls between collections, against a model: strings, tuples, keyed nodes, structs and symbols.

use std::collections::HashMap;
use std::time::Duration;

use llvm_context::{Global, LlvmContext, Metadata, Module, Symbol, TrackingHandle, Type};

struct Random(u64);

impl Random {
    fn below(&mut self, n: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % n
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
enum Value {
    Text(usize),
    Tuple(Vec<usize>),
    Reserved(usize, Option<Vec<usize>>),
}

#[derive(Default)]
struct Model {
    values: Vec<(Value, Metadata)>,
    live: Vec<usize>,
    dead: Vec<Metadata>,
    successors: Vec<usize>,
    pins: Vec<(usize, TrackingHandle<Metadata>)>,
    keys: HashMap<usize, usize>,
    structs: HashMap<usize, (Type, Option<TrackingHandle<Type>>)>,
    symbols: HashMap<usize, Global>,
}

fn text(n: usize) -> String {
    format!("{n}").repeat(if n.is_multiple_of(97) { 3000 } else { 1 + n % 9 })
}

impl Model {
    fn root(&self, mut i: usize) -> usize {
        while self.successors[i] != i {
            i = self.successors[i]
        }
        i
    }

    fn add(&mut self, value: Value, handle: Metadata) -> usize {
        if let Some(&i) = self.live.iter().find(|i| self.values[**i].0 == value) {
            assert_eq!(self.values[i].1, handle, "{value:?}");
            return i;
        }
        assert!(
            self.live.iter().all(|i| self.values[*i].1 != handle) && !self.dead.contains(&handle)
        );
        let i = self.values.len();
        self.values.push((value, handle));
        self.live.push(i);
        self.successors.push(i);
        i
    }

    fn handles(&self, operands: &[usize]) -> Vec<Metadata> {
        operands.iter().map(|i| self.values[*i].1).collect()
    }

    fn step(&mut self, cx: &LlvmContext, module: Module, random: &mut Random) {
        let count = if self.live.is_empty() {
            0
        } else if random.below(30) == 0 {
            70
        } else {
            random.below(3)
        };
        let operands: Vec<usize> =
            (0..count).map(|_| self.live[random.below(self.live.len())]).collect();
        let n = random.below(400);
        match random.below(12) {
            0..=2 => _ = self.add(Value::Text(n), cx.md_string(text(n)).unwrap()),
            3..=5 => {
                let handle = cx.md_tuple(&self.handles(&operands)).unwrap();
                self.add(Value::Tuple(operands), handle);
            }
            6 => {
                let (handle, new) = cx.md_reserve_by_key(text(n)).unwrap();
                assert_eq!(new, !self.keys.contains_key(&n));
                if new {
                    let i = self.add(Value::Reserved(self.values.len(), None), handle);
                    self.keys.insert(n, i);
                }
                let i = self.root(self.keys[&n]);
                assert_eq!(self.values[i].1, handle);
                if let Value::Reserved(key, None) = self.values[i].0
                    && random.below(2) == 0
                {
                    cx.md_fill_tuple(handle, &self.handles(&operands)).unwrap();
                    self.values[i].0 = Value::Reserved(key, Some(operands));
                }
            }
            7 => {
                if let Some(&i) = operands.first() {
                    self.pins.push((i, cx.track(self.values[i].1).unwrap()))
                }
            }
            8 => {
                if !self.pins.is_empty() && random.below(2) == 0 {
                    self.pins.swap_remove(random.below(self.pins.len()));
                }
            }
            9 => {
                let ty = cx
                    .named_struct_by_key(
                        text(n),
                        if n.is_multiple_of(2) { text(n) } else { "s".into() },
                    )
                    .unwrap();
                let entry = self.structs.entry(n).or_insert((ty, None));
                assert_eq!(entry.0, ty);
                entry.1 = (random.below(2) == 0).then(|| cx.track(ty).unwrap());
                if random.below(2) == 0 {
                    cx.set_struct_body(
                        ty,
                        &[cx.array_type(cx.i8_type(), 1 << 30 | n as u64).unwrap()],
                    )
                    .unwrap()
                }
            }
            10 => {
                let opened = cx.module(module).unwrap();
                assert_eq!(opened.get(text(n)).unwrap(), self.symbols.get(&n).copied());
                let ty = cx.array_type(cx.f64_type(), 1 << 30 | n as u64).unwrap();
                let global = opened.get_or_declare(&Symbol::variable(&text(n), ty)).unwrap();
                assert_eq!(*self.symbols.entry(n).or_insert(global), global);
                if random.below(3) == 0 {
                    cx.erase_global(global).unwrap();
                    self.symbols.remove(&n);
                }
            }
            _ => {
                for _ in 0..random.below(60) {
                    cx.md_string(format!("junk{}", random.below(1 << 30))).unwrap();
                }
            }
        }
    }

    /// Replaces a reserved node by another, so that no tuple becomes its own operand.
    fn replace(&mut self, cx: &mut LlvmContext, random: &mut Random) {
        let all: Vec<usize> = self
            .live
            .iter()
            .copied()
            .filter(|i| matches!(self.values[*i].0, Value::Reserved(..)))
            .collect();
        if all.len() < 2 {
            return;
        }
        let (a, b) = (all[random.below(all.len())], all[random.below(all.len())]);
        if a == b {
            return;
        }
        cx.replace_metadata(self.values[a].1, self.values[b].1).unwrap();
        let mut merges = vec![(a, b)];
        while let Some((a, b)) = merges.pop() {
            assert_eq!(
                cx.current(self.values[a].1).unwrap(),
                cx.current(self.values[b].1).unwrap()
            );
            self.successors[a] = b;
            self.live.retain(|i| *i != a);
            for &i in &self.live {
                if let Value::Tuple(operands) | Value::Reserved(_, Some(operands)) =
                    &mut self.values[i].0
                {
                    operands.iter_mut().filter(|x| **x == a).for_each(|x| *x = b)
                }
            }
            let mut seen = HashMap::new();
            merges.extend(
                self.live.iter().find_map(|&i| seen.insert(&self.values[i].0, i).map(|j| (i, j))),
            );
        }
        for &i in &self.live {
            self.values[i].1 = cx.current(self.values[i].1).unwrap()
        }
    }

    fn collect(&mut self, cx: &mut LlvmContext) {
        cx.collect().unwrap();
        let (mut seen, mut pending) = (
            vec![false; self.values.len()],
            self.pins.iter().map(|pin| self.root(pin.0)).collect::<Vec<_>>(),
        );
        while let Some(i) = pending.pop() {
            if !std::mem::replace(&mut seen[i], true)
                && let Value::Tuple(operands) | Value::Reserved(_, Some(operands)) =
                    &self.values[i].0
            {
                pending.extend(operands)
            }
        }
        self.dead.extend(self.live.iter().filter(|i| !seen[**i]).map(|i| self.values[*i].1));
        self.live.retain(|i| seen[*i]);
        self.keys = self
            .keys
            .iter()
            .map(|(key, i)| (*key, self.root(*i)))
            .filter(|(_, i)| seen[*i])
            .collect();
        self.structs.retain(|_, (ty, pin)| {
            assert_eq!(cx.current(*ty).is_ok(), pin.is_some());
            pin.is_some()
        });
        self.dead.iter().for_each(|handle| assert!(cx.current(*handle).is_err()));
        self.pins
            .iter()
            .for_each(|(i, pin)| assert_eq!(pin.get(), Some(self.values[self.root(*i)].1)));
        for &i in &self.live {
            let (value, handle) = &self.values[i];
            assert_eq!(cx.current(*handle).unwrap(), *handle);
            match value {
                Value::Text(n) => assert_eq!(cx.md_string(text(*n)).unwrap(), *handle),
                Value::Tuple(operands) => {
                    assert_eq!(cx.md_tuple(&self.handles(operands)).unwrap(), *handle)
                }
                Value::Reserved(..) => {}
            }
        }
    }
}

#[test]
fn handles_agree_with_a_model_whoever_owns_the_context() {
    for seed in 1..=6u64 {
        let (mut random, mut model, mut cx) =
            (Random(seed.wrapping_mul(0x9E3779B97F4A7C15)), Model::default(), LlvmContext::new());
        let module = cx.add_module("m");
        for _ in 0..25 {
            let mut round = |cx: &mut LlvmContext, random: &mut Random| {
                for _ in 0..random.below(250) {
                    model.step(cx, module, random);
                    if random.below(40) == 0 {
                        model.replace(cx, random)
                    }
                }
                if random.below(3) > 0 {
                    model.collect(cx)
                }
            };
            match random.below(3) {
                0 => round(&mut cx, &mut random),
                1 => {
                    drop(cx.clone());
                    round(&mut cx, &mut random)
                }
                _ => {
                    let shared = cx.into_shared();
                    shared
                        .exclusively(Duration::ZERO, |cx| {
                            round(cx, &mut random);
                            Ok(())
                        })
                        .unwrap();
                    cx = shared.enter()
                }
            }
        }
    }
}
