//! The chart: a line for each table, and on it a dot for each row that has a target.

use crate::measure::median;
use crate::report::{Table, three_digits};

const WIDTH: f64 = 860.0;
const LABEL_WIDTH: f64 = 330.0;
const LINE_HEIGHT: f64 = 30.0;
const TOP: f64 = 56.0;
/// The axis is logarithmic, and a ratio past an end sits on it.
const TICKS: [f64; 9] = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0];

pub fn draw(tables: &[Table]) -> String {
    let tables: Vec<_> = tables.iter().filter(|table| !table.ratios().is_empty()).collect();
    let bottom = TOP + LINE_HEIGHT * tables.len() as f64;
    let height = bottom + 30.0;
    let mut parts = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">"#),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="10" y="22" font-size="15" font-weight="bold">How many times faster, or smaller</text>"#.into(),
        r##"<text x="10" y="42" fill="#555">A dot is a row, orange if it is short of its target. A bar is the median.</text>"##.into(),
    ];
    for tick in TICKS {
        let (x, colour) = (position(tick), if tick == 1.0 { "#555" } else { "#ddd" });
        parts.push(format!(r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{colour}"/>"#));
        parts.push(format!(
            r#"<text x="{x:.1}" y="{}" text-anchor="middle">{tick}×</text>"#,
            bottom + 18.0
        ));
    }
    for (line, table) in tables.iter().enumerate() {
        let (y, middle) = (TOP + LINE_HEIGHT * (line as f64 + 0.5), median(table.ratios()));
        let label = format!("{}: {}×", table.title.replace('`', ""), three_digits(middle));
        parts.push(format!(r#"<text x="10" y="{}">{label}</text>"#, y + 4.0));
        for row in table.rows.iter().filter(|row| row.target.is_some()) {
            let (x, colour) =
                (position(row.ratio()), if row.is_short() { "#d55e00" } else { "#0072b2" });
            parts.push(format!(
                r#"<circle cx="{x:.1}" cy="{y}" r="4" fill="{colour}" opacity="0.6"/>"#
            ));
        }
        parts.push(format!(
            r#"<path d="M{:.1} {}v20" stroke="black" stroke-width="2"/>"#,
            position(middle),
            y - 10.0
        ));
    }
    parts.join("\n") + "\n</svg>\n"
}

fn position(ratio: f64) -> f64 {
    let (low, high) = (TICKS[0], TICKS[TICKS.len() - 1]);
    LABEL_WIDTH + (ratio.clamp(low, high) / low).log(high / low) * (WIDTH - LABEL_WIDTH - 30.0)
}
