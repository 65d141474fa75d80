//! Arguments that HIP would not deliver as the caller gave them.

use registry_model::text::printable;

use super::{Defect, DefectKind};
use crate::code_object::{AmdKernel, ArgMetadata};

/// HIP's pool for kernel arguments holds nothing larger.
const MAX_SEGMENT_SIZE: u32 = 256 * 1024;

pub(super) fn check(kernel: &AmdKernel<'_>, defects: &mut Vec<Defect>) {
    for arg in &kernel.args {
        let offset = arg.offset;
        if arg.size < least_size(arg) {
            let kind = printable(arg.kind);
            let expected = format!("{} bytes, which HIP takes it to have", least_size(arg));
            let found = format!("`{kind}` of {} bytes at offset {offset}", arg.size);
            defects.push(unsupported(kernel, expected, found, "correct its metadata"));
        } else if let Some(what) = what_cannot_be_passed(arg) {
            defects.push(unsupported(
                kernel,
                "values, and pointers to global memory".to_owned(),
                format!("`{}` at offset {offset}", printable(what)),
                "declare local memory inside the kernel, and pass images as buffers",
            ));
        }
    }
    defects.extend(unlisted_args(kernel));
    if kernel.kernarg_size > MAX_SEGMENT_SIZE {
        defects.push(unsupported(
            kernel,
            format!("at most {MAX_SEGMENT_SIZE} bytes of arguments"),
            kernel.kernarg_size.to_string(),
            "put the data in a buffer, and pass a pointer to that",
        ));
    }
}

/// Assembly often leaves padding between and after its arguments, so only a lack of all tells.
fn unlisted_args(kernel: &AmdKernel<'_>) -> Option<Defect> {
    let first_hidden = kernel.args.iter().map(|arg| arg.offset).min();
    let room = first_hidden.unwrap_or(kernel.kernarg_size);
    if room == 0 || kernel.explicit_args().next().is_some() {
        return None;
    }
    let message = format!(
        "the metadata of `{}` leaves out its arguments",
        printable(kernel.name)
    );
    Some(Defect {
        expected: Some(format!("`.args` for its {room} bytes of arguments")),
        found: Some("none, so no launch would fill them".to_owned()),
        fix:
            r#"list them in the metadata; if the kernel reads none, add `allow = ["field-layout"]`"#
                .to_owned(),
        ..Defect::new(DefectKind::UnlistedArgs, Some(kernel), message)
    })
}

/// The words of the metadata that keep a caller from filling `arg`.
fn what_cannot_be_passed<'a>(arg: &ArgMetadata<'a>) -> Option<&'a str> {
    if arg.is_hidden() {
        None
    } else if !arg.can_be_passed() {
        Some(arg.kind)
    } else if arg.address_space == Some("local") {
        // Whatever its kind, HIP puts an address in LDS in its place.
        Some(".address_space: local")
    } else {
        None
    }
}

/// HIP handles an address or an offset as 8 bytes, whatever the metadata says.
fn least_size(arg: &ArgMetadata<'_>) -> u32 {
    if arg.is_pointer() || arg.kind.starts_with("hidden_global_offset_") {
        8
    } else {
        0
    }
}

fn unsupported(kernel: &AmdKernel<'_>, expected: String, found: String, fix: &str) -> Defect {
    let message = format!(
        "`{}` takes an argument that HIP cannot pass",
        printable(kernel.name)
    );
    Defect {
        expected: Some(expected),
        found: Some(found),
        fix: fix.to_owned(),
        ..Defect::new(DefectKind::UnsupportedArg, Some(kernel), message)
    }
}
