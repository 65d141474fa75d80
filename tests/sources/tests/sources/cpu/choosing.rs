//! Which code the CPU device runs, and as which GPU.

use std::fs;

use super::*;

#[test]
fn with_no_gpu_named_it_takes_waves_of_32_where_a_kernel_has_them() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let device = stream.device();
    assert_eq!((device.target(), device.wave_size()), ("cpu", None));
    assert_eq!(
        kernels::COUNT_THREADS_BY_32.load(device)?.target(),
        "gfx1030"
    );
    // SAFETY: the kernel uses one element.
    let total = output(&stream, 1, |total| unsafe {
        kernels::count_threads_by_32(&stream, one_block(128), total)
    });
    assert_eq!(total, [128]);
    Ok(())
}

#[test]
fn kernels_of_one_source_share_its_variables_or_are_refused() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    // SAFETY: each thread writes one element, and no other test uses this device's variables.
    let tickets = output(&stream, 1, |out| unsafe {
        kernels::use_variables(&stream, one_block(3), &mut stream.zeroed(3)?)?;
        kernels::read_tickets(&stream, one_block(1), out)
    });
    assert_eq!(tickets, [103]);

    let on_another_target = kernels::READ_TICKETS_ON_GFX942.load(stream.device());
    let phrases = ["runs as gfx1030", "`Device::cpu_as`"];
    assert_fails(on_another_target, ErrorKind::Unsupported, &phrases);
    kernels::READ_TICKETS_ON_GFX942.load(&Device::cpu_as("gfx942")?)?;
    Ok(())
}

#[test]
fn a_named_gpu_has_its_own_limits_and_gets_no_other_code() -> Result<()> {
    let device = Device::cpu_as("gfx950")?;
    assert_eq!(device.to_string(), "the CPU device as gfx950");
    assert_eq!(
        (device.wave_size(), device.lds_size()),
        (Some(64), 160 * 1024)
    );
    let phrases = ["built for gfx942, not gfx950"];
    assert_fails(kernels::SAXPY.load(&device), ErrorKind::NoCode, &phrases);
    Ok(())
}

#[test]
fn a_gpu_that_cannot_be_interpreted_is_refused_by_name() {
    for gpu in ["gfx803", "gfx1250"] {
        assert_fails(Device::cpu_as(gpu), ErrorKind::Unsupported, &[gpu]);
    }
    assert_fails(
        Device::cpu_as("sm_90"),
        ErrorKind::InvalidArgument,
        &["sm_90"],
    );
}

#[test]
fn a_prebuilt_object_runs_from_a_folder_or_from_bytes() -> Result<()> {
    let stream = Device::cpu()?.stream()?;
    let selection = kernels::SAXPY_FROM_A_FILE.select();
    assert_fails(
        selection.load(stream.device()),
        ErrorKind::NoCode,
        &["load_folder"],
    );

    let folder = test_support::fixture("saxpy");
    let from_folder = selection.load_folder(stream.device(), &folder)?.function;
    let object = fs::read(folder.join("gfx942.hsaco")).unwrap();
    let from_bytes = selection.load_bytes(stream.device(), &object)?;
    for (function, target) in [(from_folder, "gfx1201"), (from_bytes, "gfx942")] {
        assert_eq!(function.target(), target);
        let x = stream.upload(&[1.0, 2.0, 3.0])?;
        // SAFETY: both buffers have three elements.
        let y = output(&stream, 3, |y| unsafe {
            let args = kernels::saxpy_from_a_file::args(3, 2.5, &x, y);
            function.launch(&stream, one_block(64), &args)
        });
        assert_eq!(y, [2.5, 5.0, 7.5]);
    }
    Ok(())
}
