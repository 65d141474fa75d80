//! Gathers the names and types of each object's variables, for the program's `read_global` and
//! `write_global` to check.

use std::collections::HashMap;

use registry_formats::types::global_types;
use registry_model::lock::{Globals, Lock};
use registry_model::names::demangle;

use crate::catalog;

/// The lock remembers what a prebuilt object had before it was stripped, and all of one that is not
/// on this machine.
pub(super) fn gather(pinned: &Lock, facts: &mut Lock, objects: &[catalog::Object]) {
    let mut remembered = HashMap::new();
    for used in &pinned.objects {
        remembered.insert((&used.object.path, used.object.sha256), &used.globals);
    }
    for (used, object) in facts.objects.iter_mut().zip(objects) {
        let before = remembered.get(&(&used.object.path, used.object.sha256));
        let before = before.copied().cloned().unwrap_or_default();
        used.globals = match read(object) {
            Some(read) if object.is_stripped() => Globals {
                types: before.types,
                ..read
            },
            Some(read) => read,
            None => before,
        };
    }
}

fn read(object: &catalog::Object) -> Option<Globals> {
    // An object that cannot be read is reported where its kernels' types are gathered.
    let code = object.code_with_types().ok()??;
    let mut globals = Globals {
        types: global_types(&code),
        ..Globals::default()
    };
    for global in &code.globals {
        if let Some(name) = demangle(global.name) {
            globals.cpp_names.insert(global.name.to_owned(), name);
        }
    }
    Some(globals)
}
