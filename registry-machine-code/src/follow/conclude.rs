//! From evidence to claims. Evidence that conflicts yields none.

use std::ops::Range;

use registry_model::layout::Place;

use super::evidence::Evidence;
use crate::decode::Instruction;
use crate::{Claim, Kind, UsedBytes, Uses};

/// No place is longer.
const LONGEST: u32 = 8;

#[derive(Clone, Copy)]
struct Candidate<'a> {
    place: Place,
    kind: Kind,
    instruction: &'a Instruction,
}

pub fn conclude(evidence: &Evidence<'_>) -> Uses {
    let candidates = candidates(evidence);
    let mut claims: Vec<Claim> = Vec::new();
    for candidate in &candidates {
        let Place { offset, size } = candidate.place;
        // What overlaps an earlier claim, and is not contradicted, only repeats a part of it.
        let is_repeated = claims
            .last()
            .is_some_and(|last| offset < last.offset + last.size);
        if !is_repeated && !is_contradicted(candidate, &candidates) {
            let proof = crate::proof(candidate.instruction);
            claims.push(Claim {
                offset,
                size,
                kind: candidate.kind,
                proof,
            });
        }
    }
    Uses {
        claims,
        used: used_ranges(evidence),
        undeclared: undeclared(evidence),
    }
}

/// Sorted by offset; at one offset the longest comes first, and a write before a read.
fn candidates<'a>(evidence: &Evidence<'a>) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for (&(mut place, kind), &instruction) in evidence.kinds.iter().rev() {
        if let Some(argument) = evidence.declared.at(place.offset) {
            // Code hashes pointers, and tests their alignment by division.
            if argument.is_hidden() || (argument.is_pointer() && kind == Kind::Integer) {
                continue;
            }
            // Where only a product's low bits matter, its factors keep their neighbours.
            if kind == Kind::Integer {
                place.size = place.size.min(argument.end() - place.offset);
            }
        }
        candidates.push(Candidate {
            place,
            kind,
            instruction,
        });
    }
    candidates.sort_by_key(|candidate| candidate.place.offset);
    candidates
}

fn is_contradicted(candidate: &Candidate<'_>, all: &[Candidate<'_>]) -> bool {
    let place = candidate.place;
    let first = all.partition_point(|other| other.place.offset + LONGEST <= place.offset);
    for other in all[first..]
        .iter()
        .take_while(|other| other.place.offset < place.end())
    {
        let agrees = match (candidate.kind, other.kind) {
            _ if other.place.end() <= place.offset => true,
            // An address is a number too, but a number is not dereferenced.
            (Kind::Pointer { .. } | Kind::Integer, Kind::Integer) => true,
            (Kind::Pointer { .. }, Kind::Pointer { .. }) => other.place == place,
            (kind, other_kind) => kind == other_kind && other.place == place,
        };
        if !agrees {
            return true;
        }
    }
    false
}

fn used_ranges(evidence: &Evidence<'_>) -> Vec<Range<u32>> {
    let mut ranges: Vec<Range<u32>> = Vec::new();
    for place in evidence.used.keys() {
        match ranges.last_mut() {
            Some(last) if place.offset <= last.end => last.end = last.end.max(place.end()),
            _ => ranges.push(place.offset..place.end()),
        }
    }
    ranges
}

/// An instruction reads a `bool` together with the padding after it, so a word counts only if none
/// of its bytes is declared.
fn undeclared(evidence: &Evidence<'_>) -> Vec<UsedBytes> {
    let mut words = Vec::new();
    for (place, &instruction) in &evidence.used {
        for offset in (place.offset..place.end()).step_by(4) {
            let word = Place {
                offset,
                size: place.size.min(4),
            };
            if !evidence.declared.overlaps(word) {
                words.push((word, instruction));
            }
        }
    }
    words.sort_by_key(|(word, _)| word.offset);
    words.dedup_by_key(|(word, _)| word.offset / 4);
    let mut undeclared = Vec::new();
    for (Place { offset, size }, instruction) in words {
        undeclared.push(UsedBytes {
            offset,
            size,
            proof: crate::proof(instruction),
        });
    }
    undeclared
}
