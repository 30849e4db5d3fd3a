//! The source is in layers, and a layer uses only itself and those under it.
//!
//! A use is a path, also one through the crate root's re-exports, or the call of a method that a
//! higher layer adds to a lower one's type, as most do to `LlvmContext`.

mod source;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use self::source::Source;

/// The modules of the crate's root, lowest layer first.
const LAYERS: &[&[&str]] = &[
    &["sync"],
    &["store"],
    &["ir", "limits"],
    &["error"],
    &["context"],
    &["verify"],
    &["types", "constants", "metadata", "module", "function"],
    &["rewrite"],
    &["debug_info", "text", "bitcode", "pass", "profile"],
];

/// Methods of the context that the standard library has too.
const STANDARD_METHODS: &[&str] = &["collect", "display"];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// One line for each use that goes the wrong way. `files` are paths under `src/`, and their text.
fn violations(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Vec<String> {
    let sources = files.iter().map(|(path, text)| Source::read(path.as_ref(), text.as_ref()));
    let (roots, sources): (Vec<_>, Vec<_>) = sources.partition(|source| source.path == "lib.rs");
    let exports: HashMap<_, _> = roots.iter().flat_map(|root| root.exports.clone()).collect();

    // For each name, the lowest module that defines it.
    let (mut functions, mut of_context) = (Homes::new(), Homes::new());
    let mut types = HashMap::<&str, Vec<_>>::new();
    for source in &sources {
        for name in &source.types {
            types.entry(name).or_default().push(layer_of(source.module));
        }
        for function in &source.functions {
            note(&mut functions, function.name, source.module);
            if function.of_type == Some("LlvmContext") {
                note(&mut of_context, function.name, source.module);
            }
        }
    }
    // Any other method is reached through its type or its trait, which is imported.
    let mut added = BTreeSet::new();
    for source in &sources {
        let is_foreign =
            |ty| types.get(ty).is_some_and(|layers| !layers.contains(&layer_of(source.module)));
        let methods = source.functions.iter().filter(|it| it.of_type.is_some_and(is_foreign));
        added.extend(methods.map(|method| method.name));
    }

    let mut found = BTreeSet::new();
    for source in &sources {
        let Some(own) = layer_of(source.module) else {
            found.insert(format!("{} is in no layer", source.path));
            continue;
        };
        let mut check = |name: &str, home: &str| {
            if layer_of(home).is_none_or(|layer| layer > own) {
                found.insert(format!("{} uses `{name}` of {home}", source.path));
            }
        };
        for &name in &source.root_names {
            match exports.get(name) {
                Some(home) => check(name, home),
                None => check(name, if layer_of(name).is_some() { name } else { "the root" }),
            }
        }
        for call in &source.calls {
            if let Some(home) = of_context.get(call.name).filter(|_| call.is_on_context) {
                check(call.name, home);
            } else if added.contains(call.name) && !STANDARD_METHODS.contains(&call.name) {
                check(call.name, functions[call.name]);
            }
        }
    }
    found.into_iter().collect()
}

type Homes<'a> = HashMap<&'a str, &'a str>;

fn note<'a>(homes: &mut Homes<'a>, name: &'a str, module: &'a str) {
    let home = homes.entry(name).or_insert(module);
    if layer_of(module) < layer_of(home) {
        *home = module;
    }
}

fn library_files() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut pending, mut files) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() && path != root.join("bin") {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
            files.push((name, std::fs::read_to_string(&path).unwrap()));
        }
    }
    files
}

#[test]
fn no_layer_uses_a_higher_one() {
    let found = violations(&library_files());
    assert!(found.is_empty(), "move each of these down, or its user up:\n{}", found.join("\n"));
}

/// Each is planted in the real source, in a new file of the layer `context`.
#[test]
fn every_way_to_use_a_higher_layer_is_seen() {
    let uses = [
        ("use crate::text::Anything;", "`text` of text"),
        ("use crate::{ir::{a, b}, rewrite::c};", "`rewrite` of rewrite"),
        ("use crate::{Error, Importer as Other};", "`Importer` of rewrite"),
        ("fn f(_: crate::TypeKind<'_>) {}", "`TypeKind` of types"),
        ("macro_rules! m { () => { $crate::pass::X }; }", "`pass` of pass"),
        ("use super::super::bitcode::X;", "`bitcode` of bitcode"),
        ("mod inner { use super::super::super::Importer; }", "`Importer` of rewrite"),
        ("use crate::*;", "`*` of the root"),
        ("fn f() { other.parse_module(a, b) }", "`parse_module` of text"),
        ("fn f() { each(LlvmContext::parse_module) }", "`parse_module` of text"),
        ("fn f() { cx.import::<Type>(a, b) }", "`import` of rewrite"),
        ("impl LlvmContext { fn f(&mut self) { self.collect() } }", "`collect` of rewrite"),
        ("fn f() { let _ = '\"'; x.context().display(a) }", "`display` of text"),
    ];
    let harmless = [
        "use crate::{Error, Type, ir::tag::Tag}; use super::List;",
        "/// [`crate::Importer`]\nconst A: &str = \"\\\" crate::text\"; /* crate::pass */",
        "impl Other { fn f(self) { self.collect(); items.collect::<Vec<_>>() } }",
        "#[cfg(test)] mod tests { use crate::Importer; }",
    ];
    let planted = uses.iter().map(|(text, _)| *text).chain(harmless).enumerate();
    let mut files = library_files();
    files.extend(planted.map(|(at, text)| (format!("context/planted_{at:02}.rs"), text.into())));
    files.push(("planted/mod.rs".into(), String::new()));

    let mut found = violations(&files);
    found.retain(|line| line.contains("planted"));
    let expected = uses.iter().enumerate();
    let expected =
        expected.map(|(at, (_, what))| format!("context/planted_{at:02}.rs uses {what}"));
    assert_eq!(found, Vec::from_iter(expected.chain(["planted/mod.rs is in no layer".into()])));
}
