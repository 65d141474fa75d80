//! The relocations that AMD's loader refuses, or would leave with a wrong address.

use object::elf::{STT_FUNC, STT_OBJECT};
use registry_model::text::printable;

use crate::code_object::elf::{Elf, RelocationTarget};
use crate::code_object::image::Filling;
use crate::{Error, Result};

/// How many undefined symbols an error names.
const NAMED_SYMBOLS: usize = 5;

pub(in crate::code_object) fn check(elf: &Elf<'_>) -> Result<()> {
    if elf.has_packed_relocations() {
        return Err(Error::new(
            "its relocations are in a form that AMD's loader passes over, so its pointers would \
             be wrong",
            "link it without `-z rel` and `--pack-dyn-relocs`",
        ));
    }
    let mut undefined = Vec::new();
    for relocation in elf.dynamic_relocations()? {
        if Filling::of(relocation.kind).is_none() {
            return Err(Error::new(
                format_args!(
                    "it has a relocation of type {}, which AMD's loader refuses",
                    relocation.kind
                ),
                "link it again with `ld.lld -shared`",
            ));
        }
        let Some(target) = relocation.target else {
            continue;
        };
        // HIP loads each object on its own, and the loader makes no exception for a weak symbol.
        if !target.is_defined {
            let name = quoted_name(elf, &target)?;
            if !undefined.contains(&name) {
                undefined.push(name);
            }
            if undefined.len() > NAMED_SYMBOLS {
                break;
            }
        } else if ![STT_OBJECT, STT_FUNC].contains(&target.kind) {
            return Err(Error::new(
                format_args!(
                    "it uses {}, which is marked as neither a variable nor a function, so AMD's \
                     loader cannot find it",
                    quoted_name(elf, &target)?
                ),
                "give the symbol a `.type` of `@object` or `@function`",
            ));
        }
    }
    if undefined.is_empty() {
        return Ok(());
    }
    if let Some(excess) = undefined.get_mut(NAMED_SYMBOLS) {
        *excess = "and more".to_owned();
    }
    Err(Error::new(
        format_args!(
            "it uses {}, which it does not define and AMD's loader cannot supply",
            undefined.join(", ")
        ),
        "link in the code that has the definition; ROCm's device libraries have `__ocml_*` and \
         `__ockl_*`",
    ))
}

fn quoted_name(elf: &Elf<'_>, target: &RelocationTarget<'_>) -> Result<String> {
    let name = String::from_utf8_lossy(elf.name_of(target)?);
    Ok(format!("`{}`", printable(&name)))
}
