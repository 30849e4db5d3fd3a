//! The rules that a data layout string states, and its parser, which accepts what LLVM 22 accepts.

use std::collections::BTreeMap;

use crate::limits::MAX_ADDRESS_SPACE;

/// In bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Alignment {
    pub abi: u64,
    pub preferred: u64,
}

impl Alignment {
    pub const fn both(bytes: u64) -> Self {
        Self { abi: bytes, preferred: bytes }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct PointerRule {
    pub bits: u32,
    pub index_bits: u32,
    pub alignment: Alignment,
}

#[derive(PartialEq)]
pub(super) struct Rules {
    pub big_endian: bool,
    pub alloca_address_space: u32,
    pub program_address_space: u32,
    pub globals_address_space: u32,
    pub address_space_names: BTreeMap<String, u32>,
    pub aggregate: Alignment,
    default_pointer: PointerRule,
    /// By address space.
    other_pointers: BTreeMap<u32, PointerRule>,
    /// This and the next two are keyed by size in bits.
    integers: BTreeMap<u64, Alignment>,
    floats: BTreeMap<u64, Alignment>,
    vectors: BTreeMap<u64, Alignment>,
}

type Parsed<T> = Result<T, &'static str>;

impl Default for Rules {
    fn default() -> Self {
        let natural = |bits: u64| (bits, Alignment::both(bits / 8));
        Self {
            big_endian: false,
            alloca_address_space: 0,
            program_address_space: 0,
            globals_address_space: 0,
            address_space_names: BTreeMap::new(),
            aggregate: Alignment { abi: 1, preferred: 8 },
            default_pointer: PointerRule {
                bits: 64,
                index_bits: 64,
                alignment: Alignment::both(8),
            },
            other_pointers: BTreeMap::new(),
            integers: [
                natural(8),
                natural(16),
                natural(32),
                (64, Alignment { abi: 4, preferred: 8 }),
            ]
            .into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
        }
    }
}

impl Rules {
    /// About the bytes that the rules hold, their own included.
    pub fn heap_bytes(&self) -> usize {
        fn of_tree<K, V>(tree: &BTreeMap<K, V>) -> usize {
            const ENTRIES_PER_NODE: usize = 11;
            tree.len().next_multiple_of(ENTRIES_PER_NODE) * size_of::<(K, V)>()
        }
        let alignments = [&self.integers, &self.floats, &self.vectors].map(of_tree);
        size_of::<Self>() + of_tree(&self.other_pointers) + alignments.iter().sum::<usize>()
    }

    pub fn pointer(&self, address_space: u32) -> PointerRule {
        *self.other_pointers.get(&address_space).unwrap_or(&self.default_pointer)
    }

    /// An integer takes the rule of the next stated width, or of the widest.
    pub fn integer_alignment(&self, bits: u64) -> Alignment {
        let stated = self.integers.get_key_value(&bits);
        let wider = || self.integers.range(bits..).next().or(self.integers.last_key_value());
        let rule = stated.or_else(wider);
        rule.map_or(Alignment::both(1), |(_, alignment)| *alignment)
    }

    pub fn float_alignment(&self, bits: u64) -> Alignment {
        stated_or_natural(&self.floats, bits)
    }

    pub fn vector_alignment(&self, bits: u64) -> Alignment {
        stated_or_natural(&self.vectors, bits)
    }

    /// Applies one of the specifications between the dashes, or says what is wrong with it.
    pub fn apply(&mut self, specification: &str) -> Parsed<()> {
        if let Some(spaces) = specification.strip_prefix("ni") {
            let spaces = spaces.strip_prefix(':').ok_or("expected `ni:<address space>[:...]`")?;
            return spaces.split(':').try_for_each(|space| match address_space(space)? {
                0 => Err("address space 0 cannot be non-integral"),
                _ => Ok(()),
            });
        }
        let (letter, rest) = specification.split_at_checked(1).ok_or("expected a letter")?;
        let fields: Vec<&str> = rest.splitn(6, ':').collect();
        match (letter, &fields[..]) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("e" | "E", _) => return Err("expected nothing after the letter"),
            ("i" | "f" | "v", [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let (bits, alignment) = (size(bits)?, alignments(alignment(abi)?, preferred)?);
                let rules = match letter {
                    "i" if bits == 8 && alignment.abi != 1 => {
                        return Err("`i8` must be aligned to 8 bits");
                    }
                    "i" => &mut self.integers,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                // Leaving out what goes without saying lets layouts that agree compare equal.
                if letter != "i" && alignment == natural_alignment(bits.into()) {
                    rules.remove(&bits.into());
                } else {
                    rules.insert(bits.into(), alignment);
                }
            }
            ("i" | "f" | "v", _) => {
                return Err("expected `<size>:<abi>[:<preferred>]` after the letter");
            }
            ("a", [bits, abi, preferred @ ..])
                if preferred.len() <= 1 && (bits.is_empty() || number(bits) == Some(0)) =>
            {
                let abi = if number(abi) == Some(0) { 1 } else { alignment(abi)? };
                self.aggregate = alignments(abi, preferred)?;
            }
            ("a", _) => return Err("expected `a:<abi>[:<preferred>]`"),
            ("p", [space, bits, abi, optional @ ..]) if optional.len() <= 2 => {
                let bits = size(bits)?;
                let index_bits = optional.get(1).map_or(Ok(bits), |field| size(field))?;
                if index_bits > bits {
                    return Err("the index is wider than the pointer");
                }
                let rule = PointerRule {
                    bits,
                    index_bits,
                    alignment: alignments(alignment(abi)?, optional)?,
                };
                match self.pointer_address_space(space)? {
                    0 => self.default_pointer = rule,
                    space => _ = self.other_pointers.insert(space, rule),
                }
            }
            ("p", _) => {
                return Err("expected `p[<address space>]:<size>:<abi>[:<preferred>[:<index>]]`");
            }
            ("A", _) => self.alloca_address_space = address_space(rest)?,
            ("P", _) => self.program_address_space = address_space(rest)?,
            ("G", _) => self.globals_address_space = address_space(rest)?,
            // The rest say nothing about sizes, so they are only checked.
            ("S", _) => _ = alignment(rest)?,
            ("F", _) => {
                _ = alignment(rest.strip_prefix(['i', 'n']).ok_or("expected `Fi` or `Fn`")?)?
            }
            ("n", _) => rest.split(':').try_for_each(|bits| size(bits).map(drop))?,
            ("m", ["", "e" | "l" | "o" | "m" | "x" | "w" | "a"]) | ("s", _) => {}
            ("m", _) => return Err("expected `m:` and one of e, l, o, m, x, w and a"),
            _ => return Err("no specification starts with this letter"),
        }
        Ok(())
    }

    /// Reads `[<flags>][<number>][(<name>)]`, and records the name.
    fn pointer_address_space(&mut self, field: &str) -> Parsed<u32> {
        let unflagged = field.trim_start_matches(['u', 'e']);
        let (digits, name) = unflagged
            .split_once('(')
            .map_or((unflagged, None), |(digits, name)| (digits, Some(name)));
        let space = if digits.is_empty() { 0 } else { address_space(digits)? };
        if space == 0 && unflagged.len() < field.len() {
            return Err("address space 0 takes no flags");
        }
        if let Some(name) = name {
            let name = name
                .strip_suffix(')')
                .filter(|name| !name.is_empty())
                .ok_or("expected `(<name>)`")?;
            if matches!(name, "A" | "G" | "P")
                || self.address_space_names.insert(name.into(), space).is_some()
            {
                return Err("the name of the address space is taken");
            }
        }
        Ok(space)
    }
}

fn stated_or_natural(rules: &BTreeMap<u64, Alignment>, bits: u64) -> Alignment {
    rules.get(&bits).copied().unwrap_or(natural_alignment(bits))
}

fn natural_alignment(bits: u64) -> Alignment {
    Alignment::both(bits.div_ceil(8).next_power_of_two())
}

fn number(field: &str) -> Option<u32> {
    field.parse().ok().filter(|_| !field.starts_with('+'))
}

fn address_space(field: &str) -> Parsed<u32> {
    number(field)
        .filter(|&space| space <= MAX_ADDRESS_SPACE)
        .ok_or("an address space is a number below 2^24")
}

fn size(field: &str) -> Parsed<u32> {
    number(field)
        .filter(|bits| (1..1 << 24).contains(bits))
        .ok_or("a size is a number from 1 to 2^24 - 1")
}

fn alignment(field: &str) -> Parsed<u64> {
    let bits = number(field).filter(|bits| bits.is_power_of_two() && (8..1 << 16).contains(bits));
    Ok(u64::from(bits.ok_or("an alignment is a power of two from 8 to 32768 bits")? / 8))
}

/// `following` starts with the preferred alignment, if one is stated.
fn alignments(abi: u64, following: &[&str]) -> Parsed<Alignment> {
    let preferred = following.first().map_or(Ok(abi), |field| alignment(field))?;
    if preferred < abi {
        return Err("the preferred alignment is less than the ABI alignment");
    }
    Ok(Alignment { abi, preferred })
}
