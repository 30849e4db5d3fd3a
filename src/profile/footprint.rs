//! The nodes that a module reaches, and how many of them modules have in common.

use super::values::node_bytes;
use crate::store::{Id, IdSet};
use crate::{ErrorKind, ModuleRef, Result};

/// The nodes that one module reaches.
#[derive(Clone, Debug)]
pub struct Footprint {
    name: String,
    /// Ids mean the same only within one of these.
    epoch: u32,
    /// Each with its bytes.
    nodes: Vec<(Id, u32)>,
}

/// How much some modules of one context have in common, in bytes of nodes.
///
/// ```
/// use llvm_context::{LlvmContext, Sharing};
///
/// let cx = LlvmContext::new();
/// let footprint = |name, text| cx.module(cx.parse_module(name, text)?)?.footprint();
/// let a = footprint("a", "@a = constant double 0.5")?;
/// let b = footprint("b", "@b = constant double 0.5")?;
/// let sharing = Sharing::of(&[a, b])?;
/// assert_eq!(sharing.bytes_apart - sharing.bytes_together, 16);
/// # Ok::<(), llvm_context::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sharing {
    /// In the order given.
    pub modules: Vec<ModuleSharing>,
    /// What the modules would take with a context each.
    pub bytes_apart: u64,
    /// What they take in one.
    pub bytes_together: u64,
}

/// One module's part in a [`Sharing`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModuleSharing {
    /// The module's name.
    pub name: String,
    /// The nodes that it reaches.
    pub nodes: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The bytes of those that another of the modules reaches too.
    pub shared_bytes: u64,
}

impl ModuleRef<'_> {
    /// Finds the nodes that the module reaches now. Several threads can do this at once.
    pub fn footprint(&self) -> Result<Footprint> {
        let cx = self.context();
        let name = String::from_utf8_lossy(self.name()?).into_owned();
        let (mut seen, mut nodes) = (IdSet::default(), Vec::new());
        let mut reach = |nodes: &mut Vec<_>, id: Id| {
            let id = cx.current_id(id);
            nodes.extend(seen.insert(id).then_some((id, 0)));
        };
        reach(&mut nodes, cx.id(self.handle())?);
        self.lock()?.visit_references(&mut |id| reach(&mut nodes, *id));
        let mut next = 0;
        while let Some((id, bytes)) = nodes.get_mut(next) {
            let node = cx.node(*id);
            *bytes = node_bytes(node).try_into().unwrap_or(u32::MAX);
            node.references().for_each(|(_, operand)| reach(&mut nodes, operand));
            next += 1;
        }
        Ok(Footprint { name, epoch: cx.epoch(), nodes })
    }
}

impl Footprint {
    /// The bytes of the nodes.
    pub fn bytes(&self) -> u64 {
        self.bytes_where(|_| true)
    }

    fn bytes_where(&self, mut keep: impl FnMut(Id) -> bool) -> u64 {
        self.nodes.iter().filter(|(id, _)| keep(*id)).map(|(_, bytes)| u64::from(*bytes)).sum()
    }
}

impl Sharing {
    /// Compares footprints, which must be of one context, with no collection between them.
    pub fn of(footprints: &[Footprint]) -> Result<Self> {
        if footprints.iter().any(|footprint| footprint.epoch != footprints[0].epoch) {
            return Err(ErrorKind::InvalidHandle { what: "footprint" }.into());
        }
        let (mut seen, mut seen_again) = (IdSet::default(), IdSet::default());
        let mut is_new = |id| {
            let is_new = seen.insert(id);
            if !is_new {
                seen_again.insert(id);
            }
            is_new
        };
        let bytes_together = footprints.iter().map(|it| it.bytes_where(&mut is_new)).sum();
        let part = |footprint: &Footprint| ModuleSharing {
            name: footprint.name.clone(),
            nodes: footprint.nodes.len() as u64,
            bytes: footprint.bytes(),
            shared_bytes: footprint.bytes_where(|id| seen_again.contains(id)),
        };
        let modules: Vec<_> = footprints.iter().map(part).collect();
        Ok(Self { bytes_apart: modules.iter().map(|it| it.bytes).sum(), bytes_together, modules })
    }
}
