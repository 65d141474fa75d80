//! What a kernel's machine code or PTX does with its arguments, as JSON and as text.

use std::collections::BTreeMap;

use registry_machine_code::{Claim, Kind, Proof, Reason, UsedBytes, Uses};
use registry_model::target::TargetId;
use registry_model::uses::OriginalUses;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::output::table;

const HEADINGS: [&str; 5] = [">offset", ">size", "used as", "on", "by"];

/// A kernel's key `uses`. Where that is `null`, `uses_reason` stands beside it.
pub struct UsesJson(pub Result<Uses, Reason>);

/// The same for a kernel of PTX, with the limits of its blocks.
pub struct PtxUsesJson(pub OriginalUses);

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
            Ok(uses) => add_claims(&mut keys, Ok(&uses.claims))?,
            Err(reason) => add_claims(&mut keys, Err(&reason.to_string()))?,
        }
        keys.end()
    }
}

impl Serialize for PtxUsesJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut keys = serializer.serialize_map(None)?;
        keys.serialize_entry("max_block_size", &self.0.max_block_size)?;
        keys.serialize_entry("required_block", &self.0.required_block)?;
        match &self.0.unread {
            None => add_claims(&mut keys, Ok(&self.0.claims))?,
            Some(reason) => add_claims(&mut keys, Err(reason))?,
        }
        keys.end()
    }
}

fn add_claims<M: SerializeMap>(
    keys: &mut M,
    claims: Result<&[Claim], &str>,
) -> Result<(), M::Error> {
    match claims {
        Ok(claims) => {
            let claims = Vec::from_iter(claims.iter().map(ClaimJson::from));
            keys.serialize_entry("uses", &claims)
        }
        Err(reason) => {
            keys.serialize_entry("uses", &None::<ClaimJson>)?;
            keys.serialize_entry("uses_reason", reason)
        }
    }
}

impl PtxUsesJson {
    /// The limits of its blocks, and a table of the uses. `target` is that of its module.
    pub fn render(&self, target: &str) -> String {
        let uses = &self.0;
        if let Some(reason) = &uses.unread {
            return format!("\n  {target}: the code was not followed: {reason}\n");
        }
        let mut rows = BTreeMap::new();
        for claim in &uses.claims {
            let used_as = match uses.read_only.contains(&claim.offset) {
                true => "read-only pointer",
                false => claim.kind.name(),
            };
            let row = cells(claim.offset, claim.size, used_as, target, &claim.proof);
            rows.insert(claim.place(), row);
        }
        for used in uses.unclaimed() {
            let row = cells(used.offset, used.size, "some value", target, &used.proof);
            rows.insert(used.place(), row);
        }
        let mut text = table(7, HEADINGS, rows.into_values());
        if let Some([x, y, z]) = uses.required_block {
            text += &format!("  blocks of exactly {x}x{y}x{z}\n");
        } else if let Some(threads) = uses.max_block_size {
            text += &format!("  blocks of up to {threads} threads\n");
        }
        if !text.is_empty() {
            text.insert(0, '\n');
        }
        text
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
    undeclared: BTreeMap<u32, (TargetId, &'a UsedBytes)>,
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
        let mut text = table(7, HEADINGS, rows);
        for (target, reason) in &self.not_followed {
            text += &format!("  {target}: the code was not followed: {reason}\n");
        }
        if !text.is_empty() {
            text.insert(0, '\n');
        }
        text
    }
}

fn cells(
    offset: u32,
    size: u32,
    used_as: &str,
    target: impl ToString,
    proof: &Proof,
) -> [String; 5] {
    [
        offset.to_string(),
        size.to_string(),
        used_as.to_owned(),
        target.to_string(),
        proof.to_string(),
    ]
}
