//! The default view: what a file or a whole folder holds, in one screen.

use std::collections::{BTreeMap, BTreeSet};

use registry_model::target::TargetId;
use registry_model::text::printable;

use super::report::Report;
use crate::output::style::{HEADING, WARNING};
use crate::output::{count, size, table};

/// Totals over any number of reports.
#[derive(Default)]
pub struct Summary {
    files: usize,
    bytes: u64,
    /// How many containers there are of each kind and compression.
    containers: BTreeMap<(&'static str, Option<String>), usize>,
    other_entries: BTreeSet<String>,
    amd: BTreeMap<TargetId, Row>,
    fatbins: usize,
    cubins: usize,
    lto: usize,
    unknown_entries: usize,
    nvidia: BTreeMap<u32, Row>,
    /// How many files with no GPU code there are of each description.
    without_code: BTreeMap<&'static str, usize>,
    /// How many code objects HIP could not load, and the first.
    unloadable: Option<(usize, String)>,
}

#[derive(Default)]
struct Row {
    /// Code object versions, or compression methods.
    forms: BTreeSet<String>,
    modules: usize,
    kernels: usize,
    bytes: u64,
}

impl Row {
    fn add(&mut self, form: String, kernels: usize, bytes: usize) {
        self.forms.insert(form);
        self.modules += 1;
        self.kernels += kernels;
        self.bytes += bytes as u64;
    }
}

impl Summary {
    pub fn add(&mut self, report: &Report) {
        self.files += 1;
        self.bytes += report.size as u64;
        if let Some(note) = report.note {
            *self.without_code.entry(note).or_default() += 1;
        }
        for container in &report.containers {
            *self
                .containers
                .entry((container.kind, container.compression.clone()))
                .or_default() += 1;
            self.other_entries
                .extend(container.other_entries.iter().cloned());
        }
        for object in &report.code_objects {
            let row = self.amd.entry(object.target).or_default();
            row.add(
                format!("v{}", object.version),
                object.kernel_count,
                object.size,
            );
            if let Some(why) = &object.unloadable {
                let first = || {
                    (
                        0,
                        format!("{} ({}): {why}", printable(&report.path), object.target),
                    )
                };
                self.unloadable.get_or_insert_with(first).0 += 1;
            }
        }
        for fatbin in &report.fatbins {
            self.fatbins += 1;
            self.cubins += fatbin.cubins;
            self.lto += fatbin.lto;
            self.unknown_entries += fatbin.unknown_entries;
        }
        for module in &report.ptx_modules {
            let form = module
                .compression
                .clone()
                .unwrap_or_else(|| "plain".to_owned());
            self.nvidia
                .entry(module.sm)
                .or_default()
                .add(form, module.kernel_count, module.size);
        }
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
        if self.fatbins > 0 {
            text += &self.render_nvidia();
        }
        for (note, &files) in &self.without_code {
            // The advice after the semicolon is for a file that was named, not for any neighbour.
            let what = note.split(';').next().unwrap_or_default();
            let which = if is_folder {
                format!(" in {}", count(files, "file"))
            } else {
                "".into()
            };
            text += &format!("  no GPU code{which}: {what}\n");
        }
        if let Some((objects, first)) = &self.unloadable {
            let objects = count(*objects, "code object");
            text += &format!("  {WARNING}HIP cannot load {objects}{WARNING:#}, such as {first}\n");
        }
        text
    }

    fn render_amd(&self) -> String {
        let containers = self
            .containers
            .iter()
            .map(|((kind, compression), &number)| {
                let kind = kind.replace("code_", "bare code_").replace('_', " ");
                let method = compression.as_ref().map(|method| format!(" ({method})"));
                count(number, &kind) + &method.unwrap_or_default()
            });
        let mut text = format!("  AMD: {}\n", containers.collect::<Vec<_>>().join(", "));
        let rows = self
            .amd
            .iter()
            .map(|(target, row)| (target.to_string(), row));
        text += &render_rows(["version", "objects"], rows.collect());
        for id in &self.other_entries {
            text += &format!("    not a code object, and not read: {}\n", printable(id));
        }
        text
    }

    fn render_nvidia(&self) -> String {
        let mut text = format!("  NVIDIA: {}", count(self.fatbins, "fatbin"));
        let modules = self.nvidia.values().map(|row| row.modules).sum();
        text += &format!(
            " with {}, {}",
            count(modules, "PTX module"),
            count(self.cubins, "cubin")
        );
        for (number, noun) in [
            (self.lto, "LTO module"),
            (self.unknown_entries, "unknown module"),
        ] {
            if number > 0 {
                text += &format!(", {}", count(number, noun));
            }
        }
        let rows = self
            .nvidia
            .iter()
            .map(|(sm, row)| (format!("sm_{sm}"), row));
        text + "\n" + &render_rows(["stored", "modules"], rows.collect())
    }
}

fn render_rows([form, modules]: [&str; 2], rows: Vec<(String, &Row)>) -> String {
    let mut total = Row::default();
    for (_, row) in &rows {
        total.modules += row.modules;
        total.kernels += row.kernels;
        total.bytes += row.bytes;
    }
    let total = (rows.len() > 1).then(|| ("total".to_owned(), &total));
    let cells = rows.into_iter().chain(total).map(|(target, row)| {
        let forms = row
            .forms
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        [
            target,
            forms,
            row.modules.to_string(),
            row.kernels.to_string(),
            size(row.bytes),
        ]
    });
    table(
        4,
        ["target", form, &format!(">{modules}"), ">kernels", ">size"],
        cells,
    )
}
