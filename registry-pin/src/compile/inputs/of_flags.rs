//! The files and folders that flags and environment variables make a compiler read.

use std::path::{Path, PathBuf};

use super::{Inputs, name_of};

/// The environment variables that add folders to search, and last the one that edits clang's flags.
pub const VARIABLES: [&str; 4] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "CCC_OVERRIDE_OPTIONS",
];

/// What a flag does with its value.
#[derive(Clone, Copy)]
enum Role {
    /// It searches that folder for included files.
    Searches,
    /// It includes that file before the source.
    Includes,
    /// It takes a part of the toolchain from that folder.
    Toolchain,
    /// It reads files that only the compiler could list.
    Opaque,
    /// It does not read it.
    Harmless,
}

/// The starts of flags. One that starts with another comes before it.
const ROLES: &[(Role, &[&str])] = &[
    (
        Role::Opaque,
        &[
            "--config",
            "--include-prefix",
            "--include-with-prefix",
            "-F",
            "-fmodule-file",
            "-fmodule-map-file",
            "-fmodules",
            "-fpass-plugin",
            "-fplugin",
            "-fprebuilt-module-path",
            "-fprofile-instr-use",
            "-fprofile-use",
            "-iframework",
            "-include-pch",
            "-iprefix",
            "-ivfsoverlay",
            "-iwith",
            "-load=",
            "-vfsoverlay",
            "-working-directory",
        ],
    ),
    (
        Role::Searches,
        &[
            "--embed-dir",
            "--include-directory-after",
            "--include-directory",
            "-I",
            "-cxx-isystem",
            "-idirafter",
            "-internal-isystem",
            "-iquote",
            "-isystem-after",
            "-isystem",
            "-stdlib++-isystem",
        ],
    ),
    (
        Role::Includes,
        &["--imacros", "--include", "-imacros", "-include"],
    ),
    (
        Role::Toolchain,
        &[
            "--gcc-install-dir",
            "--gcc-toolchain",
            "--hip-device-lib-path",
            "--hip-path",
            "--rocm-device-lib-path",
            "--rocm-path",
            "--sysroot",
            "-B",
            "-isysroot",
            "-resource-dir",
        ],
    ),
    (
        Role::Harmless,
        &[
            "--define-macro",
            "--serialize-diagnostics",
            "--undefine-macro",
            "-D",
            "-MF",
            "-MJ",
            "-U",
            "-foptimization-record-file",
            "-ftime-trace=",
        ],
    ),
];

/// The paths in some flags, as they are spelt there.
#[derive(Default)]
pub(super) struct Named {
    /// The folders that are searched for included files.
    pub folders: Vec<PathBuf>,
    /// The files that are included before the source.
    pub included: Vec<String>,
    /// Any other file that a flag names, such as bitcode to link.
    pub files: Vec<PathBuf>,
}

/// Finds the paths in spelt-out `flags`, and notes in `inputs` the flags that cannot be followed.
pub(super) fn named(flags: &[String], root: &Path, inputs: &mut Inputs) -> Named {
    let mut named = Named::default();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let Some((role, joined)) = role_of(flag) else {
            // No list of clang's and LLVM's flags stays whole, so any name of a file counts.
            let value = flag
                .split_once('=')
                .map_or(flag.as_str(), |(_, value)| value);
            let paths = value.split(',').map(PathBuf::from);
            named
                .files
                .extend(paths.filter(|path| root.join(path).is_file()));
            continue;
        };
        let value = match (role, joined) {
            (Role::Opaque, _) => "",
            (_, "") => flags.next().map_or("", String::as_str),
            _ => joined.strip_prefix('=').unwrap_or(joined),
        };
        match role {
            Role::Includes => named.included.push(value.to_owned()),
            // A file in a folder's place is a header map.
            Role::Searches if !root.join(value).is_file() => named.folders.push(value.into()),
            Role::Toolchain if name_of(value.as_ref(), root).is_absolute() => {}
            Role::Harmless => {}
            Role::Searches | Role::Toolchain | Role::Opaque => inputs.refuse(
                format!("`{flag}` makes the compiler read files that it does not list"),
                "remove it from `flags`; `@FILE`, `-I` and `-include` can be pinned",
            ),
        }
    }
    named
}

/// The role of a flag, and the rest of its word.
fn role_of(flag: &str) -> Option<(Role, &str)> {
    // Several of LLVM's harmless flags start with this one.
    if flag == "-load" {
        return Some((Role::Opaque, ""));
    }
    for (role, starts) in ROLES {
        for start in *starts {
            if let Some(rest) = flag.strip_prefix(start) {
                return Some((*role, rest));
            }
        }
    }
    None
}
