//! Who owns a store, and who may come in. One lock guards it all, and no request for a node takes it.
//!
//! Only an owner can make another, unless there is a shared handle, through which anybody can enter.
//! So the only owner is sure to stay alone if there is no such handle, or if the door is closed.

use std::time::{Duration, Instant};

use super::maps::SharedMaps;
use super::owner::Desk;
use crate::sync::{Condvar, Mutex, MutexGuard, ThreadId, current_thread_id};

#[derive(Default)]
pub(super) struct Gate {
    roll: Mutex<Roll>,
    /// Told when the door opens, and when the last owner leaves while it is closing.
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct Roll {
    pub(super) owners: usize,
    pub(super) shared_handles: usize,
    door: Door,
    /// Those who wait to enter. They count as owners from the moment the door opens, so that
    /// closing it again at once cannot keep them out.
    held_up: usize,
    openings: u64,
    /// What departed owners left for the next, so that entering in a loop takes no more memory.
    pub(super) parked: Vec<Desk>,
    /// For those who enter. It is there while a shared handle is.
    pub(super) maps: Option<SharedMaps>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Door {
    #[default]
    Open,
    /// Somebody waits for the owners to leave.
    Closing,
    /// This thread has the store to itself.
    Closed(ThreadId),
}

impl Roll {
    /// Whether there is one owner, and another can come only by this thread's own doing.
    pub(super) fn has_sole_owner(&self) -> bool {
        self.owners == 1 && (self.shared_handles == 0 || self.is_closed_by_this_thread())
    }

    fn is_closed_by_this_thread(&self) -> bool {
        matches!(self.door, Door::Closed(thread) if thread == current_thread_id())
    }
}

impl Gate {
    pub(super) fn lock(&self) -> MutexGuard<'_, Roll> {
        self.roll.lock()
    }

    /// Counts one more owner, once the door lets this thread in.
    pub(super) fn enter(&self) -> MutexGuard<'_, Roll> {
        let mut roll = self.lock();
        if roll.door == Door::Open || roll.is_closed_by_this_thread() {
            roll.owners += 1;
            return roll;
        }
        roll.held_up += 1;
        let openings = roll.openings;
        while roll.openings == openings {
            roll = self.changed.wait(roll);
        }
        roll
    }

    /// Counts one owner less.
    pub(super) fn leave(&self, roll: &mut Roll) {
        roll.owners -= 1;
        if roll.owners == 0 && roll.door == Door::Closing {
            self.changed.notify_all();
        }
    }

    /// Closes the door and waits for all owners to leave. Then it counts one owner, for the caller.
    /// After `timeout` it gives up, with the number of owners that stayed.
    pub(super) fn close(&self, timeout: Duration) -> Result<ClosedDoor<'_>, usize> {
        let start = Instant::now();
        let time_left = || timeout.checked_sub(start.elapsed()).filter(|left| !left.is_zero());
        let mut roll = self.lock();
        while roll.door != Door::Open {
            // This thread would wait for itself.
            let left = time_left().filter(|_| !roll.is_closed_by_this_thread());
            let left = left.ok_or(roll.owners)?;
            roll = self.changed.wait_timeout(roll, left);
        }
        roll.door = Door::Closing;
        while roll.owners > 0 {
            let Some(left) = time_left() else {
                let stayed = roll.owners;
                self.open(&mut roll);
                return Err(stayed);
            };
            roll = self.changed.wait_timeout(roll, left);
        }
        (roll.door, roll.owners) = (Door::Closed(current_thread_id()), 1);
        Ok(ClosedDoor(self))
    }

    fn open(&self, roll: &mut Roll) {
        roll.door = Door::Open;
        roll.owners += std::mem::take(&mut roll.held_up);
        roll.openings += 1;
        self.changed.notify_all();
    }
}

/// Opens the door again when it is dropped, after a panic too.
pub(super) struct ClosedDoor<'a>(&'a Gate);

impl Drop for ClosedDoor<'_> {
    fn drop(&mut self) {
        self.0.open(&mut self.0.lock());
    }
}
