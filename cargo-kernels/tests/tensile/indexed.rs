//! hipBLASLt's indexed format. What is refused here is what its own loader refuses, in
//! `Serialization/SolutionLibrary.hpp` and `SolutionBlobCache` of TensileLite.

use test_builders::Value;

use crate::library::{Library, single, solutions};

const SHARD: &str = "gfx942/TensileLibrary_HH_gfx942.dat";

/// The fields of a shard, which a test may spoil before it writes them.
struct Shard {
    version: u64,
    table: Vec<u64>,
    blob: Option<Vec<u8>>,
    tree: Value,
}

impl Shard {
    fn of(kernels: &[&str]) -> Self {
        let mut table = Vec::new();
        let mut blob = Vec::new();
        for (index, solution) in (0..).zip(solutions("kernelName", kernels)) {
            let bytes = solution.encode();
            table.extend([index, blob.len() as u64, bytes.len() as u64]);
            blob.extend(bytes);
        }
        Self {
            version: 2,
            table,
            blob: Some(blob),
            tree: single(1),
        }
    }

    /// The version comes last, as the format does not fix the order.
    fn in_library(self) -> Library {
        let table = Value::array(self.table.into_iter().map(Value::Uint));
        let mut fields = vec![("library", self.tree), ("solutions_index", table)];
        fields.extend(self.blob.map(|blob| ("solutions_blob", Value::bin(&blob))));
        fields.push(("format_version", Value::Uint(self.version)));
        let library = Library::per_architecture();
        library.write(SHARD, Value::map(fields).encode());
        library
    }
}

#[test]
fn its_solutions_are_counted_and_their_kernels_must_exist() {
    let plain = Library::per_architecture().report(&[]);
    let indexed = Shard::of(&["gemm", "gemm"]).in_library().report(&[]);
    assert_eq!(indexed["passed"], true);
    assert_eq!(indexed["solutions"], plain["solutions"]);

    let library = Shard::of(&["gemm", "lost"]).in_library();
    library.breaks_only(&[], "kernel", SHARD, &["lost"]);
}

#[test]
fn a_table_that_hipblaslt_would_refuse_is_refused() {
    type Spoil = fn(&mut Shard);
    let cases: [(Spoil, &str); 11] = [
        (|it| it.version = 3, "version 3"),
        (|it| it.version = 1, "no `solutions`"),
        (|it| it.blob = None, "no `solutions_blob`"),
        (|it| it.table.push(2), "7 numbers"),
        (|it| it.table[3] = 0, "solution 0 is in"),
        (|it| it.table[3] = 1 << 31, "does not fit"),
        (|it| it.table[5] += 1, "solution 1 lies outside"),
        (|it| it.table[4] = u64::MAX, "solution 1 lies outside"),
        (|it| it.table[5] -= 1, "solution 1: the data ends"),
        (|it| it.table.swap(0, 3), "solution 1 has another number"),
        (|it| it.tree = single(2), "picks solution 2"),
    ];
    for (spoil, cause) in cases {
        let mut shard = Shard::of(&["gemm", "gemm"]);
        spoil(&mut shard);
        let library = shard.in_library();
        library.breaks_only(&[], "decodes", SHARD, &[cause]);
    }
}

#[test]
fn no_more_is_read_than_the_blob_holds() {
    let mut shard = Shard::of(&["gemm", "gemm"]);
    shard.table[2] += shard.table[5];
    let library = shard.in_library();
    library.breaks_only(&[], "decodes", SHARD, &["longer than `solutions_blob`"]);
}
