//! Finds the members of a cycle that are one node: those with the same tag and the same operands.
//!
//! One merge can make the users of the two members identical in turn. A member's hash is a sum
//! with a term per edge, and the member with fewer users gives way, so a cascade takes O(E log E).

use ahash::RandomState;
use hashbrown::HashTable;

use super::graph::Edge;
use crate::ir::tag::Tag;

pub(super) struct Member<'a> {
    pub(super) tag: Tag,
    /// Zero where an edge is.
    pub(super) words: &'a [u32],
    /// The operands that are members, by index.
    pub(super) edges: &'a [Edge],
}

/// For each member, the index of the one that stands for it.
pub(super) fn survivors(members: &[Member<'_>]) -> Vec<usize> {
    let seed = RandomState::new();
    let hash_of = |member: &Member<'_>| {
        let terms =
            member.edges.iter().map(|edge| term(&seed, edge.position, edge.target as usize));
        terms.fold(seed.hash_one((member.tag as u8, member.words)), u64::wrapping_add)
    };
    let mut merger = Merger {
        members,
        hashes: members.iter().map(hash_of).collect(),
        seed,
        successors: (0..members.len()).collect(),
        settled: HashTable::with_capacity(members.len()),
        unsettled: (0..members.len()).collect(),
        users: Vec::new(),
    };
    while let Some(member) = merger.unsettled.pop() {
        merger.settle(member);
    }
    (0..members.len()).map(|member| merger.survivor(member)).collect()
}

struct Merger<'a> {
    members: &'a [Member<'a>],
    hashes: Vec<u64>,
    seed: RandomState,
    /// What each member was merged into, or else itself.
    successors: Vec<usize>,
    /// A surviving member is either here, under its present hash, or in `unsettled`.
    settled: HashTable<usize>,
    unsettled: Vec<usize>,
    /// Each member's users, with the position of the use. Most cycles never need them.
    users: Vec<Vec<(usize, u32)>>,
}

impl Merger<'_> {
    fn settle(&mut self, member: usize) {
        let hash = self.hashes[member];
        let is_twin =
            |other: &usize| self.hashes[*other] == hash && self.are_identical(member, *other);
        match self.settled.find(hash, is_twin) {
            Some(&twin) => self.merge(member, twin),
            None => drop(self.settled.insert_unique(hash, member, |other| self.hashes[*other])),
        }
    }

    fn are_identical(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.members[a], &self.members[b]);
        let resolve = |edge: &Edge| (edge.position, self.survivor(edge.target as usize));
        a.tag == b.tag
            && a.words == b.words
            && a.edges.iter().map(resolve).eq(b.edges.iter().map(resolve))
    }

    fn merge(&mut self, member: usize, twin: usize) {
        if self.users.is_empty() {
            self.list_users();
        }
        self.unsettle(twin);
        let (winner, loser) = match self.users[twin].len() >= self.users[member].len() {
            true => (twin, member),
            false => (member, twin),
        };
        self.unsettled.push(winner);
        self.successors[loser] = winner;
        for (user, position) in std::mem::take(&mut self.users[loser]) {
            if self.unsettle(user) {
                self.unsettled.push(user);
            }
            let change =
                term(&self.seed, position, winner).wrapping_sub(term(&self.seed, position, loser));
            self.hashes[user] = self.hashes[user].wrapping_add(change);
            self.users[winner].push((user, position));
        }
    }

    /// Whether the member was settled.
    fn unsettle(&mut self, member: usize) -> bool {
        let entry = self.settled.find_entry(self.hashes[member], |other| *other == member);
        entry.map(|entry| entry.remove()).is_ok()
    }

    fn list_users(&mut self) {
        self.users.resize(self.members.len(), Vec::new());
        for (user, member) in self.members.iter().enumerate() {
            for edge in member.edges {
                self.users[edge.target as usize].push((user, edge.position));
            }
        }
    }

    /// The number of users at least doubles at each step, so there are few steps.
    fn survivor(&self, mut member: usize) -> usize {
        while self.successors[member] != member {
            member = self.successors[member];
        }
        member
    }
}

fn term(seed: &RandomState, position: u32, target: usize) -> u64 {
    seed.hash_one((position, target as u32))
}
