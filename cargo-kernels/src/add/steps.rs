//! What is left for the user to do after `add`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use registry_model::assumption::Property;
use registry_model::code::Entry;
use registry_model::names::static_name;
use registry_model::record::{Kernel, Record};
use registry_model::types::{ArgType, Scalar};

use crate::output::style::HEADING;
use crate::package::Package;
use crate::{files, output};

pub fn text(
    package: &Package,
    build_script: &Path,
    record: &Record,
    added: &HashSet<&str>,
) -> String {
    let mentions =
        |path: &Path, word| fs::read_to_string(path).is_ok_and(|text| text.contains(word));
    let mut text = String::new();
    if !mentions(build_script, "registry_build") {
        let script = output::path(build_script);
        text += &format!(
            "\n{HEADING}Add this line to `main` in {script}:{HEADING:#}\n\n    registry_build::audit();\n"
        );
    }

    let sources = files::walk(&package.root().join("src")).unwrap_or_default();
    let new = record.kernels.iter().filter(|it| added.contains(&*it.name));
    let first = new.min_by_key(|kernel| needs_more_than_a_call(kernel));
    if let Some(program) = first.and_then(|kernel| program(record, kernel))
        && !sources
            .iter()
            .any(|source| mentions(source, "kernel_registry!"))
    {
        let (file, command) = match package.root().join("src/main.rs").exists() {
            true => ("src/main.rs", "cargo run"),
            false => ("examples/launch.rs", "cargo run --example launch"),
        };
        text +=
            &format!("\n{HEADING}Put this in {file}, and try it with `{command}`:{HEADING:#}\n\n");
        text.extend(
            program
                .lines()
                .map(|line| format!("    {line}").trim_end().to_owned() + "\n"),
        );
    }
    text
}

/// A program that launches `kernel` where nothing runs, so that any arguments will do.
fn program(record: &Record, kernel: &Kernel) -> Option<String> {
    let code = kernel.code.first()?;
    let target = record.objects[code.object].target;
    let gpu = if target.is_generic() {
        target.settings().first()?.processor().to_string()
    } else {
        target.to_string()
    };
    let block = code
        .entry
        .required_block
        .unwrap_or([code.entry.max_block_size.min(64), 1, 1]);
    let launch = match code.entry.triton {
        Some(_) => "registry_runtime::Launch::with_required_block([1, 1, 1])".to_owned(),
        None => format!("registry_runtime::Launch::new([1, 1, 1], {block:?})"),
    };
    let call = call(kernel, &code.entry, &launch);
    Some(format!(
        r#"mod kernels {{
    registry_runtime::kernel_registry!();
}}

fn main() -> registry_runtime::Result<()> {{
    // On a GPU: Device::open(0)?
    let device = registry_runtime::Device::dry_run("{gpu}")?;
    let stream = device.stream()?;
    // SAFETY: a dry run runs nothing.
    unsafe {{
{call}
    }}
    for launch in device.take_launches() {{
        println!("launched {{}} for {{}}", launch.symbol, launch.target);
    }}
    Ok(())
}}"#
    ))
}

/// The statements that launch `entry` of `kernel` with zeros, as far as it takes those.
fn call(kernel: &Kernel, entry: &Entry, launch: &str) -> String {
    let (name, symbol) = (&kernel.name, &entry.symbol);
    let mut args = String::new();
    for (index, arg) in kernel.args.iter().enumerate() {
        if let Some(ty) = &arg.ty {
            let value = match value_in_place_of_zero(entry, index) {
                Some(value) => value.to_string(),
                None => zero(ty),
            };
            args += &format!("            {value}, // {}\n", arg.name);
        }
    }
    if kernel.launches_directly {
        return format!(
            "        kernels::{name}(
            &stream,
            {launch},
{args}        )?;"
        );
    }
    let row = static_name(name);
    format!(
        "        let args = kernels::{name}::args(
{args}        );
        let member = kernels::{row}.select().member({symbol:?});
        member.load(&device)?.launch(&stream, {launch}, &args)?;"
    )
}

/// The starter is for a kernel that it is simplest to launch.
fn needs_more_than_a_call(kernel: &Kernel) -> (bool, bool) {
    let needs_lds = kernel.code.iter().any(|code| code.entry.uses_dynamic_lds);
    (needs_lds, !kernel.launches_directly)
}

/// The least value for argument `index`, if the code assumes that it is above zero.
fn value_in_place_of_zero(entry: &Entry, index: usize) -> Option<u64> {
    let (mut least, mut divisor) = (0, 1);
    for assumption in entry.assumes.iter().flatten().filter(|it| it.arg == index) {
        match assumption.is {
            Property::AtLeast(bound) => least = least.max(bound),
            Property::MultipleOf(of) => divisor = divisor.max(of),
            _ => {}
        }
    }
    (least > 0).then(|| least.unsigned_abs().next_multiple_of(divisor.into()))
}

fn zero(ty: &ArgType) -> String {
    match ty {
        ArgType::Scalar(Scalar::Bool) => "false".into(),
        ArgType::Scalar(Scalar::F32 | Scalar::F64) => "0.0".into(),
        ArgType::Scalar(_) => "0".into(),
        ArgType::Array(element, count) => format!("[{}; {count}]", zero(element)),
        ArgType::Pointer { pointee, .. } => {
            format!(
                "registry_runtime::DevicePtr::<{}>::null()",
                rust_type(pointee)
            )
        }
        ArgType::Void | ArgType::Named(_) => "Default::default()".into(),
    }
}

fn rust_type(ty: &ArgType) -> String {
    match ty {
        ArgType::Scalar(scalar) => scalar.name().into(),
        ArgType::Array(element, count) => format!("[{}; {count}]", rust_type(element)),
        ArgType::Pointer { pointee, .. } => {
            format!("registry_runtime::DevicePtr<{}>", rust_type(pointee))
        }
        ArgType::Void => "std::ffi::c_void".into(),
        ArgType::Named(path) if path.contains("::") => path.clone(),
        ArgType::Named(name) => format!("kernels::{name}"),
    }
}
