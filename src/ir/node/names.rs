//! Keys of the nodes that are only text, which [`Node::bytes`](super::Node::bytes) reads, and of a
//! module's identity.

use super::{bytes_key, distinct_key};
use crate::ir::tag::Tag;
use crate::store::{Bytes, Id, Key, NO_TAIL};

#[inline]
pub(crate) fn name_key(name: &[u8]) -> impl Key {
    bytes_key(Tag::Name, [], name)
}

/// For a name that nothing looks up, and so is in no map.
#[inline]
pub(crate) fn distinct_name_key(name: &[u8]) -> impl Key {
    Bytes { class: Tag::Name.class().distinct(), prefix: [], bytes: name }
}

#[inline]
pub(crate) fn symbol_name_key(module: Id, name: &[u8]) -> impl Key {
    bytes_key(Tag::SymbolName, [module.word()], name)
}

/// For the bytes by which a caller finds a named struct.
#[inline]
pub(crate) fn struct_lookup_key(bytes: &[u8]) -> impl Key {
    bytes_key(Tag::StructKey, [], bytes)
}

/// For the bytes by which a caller finds a reserved metadata node.
#[inline]
pub(crate) fn metadata_lookup_key(bytes: &[u8]) -> impl Key {
    bytes_key(Tag::MetadataKey, [], bytes)
}

pub(crate) fn module_key() -> impl Key {
    distinct_key(Tag::Module, [0], NO_TAIL)
}
