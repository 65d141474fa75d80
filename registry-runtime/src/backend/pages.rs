//! The host pages that are registered with a driver.
//!
//! HIP does not notice overlapping registrations, and then loses track of them. So every
//! registration goes through a table that keeps them apart.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::Mutex;

use super::Driver;
use crate::base::{Result, bail, lock};

/// The registered ranges of one driver, by their start. They never overlap.
pub(crate) struct PageTable(Mutex<Ranges>);

type Ranges = BTreeMap<usize, Registered>;

struct Registered {
    end: usize,
    /// This is zero if the driver refused to release the range, as HIP does during a capture.
    uses: usize,
    driver: &'static dyn Driver,
}

impl PageTable {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(Ranges::new()))
    }
}

/// One use of a registered range. Dropping the last one releases the range.
pub(crate) struct PageUse {
    table: &'static PageTable,
    pages: Range<usize>,
}

impl PageUse {
    /// Registers `pages`, or shares a registered range that holds them all.
    ///
    /// # Safety
    ///
    /// The pages must not be registered in any other way, and must stay allocated until every use
    /// of their range is dropped.
    pub unsafe fn new(driver: &'static dyn Driver, pages: Range<usize>) -> Result<Self> {
        let table = driver.page_table();
        let mut ranges = lock(&table.0);
        while let Some((start, found)) = last_overlap(&mut ranges, &pages) {
            if found.uses == 0 {
                release(&mut ranges, start)?;
            } else if start <= pages.start && pages.end <= found.end {
                found.uses += 1;
                return Ok(Self {
                    table,
                    pages: start..found.end,
                });
            } else {
                bail!(
                    Overlap,
                    "the pages {:#x}..{:#x} partly overlap the registered pages {start:#x}..{:#x}; \
                     register one range that covers both, or align each to whole pages",
                    pages.start,
                    pages.end,
                    found.end
                );
            }
        }
        // SAFETY: the caller vouches for the memory, and no range of ours overlaps it.
        unsafe { driver.register(with_exposed_provenance_mut(pages.start), pages.len()) }?;
        let registered = Registered {
            end: pages.end,
            uses: 1,
            driver,
        };
        ranges.insert(pages.start, registered);
        Ok(Self { table, pages })
    }

    /// The host addresses of the whole registered range.
    pub fn pages(&self) -> Range<usize> {
        self.pages.clone()
    }
}

impl Drop for PageUse {
    fn drop(&mut self) {
        let mut ranges = lock(&self.table.0);
        let Some(registered) = ranges.get_mut(&self.pages.start) else {
            return;
        };
        registered.uses -= 1;
        if registered.uses == 0 {
            // After a failure the range stays listed, and the next one to touch it tries again.
            let _ = release(&mut ranges, self.pages.start);
        }
    }
}

/// The bytes within registered pages that kernels may reach, until this is dropped.
pub(crate) struct Loan {
    driver: &'static dyn Driver,
    bytes: Range<usize>,
}

impl Loan {
    /// # Safety
    ///
    /// As [`Driver::lend`].
    pub unsafe fn new(driver: &'static dyn Driver, bytes: Range<usize>) -> Self {
        // SAFETY: passed on to the caller.
        unsafe { driver.lend(bytes.clone()) };
        Self { driver, bytes }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.driver.end_loan(&self.bytes);
    }
}

/// The highest registered range that overlaps `pages`, and its start.
fn last_overlap<'a>(
    ranges: &'a mut Ranges,
    pages: &Range<usize>,
) -> Option<(usize, &'a mut Registered)> {
    let (&start, registered) = ranges.range_mut(..pages.end).next_back()?;
    (registered.end > pages.start).then_some((start, registered))
}

fn release(ranges: &mut Ranges, start: usize) -> Result<()> {
    let driver = ranges[&start].driver;
    // SAFETY: it is the start of a registration that nothing uses.
    unsafe { driver.unregister(with_exposed_provenance_mut(start)) }?;
    ranges.remove(&start);
    Ok(())
}
