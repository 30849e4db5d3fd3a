//! Rows, and their tables in Markdown.

use std::fmt;

use crate::measure::median;

/// Two costs. Less is better, so the ratio is theirs over ours.
pub struct Row {
    pub label: String,
    /// Which of its section's tables it is in; empty for the first or only one.
    pub table: &'static str,
    pub unit: Unit,
    pub ours: f64,
    pub theirs: f64,
    /// The least ratio that is aimed for. A row with none is shown, but counts in no median.
    pub target: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Seconds,
    Bytes,
}

impl Row {
    pub fn seconds(label: impl Into<String>, ours: f64, theirs: f64) -> Self {
        Self { label: label.into(), table: "", unit: Unit::Seconds, ours, theirs, target: None }
    }

    pub fn bytes(label: impl Into<String>, ours: f64, theirs: f64) -> Self {
        Self { unit: Unit::Bytes, ..Self::seconds(label, ours, theirs) }
    }

    pub fn aiming_at(self, target: impl Into<Option<f64>>) -> Self {
        Self { target: target.into(), ..self }
    }

    pub fn ratio(&self) -> f64 {
        self.theirs / self.ours
    }

    pub fn is_short(&self) -> bool {
        self.target.is_some_and(|target| self.ratio() < target)
    }

    fn amount(&self, value: f64) -> String {
        let (units, value, step) = match self.unit {
            Unit::Seconds => (["ns", "µs", "ms", "s"], value * 1e9, 1000.0_f64),
            Unit::Bytes => (["B", "KiB", "MiB", "GiB"], value, 1024.0),
        };
        let scale = value.log(step).floor().clamp(0.0, 3.0);
        format!("{} {}", three_digits(value / step.powf(scale)), units[scale as usize])
    }
}

pub struct Table {
    pub title: String,
    pub rows: Vec<Row>,
}

impl Table {
    /// The tables that a section's rows are in, in the order in which they first come.
    pub fn all_of(title: &str, rows: Vec<Row>) -> Vec<Self> {
        let mut tables: Vec<Self> = Vec::new();
        for row in rows {
            match tables.iter_mut().find(|table| table.rows[0].table == row.table) {
                Some(table) => table.rows.push(row),
                None => {
                    let separator = if row.table.is_empty() { "" } else { ": " };
                    let title = [title, row.table].join(separator);
                    tables.push(Self { title, rows: vec![row] });
                }
            }
        }
        tables
    }

    /// The ratios of the rows that have a target, and the unit of the first row.
    pub fn ratios(&self) -> Vec<f64> {
        let counts = |row: &&Row| row.target.is_some() && row.unit == self.rows[0].unit;
        self.rows.iter().filter(counts).map(Row::ratio).collect()
    }

    fn summary(&self) -> Option<String> {
        let ratios = self.ratios();
        let least = three_digits(ratios.iter().copied().reduce(f64::min)?);
        let (rows, losing) = (ratios.len(), ratios.iter().filter(|ratio| **ratio < 1.0).count());
        let middle = three_digits(median(ratios));
        Some(format!("| {} | {rows} | {middle}× | {least}× | {losing} |\n", self.title))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "### {}\n\n| Row | Ours | Other | Ratio | Target |\n|---|--:|--:|--:|---|",
            self.title
        )?;
        for row in &self.rows {
            let (ours, theirs) = (row.amount(row.ours), row.amount(row.theirs));
            let ratio =
                if row.ratio().is_finite() { three_digits(row.ratio()) + "×" } else { "-".into() };
            let target = row
                .target
                .map_or(String::new(), |target| format!("{}×", (target * 100.0).round() / 100.0));
            let verdict = if row.is_short() { " **short**" } else { "" };
            writeln!(f, "| {} | {ours} | {theirs} | {ratio} | {target}{verdict} |", row.label)?;
        }
        match self.ratios() {
            ratios if ratios.len() < 3 => Ok(()),
            ratios => writeln!(
                f,
                "\nMedian of the rows with a target: {}×.",
                three_digits(median(ratios))
            ),
        }
    }
}

/// The manual's page of figures: a line for each table that has a median, and then the tables.
pub fn page(tables: &[Table]) -> String {
    let summaries: String = tables.iter().filter_map(Table::summary).collect();
    let tables: Vec<String> = tables.iter().map(Table::to_string).collect();
    format!(
        "# Figures\n\n\
        One run of the benchmark wrote this page. [Performance](performance.md) gives the method.\n\n\
        ![A dot for each row, on a logarithmic axis, and each table's median](images/versus.svg)\n\n\
        ## Medians\n\n| Table | Rows | Median | Least | Rows under 1× |\n|---|--:|--:|--:|--:|\n\
        {summaries}\n## Every row\n\n\
        \"Other\" is LLVM unless the title or the row says otherwise. \
        The ratio is the other over ours, so more is better.\n\n{}",
        tables.join("\n")
    )
}

pub fn three_digits(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

/// `700000` as `700,000`.
pub fn with_commas(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}
