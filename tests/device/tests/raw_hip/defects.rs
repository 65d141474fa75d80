//! The audit refuses the objects that HIP refuses, or whose arguments it does not deliver.

use test_builders::{Arg, CodeObject, Kernel};

use super::*;

/// Every byte of every argument has this value.
const FILLING: u8 = 0x11;

fn object(kernel: Kernel) -> Vec<u8> {
    CodeObject::new("gfx90a").version(4).kernel(kernel).build()
}

fn kernel() -> Kernel {
    Kernel::new("k").pointer()
}

fn with(arg: Arg) -> Vec<u8> {
    object(kernel().arg(arg))
}

fn without_metadata_version() -> Vec<u8> {
    let mut code = object(kernel());
    let key = b"amdhsa.version";
    let start = code.windows(key.len()).position(|bytes| bytes == key);
    code[start.unwrap()] = b'_';
    code
}

fn cases() -> Vec<Vec<u8>> {
    let in_space = |arg: Arg, space| with(arg.key(".address_space", space));
    let after_offset = |size| {
        let offset = Arg::new(8, size, "hidden_global_offset_x");
        object(kernel().arg(offset).arg(Arg::value(8 + size, 4)))
    };
    vec![
        with(Arg::value(8, 4)),
        object(kernel().key(".name", "other")),
        without_metadata_version(),
        in_space(Arg::value(8, 8), "local"),
        in_space(Arg::value(8, 8), "global"),
        in_space(Arg::new(8, 8, "global_buffer"), "local"),
        in_space(Arg::new(8, 8, "global_buffer"), "constant"),
        in_space(Arg::new(8, 4, "global_buffer"), "global"),
        after_offset(4),
        after_offset(8),
        with(Arg::new(8, 8, "hidden_not_yet_invented")),
    ]
}

/// Whether HIP launches the object's kernel with the arguments that it was given.
fn delivers(code: &[u8], kernel: &registry_formats::code_object::AmdKernel<'_>) -> bool {
    let name = std::ffi::CString::new(kernel.name).unwrap();
    let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
    if unsafe { hip::hipModuleLoadData(&mut module, code.as_ptr().cast()) } != 0
        || unsafe { hip::hipModuleGetFunction(&mut function, module, name.as_ptr()) } != 0
    {
        return false;
    }
    let mut bytes = [FILLING; 64];
    let mut values: [Handle; 4] = [bytes.as_mut_ptr().cast(); 4];
    let (values, none) = (values.as_mut_ptr(), ptr::null_mut());
    let stream = ptr::null_mut();
    check(unsafe {
        hip::hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, stream, values, none)
    });
    check(unsafe { hip::hipDeviceSynchronize() });
    let sent = test_device::dispatches().pop().unwrap().kernarg;
    kernel.explicit_args().all(|arg| {
        let value = &sent[arg.offset as usize..arg.end() as usize];
        value.iter().all(|&byte| byte == FILLING)
    })
}

#[test]
#[ignore = "needs HIP"]
fn an_object_has_a_defect_exactly_if_hip_does_not_deliver_its_arguments() {
    for &hip in Hip::all() {
        TestDevice::new(hip, &["gfx90a"]).without_kernels().run(|| {
            // HIP keeps pointing into the code.
            for (index, code) in cases().leak().iter().enumerate() {
                let object = registry_formats::code_object::CodeObject::parse(code).unwrap();
                let kernel = &object.kernels[0];
                let defects = object.defects(&[kernel]);
                let works = delivers(code, kernel);
                assert_eq!(defects.is_empty(), works, "case {index}: {defects:?}");
            }
        });
    }
}
