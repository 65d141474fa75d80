//! What a kernel's machine code does with its arguments, as JSON and as text.

use std::collections::BTreeMap;

use registry_machine_code::{Claim, Kind, Proof, Reason, Undeclared, Uses};
use registry_model::target::TargetId;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::output::table;

/// A kernel's key `uses`. Where that is `null`, `uses_reason` stands beside it.
pub struct UsesJson(pub Result<Uses, Reason>);

#[derive(Serialize)]
struct ClaimJson {
    offset: u32,
    size: u32,
    #[serde(rename = "as")]
    used_as: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    written: Option<bool>,
}

impl Serialize for UsesJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys = serializer.serialize_map(None)?;
        match &self.0 {
            Ok(uses) => {
                let claims = Vec::from_iter(uses.claims.iter().map(ClaimJson::from));
                keys.serialize_entry("uses", &claims)?;
            }
            Err(reason) => {
                keys.serialize_entry("uses", &None::<ClaimJson>)?;
                keys.serialize_entry("uses_reason", &reason.to_string())?;
            }
        }
        keys.end()
    }
}

impl From<&Claim> for ClaimJson {
    fn from(claim: &Claim) -> Self {
        let (used_as, written) = match claim.kind {
            Kind::Pointer { written } => ("pointer", Some(written)),
            kind => (kind.name(), None),
        };
        Self {
            offset: claim.offset,
            size: claim.size,
            used_as,
            written,
        }
    }
}

/// What a kernel's code for several targets shows. Each use is kept with the first target that has it.
#[derive(Default)]
pub struct AllUses<'a> {
    claims: BTreeMap<(u32, Kind), (TargetId, &'a Claim)>,
    undeclared: BTreeMap<u32, (TargetId, &'a Undeclared)>,
    not_followed: Vec<(TargetId, Reason)>,
}

impl<'a> AllUses<'a> {
    pub fn add(&mut self, target: TargetId, uses: &'a UsesJson) {
        let uses = match &uses.0 {
            Ok(uses) => uses,
            Err(reason) => return self.not_followed.push((target, *reason)),
        };
        for claim in &uses.claims {
            let key = (claim.offset, claim.kind);
            self.claims.entry(key).or_insert((target, claim));
        }
        for used in &uses.undeclared {
            self.undeclared.entry(used.offset).or_insert((target, used));
        }
    }

    /// The claims, by offset.
    pub fn claims(&self) -> Vec<&'a Claim> {
        self.claims.values().map(|&(_, claim)| claim).collect()
    }

    /// A table of the uses with their instructions, and a line for code that was not followed.
    pub fn render(&self) -> String {
        let mut rows = Vec::new();
        for &(target, claim) in self.claims.values() {
            let used_as = claim.kind.name();
            rows.push(cells(
                claim.offset,
                claim.size,
                used_as,
                target,
                &claim.proof,
            ));
        }
        for &(target, used) in self.undeclared.values() {
            rows.push(cells(
                used.offset,
                used.size,
                "undeclared",
                target,
                &used.proof,
            ));
        }
        let mut text = table(7, [">offset", ">size", "used as", "on", "by"], rows);
        for (target, reason) in &self.not_followed {
            text += &format!("  {target}: the code was not followed: {reason}\n");
        }
        if !text.is_empty() {
            text.insert(0, '\n');
        }
        text
    }
}

fn cells(offset: u32, size: u32, used_as: &str, target: TargetId, proof: &Proof) -> [String; 5] {
    [
        offset.to_string(),
        size.to_string(),
        used_as.to_owned(),
        target.to_string(),
        proof.to_string(),
    ]
}
