//! Breaks long lines to fit a terminal, but not where that would spoil what a reader copies.

/// The most columns that a line of a report takes.
pub const WIDTH: usize = 100;

/// Breaks `line`, which starts in the column `start`, and indents what follows each break.
///
/// What stands in backticks or quotes stays on one line if it fits one, and a digest stays with
/// its label. A word is never broken.
pub fn wrap(line: &str, start: usize, indent: usize) -> String {
    if start + columns(line) <= WIDTH {
        return line.to_owned();
    }
    let mut pieces = Vec::new();
    split_to_fit(line, b"`\"", WIDTH.saturating_sub(indent), &mut pieces);

    let mut text = String::new();
    let mut column = start;
    for (index, &piece) in pieces.iter().enumerate() {
        let mut needed = 1 + columns(piece);
        if let ("SHA-256", Some(digest)) = (piece, pieces.get(index + 1)) {
            needed += 1 + columns(digest);
        }
        if index > 0 && column + needed > WIDTH {
            text += &format!("\n{:indent$}", "");
            column = indent;
        } else if index > 0 {
            text.push(' ');
            column += 1;
        }
        text += piece;
        column += columns(piece);
    }
    text
}

/// Splits `text` at the spaces outside the first of `quotes`. A piece that is wider than `room` is
/// split again outside the next of them, and in the end at every space.
fn split_to_fit<'a>(text: &'a str, quotes: &[u8], room: usize, pieces: &mut Vec<&'a str>) {
    let Some((&quote, inner_quotes)) = quotes.split_first() else {
        return pieces.extend(text.split(' '));
    };
    let mut is_quoted = false;
    let is_break = |character| {
        is_quoted ^= character == char::from(quote);
        character == ' ' && !is_quoted
    };
    for piece in text.split(is_break) {
        if columns(piece) <= room {
            pieces.push(piece);
        } else {
            split_to_fit(piece, inner_quotes, room, pieces);
        }
    }
}

fn columns(text: &str) -> usize {
    text.chars().count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_not_broken() {
        let line = "then run `cargo kernels accept`, please";
        assert_eq!(
            wrap(line, 80, 2),
            "then run\n  `cargo kernels accept`, please"
        );
        assert_eq!(wrap(line, 0, 2), line);
    }

    #[test]
    fn a_long_list_is_broken_only_between_its_strings() {
        let args = vec!["x: *const f32"; 40];
        let text = wrap(&format!("`args = {args:?}`"), 10, 0);
        for line in text.lines() {
            assert!(
                line.len() <= WIDTH && line.matches('"').count() % 2 == 0,
                "{text}"
            );
        }
        assert_eq!(text.matches("x: *const f32").count(), 40);
    }

    #[test]
    fn a_word_that_cannot_fit_has_a_line_of_its_own() {
        let word = "é".repeat(150);
        assert_eq!(wrap(&format!("a {word} b"), 0, 0), format!("a\n{word}\nb"));
    }
}
