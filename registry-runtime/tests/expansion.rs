//! What `kernel_registry!` expands to, written by hand.

use registry_runtime::{Device, ErrorKind, Launch};

type Params = [u64; 2];

#[allow(non_camel_case_types, dead_code, clippy::undocumented_unsafe_blocks)]
#[rustfmt::skip]
mod kernels {
    use super::Params;
    use registry_runtime as rt;
    use registry_runtime::__private as p;

    // path, target, variant, version, SHA-256, size, bytes, host table (`Some(&raw const SYMBOL)`)
    static OBJECT_0: p::Object = unsafe { p::object("k/gfx1100.hsaco", "gfx1100", None, 5, "00", 1, Some(b"x"), None) };
    static OBJECT_1: p::Object = unsafe { p::object("k/fp8.hsaco", "gfx1100", Some("fp8"), 5, "01", 1, Some(b"y"), None) };

    // name, offset, size, pointer, skipped. Kernels with equal lists may share one.
    static ARGS_0: &[rt::Arg] = &[p::arg("n", 0, 4, false, false), p::arg("a", 4, 4, false, false), p::arg("x", 8, 8, true, false), p::arg("y", 16, 8, true, false)];

    pub static REGISTRY: rt::Registry = p::registry(&[ATTENTION.untyped(), ENC0.untyped(), SAFE_SAXPY.untyped(), SAXPY.untyped()]);

    // An unsafe kernel.
    pub enum saxpy {}
    // name, family, args, code, phases, optional phases, originals; an entry is symbol, segment, LDS, most threads, required block
    pub static SAXPY: rt::Kernel<saxpy> = unsafe { p::kernel("saxpy", false, ARGS_0, &[p::code(&OBJECT_0, p::entry("saxpy", 280, 0, 1024, None), &[])], &[], &[], &[]) };
    impl saxpy {
        // 24 is the greatest `offset + size` of all explicit arguments, skipped ones too.
        #[inline]
        pub fn args<'a>(n: u32, a: f32, x: impl rt::ConstPtr<f32> + 'a, y: impl rt::MutPtr<f32> + 'a) -> rt::Args<'a, saxpy, 24> {
            p::Packer::new().value(0, &n).value(4, &a).pointer(8, &x).pointer(16, &y).finish()
        }
    }
    #[inline]
    pub unsafe fn saxpy(stream: &rt::Stream, launch: rt::Launch, n: u32, a: f32, x: impl rt::ConstPtr<f32>, y: impl rt::MutPtr<f32>) -> rt::Result<()> {
        unsafe { p::launch(&SAXPY, stream, launch, &saxpy::args(n, a, x, y)) }
    }

    // A safe kernel. Each factor is `name as i128` or a literal. `x` and `y` must be shadowed, not moved.
    pub enum safe_saxpy {}
    pub static SAFE_SAXPY: rt::Kernel<safe_saxpy> = unsafe { p::kernel("safe_saxpy", false, ARGS_0, &[p::code(&OBJECT_0, p::entry("saxpy", 280, 0, 1024, None), &[])], &[], &[], &[]) };
    impl safe_saxpy {
        #[inline]
        pub fn args<'a>(n: i32, a: f32, x: impl rt::ConstPtr<f32> + 'a, y: impl rt::MutPtr<f32> + 'a) -> rt::Args<'a, safe_saxpy, 24> {
            p::Packer::new().value(0, &n).value(4, &a).pointer(8, &x).pointer(16, &y).finish()
        }
    }
    #[inline]
    pub fn safe_saxpy(stream: &rt::Stream, n: i32, a: f32, x: impl rt::Slice<f32>, y: impl rt::SliceMut<f32>) -> rt::Result<()> {
        let call = p::SafeCall::new(&SAFE_SAXPY, stream);
        let x = call.slice("x", &x, &[n as i128])?;
        let y = call.slice_mut("y", &y, &[n as i128, 1])?;
        // threads (one to three products), block, dynamic LDS
        unsafe { call.launch(&[&[n as i128]], [256, 1, 1], 0, &safe_saxpy::args(n, a, x, y)) }
    }

    // A replacement with phases and a variant.
    pub enum enc0 {}
    pub static ENC0: rt::Kernel<enc0> = unsafe { p::kernel(
        "enc0", false, &[p::arg("params", 0, 16, false, false)],
        &[
            p::code(&OBJECT_0, p::entry("layer", 16, 0, 256, None), &[p::entry("layer_prep", 16, 0, 256, None)]),
            p::code(&OBJECT_1, p::entry("layer", 16, 0, 256, Some([64, 1, 1])), &[p::entry("layer_prep", 16, 0, 256, None), p::entry("layer_post1", 16, 0, 256, None)]),
        ],
        &["{}_prep"], &["{}_post[1-8]"],
        // symbol, library, PTX hash and size, fatbin hash and size
        &[p::original("layer", "dlss", 0x8594_4171_f739_67e8, 6, 0, 0)],
    ) };
    impl enc0 {
        #[inline]
        pub fn args<'a>(params: Params) -> rt::Args<'a, enc0, 16> {
            p::Packer::new().value(0, &params).finish()
        }
    }

    // A family with a skipped argument. `*mut c_void` is `impl MutPtr` with no parameter; deeper down, a pointer is `DevicePtr<T>`.
    pub enum attention {}
    pub static ATTENTION: rt::Kernel<attention> = unsafe { p::kernel(
        "attention", true, &[p::arg("out", 0, 8, true, false), p::arg("pad", 8, 8, false, true)],
        &[p::code(&OBJECT_0, p::entry("pa_1", 16, 0, 256, None), &[]), p::code(&OBJECT_0, p::entry("pa_2", 16, 0, 256, None), &[])],
        &[], &[], &[],
    ) };
    impl attention {
        #[inline]
        pub fn args<'a>(out: impl rt::MutPtr + 'a) -> rt::Args<'a, attention, 16> {
            p::Packer::new().pointer(0, &out).finish()
        }
    }
}

#[test]
fn every_kind_of_kernel_launches() -> registry_runtime::Result<()> {
    let device = Device::dry_run("gfx1100")?;
    let stream = device.stream()?;
    let (xs, n) = (vec![1.0; 300], 300);
    let (x, mut y) = (stream.upload(&xs)?, stream.upload(&xs)?);
    let prep = kernels::ENC0.select().variant("fp8").load(&device)?.phase("{}_prep")?;
    let member = kernels::ATTENTION.select().member("pa_2").load(&device)?;
    let params = [1, 2];
    // SAFETY: a dry run runs nothing.
    unsafe {
        kernels::saxpy(&stream, Launch::linear(n, 256), n, 2.0, &x, &mut y)?;
        prep.launch(&stream, Launch::new([1], [64]), &kernels::enc0::args(params))?;
        member.launch(&stream, Launch::new([1], [64]), &kernels::attention::args(&mut y))?;
    }
    kernels::safe_saxpy(&stream, 300, 2.0, &x, &mut y)?;
    let error = kernels::safe_saxpy(&stream, 301, 2.0, &x, &mut y).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    let symbols: Vec<_> = device.take_launches().iter().map(|launch| launch.symbol).collect();
    assert_eq!(symbols, ["saxpy", "layer_prep", "pa_2", "saxpy"]);
    assert!(kernels::REGISTRY.find_replacement("layer", b"foobar\0").unwrap() == &kernels::ENC0);
    Ok(())
}
