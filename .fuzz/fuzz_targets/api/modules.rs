//! Modules and their symbols, the calls that rewrite a context, and the round trip through text.

use llvm_context::{
    Attribute, AttributeList, ComdatSelection, DllStorage, FlagBehavior, Linkage, LlvmContext,
    Module, Result, Symbol, ThreadLocal, UnnamedAddr, Visibility,
};

use crate::choices::{Choices, Outcome};

/// Longer text is not read back. Shared operands can make it exponential in the number of calls.
const MAX_TEXT: usize = 1 << 18;

pub fn edit(cx: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    let module = cx.module(c.module())?;
    let global = match c.below(20) {
        0 => module.add(&symbol(c))?,
        1 => module.get_or_declare(&symbol(c))?,
        2 => module.reserve(c.name(), c.below(2) as u32)?,
        3 => module.private_constant(c.constant())?,
        4 => module.add_function(c.name(), c.ty())?,
        5 | 6 => {
            let value = c.constant();
            let global = module.add_variable(c.name(), cx.type_of(value)?)?;
            c.add_global(global);
            return module.set_initializer(global, value);
        }
        7 => return module.set_initializer(c.global(), c.constant()),
        8 => return module.define(c.global(), &symbol(c)),
        9 => {
            let global = c.global();
            let mut symbol = module.symbol(global)?;
            change(cx, &mut symbol, c)?;
            return module.update(global, |old| *old = symbol);
        }
        10 => return module.rename(c.global(), c.name()),
        11 => return module.set_comdat(c.name(), c.one_of(ComdatSelection::ALL)),
        12 => return module.add_named_metadata(c.name(), &c.list(Choices::node)),
        13 => return module.remove_named_metadata(c.name()).map(drop),
        14 => return module.set_attachment(c.global(), c.name(), c.maybe(Choices::node)),
        15 => {
            use FlagBehavior::*;
            let behavior = c.one_of(&[Error, Require, Override, Append, Max]);
            return module.set_flag(behavior, c.name(), c.node());
        }
        16 => return module.append_asm(c.name()),
        17 => return module.set_data_layout(c.one_of(&["", "E", "e-p:32:32", "A1-P2-G3", "p:"])),
        18 => return module.sort_symbols(),
        _ => {
            let name = c.name();
            c.modules.push(cx.add_module(name));
            return Ok(());
        }
    };
    c.add_global(global);
    Ok(())
}

fn symbol<'a>(c: &mut Choices<'a>) -> Symbol<'a> {
    let (name, ty) = (c.name(), c.ty());
    match c.below(4) {
        0 => Symbol::variable(name, ty),
        1 => Symbol::function(name, ty),
        2 => Symbol::alias(name, ty, c.constant()),
        _ => Symbol::ifunc(name, ty, c.constant()),
    }
}

fn change<'a, 'input: 'a>(
    cx: &LlvmContext,
    symbol: &mut Symbol<'a>,
    c: &mut Choices<'input>,
) -> Outcome {
    match c.below(15) {
        0 => symbol.linkage = c.one_of(Linkage::ALL),
        1 => symbol.visibility = c.one_of(Visibility::ALL),
        2 => symbol.dll_storage = c.one_of(DllStorage::ALL),
        3 => symbol.thread_local = c.one_of(ThreadLocal::ALL),
        4 => symbol.unnamed_addr = c.one_of(UnnamedAddr::ALL),
        5 => symbol.dso_local = c.flag(),
        6 => symbol.is_constant = c.flag(),
        7 => symbol.align = c.maybe(Choices::number),
        8 => symbol.section = c.name(),
        9 => symbol.comdat = c.maybe(Choices::name),
        10 => symbol.personality = c.maybe(Choices::constant),
        11 => symbol.prefix = c.maybe(Choices::constant),
        12 => symbol.initializer = c.maybe(Choices::constant),
        13 => symbol.value_type = c.ty(),
        _ => symbol.attributes = Some(attributes(cx, c)?),
    }
    Ok(())
}

pub fn attributes(cx: &LlvmContext, c: &mut Choices<'_>) -> Result<AttributeList> {
    let mut set = || {
        let attributes = c.list(|c| match c.below(5) {
            0 => Attribute::NoUnwind,
            1 => Attribute::NoUndef,
            2 => Attribute::ByVal(c.ty()),
            3 => Attribute::Range { start: c.constant(), end: c.constant() },
            _ => Attribute::String { key: c.name(), value: c.name() },
        });
        cx.attribute_set(&attributes).map(Some)
    };
    cx.attribute_list(set()?, set()?, &[set()?, set()?])
}

pub fn rewrite(cx: &mut LlvmContext, other: &LlvmContext, c: &mut Choices<'_>) -> Outcome {
    match c.below(14) {
        0 => cx.replace_global(c.global(), c.constant())?,
        1 => cx.replace_metadata(c.node(), c.node())?,
        2 => cx.erase_global(c.global())?,
        3 => cx.discard_globals(&c.list(Choices::global))?,
        4 => cx.remove_module(c.module())?,
        5 => _ = cx.collect()?,
        6 => {
            let pin = cx.track(c.node())?;
            c.pins.push(pin);
        }
        7 => c.metadata.extend(c.pins.pop().and_then(|pin| pin.get())),
        8 => {
            let current = cx.current(c.constant())?;
            c.constants.push(current);
        }
        9 => {
            let copy = cx.import(other, c.ty())?;
            c.types.push(copy);
        }
        10 => {
            let copy = cx.import(other, c.node())?;
            c.metadata.push(copy);
        }
        11 => {
            let copy = cx.import(other, c.module())?;
            c.modules.push(copy);
            cx.module(copy)?.snapshot()?.all_symbols().for_each(|it| c.add_global(it.global()));
        }
        12 => {
            let mut importer = cx.importer(other);
            if c.flag() {
                importer.map_global(c.global(), c.global())?;
            }
            let copy = importer.import(c.constant())?;
            c.constants.push(copy);
        }
        // Rewriting is refused while the context has a second owner.
        _ => {
            let _second = cx.clone();
            cx.collect().expect_err("collecting needs the only owner");
        }
    }
    Ok(())
}

pub fn check_round_trip(cx: &LlvmContext, module: Module) {
    let Ok(once) = print(cx, module) else { return };
    let module = cx.module(module).expect("it was just written");
    // A limit may refuse it, but nothing may panic.
    _ = module.write_bitcode(std::io::sink());

    let fresh = LlvmContext::new();
    let shown = String::from_utf8_lossy(&once);
    let twice = fresh
        .parse_module(module.name().expect("it has a name"), &once)
        .and_then(|module| print(&fresh, module))
        .unwrap_or_else(|error| panic!("our own output is refused: {error}\n{shown}"));
    assert!(once == twice, "{shown}\n-- and then --\n{}", String::from_utf8_lossy(&twice));
}

fn print(cx: &LlvmContext, module: Module) -> Result<Vec<u8>> {
    let mut text = vec![0; MAX_TEXT];
    let mut room = &mut text[..];
    cx.module(module)?.write_text(&mut room)?;
    let length = MAX_TEXT - room.len();
    text.truncate(length);
    Ok(text)
}
