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

    /// Adds a cubin entry. Readers only count those, so any bytes do.
    pub fn cubin(self, sm: u32, bytes: &[u8]) -> Self {
        self.entry(2, sm, 0, bytes, None)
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
