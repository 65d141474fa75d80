//! Every limit on what the readers accept, each well above the largest real file known.
//!
//! A file's size is not limited, nor are counts that only its real bytes can raise: time and
//! memory grow in step with those. No allocation follows a length that a file merely claims.

/// Bytes that one compressed stream may decode to. A bundle of 171 MB exists.
pub const DECODED_BYTES: usize = 2 << 30;

/// How many times its own size a compressed stream may decode to. A ratio of 67 exists.
pub const EXPANSION: usize = 2048;

/// Decoded bytes up to which [`EXPANSION`] does not apply: small bundles are mostly padding.
pub const EXPANSION_FREE_BYTES: usize = 4 << 20;

/// Levels of MessagePack arrays and maps that a reader may recurse into.
pub const NESTING: usize = 128;

/// Entries in one offload bundle. One of 28 exists.
pub const BUNDLE_ENTRIES: usize = 4096;

/// Modules that a fatbin has compressed together. There is one for each GPU at most.
pub const CONCATENATED_MODULES: usize = 256;

/// How many times its own size a cubin's sections and names may have together, as they can overlap.
pub const CUBIN_WORK_PER_BYTE: usize = 16;

/// Kernels in one code object, cubin or PTX module. A library of 88,000 in all exists.
pub const KERNELS: usize = 1 << 20;

/// Names, numbers and marks in the body of a PTX kernel that is followed.
pub const PTX_TOKENS: usize = 1 << 22;

/// Arguments of one kernel. A kernel with 158 exists.
pub const ARGUMENTS: usize = 1 << 14;

/// Bytes of one kernel's arguments. This is the size of HIP's whole pool for them.
pub const KERNARG_BYTES: usize = 1 << 20;

/// Bytes that a code object takes once it is loaded, with its variables.
pub const IMAGE_BYTES: usize = 1 << 30;

/// Segments of a code object that is loaded. Eight are usual.
pub const SEGMENTS: usize = 64;

/// Bytes of one name. A name of 1,525 exists.
pub const NAME_BYTES: usize = 1 << 16;

/// Entries in one kpack archive. AMD's own reader takes no more.
pub const KPACK_ENTRIES: usize = 1 << 20;

/// Bytes of a path, or of a bundle's name, in a kpack archive or a split library.
pub const KPACK_NAME_BYTES: usize = 4096;

/// Bundles of one split library.
pub const SPLIT_BUNDLES: usize = 1 << 16;

/// Paths at which one split library has its archives looked for. One is usual.
pub const SEARCH_PATHS: usize = 64;

/// How much work each byte of debug information may cause. Its abbreviations, strings and lists are
/// shared, so a small file could otherwise ask for any amount.
pub const DWARF_WORK_PER_BYTE: usize = 256;

/// Bytes of the path of a source file, in debug information.
pub const SOURCE_PATH_BYTES: usize = 4096;
