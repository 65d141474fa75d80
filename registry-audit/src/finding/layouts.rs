//! Draws two layouts side by side, with the first difference marked.

use std::fmt::{self, Display};

use registry_model::layout::{self, Slot};
use registry_model::text::printable;
use registry_model::wording::counted;

use crate::manifest::Declaration;

/// Of longer layouts, only the arguments near the first difference are drawn.
const MOST_ROWS: usize = 10;

/// How many arguments are then drawn before the difference.
const ROWS_BEFORE: usize = 3;

/// A name is cut to this length, so that two columns fit a line.
const LONGEST_NAME: usize = 20;

/// One of the two layouts that a finding compares.
pub struct Layout {
    slots: Vec<Slot>,
    /// The indexes of the slots that `skip-args` names.
    skipped: Vec<usize>,
    /// Whose layout it is, as in "in the AMD code".
    origin: String,
}

impl Layout {
    pub fn new(slots: Vec<Slot>, origin: impl Into<String>) -> Self {
        Self {
            slots,
            skipped: Vec::new(),
            origin: origin.into(),
        }
    }

    /// Marks the slots that `kernel` skips, and names the others after it.
    pub fn declared_by(mut self, kernel: &Declaration) -> Self {
        for (index, slot) in self.slots.iter().enumerate() {
            if kernel.skips(slot) {
                self.skipped.push(index);
            }
        }
        self.named_by(kernel)
    }

    /// Names the nameless slots after the `args` of `kernel`, if those are as many as are passed.
    pub fn named_by(mut self, kernel: &Declaration) -> Self {
        let passed: Vec<&mut Slot> = self
            .slots
            .iter_mut()
            .filter(|slot| !kernel.skips(slot))
            .collect();
        if passed.len() == kernel.declared_args().len() && !kernel.has_chosen_args {
            for (slot, declared) in passed.into_iter().zip(kernel.declared_args()) {
                slot.name.get_or_insert_with(|| declared.name.clone());
            }
        }
        self
    }

    fn agrees_at(&self, index: usize, other: &Self) -> bool {
        match (self.slots.get(index), other.slots.get(index)) {
            (Some(one), Some(another)) => {
                one.lies_like(another)
                    && self.skipped.contains(&index) == other.skipped.contains(&index)
            }
            _ => false,
        }
    }

    /// As in `n: 4 bytes at 0`.
    fn cell(&self, index: usize) -> String {
        let Some(slot) = self.slots.get(index) else {
            return "-".to_owned();
        };
        let mut what = match slot.kind.as_str() {
            layout::POINTER if slot.size == 8 => "pointer".to_owned(),
            layout::VALUE => counted(slot.size.into(), "byte"),
            kind => format!("{} ({})", shortened(kind), slot.size),
        };
        if self.skipped.contains(&index) {
            what = format!("skipped {what}");
        }
        match &slot.name {
            Some(name) => format!("{}: {what} at {}", shortened(name), slot.offset),
            None => format!("{what} at {}", slot.offset),
        }
    }
}

/// The layout on one line, which is for programs, and then its origin.
impl Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut slots: Vec<String> = self.slots.iter().map(Slot::to_string).collect();
        for &index in &self.skipped {
            slots[index] += "(skipped)";
        }
        let count = counted(slots.len() as u64, "argument");
        write!(f, "{}\n{count} {}", layout::describe(slots), self.origin)
    }
}

/// Draws two layouts that differ under their `headings`.
pub fn side_by_side(headings: [&str; 2], left: &[Slot], right: &[Slot]) -> String {
    draw(
        headings,
        &Layout::new(left.to_vec(), ""),
        &Layout::new(right.to_vec(), ""),
    )
}

pub(super) fn draw(headings: [&str; 2], left: &Layout, right: &Layout) -> String {
    let count = left.slots.len().max(right.slots.len());
    let mut first_difference = 0;
    while left.agrees_at(first_difference, right) {
        first_difference += 1;
    }
    let start = first_difference
        .saturating_sub(ROWS_BEFORE)
        .min(count.saturating_sub(MOST_ROWS));
    let end = count.min(start + MOST_ROWS);

    let [left_heading, right_heading] = headings;
    let mut width = left_heading.len();
    for index in start..end {
        width = width.max(left.cell(index).chars().count());
    }
    let mut text = format!(
        "the first difference is in argument {}\n       {left_heading:width$}   {right_heading}",
        first_difference + 1
    );
    if start > 0 {
        text += &format!("\n  ...  {start} more with the same layout");
    }
    for index in start..end {
        let mark = if index == first_difference { '>' } else { ' ' };
        let number = index + 1;
        text += &format!(
            "\n{mark} {number:3}  {:width$}   {}",
            left.cell(index),
            right.cell(index)
        );
    }
    if end < count {
        text += &format!("\n  ...  {} more", count - end);
    }
    text
}

/// A long name loses its middle, as names that start alike tend to differ at the end.
fn shortened(name: &str) -> String {
    let characters: Vec<char> = printable(name).chars().collect();
    if characters.len() <= LONGEST_NAME {
        return String::from_iter(characters);
    }
    let kept = (LONGEST_NAME - 2) / 2;
    let start = String::from_iter(&characters[..kept]);
    let end = String::from_iter(&characters[characters.len() - kept..]);
    format!("{start}..{end}")
}
