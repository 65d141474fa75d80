//! Checks as CSV, with the columns `topic,case,expected,observed,pass`.

use registry_model::text::printable;

use crate::Failure;

/// A table of checks.
pub struct Csv(String);

impl Csv {
    pub fn new() -> Self {
        Self("topic,case,expected,observed,pass\n".to_owned())
    }

    /// Adds one check. The texts may hold anything.
    pub fn row(&mut self, topic: &str, case: &str, expected: &str, observed: &str, pass: bool) {
        self.add(
            topic,
            case,
            expected,
            observed,
            if pass { "1" } else { "0" },
        );
    }

    /// Adds a check that neither passed nor failed, whose `pass` is empty.
    pub fn undecided_row(&mut self, topic: &str, case: &str, expected: &str, observed: &str) {
        self.add(topic, case, expected, observed, "");
    }

    fn add(&mut self, topic: &str, case: &str, expected: &str, observed: &str, pass: &str) {
        for text in [topic, case, expected, observed] {
            self.0 += &cell(text);
            self.0.push(',');
        }
        self.0 += pass;
        self.0.push('\n');
    }

    /// Writes the table to standard output.
    pub fn print(&self) -> Result<(), Failure> {
        super::print_plain(self.0.as_bytes())
    }
}

/// A cell that stays text. An apostrophe goes before whatever a spreadsheet would run as a formula:
/// at the start, and after a semicolon, where spreadsheets in many countries start a new cell.
fn cell(text: &str) -> String {
    let text = super::join(printable(text).split(';').map(escape_formula), ";");
    if text.contains([',', '"', ';']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

fn escape_formula(text: &str) -> String {
    match text.trim_start_matches([' ', '"']).chars().next() {
        Some('=' | '+' | '-' | '@') => format!("'{text}"),
        _ => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_a_spreadsheet_and_on_one_line() {
        let mut csv = Csv::new();
        csv.row("size", "=1+1", "f(a, \"b\")", "two\nlines", true);
        csv.row(" @x", "a;=1", "[u8; 4]", "gfx90a:xnack-", false);
        let expected = r#"topic,case,expected,observed,pass
size,'=1+1,"f(a, ""b"")",two\nlines,1
' @x,"a;'=1","[u8; 4]",gfx90a:xnack-,0
"#;
        assert_eq!(csv.0, expected);
    }
}
