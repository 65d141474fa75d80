//! `cargo kernels doctor`, with nothing installed, on the test device, and in a crate.

#![cfg(target_os = "linux")]

mod machine;
mod rdma;

use std::process::Command;

use machine::Machine;
use serde_json::{Value, json};
use test_device::{Hip, TestDevice};
use test_support::{fixture, run, stdout_of};

/// Makes the machine's folder a crate with `saxpy` for gfx90a and gfx1030, and `reverse` for gfx90a.
fn add_crate(machine: &Machine) {
    for name in ["saxpy/gfx90a-v4", "saxpy/gfx1030-v4", "assorted/gfx90a-v4"] {
        let name = format!("{name}.hsaco");
        machine.write(&name, std::fs::read(fixture(&name)).unwrap());
    }
    machine.write("src/lib.rs", "");
    let manifest = r#"
        package.name = "demo"
        package.metadata.kernel-registry.lock = false
        package.metadata.kernel-registry.kernels.saxpy.objects = ["saxpy/*.hsaco"]
        package.metadata.kernel-registry.kernels.reverse.objects = ["assorted/*.hsaco"]
    "#;
    machine.write("Cargo.toml", manifest);
}

fn doctor_with_cargo(machine: &Machine) -> Command {
    let mut command = machine.doctor();
    command.env("CARGO", env!("CARGO"));
    command
}

#[test]
fn with_nothing_installed_it_says_what_is_missing_and_succeeds() {
    let machine = Machine::new();
    let report = machine.report(&[]);
    for part in ["hip", "compiler", "rdma"] {
        assert_eq!(report[part], Value::Null, "{part}");
    }
    assert_eq!(
        (&report["gpus"], &report["packages"]),
        (&json!([]), &json!([]))
    );
    let text = stdout_of(&mut machine.doctor());
    for words in [
        "libamdhip64.so",
        "apt install clang",
        "HSA_OVERRIDE_GFX_VERSION is not set",
    ] {
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn an_override_of_the_target_is_shown_with_its_risk() {
    let text = stdout_of(
        Machine::new()
            .doctor()
            .env("HSA_OVERRIDE_GFX_VERSION", "11.0.0"),
    );
    assert!(
        text.contains("HSA_OVERRIDE_GFX_VERSION=11.0.0") && text.contains("pose as"),
        "{text}"
    );
}

/// ROCm's thunk scans the value with `%u.%u.%u%c`, and wants three numbers of 6, 8 and 8 bits.
#[test]
fn a_malformed_override_is_shown_with_its_fix() {
    const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
    let machine = Machine::new();
    for (name, value, fix) in [
        (OVERRIDE, "gfx1100", "write 11.0.0"),
        (OVERRIDE, "gfx90a", "write 9.0.10"),
        (OVERRIDE, "", "unset it"),
        (OVERRIDE, "11.0", "three numbers"),
        (OVERRIDE, "11.0.0 ", "three numbers"),
        (OVERRIDE, "9.0.a", "three numbers"),
        (OVERRIDE, "110.0.0", "three numbers"),
        ("HSA_OVERRIDE_GFX_VERSION_1", "gfx1030", "write 10.3.0"),
    ] {
        let text = stdout_of(machine.doctor().env(name, value));
        let problem = format!("{name}={value} is malformed");
        assert!(text.contains(&problem) && text.contains(fix), "{text}");
    }
    let report = machine.report(&[(OVERRIDE, "9.0.10"), ("ROCR_VISIBLE_DEVICES", "")]);
    assert_eq!(report["override_problem"], Value::Null);
    assert_eq!(report["variables"]["ROCR_VISIBLE_DEVICES"], "");
}

#[test]
fn in_a_crate_with_no_gpu_it_lists_each_kernels_targets() {
    let machine = Machine::new();
    add_crate(&machine);
    let text = stdout_of(&mut doctor_with_cargo(&machine));
    assert!(
        text.ends_with("of demo\n  reverse: gfx90a\n  saxpy: gfx1030, gfx90a\n"),
        "{text}"
    );

    assert_eq!(
        run(doctor_with_cargo(&machine).args(["-p", "other"]))
            .status
            .code(),
        Some(2)
    );
    machine.write("assorted/gfx90a-v4.hsaco", "");
    let output = run(&mut doctor_with_cargo(&machine));
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("the audit fails"));
}

#[test]
#[ignore = "needs HIP"]
fn on_the_test_device_it_shows_hip_each_gpu_and_the_kernels_with_code_for_it() {
    let machine = Machine::new();
    add_crate(&machine);
    machine.gpu(0, "00:01/01:00/02:00/03:00");
    machine.gpu(1, "00:02/04:00");
    // HIP does not list this one.
    machine.gpu(1, "00:03/09:00");
    machine.adapter("mlx5_0", 0, "00:01/01:00/02:01/05:00");

    for (hip, version) in [(Hip::V5, "5.2.21153"), (Hip::V6, "6.3.42134")] {
        let device = TestDevice::new(hip, &["gfx90a", "gfx1030"]);
        let output = device.output(doctor_with_cargo(&machine).args(["--format", "json"]));
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        let report: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!(
            report["hip"],
            json!({ "library": hip.library(), "version": version })
        );
        let column = |rows: &Value, key: &str| -> Value {
            rows.as_array()
                .unwrap()
                .iter()
                .map(|row| row[key].clone())
                .collect()
        };
        assert_eq!(
            column(&report["gpus"], "target"),
            json!(["gfx90a:sramecc+:xnack-", "gfx1030"])
        );
        assert_eq!(
            column(&report["rdma"]["pairs"], "path"),
            json!(["PIX", "SYS"])
        );
        let kernels = &report["packages"][0]["kernels"];
        assert_eq!(column(kernels, "name"), json!(["reverse", "saxpy"]));
        assert_eq!(column(&kernels[0]["gpus"], "code"), json!(["gfx90a", null]));
        assert_eq!(
            column(&kernels[1]["gpus"], "code"),
            json!(["gfx90a", "gfx1030"])
        );
    }

    let output = TestDevice::new(Hip::V6, &["gfx90a"]).output(&mut doctor_with_cargo(&machine));
    assert!(
        output.status.success() && output.stdout.contains("code for 2 of 2"),
        "{output:?}"
    );
}

#[test]
#[ignore = "needs HIP"]
fn with_hip_but_no_gpu_it_points_at_the_driver() {
    for &hip in Hip::all() {
        let output = TestDevice::new(hip, &[]).output(&mut Machine::new().doctor());
        assert!(output.status.success(), "{output:?}");
        assert!(
            output.stdout.contains("/dev/kfd does not exist"),
            "{output:?}"
        );
    }
}

#[test]
#[ignore = "needs HIP"]
fn it_lists_each_copy_of_hip_and_which_one_is_used() {
    let machine = Machine::new();
    let path = |name: &str| machine.root().join(name).display().to_string();
    machine.write("lib/libamdhip64.so.7", "not a library");
    machine.write("cached/libamdhip64.so.6", "not a library");
    let cached = path("cached/libamdhip64.so.6");
    machine.write("etc/ld.so.cache", format!("glibc-ld.so.cache\0{cached}\0"));
    let real = Hip::V5.library().display().to_string();
    machine.link("found/libamdhip64.so.5", &real);
    machine.link("found/libamdhip64.so", &real);

    let variables = [
        ("KERNEL_REGISTRY_HIP", ""),
        ("LD_LIBRARY_PATH", &path("found")),
    ];
    let copies = json!([
        { "path": path("lib/libamdhip64.so.7"), "used": false },
        { "path": cached, "used": false },
        { "path": path("found/libamdhip64.so.5"), "used": true },
    ]);
    assert_eq!(machine.report(&variables)["hip_copies"], copies);
    let text = stdout_of(machine.doctor().envs(variables));
    assert!(
        text.contains(&format!("  not used: {cached}\n  used: ")),
        "{text}"
    );
}

#[test]
#[ignore = "needs HIP"]
fn under_wsl_it_does_not_ask_for_the_linux_driver() {
    let machine = Machine::new();
    machine.write("dev/dxg", "");
    let text = TestDevice::new(Hip::V6, &[])
        .output(&mut machine.doctor())
        .stdout;
    assert!(
        text.contains("WSL 2") && !text.contains("/dev/kfd does not exist"),
        "{text}"
    );
}

#[test]
#[ignore = "needs clang"]
fn it_names_the_compiler_that_a_build_would_use() {
    let report = Machine::new().report(&[
        ("PATH", env!("PATH")),
        ("KERNEL_REGISTRY_CLANG", "clang-19"),
    ]);
    let banner = stdout_of(Command::new("clang-19").arg("--version"));
    assert_eq!(
        report["compiler"]["version"],
        banner.lines().next().unwrap()
    );
}
