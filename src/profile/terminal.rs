//! Reports as plain text, on one screen.

use std::fmt;

use super::table::Table;
use super::{Profile, Sharing};
use crate::context::Stats;

/// The first column gives way to keep a table within this.
const COLUMNS: usize = 88;
const LEAST_TEXT_COLUMNS: usize = 16;
const GAP: usize = 2;

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_table(f, &self.table(), usize::MAX)?;
        f.write_str(&self.summary().join("\n"))
    }
}

impl fmt::Display for Sharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_table(f, &self.table(), usize::MAX)?;
        f.write_str(&self.summary())
    }
}

/// The longer lists are cut short. The fields and [`Profile::write_html`] have more.
impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_table(f, &self.overview_table(), usize::MAX)?;
        write_table(f, &self.largest_table(), 3)?;
        write_table(f, &self.most_requested_table(), 3)?;
        write_table(f, &self.call_site_table(), 5)?;
        write_table(f, &self.phase_table(), 5)?;
        if let Some(sharing) = &self.sharing {
            write_table(f, &sharing.table(), 4)?;
            writeln!(f, "{}", sharing.summary())?;
        }
        for line in self.stats.summary().iter().chain(&self.summary()) {
            writeln!(f, "{line}")?;
        }
        f.write_str(&self.method())
    }
}

/// Writes the first `most` rows and an empty line, or nothing if there is no row.
fn write_table(f: &mut fmt::Formatter<'_>, table: &Table, most: usize) -> fmt::Result {
    if table.rows.is_empty() {
        return Ok(());
    }
    let mut headings: Vec<String> = table.headings.iter().map(|it| it.to_string()).collect();
    if table.rows.len() > most && table.headings.len() > 2 {
        headings[0] += &format!(" (top {most} of {})", table.rows.len());
    }
    let rows = || std::iter::once(&headings).chain(table.rows.iter().take(most));
    let width = |column: usize| rows().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (1..headings.len()).map(|column| GAP + width(column)).collect();
    let room = COLUMNS.saturating_sub(widths.iter().sum()).max(LEAST_TEXT_COLUMNS);
    let text_width = width(0).min(room);
    for row in rows() {
        write!(f, "{:text_width$}", shortened(&row[0], text_width, table.holds_paths))?;
        for (cell, width) in row[1..].iter().zip(&widths) {
            write!(f, "{cell:>width$}")?;
        }
        writeln!(f)?;
    }
    writeln!(f)
}

fn shortened(text: &str, width: usize, keeps_end: bool) -> String {
    let length = text.chars().count();
    match (length > width, keeps_end) {
        (false, _) => text.to_owned(),
        (true, false) => text.chars().take(width - 3).chain("...".chars()).collect(),
        (true, true) => "...".chars().chain(text.chars().skip(length + 3 - width)).collect(),
    }
}
