//! Looking up a fatbin that is not in the registry.

use std::hint::black_box;

use registry_model::digest::Fnv1a;
use registry_runtime::{__private as table, Kernel, Registry};
use test_builders::Fatbin;

use crate::Size;
use crate::measure::{self, Cost};
use crate::table::{Goal, Line, Unit};

/// Flat, with room for the noise of a clock at this scale.
const FLAT: Goal = Goal::AtMost(1.5);

pub fn run(size: Size) -> Vec<Line> {
    let fatbin = |bytes| Fatbin::new().cubin(90, &vec![1; bytes]).build();
    let (pinned, small, large) = (
        fatbin(500),
        fatbin(1000),
        fatbin(size.pick(16_000_000, 2000)),
    );
    let (few, many) = (registry(10, &pinned), registry(10_000, &pinned));
    let lookups = size.pick(1_000_000, 100);
    let compare = |ours: (&Registry, &[u8]), peer: (&Registry, &[u8])| {
        let side = |(registry, module)| misses(registry, module, lookups);
        let costs = measure::by_turns(size.rounds(15), || side(ours), || side(peer));
        costs.map(|cost| cost.wall / lookups as f64)
    };
    let by_rows = compare((&many, &small), (&few, &small));
    let by_length = compare((&few, &large), (&few, &small));
    vec![
        Line::new(
            "missed lookup, 10,000 rows / 10",
            Unit::Seconds,
            by_rows,
            FLAT,
        ),
        Line::new(
            "missed lookup, 16 MB fatbin / 1 kB",
            Unit::Seconds,
            by_length,
            FLAT,
        ),
    ]
}

/// Asks for ten names from all over the table, which is the slower way to miss.
fn misses(registry: &Registry, module: &[u8], lookups: usize) -> (Cost, ()) {
    let kernels = registry.kernels();
    let names: Vec<_> = kernels
        .iter()
        .step_by(kernels.len() / 10)
        .map(|k| k.name())
        .collect();
    measure::function(|| {
        for name in names.iter().cycle().take(lookups) {
            assert!(
                registry
                    .find_replacement(black_box(name), black_box(module))
                    .is_none()
            );
        }
    })
}

/// A table as `kernel_registry!` would emit it, of kernels that all replace one of `fatbin`.
fn registry(rows: usize, fatbin: &[u8]) -> Registry {
    let Fnv1a(hash) = Fnv1a::of(fatbin);
    let length = fatbin.len() as u64;
    let row = |index| -> &'static Kernel {
        let name = format!("_ZN6vendor12kernel_{index:05}EPKfPfi").leak();
        let originals = vec![table::original(name, name, "vendor", 0, 0, hash, length)].leak();
        // SAFETY: it has no code, and so claims nothing of any.
        Box::leak(Box::new(unsafe {
            table::kernel(name, "", false, &[], &[], &[], &[], originals)
        }))
    };
    let registry = table::registry(Vec::from_iter((0..rows).map(row)).leak());
    let last = registry.kernels()[rows - 1];
    assert_eq!(registry.find_replacement(last.name(), fatbin), Some(last));
    registry
}
