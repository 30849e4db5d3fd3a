//! How LLVM's text spells names and strings. The result is printable ASCII, whatever the input.

/// How many bytes at the start of `bytes` are plain. `is_plain` must not branch, so that the
/// compiler tests sixteen bytes at a time.
#[inline(always)]
pub(crate) fn plain_run(bytes: &[u8], is_plain: impl Fn(u8) -> bool) -> usize {
    let mut rest = bytes;
    while let Some((chunk, after)) = rest.split_first_chunk::<16>() {
        let mut stops = [0u8; 16];
        for (stop, byte) in stops.iter_mut().zip(chunk) {
            *stop = if is_plain(*byte) { 0 } else { 0xFF };
        }
        match u128::from_le_bytes(stops) {
            0 => rest = after,
            stops => return bytes.len() - rest.len() + stops.trailing_zeros() as usize / 8,
        }
    }
    bytes.len() - rest.len() + rest.iter().take_while(|byte| is_plain(**byte)).count()
}

/// Whether a name may hold this byte and still be printed without quotes.
#[inline(always)]
pub(crate) const fn is_bare_name_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26)
        | (byte.wrapping_sub(b'0') < 10)
        | (byte.wrapping_sub(b'-') < 2)
        | (byte == b'_')
}

#[inline(always)]
const fn needs_no_escape(byte: u8) -> bool {
    (byte.wrapping_sub(b' ') < 95) & (byte != b'"') & (byte != b'\\')
}

/// As `all`, sixteen or four bytes at a time. The last chunk overlaps, so no byte is left over.
#[inline(always)]
fn are_all(bytes: &[u8], test: impl Fn(u8) -> bool + Copy) -> bool {
    #[inline(always)]
    fn by_chunks<const N: usize>(bytes: &[u8], test: impl Fn(u8) -> bool) -> Option<bool> {
        let passes = |chunk: &[u8; N]| chunk.iter().fold(true, |all, byte| all & test(*byte));
        Some(passes(bytes.last_chunk()?) && bytes.as_chunks().0.iter().all(passes))
    }
    by_chunks::<16>(bytes, test)
        .or_else(|| by_chunks::<4>(bytes, test))
        .unwrap_or_else(|| bytes.iter().all(|byte| test(*byte)))
}

/// Appends `bytes` as they stand between quotes.
pub(crate) fn write_escaped(out: &mut Vec<u8>, bytes: &[u8]) {
    /// Each byte's spelling, and its length in the last place.
    static SPELLINGS: [[u8; 4]; 256] = {
        let mut spellings = [[0; 4]; 256];
        let mut index = 0;
        while index < spellings.len() {
            spellings[index] = match (index as u8, hex_escape(index as u8)) {
                (b'\\', _) => [b'\\', b'\\', 0, 2],
                (byte, _) if needs_no_escape(byte) => [byte, 0, 0, 1],
                (_, [slash, high, low]) => [slash, high, low, 3],
            };
            index += 1;
        }
        spellings
    };

    if are_all(bytes, needs_no_escape) {
        return out.extend_from_slice(bytes);
    }
    // A chunk's text is shorter than 256 bytes, so a `u8` indexes it with no check of bounds.
    let mut text = [0; 256 + 4];
    for chunk in bytes.chunks(80) {
        let mut end = 0u8;
        for byte in chunk {
            let spelling = &SPELLINGS[usize::from(*byte)];
            text[end.into()..][..4].copy_from_slice(spelling);
            end += spelling[3];
        }
        out.extend_from_slice(&text[..end.into()]);
    }
}

const fn hex_escape(byte: u8) -> [u8; 3] {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    [b'\\', DIGITS[byte as usize >> 4], DIGITS[byte as usize & 15]]
}

/// Appends `\XX`.
pub(crate) fn write_hex_escape(out: &mut Vec<u8>, byte: u8) {
    out.extend_from_slice(&hex_escape(byte));
}

pub(crate) fn write_quoted(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    write_escaped(out, bytes);
    out.push(b'"');
}

/// Appends the name that follows a sigil, in quotes if it needs them.
pub(crate) fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && are_all(name, is_bare_name_byte)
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
