//! From evidence to claims. Evidence that conflicts yields none.

use std::ops::Range;

use super::evidence::{Evidence, Span};
use crate::decode::Instruction;
use crate::{ArgumentKind, Claim, Kind, Proof, Undeclared, Uses};

/// No span is longer.
const LONGEST: u32 = 8;

#[derive(Clone, Copy)]
struct Candidate<'a> {
    span: Span,
    kind: Kind,
    instruction: &'a Instruction,
}

pub fn conclude(evidence: &Evidence<'_>) -> Uses {
    let candidates = candidates(evidence);
    let mut claims: Vec<Claim> = Vec::new();
    for candidate in &candidates {
        let Span { offset, size } = candidate.span;
        // What overlaps an earlier claim, and is not contradicted, only repeats a part of it.
        let is_repeated = claims.last().is_some_and(|last| offset < last.offset + last.size);
        if !is_repeated && !is_contradicted(candidate, &candidates) {
            let proof = Proof::of(candidate.instruction);
            claims.push(Claim { offset, size, kind: candidate.kind, proof });
        }
    }
    Uses { claims, used: used_ranges(evidence), undeclared: undeclared(evidence) }
}

/// Sorted by offset; at one offset the longest comes first, and a write before a read.
fn candidates<'a>(evidence: &Evidence<'a>) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for (&(mut span, kind), &instruction) in evidence.kinds.iter().rev() {
        if let Some(argument) = evidence.declared.at(span.offset) {
            match (argument.kind, kind) {
                (ArgumentKind::Hidden, _) => continue,
                // Code hashes pointers, and tests their alignment by division.
                (ArgumentKind::Pointer, Kind::Integer) => continue,
                // Where only a product's low bits matter, its factors keep their neighbours.
                (_, Kind::Integer) => {
                    span.size = span.size.min(argument.size - (span.offset - argument.offset));
                }
                _ => {}
            }
        }
        candidates.push(Candidate { span, kind, instruction });
    }
    candidates.sort_by_key(|candidate| candidate.span.offset);
    candidates
}

fn is_contradicted(candidate: &Candidate<'_>, all: &[Candidate<'_>]) -> bool {
    let span = candidate.span;
    let first = all.partition_point(|other| other.span.offset + LONGEST <= span.offset);
    for other in all[first..].iter().take_while(|other| other.span.offset < span.end()) {
        let agrees = match (candidate.kind, other.kind) {
            _ if other.span.end() <= span.offset => true,
            // An address is a number too, but a number is not dereferenced.
            (Kind::Pointer { .. } | Kind::Integer, Kind::Integer) => true,
            (Kind::Pointer { .. }, Kind::Pointer { .. }) => other.span == span,
            (kind, other_kind) => kind == other_kind && other.span == span,
        };
        if !agrees {
            return true;
        }
    }
    false
}

fn used_ranges(evidence: &Evidence<'_>) -> Vec<Range<u32>> {
    let mut ranges: Vec<Range<u32>> = Vec::new();
    for span in evidence.used.keys() {
        match ranges.last_mut() {
            Some(last) if span.offset <= last.end => last.end = last.end.max(span.end()),
            _ => ranges.push(span.offset..span.end()),
        }
    }
    ranges
}

/// An instruction reads a `bool` together with the padding after it, so a word counts only if none
/// of its bytes is declared.
fn undeclared(evidence: &Evidence<'_>) -> Vec<Undeclared> {
    let mut words = Vec::new();
    for (span, &instruction) in &evidence.used {
        for offset in (span.offset..span.end()).step_by(4) {
            let word = Span { offset, size: span.size.min(4) };
            if !evidence.declared.overlaps(word) {
                words.push((word, instruction));
            }
        }
    }
    words.sort_by_key(|(word, _)| word.offset);
    words.dedup_by_key(|(word, _)| word.offset / 4);
    let mut undeclared = Vec::new();
    for (Span { offset, size }, instruction) in words {
        undeclared.push(Undeclared { offset, size, proof: Proof::of(instruction) });
    }
    undeclared
}
