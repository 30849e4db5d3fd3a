//! A profile as one web page. It has no script and loads nothing, and its policy forbids both.

use std::fmt::{self, Display, Formatter, Write as _};
use std::io::Write;
use std::time::Duration;

use super::table::Table;
use super::units::{bytes, count, share, time};
use super::{GrowthPoint, Profile};
use crate::{ErrorKind, NodeKind, Result};

/// The rows of a list that a page shows.
const MOST_ROWS: usize = 25;
/// The kinds that get a band of their own in the growth chart. The style sheet has a colour for
/// each, and one for the rest.
const BANDS: usize = 5;

const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>llvm-context profile</title>
"#;

impl Profile {
    /// Writes a self-contained web page that charts time and memory by kind and growth over time,
    /// and lists the top values, call sites and phases.
    pub fn write_html(&self, mut sink: impl Write) -> Result<()> {
        let page = fmt::from_fn(|f| self.write_page(f)).to_string();
        Ok(sink.write_all(page.as_bytes()).map_err(ErrorKind::Io)?)
    }

    fn write_page(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEAD}<style>\n{}</style>", include_str!("page.css"))?;
        writeln!(f, "<h1>llvm-context profile</h1>")?;
        self.write_headline(f)?;
        writeln!(f, "<main>")?;
        section(f, "Time by kind", |f| self.write_time_chart(f))?;
        section(f, "Memory by kind", |f| self.write_memory_chart(f))?;
        wide_section(f, "Growth over time", |f| self.write_growth_chart(f))?;
        for (title, table) in
            [("Call sites", self.call_site_table()), ("Phases", self.phase_table())]
        {
            if !table.rows.is_empty() {
                wide_section(f, title, |f| write_table(f, &table))?;
            }
        }
        if let Some(sharing) = &self.sharing {
            wide_section(f, "Modules", |f| {
                write_table(f, &sharing.table())?;
                write_note(f, &[sharing.summary()])
            })?;
        }
        section(f, "Largest values", |f| write_table(f, &self.largest_table()))?;
        section(f, "Most requested values", |f| write_table(f, &self.most_requested_table()))?;
        wide_section(f, "Counts", |f| {
            write_table(f, &self.stats.table())?;
            write_note(f, &self.stats.summary())
        })?;
        wide_section(f, "Times", |f| {
            write_table(f, &self.time_table())?;
            write_note(f, &[&self.summary()[..], &[self.method()]].concat())
        })?;
        writeln!(f, "</main>\n</html>")
    }

    fn write_headline(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let total = self.stats.total();
        f.write_str("<dl>")?;
        for (label, value) in [
            ("elapsed", time(self.elapsed)),
            ("interning", time(self.interning_time())),
            ("memory", bytes(self.stats.total_bytes())),
            ("requests", count(total.requests)),
            ("hits", share(total.hits, total.requests)),
            ("unique nodes", count(total.unique)),
        ] {
            write!(f, "<div><dt>{label}</dt><dd>{value}</dd></div>")?;
        }
        writeln!(f, "</dl>")
    }

    fn write_time_chart(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bars = self.times.iter().map(|kind| {
            let parts = [kind.hits, kind.misses, kind.table_growth.time, kind.lock_waits.time];
            (kind.kind.name(), parts.map(|part| part.as_nanos() as u64))
        });
        let series = ["hits", "misses", "table growth", "lock waits"];
        write_bars(f, series, bars.collect(), |nanos| time(Duration::from_nanos(nanos)))
    }

    fn write_memory_chart(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kinds = self.stats.kinds().into_iter().map(|(kind, stats)| {
            let spare = stats.reserved_bytes - stats.node_bytes;
            (kind.name(), [stats.node_bytes, stats.table_bytes, spare, 0])
        });
        let others =
            [("modules", self.stats.module_bytes), ("bookkeeping", self.stats.bookkeeping_bytes)];
        let bars = kinds.chain(others.map(|(name, bytes)| (name, [0, 0, 0, bytes])));
        let bars = bars.map(|(name, parts)| (name, parts.map(|part| part.max(0).cast_unsigned())));
        write_bars(f, ["nodes", "tables", "spare room", "not interned"], bars.collect(), bytes)
    }

    /// Bands are stacked by painting each running total over the next.
    fn write_growth_chart(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let peak = |of: &dyn Fn(&GrowthPoint) -> u64| self.growth.iter().map(of).max().unwrap_or(0);
        let peak_of = |kind: NodeKind| peak(&|point| point.node_bytes(kind));
        let mut kinds: Vec<_> =
            NodeKind::ALL.iter().copied().filter(|it| peak_of(*it) > 0).collect();
        kinds.sort_by_key(|kind| std::cmp::Reverse(peak_of(*kind)));
        let names = kinds.iter().take(BANDS).map(|kind| kind.name());
        let names: Vec<_> = names.chain((kinds.len() > BANDS).then_some("other kinds")).collect();
        write_legend(f, &names)?;

        let top = peak(&GrowthPoint::total_node_bytes);
        write!(f, r#"<div class="plot"><span>{} in nodes</span>"#, bytes(top))?;
        f.write_str(r#"<svg viewBox="0 0 1000 200" preserveAspectRatio="none" role="img" "#)?;
        writeln!(f, r#"aria-label="Bytes in nodes over time, by kind">"#)?;
        for (band, name) in names.iter().enumerate().rev() {
            let below = if band < BANDS { &kinds[..=band] } else { &kinds[..] };
            write!(f, r#"<polygon class="s{band}" points="0,200"#)?;
            for point in &self.growth {
                let x = point.time.div_duration_f64(self.elapsed.max(Duration::from_nanos(1)));
                let y = below.iter().map(|kind| point.node_bytes(*kind)).sum::<u64>() as f64;
                write!(f, " {:.1},{:.1}", 1000.0 * x, 200.0 - 200.0 * y / top as f64)?;
            }
            writeln!(f, r#" 1000,200"><title>{name}</title></polygon>"#)?;
        }
        let (middle, end) = (time(self.elapsed / 2), time(self.elapsed));
        writeln!(f, "</svg><p><span>0</span><span>{middle}</span><span>{end}</span></p></div>")
    }
}

fn section(
    f: &mut Formatter<'_>,
    title: &str,
    content: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    writeln!(f, "<section><h2>{title}</h2>")?;
    content(f)?;
    writeln!(f, "</section>")
}

fn wide_section(
    f: &mut Formatter<'_>,
    title: &str,
    content: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    f.write_str(r#"<div class="wide">"#)?;
    section(f, title, content)?;
    f.write_str("</div>")
}

fn write_legend(f: &mut Formatter<'_>, series: &[&str]) -> fmt::Result {
    f.write_str(r#"<ul class="legend">"#)?;
    for (index, name) in series.iter().enumerate() {
        write!(f, r#"<li><i class="s{index}"></i>{name}</li>"#)?;
    }
    writeln!(f, "</ul>")
}

/// A stacked bar for each name, the longest first.
fn write_bars<const N: usize>(
    f: &mut Formatter<'_>,
    series: [&str; N],
    mut bars: Vec<(&str, [u64; N])>,
    show: fn(u64) -> String,
) -> fmt::Result {
    write_legend(f, &series)?;
    bars.sort_by_key(|(_, parts)| std::cmp::Reverse(parts.iter().sum::<u64>()));
    let longest = bars.first().map_or(0, |(_, parts)| parts.iter().sum::<u64>()).max(1);
    f.write_str(r#"<div class="bars">"#)?;
    for (name, parts) in bars {
        write!(f, "<span>{name}</span><div>")?;
        for (index, part) in parts.into_iter().enumerate().filter(|(_, part)| *part > 0) {
            let (width, series, amount) =
                (100.0 * part as f64 / longest as f64, series[index], show(part));
            write!(
                f,
                r#"<i class="s{index}" style="width:{width:.2}%" title="{series}: {amount}"></i>"#
            )?;
        }
        writeln!(f, "</div><b>{}</b>", show(parts.iter().sum()))?;
    }
    writeln!(f, "</div>")
}

fn write_table(f: &mut Formatter<'_>, table: &Table) -> fmt::Result {
    if table.rows.is_empty() {
        return write_note(f, &["None.".to_owned()]);
    }
    f.write_str(r#"<div class="scroll"><table><tr>"#)?;
    table.headings.iter().try_for_each(|heading| write!(f, "<th>{heading}</th>"))?;
    for row in table.rows.iter().take(MOST_ROWS) {
        f.write_str("</tr>\n<tr>")?;
        row.iter().try_for_each(|cell| write!(f, "<td>{}</td>", escaped(cell)))?;
    }
    writeln!(f, "</tr></table></div>")?;
    match table.rows.len() {
        ..=MOST_ROWS => Ok(()),
        rows => write_note(f, &[format!("The top {MOST_ROWS} of {}.", count(rows as u64))]),
    }
}

fn write_note(f: &mut Formatter<'_>, sentences: &[String]) -> fmt::Result {
    writeln!(f, r#"<p class="note">{}</p>"#, escaped(&sentences.join(" ")))
}

fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ => f.write_char(character),
        })
    })
}
