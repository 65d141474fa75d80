//! Writes GPU binaries in memory, with whatever shape or fault a test needs.
//!
//! ```
//! use test_builders::{Arg, CodeObject, Compression, Fatbin, Kernel, bundle, dll, ptx};
//!
//! let saxpy = Kernel::new("saxpy").value(4).value(4).pointer().pointer().hidden_block();
//! let gaps = Kernel::new("gaps").arg(Arg::pointer(0).named("x")).arg(Arg::pointer(16));
//! let object = CodeObject::new("gfx90a:xnack-").kernel(saxpy).kernel(gaps).build();
//! let amd_library = dll(&[&bundle(&[("gfx90a:xnack-", &object)])]);
//!
//! let text = ptx(&[("saxpy", &[".u32", ".f32", ".u64", ".u64"]), ("blur", &[".align 8 .b8 [40]"])]);
//! let nvidia_library = dll(&[&Fatbin::new().ptx(90, &text, Compression::Zstd).build()]);
//! ```

mod code_object;
mod container;
mod cubin;
mod elf;
mod fatbin;
mod kernel;
mod kpack;
mod msgpack;

pub use code_object::CodeObject;
pub use container::{Compression, bundle, bundle_with_ids, compressed_bundle, dll, host_elf};
pub use cubin::{CubinKernel, cubin};
pub use fatbin::{Fatbin, ptx};
pub use kernel::{Arg, Kernel};
pub use kpack::{SplitLibrary, kpack};
pub use msgpack::Value;

/// Appends little-endian fields.
trait Put {
    /// Each field is its width in bytes, and its value.
    fn put(&mut self, fields: &[(usize, u64)]);

    /// Adds zeros up to a multiple of `alignment`, and returns the new length.
    fn align(&mut self, alignment: usize) -> u64;
}

impl Put for Vec<u8> {
    fn put(&mut self, fields: &[(usize, u64)]) {
        for &(width, value) in fields {
            self.extend(&value.to_le_bytes()[..width]);
        }
    }

    fn align(&mut self, alignment: usize) -> u64 {
        self.resize(self.len().next_multiple_of(alignment), 0);
        self.len() as u64
    }
}
