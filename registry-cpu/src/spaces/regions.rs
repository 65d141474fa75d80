//! The parts of global memory that a launch may touch.

use super::request::Request;
use super::{HOST_SERVICES, call_of_the_host, out_of_bounds};
use crate::fault::{Fault, FaultKind, Result};
use crate::memory::Bytes;

/// A region of the caller's is named for a stray address this near to it. Further off, which one is
/// nearest depends on where they happen to lie.
const NEAR: u64 = 256;

/// Addresses below this are taken for a null pointer and an offset.
const NEAR_NULL: u64 = 1 << 24;

pub struct Region<'m> {
    /// What reports call it.
    pub name: &'m str,
    pub address: u64,
    pub bytes: Bytes<'m>,
    /// How far from it a stray address is still said to be an offset in it.
    pub surroundings: u64,
}

impl<'m> Region<'m> {
    pub fn new(name: &'m str, address: u64, bytes: Bytes<'m>) -> Self {
        Self {
            name,
            address,
            bytes,
            surroundings: NEAR,
        }
    }

    fn distance_to(&self, address: u64) -> u64 {
        let end = self.address + self.bytes.len() as u64;
        self.address
            .saturating_sub(address)
            .max(address.saturating_sub(end))
    }
}

/// Regions that do not overlap. Each keeps the number that it was given.
pub struct Regions<'m> {
    pub all: Vec<Region<'m>>,
    /// The numbers of those that are not empty, by their addresses.
    sorted: Vec<usize>,
}

impl<'m> Regions<'m> {
    pub fn new(all: Vec<Region<'m>>) -> Self {
        let mut sorted: Vec<_> = (0..all.len())
            .filter(|&number| !all[number].bytes.is_empty())
            .collect();
        sorted.sort_by_key(|&number| all[number].address);
        Self { all, sorted }
    }

    /// The number of the region that holds the byte at `address`.
    pub fn holding(&self, address: u64) -> Option<usize> {
        let before = self
            .sorted
            .partition_point(|&number| self.all[number].address <= address);
        let number = *self.sorted[..before].last()?;
        let region = &self.all[number];
        (address - region.address < region.bytes.len() as u64).then_some(number)
    }

    /// The region of the request's first lane, and the lanes that lie in that one.
    pub fn first_of(&self, request: Request<'_>) -> Result<(usize, u64)> {
        let lane = request.first_lane();
        if let Some(number) = self.holding(request.addresses[lane]) {
            let region = &self.all[number];
            let inside = request.lanes & !request.lanes_outside(region.address, region.bytes.len());
            if inside >> lane & 1 != 0 && (region.bytes.is_writable() || !request.kind.writes()) {
                return Ok((number, inside));
            }
        }
        let mut fault = self.refusal(request).in_lane(lane);
        fault.clues.stray_address = Some(request.addresses[lane]);
        Err(fault)
    }

    #[cold]
    fn refusal(&self, request: Request<'_>) -> Box<Fault> {
        let address = request.addresses[request.first_lane()];
        let (verb, size) = (request.kind.verbs()[0], request.size);
        let holder = self.holding(address).map(|number| &self.all[number]);
        let near = self
            .all
            .iter()
            .filter(|region| region.distance_to(address) <= region.surroundings);
        let Some(region) = holder.or(near.min_by_key(|region| region.distance_to(address))) else {
            let place = match address {
                _ if address >> 32 == HOST_SERVICES >> 32 => return call_of_the_host(),
                ..NEAR_NULL => format!("offset {address} from a null pointer"),
                _ => "an address in no buffer that its arguments lead to".to_owned(),
            };
            return Fault::new(
                FaultKind::OutOfBounds,
                format_args!("it {verb} {size} bytes at {place}"),
            );
        };
        let offset = address.wrapping_sub(region.address) as i64;
        if holder.is_some() && offset as usize + size <= region.bytes.len() {
            let name = region.name;
            let cause =
                format!("it {verb} {size} bytes at offset {offset} of {name}, which is read-only");
            return Fault::new(FaultKind::OutOfBounds, cause);
        }
        out_of_bounds(request, offset, region.name, region.bytes.len())
    }
}
