//! A made-up machine with nothing installed, and what `doctor` says of it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Machine(TempDir);

impl Machine {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// A GPU at the end of `route`; see [`Self::device`].
    pub fn gpu(&self, node: i32, route: &str) {
        let (folder, address) = self.device(node, route);
        self.link(&format!("sys/bus/pci/drivers/amdgpu/{address}"), &folder);
        self.write("sys/bus/pci/drivers/amdgpu/bind", "");
    }

    pub fn adapter(&self, name: &str, node: i32, route: &str) {
        let folder = format!("{}/infiniband/{name}", self.device(node, route).0);
        self.write(&format!("{folder}/node_type"), "1: CA\n");
        self.link(&format!("sys/class/infiniband/{name}"), &folder);
    }

    /// `route` lists `bus:slot` from the root port down, such as `00:01/01:00`.
    fn device(&self, node: i32, route: &str) -> (String, String) {
        let mut folder = format!("sys/devices/pci0000:{}", &route[..2]);
        let mut address = String::new();
        for hop in route.split('/') {
            address = format!("0000:{hop}.0");
            folder = format!("{folder}/{address}");
            self.write(&format!("{folder}/numa_node"), format!("{node}\n"));
            self.link(&format!("sys/bus/pci/devices/{address}"), &folder);
        }
        (folder, address)
    }

    pub fn link(&self, path: &str, to: &str) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if !path.exists() {
            symlink(self.root().join(to), path).unwrap();
        }
    }

    /// `doctor`, with no HIP, no compiler and no Cargo in reach.
    pub fn doctor(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-kernels"));
        command
            .arg("doctor")
            .arg("--system-root")
            .arg(self.root())
            .current_dir(self.root());
        command
            .env_clear()
            .env("PATH", self.root())
            .env("ROCM_PATH", self.root());
        command.env("KERNEL_REGISTRY_HIP", self.root().join("libamdhip64.so"));
        command
    }

    pub fn report(&self, variables: &[(&str, &str)]) -> Value {
        let mut command = self.doctor();
        command
            .args(["--format", "json"])
            .envs(variables.iter().copied());
        serde_json::from_str(&test_support::stdout_of(&mut command)).unwrap()
    }
}
