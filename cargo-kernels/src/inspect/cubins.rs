//! The cubins that a report lists: a file that is one, and those of fatbins with no PTX.

use registry_formats::Result;
use registry_formats::cubin::{self, Cubin, CubinKernel};
use registry_formats::fatbin::Fatbin;
use serde::Serialize;

use super::listing::Listing;
use super::report::{ArgJson, PtxKernelJson, as_sm};

#[derive(Serialize)]
pub struct CubinJson {
    #[serde(rename = "target", serialize_with = "as_sm")]
    pub sm: u32,
    /// Its decoded size in bytes.
    pub size: usize,
    /// An index into the report's fatbins; `None` if the file is the cubin.
    pub fatbin: Option<usize>,
    pub compression: Option<String>,
    pub kernel_count: usize,
    pub kernels: Vec<PtxKernelJson>,
    /// Why its kernels could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unread: Option<String>,
}

/// The report of a file that is one cubin; `None` for any other file.
pub fn of_file(bytes: &[u8], listing: &Listing) -> Result<Option<CubinJson>> {
    let Some(sm) = cubin::target_of(bytes) else {
        return Ok(None);
    };
    let mut report = CubinJson::new(sm, bytes.len());
    report.list(&Cubin::parse(bytes)?, listing);
    Ok(Some(report))
}

/// The reports of those cubins of a fatbin that are read. `index` is the fatbin's place in its file.
pub fn of_fatbin(index: usize, fatbin: &Fatbin<'_>, listing: &Listing) -> Vec<CubinJson> {
    let mut reports = Vec::new();
    fatbin.read_cubins_unless_ptx(|entry, cubin| {
        let mut report = CubinJson::new(entry.sm, entry.decoded_size() as usize);
        report.fatbin = Some(index);
        report.compression = entry.method().map(|method| method.to_string());
        match cubin {
            Ok(cubin) => report.list(&cubin, listing),
            Err(error) => report.unread = Some(error.to_string()),
        }
        reports.push(report);
    });
    reports
}

impl CubinJson {
    fn new(sm: u32, size: usize) -> Self {
        Self {
            sm,
            size,
            fatbin: None,
            compression: None,
            kernel_count: 0,
            kernels: Vec::new(),
            unread: None,
        }
    }

    fn list(&mut self, cubin: &Cubin<'_>, listing: &Listing) {
        self.kernel_count = cubin.kernels.len();
        let listed = cubin.kernels.iter().filter(|it| listing.includes(&it.name));
        self.kernels = listed.map(describe).collect();
    }
}

fn describe(kernel: &CubinKernel) -> PtxKernelJson {
    let args = kernel.params.iter().map(|param| ArgJson {
        offset: param.offset,
        size: param.size,
        kind: format!("[u8; {}]", param.size),
        name: None,
        type_name: None,
    });
    PtxKernelJson {
        name: kernel.name.clone(),
        kernarg_size: kernel.size(),
        args: args.collect(),
        uses: None,
    }
}
