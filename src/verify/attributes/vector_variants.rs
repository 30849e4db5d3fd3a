//! The names of the vector function ABI: `_ZGV`, an instruction set, a mask, a length, a letter for
//! each parameter, `_`, the scalar function, and perhaps the vector function in parentheses.

use crate::context::LlvmContext;
use crate::store::Id;

/// Whether `name` is well formed, and suits a function with this result and these parameters.
pub(super) fn describes_variant_of(
    cx: &LlvmContext,
    name: &[u8],
    result: Id,
    parameters: &[u32],
) -> bool {
    let Some(variant) = Variant::parse(name) else { return false };
    if variant.is_vector.len() != parameters.len() {
        return false;
    }
    // A scalable length follows from the types of the lanes.
    let vectors = parameters.iter().zip(variant.is_vector).filter(|(_, is_vector)| *is_vector);
    let result = [result.word()];
    let results = match cx.struct_shape(Id::from_word(result[0])) {
        Some((fields, false)) if !cx.is_named_struct(Id::from_word(result[0])) => fields,
        _ if result[0] == Id::VOID.word() => &[],
        _ => &result[..],
    };
    let mut lanes = vectors.map(|(ty, _)| ty).chain(results).map(|ty| Id::from_word(*ty));
    let is_lane = |ty: Id| {
        let bits = ty.int_width().or_else(|| ty.float_format().map(|format| format.bits()));
        ty.address_space().is_some() || matches!(bits, Some(8 | 16 | 32 | 64))
    };
    !variant.is_scalable || lanes.next().is_some_and(is_lane) && lanes.all(is_lane)
}

struct Variant {
    is_scalable: bool,
    /// For each parameter.
    is_vector: Vec<bool>,
}

impl Variant {
    fn parse(name: &[u8]) -> Option<Self> {
        let mut rest = Rest(name.strip_prefix(b"_ZGV")?);
        let is_internal = rest.take(b"_LLVM_");
        let can_scale = !is_internal && matches!(rest.0.split_off_first()?, b's' | b'r');
        (rest.take(b"M") || rest.take(b"N")).then_some(())?;
        let is_scalable = rest.take(b"x");
        (if is_scalable { can_scale } else { rest.number()? > 0 }).then_some(())?;
        let mut is_vector = Vec::new();
        while let [letter @ (b'v' | b'u' | b'l' | b'L' | b'R' | b'U'), tail @ ..] = rest.0 {
            rest.0 = tail;
            is_vector.push(*letter == b'v');
            // A linear parameter's step is another parameter, or a number that may be left out.
            if !matches!(letter, b'v' | b'u') {
                if rest.take(b"s") {
                    rest.number()?;
                } else {
                    rest.take(b"n");
                    rest.number();
                }
            }
            if rest.take(b"a") {
                rest.number().filter(|alignment| alignment.is_power_of_two())?;
            }
        }
        let names = rest.0.strip_prefix(b"_").filter(|_| !is_vector.is_empty())?;
        let is_named = match names.iter().position(|byte| *byte == b'(') {
            Some(open) => open > 0 && matches!(names[open + 1..], [_, .., b')']),
            None => !names.is_empty() && !is_internal,
        };
        is_named.then_some(Self { is_scalable, is_vector })
    }
}

struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    fn take(&mut self, prefix: &[u8]) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    fn number(&mut self) -> Option<u32> {
        let digits = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        super::strings::whole_number(self.0.split_off(..digits)?)
    }
}
