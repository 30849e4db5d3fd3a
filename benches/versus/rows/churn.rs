//! Filling a context to 4 GiB of live nodes among garbage. The run fails if the context gets full.

use llvm_context::LlvmContext;

use crate::bench::{Bench, Run};
use crate::measure::random;
use crate::report::Row;
use crate::{Result, Section};

pub const SECTION: Section = Section {
    name: "churn",
    title: "The context after churn, against its live nodes",
    jobs: &[("churn", churn)],
    add_rows,
};

const GIB: usize = 1 << 30;
const BYTES_PER_COLLECTION: usize = GIB / 2;

/// The bytes of a node that is kept, and of the one that is thrown away after it.
type Sizes = fn(u64) -> (usize, usize);

/// Each ends when it has 4 GiB alive, or has made 12 GiB.
const PATTERNS: [(&str, Sizes); 4] = [
    ("a short string kept for each 20 KB thrown away", |_| (24, 20_000)),
    ("all kept, each just over 16 KiB", |_| (16_400, 8)),
    ("half kept, each just over 4 KiB", |_| (4_100, 4_100)),
    ("half kept, of any size up to 64 KiB", |index| {
        [2 * index, 2 * index + 1].map(|at| 8 + (random(at) % (64 << (at % 11))) as usize).into()
    }),
];

fn add_rows(bench: &mut Bench) -> Result<()> {
    for (label, _) in PATTERNS {
        let ours = bench.once(Run::Ours(&["churn", label]))?;
        bench.add(Row::bytes(label, ours[0], ours[1]));
    }
    Ok(())
}

/// The bytes of the context at the end, and of its nodes.
fn churn(arguments: &[String]) -> Result<Vec<f64>> {
    let (_, sizes) = PATTERNS.iter().find(|it| it.0 == arguments[0]).ok_or("no such pattern")?;
    let (mut cx, mut text) = (LlvmContext::new(), vec![b'x'; 1 << 17]);
    let (mut pins, mut index, mut alive) = (Vec::new(), 0, 0);
    for _ in 0..12 * GIB / BYTES_PER_COLLECTION {
        let (mut kept, mut made) = (Vec::new(), 0);
        while made < BYTES_PER_COLLECTION {
            let (keep, lose) = sizes(index);
            let mut make = |length: usize, number: u64| {
                text[..8].copy_from_slice(&number.to_le_bytes());
                cx.md_string(&text[..length])
            };
            kept.push(make(keep, 2 * index)?);
            make(lose, 2 * index + 1)?;
            (index, made, alive) = (index + 1, made + keep + lose, alive + keep);
        }
        pins.push(cx.track(cx.md_tuple(&kept)?)?);
        cx.collect()?;
        if alive >= 4 * GIB {
            break;
        }
    }
    let stats = cx.stats();
    Ok(vec![stats.total_bytes() as f64, stats.total().node_bytes as f64])
}
