//! Which Cargo packages a command works on.

use std::collections::BTreeSet;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use registry_audit::Location;
use serde::Deserialize;
use tempfile::TempDir;

use crate::Failure;

/// Cargo's flags for choosing packages.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Package selection")]
pub struct Selection {
    /// The Cargo.toml to start from, in place of the nearest
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// A package of the workspace
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// Every package of the workspace that declares kernels
    #[arg(long, conflicts_with = "package")]
    workspace: bool,
}

/// A member of the workspace.
#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    metadata: serde_json::Value,
    /// The registries that it may go to; `None` for any.
    publish: Option<Vec<String>>,
    #[serde(skip)]
    target_folder: PathBuf,
    #[serde(skip)]
    pub workspace_manifest_path: PathBuf,
}

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    target_directory: PathBuf,
    workspace_root: PathBuf,
}

impl Selection {
    /// Whether any of the flags was passed.
    pub fn is_given(&self) -> bool {
        self.manifest_path.is_some() || !self.package.is_empty() || self.workspace
    }

    /// The chosen packages. At the root of a virtual workspace, all that declare kernels.
    pub fn packages(&self) -> Result<Vec<Package>, Failure> {
        let manifest = match &self.manifest_path {
            Some(path) => path.clone(),
            None => cargo(&["locate-project", "--message-format", "plain"], None)?
                .trim_end()
                .into(),
        };
        let json = cargo(
            &["metadata", "--no-deps", "--format-version", "1"],
            Some(&manifest),
        )?;
        let Workspace {
            mut packages,
            target_directory,
            workspace_root,
        } = serde_json::from_str(&json)
            .map_err(|error| Failure::new(format_args!("cannot read `cargo metadata`: {error}")))?;
        for package in &mut packages {
            package.target_folder.clone_from(&target_directory);
            package.workspace_manifest_path = workspace_root.join("Cargo.toml");
        }

        if let Some(unknown) = self
            .package
            .iter()
            .find(|name| packages.iter().all(|p| p.name != **name))
        {
            let names: Vec<&str> = packages
                .iter()
                .map(|package| package.name.as_str())
                .collect();
            return Err(Failure::new(format_args!(
                "no package is named `{unknown}`; there are: {}",
                names.join(", ")
            )));
        }
        let is_current = |package: &Package| {
            package.manifest_path.canonicalize().ok() == manifest.canonicalize().ok()
        };
        if !self.package.is_empty() {
            packages.retain(|package| self.package.contains(&package.name));
        } else if !self.workspace && packages.iter().any(is_current) {
            packages.retain(is_current);
        } else {
            packages.retain(Package::declares_kernels);
        }
        if packages.is_empty() {
            let fix = "choose one with `-p`, and declare some with `cargo kernels add FILE`";
            return Err(Failure::at(
                &manifest,
                format_args!("no package of the workspace declares kernels; {fix}"),
            ));
        }
        Ok(packages)
    }
}

impl Package {
    pub fn root(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(Path::new("."))
    }

    /// The manifest's path from the current folder, or the whole path if it does not lie below that.
    pub fn shown_manifest_path(&self) -> &Path {
        let current = env::current_dir().unwrap_or_default();
        self.manifest_path
            .strip_prefix(current)
            .unwrap_or(&self.manifest_path)
    }

    pub fn is_workspace_root(&self) -> bool {
        self.manifest_path == self.workspace_manifest_path
    }

    pub fn declares_kernels(&self) -> bool {
        self.metadata.get("kernel-registry").is_some()
    }

    pub fn can_be_published(&self) -> bool {
        self.publish
            .as_ref()
            .is_none_or(|registries| !registries.is_empty())
    }

    /// Compiled sources are cached beside Cargo's own output.
    pub fn location(&self) -> Location {
        Location::new(self.root(), &self.work_folder())
    }

    /// If Cargo's target folder cannot be written, takes a temporary one for as long as the result
    /// is kept. Even an audit needs one, for `cargo package` and to compile sources.
    pub fn work_elsewhere_if_read_only(&mut self) -> Result<Option<TempDir>, Failure> {
        let nearest = self.target_folder.ancestors().find(|path| path.exists());
        if nearest.is_some_and(|folder| tempfile::tempfile_in(folder).is_ok()) {
            return Ok(None);
        }
        let temporary = TempDir::new().map_err(|error| {
            let fix = "set `CARGO_TARGET_DIR` to a folder that can be";
            Failure::at(
                &self.target_folder,
                format_args!("cannot be written, nor can a temporary folder: {error}; {fix}"),
            )
        })?;
        self.target_folder = temporary.path().to_owned();
        Ok(Some(temporary))
    }

    fn work_folder(&self) -> PathBuf {
        self.target_folder.join("kernel-registry").join(&self.name)
    }

    /// Waits until no other command is changing the package, and holds others off until dropped.
    pub fn lock_out_other_commands(&self) -> Result<File, Failure> {
        let path = self.work_folder().join("turn");
        let file = fs::create_dir_all(self.work_folder()).and_then(|()| File::create(&path));
        file.and_then(|file| file.lock().map(|()| file))
            .map_err(|error| {
                Failure::at(
                    &path,
                    format_args!("cannot be written and locked: {error}; check its folder"),
                )
            })
    }

    /// The files that `cargo package` would include.
    pub fn packaged_files(&self) -> Result<BTreeSet<String>, Failure> {
        let target = format!("--target-dir={}", self.target_folder.display());
        let list = cargo(
            &[
                "package",
                "--list",
                "--allow-dirty",
                "--exclude-lockfile",
                &target,
            ],
            Some(&self.manifest_path),
        )?;
        Ok(list.lines().map(|path| path.replace('\\', "/")).collect())
    }
}

fn cargo(args: &[&str], manifest: Option<&Path>) -> Result<String, Failure> {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(args).args(["--color", "never"]);
    if let Some(manifest) = manifest {
        command.arg("--manifest-path").arg(manifest);
    }
    let output = command.output().map_err(|error| {
        Failure::new(format_args!(
            "cannot run `cargo`: {error}; this command needs it on PATH"
        ))
    })?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::new(format_args!(
            "`cargo {}` failed: {}",
            args[0],
            from_the_error_on(&message)
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Cargo's warnings and progress come before its error, and are not the cause.
fn from_the_error_on(message: &str) -> &str {
    let error = message.strip_prefix("error: ");
    let error = error.or_else(|| Some(message.split_once("\nerror: ")?.1));
    error.unwrap_or(message).trim()
}
