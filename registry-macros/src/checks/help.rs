//! The end of a check's error: what the kernel has.

use registry_formats::types::{CType, Evidence, rust_type_name};

use super::core_of;

/// More fields than this would bury the findings.
const MAX_FIELDS: usize = 24;

/// The kernel's type and its source, with the fields of a struct.
pub fn describe(ty: &CType, evidence: &Evidence) -> String {
    let mut text = format!("\n  the kernel takes `{ty}`, from the {}", evidence.source.label());
    let CType::Named(name) = core_of(ty) else { return text };
    let Some(definition) = evidence.structs.get(name) else { return text };
    text += &format!("; `{name}` has size {} and alignment {}:", definition.size, definition.align);
    for field in definition.fields.iter().take(MAX_FIELDS) {
        let name = field.name.as_deref().unwrap_or("_");
        text += &format!("\n  {:>6}  {name}: {}", field.offset, field.ty);
    }
    if definition.fields.len() > MAX_FIELDS {
        text += &format!("\n          and {} more", definition.fields.len() - MAX_FIELDS);
    }
    let name = rust_type_name(name);
    text + &format!(
        "\n  to have it generated instead, add `structs = [\"{name}\"]` to the manifest"
    )
}
