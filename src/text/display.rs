//! Shows any handle as LLVM assembly.

use std::{fmt, io};

use super::printer::Printer;
use super::write_module;
use crate::context::ContextView;
use crate::ir::tag::Tag;
use crate::module::numbering::Numbering;
use crate::verify::Extent;
use crate::{Handle, LlvmContext, Result};

impl LlvmContext {
    /// Shows a handle as LLVM assembly.
    ///
    /// A constant comes after its type. A metadata node is shown as `!0`, followed by every node
    /// that it reaches, one to a line. A module is shown whole, faults and all. A handle that cannot
    /// be shown, such as another context's, gives the reason between `<` and `>`.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let text = cx.const_bytes("hi\n")?;
    /// assert_eq!(cx.display(text).to_string(), r#"[3 x i8] c"hi\0A""#);
    /// assert_eq!(cx.display(cx.type_of(text)?).to_string(), "[3 x i8]");
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn display(&self, handle: impl Handle) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut sink = FormatterSink { f, owes_newline: false, outcome: Ok(()) };
            let shown = self.write_handle(handle, &mut sink);
            sink.outcome?;
            shown.or_else(|error| write!(f, "<{error}>"))
        })
    }

    fn write_handle(&self, handle: impl Handle, sink: &mut FormatterSink<'_, '_>) -> Result<()> {
        let id = self.id(handle)?;
        if id.is_node() && self.node(id).tag() == Tag::Module {
            write_module(&self.module_by_id(id)?.snapshot()?, Extent::Spelling, sink)?;
            sink.pay_newline();
            return Ok(());
        }
        let mut printer = Printer::new(self, Numbering::default(), sink);
        printer.write_value(id);
        printer.finish()
    }
}

/// Passes on the printer's text, which is ASCII, and holds back a final newline.
struct FormatterSink<'a, 'b> {
    f: &'a mut fmt::Formatter<'b>,
    owes_newline: bool,
    outcome: fmt::Result,
}

impl FormatterSink<'_, '_> {
    fn pay_newline(&mut self) {
        if std::mem::take(&mut self.owes_newline) {
            self.outcome = self.outcome.and_then(|()| self.f.write_str("\n"));
        }
    }
}

impl io::Write for FormatterSink<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pay_newline();
        let text = bytes.strip_suffix(b"\n");
        self.owes_newline = text.is_some();
        let text = String::from_utf8_lossy(text.unwrap_or(bytes));
        self.outcome = self.outcome.and_then(|()| self.f.write_str(&text));
        self.outcome.map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<'a> ContextView<'a> {
    /// As [`LlvmContext::display`].
    pub fn display<H: Handle>(self, handle: H) -> impl fmt::Display + 'a {
        self.context().display(handle)
    }
}
