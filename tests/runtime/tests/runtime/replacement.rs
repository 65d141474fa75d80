//! The rows are made here, as an audit of 10,000 replacements would be slow.

use std::sync::LazyLock;

use registry_runtime::{__private, Kernel, Registry, cuda_module, prelinked_cuda_modules};
use test_builders::{Compression, Fatbin};

/// Its FNV-1a 64 is among the algorithm's published test vectors.
const PTX: &[u8] = b"foobar";
const PTX_HASH: u64 = 0x8594_4171_f739_67e8;

fn fatbin(text: &str) -> Vec<u8> {
    Fatbin::new().ptx(90, text, Compression::Zstd).build()
}

/// `kernel_N` replaces `cuda_N`, in two releases.
static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let fatbin = fatbin("foobar");
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let (hash, size) = (
        fatbin.iter().fold(0xcbf2_9ce4_8422_2325, step),
        fatbin.len() as u64,
    );
    let rows = (0..10_000).map(|index| -> &'static Kernel {
        let (name, symbol) = (
            &*format!("kernel_{index:04}").leak(),
            &*format!("cuda_{index}").leak(),
        );
        let originals = vec![
            __private::original(symbol, name, "library", 1, 6, 1, size),
            __private::original(symbol, name, "library", PTX_HASH, 6, hash, size),
        ];
        Box::leak(Box::new(unsafe {
            __private::kernel(name, "", false, &[], &[], &[], &[], originals.leak())
        }))
    });
    __private::registry(rows.collect::<Vec<_>>().leak())
});

fn replacement(name: &str, module: &[u8]) -> Option<&'static str> {
    REGISTRY.find_replacement(name, module).map(Kernel::name)
}

#[test]
fn ptx_is_recognised_with_or_without_its_terminator() {
    assert_eq!(replacement("cuda_1234", PTX), Some("kernel_1234"));
    assert_eq!(replacement("cuda_0", b"foobar\0\0\0"), Some("kernel_0000"));
    for other in [&b"foobaz"[..], b"foobar ", b"", b"\0"] {
        assert_eq!(replacement("cuda_0", other), None);
    }
    assert_eq!(replacement("kernel_0000", PTX), None);
}

#[test]
fn a_fatbin_is_recognised_by_its_own_length_and_bytes() {
    let mut fatbin = fatbin("foobar");
    assert_eq!(replacement("cuda_9999", &fatbin), Some("kernel_9999"));
    assert_eq!(
        replacement("cuda_7", &[&fatbin[..], b"the next one"].concat()),
        Some("kernel_0007")
    );
    assert!((0..fatbin.len()).all(|len| replacement("cuda_7", &fatbin[..len]).is_none()));
    *fatbin.last_mut().unwrap() ^= 1;
    assert_eq!(replacement("cuda_7", &fatbin), None);
    fatbin[8..16].fill(0xff);
    assert_eq!(replacement("cuda_7", &fatbin), None);
}

#[test]
#[cfg(target_os = "linux")]
fn a_module_of_another_length_is_not_read() {
    unsafe extern "C" {
        fn mmap(
            at: *mut u8,
            len: usize,
            protection: i32,
            flags: i32,
            file: i32,
            offset: i64,
        ) -> *mut u8;
        fn mincore(at: *mut u8, len: usize, resident: *mut u8) -> i32;
    }
    const SIZE: usize = 64 << 20;
    const READ_WRITE: i32 = 3;
    const PRIVATE_ANONYMOUS: i32 = 0x22;
    let module = unsafe {
        let start = mmap(
            std::ptr::null_mut(),
            SIZE,
            READ_WRITE,
            PRIVATE_ANONYMOUS,
            -1,
            0,
        );
        assert_ne!(start.addr(), usize::MAX);
        std::slice::from_raw_parts_mut(start, SIZE)
    };
    module[..8].copy_from_slice(&fatbin("")[..8]);
    module[8..16].copy_from_slice(&(SIZE as u64 - 16).to_le_bytes());
    assert_eq!(replacement("cuda_7", module), None);

    // A fresh page becomes resident when it is first read.
    let mut resident = 0;
    assert_eq!(
        unsafe { mincore(module[SIZE / 2..].as_mut_ptr(), 1, &mut resident) },
        0
    );
    assert_eq!(resident & 1, 0);
}

/// The bytes that are found from a bare pointer to `image`.
fn module_at<T>(image: &[T]) -> Option<&[u8]> {
    unsafe { cuda_module(image.as_ptr().cast()) }
}

#[test]
fn a_module_is_found_from_the_pointer_that_cudas_loader_gets() {
    let fatbin = fatbin("foobar");
    let followed = [&fatbin[..], b"the next one"].concat();
    assert_eq!(module_at(&followed), Some(&fatbin[..]));
    assert_eq!(module_at(b"foobar\0more"), Some(PTX));
    assert_eq!(module_at(b"P\0"), Some(&b"P"[..]));
    assert_eq!(module_at(b"\x7fELF\x02\x01\x01"), None);
    assert_eq!(unsafe { cuda_module(std::ptr::null()) }, None);

    // CUDA's `__fatBinC_Wrapper_t`: a magic and a version, the fatbin, and a file name.
    let wrapper = |data: *const u8| [1 << 32 | 0x4662_43b1, data.expose_provenance(), 0];
    assert_eq!(module_at(&wrapper(followed.as_ptr())), Some(&fatbin[..]));
    assert_eq!(module_at(&wrapper(std::ptr::null())), None);
}

#[test]
fn a_wrapper_of_linked_code_also_lists_the_fatbins_that_were_linked() {
    let [linked, first, second] = ["linked", "first", "second"].map(fatbin);
    let list = [first.as_ptr(), second.as_ptr(), std::ptr::null()];
    let wrapper = |version: usize, list: *const *const u8| {
        let data = linked.as_ptr().expose_provenance();
        [version << 32 | 0x4662_43b1, data, list.expose_provenance()]
    };
    let prelinked =
        |wrapper: [usize; 3]| unsafe { prelinked_cuda_modules(wrapper.as_ptr().cast()) };
    assert_eq!(module_at(&wrapper(2, list.as_ptr())), Some(&linked[..]));
    assert_eq!(prelinked(wrapper(2, list.as_ptr())), [&first, &second]);
    assert!(prelinked(wrapper(2, std::ptr::null())).is_empty());
    // In version 1 that field is the name of a file.
    assert!(prelinked(wrapper(1, list.as_ptr())).is_empty());
}
