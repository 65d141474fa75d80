//! What the harness asks for, through the environment.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

pub struct Settings {
    /// The target ID of each GPU.
    pub targets: Vec<String>,
    /// HIP 5 gives its fill and copy kernels other arguments than later releases do.
    pub hip_5: bool,
    /// Whether work is held back until the host waits for it.
    pub late: bool,
    /// The file to record in, if any.
    pub journal: Option<PathBuf>,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let targets = env::var("TEST_DEVICE_TARGETS").unwrap_or_default();
    Settings {
        targets: targets.split_whitespace().map(str::to_owned).collect(),
        hip_5: env::var("TEST_DEVICE_HIP").is_ok_and(|major| major == "5"),
        late: env::var_os("TEST_DEVICE_LATE").is_some(),
        journal: env::var_os("TEST_DEVICE_JOURNAL").map(PathBuf::from),
    }
});
