//! Columns of text.

use super::style::DIM;

/// The rows under their headings, indented; nothing if there are no rows. A heading that starts
/// with `>` aligns its column to the right. Cells must hold no styles.
pub fn table<const N: usize>(
    indent: usize,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut lines = vec![headings.map(|heading| heading.trim_start_matches('>').to_owned())];
    lines.extend(rows);
    if lines.len() == 1 {
        return String::new();
    }
    // One very long cell should not push every other row off the screen.
    let widths: [usize; N] = std::array::from_fn(|column| {
        lines
            .iter()
            .map(|cells| cells[column].chars().count().min(60))
            .max()
            .unwrap_or(0)
    });
    let mut text = String::new();
    for (index, cells) in lines.iter().enumerate() {
        let mut line = " ".repeat(indent);
        for ((cell, width), heading) in cells.iter().zip(widths).zip(headings) {
            line += &match heading.starts_with('>') {
                true => format!("{cell:>width$}  "),
                false => format!("{cell:width$}  "),
            };
        }
        let style = if index == 0 {
            DIM
        } else {
            anstyle::Style::new()
        };
        text += &format!("{style}{}{style:#}\n", line.trim_end());
    }
    text
}
