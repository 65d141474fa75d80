//! The modules that programs hand to CUDA's loader, and where they end.

use std::ffi::{CStr, c_void};

const FATBIN_MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const FATBIN_HEADER_SIZE: usize = 16;
/// nvcc puts a small struct with this magic before each fatbin, and registers that.
const WRAPPER_MAGIC: [u8; 4] = 0x4662_43b1_u32.to_le_bytes();
/// Where that struct has its pointer to the fatbin: after the magic and a version.
const WRAPPED_AT: usize = 8;
/// In this version of the struct, a null-ended list of the fatbins that were linked follows.
const LINKED: u32 = 2;
const ELF_MAGIC: [u8; 4] = *b"\x7fELF";

/// The bytes of the module at `image`, for [`Registry::find_replacement`](crate::Registry::find_replacement).
///
/// `cuModuleLoadData` and its kin are given a pointer and no length. This finds the length of a
/// fatbin, of a fatbin in nvcc's wrapper, or of PTX text. It is `None` for a null pointer and for a
/// cubin outside a fatbin, whose kernels are never replaced.
///
/// The wrapper of code that was built with `nvcc -rdc=true` holds the linked cubins, by which its
/// kernels are recognised. [`prelinked_cuda_modules`] gives the fatbins that have its PTX.
///
/// A program may free a module once it is loaded, and ask for its kernels later. If yours can, copy
/// the bytes.
///
/// ```
/// let image = c".version 8.0".as_ptr().cast();
/// // SAFETY: it is text that ends with a NUL, and is never freed.
/// let module = unsafe { registry_runtime::cuda_module(image) };
/// assert_eq!(module, Some(&b".version 8.0"[..]));
/// ```
///
/// # Safety
///
/// `image` must be null, or point to a whole module as CUDA's loader demands: a fatbin, its
/// wrapper, a cubin, or text that ends with a NUL. The module must not change or be freed for `'a`.
pub unsafe fn cuda_module<'a>(image: *const c_void) -> Option<&'a [u8]> {
    let image = image.cast::<u8>();
    // SAFETY: the caller promised one of these forms, and each is read only once its magic is seen.
    unsafe {
        if image.is_null() || starts_with(image, ELF_MAGIC) {
            None
        } else if starts_with(image, WRAPPER_MAGIC) {
            fatbin_at(image.add(WRAPPED_AT).cast::<*const u8>().read_unaligned())
        } else if starts_with(image, FATBIN_MAGIC) {
            fatbin_at(image)
        } else {
            Some(CStr::from_ptr(image.cast()).to_bytes())
        }
    }
}

/// The fatbins that the module at `image` was linked from, if it is a wrapper that lists them; for any
/// other module there are none. Each is a module for
/// [`Registry::find_replacement`](crate::Registry::find_replacement), and may have PTX.
///
/// ```
/// let image = c".version 8.0".as_ptr().cast();
/// // SAFETY: it is text that ends with a NUL, and is never freed.
/// assert!(unsafe { registry_runtime::prelinked_cuda_modules(image) }.is_empty());
/// ```
///
/// # Safety
///
/// As [`cuda_module`].
pub unsafe fn prelinked_cuda_modules<'a>(image: *const c_void) -> Vec<&'a [u8]> {
    let image = image.cast::<u8>();
    let mut modules = Vec::new();
    // SAFETY: the caller promised a whole module. The list is read only in a wrapper of the version
    // that has one, and only up to its null.
    unsafe {
        if image.is_null() || !starts_with(image, WRAPPER_MAGIC) {
            return modules;
        }
        let version = image.add(WRAPPER_MAGIC.len()).cast::<u32>();
        if version.read_unaligned() != LINKED {
            return modules;
        }
        let pointers = image.add(WRAPPED_AT).cast::<*const *const u8>();
        let mut next = pointers.add(1).read_unaligned();
        while !next.is_null() && !next.read_unaligned().is_null() {
            modules.extend(fatbin_at(next.read_unaligned()));
            next = next.add(1);
        }
    }
    modules
}

/// # Safety
///
/// `start` must be null, or point to a module that lasts for `'a`.
unsafe fn fatbin_at<'a>(start: *const u8) -> Option<&'a [u8]> {
    // SAFETY: a fatbin has a whole header, and is as long as that says.
    unsafe {
        if start.is_null() || !starts_with(start, FATBIN_MAGIC) {
            return None;
        }
        let size = fatbin_size(std::slice::from_raw_parts(start, FATBIN_HEADER_SIZE))?;
        isize::try_from(size).ok()?;
        Some(std::slice::from_raw_parts(start, size))
    }
}

/// # Safety
///
/// `start` must point to four bytes, or to fewer that end with a NUL.
unsafe fn starts_with(start: *const u8, magic: [u8; 4]) -> bool {
    // SAFETY: no magic has a NUL, so the comparison stops at the end of a shorter text.
    (0..magic.len()).all(|index| unsafe { start.add(index).read() } == magic[index])
}

/// The length that a fatbin's header gives for itself and its entries; `None` if it is no fatbin.
pub(super) fn fatbin_size(module: &[u8]) -> Option<usize> {
    let header = module.first_chunk::<FATBIN_HEADER_SIZE>()?;
    if !header.starts_with(&FATBIN_MAGIC) {
        return None;
    }
    let [_, _, _, _, _, _, low, high, entries @ ..] = *header;
    let size = u64::from_le_bytes(entries).saturating_add(u16::from_le_bytes([low, high]).into());
    Some(size.try_into().unwrap_or(usize::MAX))
}
