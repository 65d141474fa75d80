//! What the instructions show about the parameters that reach them. Uses that conflict yield no claim.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::claim::{Claim, Kind, Position, Proof, UsedBytes};
use registry_model::layout::Place;

use super::Followed;
use super::body::{Body, Instruction};
use super::fates::{self, AllFates, Fates};
use super::opcode::{Class, Operation, Space};
use super::values::{Field, Value, Values};
use crate::ptx::{Param, Type};

/// The constants that pick floats apart are zero, negative, or larger than this.
const LARGEST_COUNT: i64 = 0xffff;

/// The bytes of the widest type, `.b128`.
const LONGEST_FIELD: u32 = 16;

/// `lines` has the line of each of the `params`.
pub fn conclude(body: &Body<'_>, params: &[Param], lines: &[u32]) -> Followed {
    let values = Values::of(body, params);
    let mut evidence = Evidence {
        params,
        fates: AllFates::of(body, &values),
        values,
        kinds: BTreeMap::new(),
        used: BTreeMap::new(),
        fates_of_bytes: BTreeMap::new(),
        blurred: BTreeSet::new(),
    };
    for instruction in &body.instructions {
        evidence.observe_kinds(instruction);
        evidence.observe_sources(instruction);
        evidence.observe_loads(instruction);
    }
    for (index, &line) in lines.iter().enumerate() {
        evidence.observe_declaration(index, line);
    }
    evidence.into_followed()
}

/// An instruction or a declaration that shows something.
#[derive(Clone, Copy)]
struct Site<'a> {
    line: u32,
    text: &'a str,
}

impl<'a> Site<'a> {
    fn of(instruction: &Instruction<'a>) -> Self {
        Self {
            line: instruction.line,
            text: instruction.text,
        }
    }

    fn proof(self) -> Proof {
        Proof {
            at: Position::Line(self.line),
            text: self.text.to_owned(),
        }
    }
}

/// All that has been seen, each with the first site that shows it. It may conflict.
struct Evidence<'a> {
    params: &'a [Param],
    values: Values<'a>,
    fates: AllFates,
    kinds: BTreeMap<(Place, Kind), (Field, Site<'a>)>,
    used: BTreeMap<Place, Site<'a>>,
    /// What may become of each byte of the parameters, where it is last seen as itself.
    fates_of_bytes: BTreeMap<u32, Fates>,
    /// The parameters that may yield a written pointer from a place that is not known.
    blurred: BTreeSet<usize>,
}

impl<'a> Evidence<'a> {
    /// An index that is tested may never be 0 where it is used, as in `if (z > 0) a[z - 1]`.
    fn is_sure(&self, field: Field) -> bool {
        let index = field.index;
        index.is_none_or(|index| !self.fates.of_name(index.register).has(Fates::TESTED))
    }

    fn note_kind(&mut self, field: Field, kind: Kind, instruction: &'a Instruction<'a>) {
        if self.is_sure(field) {
            let shown = self.kinds.entry((field.place, kind));
            let &mut (_, first) = shown.or_insert((field, Site::of(instruction)));
            // Unoptimised code converts every pointer, used or not.
            if instruction.opcode.operation != Operation::ConvertAddress {
                self.used.insert(field.place, first);
            }
        }
    }

    fn note_fates(&mut self, field: Field, mut fates: Fates, instruction: &'a Instruction<'a>) {
        // Compilers fill a word with whatever lies beside a short field, and copy padding in pieces.
        let may_be_padding = field.place.size < 4
            && self.params[field.param].ty == Type::Aggregate
            && matches!(
                instruction.opcode.operation,
                Operation::ShiftLeft | Operation::Mix | Operation::Move | Operation::Store
            );
        if fates.has(Fates::MATTERS) && self.is_sure(field) && !may_be_padding {
            self.used
                .entry(field.place)
                .or_insert(Site::of(instruction));
        }
        if field.index.is_some() && fates.has(Fates::WRITTEN_THROUGH) {
            self.blurred.insert(field.param);
        }
        // What is narrower than an address is only added to one.
        if field.place.size < 8 {
            fates = fates.without(Fates::ADDRESS);
        }
        for byte in field.place.offset..field.place.end() {
            let known = self.fates_of_bytes.entry(byte).or_default();
            *known = *known | fates;
        }
    }

    fn observe_kinds(&mut self, instruction: &'a Instruction<'a>) {
        let opcode = instruction.opcode;
        let written = matches!(opcode.operation, Operation::Store | Operation::Atomic);
        let takes_a_pointer = match opcode.operation {
            Operation::Load | Operation::Store | Operation::Atomic => opcode.space.may_be_global(),
            Operation::ConvertAddress => opcode.space == Space::Global,
            _ => false,
        };
        if takes_a_pointer && let Some(field) = self.values.source(instruction, 0).base() {
            self.note_kind(field, Kind::Pointer { written }, instruction);
        }
        for position in 0..3 {
            if let Value::Copy(copied) = self.values.source(instruction, position)
                && let Some(field) = copied.part(0, opcode.source.size)
                && let Some(kind) = self.number_kind(instruction, position, field)
            {
                self.note_kind(field, kind, instruction);
            }
        }
    }

    /// What kind of number the instruction shows its source at `position` to be.
    fn number_kind(
        &self,
        instruction: &Instruction<'_>,
        position: usize,
        field: Field,
    ) -> Option<Kind> {
        let opcode = instruction.opcode;
        let Class::Float(kind) = opcode.source.class else {
            let is_integer = self.shows_integer(instruction, position, field);
            return is_integer.then_some(Kind::Integer);
        };
        // Compilers move and store any bits as floats.
        let computes = match opcode.operation {
            Operation::FloatMath | Operation::Match | Operation::Compare => true,
            Operation::Convert => position == 0,
            _ => false,
        };
        kind.filter(|_| computes && field.place.size == opcode.source.size)
    }

    /// Code also adds to the bits of floats, masks, shifts and converts them, and tests them
    /// against constants, so an operation on integers is not enough.
    fn shows_integer(&self, instruction: &Instruction<'_>, position: usize, field: Field) -> bool {
        let opcode = instruction.opcode;
        let param = self.params[field.param];
        let size = field.place.size;
        let is_whole_param = param.place() == field.place;
        if position > 1 || matches!(param.ty, Type::Float | Type::Pointer) {
            return false;
        }
        if size < 4 && !is_whole_param {
            return false;
        }
        let other = self.values.source(instruction, 1 - position);
        let is_signed = opcode.source.class == Class::Signed;
        match (opcode.operation, other) {
            (Operation::Multiply | Operation::MultiplyAdd | Operation::Divide, _) => true,
            (Operation::Resize, _) => is_signed && opcode.result.size > opcode.source.size,
            (Operation::ShiftLeft, Value::Constant(bits)) => (2..8).contains(&bits),
            (Operation::Match | Operation::Compare, Value::Constant(bound)) => {
                size < 8 && (1..=LARGEST_COUNT).contains(&bound)
            }
            // Pointers are compared too, but only with each other, and without a sign.
            (Operation::Compare, _) => size < 8 || is_signed || other.is_number(),
            (Operation::Add | Operation::Subtract | Operation::Extreme, _) => {
                size == 4 && self.fates.of_results(instruction).has(Fates::INDEXES)
            }
            _ => false,
        }
    }

    /// Notes where a copy stops being one, and where the address of a parameter is lost.
    fn observe_sources(&mut self, instruction: &'a Instruction<'a>) {
        let of_results = self.fates.of_results(instruction);
        let results = instruction.results();
        let values = Vec::from_iter(results.iter().map(|&name| self.values.of_name(name)));
        let all = |is: fn(&Value) -> bool| !values.is_empty() && values.iter().all(is);
        let is_a_load = instruction.opcode.operation == Operation::Load;
        let stays_a_copy = !is_a_load && all(|it| matches!(it, Value::Copy(_)));
        let stays_an_address = all(|it| matches!(it, Value::InParam { .. }));
        let is_a_known_load = is_a_load
            && (0..results.len()).all(|position| {
                matches!(self.values.result(instruction, position), Value::Copy(_))
            });
        for (position, source) in instruction.sources().iter().enumerate() {
            let fates = fates::of_source(instruction, position, of_results, &self.values);
            for &name in source.names() {
                match self.values.of_name(name) {
                    Value::Copy(field) if !stays_a_copy => {
                        self.note_fates(field, fates, instruction);
                    }
                    Value::InParam { param, .. } if !stays_an_address && !is_a_known_load => {
                        self.blurred.insert(param);
                    }
                    _ => {}
                }
            }
        }
    }

    /// A load may go straight into a register that holds other values too.
    fn observe_loads(&mut self, instruction: &'a Instruction<'a>) {
        if instruction.opcode.operation != Operation::Load {
            return;
        }
        for (position, &name) in instruction.results().iter().enumerate() {
            if let loaded @ Value::Copy(field) = self.values.result(instruction, position)
                && self.values.of_name(name) != loaded
            {
                self.note_fates(field, self.fates.of_name(name), instruction);
            }
        }
    }

    /// A parameter that is declared as a pointer is one, even if the kernel never uses it.
    fn observe_declaration(&mut self, index: usize, line: u32) {
        let param = self.params[index];
        if param.ty == Type::Pointer && param.size == 8 {
            let field = Field {
                param: index,
                place: param.place(),
                index: None,
            };
            let site = Site { line, text: ".ptr" };
            let key = (field.place, Kind::Pointer { written: false });
            self.kinds.entry(key).or_insert((field, site));
        }
    }

    fn fates_of(&self, place: Place) -> Fates {
        let bytes = self.fates_of_bytes.range(place.offset..place.end());
        bytes.fold(Fates::default(), |all, (_, &fates)| all | fates)
    }

    /// BLAS takes one slot for a pointer on one path, and for a float on another.
    fn is_contradicted(&self, place: Place, kind: Kind) -> bool {
        let against = match kind {
            Kind::Pointer { .. } => Fates::FLOAT,
            Kind::Integer => Fates::FLOAT | Fates::ADDRESS,
            Kind::F16 | Kind::F32 | Kind::F64 => Fates::FACTOR | Fates::ADDRESS,
        };
        let from = Place {
            offset: place.offset.saturating_sub(LONGEST_FIELD),
            size: 0,
        };
        let nearby = self
            .kinds
            .range((from, Kind::Integer)..)
            .map(|(key, _)| key);
        let mut others = nearby.take_while(|(other, _)| other.offset < place.end());
        self.fates_of(place).has(against)
            || others.any(|&(other, other_kind)| match (kind, other_kind) {
                _ if !other.overlaps(place) => false,
                // An address is a number too, but a number is not dereferenced.
                (Kind::Pointer { .. } | Kind::Integer, Kind::Integer) => false,
                (Kind::Pointer { .. }, Kind::Pointer { .. }) => other != place,
                _ => kind != other_kind || other != place,
            })
    }

    fn into_followed(self) -> Followed {
        let mut followed = Followed::default();
        let uses = &mut followed.uses;
        // At one offset the longest comes first, and a write before a read.
        let mut candidates = Vec::from_iter(self.kinds.iter().rev());
        candidates.sort_by_key(|((place, _), _)| place.offset);
        for (&(place, kind), &(field, site)) in candidates {
            let last = uses.claims.last();
            if last.is_some_and(|it| it.place().overlaps(place))
                || self.is_contradicted(place, kind)
            {
                continue;
            }
            uses.claims.push(Claim {
                offset: place.offset,
                size: place.size,
                kind,
                proof: site.proof(),
            });
            if let Some(index) = field.index {
                followed.strides.insert(place.offset, index.stride);
            }
            let may_be_written = self.blurred.contains(&field.param)
                || self.fates_of(place).has(Fates::WRITTEN_THROUGH);
            if kind == (Kind::Pointer { written: false }) && !may_be_written {
                uses.read_only.push(place.offset);
            }
        }
        for (&place, site) in &self.used {
            uses.used.push(UsedBytes {
                offset: place.offset,
                size: place.size,
                proof: site.proof(),
            });
        }
        followed
    }
}
