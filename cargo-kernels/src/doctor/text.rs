//! The report, for a person.

use registry_model::text::printable;

use super::coverage::{Coverage, KernelCoverage};
use super::rdma::{Pair, Rdma, Transfer};
use super::{Compiler, Gpu, MachineReport, OVERRIDE_VARIABLE};
use crate::output::style::{BAD, GOOD, HEADING, WARNING};
use crate::output::{count, list, size};

#[derive(Default)]
struct Page(String);

impl Page {
    fn heading(&mut self, title: &str) {
        let gap = if self.0.is_empty() { "" } else { "\n" };
        self.0 += &format!("{gap}{HEADING}{}{HEADING:#}\n", printable(title));
    }

    fn line(&mut self, text: &str) {
        self.styled(anstyle::Style::new(), text);
    }

    fn styled(&mut self, style: anstyle::Style, text: &str) {
        for line in text.lines() {
            self.0 += &format!("  {style}{}{style:#}\n", printable(line));
        }
    }
}

pub fn render(report: &MachineReport) -> String {
    let mut page = Page::default();
    hip(&mut page, report);
    gpus(&mut page, report);

    page.heading("Compiler");
    match &report.compiler {
        Some(found) => compiler(&mut page, found),
        None => page.line("none; only kernels that are built from source need one"),
    }
    warn_if_missing(&mut page, report, "compiler");

    for package in &report.packages {
        coverage(&mut page, package, &report.gpus);
    }
    if report.packages.is_empty() {
        page.heading("Kernels");
        let none = "this package declares none; `cargo kernels add FILE` does";
        page.line(report.why_missing("packages").unwrap_or(none));
    }
    if let Some(found) = &report.rdma {
        rdma(&mut page, found);
    }
    page.0
}

fn warn_if_missing(page: &mut Page, report: &MachineReport, part: &str) {
    if let Some(why) = report.why_missing(part) {
        page.styled(WARNING, why);
    }
}

fn hip(page: &mut Page, report: &MachineReport) {
    page.heading("HIP");
    if let Some(hip) = &report.hip {
        page.line(&format!("{}, from {}", hip.version, hip.library));
    }
    for copy in &report.hip_copies {
        let role = if copy.used { "used" } else { "not used" };
        page.line(&format!("{role}: {}", copy.path));
    }
    warn_if_missing(page, report, "hip");
    for (name, value) in &report.variables {
        page.line(&format!("{name}={value}"));
    }
    if let Some(problem) = &report.override_problem {
        page.styled(BAD, problem);
    } else if report.variables.contains_key(OVERRIDE_VARIABLE) {
        let risk = "makes GPUs pose as another processor, whose code may not run correctly on them";
        page.styled(WARNING, &format!("{OVERRIDE_VARIABLE} {risk}"));
    } else {
        page.line(&format!("{OVERRIDE_VARIABLE} is not set"));
    }
}

fn gpus(page: &mut Page, report: &MachineReport) {
    page.heading("GPUs");
    for (index, gpu) in report.gpus.iter().enumerate() {
        let memory = size(gpu.memory);
        let mut line = format!("{index}: {}, {}, {memory}", gpu.target, gpu.name);
        if let Some(address) = &gpu.pci_address {
            line += &format!(", at {address}");
        }
        page.line(&line);
    }
    warn_if_missing(page, report, "gpus");
    if report.hip.is_none() {
        page.line("unknown without HIP; Device::cpu() and Device::dry_run() need neither");
    }
}

fn compiler(page: &mut Page, compiler: &Compiler) {
    let headers = compiler.rocm.as_deref().unwrap_or("none installed");
    let libraries = compiler.device_libraries.as_deref().unwrap_or(
        "none installed; for most math, get `rocm-device-libs` and set HIP_DEVICE_LIB_PATH",
    );
    page.line(&format!("{}, from {}", compiler.version, compiler.clang));
    page.line(&format!("linker: {}", compiler.linker));
    page.line(&format!("HIP headers: {headers}"));
    page.line(&format!("device libraries: {libraries}"));
}

fn coverage(page: &mut Page, package: &Coverage, gpus: &[Gpu]) {
    page.heading(&format!("Kernels of {}", package.package));
    if !package.audit_passed {
        page.styled(
            BAD,
            "the audit fails, so some may be left out; `cargo kernels audit` says why",
        );
    }
    if gpus.is_empty() {
        for kernel in &package.kernels {
            page.line(&format!("{}: {}", label(kernel), list(&kernel.targets)));
        }
    }
    for (index, gpu) in gpus.iter().enumerate() {
        coverage_of_gpu(page, &package.kernels, index, gpu);
    }
}

fn coverage_of_gpu(page: &mut Page, kernels: &[KernelCoverage], index: usize, gpu: &Gpu) {
    let with_code = kernels
        .iter()
        .filter(|kernel| kernel.gpus[index].code.is_some())
        .count();
    let style = if with_code == kernels.len() {
        GOOD
    } else {
        BAD
    };
    let all = count(kernels.len(), "kernel");
    let line = format!("GPU {index}, {}: code for {with_code} of {all}", gpu.target);
    page.styled(style, &line);
    for kernel in kernels {
        let on_gpu = &kernel.gpus[index];
        let status = match (&on_gpu.code, on_gpu.members_without_code) {
            (Some(code), 0) => code.to_string(),
            (Some(code), lacking) => format!("{code}, but none for {}", count(lacking, "member")),
            (None, _) => format!("no code: {}", on_gpu.reasons.join("; ")),
        };
        page.line(&format!("  {}: {status}", label(kernel)));
    }
}

fn label(kernel: &KernelCoverage) -> String {
    match &kernel.variant {
        Some(variant) => format!("{} ({variant})", kernel.name),
        None => kernel.name.clone(),
    }
}

fn rdma(page: &mut Page, rdma: &Rdma) {
    page.heading("GPUDirect RDMA");
    for adapter in &rdma.adapters {
        page.line(&match &adapter.pci_address {
            Some(address) => format!("adapter {}, at {address}", adapter.name),
            None => format!("adapter {}, which is not a PCI device", adapter.name),
        });
    }
    let dma_buf = match (rdma.kernel_has_dma_buf, rdma.settings.dma_buf) {
        (false, _) => "not in this kernel's configuration",
        (true, false) => "off until NCCL_DMABUF_ENABLE=1",
        (true, true) => "on",
    };
    let level = rdma.settings.level.name();
    let peer_memory = if rdma.peer_memory { "yes" } else { "no" };
    page.line(&format!(
        "level: {level}; peer-memory driver: {peer_memory}; dma-buf: {dma_buf}"
    ));
    if let Some(value) = &rdma.ignored_level {
        let fix = "use LOC, PIX, PXB, PHB or SYS, in upper case";
        page.styled(
            WARNING,
            &format!("RCCL ignores NCCL_NET_GDR_LEVEL={value}; {fix}"),
        );
    }
    for pair in &rdma.pairs {
        rdma_pair(page, pair);
    }
    if rdma.pairs.is_empty() {
        page.line("no pair of a GPU and an adapter was found on PCI");
    }
}

fn rdma_pair(page: &mut Page, pair: &Pair) {
    let path = pair.path.name();
    page.line(&format!("GPU {} and {}: {path}", pair.gpu, pair.adapter));
    let proxy = match &pair.proxy {
        Some(address) => format!("PXN from GPU {address}, "),
        None => String::new(),
    };
    page.line(&format!("  reads:  {proxy}{}", describe(&pair.read)));
    page.line(&format!("  writes: {}", describe(&pair.write)));
}

fn describe(transfer: &Transfer) -> String {
    let call = transfer.registration;
    match &transfer.reason {
        None => format!("direct, by {call}"),
        Some(reason) => format!("through host memory, by {call}, as {reason}"),
    }
}
