//! Code objects for the tests: from the corpus, from clang and from the assembler.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol};
use registry_formats::code_object::CodeObject;
use registry_formats::container;
use registry_machine_code::{Kind, Reason, Uses};
use registry_model::layout::Slot;
use registry_model::target::TargetId;
use test_support::{corpus, stdout_of};

/// A kernel, with all that the analysis takes.
#[derive(Clone)]
pub struct Kernel<'a> {
    pub name: &'a str,
    pub target: TargetId,
    pub code: &'a [u8],
    pub descriptor: &'a [u8; 64],
    pub arguments: Vec<Slot<&'a str>>,
}

impl Kernel<'_> {
    pub fn uses(&self) -> Result<Uses, Reason> {
        registry_machine_code::uses(self.target, self.code, self.descriptor, &self.arguments)
    }
}

/// The kernels of a code object. The code of each goes on to the end of the section.
pub fn kernels(bytes: &[u8]) -> Vec<Kernel<'_>> {
    let object = CodeObject::parse(bytes).unwrap();
    let elf = object::File::parse(bytes).unwrap();
    let mut bytes_from_symbol = HashMap::new();
    for symbol in elf.dynamic_symbols() {
        if let Some(index) = symbol.section_index() {
            let section = elf.section_by_index(index).unwrap();
            let start = (symbol.address() - section.address()) as usize;
            let rest = section.data().unwrap().get(start..).unwrap_or_default();
            bytes_from_symbol.insert(symbol.name().unwrap(), rest);
        }
    }
    let mut kernels = Vec::new();
    for kernel in &object.kernels {
        kernels.push(Kernel {
            name: kernel.name,
            target: object.target,
            code: bytes_from_symbol[kernel.symbol.trim_end_matches(".kd")],
            descriptor: bytes_from_symbol[kernel.symbol].first_chunk().unwrap(),
            arguments: kernel.args.iter().map(|arg| arg.slot).collect(),
        });
    }
    kernels
}

/// A claim without its proof: its offset, its size and its kind.
pub type BareClaim = (u32, u32, Kind);

pub fn claims(uses: &Uses) -> Vec<BareClaim> {
    let claims = uses.claims.iter();
    claims
        .map(|claim| (claim.offset, claim.size, claim.kind))
        .collect()
}

pub const READ: Kind = Kind::Pointer { written: false };
pub const WRITTEN: Kind = Kind::Pointer { written: true };

/// Visits the code objects of a corpus entry; of a folder, only those of every `stride`th file.
pub fn for_each_object(id: &str, stride: usize, mut visit: impl FnMut(&[u8])) {
    for file in files_under(&corpus(id)).into_iter().step_by(stride) {
        let visited = container::for_each_object(&fs::read(file).unwrap(), |object| {
            visit(object);
            Ok(())
        });
        visited.unwrap();
    }
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path).unwrap() {
        files.extend(files_under(&entry.unwrap().path()));
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "co"));
    files.sort();
    files
}

/// Assembles `source` into `code.o` in `folder`, and returns that file's path.
pub fn assemble(folder: &Path, processor: &str, source: &str) -> PathBuf {
    fs::write(folder.join("code.s"), source).unwrap();
    stdout_of(
        Command::new("llvm-mc-22")
            .current_dir(folder)
            .args([
                "-triple=amdgcn-amd-amdhsa",
                "-filetype=obj",
                "code.s",
                "-o",
                "code.o",
            ])
            .arg(format!("-mcpu={processor}")),
    );
    folder.join("code.o")
}

/// The `.text` section of an ELF file.
pub fn text_section(bytes: &[u8]) -> &[u8] {
    let elf = object::File::parse(bytes).unwrap();
    elf.section_by_name(".text")
        .map_or(&[], |text| text.data().unwrap())
}

/// The descriptor of a kernel that gets the address of its arguments in `s[0:1]`.
pub fn plain_descriptor() -> [u8; 64] {
    let mut descriptor = [0; 64];
    descriptor[52] = 2 << 1;
    descriptor[56] = 1 << 3;
    descriptor
}
