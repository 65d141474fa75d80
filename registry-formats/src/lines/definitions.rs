//! Where its author's source defines each function of an object.

use std::collections::HashMap;

use gimli::{AttributeValue, DwAt};

use super::{Damage, Entry, UnitReader, for_each_unit};
use crate::Result;
use crate::code_object::CodeObject;

/// The line that has a function's name, or the macro that made it.
pub struct Definition {
    /// The name there, with any arguments of its template.
    pub name: String,
    /// The file, spelt as in a line table.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
}

/// The definitions by their symbol. There are none without debug information.
pub fn definitions(object: &CodeObject<'_>) -> Result<HashMap<String, Definition>> {
    let mut all = HashMap::new();
    for_each_unit(object, |reader| {
        let unit = reader.unit;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            reader.budget.spend(entry.attrs().len())?;
            let has_code = entry.attr_value(gimli::DW_AT_low_pc).is_some();
            if entry.tag() == gimli::DW_TAG_subprogram
                && has_code
                && let Some(definition) = reader.definition(entry)?
            {
                let symbol = reader.text(entry, gimli::DW_AT_linkage_name)?;
                all.insert(
                    symbol.unwrap_or_else(|| definition.name.clone()),
                    definition,
                );
            }
        }
        Ok(())
    })?;
    Ok(all)
}

impl<'a> UnitReader<'_, 'a> {
    fn definition(&mut self, entry: &Entry<'a>) -> Result<Option<Definition>, Damage> {
        if let Some(AttributeValue::FileIndex(file)) = entry.attr_value(gimli::DW_AT_decl_file)
            && let Some(number) = entry.attr_value(gimli::DW_AT_decl_line)
            && let Some(line) = self.own_line(file, number.udata_value().unwrap_or(0))?
            && let Some(name) = self.text(entry, gimli::DW_AT_name)?
        {
            return Ok(Some(Definition {
                name,
                file: line.file.to_string(),
                line: line.number,
            }));
        }
        Ok(None)
    }

    fn text(&mut self, entry: &Entry<'a>, attribute: DwAt) -> Result<Option<String>, Damage> {
        let Some(value) = entry.attr_value(attribute) else {
            return Ok(None);
        };
        let text = self.unit.attr_string(value)?;
        self.budget.spend(text.len())?;
        Ok(Some(text.to_string_lossy().into_owned()))
    }
}
