//! What the interpreter's tests share: making code objects, and launching their kernels.

pub mod fuzz;
pub mod random;

use std::fs;
use std::process::Command;
use std::sync::Arc;

use bytemuck::Pod;
use registry_cpu::{Launch, Memory, Module, Result};
use registry_formats::code_object::CodeObject;
use test_support::stdout_of;

/// Assembles and links a whole file, with its descriptors and metadata.
pub fn assemble(processor: &str, flags: &[&str], source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernels.s"), source).unwrap();
    stdout_of(
        Command::new("clang-22")
            .current_dir(&folder)
            .args(["--target=amdgcn-amd-amdhsa", "-nogpulib"])
            .arg(format!("-mcpu={processor}"))
            .args(flags)
            .args(["kernels.s", "-o", "kernels.hsaco"]),
    );
    fs::read(folder.path().join("kernels.hsaco")).unwrap()
}

/// A code object that is loaded into a memory of its own.
pub struct Program {
    /// The memory that its kernels reach.
    pub memory: Arc<Memory>,
    /// The loaded object.
    pub module: Module,
    object: Vec<u8>,
}

/// An allocation of a [`Program`].
#[derive(Clone, Copy)]
pub struct Buffer {
    /// Where it starts.
    pub address: u64,
    size: usize,
}

/// What can be a kernel's argument.
pub trait Arg {
    /// Its bytes, which are cut or padded with zeros to the size of its slot.
    fn bytes(&self) -> &[u8];
}

impl<T: Pod> Arg for T {
    fn bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

impl Program {
    /// Loads a bare code object, which must be sound.
    pub fn load(object: &[u8]) -> Self {
        let memory = Arc::new(Memory::new());
        Self {
            module: Module::load(&memory, object).unwrap(),
            memory,
            object: object.to_vec(),
        }
    }

    /// A new buffer with these elements.
    pub fn upload<T: Pod>(&self, elements: &[T]) -> Buffer {
        Buffer {
            address: self.memory.allocate(bytemuck::cast_slice(elements)),
            size: size_of_val(elements),
        }
    }

    /// The elements of a buffer.
    pub fn download<T: Pod>(&self, buffer: Buffer) -> Vec<T> {
        let bytes = self.memory.read(buffer.address, buffer.size).unwrap();
        let elements = bytes.chunks_exact(size_of::<T>());
        elements.map(bytemuck::pod_read_unaligned).collect()
    }

    /// Puts one value in each slot that the kernel's metadata lists.
    pub fn pack(&self, kernel: &str, args: &[&dyn Arg]) -> Vec<u8> {
        let object = CodeObject::parse(&self.object).unwrap();
        let metadata = object.kernel(kernel).expect("a kernel of the object");
        let slots = metadata.slots();
        assert_eq!(slots.len(), args.len(), "the arguments of {kernel}");
        let mut packed = vec![0; metadata.explicit_size() as usize];
        for (slot, arg) in slots.iter().zip(args) {
            let size = arg.bytes().len().min(slot.size as usize);
            packed[slot.offset as usize..][..size].copy_from_slice(&arg.bytes()[..size]);
        }
        packed
    }

    /// Launches a kernel.
    pub fn launch(&self, kernel: &str, launch: &Launch<'_>) -> Result<()> {
        self.module.kernel(kernel)?.launch(launch)
    }

    /// Launches a kernel on `blocks` blocks of `threads` threads. A buffer is passed as its address.
    pub fn run(&self, kernel: &str, blocks: u32, threads: u32, args: &[&dyn Arg]) -> Result<()> {
        let args = self.pack(kernel, args);
        self.launch(kernel, &Launch::new([blocks, 1, 1], [threads, 1, 1], &args))
    }
}
