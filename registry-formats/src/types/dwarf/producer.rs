//! Which compiler wrote a code object's debug information.

use gimli::{AttributeValue, DebugAbbrev, DebugInfo, DebugStr, LittleEndian};

use crate::code_object::CodeObject;

/// The compiler that the first unit names, if it does so in the manner of DWARF 4 and can be read.
pub fn producer<'a>(object: &'a CodeObject<'_>) -> Option<&'a [u8]> {
    let info = DebugInfo::new(object.section(".debug_info")?, LittleEndian);
    let abbrev = DebugAbbrev::new(object.section(".debug_abbrev")?, LittleEndian);
    let unit = info.units().next().ok()??;
    let abbreviations = unit.abbreviations(&abbrev).ok()?;
    let mut entries = unit.entries_raw(&abbreviations, None).ok()?;
    for &specification in entries.read_abbreviation().ok()??.attributes() {
        let attribute = entries.read_attribute(specification).ok()?;
        if attribute.name() != gimli::DW_AT_producer {
            continue;
        }
        return match attribute.raw_value() {
            AttributeValue::String(text) => Some(text.slice()),
            AttributeValue::DebugStrRef(offset) => {
                let strings = DebugStr::new(object.section(".debug_str")?, LittleEndian);
                Some(strings.get_str(offset).ok()?.slice())
            }
            _ => None,
        };
    }
    None
}
