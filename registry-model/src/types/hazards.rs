//! What the evidence shows to be unfit for a safe launch, whatever the kernel's author promises.

use super::claims::claims_starting_in;
use super::suggest::suggest_one;
use super::{ArgType, CType, Evidence, Scalar, Statement, statements_on};
use crate::claim::Kind;
use crate::contract::view_alignment;
use crate::leaf::{self, Hazard};
use crate::record::{Arg, Kernel};

const BOOL: ArgType = ArgType::Scalar(Scalar::Bool);

/// The ways out where no declaration can keep a `bool` to 0 or 1.
const AVOID_THE_BOOL: &str = "make each such `bool` an `unsigned char` in the kernel and a `u8` in \
    Rust; or remove `unsafe-assume-safe` and `launch`, and declare each slice as a pointer";

const PASS_EACH_BUFFER: &str =
    "give the kernel each buffer as an argument, or remove `unsafe-assume-safe`";

/// How a caller could misuse an argument that is declared with the right size.
#[derive(Debug)]
pub struct Misuse {
    /// What the kernel takes, and why that is dangerous.
    pub cause: String,
    /// What to do about it.
    pub fix: String,
}

/// How safe code could misuse the argument at `index`, if it could.
pub fn find_misuse(kernel: &Kernel, index: usize) -> Option<Misuse> {
    let (args, evidence) = (&kernel.args, &kernel.evidence);
    let arg = &args[index];
    let declared = arg.ty.as_ref()?;
    if arg.pointer && matches!(declared, ArgType::Scalar(_) | ArgType::Array(..)) {
        return Some(Misuse {
            cause: "a pointer in the kernel, so any number would become an address".into(),
            fix: "declare a slice, as in `&[f32; n]`".into(),
        });
    }
    let aligned_to = kernel.required_alignment(&arg.name);
    let in_contents = |statement| Contents::of(arg, declared, statement).misuse(aligned_to);
    address_in_the_code(arg, declared, evidence)
        .or_else(|| hidden_address(index, evidence))
        .or_else(|| {
            statements_on(args, index, evidence)
                .into_iter()
                .find_map(in_contents)
        })
}

/// The machine code may take for an address what the metadata calls a value.
fn address_in_the_code(arg: &Arg, declared: &ArgType, evidence: &[Evidence]) -> Option<Misuse> {
    let claims = claims_starting_in(arg, evidence);
    let address = claims
        .into_iter()
        .find(|claim| matches!(claim.kind, Kind::Pointer { .. }))?;
    (!declared.is_pointer()).then(|| Misuse {
        cause: format!(
            "an address that has no length, by its machine code: `{}`",
            address.proof
        ),
        fix: "declare each buffer as a slice of its own, or remove `unsafe-assume-safe`".into(),
    })
}

/// A pointer may lie in a part that the evidence has no fields for, such as a union.
fn hidden_address(index: usize, evidence: &[Evidence]) -> Option<Misuse> {
    let mut caveats = evidence.iter().filter_map(|it| it.caveat_on(index));
    let caveat = caveats.find(|caveat| caveat.hides_pointer)?;
    Some(Misuse {
        cause: format!(
            "{} by its DWARF, which holds a pointer that has no length",
            caveat.part
        ),
        fix: PASS_EACH_BUFFER.into(),
    })
}

/// The bytes that the caller chooses: a slice's elements, or any other argument itself.
struct Contents<'a> {
    arg: &'a Arg,
    /// The declared type of the whole argument.
    declared: &'a ArgType,
    statement: Statement<'a>,
    /// The declared element, if both sides take the argument for a pointer.
    element: Option<&'a ArgType>,
    /// What the kernel takes those bytes for.
    c_type: &'a CType,
}

impl<'a> Contents<'a> {
    fn of(arg: &'a Arg, declared: &'a ArgType, statement: Statement<'a>) -> Self {
        let (element, c_type) = match (declared, statement.as_pointer()) {
            (ArgType::Pointer { pointee, .. }, Some((_, c_pointee))) => {
                (Some(&**pointee), c_pointee)
            }
            _ => (None, statement.ty),
        };
        Self {
            arg,
            declared,
            statement,
            element,
            c_type,
        }
    }

    /// `aligned_to` is what each launch requires of the argument's address.
    fn misuse(&self, aligned_to: u32) -> Option<Misuse> {
        self.chosen_address()
            .or_else(|| self.spoilt_bools())
            .or_else(|| self.misalignment(aligned_to))
            .or_else(|| self.chosen_bool())
    }

    fn chosen_address(&self) -> Option<Misuse> {
        self.holds(Hazard::Address).then(|| Misuse {
            cause: self.cause("which holds a pointer that has no length"),
            fix: PASS_EACH_BUFFER.into(),
        })
    }

    fn misalignment(&self, aligned_to: u32) -> Option<Misuse> {
        let align = alignment(self.c_type, self.statement.evidence);
        // rustc holds a type of the user's to the size of the kernel's.
        let element_size = self.element?.size().unwrap_or(align.into());
        (view_alignment(element_size).max(aligned_to.into()) < align.into()).then(|| Misuse {
            cause: self.cause(&format!("so a view might not be aligned to {align}")),
            fix: format!(
                "declare whole elements, as in `&[[f32; 4]; n]` for `const float4 *`; or add \
                 `aligned({}, {align})` to `requires`",
                self.arg.name
            ),
        })
    }

    /// A type that the manifest names is never `bool` here, as a safe launch needs it to be `Pod`.
    fn chosen_bool(&self) -> Option<Misuse> {
        let rust = self.element.unwrap_or(self.declared);
        if !self.holds(Hazard::Bool) || *rust.without_arrays() == BOOL {
            return None;
        }
        let fix = match self.declared_as_bools() {
            Some(better) => format!("write `{}: {better}`", self.arg.name),
            None => AVOID_THE_BOOL.to_owned(),
        };
        Some(Misuse {
            cause: self.cause("so safe code could fill a `bool` with a byte other than 0 or 1"),
            fix,
        })
    }

    /// A kernel that leaves other bytes in a buffer of `bool`s would hand them to the next kernel.
    fn spoilt_bools(&self) -> Option<Misuse> {
        let ArgType::Pointer { mutable, .. } = self.declared else {
            return None;
        };
        let may_write = *mutable || self.statement.may_write();
        let is_unknown = matches!(self.c_type, CType::Void | CType::Unknown);
        if *self.element? != BOOL || !may_write || is_unknown || self.holds_only_bools() {
            return None;
        }
        let fix = match suggest_one(self.arg, &[self.statement]) {
            _ if self.holds(Hazard::Bool) => AVOID_THE_BOOL.to_owned(),
            ArgType::Pointer { pointee, .. } if pointee.size().is_some() => {
                format!("write `{}: {}`", self.arg.name, self.slice_of(*pointee, 1))
            }
            _ => "declare the elements with the type that the kernel gives them".to_owned(),
        };
        Some(Misuse {
            cause: self.cause("so the kernel could leave a byte other than 0 or 1 in a `bool`"),
            fix,
        })
    }

    /// The declaration that covers the same bytes with `bool`s, if the kernel's type allows one.
    fn declared_as_bools(&self) -> Option<ArgType> {
        if !self.holds_only_bools() {
            return None;
        }
        let c_size = self.statement.evidence.size_of(self.c_type)?;
        match (self.element, c_size) {
            (Some(element), 1) => Some(self.slice_of(BOOL, element.size().unwrap_or(1))),
            (Some(_), _) => None,
            (None, 1) => Some(BOOL),
            (None, _) => Some(ArgType::Array(Box::new(BOOL), c_size)),
        }
    }

    /// The declared slice with another element, and `times` as many of them.
    fn slice_of(&self, element: ArgType, times: u64) -> ArgType {
        let mut slice = self.declared.clone();
        if let ArgType::Pointer {
            pointee,
            length: Some(length),
            ..
        } = &mut slice
        {
            **pointee = element;
            if times > 1 {
                length.elements = length.elements.clone().times(times);
            }
        }
        slice
    }

    /// The hazard, if any, of each leaf of the C type.
    fn hazards(&self) -> Vec<Option<Hazard>> {
        let evidence = self.statement.evidence;
        let mut hazards = Vec::new();
        for ty in evidence.leaves(self.c_type) {
            hazards.push(evidence.leaf(ty).and_then(|it| leaf::hazard(it.class)));
        }
        hazards
    }

    fn holds(&self, hazard: Hazard) -> bool {
        self.hazards().contains(&Some(hazard))
    }

    fn holds_only_bools(&self) -> bool {
        let hazards = self.hazards();
        !hazards.is_empty() && hazards.iter().all(|it| *it == Some(Hazard::Bool))
    }

    fn cause(&self, danger: &str) -> String {
        let Statement { ty, evidence } = self.statement;
        format!("`{ty}` by {}, {danger}", evidence.source.witness())
    }
}

/// The most that `ty` may need. An array could be a vector, which is aligned to its size.
fn alignment(ty: &CType, evidence: &Evidence) -> u32 {
    match (ty, evidence.size_of(ty)) {
        (CType::Named(name), _) if evidence.structs.contains_key(name) => {
            evidence.structs[name].align.max(1)
        }
        (_, Some(size @ 1..)) => 1 << size.trailing_zeros(),
        _ => 1,
    }
}
