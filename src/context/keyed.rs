//! Nodes that are found by a key of the caller's, since their content cannot identify them.
//!
//! A key is a uniqued node of bytes, whose link leads to the node that it stands for.

use super::LlvmContext;
use crate::error::Result;
use crate::ir::kind::NodeKind;
use crate::ir::node::Node;
use crate::ir::tag::Tag;
use crate::store::{Id, Key, Marks, Scan};

impl LlvmContext {
    /// The node of `key`, and whether this call made it. `create` is given the key's own node.
    #[inline(always)]
    pub(crate) fn keyed(
        &self,
        key: impl Key,
        create: impl FnOnce(Id) -> Result<Id>,
    ) -> Result<(Id, bool)> {
        let (key, [known, _]) = self.store.intern_linked(key)?;
        if !known.is_none() {
            return Ok((known, false));
        }
        // Of racing threads each makes a node. Nothing reaches those of the losers.
        let made = create(key)?;
        let [winner, _] = self.store.set_link_once(key, [made, Id::NONE]);
        Ok((winner, winner == made))
    }

    /// A key does not keep its node alive, but lives as long as that does.
    pub(crate) fn mark_keys(&self, marks: &mut Marks) {
        let is_name = |kind| kind == NodeKind::Name as usize;
        self.store.scan(&mut Scan::default(), is_name, |key, node| {
            if matches!(Node::from(node).tag(), Tag::StructKey | Tag::MetadataKey)
                && marks.contains(self.current_id(self.store.link(key)[0]))
            {
                marks.insert(key);
            }
        });
    }
}
