//! Nodes that are found by a key of the caller's, since their content cannot identify them.

use ahash::RandomState;
use hashbrown::HashMap;

use crate::error::Result;
use crate::store::Id;
use crate::sync::Mutex;

/// A key does not keep its node alive.
#[derive(Default)]
pub(crate) struct KeyedNodes(Mutex<HashMap<Box<[u8]>, Id, RandomState>>);

impl KeyedNodes {
    /// The key's node, and whether this call made it.
    pub(crate) fn get_or_create(
        &self,
        key: &[u8],
        create: impl FnOnce() -> Result<Id>,
    ) -> Result<(Id, bool)> {
        let mut nodes = self.0.lock();
        if let Some(id) = nodes.get(key) {
            return Ok((*id, false));
        }
        let id = create()?;
        nodes.insert(key.into(), id);
        Ok((id, true))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let nodes = self.0.lock();
        nodes.allocation_size() + nodes.keys().map(|key| key.len()).sum::<usize>()
    }

    pub(crate) fn retain(&self, mut keep: impl FnMut(&mut Id) -> bool) {
        let mut nodes = self.0.lock();
        nodes.retain(|_, id| keep(id));
        nodes.shrink_to_fit();
    }
}
