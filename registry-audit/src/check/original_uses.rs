//! Holds what a replacement does with its parameters against what the original's PTX does.

use std::collections::BTreeMap;

use registry_model::claim::{Claim, Kind};
use registry_model::code::BlockLimit;
use registry_model::layout::{Place, Slot};
use registry_model::lock::{Lock, PtxSignature, Signature, Use, Uses};
use registry_model::record::Kernel;
use registry_model::types::{CType, Evidence, Scalar, Verdict};
use registry_model::uses::OriginalUses;

use super::replacement::{modules_with, originals};
use super::taken_as::TakenAs;
use crate::finding::{Code, Finding, Findings, Severity, Span, first_lines};
use crate::manifest::Declaration;

/// No NVIDIA GPU runs a larger block, whatever the PTX allows.
const LARGEST_BLOCK: u32 = 1024;

/// One module's version of a replaced kernel.
struct Original<'a> {
    uses: &'a OriginalUses,
    /// Which module it is, such as `the sm_90 PTX of vendor/net.dll`.
    label: String,
}

/// A replacement's symbol in one object, and then its phases there.
struct OwnCode<'a> {
    entries: Vec<&'a Use>,
    /// What each of `entries` says.
    evidence: Vec<Vec<Evidence>>,
    label: String,
}

/// Bytes on which the two sides differ, and what each does with them.
struct Difference {
    place: Place,
    original: String,
    own: String,
    /// The original's module, and the replacement's object.
    labels: [String; 2],
}

/// The first difference at each offset. Other releases, targets and members mostly repeat it.
#[derive(Default)]
struct Differences(BTreeMap<u32, Difference>);

#[derive(Default)]
struct Faults {
    other_uses: Differences,
    ignored: Differences,
    block: Option<Finding>,
    unread: Option<Finding>,
}

pub(super) fn check(
    declaration: &Declaration,
    uses: &Uses<'_>,
    facts: &Lock,
    kernel: &Kernel,
    verdicts: &mut [Verdict],
    findings: &mut Findings,
) {
    let Some(name) = &declaration.replaces else {
        return;
    };
    let Some(library) = facts.libraries.get(name.as_str()) else {
        return;
    };
    let signature = &facts.kernels[&kernel.name];
    let own_code = own_code(signature, uses, facts);
    let mut faults = Faults::default();
    for (member, symbol, stated) in originals(declaration, facts) {
        // Other sizes or offsets have a finding of their own.
        if !stated.has_the_sizes_of(signature.args.iter().map(Slot::place)) {
            continue;
        }
        let has_its_offsets = stated.has_the_layout_of(signature);
        let of_member = own_code.get(member.as_str()).into_iter().flatten();
        for (release, module) in modules_with(library, symbol) {
            let Some(uses) = module.uses.get(symbol) else {
                continue;
            };
            let form = if module.ptx_size > 0 { "PTX" } else { "cubins" };
            let label = format!("the {} {form} of {}", module.target, release.file);
            let original = Original { uses, label };
            faults.note_unread(&original, kernel, &name.span);
            for own in of_member.clone() {
                faults.compare_blocks(&original, own, kernel, &name.span);
                if has_its_offsets {
                    faults.compare_claims(&original, own, signature);
                    faults.find_ignored(&original, own);
                }
            }
        }
        for own in of_member {
            faults.compare_stated_types(stated, own, signature, kernel);
        }
    }
    for (arg, verdict) in signature.args.iter().zip(verdicts) {
        let mut differences = faults.other_uses.0.range(arg.offset..arg.end());
        verdict.has_other_fault |= differences.next().is_some();
    }
    for finding in faults.into_findings(kernel, &name.span) {
        findings.add_unless_waived(declaration, finding);
    }
}

/// By the symbol of the kernel, or of each member.
fn own_code<'a>(
    signature: &Signature,
    uses: &Uses<'a>,
    facts: &Lock,
) -> BTreeMap<&'a str, Vec<OwnCode<'a>>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for with_phases in uses.chunk_by(|_, (_, next)| next.phase_of.is_some()) {
        let (object, first) = with_phases[0];
        let entries = Vec::from_iter(with_phases.iter().map(|&(_, entry)| entry));
        let symbol = first.entry.symbol.as_str();
        let mut label = facts.objects[object].object.to_string();
        if signature.family {
            label = format!("`{}` of {label}", facts.source_name(symbol));
        }
        all.entry(symbol).or_default().push(OwnCode {
            evidence: entries.iter().map(|it| signature.evidence_of(it)).collect(),
            entries,
            label,
        });
    }
    all
}

impl Faults {
    fn note_unread(&mut self, original: &Original<'_>, kernel: &Kernel, span: &Span) {
        if let Some(why) = &original.uses.unread {
            let message = format!(
                "what `{}` does with its arguments was not compared with {}",
                kernel.name, original.label
            );
            let finding = Finding::new(Code::PtxUse, span, message)
                .found(format!("PTX that cannot be followed: {why}"))
                .fix("compare the two yourself; `cargo kernels extract` gives the PTX")
                .severity(Severity::Warning);
            self.unread.get_or_insert(finding);
        }
    }

    fn compare_claims(
        &mut self,
        original: &Original<'_>,
        own: &OwnCode<'_>,
        signature: &Signature,
    ) {
        for evidence in &own.evidence {
            let taken = TakenAs::new(&signature.args, evidence);
            for claim in &original.uses.claims {
                let mut theirs = used_as(claim);
                let mut ours = taken.contradiction(claim.place(), claim.kind);
                if original.uses.read_only.contains(&claim.offset)
                    && let Some(write) = taken.write_through(claim.place())
                {
                    theirs = format!("a pointer that is only read, by `{}`", claim.proof);
                    ours = Some(used_as(write));
                }
                if let Some(ours) = ours {
                    let labels = [original.label.as_str(), own.label.as_str()];
                    self.other_uses.add(claim.place(), [theirs, ours], labels);
                }
            }
        }
    }

    /// The type of a whole parameter may be stated where no instruction shows it. A declared number
    /// is compared with that elsewhere, but mere bytes would let the two sides differ unseen.
    fn compare_stated_types(
        &mut self,
        stated: &PtxSignature,
        own: &OwnCode<'_>,
        signature: &Signature,
        kernel: &Kernel,
    ) {
        for of_ptx in &stated.evidence {
            let places = signature.args.iter().map(Slot::place);
            for ((param, place), arg) in of_ptx.args.iter().zip(places).zip(&kernel.args) {
                if !arg.ty.as_ref().is_some_and(|ty| ty.is_bytes()) {
                    continue;
                }
                let kind = match param.ty {
                    CType::Scalar(Scalar::F32) => Kind::F32,
                    CType::Scalar(Scalar::F64) => Kind::F64,
                    CType::Integer(_) => Kind::Integer,
                    _ => continue,
                };
                for evidence in &own.evidence {
                    let taken = TakenAs::new(&signature.args, evidence);
                    if let Some(ours) = taken.contradiction(place, kind) {
                        let theirs = format!("{}, as it is declared", kind.in_a_sentence());
                        let labels = ["the original", own.label.as_str()];
                        self.other_uses.add(place, [theirs, ours], labels);
                    }
                }
            }
        }
    }

    fn find_ignored(&mut self, original: &Original<'_>, own: &OwnCode<'_>) {
        for used in &original.uses.used {
            let (place, proof) = (used.place(), &used.proof);
            let never_uses = |evidence: &Vec<Evidence>| {
                let uses = evidence.iter().filter_map(|it| it.uses.as_ref());
                uses.flat_map(|it| &it.unused).any(|it| it.contains(place))
            };
            if own.evidence.iter().all(never_uses) {
                let sides = [format!("used by `{proof}`"), "never used".to_owned()];
                let labels = [original.label.as_str(), own.label.as_str()];
                self.ignored.add(place, sides, labels);
            }
        }
    }

    /// Phases are launched with blocks of their own, so only the kernel itself is compared.
    fn compare_blocks(
        &mut self,
        original: &Original<'_>,
        own: &OwnCode<'_>,
        kernel: &Kernel,
        span: &Span,
    ) {
        let entry = &own.entries[0].entry;
        let (theirs, threads, limit) = match *original.uses {
            OriginalUses {
                required_block: Some(block),
                ..
            } => {
                let threads = block.into_iter().fold(1, u32::saturating_mul);
                let theirs = format!("blocks of {block:?},");
                (theirs, threads, entry.check_block(block).err())
            }
            OriginalUses {
                max_block_size: Some(threads),
                ..
            } => {
                let threads = threads.min(LARGEST_BLOCK);
                let theirs = format!("blocks of up to {threads} threads,");
                let limit = BlockLimit::AtMost(entry.max_block_size);
                let is_below = entry.max_block_size < threads;
                (theirs, threads, is_below.then_some(limit))
            }
            _ => return,
        };
        if let Some(limit) = limit {
            let message = format!(
                "`{}` would refuse blocks that the kernel which it replaces takes",
                kernel.name
            );
            let finding = Finding::new(Code::LaunchBlock, span, message)
                .expected(format!("{theirs} as in {}", original.label))
                .found(format!("{limit}, in {}", own.label))
                .fix(format!(
                    "give it `__launch_bounds__({threads})`, and rebuild it; if the library launches \
                     no other blocks than it takes, add `allow = [\"launch-block\"]`"
                ));
            self.block.get_or_insert(finding);
        }
    }

    fn into_findings(self, kernel: &Kernel, span: &Span) -> impl Iterator<Item = Finding> {
        let name = &kernel.name;
        let other_uses = Finding::new(
            Code::PtxUse,
            span,
            format!("`{name}` uses its arguments otherwise than the kernel that it replaces"),
        )
        .fix(
            "give the replacement the original's fields, and rebuild it; if it means to use those \
             bytes so, add `allow = [\"ptx-use\"]`",
        );
        let ignored = Finding::new(
            Code::IgnoredParam,
            span,
            format!("`{name}` ignores arguments that the kernel which it replaces uses"),
        )
        .fix(
            "see what the original does with them, in the PTX that `cargo kernels extract` gives; \
             if your kernel is right without them, add `allow = [\"ignored-param\"]`",
        );
        let other_uses = self.other_uses.shown_in(other_uses);
        let ignored = self.ignored.shown_in(ignored);
        let all = [other_uses, ignored, self.block, self.unread];
        all.into_iter().flatten()
    }
}

impl Differences {
    fn add(&mut self, place: Place, [original, own]: [String; 2], labels: [&str; 2]) {
        self.0.entry(place.offset).or_insert_with(|| Difference {
            place,
            original,
            own,
            labels: labels.map(str::to_owned),
        });
    }

    /// `finding` with both sides; `None` if they do not differ.
    fn shown_in(&self, finding: Finding) -> Option<Finding> {
        // Lines belong to one module, so those of others wait until these are mended.
        let labels = &self.0.values().next()?.labels;
        let (mut expected, mut found) = (Vec::new(), Vec::new());
        for difference in self.0.values().filter(|it| it.labels == *labels) {
            let bytes = format!(
                "bytes {}..{}",
                difference.place.offset,
                difference.place.end()
            );
            expected.push(format!("{bytes}: {}", difference.original));
            found.push(format!("{bytes}: {}", difference.own));
        }
        let expected = format!("as in {}:\n{}", labels[0], first_lines(&expected));
        let found = format!("in {}:\n{}", labels[1], first_lines(&found));
        Some(finding.expected(expected).found(found))
    }
}

pub(super) fn used_as(claim: &Claim) -> String {
    format!("{}, by `{}`", claim.kind.in_a_sentence(), claim.proof)
}
