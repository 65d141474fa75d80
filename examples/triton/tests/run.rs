//! Runs the example as a user does. What is expected comes from the JSON that Triton wrote.

use std::fs;
use std::process::Command;

use registry_runtime::{Device, DevicePtr, Launch};
use test_device::{Hip, TestDevice};

mod kernels {
    registry_runtime::kernel_registry!();
}

const TARGETS: [&str; 2] = ["gfx1100", "gfx942"];

fn example() -> Command {
    Command::new(env!("CARGO_BIN_EXE_triton-matmul"))
}

fn threads_and_lds(target: &str) -> (u32, u32) {
    let json = fs::read(format!("kernels/{target}/matmul.json")).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let number = |key: &str| json[key].as_u64().unwrap() as u32;
    (number("num_warps") * number("warp_size"), number("shared"))
}

#[test]
fn as_each_target_it_multiplies_random_matrices_as_a_plain_loop_does() {
    let mut command = example();
    let output = command.env("KERNEL_REGISTRY_HIP", "/nonexistent").output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    let expected = TARGETS.map(|target| {
        format!("running on the CPU device as {target}\nall 4000 numbers are right\n")
    });
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected.concat());
}

#[test]
fn each_target_gets_its_own_block_and_lds_and_refuses_another_block() {
    let [one, other] = TARGETS.map(threads_and_lds);
    assert!(one.0 != other.0 && one.1 != other.1);
    for target in TARGETS {
        let device = Device::dry_run(target).unwrap();
        let stream = device.stream().unwrap();
        let null = DevicePtr::null();
        // SAFETY: a dry run runs nothing.
        let send = |launch| unsafe { kernels::matmul(&stream, launch, null, null, null, 0, 0, 0) };
        let (threads, lds) = threads_and_lds(target);

        send(Launch::with_required_block([1])).unwrap();
        let sent = device.take_launches().remove(0);
        assert_eq!((sent.block, sent.dynamic_lds), ([threads, 1, 1], lds));

        let error = send(Launch::new([1], [64])).unwrap_err().to_string();
        let expected = format!("but Triton compiled this code for [{threads}, 1, 1]");
        assert!(error.contains(&expected), "{error}");
    }
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn real_hip_gets_the_block_and_the_lds_and_null_for_scratch() {
    for target in TARGETS {
        let output = TestDevice::new(Hip::V6, &[target]).output(&mut example());
        let [dispatch] = &output.dispatches[..] else {
            panic!("{output:?}")
        };
        let (threads, lds) = threads_and_lds(target);
        assert_eq!(dispatch.blocks(), [4, 2, 1]);
        assert_eq!((dispatch.block, dispatch.lds_size), ([threads, 1, 1], lds));
        assert_eq!([24, 28, 32].map(|at| dispatch.u32_at(at)), [100, 40, 70]);
        assert_eq!([40, 48].map(|at| dispatch.u64_at(at)), [0, 0]);

        assert!(
            output.status.success() && output.stdout.ends_with("numbers are right\n"),
            "{output:?}"
        );
    }
}
