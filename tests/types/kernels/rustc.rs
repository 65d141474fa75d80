//! Kernels for rustc's amdgcn target. It has no prebuilt `core`, so this defines what they need.
#![feature(abi_gpu_kernel, auto_traits, f16, lang_items, no_core)]
#![no_core]
#![allow(internal_features, improper_ctypes_definitions, improper_gpu_kernel_arg, non_camel_case_types, unused)]

#[lang = "pointee_sized"] pub trait PointeeSized {}
#[lang = "meta_sized"] pub trait MetaSized: PointeeSized {}
#[lang = "sized"] pub trait Sized: MetaSized {}
#[lang = "copy"] pub trait Copy {}
#[lang = "freeze"] pub unsafe auto trait Freeze {}
#[lang = "unpin"] pub auto trait Unpin {}
#[lang = "unsafe_unpin"] pub unsafe auto trait UnsafeUnpin {}
#[lang = "unsafe_cell"] #[repr(transparent)] pub struct UnsafeCell<T> { value: T }
#[repr(transparent)] pub struct NonNull<T> { pointer: *const T }
#[repr(transparent)] pub struct AtomicU32 { v: UnsafeCell<u32> }
#[repr(u8)] pub enum c_void { __variant1, __variant2 }
pub enum Option<T> { None, Some(T) }

#[repr(C)] pub struct Span { low: f32, high: f32 }
#[repr(C)] pub struct Triple { a: u16, b: u16, c: f32 }
pub struct Nothing;

#[no_mangle]
pub unsafe extern "gpu-kernel" fn pointers(
    a: *const f32, b: *mut *const f32, c: *const AtomicU32, d: NonNull<f32>, e: *const c_void, f: *mut (),
) {}

#[no_mangle]
pub unsafe extern "gpu-kernel" fn pairs(
    span: Span, nothing: Nothing, x: *const [f32], limit: Option<u32>, y: *mut f32,
) {}

#[no_mangle]
pub unsafe extern "gpu-kernel" fn aggregates(triple: Triple, lanes: [f32; 4], h: f16, maybe: Option<&f32>) {}
