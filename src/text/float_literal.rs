//! Floating-point literals of all seven formats, to and from their bits.
//!
//! Conversions between formats move bits and never use the processor's float conversions, which
//! would quiet a signalling NaN.

use num_bigint::BigUint;

use super::int_literal::hex_word;
use super::literal_error::LiteralError;
use crate::FloatFormat;

/// Reads a whole literal as a value of `format`.
pub(crate) fn parse(token: &[u8], format: FloatFormat) -> Result<u128, LiteralError> {
    let wrong_prefix = LiteralError::WrongPrefix { prefix: hex_prefix(format) };
    let double = match token {
        [b'0', b'x', b'H' | b'R' | b'K' | b'L' | b'M', digits @ ..] => {
            if &token[..3] != hex_prefix(format).as_bytes() {
                return Err(wrong_prefix);
            }
            return parse_own_hex(checked_hex(digits)?, format);
        }
        [b'0', b'x', digits @ ..] => hex_value(checked_hex(digits)?, 16)?,
        _ => parse_decimal(token).ok_or(LiteralError::NotAFloat)?.to_bits(),
    };
    let narrow = match format {
        FloatFormat::Double => return Ok(double.into()),
        FloatFormat::Float => FLOAT,
        FloatFormat::Half => HALF,
        FloatFormat::BFloat => BFLOAT,
        _ => return Err(wrong_prefix),
    };
    narrow.narrow(double).map(u128::from).ok_or(LiteralError::Inexact)
}

/// Appends the literal that LLVM prints for these bits.
pub(crate) fn write(out: &mut Vec<u8>, format: FloatFormat, bits: u128) {
    let (high, low) = ((bits >> 64) as u64, bits as u64);
    let groups: &[(u64, u32)] = match format {
        FloatFormat::Double => return write_double(out, low),
        FloatFormat::Float => return write_double(out, FLOAT.widen(low)),
        FloatFormat::Half | FloatFormat::BFloat => &[(low, 4)],
        FloatFormat::X86Fp80 => &[(high, 4), (low, 16)],
        FloatFormat::Fp128 | FloatFormat::PpcFp128 => &[(low, 16), (high, 16)],
    };
    out.extend_from_slice(hex_prefix(format).as_bytes());
    for &(value, digits) in groups {
        write_hex(out, value, digits);
    }
}

fn hex_prefix(format: FloatFormat) -> &'static str {
    match format {
        FloatFormat::Float | FloatFormat::Double => "0x",
        FloatFormat::Half => "0xH",
        FloatFormat::BFloat => "0xR",
        FloatFormat::X86Fp80 => "0xK",
        FloatFormat::Fp128 => "0xL",
        FloatFormat::PpcFp128 => "0xM",
    }
}

fn checked_hex(digits: &[u8]) -> Result<&[u8], LiteralError> {
    let valid = !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit);
    valid.then_some(digits).ok_or(LiteralError::NotAFloat)
}

/// Refuses a value of more than `room` digits, where LLVM would silently drop some.
fn hex_value(digits: &[u8], room: usize) -> Result<u64, LiteralError> {
    let (excess, kept) = digits.split_at(digits.len().saturating_sub(room));
    let fits = excess.iter().all(|&digit| digit == b'0');
    fits.then(|| hex_word(kept)).ok_or(LiteralError::TooManyBits)
}

/// The wide formats are two groups of digits, and a short literal shortens the second.
fn parse_own_hex(digits: &[u8], format: FloatFormat) -> Result<u128, LiteralError> {
    let first_group = match format {
        FloatFormat::Half | FloatFormat::BFloat => return hex_value(digits, 4).map(u128::from),
        FloatFormat::X86Fp80 => digits.len().min(4),
        _ if digits.len() < 16 => 0,
        _ => 16,
    };
    let (first, second) = digits.split_at(first_group);
    if second.len() > 16 {
        return Err(LiteralError::TooManyBits);
    }
    let (first, second) = (u128::from(hex_word(first)), u128::from(hex_word(second)));
    Ok(if format == FloatFormat::X86Fp80 { first << 64 | second } else { second << 64 | first })
}

/// Rust's grammar is LLVM's, except that LLVM demands digits and then a point.
fn parse_decimal(token: &[u8]) -> Option<f64> {
    let unsigned = match token {
        [b'-' | b'+', rest @ ..] => rest,
        _ => token,
    };
    let whole_digits = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if whole_digits == 0 || unsigned.get(whole_digits) != Some(&b'.') {
        return None;
    }
    str::from_utf8(token).ok()?.parse().ok()
}

/// An IEEE 754 binary format, by the widths of its fields.
#[derive(Clone, Copy)]
struct Binary {
    exponent_bits: u32,
    fraction_bits: u32,
}

const HALF: Binary = Binary { exponent_bits: 5, fraction_bits: 10 };
const BFLOAT: Binary = Binary { exponent_bits: 8, fraction_bits: 7 };
const FLOAT: Binary = Binary { exponent_bits: 8, fraction_bits: 23 };
const DOUBLE: Binary = Binary { exponent_bits: 11, fraction_bits: 52 };

impl Binary {
    /// The exponent field of infinities and NaNs.
    fn special_exponent(self) -> u64 {
        (1 << self.exponent_bits) - 1
    }

    /// The power of two that the smallest subnormal stands for.
    fn least_power(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    /// The sign, exponent and fraction fields.
    fn split(self, bits: u64) -> (u64, u64, u64) {
        let above = bits >> self.fraction_bits;
        (
            above >> self.exponent_bits,
            above & self.special_exponent(),
            bits & ((1 << self.fraction_bits) - 1),
        )
    }

    fn join(self, sign: u64, exponent: u64, fraction: u64) -> u64 {
        (sign << self.exponent_bits | exponent) << self.fraction_bits | fraction
    }

    /// A finite, non-zero magnitude as an odd number and the power of two that scales it.
    fn odd_multiple(self, exponent: u64, fraction: u64) -> (u64, i32) {
        let significand = fraction | u64::from(exponent != 0) << self.fraction_bits;
        let zeros = significand.trailing_zeros();
        (significand >> zeros, self.least_power() + exponent.max(1) as i32 - 1 + zeros as i32)
    }

    /// The same value, or the NaN with the same payload, as a double.
    fn widen(self, bits: u64) -> u64 {
        let (sign, exponent, fraction) = self.split(bits);
        if exponent == self.special_exponent() {
            let payload = fraction << (DOUBLE.fraction_bits - self.fraction_bits);
            return DOUBLE.join(sign, DOUBLE.special_exponent(), payload);
        }
        if exponent == 0 && fraction == 0 {
            return DOUBLE.join(sign, 0, 0);
        }
        let (odd, power) = self.odd_multiple(exponent, fraction);
        sign << 63
            | (odd as f64).to_bits().wrapping_add_signed(i64::from(power) << DOUBLE.fraction_bits)
    }

    /// The bits that widen to `double`, if there are any.
    fn narrow(self, double: u64) -> Option<u64> {
        let (sign, exponent, fraction) = DOUBLE.split(double);
        let kept_fraction = fraction >> (DOUBLE.fraction_bits - self.fraction_bits);
        let candidate = if exponent == DOUBLE.special_exponent() {
            self.join(sign, self.special_exponent(), kept_fraction)
        } else if exponent == 0 {
            self.join(sign, 0, 0)
        } else {
            let (odd, power) = DOUBLE.odd_multiple(exponent, fraction);
            let above_least = u32::try_from(power - self.least_power()).ok()?;
            match (above_least + odd.ilog2()).checked_sub(self.fraction_bits) {
                None => self.join(sign, 0, odd << above_least),
                Some(steps) => self.join(
                    sign,
                    self.special_exponent().min(u64::from(steps) + 1),
                    kept_fraction,
                ),
            }
        };
        (self.widen(candidate) == double).then_some(candidate)
    }
}

fn write_hex(out: &mut Vec<u8>, value: u64, digits: u32) {
    out.extend(
        (0..digits).rev().map(|place| b"0123456789ABCDEF"[(value >> (4 * place) & 15) as usize]),
    );
}

fn write_double(out: &mut Vec<u8>, bits: u64) {
    let start = out.len();
    if let Some((digits, exponent)) = six_digits(bits) {
        write_scientific(out, bits >> 63 == 1, digits, exponent);
        if parse_decimal(&out[start..]).map(f64::to_bits) == Some(bits) {
            return;
        }
        out.truncate(start);
    }
    out.extend_from_slice(b"0x");
    write_hex(out, bits, (bits | 1).ilog2() / 4 + 1);
}

fn write_scientific(out: &mut Vec<u8>, negative: bool, digits: u64, exponent: i32) {
    if negative {
        out.push(b'-');
    }
    let digit = |place: u64| b'0' + (digits / place % 10) as u8;
    out.extend([
        digit(100_000),
        b'.',
        digit(10_000),
        digit(1000),
        digit(100),
        digit(10),
        digit(1),
        b'0',
    ]);
    out.extend(if exponent < 0 { b"e-" } else { b"e+" });
    if exponent.abs() < 10 {
        out.push(b'0');
    }
    out.extend_from_slice(itoa::Buffer::new().format(exponent.abs()).as_bytes());
}

/// The six significant digits that LLVM tries, and the power of ten of the first. `None` when they
/// are sure not to read back.
fn six_digits(bits: u64) -> Option<(u64, i32)> {
    let (_, exponent, fraction) = DOUBLE.split(bits);
    if exponent == 0 && fraction == 0 {
        return Some((0, 0));
    }
    if exponent == DOUBLE.special_exponent() || needs_more_digits(f64::from_bits(bits), exponent) {
        return None;
    }
    let (odd, power) = DOUBLE.odd_multiple(exponent, fraction);
    let (mut digits, scale) = leading_digits(odd, power);
    let length = digits.ilog10() + 1;
    let mut exponent = scale + length as i32 - 1;
    digits = match length.checked_sub(7) {
        Some(excess) => (digits / 10u64.pow(excess) + 5) / 10,
        None => digits * 10u64.pow(6 - length),
    };
    if digits == 1_000_000 {
        digits = 100_000;
        exponent += 1;
    }
    Some((digits, exponent))
}

/// Spares most arbitrary values the exact arithmetic: scaled to six or seven whole digits, a value
/// that reads back is an integer but for rounding errors, which stay below 1e-7.
fn needs_more_digits(value: f64, exponent_field: u64) -> bool {
    let power_of_ten = ((exponent_field as i32 - 1023) * 78_913) >> 18;
    if power_of_ten.abs() > 290 {
        return false;
    }
    let scaled = value.abs() * 10f64.powi(5 - power_of_ten);
    (scaled - (scaled + 0.5) as u64 as f64).abs() > 1e-5
}

/// `odd * 2^power` as `digits * 10^scale`, cut short as LLVM cuts it before rounding: by an estimate
/// from the bit length, which sometimes leaves no seventh digit to round with.
fn leading_digits(odd: u64, power: i32) -> (u64, i32) {
    let (base, count, scale) =
        if power < 0 { (5u8, power.unsigned_abs(), power) } else { (2, power.unsigned_abs(), 0) };
    let cut = |bit_length: u32| bit_length.saturating_sub(20) * 59 / 196;
    if let Some(whole) =
        u128::from(base).checked_pow(count).and_then(|factor| factor.checked_mul(odd.into()))
    {
        let dropped = cut(whole.ilog2() + 1);
        return ((whole / 10u128.pow(dropped)) as u64, scale + dropped as i32);
    }
    let whole = BigUint::from(base).pow(count) * odd;
    let dropped = cut(whole.bits() as u32);
    let digits = whole / BigUint::from(10u8).pow(dropped);
    (digits.iter_u64_digits().next().unwrap_or(1), scale + dropped as i32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use FloatFormat::*;

    fn print(format: FloatFormat, bits: u128) -> String {
        let mut out = Vec::new();
        write(&mut out, format, bits);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn literals_print_as_llvm_prints_them() {
        for (format, token, printed) in [
            (Float, "3.", "3.000000e+00"),
            (Float, "+1.E5", "1.000000e+05"),
            (Float, "-0.0", "-0.000000e+00"),
            (Float, "0.10000000149011612", "0x3FB99999A0000000"),
            (Float, "1.0e400", "0x7FF0000000000000"),
            (Float, "0x7FF0000020000000", "0x7FF0000020000000"),
            (Float, "0x36a0000000000000", "0x36A0000000000000"),
            (Double, "0.1", "1.000000e-01"),
            (Double, "0.7", "0x3FE6666666666666"),
            (Double, "1234560.0", "1.234560e+06"),
            (Double, "10.0e99", "1.000000e+100"),
            (Double, "0x1", "4.940660e-324"),
            (Half, "65504.0", "0xH7BFF"),
            (Half, "5.9604644775390625e-08", "0xH0001"),
            (Half, "0x7FF4000000000000", "0xH7D00"),
            (BFloat, "-1.5", "0xRBFC0"),
            (X86Fp80, "0xK3fff8000000000000000", "0xK3FFF8000000000000000"),
            (Fp128, "0xL1", "0xL00000000000000000000000000000001"),
            (PpcFp128, "0xM12345678901234567", "0xM12345678901234560000000000000007"),
        ] {
            assert_eq!(print(format, parse(token.as_bytes(), format).unwrap()), printed, "{token}");
        }
    }

    #[test]
    fn literals_that_would_lose_something_are_refused() {
        use LiteralError::*;
        for (format, token, error) in [
            (Float, "0.1", Inexact),
            (Float, "1.0e39", Inexact),
            (Float, "1.0e-46", Inexact),
            (Float, "0x1", Inexact),
            (Float, "0x7FF8000000000001", Inexact),
            (Half, "65536.0", Inexact),
            (Half, "0xH10001", TooManyBits),
            (Double, "0x10000000000000000", TooManyBits),
            (Fp128, "1.0", WrongPrefix { prefix: "0xL" }),
            (Half, "0xR0001", WrongPrefix { prefix: "0xH" }),
            (Double, "1", NotAFloat),
            (Double, "1e5", NotAFloat),
            (Double, ".5", NotAFloat),
            (Double, "1.0e", NotAFloat),
            (Double, "inf", NotAFloat),
            (Double, "0x", NotAFloat),
        ] {
            assert_eq!(parse(token.as_bytes(), format), Err(error), "{token}");
        }
    }

    #[test]
    fn every_short_float_widens_and_narrows_back() {
        for bits in 0..=u64::from(u16::MAX) {
            assert_eq!(HALF.narrow(HALF.widen(bits)), Some(bits));
            assert_eq!(BFLOAT.narrow(BFLOAT.widen(bits)), Some(bits));
            let float = f32::from_bits(bits as u32 * 0x1_0001);
            if !float.is_nan() {
                assert_eq!(FLOAT.widen(float.to_bits().into()), f64::from(float).to_bits());
            }
            let text = print(Float, float.to_bits().into());
            assert_eq!(parse(text.as_bytes(), Float), Ok(float.to_bits().into()));
        }
    }
}
