//! LLVM assembly: reading it into a context, and printing it back.

mod display;
mod encoding;
mod float_literal;
mod int_literal;
mod lexer;
mod literal_error;
mod printer;
mod reader;
mod token;

use std::io::Write;

use self::printer::Printer;
use self::reader::Reader;
use crate::verify::Extent;
use crate::{Constant, LlvmContext, Metadata, Module, ModuleRef, ModuleSnapshot, Result, Type};

/// What errors call a text that is one value and not a file.
const FRAGMENT: &[u8] = b"<text>";

/// # Text
impl LlvmContext {
    /// Reads LLVM assembly into a new module called `name`.
    ///
    /// A fault in the text has a [position](crate::Error::position) that calls the file
    /// `name`, and leaves no module behind. The text is bytes; only a byte order mark makes it UTF-16.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let module = cx.parse_module("demo.ll", "@flags = global [2 x i8] [i8 0, i8 256]")?;
    /// assert_eq!(cx.display(module).to_string(), "@flags = global [2 x i8] zeroinitializer\n");
    ///
    /// let error = cx.parse_module("demo.ll", "@p = global ptr @missing").unwrap_err();
    /// assert!(error.to_string().starts_with("demo.ll:1:17: `@missing` is never defined"));
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn parse_module(&self, name: impl AsRef<[u8]>, text: impl AsRef<[u8]>) -> Result<Module> {
        let _caller = self.store.caller_scope();
        self.read_module(name.as_ref(), text.as_ref())
    }

    fn read_module(&self, name: &[u8], text: &[u8]) -> Result<Module> {
        let source = encoding::decode(text)?;
        let module = self.add_module(name);
        let outcome = Reader::new(self.module(module)?, name, &source).into_module();
        // Another thread may have removed the module already, which serves as well.
        outcome.map(|()| module).inspect_err(|_| _ = self.remove_module(module))
    }
}

/// # Text
impl ModuleRef<'_> {
    /// Writes the module as LLVM assembly, in pieces of about 64 KiB, so `sink` needs no buffer.
    ///
    /// It is [verified](Self::verify) first, and nothing is written if it has a fault.
    pub fn write_text(&self, mut sink: impl Write) -> Result<()> {
        write_module(&self.snapshot()?, Extent::DebugInfo, &mut sink)
    }

    /// Reads a type, which may name the structs that this module uses.
    #[track_caller]
    pub fn parse_type(&self, text: impl AsRef<[u8]>) -> Result<Type> {
        let _caller = self.context().store.caller_scope();
        Reader::new(self.clone(), FRAGMENT, text.as_ref()).into_type()
    }

    /// Reads a constant after its type. It may name this module's globals and structs.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let module = cx.module(cx.add_module("demo"))?;
    /// assert_eq!(module.parse_constant("[2 x i16] [i16 1, i16 2]")?, cx.const_data(&[1u16, 2])?);
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn parse_constant(&self, text: impl AsRef<[u8]>) -> Result<Constant> {
        let _caller = self.context().store.caller_scope();
        Reader::new(self.clone(), FRAGMENT, text.as_ref()).into_constant()
    }

    /// Reads metadata, such as `!{i32 1}`, or what [`LlvmContext::display`] shows for a node.
    #[track_caller]
    pub fn parse_metadata(&self, text: impl AsRef<[u8]>) -> Result<Metadata> {
        let _caller = self.context().store.caller_scope();
        Reader::new(self.clone(), FRAGMENT, text.as_ref()).into_metadata()
    }
}

fn write_module(module: &ModuleSnapshot<'_>, extent: Extent, sink: &mut dyn Write) -> Result<()> {
    let mut printer = Printer::new(module.context(), module.numbering(extent)?, sink);
    printer.write_module(module);
    printer.finish()
}
