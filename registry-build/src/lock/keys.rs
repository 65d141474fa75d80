//! The key of each field in the file.

use registry_model::stored::{Mistake, Stored, Value};
use registry_model::stored_table;

use super::{
    Library, Lock, Module, Object, Output, Place, Prebuilt, PtxSignature, Release, Signature, Slot,
    Use,
};

stored_table!(Lock {} sparse { kernels, objects, libraries, sources });
stored_table!(Signature { symbols, args } sparse { family, evidence });
stored_table!(Slot {
    offset,
    size,
    kind,
    name
});
stored_table!(Object {
    path,
    target,
    variant,
    code_object_version = "code-object-version",
    sha256,
    size,
    entries,
} skipped { transient });

stored_table!(Library { kernels, releases });
stored_table!(PtxSignature { args } sparse { evidence });
stored_table!(Place { offset, size });
stored_table!(Release {
    file,
    sha256,
    modules
});
stored_table!(Module {
    fatbin_offset = "fatbin-offset",
    fatbin_size = "fatbin-size",
    fatbin_sha256 = "fatbin-sha256",
    fatbin_fnv1a64 = "fatbin-fnv1a64",
    ptx_size = "ptx-size",
    ptx_fnv1a64 = "ptx-fnv1a64",
    target,
    symbols,
});

stored_table!(Prebuilt {
    files,
    targets,
    code_object_version = "code-object-version",
    input_sha256 = "input-sha256",
    outputs,
} sparse { flags, link });
stored_table!(Output {
    path,
    source,
    sha256
});

/// Its entry's table, with two more keys.
impl Stored for Use {
    fn store(&self) -> Value<'_> {
        let Value::Table(mut table) = self.entry.store() else {
            unreachable!("it is a struct")
        };
        table.push(("kernel".into(), self.kernel.store()));
        if let Some(symbol) = &self.phase_of {
            table.push(("phase-of".into(), symbol.store()));
        }
        Value::Table(table)
    }

    fn load(value: &Value<'_>) -> Result<Self, Mistake> {
        let (kernel, phase_of) = (value.field("kernel")?, value.field("phase-of")?);
        Ok(Self {
            kernel,
            phase_of,
            entry: Stored::load(value)?,
        })
    }
}
