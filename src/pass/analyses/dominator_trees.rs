//! `domtree`: the dominator tree of each function.

use std::cell::RefCell;
use std::rc::Rc;

use ahash::AHashMap;

use crate::pass::{DeclaredPass, Pass, PassContext, PassInfo, Preserved};
use crate::{BodyView, Dominators, Global, Result};

/// The analysis `domtree`. Each function's tree is computed when it is first asked for.
#[derive(Default)]
pub struct DominatorTrees {
    trees: RefCell<AHashMap<Global, Rc<Dominators>>>,
}

impl DominatorTrees {
    /// The tree of the function that `body` belongs to.
    pub fn of(&self, body: BodyView<'_>) -> Rc<Dominators> {
        let compute = || Rc::new(Dominators::new(&body.control_flow()));
        self.trees.borrow_mut().entry(body.function()).or_insert_with(compute).clone()
    }
}

impl DeclaredPass for DominatorTrees {
    fn info() -> PassInfo {
        PassInfo::analysis("domtree", "Dominator trees", |_| Ok(Self::default())).cfg_only().build()
    }
}

impl Pass for DominatorTrees {
    fn run(&mut self, _: &mut PassContext<'_>) -> Result<Preserved> {
        Ok(Preserved::all())
    }
}
