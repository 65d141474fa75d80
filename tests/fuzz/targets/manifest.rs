//! `Cargo.toml` and `kernels.lock`, apart by a NUL, through the audit that reads nothing else.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use registry_audit::Location;
use registry_model::lock;
use registry_model::record::Record;
use tempfile::TempDir;

static PACKAGE: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (manifest, lock) = input.split_once('\0').unwrap_or((input, ""));
    // With `lock = false`, the audit would open whatever paths the fuzzer makes up.
    if manifest.contains("false") {
        return;
    }
    fs::write(PACKAGE.path().join(lock::FILE_NAME), lock).unwrap();
    let mut location = Location::new(PACKAGE.path(), &PACKAGE.path().join("out"));
    location.manifest_text = Some(manifest.to_owned());
    let reports = [
        registry_pin::docs(&location),
        registry_audit::docs(&location),
    ];
    for report in reports.into_iter().flatten() {
        _ = report.to_string();
        Record::parse(&report.record.to_json()).unwrap();
    }
});
