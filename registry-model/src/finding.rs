//! The codes of findings. `docs/findings.md` says what each means.

use std::fmt;

/// Whether a kernel's `allow` can name a code. It can where the binary may be the one that is wrong,
/// or the author may mean what looks like a mistake.
enum Waiver {
    Allowed,
    Never,
}

macro_rules! codes {
    ($($name:ident = $text:literal, $waiver:ident;)*) => {
        /// The kind of a finding. A code never changes its meaning.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = concat!("`", $text, "`")] $name,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// How reports and `allow` spell it.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }

            const fn waiver(self) -> Waiver {
                match self {
                    $(Self::$name => Waiver::$waiver,)*
                }
            }
        }
    };
}

codes! {
    UnknownKey = "unknown-key", Never;
    InvalidValue = "invalid-value", Never;
    MissingKey = "missing-key", Never;
    ConflictingKeys = "conflicting-keys", Never;
    MissingFeature = "missing-feature", Never;
    NotPackaged = "not-packaged", Never;
    PackagedLibrary = "packaged-library", Never;
    MissingFile = "missing-file", Never;
    UnreadableFile = "unreadable-file", Never;
    InvalidBinary = "invalid-binary", Never;
    InvalidHashList = "invalid-hash-list", Never;
    CompileFailed = "compile-failed", Never;
    OverriddenKey = "overridden-key", Never;
    CompilerWarning = "compiler-warning", Never;
    MissingSymbol = "missing-symbol", Never;
    AmbiguousSymbol = "ambiguous-symbol", Never;
    NotGenerated = "not-generated", Never;
    DuplicateSymbol = "duplicate-symbol", Never;
    MissingPhase = "missing-phase", Never;
    MissingTarget = "missing-target", Never;
    LayoutDiffers = "layout-differs", Never;
    TypesDiffer = "types-differ", Allowed;
    Descriptor = "descriptor", Allowed;
    EmptyKernel = "empty-kernel", Allowed;
    DynamicStack = "dynamic-stack", Allowed;
    LaunchBlock = "launch-block", Allowed;
    DynamicLds = "dynamic-lds", Allowed;
    Triton = "triton", Allowed;
    TritonJson = "triton-json", Never;
    MissingOriginal = "missing-original", Never;
    PtxLayout = "ptx-layout", Never;
    PtxOffsets = "ptx-offsets", Allowed;
    PtxUse = "ptx-use", Allowed;
    IgnoredParam = "ignored-param", Allowed;
    UnlistedPtx = "unlisted-ptx", Never;
    ArgCount = "arg-count", Never;
    ArgSize = "arg-size", Never;
    ArgOrder = "arg-order", Allowed;
    ArgKind = "arg-kind", Allowed;
    ArgType = "arg-type", Allowed;
    ArgSign = "arg-sign", Allowed;
    PointeeType = "pointee-type", Allowed;
    ConstPointer = "const-pointer", Allowed;
    FieldName = "field-name", Allowed;
    FieldLayout = "field-layout", Allowed;
    FieldType = "field-type", Allowed;
    EnumValue = "enum-value", Allowed;
    UncheckedPointee = "unchecked-pointee", Allowed;
    SafeLaunch = "safe-launch", Never;
    BrokenPromise = "broken-promise", Allowed;
    UnsupportedArg = "unsupported-arg", Never;
    StructLimit = "struct-limit", Allowed;
    UnknownStruct = "unknown-struct", Never;
    MissingLock = "missing-lock", Never;
    InvalidLock = "invalid-lock", Never;
    CodeChanged = "code-changed", Never;
    SignatureChanged = "signature-changed", Never;
    OutdatedLock = "outdated-lock", Never;
    UnpinnedRelease = "unpinned-release", Never;
    StalePrebuilt = "stale-prebuilt", Never;
    UnpinnableInput = "unpinnable-input", Never;
    // Only the CPU device reports this.
    Race = "race", Allowed;
    // Nothing reports this. To waive it leaves the kind of launch to the caller.
    GridBarrier = "grid-barrier", Allowed;
}

impl Code {
    /// The codes that a kernel's `allow` can name.
    pub fn waivable() -> impl Iterator<Item = Self> {
        let all = Self::ALL.iter().copied();
        all.filter(|code| matches!(code.waiver(), Waiver::Allowed))
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
