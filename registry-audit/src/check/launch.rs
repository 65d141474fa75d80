//! Checks what is particular to a safe launch. No `allow` waives a `safe-launch` finding, as that
//! would make a safe function of an unsafe one.

use registry_model::code::Object;
use registry_model::record::Kernel;
use registry_model::types::find_misuse;

use super::args::declared_args;
use crate::finding::{Code, Finding, Findings};
use crate::manifest::Declaration;

pub(super) fn check(
    declaration: &Declaration,
    kernel: &Kernel,
    objects: &[Object],
    findings: &mut Findings,
) {
    let Some(launch) = &declaration.launch else {
        return;
    };
    for (index, declared) in declared_args(declaration, &kernel.args) {
        if let Some(misuse) = find_misuse(kernel, index) {
            let message = format!("the safe kernel `{}` cannot take `{declared}`", kernel.name);
            findings.add(
                Finding::new(Code::SafeLaunch, &declared.span, message)
                    .found(misuse.cause)
                    .fix(misuse.fix),
            );
        }
    }
    // A safe launch always has the same block, so one that cannot work is known now.
    if let Some(limit) = kernel
        .code
        .iter()
        .find_map(|code| code.entry.check_block(launch.block).err())
    {
        let message = format!("`{}` was not compiled for this block", kernel.name);
        findings.add(
            Finding::new(Code::LaunchBlock, &launch.span, message)
                .expected(limit.to_string())
                .found(format!("{:?}", launch.block))
                .fix("change `block`, or the kernel's launch bounds"),
        );
    }
    // LDS that depends on the arguments is checked by each launch.
    let Some(dynamic_lds) = launch.dynamic_lds.constant() else {
        return;
    };
    if let Some((room, object)) = least_room_in_lds(kernel, objects)
        && dynamic_lds > room.into()
    {
        let message = format!("`{}` asks for more LDS than a block can have", kernel.name);
        let finding = Finding::new(Code::DynamicLds, &launch.span, message)
            .expected(format!("at most {room} bytes, for {object}"))
            .found(format!("{dynamic_lds} bytes"))
            .fix(format!(
                "write `dynamic-lds = {room}` or less, and fit the kernel to that"
            ));
        findings.add_unless_waived(declaration, finding);
    }
    if dynamic_lds == 0 && kernel.code.iter().any(|code| code.entry.uses_dynamic_lds) {
        let message = format!(
            "`{}` uses dynamic LDS, but its launch gives it none",
            kernel.name
        );
        let finding = Finding::new(Code::DynamicLds, &launch.span, message)
            .found("an `extern __shared__` array, by its metadata")
            .fix(
                "add `dynamic-lds = BYTES` to `launch`, with the bytes that a block uses; if this \
                 launch never touches the array, add `allow = [\"dynamic-lds\"]`",
            );
        findings.add_unless_waived(declaration, finding);
    }
}

/// The fewest bytes of LDS that any of the kernel's code leaves free, and the object of that code.
fn least_room_in_lds<'a>(kernel: &Kernel, objects: &'a [Object]) -> Option<(u32, &'a Object)> {
    let mut rooms = Vec::new();
    for code in &kernel.code {
        let object = &objects[code.object];
        if let Some(size) = object.target.processor().lds_size() {
            rooms.push((size.saturating_sub(code.entry.lds_size), object));
        }
    }
    rooms.into_iter().min_by_key(|&(room, _)| room)
}
