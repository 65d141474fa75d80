//! The readers of binaries, on files from clang and from `test-builders`.

mod code_objects;
mod containers;
mod cubins;
mod damage;
mod defects;
mod fatbins;
mod hash_lists;
mod kpack;
#[cfg(target_os = "linux")]
mod limits;
mod linked;
mod msgpack;
mod ptx;
mod ptx_corpus;
mod ptx_uses;

use registry_formats::code_object::CodeObject;
use registry_formats::{Result, container, fatbin};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(test_support::fixture(name)).unwrap()
}

/// Every kernel that any reader finds, as `TARGET NAME`.
fn kernels_in(bytes: &[u8]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    container::for_each_object(bytes, |bytes| {
        let object = CodeObject::parse(bytes)?;
        if let Some(defect) = object.defects(&[]).pop() {
            return Err(defect.into());
        }
        found.extend(
            object
                .kernels
                .iter()
                .map(|k| format!("{} {}", object.target, k.name)),
        );
        Ok(())
    })?;
    for fatbin in fatbin::scan(bytes)? {
        for entry in fatbin.ptx_entries() {
            let kernels = registry_formats::ptx::kernels(&entry.decode()?)?;
            found.extend(
                kernels
                    .iter()
                    .map(|kernel| format!("sm_{} {}", entry.sm, kernel.name)),
            );
        }
    }
    Ok(found)
}

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let message = kernels_in(bytes).expect_err(words).to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// `bytes`, with `patch` written over it at `offset`.
fn patched(bytes: &[u8], offset: usize, patch: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    bytes
}

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..<_>::default()
    }
}
