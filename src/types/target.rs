//! Target extension types.

use crate::context::LlvmContext;
use crate::error::Result;
use crate::ir::handles::Type;
use crate::ir::node::{Numbers, TargetShape};
use crate::ir::target_types::TargetProperties;

impl LlvmContext {
    /// `target("name", types, integers)`.
    #[track_caller]
    pub fn target_type(
        &self,
        name: impl AsRef<[u8]>,
        types: &[Type],
        integers: &[u32],
    ) -> Result<Type> {
        self.store.note_caller();
        let (name, types) = (name.as_ref(), &*self.checked(types)?);
        let shape = TargetShape {
            name: self.intern_name(name)?,
            types,
            integers: self.intern(Numbers(integers).key())?,
        };
        let id = self.intern(shape.key())?;
        if let Some((type_count, integer_count)) = TargetProperties::of(name).parameters {
            self.check_count(id, "type parameters", type_count, types.len())?;
            self.check_count(id, "integer parameters", integer_count, integers.len())?;
        }
        Ok(self.handle(id))
    }
}
