//! The allocations that kernels can reach. This is the only place where they become slices.

use std::collections::BTreeMap;
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What `hipMalloc` aligns to. An allocation of our own also has this gap on each side.
const ALIGNMENT: usize = 256;

/// The allocations that kernels can reach, by their address on the device.
#[derive(Default)]
pub struct Memory(Mutex<BTreeMap<u64, Arc<Allocation>>>);

pub(crate) struct Allocation {
    pub addresses: Range<u64>,
    /// The exposed address of its bytes on the host.
    host_address: usize,
    /// Whoever touches the bytes holds this. It is false once they are gone.
    is_live: Mutex<bool>,
    /// The bytes, if they are our own. Only `host_address` ever reaches them.
    _storage: Vec<u8>,
}

/// A part of an allocation that a launch may touch.
pub(crate) struct Window {
    pub allocation: Arc<Allocation>,
    pub addresses: Range<u64>,
    pub is_writable: bool,
}

/// The bytes of a [`Window`].
pub(crate) enum Bytes<'m> {
    ReadOnly(&'m [u8]),
    Writable(&'m mut [u8]),
}

/// A panic leaves nothing half done that the locks here guard.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Memory {
    /// A memory with no allocation.
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Lets kernels reach the caller's `bytes` at `address`, which is usually their own.
    ///
    /// # Safety
    ///
    /// `bytes` must be initialised before a launch gets a pointer into them, must overlap no other
    /// allocation, and must stay allocated until [`Self::remove`] returns. While a launch that can
    /// reach them runs, other threads may touch them only inside [`Self::between_launches`], except
    /// to read bytes that it reaches only through [`Extent::Read`](crate::Extent::Read).
    pub unsafe fn insert(&self, address: u64, bytes: *mut [u8]) {
        self.add(address, bytes.expose_provenance(), bytes.len(), Vec::new());
    }

    /// A new allocation with these contents. Its address is the host's, and a multiple of 256.
    pub fn allocate(&self, contents: &[u8]) -> u64 {
        let window = self.allocate_zeros(contents.len(), ALIGNMENT).whole(true);
        with_bytes(&[&window], |bytes| {
            bytes[0].writable().copy_from_slice(contents)
        });
        window.addresses.start
    }

    pub(crate) fn allocate_zeros(&self, size: usize, alignment: usize) -> Arc<Allocation> {
        let mut storage = vec![0; size + alignment + 2 * ALIGNMENT];
        let start =
            (storage.as_mut_ptr().expose_provenance() + ALIGNMENT).next_multiple_of(alignment);
        self.add(start as u64, start, size, storage)
    }

    fn add(
        &self,
        address: u64,
        host_address: usize,
        size: usize,
        storage: Vec<u8>,
    ) -> Arc<Allocation> {
        let allocation = Arc::new(Allocation {
            addresses: address..address + size as u64,
            host_address,
            is_live: Mutex::new(true),
            _storage: storage,
        });
        let replaced = lock(&self.0).insert(address, Arc::clone(&allocation));
        replaced.inspect(|replaced| replaced.retire());
        allocation
    }

    /// Forgets the allocation that starts at `address`, once no launch uses it.
    pub fn remove(&self, address: u64) {
        let removed = lock(&self.0).remove(&address);
        removed.inspect(|removed| removed.retire());
    }

    /// Does `work` while no launch uses an allocation that holds one of `addresses`.
    pub fn between_launches<T>(&self, addresses: &[u64], work: impl FnOnce() -> T) -> T {
        let allocations: Vec<_> = addresses
            .iter()
            .filter_map(|&address| self.near(address, 0))
            .collect();
        let _guards = lock_all(allocations.iter().map(Arc::as_ref));
        work()
    }

    /// A copy of `size` bytes at `address`, if one allocation holds them.
    pub fn read(&self, address: u64, size: usize) -> Option<Vec<u8>> {
        let window = self.near(address, 0)?.part(address, size as u64, false)?;
        let copy = with_bytes(&[&window], |bytes| bytes[0].to_vec());
        (copy.len() == size).then_some(copy)
    }

    /// The allocation that holds or ends at `address`, or else the nearest within `slack` bytes.
    pub(crate) fn near(&self, address: u64, slack: u64) -> Option<Arc<Allocation>> {
        nearest(&lock(&self.0), address, slack).cloned()
    }

    /// The allocations that any eight bytes of `bytes` point into.
    pub(crate) fn pointed_to_by(&self, bytes: &[u8]) -> Vec<Arc<Allocation>> {
        let all = lock(&self.0);
        let (Some(first), Some(last)) = (all.values().next(), all.values().next_back()) else {
            return Vec::new();
        };
        let mut found = BTreeMap::new();
        for word in bytes.windows(8) {
            let address = u64::from_le_bytes(word.try_into().expect("eight bytes"));
            if (first.addresses.start..=last.addresses.end).contains(&address)
                && let Some(allocation) = nearest(&all, address, 0)
            {
                found
                    .entry(allocation.addresses.start)
                    .or_insert_with(|| Arc::clone(allocation));
            }
        }
        found.into_values().collect()
    }
}

fn nearest(
    all: &BTreeMap<u64, Arc<Allocation>>,
    address: u64,
    slack: u64,
) -> Option<&Arc<Allocation>> {
    let before = all
        .range(..=address)
        .next_back()
        .map(|(_, it)| (address.saturating_sub(it.addresses.end), it));
    let after = all
        .range(address..)
        .next()
        .map(|(start, it)| (start - address, it));
    let (distance, allocation) = before
        .into_iter()
        .chain(after)
        .min_by_key(|(distance, _)| *distance)?;
    (distance <= slack).then_some(allocation)
}

impl Allocation {
    fn retire(&self) {
        *lock(&self.is_live) = false;
    }

    pub fn whole(self: Arc<Self>, is_writable: bool) -> Window {
        Window {
            addresses: self.addresses.clone(),
            allocation: self,
            is_writable,
        }
    }

    /// The `size` bytes at `address`, if it holds them all.
    pub fn part(self: Arc<Self>, address: u64, size: u64, is_writable: bool) -> Option<Window> {
        let addresses = address..address.checked_add(size)?;
        let is_inside =
            self.addresses.start <= addresses.start && addresses.end <= self.addresses.end;
        is_inside.then_some(Window {
            allocation: self,
            addresses,
            is_writable,
        })
    }
}

/// Locks each allocation once. All threads do so in one order, and so none waits for another forever.
fn lock_all<'a>(
    allocations: impl Iterator<Item = &'a Allocation>,
) -> BTreeMap<*const Allocation, MutexGuard<'a, bool>> {
    let sorted: BTreeMap<_, _> = allocations.map(|it| (std::ptr::from_ref(it), it)).collect();
    sorted
        .into_iter()
        .map(|(key, it)| (key, lock(&it.is_live)))
        .collect()
}

/// Gives `work` the bytes of each window. Those of an allocation that has been removed are empty.
///
/// # Panics
///
/// If windows of one allocation overlap, or one lies outside its allocation.
pub(crate) fn with_bytes<T>(windows: &[&Window], work: impl FnOnce(&mut [Bytes<'_>]) -> T) -> T {
    let guards = lock_all(windows.iter().map(|window| &*window.allocation));
    let mut places: Vec<_> = windows
        .iter()
        .map(|it| {
            (
                Arc::as_ptr(&it.allocation),
                it.addresses.start,
                it.addresses.end,
            )
        })
        .collect();
    places.retain(|(_, start, end)| start < end);
    places.sort_unstable();
    assert!(
        places.is_sorted_by(|a, b| a.0 != b.0 || a.2 <= b.1),
        "windows overlap"
    );

    let mut all = Vec::with_capacity(windows.len());
    for Window {
        allocation,
        addresses,
        is_writable,
    } in windows
    {
        let whole = &allocation.addresses;
        assert!(whole.start <= addresses.start && addresses.end <= whole.end);
        if addresses.is_empty() || !*guards[&Arc::as_ptr(allocation)] {
            all.push(Bytes::Writable(&mut []));
            continue;
        }
        let start = allocation.host_address + (addresses.start - whole.start) as usize;
        let start = std::ptr::with_exposed_provenance_mut::<u8>(start);
        let size = (addresses.end - addresses.start) as usize;
        // SAFETY: the bytes lie in a live allocation, whose lock is held until `work` has returned
        // and no slice is left. No two windows overlap, and whoever inserted the allocation has
        // promised that it is initialised, and that nothing else touches it meanwhile.
        all.push(unsafe {
            match is_writable {
                true => Bytes::Writable(std::slice::from_raw_parts_mut(start, size)),
                false => Bytes::ReadOnly(std::slice::from_raw_parts(start, size)),
            }
        });
    }
    work(&mut all)
}

impl Bytes<'_> {
    pub fn is_writable(&self) -> bool {
        matches!(self, Self::Writable(_))
    }

    /// The bytes to write, of which a read-only window has none.
    pub fn writable(&mut self) -> &mut [u8] {
        match self {
            Self::ReadOnly(_) => &mut [],
            Self::Writable(bytes) => bytes,
        }
    }

    pub fn reborrow(&mut self) -> Bytes<'_> {
        match self {
            Self::ReadOnly(bytes) => Bytes::ReadOnly(bytes),
            Self::Writable(bytes) => Bytes::Writable(bytes),
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::ReadOnly(bytes) => bytes,
            Self::Writable(bytes) => bytes,
        }
    }
}
