//! What differs on Windows, other than where HIP lies.

use std::fs;

use test_operations::{Operation, Severity};

use crate::read_fixture;

#[test]
fn a_path_in_the_wrong_case_is_a_finding() {
    let package = tempfile::tempdir().unwrap();
    let path = |name| package.path().join(name);
    fs::create_dir(path("kernels")).unwrap();
    fs::write(
        path("kernels/saxpy.hsaco"),
        read_fixture("saxpy/gfx1100.hsaco"),
    )
    .unwrap();
    let declare = |glob: &str| {
        let manifest = format!(
            "[package]\nname = 'demo'\n\
             [package.metadata.kernel-registry.kernels.saxpy]\nobjects = ['{glob}']\n"
        );
        fs::write(path("Cargo.toml"), manifest).unwrap();
    };
    let run = |operation: Operation| operation.run_in(package.path());
    let severities = |operation| -> Vec<Severity> {
        run(operation)
            .findings()
            .iter()
            .map(|it| it.severity)
            .collect()
    };

    declare("kernels/*.hsaco");
    assert_eq!(severities(Operation::Accept { prune: false }), []);

    // The folder on disk changes its case, so that the lock still matches the manifest.
    fs::rename(path("kernels"), path("renamed")).unwrap();
    fs::rename(path("renamed"), path("Kernels")).unwrap();
    let report = run(Operation::Audit);
    let [finding] = report.findings() else {
        panic!("{report}")
    };
    assert_eq!(
        (finding.code, finding.severity),
        ("missing-file", Severity::Error)
    );
    assert_eq!(finding.fix, "write `Kernels` for `kernels`");
    assert_eq!(severities(Operation::Build), [Severity::Error]);

    declare("Kernels/*.hsaco");
    assert_eq!(severities(Operation::Accept { prune: false }), []);
    assert_eq!(severities(Operation::Audit), []);
}
