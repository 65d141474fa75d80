use test_types::twins::*;

type Level = ();

registry_runtime::kernel_registry!();

fn main() {}
