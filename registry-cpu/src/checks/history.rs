//! The order that atomics in global memory make between waves.
//!
//! An atomic write *releases* what its wave has finished and knows, and an atomic read of it
//! *acquires* that. A grid has too many waves for each to keep a clock of all others. So releases
//! only point to those that they follow, and that graph is searched when two accesses would
//! otherwise race.
//!
//! Most atomics order nothing, as those of a histogram, so a history usually has a capacity. To
//! forget a release can only show a race where there is none, and a run with no limit settles that.

use std::collections::BinaryHeap;
use std::sync::Arc;

use fnv::{FnvHashMap, FnvHashSet};

use super::order::{AccessKind, Clock, Knowledge, Mark};

/// Later releases have larger numbers.
pub type ReleaseId = usize;

/// A wave that has acquired more releases than this gets one that stands for them all.
const MOST_ACQUIRED: usize = 8;

struct Release {
    /// The write, or none if this only stands for the releases of `knowledge`.
    write: Mark,
    knowledge: Arc<Knowledge>,
    /// The release whose value the write changed. To acquire this one is to acquire that too.
    previous: Option<ReleaseId>,
    is_acquired: bool,
}

#[derive(Default)]
pub struct History {
    /// Once it has so many releases, it learns nothing more.
    capacity: usize,
    releases: Vec<Release>,
    /// The last release at each address.
    latest: FnvHashMap<u64, ReleaseId>,
    /// What each wave, by its block and number, knew at its last store. Only a reader can show
    /// that a store was a release.
    known_at_stores: FnvHashMap<(u32, u8), Arc<Knowledge>>,
    search: Search,
}

/// A walk back through the releases, from the latest, which goes only as far as it must.
#[derive(Default)]
struct Search {
    starts: Vec<ReleaseId>,
    frontier: BinaryHeap<ReleaseId>,
    seen: FnvHashSet<ReleaseId>,
    /// For each wave that it has come across, the time up to which that is done.
    finished: FnvHashMap<(u32, u8), u32>,
    /// The releasing writes themselves, by their wave and time.
    writes: FnvHashSet<(u32, u8, u32)>,
}

impl History {
    /// A few megabytes.
    pub const USUAL_CAPACITY: usize = 1 << 16;

    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            ..Self::default()
        }
    }

    pub fn is_full(&self) -> bool {
        self.releases.len() >= self.capacity
    }

    pub fn note_store(&mut self, write: Mark, knowledge: &Arc<Knowledge>) {
        let knows_something = knowledge.times != [0; _] || !knowledge.releases.is_empty();
        if write.kind != AccessKind::Write && knows_something && !self.is_full() {
            self.known_at_stores
                .insert((write.block, write.wave), Arc::clone(knowledge));
        }
    }

    /// The release that `write`, the last one at `address`, makes if it is one.
    pub fn release_of(&mut self, address: u64, write: Mark) -> Option<ReleaseId> {
        if !write.exists() || write.kind == AccessKind::Write || self.is_full() {
            return None;
        }
        if let Some(&latest) = self.latest.get(&address)
            && self.releases[latest].write == write
        {
            return Some(latest);
        }
        let known = self.known_at_stores.get(&(write.block, write.wave));
        let id = self.push(write, known.cloned().unwrap_or_default(), None);
        self.latest.insert(address, id);
        Some(id)
    }

    /// Records a read-modify-write at `address`, which changed the value of `previous`.
    pub fn release(
        &mut self,
        address: u64,
        write: Mark,
        knowledge: &Arc<Knowledge>,
        previous: Option<ReleaseId>,
    ) {
        if self.is_full() {
            return;
        }
        // A wave that keeps adding to one place leaves one release there, and not one for each time.
        if let Some(last) = previous.map(|id| &mut self.releases[id])
            && last.write.has_wave_of(write)
            && !last.is_acquired
        {
            (last.write, last.knowledge) = (write, Arc::clone(knowledge));
            return;
        }
        let id = self.push(write, Arc::clone(knowledge), previous);
        self.latest.insert(address, id);
    }

    fn push(
        &mut self,
        write: Mark,
        knowledge: Arc<Knowledge>,
        previous: Option<ReleaseId>,
    ) -> ReleaseId {
        self.releases.push(Release {
            write,
            knowledge,
            previous,
            is_acquired: false,
        });
        self.releases.len() - 1
    }

    pub fn acquire(&mut self, clock: &mut Clock, mut id: ReleaseId) {
        let write = self.releases[id].write;
        if (write.block, write.wave) == (clock.block, clock.wave) {
            // A wave learns nothing from itself.
            let Some(previous) = self.releases[id].previous else {
                return;
            };
            id = previous;
        }
        if clock.knowledge.releases.contains(&id) {
            return;
        }
        let release = &mut self.releases[id];
        release.is_acquired = true;
        let knowledge = Arc::make_mut(&mut clock.knowledge);
        knowledge.releases.push(id);
        // Accesses to LDS are ordered by the block's own times alone. Waves that share a cache see
        // each other's stores in order, so a compiler does not always wait for those to finish.
        if release.write.block == clock.block {
            knowledge.join(&release.knowledge);
            knowledge.add(release.write.wave, release.write.time);
        }
        if knowledge.releases.len() > MOST_ACQUIRED {
            let all = Knowledge {
                releases: std::mem::take(&mut knowledge.releases),
                ..Knowledge::default()
            };
            knowledge
                .releases
                .push(self.push(Mark::default(), Arc::new(all), None));
        }
    }

    /// Whether the releases that `knowledge` has acquired show that `earlier` is over.
    pub fn orders(&mut self, earlier: Mark, knowledge: &Knowledge) -> bool {
        let search = &mut self.search;
        if search.starts != knowledge.releases {
            *search = Search {
                starts: knowledge.releases.clone(),
                ..Search::default()
            };
            search.frontier.extend(&knowledge.releases);
        }
        while !search.covers(earlier) {
            let Some(id) = search.frontier.pop() else {
                return false;
            };
            if search.seen.insert(id) {
                search.visit(&self.releases[id]);
            }
        }
        true
    }
}

impl Search {
    fn covers(&self, mark: Mark) -> bool {
        let finished = self.finished.get(&(mark.block, mark.wave));
        finished.is_some_and(|&time| mark.time <= time)
            || self.writes.contains(&(mark.block, mark.wave, mark.time))
    }

    fn visit(&mut self, release: &Release) {
        self.frontier
            .extend(release.knowledge.releases.iter().chain(&release.previous));
        let write = release.write;
        if !write.exists() {
            return;
        }
        self.writes.insert((write.block, write.wave, write.time));
        let others = (0..)
            .zip(release.knowledge.times)
            .filter(|&(_, time)| time > 0);
        for (wave, time) in others.chain([(write.wave, write.finished_time())]) {
            let finished = self.finished.entry((write.block, wave)).or_default();
            *finished = time.max(*finished);
        }
    }
}
