//! Packs numbers into bytes, low bit first.

/// The most bits that one [`Bits::fixed`] takes.
pub(super) const MAX_PUT: u32 = 56;

/// How much room is zeroed at a time. Memory past it stays untouched.
const GROWTH: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Bits {
    /// Longer than what is written.
    bytes: Vec<u8>,
    /// How many bytes are complete.
    length: usize,
    /// The bits of the byte that is not, and how many they are.
    partial: u64,
    partial_width: u32,
}

impl Bits {
    /// `value` fits `width`, which is at most [`MAX_PUT`].
    #[inline(always)]
    pub(super) fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= MAX_PUT && value >> width == 0);
        let bits = self.partial | value << self.partial_width;
        let (length, width) = (self.length, self.partial_width + width);
        // Storing eight bytes every time avoids a branch that no processor can predict.
        match self.bytes.get_mut(length..length.wrapping_add(8)) {
            Some(room) => room.copy_from_slice(&bits.to_le_bytes()),
            None => self.grow_and_store(bits),
        }
        self.length = length + (width / 8) as usize;
        self.partial = bits >> (width & !7);
        self.partial_width = width % 8;
    }

    #[cold]
    fn grow_and_store(&mut self, bits: u64) {
        self.bytes.resize(self.length + 8 + (self.length + 64).min(GROWTH), 0);
        self.bytes[self.length..][..8].copy_from_slice(&bits.to_le_bytes());
    }

    /// Writes `value` in chunks of `width` bits, each but the last with its top bit set.
    #[inline(always)]
    pub(super) fn variable(&mut self, value: u64, width: u32) {
        if value >> (width - 1) == 0 {
            self.fixed(value, width);
        } else {
            self.chunks(value, width);
        }
    }

    #[inline(never)]
    fn chunks(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        let (mut bits, mut used) = (0, 0);
        while value >= more {
            bits |= (value & (more - 1) | more) << used;
            value >>= width - 1;
            used += width;
            if used + width > MAX_PUT {
                self.fixed(bits, used);
                (bits, used) = (0, 0);
            }
        }
        self.fixed(bits | value << used, used + width);
    }

    /// Pads to a whole 32-bit word.
    #[inline]
    pub(super) fn align(&mut self) {
        let used = (self.length % 4) as u32 * 8 + self.partial_width;
        self.fixed(0, used.wrapping_neg() % 32);
    }

    /// Adds bytes after a whole number of them.
    pub(super) fn append(&mut self, bytes: &[u8]) {
        debug_assert_eq!(self.partial_width, 0);
        self.bytes.truncate(self.length);
        self.bytes.extend_from_slice(bytes);
        self.length += bytes.len();
    }

    pub(super) fn truncate(&mut self, length: usize) {
        debug_assert_eq!(self.partial_width, 0);
        self.length = length;
    }

    /// The complete bytes.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub(super) fn overwrite(&mut self, at: usize, word: u32) {
        self.bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
    }
}
