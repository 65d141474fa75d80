//! Explains the kernels of sources that were asked for, and reach something which we leave out.

use std::collections::BTreeSet;

use registry_audit::finding::{Code, Finding, Span, grouped};
use registry_model::lock::LeftOutKernel;
use registry_model::names::qualified_name;
use registry_model::text::printable;
use registry_model::wording::counted;

const WAY_ROUND: &str =
    "put what only NVIDIA has under `#ifdef __NVCC__`, with plain C++ after `#else`";

/// One finding that names each of the `kernels` of one source, with its cause.
pub(super) fn not_generated(kernels: &[&LeftOutKernel], span: &Span) -> Finding {
    let symbols = BTreeSet::from_iter(kernels.iter().map(|it| &it.symbol));
    let message = format!(
        "{} has {} that cannot be compiled for AMD's GPUs",
        kernels[0].source,
        counted(symbols.len() as u64, "kernel")
    );
    Finding::new(Code::NotGenerated, span, message)
        .found(causes(kernels))
        .fix(format!("narrow `generate`, or {WAY_ROUND}"))
}

/// The finding for a `name` that only left-out `kernels` have.
pub(super) fn missing(name: &str, kernels: &[&LeftOutKernel], span: &Span) -> Finding {
    let source = &kernels[0].source;
    let message = format!("`{name}` of {source} cannot be compiled for AMD's GPUs");
    Finding::new(Code::MissingSymbol, span, message)
        .found(causes(kernels))
        .fix(WAY_ROUND)
}

/// A line for each cause, with the names of the kernels that reach it.
pub fn causes(kernels: &[&LeftOutKernel]) -> String {
    let mut lines = Vec::new();
    for group in grouped(kernels, |it| &it.cause) {
        let mut names = BTreeSet::new();
        for LeftOutKernel { symbol, .. } in &group {
            let name = qualified_name(symbol).unwrap_or_else(|| symbol.clone());
            names.insert(format!("`{name}`"));
        }
        let names = Vec::from_iter(names).join(", ");
        lines.push(printable(&format!("{}, reached by {names}", group[0].cause)).into_owned());
    }
    lines.join("\n")
}
