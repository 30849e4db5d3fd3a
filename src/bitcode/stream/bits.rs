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

    #[inline(never)]
    fn spill(&mut self, value: u64, width: u32) {
        self.fixed(value, width);
    }

    #[cold]
    fn grow_and_store(&mut self, bits: u64) {
        self.bytes.resize(self.length + 8 + (self.length + 64).min(GROWTH), 0);
        self.bytes[self.length..][..8].copy_from_slice(&bits.to_le_bytes());
    }

    /// As [`Run::variable`].
    #[inline(always)]
    pub(super) fn variable(&mut self, value: u64, width: u32) {
        let mut run = self.run(0, 0);
        run.variable(value, width);
        run.finish();
    }

    /// Starts a run with a number of `width` bits.
    #[inline(always)]
    pub(super) fn run(&mut self, bits: u64, width: u32) -> Run<'_> {
        Run { out: self, bits, width }
    }

    /// Adds a long number to the `used` bits of a run, and returns those that are not yet written.
    #[inline(never)]
    fn chunks(&mut self, mut bits: u64, mut used: u32, mut value: u64, width: u32) -> (u64, u32) {
        let more = 1 << (width - 1);
        loop {
            if used + width > MAX_PUT {
                self.fixed(bits, used);
                (bits, used) = (0, 0);
            }
            if value < more {
                return (bits | value << used, used + width);
            }
            bits |= (value & (more - 1) | more) << used;
            value >>= width - 1;
            used += width;
        }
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

/// Gathers neighbouring numbers in a register, so that a short record takes one store.
#[must_use]
pub(super) struct Run<'a> {
    out: &'a mut Bits,
    bits: u64,
    width: u32,
}

impl Run<'_> {
    /// As [`Bits::fixed`].
    #[inline(always)]
    pub(super) fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= MAX_PUT && value >> width == 0);
        if self.width + width > MAX_PUT {
            self.out.spill(self.bits, self.width);
            (self.bits, self.width) = (0, 0);
        }
        self.bits |= value << self.width;
        self.width += width;
    }

    /// Adds `value` in chunks of `width` bits, each but the last with its top bit set.
    #[inline(always)]
    pub(super) fn variable(&mut self, value: u64, width: u32) {
        let more = 1 << (width - 1);
        if value < more * more {
            // Whether a second chunk is needed is as good as random, so it is not a branch.
            let (high, is_long) = (value & !(more - 1), value >= more);
            self.fixed((value + high) | (more * u64::from(is_long)), width << u32::from(is_long));
        } else {
            (self.bits, self.width) = self.out.chunks(self.bits, self.width, value, width);
        }
    }

    #[inline(always)]
    pub(super) fn finish(self) {
        self.out.fixed(self.bits, self.width);
    }
}
