//! Numbers as reports show them.

use std::time::Duration;

/// `1,234,567`.
pub(super) fn count(number: impl Into<i128>) -> String {
    let number = number.into();
    let digits = number.unsigned_abs().to_string();
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1.21 MiB`.
pub(super) fn bytes(bytes: impl Into<i128>) -> String {
    scaled(bytes.into() as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

/// `45.0 ms`.
pub(super) fn time(time: Duration) -> String {
    scaled(time.as_nanos() as f64, 1000.0, &["ns", "µs", "ms", "s"])
}

/// `12%`, or a dash for a part of nothing.
pub(super) fn share(part: impl Into<i128>, whole: impl Into<i128>) -> String {
    match whole.into() {
        ..=0 => "-".to_owned(),
        whole => format!("{:.0}%", 100.0 * part.into() as f64 / whole as f64),
    }
}

/// Three significant digits, in the largest unit that leaves a whole part.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs().round() >= step && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    let decimals = match value.abs() {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_round_into_the_next_unit() {
        assert_eq!([0, 999, 1000, -1234567].map(count), ["0", "999", "1,000", "-1,234,567"]);
        assert_eq!([1023, -1536, 1048570].map(bytes), ["1023 B", "-1.50 KiB", "1.00 MiB"]);
        assert_eq!([9996, 999_600].map(Duration::from_nanos).map(time), ["10.0 µs", "1.00 ms"]);
    }
}
