//! What the harness asks for, through the environment.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

pub struct Settings {
    /// The target ID of each GPU.
    pub targets: Vec<String>,
    /// Whether the program's kernels run, or are only recorded.
    pub runs_kernels: bool,
    /// Whether work is held back until the host waits for it.
    pub late: bool,
    /// Whether HIP is told of a kernel's fault, which otherwise ends the process.
    pub reports_faults: bool,
    /// Whether the GPUs have queues for cooperative launches.
    pub cooperative: bool,
    /// The file to record in, if any.
    pub journal: Option<PathBuf>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let targets = env::var("TEST_DEVICE_TARGETS").unwrap_or_default();
    Settings {
        targets: targets.split_whitespace().map(str::to_owned).collect(),
        runs_kernels: env::var_os("TEST_DEVICE_SKIP_KERNELS").is_none(),
        late: env::var_os("TEST_DEVICE_LATE").is_some(),
        reports_faults: env::var_os("TEST_DEVICE_REPORT_FAULTS").is_some(),
        cooperative: env::var_os("TEST_DEVICE_NOT_COOPERATIVE").is_none(),
        journal: env::var_os("TEST_DEVICE_JOURNAL").map(PathBuf::from),
    }
});
