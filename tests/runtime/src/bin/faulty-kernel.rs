//! `faulty-kernel strays|traps` launches such a kernel on GPU 0, a gfx90a, and prints what each call
//! from then on returns.

use registry_runtime::{Device, DevicePtr, Launch, Result};
use runtime_tests::{SAXPY, saxpy};

const S_ENDPGM: [u8; 4] = 0xbf81_0000_u32.to_le_bytes();
/// What clang makes of a failed `assert`.
const S_TRAP_2: [u8; 4] = 0xbf92_0002_u32.to_le_bytes();

fn main() -> Result<()> {
    let device = Device::open(0)?;
    let (stream, other) = (device.stream()?, device.stream()?);
    let mut y = stream.zeroed::<f32>(64)?;
    let mut code = include_bytes!("../../../fixtures/saxpy/gfx90a-v4.hsaco").to_vec();
    let x = match std::env::args().nth(1).as_deref() {
        Some("strays") => DevicePtr::null(),
        Some("traps") => {
            let end = code.chunks_mut(4).find(|word| *word == S_ENDPGM);
            end.expect("the kernel ends").copy_from_slice(&S_TRAP_2);
            y.ptr()
        }
        _ => panic!("usage: faulty-kernel strays|traps"),
    };
    let args = saxpy::args(64, 2.0, x, &mut y);
    // SAFETY: the fault touches no memory of the program's.
    let launched = unsafe {
        let function = SAXPY.select().allow_newer().load_bytes(&device, &code)?;
        function.launch(&stream, Launch::linear(64, 64), &args)
    };
    report("launch", launched);
    report("download", stream.download(&y));
    report("another stream", other.zeroed::<u8>(1));
    report("new stream", device.stream());
    Ok(())
}

fn report<T>(call: &str, result: Result<T>) {
    let result = result.map(drop);
    let result = result.map_err(|error| (error.kind(), error.hip_code()));
    println!("{call}: {result:?}");
}
