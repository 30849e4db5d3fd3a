//! A plain reference model of constants: trees that compare with `==` once made canonical.

use llvm_context::{Constant, FloatFormat, LlvmContext, Type};
use proptest::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Int(u32),
    Double,
    Pointer,
    Array(Box<Shape>, usize),
    Vector(Box<Shape>, usize),
    Struct(Vec<Shape>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bits(u128),
    Global(usize),
    Zero,
    Undef,
    Poison,
    List(Vec<Value>),
}

impl Shape {
    pub fn parts(&self) -> Vec<Shape> {
        match self {
            Self::Array(element, length) | Self::Vector(element, length) => {
                vec![(**element).clone(); *length]
            }
            Self::Struct(fields) => fields.clone(),
            _ => Vec::new(),
        }
    }

    pub fn build(&self, cx: &LlvmContext) -> Type {
        match self {
            Self::Int(width) => cx.int_type(*width),
            Self::Double => Ok(cx.f64_type()),
            Self::Pointer => Ok(cx.ptr_type()),
            Self::Array(element, length) => cx.array_type(element.build(cx), *length as u64),
            Self::Vector(element, length) => cx.vector_type(element.build(cx), *length as u32),
            Self::Struct(fields) => {
                cx.struct_type(&fields.iter().map(|it| it.build(cx)).collect::<Vec<_>>())
            }
        }
        .unwrap()
    }
}

impl Value {
    /// With each global put through `resolve`, and each list that collapses collapsed.
    pub fn canonical(&self, resolve: &impl Fn(usize) -> Value) -> Value {
        match self {
            Self::Bits(0) => Self::Zero,
            Self::Global(index) => resolve(*index),
            Self::List(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| part.canonical(resolve)).collect();
                let uniform = [Self::Zero, Self::Undef, Self::Poison];
                let collapsed = uniform.into_iter().find(|it| parts.iter().all(|part| part == it));
                collapsed.unwrap_or(Self::List(parts))
            }
            other => other.clone(),
        }
    }

    pub fn globals(&self) -> Vec<usize> {
        match self {
            Self::Global(index) => vec![*index],
            Self::List(parts) => parts.iter().flat_map(Self::globals).collect(),
            _ => Vec::new(),
        }
    }

    pub fn build(&self, cx: &LlvmContext, shape: &Shape, globals: &[Constant]) -> Constant {
        let ty = shape.build(cx);
        match (self, shape) {
            (Self::Bits(bits), Shape::Double) => cx.const_float_bits(FloatFormat::Double, *bits),
            (Self::Bits(bits), _) => cx.const_int(ty, *bits),
            (Self::Global(index), _) => Ok(globals[*index]),
            (Self::Zero, _) => cx.const_zero(ty),
            (Self::Undef, _) => cx.const_undef(ty),
            (Self::Poison, _) => cx.const_poison(ty),
            (Self::List(parts), _) => {
                let build = |(part, shape): (&Value, Shape)| part.build(cx, &shape, globals);
                let parts: Vec<_> = parts.iter().zip(shape.parts()).map(build).collect();
                match shape {
                    Shape::Array(element, _) => cx.const_array(element.build(cx), &parts),
                    Shape::Vector(..) => cx.const_vector(&parts),
                    _ => cx.const_struct(ty, &parts),
                }
            }
        }
        .unwrap()
    }
}

/// Few choices at each step, so that equal values are common.
pub fn any_shape() -> impl Strategy<Value = Shape> {
    let scalar = || {
        prop_oneof![
            2 => prop::sample::select(&[1, 8, 24, 32, 64, 128][..]).prop_map(Shape::Int),
            1 => Just(Shape::Double),
            5 => Just(Shape::Pointer),
        ]
    };
    let vector = (scalar(), 1..3usize).prop_map(|(lane, lanes)| Shape::Vector(lane.into(), lanes));
    prop_oneof![3 => scalar(), 1 => vector].prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            (inner.clone(), 0..3usize)
                .prop_map(|(element, length)| Shape::Array(element.into(), length)),
            prop::collection::vec(inner, 0..3).prop_map(Shape::Struct),
        ]
    })
}

pub fn any_value(shape: &Shape, globals: usize) -> BoxedStrategy<Value> {
    let bits = |width: u32| {
        let choices = vec![0, 1, 1 << (width - 1), u128::MAX >> (128 - width)];
        prop::sample::select(choices).prop_map(Value::Bits).boxed()
    };
    let spelled_out = match shape {
        Shape::Int(width) => bits(*width),
        Shape::Double => bits(64),
        Shape::Pointer => (0..globals).prop_map(Value::Global).boxed(),
        _ => {
            let parts: Vec<_> = shape.parts().iter().map(|part| any_value(part, globals)).collect();
            parts.prop_map(Value::List).boxed()
        }
    };
    // An empty aggregate is zero, but can be undef or poison too.
    prop_oneof![8 => spelled_out, 1 => Just(Value::Zero), 1 => Just(Value::Undef), 1 => Just(Value::Poison)].boxed()
}

/// A few shapes, and several values of each.
pub fn any_values(globals: usize) -> impl Strategy<Value = Vec<(Shape, Value)>> {
    let of_one_shape = any_shape().prop_flat_map(move |shape| {
        prop::collection::vec((Just(shape.clone()), any_value(&shape, globals)), 4..12)
    });
    prop::collection::vec(of_one_shape, 1..4).prop_map(|groups| groups.concat())
}

/// The same cases on every run, unless `PROPTEST_RNG_SEED` picks others.
pub fn seeded() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == prop::test_runner::RngSeed::Random {
        config.rng_seed = prop::test_runner::RngSeed::Fixed(22);
    }
    config
}
