//! Stands in for the gate outside Linux. Windows stops all other threads before it unloads HIP.

use super::Gpu;
use super::api::Version;
use crate::base::Result;

pub(super) struct Inside;

#[inline(always)]
pub(super) fn enter_at_once() -> Option<Inside> {
    Some(Inside)
}

pub(super) fn pass<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    work()
}

pub(super) fn note_loaded(_: Version, _preloaded: bool) {}

pub(super) fn note_in_use(_: Gpu) {}

pub(super) fn close_before_newest_destructors() {}
