//! Handles: small, copyable names for what a context holds.

use std::fmt;

use crate::store::{HoldsHandle, RawHandle};

/// Any handle. Equal values have equal handles, and a context refuses a handle that is not its own.
///
/// One kind of handle is never taken for another, in generic code either:
///
/// ```compile_fail,E0308
/// let cx = llvm_context::LlvmContext::new();
/// cx.const_zero(cx.const_f64(0.5).unwrap());
/// ```
///
/// ```compile_fail,E0624
/// use llvm_context::Handle;
///
/// fn cast<A: Handle, B: Handle>(handle: A) -> B {
///     B::from_raw(handle.to_raw())
/// }
/// ```
///
/// Handles have no order, so that no output can depend on the order in which things were made:
///
/// ```compile_fail,E0277
/// let cx = llvm_context::LlvmContext::new();
/// [cx.i8_type(), cx.i32_type()].sort();
/// ```
///
/// The trait is sealed:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
/// struct Forged;
///
/// impl llvm_context::Handle for Forged {}
/// ```
#[expect(private_bounds, reason = "generic code could call the methods of a public supertrait")]
pub trait Handle: RawForm + Eq + std::hash::Hash + fmt::Debug + Send + Sync + 'static {}

/// An operand of a metadata tuple: a [`Metadata`], or an `Option` of one where `None` is `null`.
///
/// The trait is sealed:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy)]
/// struct Forged;
///
/// impl llvm_context::MetadataOperand for Forged {}
/// ```
#[expect(private_bounds, reason = "as for `Handle`")]
pub trait MetadataOperand: Operand {}

impl MetadataOperand for Metadata {}
impl MetadataOperand for Option<Metadata> {}

/// Private, which seals [`Handle`].
pub(crate) trait RawForm: Operand {
    fn to_raw(self) -> RawHandle;
}

/// A handle, or perhaps none.
pub(crate) trait Operand: HoldsHandle {
    /// What to call it in an error.
    const WHAT: &'static str;
}

impl<H: RawForm> Operand for Option<H> {
    const WHAT: &'static str = H::WHAT;
}

impl<H: RawForm> HoldsHandle for Option<H> {
    #[inline(always)]
    fn raw_if_present(self) -> Option<RawHandle> {
        self.map(H::to_raw)
    }

    #[inline(always)]
    fn from_raw(raw: RawHandle) -> Self {
        (!raw.unchecked_id().is_none()).then(|| H::from_raw(raw))
    }
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident, $what:literal $(, into $wider:ident)*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(RawHandle);

        const _: () = assert!(size_of::<Option<$name>>() == 8);

        impl Handle for $name {}

        impl RawForm for $name {
            #[inline(always)]
            fn to_raw(self) -> RawHandle {
                self.0
            }
        }

        impl Operand for $name {
            const WHAT: &'static str = $what;
        }

        impl HoldsHandle for $name {
            #[inline(always)]
            fn raw_if_present(self) -> Option<RawHandle> {
                Some(self.0)
            }

            #[inline(always)]
            fn from_raw(raw: RawHandle) -> Self {
                Self(raw)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:#x})", stringify!($name), self.0.unchecked_id().word())
            }
        }

        $(impl From<$name> for $wider {
            #[inline(always)]
            fn from(handle: $name) -> Self {
                Self(handle.0)
            }
        })*
    )*};
}

handles! {
    /// A type.
    Type, "type";
    /// A constant. It converts into [`Metadata`] at no cost.
    Constant, "constant", into Metadata;
    /// A global variable, function, alias or ifunc. As a [`Constant`] it is that symbol's address.
    Global, "global", into Constant, into Metadata;
    /// A metadata string, tuple or debug node, or a constant used as metadata.
    Metadata, "metadata";
    /// A set of attributes.
    Attributes, "attribute set";
    /// The attributes of a function or call: its own, its result's and each parameter's.
    AttributeList, "attribute list";
    /// A module.
    Module, "module";
}
