//! How LLVM's text spells names and strings. The result is printable ASCII, whatever the input.

/// Appends `bytes` as they stand between quotes.
pub(crate) fn write_escaped(out: &mut Vec<u8>, bytes: &[u8]) {
    let needs_escape = |byte: &u8| !matches!(byte, b' '..=b'~') | matches!(byte, b'"' | b'\\');
    // With no early exit this vectorises, and most strings need no escape.
    if !bytes.iter().fold(false, |found, byte| found | needs_escape(byte)) {
        return out.extend_from_slice(bytes);
    }
    for &byte in bytes {
        match byte {
            b'\\' => out.extend_from_slice(b"\\\\"),
            _ if needs_escape(&byte) => write_hex_escape(out, byte),
            _ => out.push(byte),
        }
    }
}

/// Appends `\XX`.
pub(crate) fn write_hex_escape(out: &mut Vec<u8>, byte: u8) {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    out.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)]);
}

pub(crate) fn write_quoted(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    write_escaped(out, bytes);
    out.push(b'"');
}

/// Appends the name that follows a sigil, in quotes if it needs them.
pub(crate) fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() | matches!(byte, b'-' | b'.' | b'_');
    if name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().fold(true, |all, byte| all & is_plain(byte))
    {
        out.extend_from_slice(name);
    } else {
        write_quoted(out, name);
    }
}

/// How much of a name or a type an error message shows.
pub(crate) const CLIPPED_LENGTH: usize = 200;

/// A sigil and a name, for an error message.
pub(crate) fn name_for_message(sigil: &str, name: &[u8]) -> String {
    let mut out = sigil.as_bytes().to_vec();
    write_name(&mut out, &name[..name.len().min(CLIPPED_LENGTH)]);
    clipped(out)
}

/// Escaped text, cut short for an error message.
pub(crate) fn clipped(mut text: Vec<u8>) -> String {
    if text.len() > CLIPPED_LENGTH {
        text.truncate(CLIPPED_LENGTH);
        text.extend_from_slice(b"...");
    }
    String::from_utf8_lossy(&text).into_owned()
}
