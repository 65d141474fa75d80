//! The arguments that the metadata declares, found by offset.

use registry_model::layout::{Place, Slot};

/// Sorted by offset. Those of a loadable kernel do not overlap.
pub struct Declared<'a>(Vec<Slot<&'a str>>);

impl<'a> Declared<'a> {
    pub fn new(arguments: &[Slot<&'a str>]) -> Self {
        let mut arguments = arguments.to_vec();
        arguments.retain(|argument| argument.size > 0);
        arguments.sort_unstable_by_key(|argument| argument.offset);
        Self(arguments)
    }

    /// The argument that holds this byte.
    pub fn at(&self, offset: u32) -> Option<Slot<&'a str>> {
        let after = self.0.partition_point(|argument| argument.offset <= offset);
        let argument = *self.0[..after].last()?;
        (offset < argument.end()).then_some(argument)
    }

    /// The argument that has these bytes and no others.
    pub fn exactly(&self, place: Place) -> Option<Slot<&'a str>> {
        self.at(place.offset)
            .filter(|argument| argument.place() == place)
    }

    pub fn overlaps(&self, place: Place) -> bool {
        (0..place.size).any(|byte| self.at(place.offset + byte).is_some())
    }
}
