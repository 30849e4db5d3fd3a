//! The one error type: a root cause and a place. A failed call changes nothing, and the context
//! stays usable.

mod kind;
mod text;

use std::fmt;

pub use self::kind::ErrorKind;
pub(crate) use self::text::excerpt;
pub use self::text::{ParseError, TextPosition};
use crate::ir::body::Value;
use crate::ir::escape::name_for_message;
use crate::ir::handles::Metadata;
use crate::store::Full;

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused, and where the fault is.
///
/// The [kind](Self::kind) is the same by whichever route the fault came. Each part of the place is
/// asked for apart, and is `None` where it does not apply.
///
/// ```
/// use llvm_context::{ErrorKind, LlvmContext};
///
/// let text = "define i32 @f() {\n  ret i64 0\n}";
/// let error = LlvmContext::new().parse_module("demo.ll", text).unwrap_err();
/// assert!(matches!(error.kind(), ErrorKind::TypeMismatch { .. }));
/// assert_eq!(error.position().map(|position| position.line()), Some(2));
/// assert_eq!(error.symbol(), Some(&b"f"[..]));
/// ```
pub struct Error(Box<Parts>);

// One pointer wide, so that results return in registers.
const _: () = assert!(size_of::<Result<()>>() == size_of::<usize>());

/// Of each part of the place, the first that is given stays, since it is the nearest to the fault.
struct Parts {
    kind: ErrorKind,
    position: Option<TextPosition>,
    symbol: Option<Box<[u8]>>,
    value: Option<Value>,
    node: Option<Metadata>,
    /// How the message names the symbol and the value, if the kind's own does not.
    spelled_place: Option<String>,
    pass: Option<String>,
}

impl Error {
    /// The root cause, to `match` on. It displays as the message without the place.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Where the fault is in the text that was being read.
    pub fn position(&self) -> Option<&TextPosition> {
        match self.kind() {
            ErrorKind::Parse(fault) => Some(fault.position()),
            _ => self.0.position.as_ref(),
        }
    }

    /// The name of the function or other global that has the fault. It is empty if that has none.
    pub fn symbol(&self) -> Option<&[u8]> {
        self.0.symbol.as_deref()
    }

    /// The instruction or block that has the fault. An instruction that the builder refused was
    /// never made, so there is none.
    pub fn value(&self) -> Option<Value> {
        self.0.value
    }

    /// The metadata node that has the fault, if verifying a module found it.
    pub fn node(&self) -> Option<Metadata> {
        self.0.node
    }

    /// The argument of the pass that was running, such as `verify`.
    pub fn pass(&self) -> Option<&str> {
        self.0.pass.as_deref()
    }

    /// Places the fault in a text.
    #[cold]
    pub(crate) fn in_text(mut self, position: impl FnOnce() -> TextPosition) -> Self {
        if self.position().is_none() {
            self.0.position = Some(position());
        }
        self
    }

    /// Places the fault in a symbol that the message already names, or need not.
    #[cold]
    pub(crate) fn of_symbol(mut self, name: &[u8]) -> Self {
        self.0.symbol.get_or_insert_with(|| name.into());
        self
    }

    /// Places the fault in a symbol that the message does not name.
    #[cold]
    pub(crate) fn in_symbol(mut self, name: &[u8]) -> Self {
        self.0.spelled_place.get_or_insert_with(|| format!("in {}", symbol_label(name)));
        self.of_symbol(name)
    }

    /// Places the fault in `node`, which `description` names.
    #[cold]
    pub(crate) fn in_node(mut self, description: &str, node: Metadata) -> Self {
        self.0.spelled_place.get_or_insert_with(|| format!("in {description}"));
        self.0.node.get_or_insert(node);
        self
    }

    /// Places the fault in the body of `function`, at what `place` describes.
    #[cold]
    pub(crate) fn in_body(mut self, function: &[u8], place: &str, value: Option<Value>) -> Self {
        if self.0.spelled_place.is_none() {
            self.0.spelled_place = Some(format!("in {}, {place}", function_label(function)));
            (self.0.symbol, self.0.value) = (Some(function.into()), value);
        }
        self
    }

    #[cold]
    pub(crate) fn in_pass(mut self, argument: &str) -> Self {
        self.0.pass.get_or_insert_with(|| argument.into());
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    #[inline(never)]
    fn from(kind: ErrorKind) -> Self {
        let (position, symbol, value, node, spelled_place, pass) = Default::default();
        Self(Box::new(Parts { kind, position, symbol, value, node, spelled_place, pass }))
    }
}

#[doc(hidden)]
impl From<Full> for Error {
    #[cold]
    fn from(full: Full) -> Self {
        match full {
            Full::NodeTooLarge => ErrorKind::NodeTooLarge.into(),
            Full::Exhausted => ErrorKind::ContextFull.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parts { kind, position, spelled_place, .. } = &*self.0;
        let message = fmt::from_fn(|f| match spelled_place {
            Some(place) => write!(f, "{place}: {kind}"),
            None => kind.fmt(f),
        });
        match position {
            Some(position) => position.show(f, &text::printable(message.to_string().as_bytes())),
            None => message.fmt(f),
        }
    }
}

/// Shows the message, since `unwrap` and `main` print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// If the message puts a place before the cause, the source is the [`ErrorKind`]. Otherwise it is
/// what lies under that, such as an [`std::io::Error`].
impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        let Parts { kind, position, spelled_place, .. } = &*self.0;
        if position.is_some() || spelled_place.is_some() { Some(kind) } else { kind.source() }
    }
}

/// What an error calls the symbol `name`.
pub(crate) fn symbol_label(name: &[u8]) -> String {
    if name.is_empty() { "an unnamed global".into() } else { name_for_message("@", name) }
}

/// What an error calls the function `name`.
pub(crate) fn function_label(name: &[u8]) -> String {
    if name.is_empty() { "a function with no name".into() } else { name_for_message("@", name) }
}

/// Refuses a number outside `range`.
#[inline]
pub(crate) fn check_range(
    what: &'static str,
    value: impl Into<u64>,
    range: std::ops::RangeInclusive<u64>,
) -> Result<()> {
    let value = value.into();
    if range.contains(&value) {
        return Ok(());
    }
    Err(ErrorKind::OutOfRange { what, value, min: *range.start(), max: *range.end() }.into())
}
