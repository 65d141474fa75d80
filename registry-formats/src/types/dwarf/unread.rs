//! Why DWARF that is there says nothing of a kernel, or not all that it could.

use crate::Error;

/// A reason why DWARF was not read.
#[derive(Clone)]
pub enum Unread {
    Undecodable(Error),
    Unsupported(String),
    GnuCompressed,
    InAnotherFile,
    Split,
    OnlyLines,
    NotDescribed,
    NoParameters,
    DescribedTwice,
    TypeUnits,
    TooManySteps,
    TooManyStructs,
}

impl Unread {
    /// The cause and the way round it, to follow "its DWARF is there, but was not read: ".
    pub fn why(&self) -> String {
        let why = match self {
            Self::Undecodable(error) => return format!("it is compressed, and {error}"),
            Self::Unsupported(what) => {
                return format!(
                    "it has what this release does not know ({what}); build with `-gdwarf-5`"
                );
            }
            Self::GnuCompressed => {
                "it is compressed in GNU's old way; run `objcopy --decompress-debug-sections`"
            }
            Self::InAnotherFile => {
                "it is in the file that `.gnu_debuglink` names; use the unstripped file"
            }
            Self::Split => "its types are in a `.dwo` file; build without `-gsplit-dwarf`",
            Self::OnlyLines => "it has only line tables; build with `-g`",
            Self::NotDescribed => "it describes only other code; build this kernel with `-g`",
            Self::NoParameters => {
                "it has the kernel but none of its parameters, which Zig keeps only with `-O Debug`"
            }
            Self::DescribedTwice => {
                "it describes several functions of this name; give the kernel a name of its own"
            }
            Self::TypeUnits => {
                "its structs and enums are in type units; build without `-fdebug-types-section`"
            }
            Self::TooManySteps => {
                "the kernel's types are over the limit of 100,000 entries; pass simpler structs"
            }
            Self::TooManyStructs => {
                "the kernel leads to over 256 structs, and the farthest are left out; hide some \
                 behind `void*`"
            }
        };
        why.to_owned()
    }
}
