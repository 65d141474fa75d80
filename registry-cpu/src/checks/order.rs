//! Which accesses are known to come before which.
//!
//! The lanes of a wave move together, so the wave is the unit. Each has a clock that ticks at its
//! writes and barriers, and knows up to what time each other wave of its block has done its work.
//! What it knows of other blocks lies in the [`History`](super::history::History).

use std::sync::Arc;

use super::history::ReleaseId;

/// The most waves that a block can have.
pub const MOST_WAVES: usize = 32;

/// What an access is, as far as its machine code tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AccessKind {
    #[default]
    Read,
    /// A load that passes the caches by, on a GPU whose atomic stores are marked too.
    AtomicRead,
    /// An atomic or volatile load whose stores may look like plain ones. It races with nothing.
    Poll,
    /// A volatile load of data in LDS, as lockstep code makes. It races only with stores.
    VolatileRead,
    /// A store that cannot be an atomic one.
    Write,
    /// A store that is plain or atomic: LDS and older GPUs have one instruction for both.
    MaybeAtomicWrite,
    AtomicWrite,
    /// An atomic operation that computes the new value from the old.
    Update,
    Exchange,
    CompareAndSwap,
}

impl AccessKind {
    pub fn writes(self) -> bool {
        !matches!(
            self,
            Self::Read | Self::AtomicRead | Self::Poll | Self::VolatileRead
        )
    }

    pub fn is_store(self) -> bool {
        matches!(
            self,
            Self::Write | Self::MaybeAtomicWrite | Self::AtomicWrite
        )
    }

    /// Whether it reads and writes in one step.
    pub fn is_read_modify_write(self) -> bool {
        self.writes() && !self.is_store()
    }

    /// Whether two such accesses to one place are a fault unless something orders them.
    #[inline]
    pub fn races_with(self, other: Self) -> bool {
        use AccessKind::*;
        match (self, other) {
            _ if !self.writes() && !other.writes() => false,
            (Poll, _) | (_, Poll) => false,
            (VolatileRead, kind) | (kind, VolatileRead) => kind.is_store(),
            // A loop around a compare-and-swap starts with a plain load.
            (Read, CompareAndSwap) | (CompareAndSwap, Read) => false,
            (Read | Write, _) | (_, Read | Write) => true,
            // Against an exchange or a compare-and-swap, it is taken for the release of a lock.
            (MaybeAtomicWrite, MaybeAtomicWrite | Update) | (Update, MaybeAtomicWrite) => true,
            _ => false,
        }
    }

    /// What it does, in the present and in the past.
    pub fn verbs(self) -> [&'static str; 2] {
        match self {
            Self::Read | Self::VolatileRead => ["reads", "read"],
            Self::AtomicRead | Self::Poll => ["atomically reads", "atomically read"],
            Self::Write | Self::MaybeAtomicWrite => ["writes", "wrote"],
            Self::AtomicWrite => ["atomically writes", "atomically wrote"],
            _ => ["atomically changes", "atomically changed"],
        }
    }
}

/// One access by one wave. The default, with the time zero, stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub block: u32,
    pub wave: u8,
    pub time: u32,
    /// The instruction's address in the code object.
    pub address: u32,
    pub kind: AccessKind,
    /// For a write, how long before it the wave's oldest unfinished store was made.
    unfinished_for: u8,
}

impl Mark {
    pub fn exists(self) -> bool {
        self.time != 0
    }

    pub fn has_wave_of(self, other: Self) -> bool {
        (self.block, self.wave) == (other.block, other.wave)
    }

    /// The time up to which the wave's accesses were over when it made this write. Without a fence,
    /// its last stores were not.
    pub fn finished_time(self) -> u32 {
        self.time - u32::from(self.unfinished_for) - 1
    }
}

/// What a wave knows to be over.
#[derive(Clone, Default)]
pub struct Knowledge {
    /// For each wave of its block, the time up to which that one's accesses are.
    pub times: [u32; MOST_WAVES],
    /// The releases in global memory that it has acquired.
    pub releases: Vec<ReleaseId>,
}

impl Knowledge {
    pub fn join(&mut self, other: &Self) {
        for (time, other) in self.times.iter_mut().zip(other.times) {
            *time = other.max(*time);
        }
        for release in &other.releases {
            if !self.releases.contains(release) {
                self.releases.push(*release);
            }
        }
    }

    pub fn add(&mut self, wave: u8, time: u32) {
        let known = &mut self.times[usize::from(wave)];
        *known = time.max(*known);
    }

    pub fn includes(&self, other: &Self) -> bool {
        let times = self.times.iter().zip(&other.times);
        times.fold(true, |all, (ours, theirs)| all & (ours >= theirs))
            && other
                .releases
                .iter()
                .all(|release| self.releases.contains(release))
    }

    /// Whether `earlier` comes before `now`, which a wave with this knowledge makes, by what
    /// happened within that wave's block alone.
    #[inline(always)]
    pub fn orders(&self, earlier: Mark, now: Mark) -> bool {
        !earlier.exists()
            || earlier.block == now.block
                && (earlier.wave == now.wave
                    || earlier.time <= self.times[usize::from(earlier.wave) % MOST_WAVES])
    }
}

/// A wave's own time, and what it knows of others.
pub struct Clock {
    pub block: u32,
    pub wave: u8,
    pub time: u32,
    /// Waves that have passed one barrier share it, and so does all that refers to that moment.
    pub knowledge: Arc<Knowledge>,
}

impl Clock {
    pub fn new(block: u32, wave: u8, knowledge: Arc<Knowledge>) -> Self {
        Self {
            block,
            wave,
            time: 1,
            knowledge,
        }
    }

    /// Returns the time that has ended.
    pub fn tick(&mut self) -> u32 {
        let ended = self.time;
        self.time = ended.saturating_add(1);
        ended
    }

    /// A write has a time to itself, so that it parts what came before from what comes after.
    #[inline]
    pub fn mark(&mut self, kind: AccessKind, address: u64, oldest_store: Option<u32>) -> Mark {
        let time = if kind.writes() {
            self.tick();
            self.tick()
        } else {
            self.time
        };
        let unfinished_for = oldest_store.map_or(0, |oldest| time.saturating_sub(oldest));
        Mark {
            block: self.block,
            wave: self.wave,
            time,
            address: address as u32,
            kind,
            unfinished_for: unfinished_for.try_into().unwrap_or(u8::MAX),
        }
    }

    pub fn learn(&mut self, more: &Knowledge) {
        if !self.knowledge.includes(more) {
            Arc::make_mut(&mut self.knowledge).join(more);
        }
    }
}
