//! The compile-time check of one argument whose type is the user's.

use super::claims::{self, Use};
use super::compare;
use super::report::Part::{At, Bytes, Text, Type};
use super::report::{Place, Report};
use super::shape::{Kind, Shape};
use registry_model::finding::Code;

/// All that the audit knows of one argument.
#[derive(Debug)]
pub struct Check {
    /// The first line of the error, which names the kernel.
    pub title: &'static str,
    /// The argument's name.
    pub name: &'static str,
    /// Its size in the kernel.
    pub size: usize,
    /// Whether the metadata calls it a pointer.
    pub pointer: bool,
    /// Whether it may be an empty struct, which has one byte in C++ and none in Rust.
    pub may_be_empty: bool,
    /// Whether it is passed by value to a safe launch.
    pub safe: bool,
    /// Whether it is a slice of a safe launch.
    pub slice: bool,
    /// Whether it points to a type of the user's that says nothing, where the kernel's says more.
    pub hides_pointee: bool,
    /// The finding codes that the manifest waives.
    pub allow: &'static [&'static str],
    /// Each distinct C type that the evidence gives it.
    pub expected: &'static [Expected],
    /// What the machine code does with its bytes, where no C type says.
    pub uses: &'static [Use],
}

/// What one source says of an argument.
#[derive(Debug)]
pub struct Expected {
    /// Its C type.
    pub shape: &'static Shape,
    /// A line that quotes that type and names the source.
    pub origin: &'static str,
    /// The name under which the macro could generate its struct, or nothing.
    pub generated_as: &'static str,
}

/// The outcome of a [`Check`].
pub struct Outcome(Report);

impl Check {
    /// Compares the declared type, and what any `DevicePtr` that it is points to.
    pub const fn run(&self, rust: &'static Shape, pointee: &'static Shape) -> Outcome {
        let mut report = Report::new(self.allow);
        report.write(&[Text(self.title)]);
        if rust.size == 0 && self.may_be_empty {
            return Outcome(report);
        }
        let at = Place::argument(self.name);
        let fits = self.check_layout(rust, &at, &mut report);
        let mut expected = self.expected;
        while let [
            Expected {
                shape: c,
                origin,
                generated_as,
            },
            rest @ ..,
        ] = expected
        {
            if fits {
                compare::values(rust.with(pointee), c, &at, &mut report);
                if self.hides_pointee && report.findings == 0 {
                    compare::unchecked_pointee(&at, &mut report);
                }
            } else {
                compare::explain_size(rust, c, &at, &mut report);
            }
            if report.findings > 0 {
                report.write(&[Text("\n  "), Text(origin)]);
                report.write_subject();
                if !generated_as.is_empty() {
                    let hint = Text("\n  to have the type generated instead, add `structs = [\"");
                    report.write(&[hint, Text(generated_as), Text("\"]` to the manifest")]);
                }
                break;
            }
            expected = rest;
        }
        let mut uses = if fits { self.uses } else { &[] };
        while let [used, rest @ ..] = uses {
            claims::compare(rust, used.offset, used, &at, &mut report);
            uses = rest;
        }
        Outcome(report)
    }

    /// What needs no evidence. None of it can be waived: packing and safety rest on it.
    const fn check_layout(
        &self,
        rust: &'static Shape,
        at: &Place<'_>,
        report: &mut Report,
    ) -> bool {
        let it = At(at);
        let ty = Type(rust);
        let data = match rust.kind {
            Kind::Pointer(element) if self.slice => element,
            _ => rust,
        };
        if self.pointer && !matches!(rust.innermost().kind, Kind::Pointer(_)) {
            let fix =
                Text(", but the kernel takes a pointer: declare it as `*const T` or `*mut T`");
            report.insist(Code::ArgKind, &[it, Text(" is the value "), ty, fix]);
        } else if !self.pointer && matches!(rust.kind, Kind::Pointer(_)) {
            report.insist(
                Code::ArgKind,
                &[it, Text(" is a pointer, but the kernel takes a value")],
            );
        } else if rust.size != self.size {
            let has = Bytes(rust.size);
            let takes = Bytes(self.size);
            let parts = [
                ty,
                Text(" is "),
                has,
                Text(" in Rust, but the kernel takes "),
                takes,
            ];
            report.insist(Code::ArgSize, &parts);
        } else if (self.safe || self.slice) && data.holds_pointer() {
            let why = Text(" holds a device pointer, but a safe launch needs a length for each");
            report.insist(Code::SafeLaunch, &[Type(data), why]);
        } else if self.slice && data.size == 0 {
            let why = Text(" has elements of no size, so its length says nothing of its memory");
            report.insist(Code::SafeLaunch, &[it, why]);
        } else if self.slice && self.splits_a_vector(data) {
            let why =
                Text(" has only parts of the kernel's elements, so a view might be misaligned");
            report.insist(Code::SafeLaunch, &[it, why]);
        }
        report.findings == 0
    }

    /// Whether the kernel points to a vector, and a view of `element` could start inside one.
    const fn splits_a_vector(&self, element: &Shape) -> bool {
        let mut expected = self.expected;
        while let [Expected { shape, .. }, rest @ ..] = expected {
            if let Kind::Pointer(Shape {
                kind: Kind::Array(..),
                size,
                ..
            }) = shape.kind
                && *size > 0
                && element.size.trailing_zeros() < size.trailing_zeros()
            {
                return true;
            }
            expected = rest;
        }
        false
    }
}

/// How `rust` differs from the type `c` of the global `name`, by the rules for arguments. A program
/// names a global only when it runs, so this is no constant.
pub(crate) fn mismatch_with_global(
    name: &str,
    rust: &'static Shape,
    c: &'static Shape,
    allow: &'static [&'static str],
) -> Option<String> {
    let mut report = Report::new(allow);
    let at = Place::global(name);
    compare::values(rust.with(Shape::UNKNOWN), c, &at, &mut report);
    report.write_subject();
    (report.findings > 0).then(|| report.text().to_owned())
}

impl Outcome {
    /// The error, if there is one.
    pub const fn error(&self) -> Option<&str> {
        if self.0.findings > 0 {
            Some(self.0.text())
        } else {
            None
        }
    }

    /// Fails the build with the error, if there is one.
    #[track_caller]
    pub const fn assert(&self) {
        if let Some(error) = self.error() {
            panic!("{}", error);
        }
    }
}

/// A type that a safe launch can take by value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is passed by value to a safe launch, so it must be `bytemuck::Pod`",
    label = "not `Pod`",
    note = "`unsafe-assume-safe` is a promise about all values, so every bit pattern must be one",
    note = "derive `Pod` and `Zeroable`, with any padding written out as fields"
)]
pub trait SafeValue {}

#[diagnostic::do_not_recommend]
impl<T: bytemuck::Pod> SafeValue for T {}

/// Compiles only if a safe launch can take `T` by value.
pub const fn assert_safe_value<T: SafeValue>() {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::KernelArg;

    #[test]
    fn a_safe_slice_must_hold_whole_vectors() {
        const LANES: &Shape = &Shape::pointer(f32::SHAPE);
        const VECTORS: &Shape = &Shape::pointer(<[f32; 4]>::SHAPE);
        let check = |slice, rust| {
            let check = Check {
                title: "",
                name: "x",
                size: 8,
                pointer: true,
                may_be_empty: false,
                safe: false,
                slice,
                hides_pointee: false,
                allow: &[],
                uses: &[],
                expected: &[Expected {
                    shape: VECTORS,
                    origin: "",
                    generated_as: "",
                }],
            };
            check.run(rust, Shape::UNKNOWN).error().map(String::from)
        };
        assert!(check(true, LANES).unwrap().contains("might be misaligned"));
        assert_eq!((check(true, VECTORS), check(false, LANES)), (None, None));
    }
}
