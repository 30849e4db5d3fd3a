//! Why a number cannot be read. The reader adds the location.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum LiteralError {
    #[error("expected an integer literal")]
    NotAnInteger,
    #[error("expected a floating-point literal, such as `1.0`, `2.5e-3` or `0x3FF0000000000000`")]
    NotAFloat,
    #[error("the literal has more than {limit} digits")]
    TooManyDigits { limit: usize },
    #[error("the literal has more bits than its floating-point format")]
    TooManyBits,
    #[error(
        "the type cannot hold this value exactly; write the nearest value that it holds, in hexadecimal"
    )]
    Inexact,
    #[error("a literal of this type is written in hexadecimal, starting with `{prefix}`")]
    WrongPrefix { prefix: &'static str },
}
