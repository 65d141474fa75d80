//! A kernel's metadata and descriptor.

use crate::{Put, Value};

/// One argument.
#[derive(Clone, Debug)]
pub struct Arg {
    offset: u32,
    size: u32,
    kind: String,
    more: Vec<(&'static str, Value)>,
}

impl Arg {
    /// An argument of any kind, such as `hidden_none` or `image`.
    pub fn new(offset: u32, size: u32, kind: &str) -> Self {
        Self {
            offset,
            size,
            kind: kind.to_owned(),
            more: Vec::new(),
        }
    }

    /// A `by_value` argument.
    pub fn value(offset: u32, size: u32) -> Self {
        Self::new(offset, size, "by_value")
    }

    /// A `global_buffer` argument.
    pub fn pointer(offset: u32) -> Self {
        Self::new(offset, 8, "global_buffer").key(".address_space", "global")
    }

    /// Gives it a name.
    pub fn named(self, name: &str) -> Self {
        self.key(".name", name)
    }

    /// Adds a metadata key, such as `.type_name` or `.is_const`.
    pub fn key(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.more.push((key, value.into()));
        self
    }

    fn metadata(&self) -> Value {
        let always = [
            (".offset", self.offset.into()),
            (".size", self.size.into()),
            (".value_kind", self.kind.as_str().into()),
        ];
        Value::map(always.into_iter().chain(self.more.clone()))
    }
}

/// One kernel. Its descriptor agrees with its metadata unless a `descriptor_` method says otherwise.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(crate) name: String,
    pub(crate) code: Vec<u8>,
    pub(crate) has_descriptor: bool,
    args: Vec<Arg>,
    kernarg_size: Option<u32>,
    kernarg_align: u32,
    lds_size: u32,
    private_size: u32,
    wave_size: Option<u32>,
    /// The descriptor's LDS, private and argument sizes, where they are not the metadata's.
    descriptor_sizes: [Option<u32>; 3],
    descriptor_wave_size: Option<u32>,
    has_dynamic_stack: bool,
    /// Keys that replace or add to the usual ones, or remove them.
    overrides: Vec<(&'static str, Option<Value>)>,
}

impl Kernel {
    /// A kernel with no arguments.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            // `s_nop 0`, so that it is not empty, and `s_endpgm` as it is up to gfx10.
            code: vec![0x00, 0x00, 0x80, 0xbf, 0x00, 0x00, 0x81, 0xbf],
            has_descriptor: true,
            args: Vec::new(),
            kernarg_size: None,
            kernarg_align: 4,
            lds_size: 0,
            private_size: 0,
            wave_size: None,
            descriptor_sizes: [None; 3],
            descriptor_wave_size: None,
            has_dynamic_stack: false,
            overrides: Vec::new(),
        }
    }

    /// Adds an argument at its own offset.
    pub fn arg(mut self, arg: Arg) -> Self {
        self.kernarg_align = self.kernarg_align.max(natural_alignment(arg.size));
        self.args.push(arg);
        self
    }

    /// Adds a value after the last argument, aligned to its size's lowest bit, up to 8.
    pub fn value(self, size: u32) -> Self {
        let offset = self.end().next_multiple_of(natural_alignment(size));
        self.arg(Arg::value(offset, size))
    }

    /// Adds a pointer after the last argument.
    pub fn pointer(self) -> Self {
        let offset = self.end().next_multiple_of(8);
        self.arg(Arg::pointer(offset))
    }

    /// Adds the 256 hidden bytes of versions 5 and 6, and lists the block counts and sizes in them.
    pub fn hidden_block(mut self) -> Self {
        let start = self.end().next_multiple_of(8);
        for (name, offset, size) in [("block_count", 0, 4), ("group_size", 12, 2)] {
            for (index, axis) in (0..).zip(["x", "y", "z"]) {
                let kind = format!("hidden_{name}_{axis}");
                self.args
                    .push(Arg::new(start + offset + index * size, size, &kind));
            }
        }
        self.kernarg_align(8).kernarg_size(start + 256)
    }

    /// Sets the segment's size; by default, the arguments' end rounded up to 4.
    pub fn kernarg_size(mut self, size: u32) -> Self {
        self.kernarg_size = Some(size);
        self
    }

    /// Sets the segment's alignment. Call it after adding the arguments.
    pub fn kernarg_align(mut self, alignment: u32) -> Self {
        self.kernarg_align = alignment;
        self
    }

    /// Sets the bytes of static LDS.
    pub fn lds_size(mut self, size: u32) -> Self {
        self.lds_size = size;
        self
    }

    /// Sets the bytes of private memory.
    pub fn private_size(mut self, size: u32) -> Self {
        self.private_size = size;
        self
    }

    /// Says that its stack may outgrow its private memory.
    pub fn dynamic_stack(mut self) -> Self {
        self.has_dynamic_stack = true;
        self.key(".uses_dynamic_stack", true)
    }

    /// Sets the wave size; by default, the target's.
    pub fn wave_size(mut self, size: u32) -> Self {
        self.wave_size = Some(size);
        self
    }

    /// Sets the most threads in a block; by default 1,024.
    pub fn max_block_size(self, threads: u32) -> Self {
        self.key(".max_flat_workgroup_size", threads)
    }

    /// Requires a block shape.
    pub fn required_block(self, block: [u32; 3]) -> Self {
        self.key(".reqd_workgroup_size", Value::array(block))
    }

    /// Sets the bytes of its function.
    pub fn code(mut self, code: &[u8]) -> Self {
        self.code = code.to_vec();
        self
    }

    /// Sets any metadata key.
    pub fn key(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.overrides.push((key, Some(value.into())));
        self
    }

    /// Leaves a metadata key out.
    pub fn without_key(mut self, key: &'static str) -> Self {
        self.overrides.push((key, None));
        self
    }

    /// Sets the LDS size in the descriptor alone.
    pub fn descriptor_lds_size(mut self, size: u32) -> Self {
        self.descriptor_sizes[0] = Some(size);
        self
    }

    /// Sets the private size in the descriptor alone.
    pub fn descriptor_private_size(mut self, size: u32) -> Self {
        self.descriptor_sizes[1] = Some(size);
        self
    }

    /// Sets the argument size in the descriptor alone; 0 means that it is not given.
    pub fn descriptor_kernarg_size(mut self, size: u32) -> Self {
        self.descriptor_sizes[2] = Some(size);
        self
    }

    /// Sets the wave size in the descriptor alone.
    pub fn descriptor_wave_size(mut self, size: u32) -> Self {
        self.descriptor_wave_size = Some(size);
        self
    }

    /// Leaves out the symbol `NAME.kd`.
    pub fn without_descriptor(mut self) -> Self {
        self.has_descriptor = false;
        self
    }

    fn end(&self) -> u32 {
        self.args
            .iter()
            .map(|arg| arg.offset.saturating_add(arg.size))
            .max()
            .unwrap_or(0)
    }

    fn segment_size(&self) -> u32 {
        self.kernarg_size
            .unwrap_or_else(|| self.end().next_multiple_of(4))
    }

    pub(crate) fn metadata(&self, default_wave_size: u32) -> Value {
        let mut pairs = vec![
            (".args", Value::array(self.args.iter().map(Arg::metadata))),
            (".group_segment_fixed_size", self.lds_size.into()),
            (".kernarg_segment_align", self.kernarg_align.into()),
            (".kernarg_segment_size", self.segment_size().into()),
            (".max_flat_workgroup_size", 1024.into()),
            (".name", self.name.as_str().into()),
            (".private_segment_fixed_size", self.private_size.into()),
            (".sgpr_count", 8.into()),
            (".symbol", Value::Str(format!("{}.kd", self.name))),
            (".vgpr_count", 4.into()),
            (
                ".wavefront_size",
                self.wave_size.unwrap_or(default_wave_size).into(),
            ),
        ];
        for (key, value) in &self.overrides {
            pairs.retain(|(other, _)| other != key);
            pairs.extend(value.clone().map(|value| (*key, value)));
        }
        Value::map(pairs)
    }

    pub(crate) fn descriptor(&self, default_wave_size: u32, entry_offset: u64) -> Vec<u8> {
        const KERNARG_POINTER: u64 = 1 << 3;
        let mut out = Vec::new();
        let sizes = [self.lds_size, self.private_size, self.segment_size()];
        for (own, size) in self.descriptor_sizes.into_iter().zip(sizes) {
            out.put(&[(4, own.unwrap_or(size).into())]);
        }
        out.put(&[(4, 0), (8, entry_offset)]);
        out.resize(56, 0);
        let wave_size = self
            .descriptor_wave_size
            .or(self.wave_size)
            .unwrap_or(default_wave_size);
        let wave32 = u64::from(wave_size == 32) << 10;
        let dynamic_stack = u64::from(self.has_dynamic_stack) << 11;
        out.put(&[(8, KERNARG_POINTER | wave32 | dynamic_stack)]);
        out
    }
}

fn natural_alignment(size: u32) -> u32 {
    1 << size.trailing_zeros().min(3)
}
