//! Which structs the generated kernels may name. All are defined in one module, so a name can stand
//! for only one, and none may be past the limits of rustc.

use std::collections::{BTreeMap, HashMap, HashSet};

use registry_model::names::rust_type_name;
use registry_model::record::Arg;
use registry_model::types::{ArgType, CType, Evidence};
use registry_model::wording::listing;

use registry_audit::finding::{Code, Finding, Findings, Severity};
use registry_audit::manifest::Manifest;
use registry_audit::struct_limits::{self, Excess};

/// The Rust names under which no struct can be generated.
pub struct LeftOut(BTreeMap<String, Omission>);

struct Omission {
    reason: Reason,
    /// The kernels that must do without the struct.
    kernels: Vec<String>,
}

enum Reason {
    /// The name would stand for more than one C type.
    Clash,
    TooLarge(Excess),
}

impl LeftOut {
    pub fn among<'a>(all: impl IntoIterator<Item = &'a Evidence>) -> Self {
        let mut first_definitions = HashMap::new();
        let mut left_out = BTreeMap::new();
        for evidence in all {
            for c_name in evidence.structs.keys().chain(evidence.enums.keys()) {
                let rust_name = rust_type_name(c_name);
                let reason = match first_definitions.get(&rust_name) {
                    None => {
                        first_definitions.insert(rust_name.clone(), (c_name, evidence));
                        struct_limits::to_generate(c_name, evidence).map(Reason::TooLarge)
                    }
                    Some(&(first_name, first)) => {
                        let is_same = first_name == c_name && define_alike(c_name, first, evidence);
                        (!is_same).then_some(Reason::Clash)
                    }
                };
                if let Some(reason) = reason {
                    let kernels = Vec::new();
                    left_out.insert(rust_name, Omission { reason, kernels });
                }
            }
        }
        Self(left_out)
    }

    /// Makes each of the `args` of `kernel` opaque whose type is left out.
    pub fn avoid(&mut self, args: &mut [Arg], kernel: &str) {
        for arg in args {
            let Some(ty) = &arg.ty else { continue };
            let Some(omission) = ty.named_type().and_then(|name| self.0.get_mut(name)) else {
                continue;
            };
            if omission.kernels.last().is_none_or(|last| last != kernel) {
                omission.kernels.push(kernel.to_owned());
            }
            arg.ty = Some(match ty {
                ArgType::Pointer { mutable, .. } => ArgType::pointer(*mutable, ArgType::Void),
                _ => ArgType::bytes(arg.size),
            });
        }
    }

    /// A warning for each struct that a kernel of `manifest` must do without.
    pub(super) fn into_findings(self, manifest: &Manifest) -> Findings {
        let mut findings = Findings::default();
        for (name, Omission { reason, kernels }) in self.0 {
            let Some(first) = kernels.first().and_then(|it| manifest.kernel(it)) else {
                continue;
            };
            let (why, remedy) = match reason {
                Reason::Clash => (
                    "would be more than one struct".to_owned(),
                    "rename one of them in its source",
                ),
                Reason::TooLarge(excess) => (
                    format!("has {excess}"),
                    "hide a part of it behind `void*` in its source",
                ),
            };
            let message = format!("`{name}` is not generated, as it {why}");
            let found = format!("it is bytes or `c_void` for {}", listing(&kernels));
            let fix = format!(
                "{remedy}, or declare these kernels under `kernels`, with types of your own"
            );
            findings.add(
                Finding::new(Code::NotGenerated, &first.name.span, message)
                    .found(found)
                    .fix(fix)
                    .severity(Severity::Warning),
            );
        }
        findings
    }
}

/// Whether both mean the same by `name`, and by every type that it holds or points to.
fn define_alike(name: &str, one: &Evidence, other: &Evidence) -> bool {
    let mut seen = HashSet::from([name]);
    let mut pending = vec![name];
    while let Some(name) = pending.pop() {
        if !one.agrees_on(name, other) {
            return false;
        }
        for field in one.fields_of(name) {
            if let CType::Named(inner) = field.ty.innermost()
                && seen.insert(inner)
            {
                pending.push(inner);
            }
        }
    }
    true
}
