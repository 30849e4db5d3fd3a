//! Writes a module as LLVM bitcode.
//!
//! Function bodies are walked twice: once to number the metadata, whose count the numbers inside a
//! function depend on, and once to be written. Types, attributes and the like are numbered as the
//! records that use them are written, so their tables are made last and put in front.

mod attributes;
mod codes;
mod constants;
mod debug_records;
mod function;
mod metadata;
mod stream;
mod symbols;
mod table;
mod types;

use std::io::Write;

use self::attributes::AttributeNumbers;
use self::function::FunctionLayouts;
use self::metadata::MetadataNumbers;
use self::stream::{Abbreviation, Block, Stream, Tail};
use self::table::Table;
use self::types::TypeNumbers;
use crate::{Error, ErrorKind, LlvmContext, ModuleRef, ModuleSnapshot, Result};

const MAGIC: &[u8] = b"BC\xC0\xDE";
const PRODUCER: &str = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"));
/// The version in which operands are relative, and symbols have their names in a string table.
const MODULE_VERSION: u64 = 2;

/// # Bitcode
impl ModuleRef<'_> {
    /// Writes the module as bitcode that LLVM 22 and later read.
    ///
    /// The bytes depend only on the module. They are gathered in memory first, so `sink` needs no
    /// buffer, and gets nothing if the module cannot be written.
    ///
    /// ```
    /// let cx = llvm_context::LlvmContext::new();
    /// let module = cx.module(cx.add_module("demo"))?;
    /// module.private_constant(cx.const_bytes(b"hello\0")?)?;
    ///
    /// let mut bitcode = Vec::new();
    /// module.write_bitcode(&mut bitcode)?;
    /// assert!(bitcode.starts_with(b"BC\xC0\xDE"));
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    pub fn write_bitcode(&self, mut sink: impl Write) -> Result<()> {
        write(&self.snapshot()?, &mut sink)
    }
}

fn write(module: &ModuleSnapshot<'_>, sink: &mut dyn Write) -> Result<()> {
    module.check()?;
    let metadata = MetadataNumbers::of(module)?;
    let layouts = FunctionLayouts::new(&metadata);
    let mut writer = Writer::new(module, metadata);
    let mut constants = constants::Constants::new(module);
    let strings = writer.write_symbols(&mut constants);
    writer.add_metadata_constants(&mut constants);
    writer.write_constants(&mut constants, None)?;
    writer.write_metadata(&constants)?;
    writer.write_bodies(constants, &layouts)?;

    let mut tables = Stream::within(codes::module::BLOCK);
    writer.attributes.write(writer.cx, &mut writer.types, &mut tables)?;
    writer.metadata.write_kinds(&mut tables);
    writer.write_name_tables(&mut tables);

    let mut head = Stream::new(MAGIC);
    let identification = head.enter(codes::identification::BLOCK);
    head.string_record(codes::identification::PRODUCER, PRODUCER.as_bytes());
    head.record(codes::identification::EPOCH, &[0]);
    head.end(identification);
    let module_block = head.enter(codes::module::BLOCK);
    head.record(codes::module::VERSION, &[MODULE_VERSION]);
    head.define_shared(&[
        (codes::constant::BLOCK, &constants::abbreviations()),
        (codes::metadata::BLOCK, &[metadata::VALUE]),
        (codes::function::BLOCK, &layouts.abbreviations()),
        (codes::local_name::BLOCK, &function::name_abbreviations()),
    ]);
    writer.types.write(module, &mut head)?;
    let mut parts = [tables, writer.out];
    head.end_after(module_block, &mut parts);

    let [tables, content] = &parts;
    let streams = [&head, tables, content, &string_table(&strings)];
    let bytes: Option<Vec<&[u8]>> = streams.into_iter().map(Stream::bytes).collect();
    let bytes = bytes.ok_or_else(|| unencodable("a module of more than 16 GiB"))?;
    let written = bytes.into_iter().try_for_each(|part| sink.write_all(part));
    Ok(written.map_err(ErrorKind::Io)?)
}

/// The module's content as far as it is written, and the numbers given out so far.
struct Writer<'a> {
    cx: &'a LlvmContext,
    module: &'a ModuleSnapshot<'a>,
    out: Stream,
    /// The operands of the record being put together.
    record: Vec<u64>,
    /// The lanes of the splats that had to be listed so far.
    listed_lanes: u64,
    types: TypeNumbers<'a>,
    attributes: AttributeNumbers,
    metadata: MetadataNumbers<'a>,
    block_addresses: function::BlockAddresses<'a>,
    bundle_tags: Table<&'a [u8]>,
    sync_scopes: Table<&'a [u8]>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a ModuleSnapshot<'a>, metadata: MetadataNumbers<'a>) -> Self {
        let mut sync_scopes = Table::default();
        for fixed in [&b"singlethread"[..], b""] {
            sync_scopes.number(fixed);
        }
        Self {
            cx: module.context(),
            module,
            listed_lanes: 0,
            out: Stream::within(codes::module::BLOCK),
            record: Vec::new(),
            types: TypeNumbers::new(module.context()),
            attributes: AttributeNumbers::default(),
            metadata,
            block_addresses: Default::default(),
            bundle_tags: Table::default(),
            sync_scopes,
        }
    }

    fn write_name_tables(&self, out: &mut Stream) {
        let mut write = |block: Block, code: u32, names: &[&[u8]]| {
            let block = out.enter(block);
            names.iter().for_each(|name| out.string_record(code, name));
            out.end(block);
        };
        if self.bundle_tags.len() > 0 {
            write(codes::bundle_tag::BLOCK, codes::bundle_tag::ENTRY, self.bundle_tags.keys());
        }
        write(codes::sync_scope::BLOCK, codes::sync_scope::ENTRY, self.sync_scopes.keys());
    }
}

fn string_table(strings: &[u8]) -> Stream {
    const BLOB: Abbreviation<'_> =
        Abbreviation::new(4, codes::string_table::BLOB, &[]).then(Tail::Blob);
    let mut out = Stream::new(&[]);
    let block = out.enter(codes::string_table::BLOCK);
    out.define(&[BLOB]);
    out.blob(BLOB, &[], strings.len(), [strings]);
    out.end(block);
    out
}

/// Operands that are each one byte of `text`.
fn characters(text: &[u8]) -> impl ExactSizeIterator<Item = u64> {
    text.iter().map(|byte| u64::from(*byte))
}

#[cold]
fn unencodable(what: impl Into<String>) -> Error {
    ErrorKind::Unencodable { what: what.into() }.into()
}
