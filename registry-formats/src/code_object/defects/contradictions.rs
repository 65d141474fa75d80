//! Holds a kernel's descriptor against its metadata, wherever both state the same thing.
//!
//! Neither is safe to prefer. The hardware takes the wave size and the registers from the
//! descriptor. Older releases of HIP take the sizes of LDS and private memory from the metadata,
//! and newer ones from the descriptor.

use registry_model::text::printable;

use super::hardware::Hardware;
use super::{Defect, DefectKind};
use crate::code_object::{AmdKernel, Descriptor};

pub(super) fn check(
    kernel: &AmdKernel<'_>,
    descriptor: &Descriptor,
    hardware: Option<&Hardware>,
    out: &mut Vec<Defect>,
) {
    if let Some(size) = descriptor.kernarg_size
        && size != kernel.kernarg_size
    {
        let stated = format!("{} bytes of arguments", kernel.kernarg_size);
        out.push(contradiction(
            kernel,
            &stated,
            size,
            "`.amdhsa_kernarg_size`",
        ));
    }
    if descriptor.lds_size != kernel.lds_size {
        out.push(contradiction(
            kernel,
            &format!("{} bytes of LDS", kernel.lds_size),
            descriptor.lds_size,
            "`.amdhsa_group_segment_fixed_size` or `.group_segment_fixed_size`",
        ));
    }
    if descriptor.private_size != kernel.private_size {
        out.push(contradiction(
            kernel,
            &format!("{} bytes of private memory", kernel.private_size),
            descriptor.private_size,
            "`.amdhsa_private_segment_fixed_size` or `.private_segment_fixed_size`",
        ));
    }
    if descriptor.wave_size != kernel.wave_size {
        out.push(contradiction(
            kernel,
            &format!("waves of {}", kernel.wave_size),
            descriptor.wave_size,
            "`.amdhsa_wavefront_size32` or `.wavefront_size`",
        ));
    }
    if let Some(is_dynamic) = kernel.dynamic_stack
        && is_dynamic != descriptor.uses_dynamic_stack
    {
        out.push(contradiction(
            kernel,
            stack(is_dynamic),
            stack(descriptor.uses_dynamic_stack),
            "`.amdhsa_uses_dynamic_stack` or `.uses_dynamic_stack`",
        ));
    }
    // A descriptor rounds its count up, and may ask for more to limit how many waves run at once.
    if let Some(vgprs) = hardware.and_then(|hardware| hardware.vgprs(descriptor))
        && vgprs < kernel.vgprs
    {
        out.push(contradiction(
            kernel,
            &format!("{} vector registers", kernel.vgprs),
            vgprs,
            "`.amdhsa_next_free_vgpr` or `.vgpr_count`",
        ));
    }
    let preloaded_end = descriptor.preloaded_end();
    if preloaded_end > kernel.kernarg_size.next_multiple_of(4) {
        out.push(contradiction(
            kernel,
            &format!("{} bytes of arguments", kernel.kernarg_size),
            format!("preloading up to byte {preloaded_end}"),
            "`.amdhsa_user_sgpr_kernarg_preload_length`",
        ));
    }
}

fn stack(is_dynamic: bool) -> &'static str {
    if is_dynamic {
        "a dynamic stack"
    } else {
        "a fixed stack"
    }
}

/// `directives` are the words of assembly that set the two values.
fn contradiction(
    kernel: &AmdKernel<'_>,
    in_metadata: &str,
    in_descriptor: impl std::fmt::Display,
    directives: &str,
) -> Defect {
    let message = format!("`{}` contradicts itself", printable(kernel.name));
    Defect {
        expected: Some(format!("{in_metadata}, as its metadata says")),
        found: Some(format!("{in_descriptor} in its kernel descriptor")),
        fix: format!(r#"correct {directives}, or add `allow = ["descriptor"]`"#),
        ..Defect::new(DefectKind::Descriptor, Some(kernel), message)
    }
}
