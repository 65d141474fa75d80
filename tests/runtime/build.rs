//! Audits the fixtures, and builds the fake HIP libraries.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    registry_build::audit();

    println!("cargo::rerun-if-changed=fake_hip.c");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    let folder = env::var_os("OUT_DIR").expect("Cargo sets it");
    for (name, flag) in [
        ("hip-7.so", "-DMAJOR=7"),
        ("hip-5.so", "-DMAJOR=5"),
        ("hip-with-soname-6.so", "-Wl,-soname,libamdhip64.so.6"),
        ("not-hip.so", "-fvisibility=hidden"),
    ] {
        let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
        cc.args([
            "-shared",
            "-fPIC",
            "-Wall",
            "-Wl,-Bsymbolic",
            flag,
            "fake_hip.c",
            "-ldl",
            "-o",
        ]);
        let status = cc
            .arg(Path::new(&folder).join(name))
            .status()
            .expect("a C compiler");
        assert!(status.success(), "{cc:?} failed");
    }
}
