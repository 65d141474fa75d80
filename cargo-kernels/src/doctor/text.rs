//! The report, for a person.

use registry_model::text::printable;

use super::coverage::{Coverage, KernelCoverage};
use super::rdma::{Rdma, Verdict};
use super::{Compiler, OVERRIDE_VARIABLE, Report};
use crate::output::style::{BAD, GOOD, HEADING, WARNING};
use crate::output::{count, size};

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

pub fn render(report: &Report) -> String {
    let mut page = Page::default();
    let why_missing = |page: &mut Page, part| {
        page.styled(WARNING, report.missing.get(part).map_or("", String::as_str));
    };

    page.heading("HIP");
    if let Some(hip) = &report.hip {
        page.line(&format!("{}, from {}", hip.version, hip.library));
    }
    why_missing(&mut page, "hip");
    for (name, value) in &report.variables {
        page.line(&format!("{name}={value}"));
    }
    if report.variables.contains_key(OVERRIDE_VARIABLE) {
        let risk = "makes GPUs pose as another processor, whose code may not run correctly on them";
        page.styled(WARNING, &format!("{OVERRIDE_VARIABLE} {risk}"));
    } else {
        page.line(&format!("{OVERRIDE_VARIABLE} is not set"));
    }

    page.heading("GPUs");
    for (index, gpu) in report.gpus.iter().enumerate() {
        let address = gpu
            .pci_address
            .as_ref()
            .map(|it| format!(", at {it}"))
            .unwrap_or_default();
        page.line(&format!(
            "{index}: {}, {}, {}{address}",
            gpu.target,
            gpu.name,
            size(gpu.memory)
        ));
    }
    why_missing(&mut page, "gpus");
    if report.hip.is_none() {
        page.line("unknown without HIP; Device::cpu() and Device::dry_run() need neither");
    }

    page.heading("Compiler");
    match &report.compiler {
        Some(found) => compiler(&mut page, found),
        None => page.line("none; only kernels that are built from source need one"),
    }
    why_missing(&mut page, "compiler");

    for package in &report.packages {
        coverage(&mut page, package, report);
    }
    if report.packages.is_empty() {
        page.heading("Kernels");
        let none = "this package declares none; `cargo kernels add FILE` does";
        page.line(report.missing.get("packages").map_or(none, String::as_str));
    }
    if let Some(found) = &report.rdma {
        rdma(&mut page, found);
    }
    page.0
}

fn compiler(page: &mut Page, compiler: &Compiler) {
    page.line(&format!("{}, from {}", compiler.version, compiler.clang));
    page.line(&format!("linker: {}", compiler.linker));
    page.line(&format!(
        "HIP headers: {}",
        compiler.rocm.as_deref().unwrap_or("none installed")
    ));
    let libraries = compiler
        .device_libraries
        .as_deref()
        .unwrap_or("none installed");
    page.line(&format!("device libraries: {libraries}"));
}

fn coverage(page: &mut Page, package: &Coverage, report: &Report) {
    page.heading(&format!("Kernels of {}", package.package));
    if !package.audit_passed {
        page.styled(
            BAD,
            "the audit fails, so some may be left out; `cargo kernels audit` says why",
        );
    }
    let name = |kernel: &KernelCoverage| match &kernel.variant {
        Some(variant) => format!("{} ({variant})", kernel.name),
        None => kernel.name.clone(),
    };
    if report.gpus.is_empty() {
        for kernel in &package.kernels {
            let targets: Vec<_> = kernel.targets.iter().map(String::as_str).collect();
            page.line(&format!("{}: {}", name(kernel), targets.join(", ")));
        }
    }
    for (index, gpu) in report.gpus.iter().enumerate() {
        let served = package
            .kernels
            .iter()
            .filter(|it| it.gpus[index].code.is_some())
            .count();
        let style = if served == package.kernels.len() {
            GOOD
        } else {
            BAD
        };
        let all = count(package.kernels.len(), "kernel");
        page.styled(
            style,
            &format!("GPU {index}, {}: code for {served} of {all}", gpu.target),
        );
        for kernel in &package.kernels {
            let on_gpu = &kernel.gpus[index];
            let status = match (&on_gpu.code, on_gpu.members_without_code) {
                (Some(code), 0) => code.clone(),
                (Some(code), lacking) => {
                    format!("{code}, but none for {}", count(lacking, "member"))
                }
                (None, _) => format!("no code: {}", on_gpu.reasons.join("; ")),
            };
            page.line(&format!("  {}: {status}", name(kernel)));
        }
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
    let (level, peer_memory) = (
        rdma.settings.level.name(),
        if rdma.peer_memory { "yes" } else { "no" },
    );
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
    let describe = |verdict: &Verdict| match &verdict.reason {
        None => format!("direct, by {}", verdict.registration),
        Some(reason) => format!(
            "through host memory, by {}, as {reason}",
            verdict.registration
        ),
    };
    for pair in &rdma.pairs {
        page.line(&format!(
            "GPU {} and {}: {}",
            pair.gpu,
            pair.adapter,
            pair.path.name()
        ));
        let proxy = pair
            .proxy
            .as_ref()
            .map(|it| format!("PXN from GPU {it}, "))
            .unwrap_or_default();
        page.line(&format!("  reads:  {proxy}{}", describe(&pair.read)));
        page.line(&format!("  writes: {}", describe(&pair.write)));
    }
    if rdma.pairs.is_empty() {
        page.line("no pair of a GPU and an adapter was found on PCI");
    }
}
