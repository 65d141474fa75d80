//! Writes down what the GPUs were asked to do, a line each, for the harness to read.
//! A file serves a test in this process or another, and survives a crash.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::sync::{LazyLock, Mutex};

use crate::kernel::Kernel;
use crate::queue::DispatchPacket;
use crate::settings::SETTINGS;

static FILE: LazyLock<Option<Mutex<File>>> = LazyLock::new(|| {
    let path = SETTINGS.journal.as_ref()?;
    Some(Mutex::new(
        File::options()
            .append(true)
            .open(path)
            .expect("the harness made it"),
    ))
});

pub fn is_on() -> bool {
    FILE.is_some()
}

pub fn load(gpu: usize, number: usize, code: &[u8]) {
    write(|| format!("load {number} {gpu} {}", hex(code)));
}

pub fn unload(number: usize) {
    write(|| format!("unload {number}"));
}

pub fn pin(host: usize, len: usize) {
    write(|| format!("pin {host} {len}"));
}

pub fn unpin(host: usize) {
    write(|| format!("unpin {host}"));
}

pub fn dispatch(kernel: &Kernel, packet: &DispatchPacket, cooperative: bool, kernarg: &[u8]) {
    let Kernel { load, name, .. } = kernel;
    let DispatchPacket {
        grid: [x, y, z],
        block: [bx, by, bz],
        lds_size,
        ..
    } = packet;
    let (name, kernarg) = (hex(name.as_bytes()), hex(kernarg));
    write(|| {
        format!(
            "dispatch {load} {name} {x} {y} {z} {bx} {by} {bz} {lds_size} {cooperative} {kernarg}"
        )
    });
}

fn write(line: impl FnOnce() -> String) {
    if let Some(file) = &*FILE {
        let line = line() + "\n";
        file.lock()
            .unwrap()
            .write_all(line.as_bytes())
            .expect("the journal is writable");
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        write!(text, "{byte:02x}").expect("a string grows");
        text
    })
}
