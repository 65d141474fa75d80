//! `HSA_OVERRIDE_GFX_VERSION`, with which ROCm takes a GPU for another processor.

use std::env;

const NAME: &str = "HSA_OVERRIDE_GFX_VERSION";

/// Says that the variable is in force, if it is.
pub(super) fn effect() -> Option<String> {
    let value = env::var(NAME).ok()?;
    Some(format!("{NAME}={value} sets the target that HIP reports"))
}

/// Says what is wrong with the variable, or with one of its forms for a single GPU, `NAME_1`.
pub(crate) fn override_problem() -> Option<String> {
    for (name, value) in env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if !is_override(&name) || is_version(&value) {
            continue;
        }
        let fix = match version_of_processor(&value) {
            Some(version) => format!("write {version}"),
            None => "write three numbers, such as 11.0.0 for gfx1100, or unset it".into(),
        };
        return Some(format!(
            "{name}={value} is malformed, which keeps ROCm from starting: {fix}"
        ));
    }
    None
}

fn is_override(name: &str) -> bool {
    match name.rsplit_once('_') {
        Some((NAME, node)) => node.parse::<u32>().is_ok(),
        _ => name == NAME,
    }
}

/// ROCm reads `MAJOR.MINOR.STEPPING` with `scanf`, which skips space before a number, but not after.
fn is_version(value: &str) -> bool {
    let numbers = value.split('.').map(|part| part.trim_start().parse::<u8>());
    matches!(numbers.collect::<Vec<_>>()[..], [Ok(..64), Ok(_), Ok(_)])
}

/// `9.0.10` for `gfx90a`: the last two digits are hexadecimal.
fn version_of_processor(name: &str) -> Option<String> {
    let digits = name.strip_prefix("gfx")?;
    let (major, last_two) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let major: u8 = major.parse().ok()?;
    let last_two = u8::from_str_radix(last_two, 16).ok()?;
    Some(format!("{major}.{}.{}", last_two / 16, last_two % 16))
}
