//! The private memory of a wave's lanes.

use super::out_of_bounds;
use super::request::{Column, Request};
use crate::fault::Result;
use crate::wave::{POISON, lanes};

#[derive(Clone, PartialEq)]
pub struct Stack {
    /// Lane after lane. It is empty until it is first used.
    bytes: Vec<u8>,
    lanes: usize,
    /// The bytes of each lane.
    size: usize,
}

impl Stack {
    pub fn new(lanes: usize, size: usize) -> Self {
        Self {
            bytes: Vec::new(),
            lanes,
            size,
        }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn reset(&mut self) {
        self.bytes.clear();
    }

    pub fn load(&mut self, request: Request<'_>, columns: &mut [Column]) -> Result<()> {
        let addresses = &self.places(request)?;
        Request {
            addresses,
            ..request
        }
        .gather(&self.bytes, 0, columns);
        Ok(())
    }

    pub fn store(&mut self, request: Request<'_>, columns: &[Column]) -> Result<()> {
        let places = self.places(request)?;
        for lane in lanes(request.lanes) {
            let bytes = &request.bytes_of(lane, columns)[..request.size];
            self.bytes[places[lane] as usize..][..request.size].copy_from_slice(bytes);
        }
        Ok(())
    }

    /// Where each lane's access lies in `self.bytes`.
    fn places(&mut self, request: Request<'_>) -> Result<[u64; 64]> {
        if let Some(lane) = lanes(request.lanes_outside(0, self.size)).next() {
            let offset = (request.addresses[lane] as i32).into();
            return Err(
                out_of_bounds(request, offset, "the thread's stack", self.size).in_lane(lane),
            );
        }
        self.bytes.resize(self.lanes * self.size, POISON);
        Ok(std::array::from_fn(|lane| {
            request.addresses[lane].wrapping_add((lane * self.size) as u64)
        }))
    }
}
