//! The output of `profile --json`. `docs/profiling.md` describes each field.

use std::time::Duration;

use llvm_context::{GrowthPoint, Incidents, KindStats, NodeKind, Profile, Sharing, ValueCost};
use serde_json::{Value, json};

use crate::profile::Run;

pub fn of(profile: &Profile, run: &Run) -> Value {
    let stats = &profile.stats;
    let kinds = stats.kinds().into_iter().map(|(kind, stats)| of_kind(profile, kind, stats));
    json!({
        "kinds": Value::from_iter(kinds),
        "total_bytes": stats.total_bytes(),
        "module_bytes": stats.module_bytes,
        "bookkeeping_bytes": stats.bookkeeping_bytes,
        "small_integers": stats.small_integers,
        "files": run.files,
        "input_bytes": run.input_bytes,
        "threads": run.threads,
        "read_ns": nanos(run.reading),
        "teardown_ns": nanos(run.teardown),
        "sample_interval": profile.sample_interval,
        "clock_ns": nanos(profile.clock_cost),
        "module_waits": of_incidents(profile.module_waits),
        "largest": Value::from_iter(profile.largest.iter().map(of_value)),
        "most_requested": Value::from_iter(profile.most_requested.iter().map(of_value)),
        "growth": Value::from_iter(profile.growth.iter().map(of_growth)),
        "sharing": profile.sharing.as_ref().map(of_sharing),
    })
}

fn of_kind(profile: &Profile, kind: NodeKind, stats: KindStats) -> Value {
    let time = profile.time(kind);
    json!({
        "kind": kind.name(),
        "requests": stats.requests,
        "hits": stats.hits,
        "unique": stats.unique,
        "bytes": stats.bytes(),
        "node_bytes": stats.node_bytes,
        "table_bytes": stats.table_bytes,
        "reserved_bytes": stats.reserved_bytes,
        "saved_bytes": stats.saved_bytes,
        "samples": time.map_or(0, |time| time.samples),
        "hit_ns": time.map_or(0, |time| nanos(time.hits)),
        "miss_ns": time.map_or(0, |time| nanos(time.misses)),
        "table_growth": of_incidents(time.map(|time| time.table_growth).unwrap_or_default()),
        "lock_waits": of_incidents(time.map(|time| time.lock_waits).unwrap_or_default()),
    })
}

fn of_incidents(incidents: Incidents) -> Value {
    json!({ "count": incidents.count, "ns": nanos(incidents.time) })
}

fn of_value(value: &ValueCost) -> Value {
    let ValueCost { kind, text, bytes, requests, .. } = value;
    json!({ "kind": kind.name(), "text": text, "bytes": bytes, "requests": requests })
}

fn of_growth(point: &GrowthPoint) -> Value {
    json!({ "ns": nanos(point.time), "node_bytes": point.total_node_bytes() })
}

fn of_sharing(sharing: &Sharing) -> Value {
    let files = sharing.modules.iter().map(|it| {
        json!({ "file": it.name, "nodes": it.nodes, "bytes": it.bytes, "shared_bytes": it.shared_bytes })
    });
    json!({
        "bytes_apart": sharing.bytes_apart,
        "bytes_together": sharing.bytes_together,
        "files": Value::from_iter(files),
    })
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos() as u64
}
