//! The types of an object's exported variables.

use std::collections::HashMap;

use registry_model::types::{CType, Evidence, Parameter, is_plain_name};

use super::Reader;
use super::convert::Converter;
use crate::code_object::CodeObject;

/// Clang gives each compilation a variable of its own, which no source declares.
const COMPILATION_MARK: &str = "__hip_cuid_";

/// What the object's DWARF says of its [`globals`](CodeObject::globals), if anything. Each is a
/// parameter that is named by its symbol, and has the type of its address.
pub fn global_types(object: &CodeObject<'_>) -> Option<Evidence> {
    let mut globals = object.globals.clone();
    globals.retain(|it| is_plain_name(it.name) && !it.name.starts_with(COMPILATION_MARK));
    if globals.is_empty() {
        return None;
    }
    globals.sort_by_key(|global| global.name);

    let tree = Reader::new(object).build_index().ok()?.tree;
    let mut types = HashMap::new();
    for node in tree.nodes() {
        if node.tag() == gimli::DW_TAG_variable && !node.is_declaration {
            let symbol = tree.origins(node).find_map(|origin| origin.linkage_name);
            let name = tree.origins(node).find_map(|origin| origin.name);
            let ty = tree.origins(node).find_map(|origin| origin.ty);
            types.extend(symbol.or(name).zip(ty));
        }
    }

    let mut converter = Converter::new(&tree);
    let mut parameters = Vec::new();
    for global in globals {
        let Some(&ty) = types.get(global.name) else {
            continue;
        };
        let converted = converter.convert(Some(ty), None, 1);
        // The symbol of a `__managed__` variable holds only its address.
        if converter.size_of(&converted, Some(ty)).map(u64::from) == Some(global.size) {
            let is_const = converter.element(Some(ty))?.is_const;
            parameters.push(Parameter {
                name: Some(global.name.to_owned()),
                ty: CType::pointer(!is_const, converted),
            });
        }
    }
    if parameters.is_empty() {
        return None;
    }
    converter.with_structs(parameters)
}
