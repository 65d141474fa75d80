//! Machine code as a source of evidence. The lock keeps it for builds that have no decoder.

use registry_formats::code_object::{AmdKernel, CodeObject, Demand};
use registry_machine_code::{Claim, Kind, Reason, Uses};
use registry_model::layout::Slot;
use registry_model::types::{CType, Evidence, Parameter, Source};
use registry_model::uses::ReplacementUses;

/// A compiler leaves no `s_endpgm` where it knows that no thread comes, so its kernel must be cut off
/// from the next. Assembly may go on beyond its stated size, and so is cut only where padding follows.
fn code_to_follow<'a>(object: &CodeObject<'a>, kernel: &AmdKernel<'a>) -> Option<&'a [u8]> {
    const KERNEL_ALIGNMENT: usize = 256;
    const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

    let (all, own) = (object.code_from_entry(kernel)?, kernel.code.len());
    let padding = all.get(own..own.next_multiple_of(KERNEL_ALIGNMENT));
    let ends_there = own > 0 && padding.is_some_and(|it| it.chunks(4).all(|word| word == S_NOP));
    Some(if ends_there { &all[..own] } else { all })
}

/// All that the kernel's code shows of its arguments.
pub fn uses(object: &CodeObject<'_>, kernel: &AmdKernel<'_>) -> Result<Uses, Reason> {
    let descriptor = kernel.descriptor.as_ref().ok_or(Reason::NoCode)?;
    let code = code_to_follow(object, kernel).ok_or(Reason::NoCode)?;
    let slots: Vec<_> = kernel.args.iter().map(|arg| arg.slot).collect();
    registry_machine_code::uses(object.target, code, &descriptor.bytes, &slots)
}

/// Whether the kernel waits for its whole grid. If the object does not tell, it does if its code is
/// seen to use the hidden argument for that.
pub fn uses_grid_barrier(object: &CodeObject<'_>, kernel: &AmdKernel<'_>) -> bool {
    if let Some(stated) = object.demands(kernel, Demand::GridBarrier) {
        return stated;
    }
    let kind = Demand::GridBarrier.hidden_arg();
    let Some(arg) = kernel.args.iter().find(|arg| arg.kind == kind) else {
        return false;
    };
    uses(object, kernel).is_ok_and(|uses| uses.used.iter().any(|it| it.contains(&arg.offset)))
}

/// What the code adds to the `known` evidence. It speaks only where DWARF and the mangled name do
/// not, as those tell what the kernel's author meant; and where it writes through what they call `const`.
pub fn evidence(
    object: &CodeObject<'_>,
    kernel: &AmdKernel<'_>,
    known: &[Evidence],
) -> Option<Evidence> {
    let slots = kernel.slots();
    let mut undescribed = Vec::new();
    let mut read_only = Vec::new();
    for (index, slot) in slots.iter().enumerate() {
        if !known.iter().any(|evidence| describes(evidence, index)) {
            undescribed.push(slot);
        } else if known.iter().any(|evidence| calls_const(evidence, index)) {
            read_only.push(slot.offset);
        }
    }
    if undescribed.is_empty() && !slots.is_empty() {
        return writes_through(&read_only, object, kernel);
    }
    let mut uses = match uses(object, kernel) {
        Ok(uses) => uses,
        Err(_) if slots.is_empty() => return None,
        Err(reason) => {
            return Some(Evidence::unread(
                Source::MachineCode,
                slots.len(),
                reason.to_string(),
            ));
        }
    };
    uses.claims.retain(|claim| {
        is_write_through(claim, &read_only)
            || undescribed.iter().any(|slot| is_news_of(claim, slot))
    });
    as_evidence(uses, kernel)
}

/// All that the code of a replacement shows, to hold against the original's.
pub fn of_a_replacement(object: &CodeObject<'_>, kernel: &AmdKernel<'_>) -> Option<Evidence> {
    let claims = uses(object, kernel).ok()?.claims;
    let code = code_to_follow(object, kernel)?;
    let descriptor = &kernel.descriptor.as_ref()?.bytes;
    let unused = registry_machine_code::unused(object.target, code, descriptor, &kernel.slots());
    let unused = unused.ok()?;
    let unknown = vec![Parameter::unnamed(CType::Unknown); kernel.explicit_args().count()];
    Some(Evidence {
        uses: Some(ReplacementUses { claims, unused }),
        ..Evidence::new(Source::MachineCode, unknown)
    })
}

/// Only the writes through the pointers at these `offsets`.
fn writes_through(
    offsets: &[u32],
    object: &CodeObject<'_>,
    kernel: &AmdKernel<'_>,
) -> Option<Evidence> {
    if offsets.is_empty() {
        return None;
    }
    let mut uses = uses(object, kernel).ok()?;
    uses.claims.retain(|claim| is_write_through(claim, offsets));
    uses.undeclared.clear();
    as_evidence(uses, kernel)
}

fn is_write_through(claim: &Claim, offsets: &[u32]) -> bool {
    claim.kind == Kind::Pointer { written: true } && offsets.contains(&claim.offset)
}

fn as_evidence(uses: Uses, kernel: &AmdKernel<'_>) -> Option<Evidence> {
    if uses.claims.is_empty() && uses.undeclared.is_empty() {
        return None;
    }
    let unknown = vec![Parameter::unnamed(CType::Unknown); kernel.explicit_args().count()];
    Some(Evidence {
        claims: uses.claims,
        undeclared: uses.undeclared,
        ..Evidence::new(Source::MachineCode, unknown)
    })
}

fn calls_const(evidence: &Evidence, index: usize) -> bool {
    let ty = evidence.args.get(index).map(|arg| &arg.ty);
    matches!(ty, Some(CType::Pointer { mutable: false, .. }))
}

/// Whether `evidence` is from the kernel's source, and has more than a name for the type.
fn describes(evidence: &Evidence, index: usize) -> bool {
    let Some(Parameter { ty, .. }) = evidence.args.get(index) else {
        return false;
    };
    let is_known = evidence.size_of(ty).is_some() || evidence.leaf(ty.innermost()).is_some();
    evidence.source.has_the_authors_types() && is_known
}

/// That a pointer is a pointer is no news.
fn is_news_of(claim: &Claim, slot: &Slot<&str>) -> bool {
    let repeats_the_metadata = slot.is_pointer() && claim.kind == Kind::Pointer { written: false };
    (slot.offset..slot.end()).contains(&claim.offset) && !repeats_the_metadata
}
