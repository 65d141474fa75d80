//! The default view: what a file or a whole folder holds, in one screen.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use registry_model::target::TargetId;
use registry_model::text::printable;

use super::report::{ContainerJson, FileReport};
use crate::files;
use crate::output::style::{HEADING, WARNING};
use crate::output::{count, list, size, table};

/// Totals over any number of reports.
#[derive(Default)]
pub struct Summary {
    files: usize,
    bytes: u64,
    /// How many containers there are of each kind and compression.
    containers: BTreeMap<(&'static str, Option<String>), usize>,
    other_entries: BTreeSet<String>,
    /// The archives that split libraries led to.
    archives: BTreeSet<String>,
    /// The archive and offset of each kpack object counted. A folder may hold both an archive and
    /// the libraries that lead to it.
    kpack_objects: HashSet<(PathBuf, usize)>,
    amd: BTreeMap<TargetId, TargetTotals>,
    fatbins: usize,
    cubins: usize,
    /// How many of them are in fatbins with no PTX, and were only counted.
    cubins_to_list: usize,
    lto: usize,
    unknown_entries: usize,
    nvidia: BTreeMap<u32, TargetTotals>,
    /// Of the cubins that were read, and that have kernels.
    without_ptx: BTreeMap<u32, TargetTotals>,
    /// How many files with no GPU code there are of each description.
    without_code: BTreeMap<&'static str, usize>,
    /// How many code objects HIP could not load.
    unloadable: usize,
    /// Which of them came first, and why it cannot be loaded.
    first_unloadable: Option<String>,
    /// The first kernel that no GPU could start, in an object that is otherwise sound.
    first_broken_kernel: Option<String>,
}

/// Totals over the code objects or PTX modules of one target.
#[derive(Default)]
struct TargetTotals {
    /// The versions of the code objects, or the compression methods of the PTX modules.
    forms: BTreeSet<String>,
    modules: usize,
    kernels: usize,
    bytes: u64,
}

impl TargetTotals {
    fn add(&mut self, form: String, kernels: usize, bytes: usize) {
        self.forms.insert(form);
        self.modules += 1;
        self.kernels += kernels;
        self.bytes += bytes as u64;
    }

    fn cells(&self, target: &str) -> [String; 5] {
        [
            target.to_owned(),
            list(&self.forms),
            self.modules.to_string(),
            self.kernels.to_string(),
            size(self.bytes),
        ]
    }
}

impl Summary {
    pub fn add(&mut self, report: &FileReport) {
        self.files += 1;
        self.bytes += report.size as u64;
        if let Some(note) = report.note
            && !report.may_hide_code()
        {
            *self.without_code.entry(note.description).or_default() += 1;
        }
        if let Some(split) = &report.split {
            self.archives.extend(split.archives.iter().cloned());
        }
        let mut is_counted = Vec::new();
        for container in &report.containers {
            let is_new = self.is_first_sight_of(container);
            is_counted.push(is_new);
            if !is_new {
                continue;
            }
            let key = (container.kind, container.compression.clone());
            *self.containers.entry(key).or_default() += 1;
            self.other_entries
                .extend(container.other_entries.iter().cloned());
        }
        for object in &report.code_objects {
            if !is_counted[object.container] {
                continue;
            }
            let version = format!("v{}", object.version);
            let totals = self.amd.entry(object.target).or_default();
            totals.add(version, object.kernel_count, object.size);
            if self.first_broken_kernel.is_none()
                && let Some(defect) = object.defects.iter().find(|defect| defect.cannot_run)
            {
                let path = printable(&report.path);
                let message = &defect.message;
                self.first_broken_kernel = Some(format!("{path} ({}): {message}", object.target));
            }
            if let Some(why) = &object.unloadable {
                self.unloadable += 1;
                if self.first_unloadable.is_none() {
                    let path = printable(&report.path);
                    self.first_unloadable = Some(format!("{path} ({}): {why}", object.target));
                }
            }
        }
        for fatbin in &report.fatbins {
            self.fatbins += 1;
            self.cubins += fatbin.cubins;
            if !fatbin.has_ptx && report.cubins.is_empty() {
                self.cubins_to_list += fatbin.cubins;
            }
            self.lto += fatbin.lto;
            self.unknown_entries += fatbin.unknown_entries;
        }
        for module in &report.ptx_modules {
            let method = module.compression.as_deref().unwrap_or("plain");
            let totals = self.nvidia.entry(module.sm).or_default();
            totals.add(method.to_owned(), module.kernel_count, module.size);
        }
        for cubin in &report.cubins {
            self.cubins += usize::from(cubin.fatbin.is_none());
            if cubin.kernel_count > 0 {
                let method = cubin.compression.as_deref().unwrap_or("plain");
                let totals = self.without_ptx.entry(cubin.sm).or_default();
                totals.add(method.to_owned(), cubin.kernel_count, cubin.size);
            }
        }
    }

    fn is_first_sight_of(&mut self, container: &ContainerJson) -> bool {
        let Some(archive) = &container.archive else {
            return true;
        };
        let archive = files::real_path(Path::new(archive));
        self.kpack_objects.insert((archive, container.offset))
    }

    /// The summary of the file or folder shown as `name`.
    pub fn render(&self, name: &str, is_folder: bool) -> String {
        let files = if is_folder {
            count(self.files, "file") + ", "
        } else {
            String::new()
        };
        let mut text = format!("{HEADING}{name}{HEADING:#}: {files}{}\n", size(self.bytes));
        if !self.containers.is_empty() {
            text += &self.render_amd();
        }
        if self.fatbins > 0 || self.cubins > 0 {
            text += &self.render_nvidia();
        }
        for (note, &files) in &self.without_code {
            let what = what_files_are(note, is_folder.then_some(files));
            text += &format!("  no GPU code{what}\n");
        }
        if let Some(first) = &self.first_unloadable {
            let objects = count(self.unloadable, "code object");
            text += &format!("  {WARNING}HIP cannot load {objects}{WARNING:#}, such as {first}\n");
        }
        if let Some(first) = &self.first_broken_kernel {
            text += &format!("  {WARNING}not every kernel can run{WARNING:#}: {first}\n");
        }
        text
    }

    fn render_amd(&self) -> String {
        let mut containers = Vec::new();
        for ((kind, compression), &number) in &self.containers {
            let noun = kind.replace("code_", "bare code_").replace('_', " ");
            containers.push(match compression {
                Some(method) => format!("{} ({method})", count(number, &noun)),
                None => count(number, &noun),
            });
        }
        let mut text = format!("  AMD: {}\n", list(containers));
        let mut rows = Vec::new();
        for (target, totals) in &self.amd {
            rows.push((target.to_string(), totals));
        }
        text += &render_table("version", ">objects", &rows);
        for archive in &self.archives {
            text += &format!("    from the archive {}\n", printable(archive));
        }
        for id in &self.other_entries {
            text += &format!("    not a code object, and not read: {}\n", printable(id));
        }
        text
    }

    fn render_nvidia(&self) -> String {
        let mut text = "  NVIDIA: ".to_owned();
        if self.fatbins > 0 {
            let modules = self.nvidia.values().map(|totals| totals.modules).sum();
            let fatbins = count(self.fatbins, "fatbin");
            text += &format!("{fatbins} with {}, ", count(modules, "PTX module"));
        }
        text += &count(self.cubins, "cubin");
        if self.lto > 0 {
            text += &format!(", {}", count(self.lto, "LTO module"));
        }
        if self.unknown_entries > 0 {
            text += &format!(", {}", count(self.unknown_entries, "unknown module"));
        }
        text += "\n";
        text += &render_table("stored", ">modules", &rows_by_sm(&self.nvidia));
        if self.cubins_to_list > 0 {
            let cubins = count(self.cubins_to_list, "cubin");
            text += &format!("    `--kernel` also lists any kernels of {cubins} with no PTX\n");
        }
        if !self.without_ptx.is_empty() {
            text += "  NVIDIA, with no PTX:\n";
            text += &render_table("stored", ">cubins", &rows_by_sm(&self.without_ptx));
        }
        text
    }
}

fn rows_by_sm(totals: &BTreeMap<u32, TargetTotals>) -> Vec<(String, &TargetTotals)> {
    let rows = totals.iter().map(|(sm, it)| (format!("sm_{sm}"), it));
    rows.collect()
}

/// Ends a line about a file, or about that number of `files` in a folder, with what they are.
pub fn what_files_are(description: &str, files: Option<usize>) -> String {
    // The advice after the semicolon is for one who means to use the file.
    let what = description.split(';').next().unwrap_or_default();
    match files {
        Some(files) => format!(" in {}: {what}", count(files, "file")),
        None => format!(": {what}"),
    }
}

/// Draws a row for each target, and their sum if there are several.
fn render_table(
    forms_heading: &str,
    modules_heading: &str,
    rows: &[(String, &TargetTotals)],
) -> String {
    let mut cells = Vec::new();
    let mut sum = TargetTotals::default();
    for (target, totals) in rows {
        cells.push(totals.cells(target));
        sum.modules += totals.modules;
        sum.kernels += totals.kernels;
        sum.bytes += totals.bytes;
    }
    if rows.len() > 1 {
        cells.push(sum.cells("total"));
    }
    let headings = [
        "target",
        forms_heading,
        modules_heading,
        ">kernels",
        ">size",
    ];
    table(4, headings, cells)
}
