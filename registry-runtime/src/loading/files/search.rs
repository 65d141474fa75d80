//! Weighs the code objects that a folder or some bytes hold.

use std::cell::LazyCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use registry_formats::code_object::CodeObject;
use registry_formats::container::{Kind, describe_other, for_each_object, is_host, leading_kind};
use registry_model::code::{BorrowedEntry, Object};
use registry_model::digest::Sha256;
use registry_model::target::TargetId;

use super::{label, signature};
use crate::backend::Image;
use crate::base::{Error, ErrorKind, Rejection, Result};
use crate::loading::{Choice, Destination, LoadedFunction, Processor};
use crate::table::Code;

/// A search for one kernel's code, which is shown one file after another.
pub(super) struct Search<'a> {
    choice: Choice<'a>,
    processor: &'static Processor,
    /// What the lock pins for the chosen member.
    audited: &'static [Code],
    accepted: Vec<Candidate>,
    rejections: Vec<Rejection>,
    /// Why the last file that could not be read could not.
    read_error: Option<Error>,
}

/// The code that a search loaded, and why it passed over the rest.
pub(crate) struct Winner {
    pub function: &'static LoadedFunction,
    pub path: PathBuf,
    pub pinned: bool,
    pub rejections: Vec<Rejection>,
}

/// A code object that may be loaded.
struct Candidate {
    path: PathBuf,
    target: TargetId,
    origin: Origin,
    bytes: Vec<u8>,
}

enum Origin {
    Pinned(&'static Code),
    Newer {
        symbol: &'static str,
        sha256: Sha256,
    },
}

impl<'a> Search<'a> {
    pub fn new(choice: Choice<'a>, processor: &'static Processor) -> Result<Self> {
        Ok(Self {
            choice,
            processor,
            audited: choice.member_code()?,
            accepted: Vec::new(),
            rejections: Vec::new(),
            read_error: None,
        })
    }

    fn destination(&self) -> Destination {
        Destination::Device(self.processor)
    }

    fn check(&self, code: &Code) -> Result<(), String> {
        self.choice.check(code, self.destination())
    }

    /// The audited code that is of the chosen variant, and runs on the device.
    pub fn suitable_code(&self) -> Vec<&'static Code> {
        let mut suitable = Vec::from_iter(self.audited);
        suitable.retain(|code| self.check(code).is_ok());
        suitable
    }

    /// Whether no other file can hold anything better than what has been accepted.
    pub fn has_best_possible(&self) -> bool {
        if self.choice.allows_newer {
            return false;
        }
        // The accepted targets come first, so they win unless an audited one is better.
        let mut targets: Vec<_> = self.accepted.iter().map(|it| it.target).collect();
        for code in self.suitable_code() {
            targets.push(code.object.facts.target);
        }
        let best = self
            .destination()
            .best(0..targets.len(), |&index| targets[index]);
        best.is_some_and(|index| index < self.accepted.len())
    }

    fn reject(&mut self, candidate: impl Display, reason: impl Display) {
        self.rejections.push(Rejection::new(candidate, reason));
    }

    pub fn reject_unreadable(
        &mut self,
        path: &Path,
        error: impl std::error::Error + Send + Sync + 'static,
    ) {
        self.reject(label(path), &error);
        self.read_error = Some(Error::from_source(ErrorKind::InvalidFile, error));
    }

    /// Whether a file of `size` bytes that starts with `opening` may hold the code. If not, it is
    /// rejected.
    pub fn consider_opening(&mut self, path: &Path, opening: &[u8], size: u64) -> bool {
        let has_pinned_size = self.audited.iter().any(|it| it.object.facts.size == size);
        let reason = match leading_kind(opening) {
            Some(Kind::OBJECT) if !has_pinned_size && !self.choice.allows_newer => {
                format!("it has {size} bytes, as no code object that kernels.lock pins has")
            }
            None if !is_host(opening) => "it is no code object, bundle or library".into(),
            _ => return true,
        };
        self.reject(label(path), reason);
        false
    }

    /// Accepts or rejects each code object in `file`.
    pub fn consider(&mut self, path: &Path, file: &[u8]) {
        let accepted_before = self.accepted.len();
        let mut objects = 0;
        let read = for_each_object(file, |bytes| {
            objects += 1;
            self.consider_object(path, &CodeObject::parse(bytes)?, bytes);
            Ok(())
        });
        match read {
            Ok(()) if objects == 0 => self.reject(label(path), describe_other(file)),
            Ok(()) => {}
            Err(error) => {
                // No part of a damaged file is trusted.
                self.accepted.truncate(accepted_before);
                self.reject_unreadable(path, error);
            }
        }
    }

    fn consider_object(&mut self, path: &Path, object: &CodeObject<'_>, bytes: &[u8]) {
        let target = object.target;
        match self.judge(object, bytes) {
            Ok(origin) => self.accepted.push(Candidate {
                path: path.into(),
                target,
                origin,
                bytes: bytes.into(),
            }),
            Err(reason) => self.reject(format_args!("{} ({target})", label(path)), reason),
        }
    }

    /// Decides whether `object` may be loaded, or says why not.
    fn judge(&self, object: &CodeObject<'_>, bytes: &[u8]) -> Result<Origin, String> {
        let mut symbols = self.audited.iter().map(|code| code.symbol());
        let Some(symbol) = symbols.find(|symbol| object.kernel(symbol).is_some()) else {
            let any_variant = Choice {
                variant: None,
                ..self.choice
            };
            return Err(format!("it does not hold {any_variant}"));
        };
        let digest = LazyCell::new(|| Sha256::of(bytes));
        let mut pinned = Vec::from_iter(self.audited);
        pinned.retain(|code| {
            let facts = &code.object.facts;
            facts.size == bytes.len() as u64 && facts.sha256 == *digest
        });
        // The audit has judged these very bytes. Variants may share them, and then one that suits
        // counts.
        if let Some(code) = pinned
            .into_iter()
            .max_by_key(|code| self.check(code).is_ok())
        {
            self.check(code)?;
            return Ok(Origin::Pinned(code));
        }
        self.destination().check_target(object.target)?;
        let sha256 = *digest;
        if !self.choice.allows_newer {
            let expected = match self.choice.best(self.destination()) {
                Ok(code) => code.sha256(),
                Err(_) => "nothing for this GPU",
            };
            return Err(format!(
                "its SHA-256 is {sha256}, but kernels.lock pins {expected}"
            ));
        }
        if self.audited.iter().any(|code| code.entry.triton.is_some()) {
            return Err(format!(
                "its SHA-256 is {sha256}, and only for pinned code of Triton's is it known how to \
                 launch it; pin it with `cargo kernels accept`"
            ));
        }
        signature::check(&self.choice.kernel.row, object, symbol)?;
        Ok(Origin::Newer { symbol, sha256 })
    }

    /// Loads the best candidate. `place` says where the search was made.
    pub fn load(mut self, place: &str) -> Result<Winner> {
        // Newer code was put there to be used, so it beats pinned code for as good a target.
        self.accepted.sort_by_key(Candidate::is_pinned);
        let Some(best) = self.take_best() else {
            return Err(self.failure(place));
        };
        while let Some(other) = self.take_best() {
            if other.is_rival_of(&best) {
                for (one, another) in [(&best, &other), (&other, &best)] {
                    let reason =
                        format!("{} differs, and suits as well; remove one", another.label());
                    self.reject(one.label(), reason);
                }
                return Err(self.failure(place));
            }
            self.reject(other.label(), format_args!("{} is preferred", best.label()));
        }
        Ok(Winner {
            function: self.load_candidate(&best)?,
            pinned: best.is_pinned(),
            path: best.path,
            rejections: self.rejections,
        })
    }

    fn take_best(&mut self) -> Option<Candidate> {
        let indices = 0..self.accepted.len();
        let best = self
            .destination()
            .best(indices, |&index| self.accepted[index].target)?;
        Some(self.accepted.remove(best))
    }

    fn failure(self, place: &str) -> Error {
        let mut error = self.choice.no_code(self.destination(), place);
        // Among several rejections, none is the cause more than another.
        if let Some(cause) = self.read_error
            && self.rejections.len() == 1
        {
            error = error.with_source_of(cause);
        }
        error.with_rejections(self.rejections)
    }

    fn load_candidate(&self, candidate: &Candidate) -> Result<&'static LoadedFunction> {
        let kernel = self.choice.kernel;
        let bytes = &candidate.bytes[..];
        let object = CodeObject::parse(bytes).expect("`consider` parsed it");
        match candidate.origin {
            Origin::Pinned(code) => {
                let image = Image::audited(code.object, Some(bytes));
                let entry = as_stated_in(&object, code.entry);
                let mut phases = Vec::new();
                for &phase in code.phases {
                    phases.push(as_stated_in(&object, phase));
                }
                // SAFETY: the bytes have the digest of the object that the audit checked.
                unsafe { self.processor.load(kernel, &image, entry, &phases) }
            }
            Origin::Newer { symbol, sha256 } => {
                let (entry, phases) =
                    signature::check(&kernel.row, &object, symbol).expect("`judge` passed it");
                let path = label(&candidate.path);
                let facts = Object {
                    path: path.as_str(),
                    target: object.target,
                    variant: self.choice.variant,
                    code_object_version: object.version,
                    sha256,
                    size: bytes.len() as u64,
                };
                let image = Image {
                    facts,
                    bytes: Some(bytes),
                    audited: None,
                };
                // SAFETY: `signature::check` has just checked the object and these entries.
                unsafe { self.processor.load(kernel, &image, entry, &phases) }
            }
        }
    }
}

impl Candidate {
    fn is_pinned(&self) -> bool {
        matches!(self.origin, Origin::Pinned(_))
    }

    /// Whether only the order of their names could decide between them.
    fn is_rival_of(&self, other: &Self) -> bool {
        self.is_pinned() == other.is_pinned()
            && self.target == other.target
            && self.bytes != other.bytes
    }

    fn label(&self) -> String {
        format!("{} ({})", label(&self.path), self.target)
    }
}

/// An audited entry, read again from its object. A build that lacked the file took the entry from
/// the lock, which need not have all of its demands.
fn as_stated_in<'a>(object: &CodeObject<'a>, audited: BorrowedEntry<'a>) -> BorrowedEntry<'a> {
    match object.kernel(audited.symbol) {
        // What Triton's files said is not in the object.
        Some(kernel) if audited.triton.is_none() => signature::entry_of(object, kernel, &[audited]),
        _ => audited,
    }
}
