//! NVIDIA fatbins, around PTX of our own.

use crate::{Compression, Put};

/// A PTX module with these kernels, each a name and its parameters' types: `.u32`,
/// `.u64 .ptr .align 1`, or `.align 8 .b8 [168]` for an aggregate.
pub fn ptx(kernels: &[(&str, &[&str])]) -> String {
    let mut text = String::from("//\n\n.version 8.0\n.target sm_90\n.address_size 64\n");
    for (name, params) in kernels {
        let params = params.iter().enumerate().map(|(index, param)| {
            let (ty, length) = param.split_at(param.find('[').unwrap_or(param.len()));
            format!("\n\t.param {} {name}_param_{index}{length}", ty.trim_end())
        });
        let params = params.collect::<Vec<_>>().join(",");
        text += &format!("\n.visible .entry {name}({params}\n)\n{{\n\tret;\n}}\n");
    }
    text
}

/// A fatbin.
#[derive(Clone, Debug, Default)]
pub struct Fatbin {
    entries: Vec<u8>,
}

impl Fatbin {
    /// A fatbin with no entries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a PTX module for a compute capability such as 90.
    pub fn ptx(self, sm: u32, text: &str, compression: Compression) -> Self {
        let text = [text.as_bytes(), &[0]].concat();
        let flags = match compression {
            Compression::None => return self.entry(1, sm, 0, &text, None),
            Compression::Lz4 => 0x2000,
            Compression::Zstd => 0x8000,
            Compression::Zlib => panic!("a fatbin cannot use zlib"),
        };
        self.entry(
            1,
            sm,
            flags,
            &compression.apply(&text),
            Some(text.len() as u64),
        )
    }

    /// Adds a cubin entry. Beside PTX it is only counted, and then any bytes do.
    pub fn cubin(self, sm: u32, bytes: &[u8]) -> Self {
        self.entry(2, sm, 0, bytes, None)
    }

    /// Adds an entry as `nvcc --concat` writes it: modules, each with its kind and compute capability,
    /// in one zstd frame.
    pub fn concatenated(self, modules: &[(u16, u32, &[u8])]) -> Self {
        let (mut headers, mut stream) = (Vec::new(), Vec::new());
        for (index, &(kind, sm, bytes)) in modules.iter().enumerate() {
            let start = stream.len() as u64;
            stream.extend(bytes.iter().chain(&[0]));
            let size = stream.align(8) - start;
            headers.put(&[(2, kind.into()), (2, 0x0101), (4, start), (8, size)]);
            headers.put(&[(8, 0), (4, 0), (4, sm.into())]);
            // These headers differ in length, and none says by how much.
            headers.extend(vec![0; 32 + 16 * index]);
        }
        let start = self.entries.len();
        let payload = Compression::Zstd.apply(&stream);
        let mut fatbin = self.entry(0x100, 0, 0x8000, &payload, Some(stream.len() as u64));
        let mut tail = Vec::new();
        tail.put(&[(4, modules.len() as u64), (4, 8 + headers.len() as u64)]);
        tail.extend(headers);
        let header_size = 64 + tail.len() as u32;
        fatbin.entries.splice(start + 64..start + 80, tail);
        fatbin.entries[start + 4..start + 8].copy_from_slice(&header_size.to_le_bytes());
        fatbin
    }

    /// Adds any entry. It is marked as compressed if it has a `decoded_size`.
    pub fn entry(
        mut self,
        kind: u16,
        sm: u32,
        flags: u64,
        payload: &[u8],
        decoded_size: Option<u64>,
    ) -> Self {
        const SIXTY_FOUR_BIT: u64 = 1;
        let length = payload.len() as u64;
        let out = &mut self.entries;
        // 80 bytes of header, as for PTX in real files: a reader must not assume 64.
        out.put(&[
            (2, kind.into()),
            (2, 0x0101),
            (4, 80),
            (8, length.next_multiple_of(8)),
        ]);
        out.put(&[
            (4, decoded_size.map_or(0, |_| length)),
            (4, 0),
            (2, 0),
            (2, 8),
            (4, sm.into()),
        ]);
        out.put(&[
            (8, 0),
            (8, flags | SIXTY_FOUR_BIT),
            (8, 0),
            (8, decoded_size.unwrap_or(0)),
        ]);
        out.extend([0; 16]);
        out.extend(payload);
        out.align(8);
        self
    }

    /// The fatbin's bytes.
    pub fn build(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.put(&[
            (4, 0xba55_ed50),
            (2, 1),
            (2, 16),
            (8, self.entries.len() as u64),
        ]);
        out.extend(&self.entries);
        out
    }
}
