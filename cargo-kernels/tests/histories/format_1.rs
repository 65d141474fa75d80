//! Turns a lock into one of format 1, on its TOML alone, undoing the differences between the formats.

use toml::{Table, Value};

/// The kinds of lock of format 1 that are in users' repositories.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OldLock {
    /// With `checks = 2`, and evidence for each entry.
    Whole,
    /// Likewise, but with nothing of the machine code, as a build wrote it.
    WithoutClaims,
    /// With no `checks`, and one pool of evidence for each kernel.
    Pooled,
}

impl OldLock {
    pub const ALL: [Self; 3] = [Self::Whole, Self::WithoutClaims, Self::Pooled];

    /// `None` if `text` has format 1 already, or has what no lock of this kind could.
    pub fn made_from(self, text: &str) -> Option<String> {
        let mut lock: Table = text.parse().unwrap();
        if lock.insert("version".to_owned(), 1.into()) == Some(1.into()) {
            return None;
        }
        let tables = ["version", "kernels", "objects", "libraries", "sources"];
        lock.retain(|key, _| tables.contains(&key));
        let mut objects = lock.remove("objects");
        if let Some(Value::Table(kernels)) = lock.get_mut("kernels") {
            for (name, kernel) in kernels {
                let mut entries = entries_of(name, objects.as_mut());
                self.convert(kernel.as_table_mut().unwrap(), &mut entries)?;
            }
        }
        lock.extend(objects.map(|objects| ("objects".to_owned(), objects)));
        if self != Self::Pooled {
            lock.insert("checks".to_owned(), 2.into());
        }
        let header = text.lines().next().unwrap();
        Some(format!("{header}\n{}\n", pairs(&lock).join("\n")))
    }

    fn convert(self, kernel: &mut Table, entries: &mut [&mut Table]) -> Option<()> {
        // Only what `generate` selects had its `args` in the lock.
        if kernel.remove("selection").is_some() {
            kernel.remove("generated");
        }
        let evidence = match kernel.remove("evidence") {
            Some(Value::Array(evidence)) => evidence,
            _ => Vec::new(),
        };
        if self != Self::Pooled {
            self.split_evidence(kernel, &evidence, entries);
            return Some(());
        }
        if kernel.contains_key("generated") || entries.iter().any(|it| it.contains_key("triton")) {
            return None;
        }
        pool_evidence(kernel, &evidence, entries);
        Some(())
    }

    fn split_evidence(self, kernel: &mut Table, evidence: &[Value], entries: &mut [&mut Table]) {
        let mut order = Vec::from_iter(0..evidence.len());
        if self == Self::WithoutClaims {
            order.retain(|&it| evidence[it]["source"].as_str() != Some("machine-code"));
        }
        order.sort_by_key(|&it| !is_of_the_first_list(&evidence[it]));
        for &index in &order {
            let mut piece = evidence[index].clone();
            if is_of_the_first_list(&piece) {
                push(kernel, "evidence", piece);
            } else {
                let table = piece.as_table_mut().unwrap();
                table.insert("since".to_owned(), 2.into());
                push(kernel, "more-evidence", piece);
            }
        }
        for entry in entries.iter_mut().filter(|it| it.contains_key("evidence")) {
            let mut indexes = Vec::new();
            for (new, &old) in (0..).zip(&order) {
                if has_evidence(entry, old) {
                    indexes.push(Value::Integer(new));
                }
            }
            entry.insert("evidence".to_owned(), indexes.into());
        }
    }
}

/// The pool has no word on phases.
fn pool_evidence(kernel: &mut Table, evidence: &[Value], entries: &mut [&mut Table]) {
    for (index, piece) in evidence.iter().enumerate() {
        let (phases, mains): (Vec<_>, Vec<_>) = entries
            .iter()
            .filter(|entry| has_evidence(entry, index))
            .partition(|entry| entry.contains_key("phase-of"));
        // With no entry, it is of code that each build compiles.
        if is_of_the_first_list(piece) && (phases.is_empty() || !mains.is_empty()) {
            let mut piece = piece.clone();
            piece.as_table_mut().unwrap().remove("caveats");
            push(kernel, "evidence", piece);
        }
    }
    for entry in entries {
        entry.remove("evidence");
        entry.remove("wave-size");
        entry.remove("uses-dynamic-lds");
    }
}

fn is_of_the_first_list(evidence: &Value) -> bool {
    let source = evidence["source"].as_str().unwrap();
    !["machine-code", "ttir"].contains(&source) && evidence.get("unread").is_none()
}

fn has_evidence(entry: &Table, index: usize) -> bool {
    let index = Value::Integer(index.try_into().unwrap());
    let indexes = entry.get("evidence").and_then(Value::as_array);
    indexes.is_none_or(|indexes| indexes.contains(&index))
}

fn entries_of<'a>(kernel: &str, objects: Option<&'a mut Value>) -> Vec<&'a mut Table> {
    let mut entries = Vec::new();
    for object in objects.and_then(Value::as_array_mut).into_iter().flatten() {
        for entry in object["entries"].as_array_mut().unwrap() {
            if entry["kernel"].as_str() == Some(kernel) {
                entries.extend(entry.as_table_mut());
            }
        }
    }
    entries
}

fn push(table: &mut Table, key: &str, item: Value) {
    let list = table.entry(key).or_insert(Value::Array(Vec::new()));
    list.as_array_mut().unwrap().push(item);
}

fn pairs(table: &Table) -> Vec<String> {
    let pair = |(key, value)| format!("{key:?} = {}", inline(value));
    table.iter().map(pair).collect()
}

fn inline(value: &Value) -> String {
    match value {
        Value::Table(table) => format!("{{ {} }}", pairs(table).join(", ")),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        _ => serde_json::to_string(value).unwrap(),
    }
}
