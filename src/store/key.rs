//! Borrowed keys. A key is hashed and compared where it lies, and copied only when it is new.
//!
//! A node that is patched or moved is hashed again, so it is a key too, and hashes as its own did.

use std::convert::Infallible;
use std::hash::{BuildHasher, Hasher};
use std::mem::MaybeUninit;

use ahash::RandomState;

use super::Id;
use super::node::{Class, Header, RawNode};

/// From this many words on, a node's hash is a sum, which one changed operand can update.
pub(super) const WIDE: usize = 64;

/// The bits in which the hashes of grouped neighbours differ: a few low ones, and some high.
const NEIGHBOUR_SPREAD: Hash = 0x01F0_00FF;

pub(crate) type Hash = u32;

/// What a map holds for a node.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) hash: Hash,
    pub(super) id: Id,
}

impl Entry {
    #[inline(always)]
    pub(super) fn pack(self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.id.word())
    }

    #[inline(always)]
    pub(super) fn unpack(bits: u64) -> Self {
        Self { hash: (bits >> 32) as Hash, id: Id::from_word(bits as u32) }
    }
}

/// What the hashes of one store depend on.
#[derive(Clone)]
pub(crate) struct Seed {
    state: RandomState,
    nearby_bits: u32,
}

impl Seed {
    pub(super) fn new(nearby_bits: u32) -> Self {
        // Loom replays each execution, and must meet the same buckets every time.
        let state =
            if cfg!(loom) { RandomState::with_seeds(1, 2, 3, 4) } else { RandomState::new() };
        Self { state, nearby_bits }
    }
}

/// What a node is made from.
///
/// # Safety
/// `length` is at least 1 and always the same, and `write` initialises the `length - 1` words that it
/// is given.
pub(crate) unsafe trait Key: Copy {
    fn class(self) -> Class;
    /// The node's size in words, with its header.
    fn length(self) -> usize;
    fn hash(self, seed: &Seed) -> Hash;
    fn matches(self, node: RawNode<'_>) -> bool;
    /// Writes the words after the header.
    fn write(self, words: &mut [MaybeUninit<u32>]);
    /// A copy made field by field, to pass to a call that is not inlined. Passing the key itself
    /// would keep it in memory, and hide its constants, on the quick path too.
    fn spilled(self) -> Self;

    #[inline(always)]
    fn header(self) -> Header {
        self.class().header(self.length())
    }
}

/// Anything that is stored as one word.
pub(crate) trait Word: Copy {
    fn to_word(self) -> u32;

    /// Reads this word alone. A key was often just stored word by word, and a wider load of it would
    /// wait until every earlier instruction, cache misses included, has finished.
    #[inline(always)]
    fn load(&self) -> u32 {
        self.to_word()
    }
}

impl Word for u32 {
    #[inline(always)]
    fn to_word(self) -> u32 {
        self
    }

    #[inline(always)]
    fn load(&self) -> u32 {
        // SAFETY: the pointer comes from a reference.
        unsafe { std::ptr::read_volatile(self) }
    }
}

/// The tail of a key that has none. Its type says so, so no call has to look.
pub(crate) const NO_TAIL: &[Infallible] = &[];

impl Word for Infallible {
    fn to_word(self) -> u32 {
        match self {}
    }
}

/// A node of words: `head`, then `tail`. Where the two divide makes no difference.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a, const N: usize, W> {
    pub(crate) class: Class,
    pub(crate) head: [u32; N],
    pub(crate) tail: &'a [W],
}

impl<'a, const N: usize, W: Word> Words<'a, N, W> {
    #[inline(always)]
    fn tail(&self) -> &'a [W] {
        if size_of::<W>() == 0 { &[] } else { self.tail }
    }

    #[inline(always)]
    fn word_at(&self, index: usize) -> u32 {
        match self.head.get(index) {
            Some(word) => *word,
            None => self.tail().get(index - N).map_or(0, W::load),
        }
    }
}

// SAFETY: `write` covers the head and the tail, which `length` counts with the header.
unsafe impl<const N: usize, W: Word> Key for Words<'_, N, W> {
    #[inline(always)]
    fn class(self) -> Class {
        self.class
    }

    #[inline(always)]
    fn length(self) -> usize {
        1 + N + self.tail().len()
    }

    #[inline(always)]
    fn hash(self, seed: &Seed) -> Hash {
        hash_words(seed, self.class, N + self.tail().len(), |index| self.word_at(index))
    }

    #[inline(always)]
    fn matches(self, node: RawNode<'_>) -> bool {
        let words = node.words();
        node.header.class().identity(false) == self.class.identity(false)
            && words.len() == N + self.tail().len()
            && (0..N).all(|index| words[index] == self.head[index])
            && words[N..].iter().zip(self.tail()).all(|(stored, word)| *stored == word.load())
    }

    #[inline(always)]
    fn write(self, words: &mut [MaybeUninit<u32>]) {
        // Volatile, so that the key is not read with wider loads: see `Word::load`.
        // SAFETY: the pointer comes from a reference.
        let put =
            |slot: &mut MaybeUninit<u32>, word| unsafe { slot.as_mut_ptr().write_volatile(word) };
        let (fixed, rest) = words.split_at_mut(N);
        (0..N).for_each(|index| put(&mut fixed[index], self.head[index]));
        rest.iter_mut().zip(self.tail()).for_each(|(slot, word)| put(slot, word.to_word()));
    }

    #[inline(always)]
    fn spilled(self) -> Self {
        Self { head: std::array::from_fn(|index| self.head[index]), ..self }
    }
}

/// A node of bytes, after at most one word.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a, const N: usize> {
    pub(crate) class: Class,
    pub(crate) prefix: [u32; N],
    pub(crate) bytes: &'a [u8],
}

// SAFETY: `write` covers the prefix and the bytes, and zeroes the last word's padding.
unsafe impl<const N: usize> Key for Bytes<'_, N> {
    #[inline(always)]
    fn class(self) -> Class {
        const { assert!(N <= 1) };
        self.class.holding_bytes(N, self.bytes.len())
    }

    #[inline(always)]
    fn length(self) -> usize {
        1 + N + self.bytes.len().div_ceil(4)
    }

    #[inline(always)]
    fn hash(self, seed: &Seed) -> Hash {
        hash_bytes(seed, &self.prefix, self.bytes)
    }

    #[inline(always)]
    fn matches(self, node: RawNode<'_>) -> bool {
        let words = node.words();
        node.header.class().identity(true) == self.class().identity(true)
            && 1 + words.len() == self.length()
            && (0..N).all(|index| words[index] == self.prefix[index])
            && same_bytes(&bytemuck::cast_slice(&words[N..])[..self.bytes.len()], self.bytes)
    }

    #[inline(always)]
    fn write(self, words: &mut [MaybeUninit<u32>]) {
        let words = &mut words[..self.length() - 1];
        if let Some(last) = words.last_mut() {
            last.write(0);
        }
        (0..N).for_each(|index| _ = words[index].write(self.prefix[index]));
        let room = words[N..].as_mut_ptr().cast::<u8>();
        // SAFETY: `length` leaves room for the bytes, and a `&mut` overlaps nothing.
        unsafe { room.copy_from_nonoverlapping(self.bytes.as_ptr(), self.bytes.len()) };
    }

    #[inline(always)]
    fn spilled(self) -> Self {
        Self { prefix: std::array::from_fn(|index| self.prefix[index]), ..self }
    }
}

// SAFETY: `write` copies all the words, which `length` counts with the header.
unsafe impl Key for RawNode<'_> {
    fn class(self) -> Class {
        self.header.class()
    }

    fn length(self) -> usize {
        1 + self.words.len()
    }

    #[inline]
    fn hash(self, seed: &Seed) -> Hash {
        if self.holds_bytes() {
            hash_bytes(seed, self.prefix(), self.bytes())
        } else {
            hash_words(seed, self.class(), self.words.len(), |index| self.word_at(index))
        }
    }

    fn matches(self, node: RawNode<'_>) -> bool {
        let holds_bytes = self.holds_bytes();
        node.header.class().identity(holds_bytes) == self.class().identity(holds_bytes)
            && node.words == self.words
    }

    #[inline]
    fn write(self, words: &mut [MaybeUninit<u32>]) {
        words.write_copy_of_slice(self.words);
    }

    fn spilled(self) -> Self {
        self
    }
}

/// Compares slices. Most are short, and a call to `memcmp` costs more than they do.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    match b.len() {
        _ if a.len() != b.len() => false,
        16..=32 => same_ends::<16>(a, b),
        8..16 => same_ends::<8>(a, b),
        4..8 => same_ends::<4>(a, b),
        _ => a == b,
    }
}

/// The term of a wide node's hash that covers word `index`.
pub(super) fn hash_term(seed: &Seed, node: RawNode<'_>, index: usize) -> Hash {
    term(seed, index - index % 3, &|index| node.word_at(index))
}

/// Spreads a number that nobody outside can choose.
#[inline(always)]
pub(super) fn scatter(number: u32) -> u64 {
    let product = u64::from(number).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ product >> 32
}

#[inline(always)]
fn hash_bytes(seed: &Seed, prefix: &[u32], bytes: &[u8]) -> Hash {
    let mut hasher = seed.state.build_hasher();
    match (bytes.first_chunk(), bytes.last_chunk()) {
        // ahash would make a call for these.
        (Some(first), Some(last)) if bytes.len() <= 32 => {
            hasher.write_u128(u128::from_ne_bytes(*first));
            hasher.write_u128(u128::from_ne_bytes(*last) ^ bytes.len() as u128);
        }
        _ => hasher.write(bytes),
    }
    if let [word] = prefix {
        hasher.write_u32(*word);
    }
    hasher.finish() as Hash
}

/// `word` gives zero past `count`.
#[inline(always)]
fn hash_words(seed: &Seed, class: Class, count: usize, word: impl Fn(usize) -> u32) -> Hash {
    if count >= WIDE {
        let terms = (0..count).step_by(3).map(|start| term(seed, start, &word));
        return terms.fold(0, Hash::wrapping_add);
    }
    let mut hasher = seed.state.build_hasher();
    let nearby = if class.is_grouped() { word(1) & seed.nearby_bits } else { 0 };
    hasher.write_u128(pack(
        class.identity(false) | (count as u32) << 24,
        word(0),
        word(1) ^ nearby,
        word(2),
    ));
    let mut at = 3;
    while at < count {
        // The last four overlap those before them, so that none lies past the end.
        let from = at.min(count - 4);
        hasher.write_u128(pack(word(from), word(from + 1), word(from + 2), word(from + 3)));
        at += 4;
    }
    hasher.finish() as Hash ^ scatter(nearby) as Hash & NEIGHBOUR_SPREAD
}

#[inline(always)]
fn term(seed: &Seed, start: usize, word: &impl Fn(usize) -> u32) -> Hash {
    let mut hasher = seed.state.build_hasher();
    hasher.write_u128(pack(start as u32, word(start), word(start + 1), word(start + 2)));
    hasher.finish() as Hash
}

#[inline(always)]
fn pack(a: u32, b: u32, c: u32, d: u32) -> u128 {
    u128::from(a) | u128::from(b) << 32 | u128::from(c) << 64 | u128::from(d) << 96
}
