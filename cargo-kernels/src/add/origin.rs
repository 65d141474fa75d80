//! Where the libraries that belong with this command are.
//!
//! They are not on crates.io, where anyone could take their names, so a bare version is never an answer.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use toml_edit::DocumentMut;

use crate::files::real_path;

/// A place that has the libraries.
pub enum Origin {
    /// A commit that any machine can fetch.
    Git { url: String, rev: String },
    /// The root of a checkout on this machine.
    Checkout(PathBuf),
}

impl Origin {
    /// The origin for a package of the workspace at `workspace_root`, if any can be told.
    pub fn of_this_command(workspace_root: &Path) -> Option<Self> {
        let source = installed_source();
        if let Some(git) = source.as_deref().and_then(|it| it.strip_prefix("git+")) {
            // Cargo writes `URL?branch=NAME#COMMIT`.
            let (place, commit) = git.rsplit_once('#')?;
            return Some(Self::git(place.split('?').next()?, commit));
        }
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent()?;
        // A packaged crate has no libraries beside it, and Cargo may delete a checkout of its own.
        if !checkout.join("registry-build/Cargo.toml").exists()
            || checkout.join(".cargo-ok").exists()
        {
            return None;
        }
        // A checkout inside the workspace travels with it, and one that is run in place is being worked on.
        if source.is_some()
            && !real_path(checkout).starts_with(workspace_root)
            && let Some(pushed) = pushed_commit(checkout)
        {
            return Some(pushed);
        }
        Some(Self::Checkout(checkout.to_owned()))
    }

    fn git(url: &str, commit: &str) -> Self {
        Self::Git {
            url: for_a_manifest(url),
            rev: commit.to_owned(),
        }
    }
}

/// What `cargo install` noted as this program's source, such as `git+URL#COMMIT`. Its list lies beside
/// the `bin` folder, and outlasts the checkout.
fn installed_source() -> Option<String> {
    let program = env::current_exe().ok()?.canonicalize().ok()?;
    let list = fs::read_to_string(program.parent()?.with_file_name(".crates.toml")).ok()?;
    let list: DocumentMut = list.parse().ok()?;
    let start = concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION"), " (");
    let mut packages = list.get("v1")?.as_table_like()?.iter();
    let source = packages.find_map(|(id, _)| id.strip_prefix(start)?.strip_suffix(')'));
    source.map(str::to_owned)
}

/// The checkout's commit, if the files are as it has them and the remote `origin` has it too.
fn pushed_commit(checkout: &Path) -> Option<Origin> {
    let git = |args: &[&str]| {
        let output = Command::new("git")
            .args(args)
            .current_dir(checkout)
            .output()
            .ok()?;
        let text = String::from_utf8(output.stdout).ok()?;
        output.status.success().then(|| text.trim().to_owned())
    };
    let is_clean = git(&["status", "--porcelain", "--untracked-files=no"])?.is_empty();
    let is_pushed = git(&["rev-list", "-1", "HEAD", "--not", "--remotes=origin"])?.is_empty();
    // The repository may be another project's, in an ignored folder of which this one was unpacked.
    git(&["ls-files", "--error-unmatch", "Cargo.toml"])?;
    if !is_clean || !is_pushed {
        return None;
    }
    let url = as_url(&git(&["config", "remote.origin.url"])?)?;
    Some(Origin::git(&url, &git(&["rev-parse", "HEAD"])?))
}

/// Cargo takes only URLs, and git also `user@host:path`. A plain path is this machine's.
fn as_url(remote: &str) -> Option<String> {
    if remote.contains("://") {
        return Some(remote.to_owned());
    }
    let (host, path) = remote.split_once(':')?;
    host.contains('@').then(|| format!("ssh://{host}/{path}"))
}

/// Leaves out the user and password of an HTTP URL, either of which may be a token.
fn for_a_manifest(url: &str) -> String {
    if let Some((scheme @ ("http" | "https"), rest)) = url.split_once("://")
        && let Some(at) = rest
            .split('/')
            .next()
            .and_then(|authority| authority.rfind('@'))
    {
        return format!("{scheme}://{}", &rest[at + 1..]);
    }
    url.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_becomes_a_url_with_no_secret() {
        for (remote, expected) in [
            (
                "https://me:token@example.org/k.git",
                Some("https://example.org/k.git"),
            ),
            (
                "https://example.org/@me/k",
                Some("https://example.org/@me/k"),
            ),
            (
                "git@example.org:me/k.git",
                Some("ssh://git@example.org/me/k.git"),
            ),
            ("../k", None),
            (r"C:\k", None),
        ] {
            let url = as_url(remote).map(|url| for_a_manifest(&url));
            assert_eq!(url.as_deref(), expected);
        }
    }
}
