//! The `--kernel` view: each kernel's signature, arguments and resources.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use registry_model::target::TargetId;
use registry_model::text::printable;

use super::picture;
use super::report::{AmdKernelJson, CodeObjectJson, FileReport, PtxKernelJson};
use super::uses::AllUses;
use crate::output::style::{DIM, HEADING};
use crate::output::{count, demangle, list, table};

/// A kernel as it was built for one target, and the object that holds it.
type AmdBuild<'a> = (&'a AmdKernelJson, &'a CodeObjectJson);

/// A kernel as it was built for one `sm_` number.
type PtxBuild<'a> = (&'a PtxKernelJson, u32);

/// Shows the listed kernels, each layout once. With a `target`, it shows only code that runs there.
pub fn render(report: &FileReport, target: Option<TargetId>) -> String {
    let path = printable(&report.path);
    let mut text = String::new();
    for builds in amd_builds(report, target) {
        text += &render_amd(&path, &builds);
    }
    if target.is_none() {
        for builds in ptx_builds(report) {
            text += &render_ptx(&path, &builds);
        }
        for builds in cubin_builds(report) {
            text += &render_cubin(&path, &builds);
        }
    }
    text
}

/// The AMD kernels, with those of one name and layout together.
fn amd_builds(report: &FileReport, target: Option<TargetId>) -> Vec<Vec<AmdBuild<'_>>> {
    let mut builds = Vec::new();
    for object in &report.code_objects {
        if object.kernels.is_empty() {
            continue;
        }
        if target.is_some_and(|target| !object.target.runs_on_some_of(&target)) {
            continue;
        }
        for kernel in &object.kernels {
            let segment = (kernel.kernarg_size, kernel.kernarg_align);
            let key = (&kernel.name, &*kernel.args, &*kernel.hidden_args, segment);
            builds.push((key, (kernel, object)));
        }
    }
    group_by_key(builds)
}

/// The PTX kernels, with those of one name and layout together.
fn ptx_builds(report: &FileReport) -> Vec<Vec<PtxBuild<'_>>> {
    let mut builds = Vec::new();
    for module in &report.ptx_modules {
        for kernel in &module.kernels {
            let key = (&kernel.name, &kernel.args);
            builds.push((key, (kernel, module.sm)));
        }
    }
    group_by_key(builds)
}

/// Likewise the kernels of the cubins.
fn cubin_builds(report: &FileReport) -> Vec<Vec<PtxBuild<'_>>> {
    let mut builds = Vec::new();
    for cubin in &report.cubins {
        for kernel in &cubin.kernels {
            builds.push(((&kernel.name, &kernel.args), (kernel, cubin.sm)));
        }
    }
    group_by_key(builds)
}

/// Puts the items with equal keys together, in the order of their first appearance.
fn group_by_key<K: Eq + Hash, T>(items: Vec<(K, T)>) -> Vec<Vec<T>> {
    let mut groups = Vec::new();
    let mut indexes = HashMap::new();
    for (key, item) in items {
        let index = *indexes.entry(key).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(item);
    }
    groups
}

fn heading(path: &str, symbol: &str) -> String {
    let signature = demangle(symbol);
    let mut text = format!(
        "{HEADING}{}{HEADING:#}\n",
        printable(signature.as_deref().unwrap_or(symbol))
    );
    if signature.is_some() {
        text += &format!("  {DIM}symbol{DIM:#} {}\n", printable(symbol));
    }
    text + &format!("  {DIM}in{DIM:#} {path}\n")
}

fn render_amd(path: &str, builds: &[AmdBuild<'_>]) -> String {
    let (kernel, _) = builds[0];
    let rows = builds.iter().map(resource_cells);
    let headings = [
        "target", ">wave", ">SGPRs", ">VGPRs", ">LDS", ">private", ">code", "block",
    ];
    let ends = kernel.args.iter().map(|arg| arg.offset + arg.size);
    let explicit = ends.max().unwrap_or(0);
    let mut uses = AllUses::default();
    for (kernel, object) in builds {
        if let Some(of_this_build) = &kernel.uses {
            uses.add(object.target, of_this_build);
        }
    }
    format!(
        "{}{}{}\n  {} in {explicit} bytes; the segment has {}, aligned to {}\n{}{}\n",
        heading(path, &kernel.name),
        table(2, headings, rows),
        defect_lines(builds),
        count(kernel.args.len(), "argument"),
        kernel.kernarg_size,
        kernel.kernarg_align,
        picture::render(
            &kernel.args,
            &kernel.hidden_args,
            &uses.claims(),
            kernel.kernarg_size
        ),
        uses.render(),
    )
}

fn defect_lines(builds: &[AmdBuild<'_>]) -> String {
    let mut text = String::new();
    for (kernel, object) in builds {
        for defect in object.defects_of(&kernel.name) {
            text += &format!("  {}: {}\n", object.target, defect.message);
        }
    }
    text
}

fn resource_cells(&(kernel, object): &AmdBuild<'_>) -> [String; 8] {
    let block = match kernel.required_block {
        Some([x, y, z]) => format!("exactly {x}x{y}x{z}"),
        None => format!("up to {}", kernel.max_block_size),
    };
    let lds = match kernel.descriptor_lds_size {
        Some(size) => format!("{size} (metadata: {})", kernel.lds_size),
        None => kernel.lds_size.to_string(),
    };
    let mut private = kernel.private_size.to_string();
    if kernel.dynamic_stack {
        private += " + dynamic stack";
    }
    [
        object.target.to_string(),
        kernel.wave_size.to_string(),
        kernel.sgprs.to_string(),
        kernel.vgprs.to_string(),
        lds,
        private,
        kernel.code_size.to_string(),
        block,
    ]
}

fn render_ptx(path: &str, builds: &[PtxBuild<'_>]) -> String {
    let (kernel, _) = builds[0];
    let sms: BTreeSet<_> = builds.iter().map(|(_, sm)| sm).collect();
    // Lines are those of one module, so only the first is shown.
    let followed = builds
        .iter()
        .find_map(|(it, sm)| Some((it.uses.as_ref()?, sm)));
    let claims = Vec::from_iter(followed.iter().flat_map(|(uses, _)| &uses.0.claims));
    let uses = followed.map(|(uses, sm)| uses.render(&format!("sm_{sm}")));
    format!(
        "{}  PTX for {}\n\n  {} in {} bytes\n{}{}\n",
        heading(path, &kernel.name),
        list(sms.iter().map(|sm| format!("sm_{sm}"))),
        count(kernel.args.len(), "argument"),
        kernel.kernarg_size,
        picture::render(&kernel.args, &[], &claims, kernel.kernarg_size),
        uses.unwrap_or_default(),
    )
}

fn render_cubin(path: &str, builds: &[PtxBuild<'_>]) -> String {
    let (kernel, _) = builds[0];
    let sms: BTreeSet<_> = builds.iter().map(|(_, sm)| sm).collect();
    format!(
        "{}  machine code for {}; its uses of the arguments are not known\n\n  {} in {} bytes\n{}\n",
        heading(path, &kernel.name),
        list(sms.iter().map(|sm| format!("sm_{sm}"))),
        count(kernel.args.len(), "argument"),
        kernel.kernarg_size,
        picture::render(&kernel.args, &[], &[], kernel.kernarg_size),
    )
}
