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
    /// Records a check. `observed` is `Ok` if the check passes, and `Err` if it fails.
    pub fn add(
        &mut self,
        topic: &'static str,
        case: &str,
        expected: &str,
        observed: Result<&str, &str>,
    ) {
        let (Ok(text) | Err(text)) = observed;
        self.0.push(Check {
            topic,
            case: case.to_owned(),
            expected: expected.to_owned(),
            observed: text.to_owned(),
            pass: observed.is_ok(),
        });
    }

    pub fn passed(&self) -> bool {
        self.0.iter().all(|check| check.pass)
    }
}

/// The `observed` of [`Checks::add`], for a check whose text is the same either way.
pub fn pass_if(pass: bool, observed: &str) -> Result<&str, &str> {
    if pass { Ok(observed) } else { Err(observed) }
}

/// Shows the first name and counts the others, as a name can have hundreds of characters.
pub fn some_of(names: &[&String]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [first, others @ ..] => format!("`{first}` and {} more", others.len()),
    }
}
