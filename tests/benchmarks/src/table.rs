//! The figures, and whether they hold.

use crate::Size;

/// One figure beside its peer's.
pub struct Line {
    pub work: String,
    pub unit: Unit,
    pub ours: f64,
    pub peer: f64,
    pub goal: Goal,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    CpuSeconds,
    Instructions,
    Bytes,
}

#[derive(Clone, Copy)]
pub enum Goal {
    /// Ours is at most so many times the peer's.
    AtMost(f64),
    /// The peer's is at least so many times ours.
    Faster(f64),
    /// Ours is at most so much; the peer's is only shown.
    Within(f64),
}

impl Line {
    pub fn new(work: impl Into<String>, unit: Unit, [ours, peer]: [f64; 2], goal: Goal) -> Self {
        Self {
            work: work.into(),
            unit,
            ours,
            peer,
            goal,
        }
    }

    pub fn holds(&self) -> bool {
        match self.goal {
            Goal::AtMost(times) => self.ours <= times * self.peer,
            Goal::Faster(times) => self.ours * times <= self.peer,
            Goal::Within(limit) => self.ours <= limit,
        }
    }

    fn cells(&self, size: Size) -> [String; 6] {
        let Self {
            unit, ours, peer, ..
        } = *self;
        let (ratio, goal) = match self.goal {
            Goal::AtMost(times) => (format!("{:.2}x", ours / peer), format!("at most {times}x")),
            Goal::Faster(times) => (
                format!("{:.1}x as fast", peer / ours),
                format!("{times}x as fast"),
            ),
            Goal::Within(limit) => (String::new(), format!("at most {}", unit.show(limit))),
        };
        let verdict = size.pick(if self.holds() { "yes" } else { "NO" }, "not judged");
        [
            self.work.clone(),
            unit.show(ours),
            unit.show(peer),
            ratio,
            goal,
            verdict.to_owned(),
        ]
    }
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Seconds if value < 1e-6 => format!("{:.0} ns", value * 1e9),
            Self::Seconds if value < 1.0 => format!("{:.1} ms", value * 1e3),
            Self::Seconds => format!("{value:.2} s"),
            Self::CpuSeconds => Self::Seconds.show(value) + " CPU",
            Self::Instructions => format!("{value:.0} instr."),
            Self::Bytes if value == 0.0 => String::new(),
            Self::Bytes => format!("{:.0} MB", value / 1e6),
        }
    }
}

/// A Markdown table.
pub fn render(lines: &[Line], size: Size) -> String {
    let mut rows = vec![["Work", "Ours", "Peer", "Ratio", "Goal", "Holds"].map(String::from)];
    rows.extend(lines.iter().map(|line| line.cells(size)));
    let widths: [usize; 6] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).fold(0, usize::max));
    rows.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &[String; 6]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    rows.iter().map(line).collect()
}
