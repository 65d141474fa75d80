//! Audits the fixtures, and builds the fake HIP libraries.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    registry_build::audit();

    println!("cargo::rerun-if-changed=fake_hip.c");
    match env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => build_for_linux(),
        Ok("windows") => build_for_windows(),
        _ => {}
    }
}

fn build_for_linux() {
    let compiler = env::var("CC").unwrap_or("cc".into());
    for (name, flag) in [
        ("hip-7.so", "-DMAJOR=7"),
        ("hip-5.so", "-DMAJOR=5"),
        ("libamdhip64.so.6", "-Wl,-soname,libamdhip64.so.6"),
        ("not-hip.so", "-fvisibility=hidden"),
    ] {
        build(&compiler, name, &[flag, "-fPIC", "-Wl,-Bsymbolic", "-ldl"]);
    }
}

/// Windows loads a DLL under any name, so the tests can use the same ones.
fn build_for_windows() {
    for (name, flag) in [
        ("hip-7.so", "-DMAJOR=7"),
        ("hip-5.so", "-DMAJOR=5"),
        ("amdhip64_6.dll", "-DMAJOR=6"),
        ("not-hip.so", "-Wl,--exclude-all-symbols"),
    ] {
        build("x86_64-w64-mingw32-gcc", name, &[flag]);
    }
}

fn build(compiler: &str, name: &str, flags: &[&str]) {
    let folder = env::var_os("OUT_DIR").expect("Cargo sets it");
    let mut command = Command::new(compiler);
    command.args(["-shared", "-Wall", "fake_hip.c"]).args(flags);
    command.arg("-o").arg(Path::new(&folder).join(name));
    let status = command
        .status()
        .unwrap_or_else(|error| panic!("cannot run {compiler}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
