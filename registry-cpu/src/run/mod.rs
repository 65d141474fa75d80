//! Runs a launch: finds what it may touch, starts its waves, and schedules them.

mod ahead;
mod block;
mod dispatch;
mod grid;
mod reach;
mod slowness;
mod trials;

use crate::fault::{Clues, Fault, Result};
use crate::launch::Launch;
use crate::module::Kernel;
use crate::printing::Printed;
pub use block::{Context, Shared};
pub use dispatch::{Dispatch, GRID_ARRIVALS_ADDRESS};
use reach::Reach;
use trials::Trials;

pub fn launch(kernel: &Kernel, launch: &Launch<'_>, printed: &mut Printed) -> Result<()> {
    dispatch::check(kernel, launch)?;
    if launch.grid.contains(&0) {
        return Ok(());
    }
    let mut reach = Reach::of(&kernel.module, launch)?;
    let mut verdict = |reach: &Reach<'_>, is_final: &dyn Fn(&Fault) -> bool| {
        reach.with_bytes(|bytes| {
            Trials {
                kernel,
                launch: *launch,
                reach,
                bytes,
                printed,
            }
            .verdict(is_final)
        })
    };
    // Looking for pointers reads every buffer, so that is done only for a kernel that needs it.
    let may_follow_pointer = |fault: &Fault| {
        fault
            .clues
            .stray_address
            .is_some_and(|it| reach.is_allocated(it))
    };
    let mut result = verdict(&reach, &|fault| !may_follow_pointer(fault));
    if result
        .as_ref()
        .is_err_and(|fault| may_follow_pointer(fault))
    {
        reach.follow_pointers(launch, &kernel.module.image);
        result = verdict(&reach, &|_| true);
    }
    result.map_err(|mut fault| {
        fault.clues = Clues::default();
        fault
    })
}
