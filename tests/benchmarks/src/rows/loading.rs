//! The runtime's calls that search or read, on a family of 10,000 members beside one of 1,000.

use registry_model::digest::Sha256;
use registry_runtime::{__private as table, Device, Kernel, inspect};
use test_builders::CodeObject;

use crate::Size;
use crate::measure;
use crate::table::{Goal, Line, Unit};

const TARGET: &str = "gfx1100";

/// A family in one code object, of which nothing is loaded yet.
struct Family {
    kernel: &'static Kernel,
    object: &'static [u8],
    symbols: Vec<&'static str>,
}

type Work = fn(&Family, &Device);

pub fn run(size: Size) -> Vec<Line> {
    let [many, few] = size.pick([10_000, 1000], [100, 10]);
    let calls: [(&str, Work); 4] = [
        ("load each member by symbol", load_by_symbol),
        ("load each member by C++ name", load_by_name),
        ("read a global for each member", read_globals),
        ("load_bytes and inspect::kernels", read_the_object),
    ];
    let device = Device::dry_run(TARGET).unwrap();
    let mut lines = Vec::new();
    for (call, work) in calls {
        let side = |members| {
            let family = family(members);
            measure::function(|| work(&family, &device))
        };
        let costs = measure::by_turns(size.rounds(7), || side(many), || side(few));
        lines.push(Line::new(
            format!("{call}, {many} members / {few}"),
            Unit::Seconds,
            costs.map(|cost| cost.wall),
            // The larger family outgrows the processor's caches. A walk through it would give 100.
            Goal::AtMost(20.0),
        ));
    }
    lines
}

fn load_by_symbol(family: &Family, device: &Device) {
    for symbol in &family.symbols {
        let function = family.kernel.select().member(symbol).load(device);
        assert_eq!(function.unwrap().symbol(), *symbol);
    }
}

fn load_by_name(family: &Family, device: &Device) {
    for index in 0..family.symbols.len() {
        let name = format!("scale<{index}>");
        let function = family.kernel.select().member(&name).load(device);
        assert_eq!(function.unwrap().symbol(), symbol(index));
    }
}

fn read_globals(family: &Family, device: &Device) {
    let stream = device.stream().unwrap();
    for symbol in &family.symbols {
        let function = family.kernel.select().member(symbol).load(device).unwrap();
        assert_eq!(function.read_global::<u32>(&stream, "steps").unwrap(), 3);
    }
}

fn read_the_object(family: &Family, device: &Device) {
    let kernels = inspect::kernels(family.object).unwrap();
    assert_eq!(kernels.len(), family.symbols.len());
    let member = family.kernel.select().member(family.symbols[0]);
    member.load_bytes(device, family.object).unwrap();
}

/// Of `void blas::scale<INDEX>()`.
fn symbol(index: usize) -> String {
    format!("_ZN4blas5scaleILi{index}EEEvv")
}

/// The table as `kernel_registry!` would emit it.
fn family(members: usize) -> Family {
    let mut indexes = Vec::from_iter(0..members);
    indexes.sort_by_key(|&index| symbol(index));
    let symbols = Vec::from_iter(indexes.iter().map(|&index| &*symbol(index).leak()));
    let object = CodeObject::new(TARGET)
        .kernels(symbols.iter().map(|it| test_builders::Kernel::new(it)))
        .global("steps", &3u32.to_le_bytes());
    let object = &*object.build().leak();

    let audited = audited(object);
    let entry = |symbol| table::entry(symbol, 0, 0, 1024, None, false, false);
    let code = symbols
        .iter()
        .map(|it| table::code(audited, entry(it), &[]));
    let code = Vec::from_iter(code).leak();
    let names = indexes.iter().zip(&symbols).map(|(index, symbol)| {
        let spellings = ["()", ""].map(|end| &*format!("blas::scale<{index}>{end}").leak());
        table::cpp_name(symbol, spellings)
    });
    // SAFETY: no member has an argument, and only a dry run loads them.
    let kernel = unsafe { table::kernel("scale", "", true, &[], code, &[], &[], &[]) };
    let kernel = table::with_cpp_names(kernel, Vec::from_iter(names).leak());
    Family {
        kernel: Box::leak(Box::new(kernel)),
        object,
        symbols,
    }
}

fn audited(object: &'static [u8]) -> &'static table::AuditedObject {
    let target = (TARGET.parse().unwrap(), TARGET);
    let sha256 = Sha256::of(object);
    let sha256 = (&sha256.0, &*sha256.to_string().leak());
    let (size, bytes) = (object.len() as u64, Some(object));
    // SAFETY: all is true of `object`.
    let audited =
        unsafe { table::object("a.hsaco", target, None, 5, sha256, size, bytes, None, &[]) };
    Box::leak(Box::new(audited))
}
