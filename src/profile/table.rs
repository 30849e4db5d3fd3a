//! The tables and sentences of a report, which the terminal and the page both show.

use std::cmp::Reverse;
use std::time::Duration;

use super::units::{bytes, count, share, time};
use super::{Incidents, Pauses, Profile, Sharing, ValueCost};
use crate::context::{KindStats, Stats};

/// The first cell of each row is text, which may be a user's, and the others are numbers.
pub(super) struct Table {
    pub(super) headings: Vec<&'static str>,
    pub(super) rows: Vec<Vec<String>>,
    /// Whether the end of a long first cell says more than its start, as a path's does.
    pub(super) holds_paths: bool,
}

impl Table {
    fn new<const N: usize>(
        headings: [&'static str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows = rows.into_iter().map(|mut row| {
            row[0] = printable(&row[0]);
            row.into()
        });
        Self { headings: headings.into(), rows: rows.collect(), holds_paths: false }
    }

    fn of_paths(self) -> Self {
        Self { holds_paths: true, ..self }
    }
}

/// Escapes what would move a cursor or reorder text.
fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

impl Stats {
    /// A row for each kind, and their total.
    pub(super) fn table(&self) -> Table {
        let row = |name: &str, kind: KindStats| {
            [
                name.to_owned(),
                count(kind.requests),
                count(kind.hits),
                count(kind.unique),
                bytes(kind.node_bytes),
                bytes(kind.table_bytes),
                bytes(kind.reserved_bytes),
                bytes(kind.saved_bytes),
            ]
        };
        let kinds = self.kinds().into_iter().map(|(kind, stats)| row(kind.name(), stats));
        Table::new(
            ["kind", "requests", "hits", "unique", "nodes", "tables", "reserved", "saved"],
            kinds.chain([row("total", self.total())]),
        )
    }

    pub(super) fn summary(&self) -> [String; 2] {
        let memory = format!(
            "Memory: {} = {} interned + {} modules + {} bookkeeping.",
            bytes(self.total_bytes()),
            bytes(self.total().bytes()),
            bytes(self.module_bytes),
            bytes(self.bookkeeping_bytes),
        );
        [memory, format!("Small integers, which need no node: {}.", count(self.small_integers))]
    }
}

impl Profile {
    /// Counts, bytes and times side by side, with a total.
    pub(super) fn overview_table(&self) -> Table {
        let row = |name: &str, kind: KindStats, hits: Duration, all: Duration| {
            [
                name.to_owned(),
                count(kind.requests),
                share(kind.hits, kind.requests),
                count(kind.unique),
                bytes(kind.bytes()),
                bytes(kind.saved_bytes),
                time(hits),
                time(all - hits),
            ]
        };
        let kinds = self.stats.kinds().into_iter().map(|(kind, stats)| {
            let (hits, all) = self.time(kind).map(|it| (it.hits, it.total())).unwrap_or_default();
            row(kind.name(), stats, hits, all)
        });
        let hits = self.times.iter().map(|kind| kind.hits).sum();
        Table::new(
            ["kind", "requests", "hits", "unique", "bytes", "saved", "hit time", "miss time"],
            kinds.chain([row("total", self.stats.total(), hits, self.interning_time())]),
        )
    }

    pub(super) fn time_table(&self) -> Table {
        let rows = self.times.iter().map(|kind| {
            [
                kind.kind.name().to_owned(),
                count(kind.samples),
                time(kind.hits),
                time(kind.misses),
                incidents(kind.table_growth),
                incidents(kind.lock_waits),
            ]
        });
        Table::new(["kind", "samples", "hits", "misses", "table growth", "lock waits"], rows)
    }

    pub(super) fn largest_table(&self) -> Table {
        let row = |value: &ValueCost| [value.text.clone(), bytes(value.bytes)];
        Table::new(["largest value", "bytes"], self.largest.iter().map(row))
    }

    pub(super) fn most_requested_table(&self) -> Table {
        let row = |value: &ValueCost| [value.text.clone(), self.estimate(value.requests)];
        Table::new(["most requested value", "requests"], self.most_requested.iter().map(row))
    }

    pub(super) fn call_site_table(&self) -> Table {
        let rows = self.call_sites.iter().map(|site| {
            [
                site.location.to_string(),
                self.estimate(site.requests),
                share(site.hits, site.requests),
                bytes(site.new_bytes),
                time(site.time),
            ]
        });
        Table::new(["call site", "requests", "hits", "new bytes", "time"], rows).of_paths()
    }

    pub(super) fn phase_table(&self) -> Table {
        let mut phases: Vec<_> = self.phases.iter().collect();
        phases.sort_by_key(|phase| Reverse(phase.elapsed));
        let rows = phases.into_iter().map(|phase| {
            [
                phase.name.clone(),
                count(phase.requests),
                share(phase.hits, phase.requests),
                bytes(phase.new_bytes),
                time(phase.time),
                time(phase.elapsed),
            ]
        });
        Table::new(["phase", "requests", "hits", "new bytes", "interning", "elapsed"], rows)
    }

    pub(super) fn summary(&self) -> Vec<String> {
        let growth = self.times.iter().map(|kind| kind.table_growth).sum();
        let waits = self.times.iter().map(|kind| kind.lock_waits).chain([self.module_waits]).sum();
        let (elapsed, interning) = (time(self.elapsed), time(self.interning_time()));
        let mut lines = vec![
            format!("Time: {elapsed} elapsed; about {interning} interning, over all threads."),
            format!("Table growth: {}. Waits on locks: {}.", incidents(growth), incidents(waits)),
        ];
        if self.collections.count > 0 {
            let (collections, freed) = (pauses(self.collections), bytes(self.collected_bytes));
            lines.push(format!("Collections: {collections}; {freed} freed."));
        }
        if self.pauses.count > 0 {
            lines.push(format!("Workers held up: {}.", pauses(self.pauses)));
        }
        lines
    }

    pub(super) fn method(&self) -> String {
        format!(
            "Times are estimates from {} of {} requests, less {} each for the clock.",
            count(self.times.iter().map(|kind| kind.samples).sum::<u64>()),
            count(self.stats.total().requests),
            time(self.clock_cost),
        )
    }

    fn estimate(&self, number: u64) -> String {
        format!("{}{}", if self.sample_interval > 0 { "~" } else { "" }, count(number))
    }
}

impl Sharing {
    pub(super) fn table(&self) -> Table {
        let mut modules: Vec<_> = self.modules.iter().collect();
        modules.sort_by_key(|module| Reverse(module.bytes));
        let rows = modules.into_iter().map(|module| {
            let shared = share(module.shared_bytes, module.bytes);
            [module.name.clone(), count(module.nodes), bytes(module.bytes), shared]
        });
        Table::new(["module", "nodes", "bytes", "shared"], rows).of_paths()
    }

    pub(super) fn summary(&self) -> String {
        format!(
            "Sharing: the nodes of {} modules take {} together and {} apart, {} saved.",
            self.modules.len(),
            bytes(self.bytes_together),
            bytes(self.bytes_apart),
            share(self.bytes_apart - self.bytes_together, self.bytes_apart),
        )
    }
}

fn pauses(pauses: Pauses) -> String {
    format!(
        "{} ({}×, the longest {})",
        time(pauses.time),
        count(pauses.count),
        time(pauses.longest)
    )
}

fn incidents(incidents: Incidents) -> String {
    match incidents.count {
        0 => "none".to_owned(),
        times => format!("{} ({}×)", time(incidents.time), count(times)),
    }
}
