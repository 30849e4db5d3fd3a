//! The nodes that stand out, each described in one short line.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::{self, Write};

use crate::ir::escape::write_quoted;
use crate::ir::node::{Node, Numbers};
use crate::ir::tag::{Tag, constant_tags, debug_tags, type_tags};
use crate::store::{Id, Recording, Scan};
use crate::{DebugField, DebugNode, DebugValue, LlvmContext, Metadata, MetadataKind, NodeKind};

const LISTED_VALUES: usize = 10;
/// The most bytes of a description.
const TEXT_BYTES: usize = 120;

/// One node of a [`Profile`](super::Profile).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValueCost {
    /// Its kind.
    pub kind: NodeKind,
    /// The start of its text, in printable ASCII. Of a metadata node, only what helps to find it.
    pub text: String,
    /// Its own size, without its operands'.
    pub bytes: u64,
    /// How often it was asked for: an estimate, which is 1 if no later request was sampled.
    pub requests: u64,
}

impl LlvmContext {
    pub(super) fn largest_values(&self, recording: &Recording) -> Vec<ValueCost> {
        let mut largest = BinaryHeap::new();
        let mut least = 0;
        self.store.scan(
            &mut Scan::default(),
            |_| true,
            |id, node| {
                let size = Node::from(node).size();
                if largest.len() < LISTED_VALUES || size > least {
                    largest.push(Reverse((size, id.word())));
                    if largest.len() > LISTED_VALUES {
                        largest.pop();
                    }
                    least = largest.peek().map_or(0, |Reverse((words, _))| *words);
                }
            },
        );
        let cost = |Reverse((_, id))| self.value_cost(recording, Id::from_word(id));
        let mut values: Vec<_> = largest.into_iter().map(cost).collect();
        values.sort_by(|a, b| (b.bytes, &a.text).cmp(&(a.bytes, &b.text)));
        values
    }

    pub(super) fn most_requested_values(&self, recording: &Recording) -> Vec<ValueCost> {
        // A node that was sampled once may stand for any number of others.
        let is_repeated = |samples: u32, hits: f64| samples > 1 || hits < 1.5;
        let repeated =
            recording.hits.iter().filter(|(_, (samples, hits))| is_repeated(*samples, *hits));
        let live = repeated.filter_map(|(handle, (_, hits))| {
            Some((self.store.check(*handle).filter(|id| self.store.handle(*id) == *handle)?, *hits))
        });
        let mut live: Vec<_> = live.collect();
        live.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.word().cmp(&b.0.word())));
        live.iter().take(LISTED_VALUES).map(|(id, _)| self.value_cost(recording, *id)).collect()
    }

    fn value_cost(&self, recording: &Recording, id: Id) -> ValueCost {
        let node = self.node(id);
        let hits = recording.hits.get(&self.store.handle(id)).map_or(0.0, |(_, hits)| *hits);
        let mut text = Clipped::default();
        if self.describe(&mut text, id).is_err() {
            text.0.push_str("...");
        }
        ValueCost {
            kind: node.tag().kind(),
            text: text.0,
            bytes: node_bytes(node),
            requests: 1 + hits.round() as u64,
        }
    }

    /// Fails once `out` is full. Metadata is not printed, as that numbers all that it reaches.
    fn describe(&self, out: &mut Clipped, id: Id) -> fmt::Result {
        let node = self.node(id);
        match node.tag() {
            Tag::None | Tag::Name | Tag::SymbolName | Tag::StructKey | Tag::MetadataKey => {
                out.write_quoted(node.bytes())
            }
            Tag::Numbers => write!(out, "{:?}", node.read::<Numbers>().unwrap_or_default().0),
            Tag::Module => out.write_str("a module"),
            type_tags!() => out.write_str(&self.type_name(id)),
            Tag::Tuple | Tag::Placeholder | debug_tags!() => {
                self.describe_metadata(out, Some(self.handle(id)), true)
            }
            Tag::String | Tag::AttributeSet | Tag::AttributeList | constant_tags!() => {
                write!(out, "{}", self.display(self.handle::<Metadata>(id)))
            }
        }
    }

    fn describe_metadata(
        &self,
        out: &mut Clipped,
        metadata: Option<Metadata>,
        with_operands: bool,
    ) -> fmt::Result {
        let Some(metadata) = metadata else { return out.write_str("null") };
        match self.metadata_kind(metadata) {
            Ok(MetadataKind::Tuple { operands, .. }) if with_operands => {
                out.write_str("!{")?;
                for (index, operand) in operands.iter().enumerate() {
                    out.write_str(if index > 0 { ", " } else { "" })?;
                    self.describe_metadata(out, operand, false)?;
                }
                out.write_str("}")
            }
            Ok(MetadataKind::Tuple { .. }) => out.write_str("!{...}"),
            Ok(MetadataKind::Debug(node)) if node.kind() != crate::DebugKind::Expression => {
                describe_debug_node(out, node)
            }
            _ => write!(out, "{}", self.display(metadata)),
        }
    }
}

fn describe_debug_node(out: &mut Clipped, node: DebugNode<'_>) -> fmt::Result {
    write!(out, "!{}(", node.kind())?;
    let mut separator = "";
    for field in [DebugField::Name, DebugField::Filename, DebugField::Line, DebugField::Column] {
        match node.get(field) {
            Some(DebugValue::String(text @ [_, ..])) => {
                write!(out, "{separator}{field}: ")?;
                out.write_quoted(text)?;
            }
            Some(DebugValue::Int(number @ 1..)) => write!(out, "{separator}{field}: {number}")?,
            _ => continue,
        }
        separator = ", ";
    }
    write!(out, "{separator}...)")
}

/// With its header.
pub(super) fn node_bytes(node: Node<'_>) -> u64 {
    node.size() as u64
}

/// Text that refuses to grow long, which stops whatever is writing it.
#[derive(Default)]
struct Clipped(String);

impl Clipped {
    fn write_quoted(&mut self, bytes: &[u8]) -> fmt::Result {
        let mut quoted = Vec::new();
        write_quoted(&mut quoted, &bytes[..bytes.len().min(TEXT_BYTES)]);
        self.write_str(&String::from_utf8_lossy(&quoted))
    }
}

impl Write for Clipped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = text.floor_char_boundary(TEXT_BYTES - self.0.len());
        self.0.push_str(&text[..kept]);
        if kept == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
