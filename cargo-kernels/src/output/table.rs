//! Columns of text.

use super::style::DIM;

/// A longer cell does not widen its column, so that it cannot push every other row off the screen.
const WIDEST_COLUMN: usize = 60;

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
    let mut widths = [0; N];
    for cells in &lines {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.chars().count().clamp(*width, WIDEST_COLUMN);
        }
    }
    let mut text = String::new();
    for (index, cells) in lines.iter().enumerate() {
        let mut line = " ".repeat(indent);
        for (column, cell) in cells.iter().enumerate() {
            let width = widths[column];
            if headings[column].starts_with('>') {
                line += &format!("{cell:>width$}  ");
            } else {
                line += &format!("{cell:width$}  ");
            }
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
