//! What the checks promise beside finding faults: the same outcome in every run, memory that a fault
//! leaves alone, reports that say where, and safety among threads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, thread};

use cpu_tests::{Arg, Program};
use registry_cpu::{Argument, Extent, Fault, FaultKind, Launch};
use registry_formats::code_object::CodeObject;
use test_support::stdout_of;

static OBJECT: LazyLock<Vec<u8>> = LazyLock::new(|| crate::compile_file("promises.hip", "gfx1100"));

const BLOCKS: u32 = 512;
const WORDS: usize = 64 * BLOCKS as usize + 1;

/// A kernel whose one argument is a buffer of [`WORDS`], whether it may race, and its fault.
const RUNS: [(&str, bool, Option<FaultKind>); 11] = [
    ("independent", false, None),
    ("float_sums", false, None),
    ("tickets", false, None),
    ("racing_updates", true, None),
    ("late_race", true, None),
    ("racing_updates", false, Some(FaultKind::Race)),
    ("late_race", false, Some(FaultKind::Race)),
    ("late_overruns", false, Some(FaultKind::OutOfBounds)),
    ("late_trap", false, Some(FaultKind::Trap)),
    ("late_unset_lds", false, Some(FaultKind::NeverWritten)),
    ("late_wait", false, Some(FaultKind::Stuck)),
];

/// The buffer after a launch, and the launch's fault.
fn run(kernel: &str, allows_races: bool, before: &[u32]) -> (Vec<u32>, Option<Box<Fault>>) {
    let program = Program::load(&OBJECT);
    let y = program.upload(before);
    let args = program.pack(kernel, &[&y.address]);
    let launch = Launch {
        allows_races,
        ..Launch::new([BLOCKS, 1, 1], [64, 1, 1], &args)
    };
    let fault = program.launch(kernel, &launch).err();
    (program.download(y), fault)
}

/// A line for each of [`RUNS`], with a hash of its results and its whole report.
fn outcomes() -> Vec<String> {
    let mut lines = Vec::new();
    for (kernel, allows_races, kind) in RUNS {
        let (after, fault) = run(kernel, allows_races, &[0; WORDS]);
        assert_eq!(
            fault.as_ref().map(|fault| fault.kind),
            kind,
            "{kernel}: {fault:?}"
        );
        let mut hasher = DefaultHasher::new();
        after.hash(&mut hasher);
        lines.push(format!(
            "outcome of {kernel}: {:x} {fault:?}",
            hasher.finish()
        ));
    }
    lines
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn every_run_has_the_same_outcome() {
    let first = outcomes();
    for _ in 0..3 {
        assert_eq!(outcomes(), first);
    }
    // The test on one core reads this.
    println!("\n{}", first.join("\n"));
}

#[test]
#[ignore = "needs clang 22, the device libraries and taskset"]
fn one_core_has_the_same_outcome_as_all() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let (_, cores) = status.split_once("Cpus_allowed_list:").unwrap();
    let first_core = cores.trim_start().split(['-', ',', '\n']).next().unwrap();
    let printed = stdout_of(
        Command::new("taskset")
            .args(["--cpu-list", first_core])
            .arg(env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "every_run_has_the_same_outcome"]),
    );
    let on_one_core: Vec<&str> = printed
        .lines()
        .filter(|line| line.starts_with("outcome of "))
        .collect();
    assert_eq!(on_one_core, outcomes());
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn results_are_those_of_the_blocks_in_order() {
    let (after, fault) = run("late_race", true, &[0; WORDS]);
    assert_eq!(fault, None);
    let mut expected = vec![0; WORDS];
    for id in 0..64 * BLOCKS {
        let mut value = id;
        for _ in 0..20 + id / 64 * 7 % 11 * 20 {
            value = value
                .wrapping_mul(1664525)
                .wrapping_add(value >> 13)
                .wrapping_add(1);
        }
        expected[id as usize % (200 * 64)] = value;
    }
    assert!(after == expected);
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn each_block_reads_what_the_one_before_it_wrote() {
    let (after, fault) = run("counts_on_from_the_block_before", true, &[0; WORDS]);
    assert_eq!(fault, None);
    assert_eq!(after[..=BLOCKS as usize], Vec::from_iter(0..=BLOCKS));
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn no_block_sees_the_registers_of_another() {
    let (after, fault) = run("reads_a_register_before_it_is_set", false, &[0; WORDS]);
    assert_eq!(fault, None);
    assert!(after[..WORDS - 1].iter().all(|&word| word == u32::MAX));
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn pointers_are_followed_to_any_depth() {
    let program = Program::load(&OBJECT);
    let mut head = 0;
    for value in [1, 10, 100, 1000] {
        head = program.upload::<u64>(&[head, value]).address;
    }
    let sum = program.upload(&[0u64]);
    let args: [&dyn Arg; 2] = [&head, &sum.address];
    program.run("sum_of_a_list", 1, 1, &args).unwrap();
    assert_eq!(program.download::<u64>(sum), [1111]);
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn the_stack_ends_where_the_metadata_says() {
    let kernel = "writes_a_byte_of_its_stack";
    let object = CodeObject::parse(&OBJECT).unwrap();
    let size = object.kernel(kernel).unwrap().private_size;
    let program = Program::load(&OBJECT);
    program.run(kernel, 1, 1, &[&(size - 1)]).unwrap();
    let fault = program.run(kernel, 1, 1, &[&size]).unwrap_err();
    assert_eq!(fault.kind, FaultKind::OutOfBounds);
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn a_fault_leaves_buffers_as_they_were() {
    let before: Vec<u32> = (0..WORDS as u32).collect();
    for (kernel, allows_races, kind) in RUNS {
        let (after, fault) = run(kernel, allows_races, &before);
        assert_eq!(fault.map(|fault| fault.kind), kind, "{kernel}");
        assert_eq!(after == before, kind.is_some(), "{kernel}");
    }
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn a_fault_leaves_globals_and_the_rows_of_a_table_as_they_were() {
    let program = Program::load(&OBJECT);
    let rows = [program.upload(&[10]), program.upload(&[0])];
    let table = program.upload(&rows.map(|row| row.address));
    let launches = program.module.global("launches").unwrap().address;
    for (index, is_inside) in [(0, true), (1, false)] {
        let result = program.run("counts_then_stores", 1, 1, &[&table.address, &index]);
        assert_eq!(result.is_ok(), is_inside, "{result:?}");
        assert_eq!(program.download::<u32>(rows[0]), [11]);
        assert_eq!(program.memory.read(launches, 4).unwrap(), [1, 0, 0, 0]);
    }
}

/// The fault of copying one element between two views of ten, which lie inside larger buffers.
fn fault_of_copy(from_index: i32, to_index: i32, target: Extent) -> Box<Fault> {
    let program = Program::load(&OBJECT);
    let [from, to] = [(); 2].map(|()| program.upload(&[0; 100]).address + 80);
    let args = program.pack("copy_one", &[&from, &to, &from_index, &to_index]);
    let pointer = |name, offset, extent| Argument {
        name,
        offset,
        size: 8,
        extent,
    };
    let launch = Launch {
        arguments: &[
            pointer("from", 0, Extent::Read(40)),
            pointer("to", 8, target),
        ],
        ..Launch::new([4, 1, 1], [64, 1, 1], &args)
    };
    program.launch("copy_one", &launch).unwrap_err()
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn a_report_names_the_argument_the_offset_and_the_thread() {
    let view = Extent::Write(40);
    for (fault, parts) in [
        (fault_of_copy(10, 0, view), ["reads", "offset 40 of `from`"]),
        (fault_of_copy(-1, 0, view), ["reads", "offset -4 of `from`"]),
        (fault_of_copy(0, 12, view), ["writes", "offset 48 of `to`"]),
        (
            fault_of_copy(0, 3, Extent::Read(40)),
            ["writes", "offset 12 of `to`"],
        ),
        (
            fault_of_copy(0, 80, Extent::Allocation),
            ["writes", "offset 400 of the buffer of `to`"],
        ),
    ] {
        assert_eq!(fault.kind, FaultKind::OutOfBounds);
        assert!(
            parts.iter().all(|part| fault.cause.contains(part)),
            "{fault}"
        );
        assert_eq!(fault.site.unwrap().block, [2, 0, 0]);
    }
    let site = fault_of_copy(0, 12, view).site.unwrap();
    assert_eq!((site.thread, site.is_whole_wave), ([37, 0, 0], false));
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn an_access_that_only_ever_lands_in_another_buffer_is_found() {
    let program = Program::load(&OBJECT);
    let [from, to] = [(); 2].map(|()| program.upload(&[0; 10]).address);
    let distance = i32::try_from(to.wrapping_sub(from) as i64 / 4).unwrap();
    // The copying block is the last of the grid, or one within it.
    for blocks in [3, 4] {
        for (from_index, to_index, offset) in [(distance, 0, distance), (0, -distance, -distance)] {
            let args: [&dyn Arg; 4] = [&from, &to, &from_index, &to_index];
            let fault = program.run("copy_one", blocks, 64, &args).unwrap_err();
            let place = format!("at offset {} of", 4 * i64::from(offset));
            assert!(fault.cause.contains(&place), "{fault}");
        }
    }
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn a_race_names_its_place_and_both_threads() {
    let fault = run("late_race", false, &[0; WORDS]).1.unwrap();
    assert!(fault.cause.contains("offset 0 of"), "{fault}");
    let blocks = [fault.site, fault.other].map(|site| site.unwrap().block);
    assert_eq!(blocks, [[200, 0, 0], [0, 0, 0]]);
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn threads_that_launch_on_one_allocation_take_turns() {
    let program = Program::load(&OBJECT);
    let y = program.upload(&[0u32; 64 * 64]);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                for _ in 0..50 {
                    program.run("increment", 64, 64, &[&y.address]).unwrap();
                    // This one overruns, so its increments are undone.
                    program.run("increment", 65, 64, &[&y.address]).unwrap_err();
                    let seen: Vec<u32> = program.download(y);
                    assert!(seen.iter().all(|&count| count == seen[0]));
                }
            });
        }
    });
    assert_eq!(program.download::<u32>(y), [150; 64 * 64]);
}

/// With a limit for each, they would run 64 times as long as one endless block.
#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn blocks_that_all_wait_in_vain_share_one_limit() {
    let program = Program::load(&OBJECT);
    let y = program.upload(&[0u32; WORDS]);
    let args = program.pack("counts_its_tries", &[&y.address]);
    let launch = Launch {
        step_limit: 100_000,
        ..Launch::new([64, 1, 1], [64, 1, 1], &args)
    };
    let fault = program.launch("counts_its_tries", &launch).unwrap_err();
    assert_eq!(fault.kind, FaultKind::OutOfSteps);
    assert!(fault.cause.contains("the blocks have waited"), "{fault}");
}
