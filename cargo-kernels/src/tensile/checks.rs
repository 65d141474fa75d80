//! The record of what was checked.

use serde::Serialize;

/// One rule, applied to one file.
#[derive(Serialize)]
pub struct Check {
    /// The rule's name.
    pub topic: &'static str,
    /// The file, relative to the library's folder.
    pub case: String,
    pub expected: String,
    pub observed: String,
    pub pass: bool,
}

#[derive(Default)]
pub struct Checks(pub Vec<Check>);

impl Checks {
    /// What was observed is an `Ok` if it passes.
    pub fn add(
        &mut self,
        topic: &'static str,
        case: &str,
        expected: &str,
        observed: Result<&str, &str>,
    ) {
        let (Ok(text) | Err(text)) = observed;
        let [case, expected, text] = [case, expected, text].map(str::to_owned);
        self.0.push(Check {
            topic,
            case,
            expected,
            observed: text,
            pass: observed.is_ok(),
        });
    }

    pub fn passed(&self) -> bool {
        self.0.iter().all(|check| check.pass)
    }
}

pub fn verdict(pass: bool, observed: &str) -> Result<&str, &str> {
    if pass { Ok(observed) } else { Err(observed) }
}

pub fn list(items: impl IntoIterator<Item: ToString>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

/// Names run to hundreds of characters, so only the first is shown.
pub fn some_of(names: &[&String]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [first, others @ ..] => format!("`{first}` and {} more", others.len()),
    }
}
