//! A dry run touches no registered memory, so these use made-up addresses, each test its own.
//! Pages are taken to be 4,096 bytes.

#![cfg(target_arch = "x86_64")]

use std::ops::Range;
use std::ptr::{slice_from_raw_parts_mut, with_exposed_provenance_mut};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use registry_runtime::{Device, ErrorKind, Registration, Result};

use crate::{dry_run, refused};

const PAGE: usize = 4096;

/// Offsets from a page-aligned address.
struct Arena<'a> {
    device: &'a Device,
    base: usize,
}

impl Arena<'_> {
    fn register(&self, offset: usize, size: usize) -> Result<Registration<u8>> {
        let start = with_exposed_provenance_mut(self.base + offset);
        unsafe { self.device.register(slice_from_raw_parts_mut(start, size)) }
    }

    fn pages(&self, registration: &Registration<u8>) -> Range<usize> {
        registration.pages().start - self.base..registration.pages().end - self.base
    }

    fn span(&self, offset: usize, size: usize) -> Range<usize> {
        self.pages(&self.register(offset, size).unwrap())
    }

    /// The cases of NCCL's registration cache, but that a partial overlap is an error.
    fn check_known_cases(&self) {
        assert_eq!(self.span(0x1003, 1), 0x1000..0x2000);
        assert_eq!(self.span(0x1003, PAGE), 0x1000..0x3000);
        assert_eq!(self.span(0x2000, 2 * PAGE), 0x2000..0x4000);
        assert_eq!(self.span(0x2fff, 2), 0x2000..0x4000);

        let four = self.register(0x1000, 4 * PAGE).unwrap();
        assert_eq!(self.span(0x1000, 4 * PAGE), 0x1000..0x5000);
        assert_eq!(self.span(0x8000, PAGE), 0x8000..0x9000);
        assert_eq!(self.span(0x5000, PAGE), 0x5000..0x6000);
        let named = |pages: Range<usize>| {
            format!(
                "{:#x}..{:#x}",
                self.base + pages.start,
                self.base + pages.end
            )
        };
        for (offset, size, pages) in [
            (0x800, 2, 0..0x3000),
            (0x4000, 2, 0x4000..0x6000),
            (0, 6, 0..0x6000),
        ] {
            let both = [&named(pages)[..], &named(0x1000..0x5000)];
            refused(
                self.register(offset, size * PAGE),
                ErrorKind::Overlap,
                &both,
            );
        }

        let inner = self.register(0x2004, PAGE).unwrap();
        assert_eq!(inner.ptr(), four.ptr().offset(0x1004));
        drop(four);
        assert_eq!(self.span(0x1000, 1), 0x1000..0x5000);
        drop(inner);
        assert_eq!(self.span(0, 6 * PAGE), 0..0x6000);
    }

    /// Holds the cache against a list of the pages that each live handle keeps. `observe` gets
    /// the distinct ranges after each step.
    fn check_against_model(&self, cases: u32, observe: impl Fn(Vec<Range<usize>>)) {
        let step = (any::<bool>(), 0..12 * PAGE, 1..3 * PAGE);
        let config = Config {
            cases,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let outcome = TestRunner::new(config).run(&prop::collection::vec(step, 1..40), |steps| {
            let mut live: Vec<(Vec<usize>, Registration<u8>)> = Vec::new();
            for (release, offset, size) in steps {
                if release && !live.is_empty() {
                    live.remove(offset % live.len());
                } else {
                    let wanted: Vec<_> = (offset / PAGE..=(offset + size - 1) / PAGE).collect();
                    let held = || live.iter().map(|(pages, _)| pages);
                    let expected =
                        match held().find(|it| wanted.iter().all(|page| it.contains(page))) {
                            Some(shared) => Ok(shared.clone()),
                            None if held().flatten().any(|page| wanted.contains(page)) => {
                                Err(ErrorKind::Overlap)
                            }
                            None => Ok(wanted),
                        };
                    let found = self.register(offset, size).map_err(|error| error.kind());
                    let pages = |it| self.pages(it).step_by(PAGE).map(|at| at / PAGE).collect();
                    prop_assert_eq!(
                        found.as_ref().map(pages).map_err(|kind| *kind),
                        expected.clone()
                    );
                    live.extend(expected.into_iter().zip(found));
                }
                let mut ranges: Vec<_> = live.iter().map(|(_, it)| it.pages()).collect();
                ranges.sort_by_key(|range| range.start);
                ranges.dedup();
                observe(ranges);
            }
            Ok(())
        });
        outcome.unwrap();
    }
}

#[test]
fn ranges_are_whole_pages_that_are_shared_or_apart() {
    Arena {
        device: &dry_run("gfx1100").0,
        base: 1 << 32,
    }
    .check_known_cases();
}

#[test]
fn the_cache_agrees_with_a_naive_model() {
    Arena {
        device: &dry_run("gfx1100").0,
        base: 2 << 32,
    }
    .check_against_model(500, drop);
}

#[test]
fn empty_null_and_wrapping_ranges_are_errors() {
    let arena = Arena {
        device: &dry_run("gfx1100").0,
        base: 0,
    };
    for (start, size) in [(PAGE, 0), (0, 1), (usize::MAX - 10, 5), (PAGE, usize::MAX)] {
        refused(
            arena.register(start, size),
            ErrorKind::InvalidArgument,
            &["cannot register"],
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs HIP"]
fn hip_pins_exactly_what_the_model_holds() {
    crate::real_hip::on_each_hip(|| {
        let mut memory = vec![0u8; 17 * PAGE];
        let base = memory
            .as_mut_ptr()
            .expose_provenance()
            .next_multiple_of(PAGE);
        let devices = Device::all().unwrap();
        let [first, second] = [0, 1].map(|index| Arena {
            device: &devices[index],
            base,
        });
        first.check_known_cases();
        first.check_against_model(10, |ranges| {
            let mut pinned = test_device::pinned();
            pinned.retain(|range| (base..base + 16 * PAGE).contains(&range.start));
            assert_eq!(pinned, ranges);
        });

        let _whole = first.register(0, 2 * PAGE).unwrap();
        assert_eq!(second.span(PAGE, 1), 0..2 * PAGE);
        refused(second.register(PAGE, 2 * PAGE), ErrorKind::Overlap, &[]);
    });
}
