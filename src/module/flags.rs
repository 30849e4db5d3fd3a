//! Module flags: setting them, reading them, and the rules that LLVM has for them.

use ahash::AHashMap;

use super::{ModuleRef, ModuleSnapshot};
use crate::ir::escape::name_for_message;
use crate::ir::module::{FlagIndex, ModuleData};
use crate::ir::node::Tuple;
use crate::ir::tag::Tag;
use crate::store::Id;
use crate::{CodeModel, ErrorKind, LlvmContext, Metadata, Result};

/// The named metadata that holds the module flags.
pub(crate) const FLAGS: &[u8] = b"llvm.module.flags";

/// What the linker does when two modules have the same flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlagBehavior {
    /// Fails if the values differ.
    Error = 1,
    /// Warns if they differ, and keeps the first.
    Warning,
    /// The value is a pair, and the linked module must have that flag with that value.
    Require,
    /// This value wins.
    Override,
    /// Joins two tuples.
    Append,
    /// Joins two tuples, dropping repeats.
    AppendUnique,
    /// Keeps the greater integer.
    Max,
    /// Keeps the smaller integer.
    Min,
}

/// How far position-independent code may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PicLevel {
    /// `-fpic` or `-fpie`.
    Small = 1,
    /// `-fPIC` or `-fPIE`.
    Big,
}

impl FlagBehavior {
    fn of_number(number: u64) -> Option<Self> {
        use FlagBehavior::*;
        let all = [Error, Warning, Require, Override, Append, AppendUnique, Max, Min];
        all.into_iter().find(|behavior| *behavior as u64 == number)
    }
}

/// The three operands of a flag.
struct Flag<'a> {
    behavior: FlagBehavior,
    key: &'a [u8],
    value: Id,
}

impl ModuleRef<'_> {
    /// Sets a module flag, in place of any with the same key. [`FlagBehavior::Require`] flags may
    /// share a key, and so neither replace nor are replaced.
    ///
    /// ```
    /// use llvm_context::{FlagBehavior, LlvmContext};
    ///
    /// let cx = LlvmContext::new();
    /// let module = cx.module(cx.add_module("demo"))?;
    /// let five = cx.const_int(cx.i32_type(), 5)?;
    /// module.set_flag(FlagBehavior::Max, "Dwarf Version", five)?;
    /// assert_eq!(module.flag("Dwarf Version")?, Some(five.into()));
    /// # Ok::<(), llvm_context::Error>(())
    /// ```
    #[track_caller]
    pub fn set_flag(
        &self,
        behavior: FlagBehavior,
        key: impl AsRef<[u8]>,
        value: impl Into<Metadata>,
    ) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        let (cx, key) = (self.cx, key.as_ref());
        let number = cx.const_int(cx.i32_type(), behavior as u32)?;
        let flag = cx.id(cx.md_tuple(&[number.into(), cx.md_string(key)?, value.into()])?)?;
        let name = cx.intern_name(FLAGS)?;
        let mut data = self.lock_with_current_keys()?;
        let index = cx.index_flags(&mut data, name);
        let superseded = match behavior {
            FlagBehavior::Require => index.by_node.get(&flag),
            _ => index.by_key.get(key),
        };
        let position = superseded.copied().unwrap_or(index.covered);
        index.by_node.entry(flag).or_insert(position);
        data.write_named_list(name, position, &[flag]);
        Ok(())
    }

    /// The value of a module flag.
    #[track_caller]
    pub fn flag(&self, key: impl AsRef<[u8]>) -> Result<Option<Metadata>> {
        let _caller = self.cx.store.caller_scope();
        let (key, name) = (key.as_ref(), self.cx.intern_name(FLAGS)?);
        let mut data = self.lock_with_current_keys()?;
        let position = self.cx.index_flags(&mut data, name).by_key.get(key).copied();
        let flag = position.and_then(|position| self.cx.flag(data.named_list(name)[position]));
        Ok(flag.and_then(|flag| self.cx.handle(flag.value)))
    }

    /// Marks the code as position-independent.
    #[track_caller]
    pub fn set_pic_level(&self, level: PicLevel) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.set_number_flag(FlagBehavior::Min, "PIC Level", level as u32)
    }

    /// Marks the code as part of a position-independent executable.
    #[track_caller]
    pub fn set_pie_level(&self, level: PicLevel) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.set_number_flag(FlagBehavior::Max, "PIE Level", level as u32)
    }

    /// Sets the code model of the whole module.
    #[track_caller]
    pub fn set_code_model(&self, model: CodeModel) -> Result<()> {
        let _caller = self.cx.store.caller_scope();
        self.set_number_flag(FlagBehavior::Error, "Code Model", model as u32)
    }

    fn set_number_flag(&self, behavior: FlagBehavior, key: &str, value: u32) -> Result<()> {
        self.set_flag(behavior, key, self.cx.const_int(self.cx.i32_type(), value)?)
    }
}

impl ModuleSnapshot<'_> {
    pub(crate) fn check_flags(&self) -> Result<()> {
        let cx = self.context();
        let refuse = |index, reason| Err(ErrorKind::InvalidModuleFlag { index, reason }.into());
        let (mut values, mut requirements) = (AHashMap::new(), Vec::new());
        let flags = self.named_metadata().filter(|(name, _)| *name == FLAGS);
        for (index, node) in flags.flat_map(|(_, flags)| flags).enumerate() {
            let Some(flag) = cx.flag(cx.id(node)?) else {
                return refuse(
                    index,
                    "must be a behavior from 1 to 8, a string and a value".into(),
                );
            };
            if let Some(wanted) = cx.lacking_value(&flag) {
                return refuse(index, format!("needs {wanted} as its value"));
            } else if flag.behavior == FlagBehavior::Require {
                requirements.extend(cx.requirement(flag.value).map(|pair| (index, pair)));
            } else if values.insert(flag.key, flag.value).is_some() {
                return refuse(
                    index,
                    format!("repeats the key {}", name_for_message("", flag.key)),
                );
            }
        }
        for (index, (key, value)) in requirements {
            if values.get(key) != Some(&value) {
                let key = name_for_message("", key);
                return refuse(
                    index,
                    format!("requires a value that the flag {key} does not have"),
                );
            }
        }
        Ok(())
    }
}

impl LlvmContext {
    /// The key of a well-formed flag.
    pub(super) fn flag_key(&self, node: Id) -> Option<&[u8]> {
        self.flag(node).map(|flag| flag.key)
    }

    fn flag(&self, node: Id) -> Option<Flag<'_>> {
        let [behavior, key, value] = self.read::<Tuple>(node)?.exactly()?;
        let behavior = FlagBehavior::of_number(self.int_value(behavior)?.to_u64()?)?;
        (self.node(key).tag() == Tag::String).then(|| Flag { behavior, key: self.name(key), value })
    }

    /// The index of the flags in the list `name`, with those that were added since it was last used.
    fn index_flags<'a>(&self, module: &'a mut ModuleData, name: Id) -> &'a mut FlagIndex {
        let mut index = module.flag_index.take().unwrap_or_default();
        let flags = module.named_list(name);
        let added = std::mem::replace(&mut index.covered, flags.len())..flags.len();
        for position in std::mem::take(&mut index.malformed).into_iter().chain(added) {
            let node = self.current_id(flags[position]);
            let Some(flag) = self.flag(node) else {
                index.malformed.push(position);
                continue;
            };
            index.by_node.entry(node).or_insert(position);
            if flag.behavior != FlagBehavior::Require {
                let first = index.by_key.entry(flag.key.into()).or_insert(position);
                *first = position.min(*first);
            }
        }
        module.flag_index.insert(index)
    }

    /// The key and the value that a `Require` flag asks for.
    fn requirement(&self, pair: Id) -> Option<(&[u8], Id)> {
        let [key, value] = self.read::<Tuple>(pair)?.exactly()?;
        (self.node(key).tag() == Tag::String).then(|| (self.name(key), value))
    }

    /// The kind of value that `flag` must have, if its own is of another.
    fn lacking_value(&self, flag: &Flag<'_>) -> Option<&'static str> {
        let (node, integer) = (self.node(flag.value), self.int_value(flag.value));
        let (wanted, is_met) = match flag.behavior {
            FlagBehavior::Require => ("a key and a value", self.requirement(flag.value).is_some()),
            FlagBehavior::Append | FlagBehavior::AppendUnique => {
                ("a node", node.tag().is_metadata_node())
            }
            FlagBehavior::Min => {
                ("an integer that is not negative", integer.is_some_and(|it| !it.is_negative()))
            }
            _ if flag.behavior == FlagBehavior::Max || flag.key == b"wchar_size" => {
                ("an integer", integer.is_some())
            }
            _ => return None,
        };
        (!is_met).then_some(wanted)
    }
}
