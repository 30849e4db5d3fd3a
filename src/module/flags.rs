//! Setting and reading module flags.

use super::ModuleRef;
use crate::ir::module::{FlagIndex, ModuleData};
use crate::ir::module_flag::{FLAGS, FlagBehavior};
use crate::store::Id;
use crate::verify::{Flag, check_named_operand};
use crate::{CodeModel, LlvmContext, Metadata, Result};

/// How far position-independent code may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PicLevel {
    /// `-fpic` or `-fpie`.
    Small = 1,
    /// `-fPIC` or `-fPIE`.
    Big,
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
        check_named_operand(cx, FLAGS, position, flag)?;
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
        let flag =
            position.and_then(|position| Flag::read(self.cx, data.named_list(name)[position]));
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

impl LlvmContext {
    /// The key of a well-formed flag.
    pub(super) fn flag_key(&self, node: Id) -> Option<&[u8]> {
        Flag::read(self, node).map(|flag| flag.key)
    }

    /// The index of the flags in the list `name`, with those that were added since it was last used.
    fn index_flags<'a>(&self, module: &'a mut ModuleData, name: Id) -> &'a mut FlagIndex {
        let mut index = module.flag_index.take().unwrap_or_default();
        let flags = module.named_list(name);
        let added = std::mem::replace(&mut index.covered, flags.len())..flags.len();
        for position in std::mem::take(&mut index.malformed).into_iter().chain(added) {
            let node = self.current_id(flags[position]);
            let Some(flag) = Flag::read(self, node) else {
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
}
