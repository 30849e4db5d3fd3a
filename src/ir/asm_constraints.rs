//! The constraint string of inline assembly: its syntax, and the order of its parts.
//!
//! Only the target knows what a code such as `r` means, so codes are skipped, not checked.

use hashbrown::HashMap;

/// What one comma-separated constraint stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy)]
pub(crate) struct Constraint {
    pub role: Role,
    /// The value is in memory, and an argument points to it.
    pub is_indirect: bool,
    alternatives: usize,
}

impl Constraint {
    pub(crate) fn is_label(&self) -> bool {
        self.role == Role::Label
    }

    pub fn is_result(&self) -> bool {
        self.role == Role::Output && !self.is_indirect
    }

    pub fn is_argument(&self) -> bool {
        self.role == Role::Input || (self.role == Role::Output && self.is_indirect)
    }
}

/// The index of the faulty constraint, and what is wrong with it.
pub(crate) type Fault = (usize, &'static str);

/// For an output and one of its alternatives (`None` outside alternatives), the input tied to it.
type Ties = HashMap<(usize, Option<usize>), usize, ahash::RandomState>;

pub(crate) fn parse_constraints(text: &[u8]) -> Result<Vec<Constraint>, Fault> {
    let mut constraints = Vec::new();
    if text.is_empty() {
        return Ok(constraints);
    }
    let mut ties = Ties::default();
    let (mut past_outputs, mut in_clobbers) = (false, false);
    for (index, part) in text.split(|&byte| byte == b',').enumerate() {
        let constraint =
            parse_one(part, &constraints, &mut ties).map_err(|reason| (index, reason))?;
        match constraint.role {
            Role::Output if past_outputs => return Err((index, "outputs must come first")),
            Role::Input | Role::Label if in_clobbers => {
                return Err((index, "clobbers must come last"));
            }
            role => {
                past_outputs |= role != Role::Output;
                in_clobbers |= role == Role::Clobber;
            }
        }
        constraints.push(constraint);
    }
    Ok(constraints)
}

fn parse_one(
    text: &[u8],
    earlier: &[Constraint],
    ties: &mut Ties,
) -> Result<Constraint, &'static str> {
    let (role, rest) = match text {
        [b'~', rest @ ..] if rest.starts_with(b"{") => (Role::Clobber, rest),
        [b'~', ..] => return Err("a clobber is written `~{name}`"),
        [b'=', rest @ ..] => (Role::Output, rest),
        [b'!', rest @ ..] => (Role::Label, rest),
        _ => (Role::Input, text),
    };
    let is_indirect = rest.starts_with(b"*");
    let rest = &rest[usize::from(is_indirect)..];
    let (modifiers, mut codes) =
        rest.split_at(rest.iter().take_while(|byte| b"&%#*".contains(byte)).count());
    match modifiers {
        b"" | b"%" => {}
        b"&" | b"&%" | b"%&" if role == Role::Output => {}
        _ => return Err("the modifiers are one `%` and, on an output, one `&`"),
    }
    if codes.is_empty() {
        return Err("it has no code");
    }

    let alternatives = 1 + memchr::memchr_iter(b'|', text).count();
    let mut alternative = 0;
    while let [first, after @ ..] = codes {
        let length = match (first, after) {
            (b'{', _) => 1 + memchr::memchr(b'}', codes).ok_or("`{` is not closed")?,
            (b'^', _) => 3,
            (b'@', [count @ b'1'..=b'9', ..]) => 2 + usize::from(count - b'0'),
            (b'@', _) => return Err("`@` needs the length of the code that follows"),
            (b'0'..=b'9', _) => {
                let digits =
                    &codes[..codes.iter().take_while(|byte| byte.is_ascii_digit()).count()];
                let output = digits.iter().fold(0usize, |sum, digit| {
                    sum.saturating_mul(10).saturating_add((digit - b'0').into())
                });
                let tied = earlier
                    .get(output)
                    .filter(|tied| tied.role == Role::Output && role == Role::Input);
                let tied = tied.ok_or("a number ties an input to an earlier output")?;
                let choice = (alternatives > 1).then_some(alternative);
                if choice.is_some() && (tied.alternatives == 1 || alternative >= tied.alternatives)
                {
                    return Err("the output that it is tied to lacks this alternative");
                }
                let previous = ties.insert((output, choice), earlier.len());
                if previous.is_some_and(|input| input != earlier.len() || choice.is_some()) {
                    return Err("that output is already tied to an input");
                }
                digits.len()
            }
            _ => {
                alternative += usize::from(*first == b'|');
                1
            }
        };
        codes = codes.get(length..).ok_or("a code of several letters is cut short")?;
    }
    Ok(Constraint { role, is_indirect, alternatives })
}
