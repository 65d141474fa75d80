//! The text of a failed check, built while the compiler evaluates a constant.

use registry_model::finding::Code;
use registry_model::leaf::Position;

use super::query::same_text;
use super::shape::{Kind, Shape};

const CAPACITY: usize = 4096;
/// One misplaced field moves all that follow it; the first few tell the story.
const MAX_FINDINGS: usize = 6;
/// More fields than this would bury the findings.
const MAX_FIELDS: usize = 24;

/// Where a value lies within an argument, as in `params.lights[i].colour`.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    parent: Option<&'a Place<'a>>,
    /// How many places lie around it.
    depth: usize,
    /// Empty for an element of an array or a buffer.
    name: &'a str,
    pub position: Position,
    /// The code of a finding on the type here.
    pub code: Code,
    /// The Rust and C structs whose field this is.
    owners: Option<[&'static Shape; 2]>,
}

/// A part of a sentence.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Text(&'a str),
    Number(i128),
    Bytes(usize),
    At(&'a Place<'a>),
    Type(&'a Shape),
}

/// The findings on one argument.
pub struct Report {
    bytes: [u8; CAPACITY],
    length: usize,
    allow: &'static [&'static str],
    pub findings: usize,
    /// The C struct that the first finding on a field is about.
    pub subject: Option<&'static Shape>,
}

impl<'a> Place<'a> {
    pub const fn argument(name: &'a str) -> Self {
        Self {
            parent: None,
            depth: 0,
            name,
            position: Position::Argument,
            code: Code::ArgType,
            owners: None,
        }
    }

    /// A global lies in memory, as the elements of a buffer do.
    pub const fn global(name: &'a str) -> Self {
        Self {
            position: Position::Inside,
            ..Self::argument(name)
        }
    }

    pub const fn field(&'a self, name: &'a str, rust: &'static Shape, c: &'static Shape) -> Self {
        Self {
            parent: Some(self),
            depth: self.depth + 1,
            name,
            position: Position::Inside,
            code: Code::FieldType,
            owners: Some([rust, c]),
        }
    }

    pub const fn element(&'a self) -> Self {
        Self {
            parent: Some(self),
            depth: self.depth + 1,
            name: "",
            position: Position::Inside,
            code: self.code,
            owners: None,
        }
    }

    pub const fn pointee(&'a self) -> Self {
        Self {
            code: Code::PointeeType,
            ..self.element()
        }
    }

    /// Whether these two structs are already being compared further out.
    pub const fn is_within(&self, rust: &Shape, c: &Shape) -> bool {
        let mut next = Some(self);
        while let Some(place) = next {
            if let Some([rust_owner, c_owner]) = place.owners
                && same_text(c_owner.name, c.name)
                && same_text(rust_owner.name, rust.name)
            {
                return true;
            }
            next = place.parent;
        }
        false
    }

    /// The place around this one that has this `depth`.
    const fn at_depth(&self, depth: usize) -> &Self {
        let mut place = self;
        while let Some(parent) = place.parent
            && place.depth > depth
        {
            place = parent;
        }
        place
    }
}

impl Report {
    pub const fn new(allow: &'static [&'static str]) -> Self {
        Self {
            bytes: [0; CAPACITY],
            length: 0,
            allow,
            findings: 0,
            subject: None,
        }
    }

    pub const fn allows(&self, code: Code) -> bool {
        let mut rest = self.allow;
        while let [allowed, others @ ..] = rest {
            if same_text(allowed, code.as_str()) {
                return true;
            }
            rest = others;
        }
        false
    }

    /// Adds a finding, unless the manifest waives its code.
    pub const fn add(&mut self, code: Code, parts: &[Part<'_>]) {
        if !self.allows(code) {
            self.insist(code, parts);
        }
    }

    /// Adds a finding that cannot be waived.
    pub const fn insist(&mut self, code: Code, parts: &[Part<'_>]) {
        self.findings += 1;
        if self.findings <= MAX_FINDINGS {
            self.write(&[
                Part::Text("\n  ["),
                Part::Text(code.as_str()),
                Part::Text("] "),
            ]);
            self.write(parts);
        } else if self.findings == MAX_FINDINGS + 1 {
            self.push("\n  and more");
        }
    }

    pub const fn write(&mut self, mut parts: &[Part<'_>]) {
        while let [part, rest @ ..] = parts {
            match *part {
                Part::Text(text) => self.push(text),
                Part::Number(number) => self.push_number(number),
                Part::Bytes(count) => {
                    self.push_number(count as i128);
                    self.push(if count == 1 { " byte" } else { " bytes" });
                }
                Part::At(place) => {
                    self.push("`");
                    self.push_place(place);
                    self.push("`");
                }
                Part::Type(shape) if shape.is_foreign() => self.push("a type"),
                Part::Type(shape) => {
                    self.push("`");
                    self.push_type(shape);
                    self.push("`");
                }
            }
            parts = rest;
        }
    }

    /// Lists the fields of the struct that the findings are about, if they are about one.
    pub const fn write_subject(&mut self) {
        let Some(subject) = self.subject else { return };
        let size = Part::Bytes(subject.size);
        let align = Part::Number(subject.align as i128);
        self.write(&[
            Part::Text("\n  its "),
            Part::Type(subject),
            Part::Text(" is "),
            size,
        ]);
        self.write(&[Part::Text(", aligned to "), align, Part::Text(":")]);
        let fields = subject.fields();
        let mut index = 0;
        while index < fields.len() && index < MAX_FIELDS {
            let field = &fields[index];
            self.write(&[
                Part::Text("\n    at "),
                Part::Number(field.offset as i128),
                Part::Text(", "),
            ]);
            self.write(&[
                Part::Text(field.name),
                Part::Text(if field.name.is_empty() { "" } else { ": " }),
            ]);
            self.push_type(field.shape);
            index += 1;
        }
        if index < fields.len() {
            self.push("\n    and more");
        }
    }

    pub const fn text(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }

    const fn push_place(&mut self, place: &Place<'_>) {
        let mut innermost_struct = None;
        let mut depth = 0;
        while depth <= place.depth {
            let step = place.at_depth(depth);
            if depth > 0 {
                self.push(if step.name.is_empty() { "[i]" } else { "." });
            }
            self.push(step.name);
            if let Some([_, c]) = step.owners {
                innermost_struct = Some(c);
            }
            depth += 1;
        }
        if self.subject.is_none() {
            self.subject = innermost_struct;
        }
    }

    const fn push_type(&mut self, shape: &Shape) {
        match shape.kind {
            Kind::Array(element, length) => {
                self.push("[");
                self.push_type(element);
                self.write(&[
                    Part::Text("; "),
                    Part::Number(length as i128),
                    Part::Text("]"),
                ]);
            }

            Kind::Pointer(pointee) => {
                self.push("DevicePtr<");
                self.push_type(pointee);
                self.push(">");
            }
            _ if shape.is_foreign() => self.push("_"),
            _ => self.push(shape.name),
        }
    }

    const fn push_number(&mut self, number: i128) {
        if number / 10 != 0 {
            self.push_number(number / 10);
        } else if number < 0 {
            self.push("-");
        }
        self.push(
            ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
                [(number % 10).unsigned_abs() as usize],
        );
    }

    /// Text that does not fit is left out whole, so what is kept stays UTF-8.
    const fn push(&mut self, text: &str) {
        if text.len() <= CAPACITY - self.length {
            let free = self.bytes.split_at_mut(self.length).1;
            free.split_at_mut(text.len())
                .0
                .copy_from_slice(text.as_bytes());
            self.length += text.len();
        }
    }
}
