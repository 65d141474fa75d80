//! The arguments that the metadata declares, found by offset.

use super::evidence::Span;
use crate::{Argument, ArgumentKind};

/// Sorted by offset. Those of a loadable kernel do not overlap.
pub struct Declared(Vec<Argument>);

impl Declared {
    pub fn new(arguments: &[Argument]) -> Self {
        let mut arguments = arguments.to_vec();
        arguments.retain(|argument| argument.size > 0);
        arguments.sort_unstable_by_key(|argument| argument.offset);
        Self(arguments)
    }

    /// The argument that holds this byte.
    pub fn at(&self, offset: u32) -> Option<Argument> {
        let after = self.0.partition_point(|argument| argument.offset <= offset);
        let argument = *self.0[..after].last()?;
        (offset - argument.offset < argument.size).then_some(argument)
    }

    pub fn is_exactly(&self, span: Span, kind: ArgumentKind) -> bool {
        let Span { offset, size } = span;
        self.at(offset) == Some(Argument { offset, size, kind })
    }

    pub fn overlaps(&self, span: Span) -> bool {
        (span.offset..span.end()).any(|offset| self.at(offset).is_some())
    }
}
