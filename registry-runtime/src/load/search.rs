//! Weighs the code objects that a folder or some bytes hold.

use std::cell::LazyCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use registry_formats::code_object::CodeObject;
use registry_formats::container::{describe_other, for_each_object};
use registry_model::hash::{hex, sha256};
use registry_model::target::TargetId;

use super::{Found, label, signature};
use crate::function::Resolved;
use crate::module::{Identity, Image};
use crate::processor::Processor;
use crate::select::{Destination, Rank};
use crate::{Code, Device, Function, Rejection, Result, Selection};

pub(super) struct Search<'a> {
    selection: Selection<'a>,
    processor: &'static Processor,
    /// What the lock pins for the chosen member.
    audited: Vec<&'static Code>,
    accepted: Vec<Candidate>,
    rejections: Vec<Rejection>,
}

/// A code object that may be loaded.
struct Candidate {
    path: PathBuf,
    target: TargetId,
    rank: Rank,
    origin: Origin,
    bytes: Vec<u8>,
}

enum Origin {
    Pinned(&'static Code),
    Newer {
        symbol: &'static str,
        sha256: [u8; 32],
    },
}

impl<'a> Search<'a> {
    pub fn new(selection: Selection<'a>, device: &Device) -> Result<Self> {
        let (processor, audited) = (device.processor, selection.member_code()?);
        Ok(Self {
            selection,
            processor,
            audited,
            accepted: Vec::new(),
            rejections: Vec::new(),
        })
    }

    fn fit(&self, code: &Code) -> Result<Rank, String> {
        self.selection
            .fit(code, Destination::Device(self.processor))
    }

    /// Where the audit found code that suits.
    pub fn audited_paths(&self) -> impl Iterator<Item = &'static str> {
        self.audited
            .iter()
            .filter(|code| self.fit(code).is_ok())
            .map(|code| code.path())
    }

    /// Whether no other file can hold anything better.
    pub fn is_settled(&self) -> bool {
        let best_possible = self
            .audited
            .iter()
            .filter_map(|code| self.fit(code).ok())
            .max();
        !self.selection.newer
            && self
                .accepted
                .iter()
                .any(|it| Some(it.rank) == best_possible)
    }

    pub fn reject(&mut self, candidate: impl Display, reason: impl Display) {
        self.rejections.push(Rejection::new(candidate, reason));
    }

    pub fn consider(&mut self, path: &Path, file: &[u8]) {
        let (mut objects, accepted_before) = (0, self.accepted.len());
        let read = for_each_object(file, |bytes| {
            objects += 1;
            let object = CodeObject::parse(bytes)?;
            let target = object.target;
            match self.judge(&object, bytes) {
                Ok((rank, origin)) => {
                    let (path, bytes) = (path.into(), bytes.into());
                    self.accepted.push(Candidate {
                        path,
                        target,
                        rank,
                        origin,
                        bytes,
                    });
                }
                Err(reason) => self.reject(format_args!("{} ({target})", label(path)), reason),
            }
            Ok(())
        });
        match read {
            Ok(()) if objects == 0 => self.reject(label(path), describe_other(file)),
            Ok(()) => {}
            Err(error) => {
                // Trust no part of a damaged file.
                self.accepted.truncate(accepted_before);
                self.reject(label(path), error);
            }
        }
    }

    fn judge(&self, object: &CodeObject<'_>, bytes: &[u8]) -> Result<(Rank, Origin), String> {
        let mut symbols = self.audited.iter().map(|code| code.symbol());
        let Some(symbol) = symbols.find(|symbol| object.kernel(symbol).is_some()) else {
            return Err(format!("it does not hold {}", self.selection.variant(None)));
        };
        let digest = LazyCell::new(|| sha256(bytes));
        let is_pinned = |code: &&&Code| {
            code.object.size == bytes.len() as u64 && code.sha256() == hex(&*digest)
        };
        // Variants may share an object, and then one that fits counts.
        let pinned = self
            .audited
            .iter()
            .filter(is_pinned)
            .max_by_key(|code| self.fit(code).is_ok());
        if let Some(code) = pinned {
            return Ok((self.fit(code)?, Origin::Pinned(code)));
        }
        let rank = Destination::Device(self.processor).fit_target(object.target)?;
        if !self.selection.newer {
            let expected = match self.selection.best(Destination::Device(self.processor)) {
                Ok(code) => code.sha256(),
                Err(_) => "nothing for this GPU",
            };
            return Err(format!(
                "its SHA-256 is {}, but kernels.lock pins {expected}",
                hex(&*digest)
            ));
        }
        object.check_loadable().map_err(|error| error.to_string())?;
        signature::entries(self.selection.kernel, object, symbol)?;
        Ok((
            rank,
            Origin::Newer {
                symbol,
                sha256: *digest,
            },
        ))
    }

    /// Loads the best candidate. `place` says where the search was made.
    pub fn load<K>(mut self, place: &str) -> Result<Found<K>> {
        self.accepted
            .sort_by_key(|candidate| std::cmp::Reverse(candidate.merit()));
        let mut accepted = std::mem::take(&mut self.accepted).into_iter();
        let Some(best) = accepted.next() else {
            return Err(self.failure(place));
        };
        for other in accepted {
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
        let function = Function::new(self.load_candidate(&best)?);
        let pinned = matches!(best.origin, Origin::Pinned(_));
        Ok(Found {
            function,
            path: best.path,
            pinned,
            rejections: self.rejections,
        })
    }

    fn failure(self, place: &str) -> crate::Error {
        let error = self
            .selection
            .no_code(Destination::Device(self.processor), place);
        error.with_rejections(self.rejections)
    }

    fn load_candidate(&self, candidate: &Candidate) -> Result<&'static Resolved> {
        let (kernel, bytes) = (self.selection.kernel, Some(&candidate.bytes[..]));
        match candidate.origin {
            Origin::Pinned(code) => self.processor.load(
                kernel,
                &Image::audited(code.object, bytes),
                code.entry,
                code.phases,
            ),
            Origin::Newer { symbol, sha256 } => {
                let object = CodeObject::parse(&candidate.bytes).expect("`consider` parsed it");
                let (entry, phases) =
                    signature::entries(kernel, &object, symbol).expect("`judge` found them");
                let image = Image {
                    identity: Identity::Sha256(sha256),
                    path: &label(&candidate.path),
                    target: &object.target.to_string(),
                    version: object.version,
                    bytes,
                    host: None,
                };
                self.processor.load(kernel, &image, entry, &phases)
            }
        }
    }
}

impl Candidate {
    /// Newer code was put there to be used, so it beats pinned code for as good a target.
    fn merit(&self) -> (Rank, bool) {
        (self.rank, matches!(self.origin, Origin::Newer { .. }))
    }

    /// Whether only the order of their names could decide between them.
    fn is_rival_of(&self, other: &Self) -> bool {
        self.merit() == other.merit() && self.target == other.target && self.bytes != other.bytes
    }

    fn label(&self) -> String {
        format!("{} ({})", label(&self.path), self.target)
    }
}
