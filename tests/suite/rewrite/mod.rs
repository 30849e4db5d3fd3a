//! Replacement, erasure, collection, import, value handles and teardown.

mod changes;
mod collect;
mod erase;
mod import;
mod model;
mod pool;
mod random_collections;
mod replace;
mod sequences;
mod survivors;
mod teardown;
mod value_handles;

use llvm_context::{Global, LlvmContext, Metadata, Module};

use crate::checks::on_small_stack;

/// A context with one module, read from text.
struct Fixture {
    cx: LlvmContext,
    module: Module,
}

impl Fixture {
    fn new(text: &str) -> Self {
        let cx = LlvmContext::new();
        Self { module: cx.parse_module("test", text).unwrap(), cx }
    }

    fn global(&self, name: &str) -> Global {
        self.cx.module(self.module).unwrap().get(name).unwrap().unwrap()
    }

    fn named(&self, name: &str) -> Vec<Metadata> {
        self.cx.module(self.module).unwrap().named_metadata(name).unwrap()
    }

    fn text(&self) -> String {
        text_of(&self.cx, self.module)
    }

    /// The module is now the one that `text` describes.
    #[track_caller]
    fn is_now(&self, text: &str) {
        assert_eq!(self.text(), Self::new(text).text());
    }
}

fn text_of(cx: &LlvmContext, module: Module) -> String {
    crate::checks::text_of(&cx.module(module).unwrap()).unwrap()
}
