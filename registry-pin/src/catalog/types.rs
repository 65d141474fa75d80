//! All that an object and its side files say of its kernels' types.

use std::collections::HashMap;

use registry_audit::binaries::SideFiles;
use registry_formats::Error;
use registry_formats::code_object::{AmdKernel, CodeObject};
use registry_formats::types::{Ttir, TypeReader};
use registry_model::code::Entry;
use registry_model::digest::Sha256;
use registry_model::types::{CType, Evidence, Source};

use super::machine_code;

/// Reads the types of one object's kernels. Each method is for a symbol that the object has.
pub struct Types<'a> {
    code: &'a CodeObject<'a>,
    side: &'a SideFiles,
    reader: TypeReader<'a>,
    kernels: HashMap<&'a str, &'a AmdKernel<'a>>,
}

impl<'a> Types<'a> {
    pub fn new(code: &'a CodeObject<'a>, side: &'a SideFiles) -> Self {
        Self {
            code,
            side,
            reader: TypeReader::new(code),
            kernels: code.kernels.iter().map(|it| (it.name, it)).collect(),
        }
    }

    /// A digest that equal copies of the kernel share; `None` if it can equal no other.
    pub fn fingerprint(&self, symbol: &str) -> Option<Sha256> {
        self.reader.fingerprint(self.kernels.get(symbol)?)
    }

    /// What the object's tables state: its DWARF, the mangled name and the metadata.
    pub fn stated(&self, symbol: &str) -> Result<Vec<Evidence>, Error> {
        match self.kernels.get(symbol) {
            Some(kernel) => self.reader.evidence(kernel),
            None => Ok(Vec::new()),
        }
    }

    /// Adds to what is `stated` what the machine code shows, and what Triton's `.ttir` says.
    /// `skipped` has the indexes of the arguments that callers do not pass.
    pub fn complete(
        &self,
        entry: &Entry,
        mut stated: Vec<Evidence>,
        skipped: &[usize],
    ) -> Vec<Evidence> {
        let Some(kernel) = self.kernels.get(entry.symbol.as_str()) else {
            return stated;
        };
        // The machine code speaks where other evidence does not. It must speak of a skipped
        // argument, as nothing else can tell whether the kernel uses that.
        let mut known = stated.clone();
        for evidence in &mut known {
            for &index in skipped {
                if let Some(arg) = evidence.args.get_mut(index) {
                    arg.ty = CType::Unknown;
                }
            }
        }
        stated.extend(machine_code::evidence(self.code, kernel, &known));
        if entry.triton.is_some() && self.side.ttir.is_some() {
            stated.push(match self.ttir(entry) {
                Some(ttir) => ttir.evidence,
                None => {
                    let why = "its signature does not fit the object";
                    Evidence::unread(Source::Ttir, kernel.slots().len(), why)
                }
            });
        }
        stated
    }

    /// What the machine code shows, for a kernel that replaces another.
    pub fn of_a_replacement(&self, symbol: &str) -> Option<Evidence> {
        machine_code::of_a_replacement(self.code, self.kernels.get(symbol)?)
    }

    /// What the `.ttir` says of a kernel that is launched as Triton's; `None` if there is none, or
    /// it is another object's.
    pub fn ttir(&self, entry: &Entry) -> Option<Ttir> {
        let kernel = self.kernels.get(entry.symbol.as_str())?;
        let scratch = entry.triton?.scratch().len();
        Ttir::read(
            self.side.ttir.as_ref()?,
            kernel.name,
            &kernel.slots(),
            scratch,
        )
    }
}
