//! `Cargo.toml` and `kernels.lock`, apart by a NUL, through the audit that reads nothing else.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use registry_build::Audit;
use registry_build::internal::Operation;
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
    let audit = Audit::new(PACKAGE.path()).work_dir(PACKAGE.path().join("out"));
    if let Ok(report) = audit
        .manifest_text(manifest.to_owned())
        .operation(Operation::Docs)
        .run()
    {
        _ = report.to_string();
        Record::parse(&report.details().record.to_text()).unwrap();
    }
});
