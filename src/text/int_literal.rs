//! Integer literals of any width, to and from little-endian words.
//!
//! Long decimals are converted by halves in both directions, so the cost follows that of
//! multiplication and not the square of the length.

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::literal_error::LiteralError;
use crate::IntValue;
use crate::limits::MAX_LITERAL_DIGITS;

/// An integer's bits, least significant word first.
pub(crate) type Words = SmallVec<u64, 2>;

/// Up to this many digits, multiplying in one word at a time beats splitting.
const SHORT_DECIMAL_DIGITS: usize = 1024;

/// Reads a decimal, `u0x` or `s0x` literal into at least two words, as a signed number that is right
/// in its low `width` bits. The cost follows the literal's length, not the width.
pub(crate) fn parse(token: &[u8], width: u32) -> Result<Words, LiteralError> {
    let mut words: Words =
        std::iter::repeat_n(0, (token.len() / 16 + 2).min(width.div_ceil(64).max(2) as usize))
            .collect();
    match token {
        [b'u', b'0', b'x', digits @ ..] => {
            read_hex(digits, &mut words)?;
        }
        [b's', b'0', b'x', digits @ ..] => {
            let significant_bits = read_hex(digits, &mut words)?;
            if significant_bits > 0 {
                set_bits_from(significant_bits, &mut words);
            }
        }
        [b'-', digits @ ..] => {
            read_decimal(digits, &mut words)?;
            negate(&mut words);
        }
        digits => read_decimal(digits, &mut words)?,
    }
    Ok(words)
}

/// Appends the signed decimal form.
pub(crate) fn write(out: &mut Vec<u8>, value: IntValue<'_>) {
    if let Some(value) = value.to_i128() {
        return out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }
    let mut magnitude: Words = value.signed_words().collect();
    if value.is_negative() {
        out.push(b'-');
        negate(&mut magnitude);
    }
    let halves = magnitude.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
    out.extend_from_slice(BigUint::new(halves.collect()).to_str_radix(10).as_bytes());
}

fn check_digits(digits: &[u8], is_digit: impl Fn(&u8) -> bool) -> Result<(), LiteralError> {
    if digits.len() > MAX_LITERAL_DIGITS {
        Err(LiteralError::TooManyDigits { limit: MAX_LITERAL_DIGITS })
    } else if digits.is_empty() || !digits.iter().all(is_digit) {
        Err(LiteralError::NotAnInteger)
    } else {
        Ok(())
    }
}

/// Returns how many bits the literal has up to its highest set one, whether or not they fit.
fn read_hex(digits: &[u8], words: &mut [u64]) -> Result<usize, LiteralError> {
    check_digits(digits, u8::is_ascii_hexdigit)?;
    let mut significant_bits = 0;
    for (index, chunk) in digits.rchunks(16).enumerate() {
        let value = hex_word(chunk);
        if value != 0 {
            significant_bits = index * 64 + value.ilog2() as usize + 1;
        }
        if let Some(word) = words.get_mut(index) {
            *word = value;
        }
    }
    Ok(significant_bits)
}

/// The value of at most 16 hexadecimal digits, which the caller has checked.
pub(super) fn hex_word(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |value, &digit| value << 4 | u64::from((digit & 15) + 9 * (digit >> 6)))
}

fn read_decimal(digits: &[u8], words: &mut [u64]) -> Result<(), LiteralError> {
    check_digits(digits, u8::is_ascii_digit)?;
    if words.len() <= 2 || digits.len() <= 38 {
        let value = digits.iter().fold(0u128, |value, digit| {
            value.wrapping_mul(10).wrapping_add(u128::from(digit - b'0'))
        });
        copy_words([value as u64, (value >> 64) as u64], words);
    } else {
        let mut powers =
            vec![BigUint::from(10u8).pow(digits.len().min(SHORT_DECIMAL_DIGITS) as u32)];
        while SHORT_DECIMAL_DIGITS << powers.len() < digits.len() {
            powers.push(powers[powers.len() - 1].pow(2));
        }
        copy_words(decimal_by_halves(digits, &powers).iter_u64_digits(), words);
    }
    Ok(())
}

/// `powers[i]` is ten to the power `SHORT_DECIMAL_DIGITS << i`. Each level of recursion uses one up.
fn decimal_by_halves(digits: &[u8], powers: &[BigUint]) -> BigUint {
    let Some((power, smaller)) = powers.split_last() else {
        return BigUint::parse_bytes(digits, 10).unwrap_or_default();
    };
    let low_digits = SHORT_DECIMAL_DIGITS << smaller.len();
    if digits.len() <= low_digits {
        return decimal_by_halves(digits, smaller);
    }
    let (high, low) = digits.split_at(digits.len() - low_digits);
    decimal_by_halves(high, smaller) * power + decimal_by_halves(low, smaller)
}

fn copy_words(from: impl IntoIterator<Item = u64>, to: &mut [u64]) {
    for (word, value) in to.iter_mut().zip(from) {
        *word = value;
    }
}

fn negate(words: &mut [u64]) {
    let mut carry = true;
    for word in words {
        (*word, carry) = (!*word).overflowing_add(u64::from(carry));
    }
}

fn set_bits_from(bit: usize, words: &mut [u64]) {
    if let Some([first, rest @ ..]) = words.get_mut(bit / 64..) {
        *first |= u64::MAX << (bit % 64);
        rest.fill(u64::MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reprint(width: u32, token: &str) -> String {
        let mut out = Vec::new();
        let cx = crate::LlvmContext::new();
        let id = cx.wide_int_id(width, &parse(token.as_bytes(), width).unwrap()).unwrap();
        write(&mut out, cx.int_value(id).unwrap());
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn literals_wrap_and_print_signed() {
        for (width, token, printed) in [
            (8, "256", "0"),
            (8, "-129", "127"),
            (3, "12", "-4"),
            (16, "u0x1fffe", "-2"),
            (16, "s0x7F", "-1"),
            (16, "s0x0050", "-48"),
            (16, "s0x0", "0"),
            (8, "s0x10000000000000000000000000000000001", "1"),
            (65, "9223372036854775808", "9223372036854775808"),
            (128, "340282366920938463463374607431768211457", "1"),
            (
                129,
                "340282366920938463463374607431768211456",
                "-340282366920938463463374607431768211456",
            ),
            (200, "s0x8000000000000000", "-9223372036854775808"),
            (200, "-0", "0"),
            (1 << 23, "-1", "-1"),
        ] {
            assert_eq!(reprint(width, token), printed, "i{width} {token}");
        }
    }

    #[test]
    fn long_decimals_survive_every_split() {
        for length in [39, 1023, 1024, 1025, 2048, 2049, 4097, 9000] {
            let digits: String =
                (1..=length).map(|i: u32| char::from(b'0' + (i * i % 11 % 10) as u8)).collect();
            assert_eq!(reprint(32_000, &digits), digits);
            assert_eq!(reprint(32_000, &format!("-{digits}")), format!("-{digits}"));
        }
    }

    #[test]
    fn malformed_and_overlong_literals_are_refused() {
        for token in ["", "-", "+1", "1.0", "u0x", "s0xG", "1_0", "0x10"] {
            assert_eq!(parse(token.as_bytes(), 256), Err(LiteralError::NotAnInteger), "{token}");
        }
        assert_eq!(
            parse(&vec![b'1'; MAX_LITERAL_DIGITS + 1], 8),
            Err(LiteralError::TooManyDigits { limit: MAX_LITERAL_DIGITS })
        );
    }
}
