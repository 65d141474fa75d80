//! The `--kernel` view: each kernel's signature, arguments and resources.

use std::collections::HashMap;
use std::hash::Hash;

use registry_model::target::TargetId;
use registry_model::text::printable;

use super::picture;
use super::report::{Kernel, PtxKernel, Report};
use crate::output::style::{DIM, HEADING};
use crate::output::{count, demangle, table};

/// The listed kernels, each layout once. With a `target`, only the code that can run there.
pub fn render(report: &Report, target: Option<TargetId>) -> String {
    let devices = target.map(|target| target.settings());
    let amd = (report.code_objects.iter())
        .filter(|object| {
            let runs = |device| object.target.runs_on(device).is_ok();
            devices
                .as_ref()
                .is_none_or(|devices| devices.iter().any(runs))
        })
        .flat_map(|object| object.kernels.iter().map(|kernel| (kernel, object.target)));
    let amd = grouped(amd, |(k, _)| {
        (
            &k.name,
            &k.args,
            &k.hidden_args,
            k.kernarg_size,
            k.kernarg_align,
        )
    });
    let ptx = (report.ptx_modules.iter().filter(|_| target.is_none()))
        .flat_map(|module| module.kernels.iter().map(|kernel| (kernel, module.sm)));
    let ptx = grouped(ptx, |(kernel, _)| (&kernel.name, &kernel.args));

    let path = printable(&report.path);
    let amd = amd.iter().map(|builds| render_amd(&path, builds));
    amd.chain(ptx.iter().map(|builds| render_ptx(&path, builds)))
        .collect()
}

/// The items with equal keys together, in the order of their first appearance.
fn grouped<T: Copy, K: Eq + Hash>(
    items: impl Iterator<Item = T>,
    key: impl Fn(T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut indexes) = (Vec::new(), HashMap::new());
    for item in items {
        let index = *indexes.entry(key(item)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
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

fn render_amd(path: &str, builds: &[(&Kernel, TargetId)]) -> String {
    let kernel = builds[0].0;
    let rows = builds.iter().map(|(kernel, target)| {
        let block = match kernel.required_block {
            Some([x, y, z]) => format!("exactly {x}x{y}x{z}"),
            None => format!("up to {}", kernel.max_block_size),
        };
        let [wave, sgprs, vgprs, lds, private] = [
            kernel.wave_size,
            kernel.sgprs,
            kernel.vgprs,
            kernel.lds_size,
            kernel.private_size,
        ]
        .map(|number| number.to_string());
        [
            target.to_string(),
            wave,
            sgprs,
            vgprs,
            lds,
            private,
            kernel.code_size.to_string(),
            block,
        ]
    });
    let headings = [
        "target", ">wave", ">SGPRs", ">VGPRs", ">LDS", ">private", ">code", "block",
    ];
    let explicit = kernel
        .args
        .iter()
        .map(|arg| arg.offset + arg.size)
        .max()
        .unwrap_or(0);
    format!(
        "{}{}\n  {} in {explicit} bytes; the segment has {}, aligned to {}\n{}\n",
        heading(path, &kernel.name),
        table(2, headings, rows),
        count(kernel.args.len(), "argument"),
        kernel.kernarg_size,
        kernel.kernarg_align,
        picture::render(&kernel.args, &kernel.hidden_args, kernel.kernarg_size),
    )
}

fn render_ptx(path: &str, builds: &[(&PtxKernel, u32)]) -> String {
    let kernel = builds[0].0;
    let mut sms: Vec<_> = builds.iter().map(|(_, sm)| sm).collect();
    sms.sort();
    sms.dedup();
    format!(
        "{}  PTX for {}\n\n  {} in {} bytes\n{}\n",
        heading(path, &kernel.name),
        sms.iter()
            .map(|sm| format!("sm_{sm}"))
            .collect::<Vec<_>>()
            .join(", "),
        count(kernel.args.len(), "argument"),
        kernel.kernarg_size,
        picture::render(&kernel.args, &[], kernel.kernarg_size),
    )
}
