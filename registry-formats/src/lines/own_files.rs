//! Tells an author's files from those of the compiler and the system, by their paths alone.

use registry_model::glob::normalize;

/// Where Python keeps Triton's own helpers. That may be inside the author's folder.
const PYTHON_PACKAGES: [&str; 2] = ["site-packages/", "dist-packages/"];

/// The author's files are those that the compiler was given by a relative path, or that lie below
/// the folder in which it ran or the folder of the source.
pub(super) struct OwnFiles {
    /// Those two folders, where they are absolute. Each ends with `/`.
    folders: Vec<String>,
}

impl OwnFiles {
    pub fn new(working_folder: &str, source: &str) -> Self {
        let working_folder = normalize(working_folder);
        let source = join(&working_folder, source);
        let (source_folder, _) = source.rsplit_once('/').unwrap_or_default();
        let mut folders = Vec::new();
        // The root of the file system is empty here, and so is left out.
        for folder in [&working_folder, source_folder] {
            if is_absolute(folder) {
                folders.push(format!("{folder}/"));
            }
        }
        Self { folders }
    }

    /// The path to show for a file, if it is the author's. It names no folder of their machine.
    pub fn path_of(&self, folder: &str, name: &str) -> Option<String> {
        let path = join(folder, name);
        let relative = if is_absolute(&path) {
            let mut folders = self.folders.iter();
            folders.find_map(|folder| path.strip_prefix(folder))?
        } else {
            &path
        };
        let is_installed = PYTHON_PACKAGES.iter().any(|part| relative.contains(part));
        (!is_installed).then(|| relative.to_owned())
    }
}

fn join(folder: &str, name: &str) -> String {
    let name = normalize(name);
    if folder.is_empty() || is_absolute(&name) {
        name
    } else {
        normalize(&format!("{folder}/{name}"))
    }
}

/// The object may have been compiled on another OS than this one.
fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [_, b':', b'/', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packages_files_have_the_same_paths_on_every_os() {
        let own = OwnFiles::new(".", "kernels/k.hip");
        for (folder, name, expected) in [
            (".", "kernels/k.hip", Some("kernels/k.hip")),
            (r".\kernels", r"sub\a.h", Some("kernels/sub/a.h")),
            ("../common", "b.h", Some("../common/b.h")),
            ("/kernel-registry", "hip/hip_runtime.h", None),
            (".", "/usr/include/math.h", None),
            (r"C:\Program Files\AMD", "hip.h", None),
        ] {
            assert_eq!(own.path_of(folder, name).as_deref(), expected);
        }
    }

    #[test]
    fn the_folders_of_another_build_are_left_out_of_its_paths() {
        let own = OwnFiles::new("/project/build", "/project/src/k.py");
        for (folder, name, expected) in [
            ("/project", "src/k.py", Some("k.py")),
            ("/project/build", "made/a.py", Some("made/a.py")),
            ("/project/src/.venv/site-packages/triton", "core.py", None),
            ("/project/src-2", "k.py", None),
        ] {
            assert_eq!(own.path_of(folder, name).as_deref(), expected);
        }
        assert_eq!(OwnFiles::new("/", "k.hip").path_of("/usr", "a.h"), None);
    }
}
