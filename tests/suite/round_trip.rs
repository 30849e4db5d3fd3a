//! Printing a value and reading it back gives the same handle.

use llvm_context::{
    Constant, FloatFormat, LlvmContext, Metadata, ModuleRef, Result, Type, TypeKind,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Turns a list of random numbers into values. Once it runs out it picks the simplest ones.
struct Maker<'a> {
    cx: &'a LlvmContext,
    module: ModuleRef<'a>,
    choices: std::vec::IntoIter<u64>,
}

impl Maker<'_> {
    fn bits(&mut self) -> u64 {
        self.choices.next().unwrap_or(0)
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.bits() % bound
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.below(4)).map(|_| item(self)).collect()
    }

    fn scalar_type(&mut self) -> Result<Type> {
        match self.below(5) {
            0 | 1 => self.cx.int_type([1, 8, 16, 32, 64][self.below(5) as usize]),
            2 => self.cx.int_type(1 + self.below(200) as u32),
            3 => Ok(self.cx.float_type(FloatFormat::ALL[self.below(7) as usize])),
            _ => self.cx.ptr_type_in(self.below(2) as u32),
        }
    }

    fn any_type(&mut self, depth: u32) -> Result<Type> {
        let cx = self.cx;
        match if depth == 0 { 0 } else { self.below(7) } {
            0 => self.scalar_type(),
            1 => cx.vector_type(self.scalar_type()?, 1 + self.below(3) as u32),
            2 => cx.scalable_vector_type(self.scalar_type()?, 1 + self.below(3) as u32),
            3 => cx.array_type(self.any_type(depth - 1)?, self.below(4)),
            4 => cx.struct_type(&self.list(|maker| maker.any_type(depth - 1))?),
            5 => cx.packed_struct_type(&self.list(|maker| maker.any_type(depth - 1))?),
            _ => {
                let fields = self.list(|maker| maker.any_type(depth - 1))?;
                let ty = cx.named_struct(format!(
                    "{} \"\u{e9}",
                    self.module.snapshot()?.all_symbols().len()
                ))?;
                cx.set_struct_body(ty, &fields)?;
                // Text can name only the structs that the module uses.
                self.module.add_function("", cx.function_type(ty, &[])?)?;
                Ok(ty)
            }
        }
    }

    fn constant(&mut self, ty: Type) -> Result<Constant> {
        let cx = self.cx;
        match (self.below(12), cx.type_kind(ty)?) {
            (0, _) => cx.const_zero(ty),
            (1, _) => cx.const_undef(ty),
            (2, _) => cx.const_poison(ty),
            (_, TypeKind::Int { width }) => {
                let mut words: Vec<u64> =
                    (0..width.div_ceil(64)).map(|_| self.bits() >> self.below(64)).collect();
                *words.last_mut().unwrap() &= u64::MAX >> (width.wrapping_neg() % 64);
                cx.const_int_words(ty, &words)
            }
            (3..6, TypeKind::Float(FloatFormat::Double)) => {
                cx.const_f64(self.below(100_000) as f64 / 1000.0)
            }
            (_, TypeKind::Float(format)) => {
                let bits = u128::from(self.bits()) << 64 | u128::from(self.bits());
                cx.const_float_bits(format, bits >> (128 - format.bits()))
            }
            (_, TypeKind::Pointer { address_space }) => {
                let variable = llvm_context::Symbol::variable("", cx.i8_type());
                Ok(self.module.add(&llvm_context::Symbol { address_space, ..variable })?.into())
            }
            (choice, TypeKind::Vector { element, is_scalable, .. })
                if is_scalable || choice == 3 =>
            {
                cx.const_splat(ty, self.constant(element)?)
            }
            (_, TypeKind::Vector { element, lanes, .. }) => {
                cx.const_vector(&self.constants((0..lanes).map(|_| element))?)
            }
            (_, TypeKind::Array { element, length }) => {
                cx.const_array(element, &self.constants((0..length).map(|_| element))?)
            }
            (_, TypeKind::Struct(body)) => {
                cx.const_struct(ty, &self.constants(body.fields.unwrap().iter())?)
            }
            (_, kind) => unreachable!("{kind:?}"),
        }
    }

    fn constants(&mut self, types: impl Iterator<Item = Type>) -> Result<Vec<Constant>> {
        types.map(|ty| self.constant(ty)).collect()
    }

    fn metadata(&mut self, depth: u32) -> Result<Option<Metadata>> {
        Ok(Some(match self.below(if depth == 0 { 3 } else { 7 }) {
            0 => return Ok(None),
            1 => self.cx.md_string(self.list(|maker| Ok(maker.bits() as u8))?)?,
            2 => self.any_type(1).and_then(|ty| self.constant(ty))?.into(),
            _ => self.cx.md_tuple(&self.list(|maker| maker.metadata(depth - 1))?)?,
        }))
    }
}

fn check(choices: Vec<u64>) -> Result<()> {
    let cx = LlvmContext::new();
    let module = cx.module(cx.add_module(""))?;
    let mut maker = Maker { cx: &cx, module: module.clone(), choices: choices.into_iter() };
    let ty = maker.any_type(3)?;
    let constant = maker.constant(ty)?;
    let text = cx.display(constant).to_string();
    assert_eq!(module.parse_type(cx.display(ty).to_string())?, ty, "{text}");
    assert_eq!(module.parse_constant(&text)?, constant, "{text}");
    if let Some(metadata) = maker.metadata(3)? {
        let text = cx.display(metadata).to_string();
        assert_eq!(module.parse_metadata(&text)?, metadata, "{text}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn printing_and_reading_back_gives_the_same_handle(choices in prop::collection::vec(any::<u64>(), 0..200)) {
        check(choices).unwrap();
    }
}
