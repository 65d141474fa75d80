//! Each planted fault is named with its kind and line, and no right kernel raises an alarm.

use std::collections::HashMap;
use std::ops::Range;

use cpu_tests::Program;
use registry_cpu::{Argument, Extent, Fault, FaultKind, Launch, Site};
use registry_formats::code_object::CodeObject;
use registry_formats::lines::line_table;
use registry_model::lines::LineTable;

use crate::cases::{self, Case, Mark, Value};
use crate::compile_file;

/// The faults that the machine code does not show, with the processors on which it does not.
const MISSES: &[(&str, &[&str])] = &[
    // The overrun lands in the next variable.
    ("global_array", ALL),
    // One volatile load by a whole wave is also how a flag is tested.
    ("volatile_broadcast", ALL),
    // It is found, but clang gives all loads of a clause the line of the first.
    ("unrolled_stride", &["gfx1030", "gfx1100", "gfx1201"]),
];

const ALL: &[&str] = &["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// The words of its allocation that lie before and after a view.
const MARGIN: usize = 256;

/// An argument as the launch gets it.
struct Passed {
    words: [u64; 2],
    extent: Extent,
}

impl Passed {
    /// The address and the size in bytes.
    fn as_view(&self) -> (u64, u64) {
        let (Extent::Read(size) | Extent::Write(size)) = self.extent else {
            panic!("the argument is no view");
        };
        (self.words[0], size)
    }
}

fn pass(program: &Program, value: Value, before: Option<&Passed>) -> Passed {
    let numbers = (0..).map(|index| (37 * index + 11) % 100);
    let allocate = |length| program.upload(&vec![0; length]).address;
    let bytes = |length| 4 * length as u64;
    let (words, extent) = match value {
        Value::Number(number) => ([number, 0], Extent::Allocation),
        Value::Ints(length) => {
            let address = view(program, numbers.take(length));
            ([address, 0], Extent::Read(bytes(length)))
        }
        Value::Floats(length) => {
            let floats = numbers.map(|number| (number as f32).to_bits());
            let address = view(program, floats.take(length));
            ([address, 0], Extent::Read(bytes(length)))
        }
        Value::Zeros(length) => {
            let address = view(program, std::iter::repeat_n(0, length));
            ([address, 0], Extent::Write(bytes(length)))
        }
        Value::Following(length) => {
            let (address, size) = before.unwrap().as_view();
            ([address + size, 0], Extent::Write(bytes(length)))
        }
        Value::Same => {
            let (address, size) = before.unwrap().as_view();
            ([address, 0], Extent::Read(size))
        }
        Value::Raw(length) => ([allocate(length), 0], Extent::Allocation),
        Value::Span(length) => ([allocate(length), length as u64], Extent::Allocation),
        Value::Table(rows) => {
            let pointers: Vec<u64> = (0..rows).map(|_| allocate(50)).collect();
            ([program.upload(&pointers).address, 0], Extent::Allocation)
        }
    };
    Passed { words, extent }
}

fn view(program: &Program, words: impl Iterator<Item = u32>) -> u64 {
    let whole: Vec<u32> = [0; MARGIN]
        .into_iter()
        .chain(words)
        .chain([0; MARGIN])
        .collect();
    program.upload(&whole).address + 4 * MARGIN as u64
}

/// The kernels, compiled for one processor.
struct Suite {
    program: Program,
    /// The explicit arguments of each kernel.
    slots: HashMap<String, Vec<Range<u32>>>,
    lines: LineTable,
}

impl Suite {
    fn compile(processor: &str) -> Self {
        let object = compile_file("all.hip", processor);
        let parsed = CodeObject::parse(&object).unwrap();
        let mut slots = HashMap::new();
        for kernel in &parsed.kernels {
            let places = kernel
                .slots()
                .into_iter()
                .map(|slot| slot.offset..slot.end());
            slots.insert(kernel.name.to_owned(), places.collect());
        }
        Self {
            program: Program::load(&object),
            slots,
            lines: line_table(&parsed).unwrap(),
        }
    }

    /// Runs a kernel, and returns the first word of its last buffer.
    fn run(&self, kernel: &str, case: &Case) -> registry_cpu::Result<Option<i32>> {
        let (program, slots) = (&self.program, &self.slots[kernel]);
        assert_eq!(slots.len(), case.arguments.len(), "{kernel}");
        let names = ["first", "second", "third", "fourth", "fifth"];
        let mut passed: Vec<Passed> = Vec::new();
        let mut args = Vec::new();
        let mut arguments = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let one = pass(program, case.arguments[index], passed.last());
            args.resize(slot.start as usize, 0);
            args.extend(&bytemuck::bytes_of(&one.words)[..slot.len()]);
            arguments.push(Argument {
                name: names[index],
                offset: slot.start,
                size: slot.end - slot.start,
                extent: one.extent,
            });
            passed.push(one);
        }
        let launch = Launch {
            dynamic_lds: case.dynamic_lds,
            cooperative: case.cooperative,
            arguments: &arguments,
            step_limit: if case.marks.iter().any(|mark| mark.kind == "out of steps") {
                1 << 18
            } else {
                Launch::STEP_LIMIT
            },
            ..Launch::new(case.grid, case.block, &args)
        };
        program.launch(kernel, &launch)?;
        let mut buffers = passed
            .iter()
            .filter_map(|one| program.memory.read(one.words[0], 4));
        Ok(buffers
            .next_back()
            .map(|word| bytemuck::pod_read_unaligned(&word)))
    }

    fn line_of(&self, address: u64) -> Option<String> {
        Some(self.lines.locate(address)?.to_string())
    }

    fn is_marked(&self, site: &Site, kind: FaultKind, case: &Case) -> bool {
        let mut addresses = std::iter::once(&site.address).chain(&site.callers);
        let Some(place) = addresses.find_map(|&address| self.line_of(address)) else {
            return false;
        };
        let kind = kind.to_string();
        case.marks.contains(&Mark { kind, place })
    }

    fn report(&self, fault: &Fault) -> String {
        fault.report(&|address| self.line_of(address))
    }

    /// What is wrong with the run of the right kernel, if anything.
    fn check_right(&self, case: &Case) -> Result<(), String> {
        let result = self.run(&format!("right_{}", case.name), case);
        match result.map_err(|fault| self.report(&fault))? {
            word if case.gives.is_none() || word == case.gives => Ok(()),
            word => Err(format!("it gives {word:?}, not {:?}", case.gives)),
        }
    }

    /// Whether the faulty kernel's report names a marked line. That may be either line of a race.
    fn check_faulty(&self, case: &Case) -> Result<(), String> {
        let Err(fault) = self.run(&format!("faulty_{}", case.name), case) else {
            return Err("no fault was found".to_owned());
        };
        let mut sites = fault.site.iter().chain(&fault.other);
        if sites.any(|site| self.is_marked(site, fault.kind, case)) {
            Ok(())
        } else {
            Err(format!(
                "{}\n  expected {:?}",
                self.report(&fault),
                case.marks
            ))
        }
    }
}

fn check(processor: &str) {
    let suite = Suite::compile(processor);
    let mut cases = cases::all();
    cases.retain(|case| {
        case.processors.is_empty() || case.processors.iter().any(|one| one == processor)
    });
    let mut surprises = Vec::new();
    let (mut planted, mut named) = (0, 0);
    for case in &cases {
        if let Err(report) = suite.check_right(case) {
            surprises.push(format!("right_{}: {report}", case.name));
        }
        if case.marks.is_empty() {
            continue;
        }
        let outcome = suite.check_faulty(case);
        planted += 1;
        named += usize::from(outcome.is_ok());
        let is_known_miss = MISSES
            .iter()
            .any(|(name, on)| *name == case.name && on.contains(&processor));
        match (outcome, is_known_miss) {
            (Ok(()), false) | (Err(_), true) => {}
            (Ok(()), true) => surprises.push(format!("faulty_{} is no longer missed", case.name)),
            (Err(report), false) => surprises.push(format!("faulty_{}: {report}", case.name)),
        }
    }
    println!(
        "{processor}: {named} of {planted} faults named; {} right kernels",
        cases.len()
    );
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
    assert!(planted >= 70 && 100 * named >= 95 * planted);
}

macro_rules! on_each_processor {
    ($($processor:ident),*) => {$(
        #[test]
        #[ignore = "needs clang 22 and the device libraries"]
        fn $processor() {
            check(stringify!($processor));
        }
    )*};
}

on_each_processor!(gfx90a, gfx942, gfx1030, gfx1100, gfx1201);
