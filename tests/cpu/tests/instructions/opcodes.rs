//! Which instructions a GPU has, from the decoder's table. LLVM has the last word on each.

use crate::gpu::Gpu;

const TABLE: &str = include_str!("../../../../registry-machine-code/src/decode/opcodes.txt");

/// One encoding of an instruction.
#[derive(Clone)]
pub struct Opcode {
    /// With `_e32` or `_e64`, if it has both encodings.
    pub spelling: &'static str,
    pub mnemonic: &'static str,
    pub encoding: &'static str,
    /// In the order of assembly.
    pub fields: Vec<Field>,
    pub has_literal: bool,
}

#[derive(Clone, Copy)]
pub struct Field {
    /// Such as `Dst`, `Src0`, or `Vcc` for an implied `vcc`.
    pub role: &'static str,
    /// `s` for scalar, `v` for vector, `h` for half a vector, `a` for accumulation, `x` for `v` or `a`.
    pub bank: char,
    pub count: usize,
}

impl Opcode {
    pub fn field(&self, role: &str) -> Option<Field> {
        self.fields.iter().copied().find(|field| field.role == role)
    }

    /// Whether the mnemonic has one of these in it.
    pub fn mentions(&self, pieces: &[&str]) -> bool {
        pieces.iter().any(|piece| self.mnemonic.contains(piece))
    }
}

pub fn opcodes(gpu: Gpu) -> Vec<Opcode> {
    let mut sets = TABLE.lines().filter_map(|line| line.strip_prefix("set "));
    let set = sets.find(|set| set.split(' ').any(|name| name == gpu.processor));
    let letter = &set.unwrap()[..1];

    let mut opcodes = Vec::new();
    for form in TABLE.split("\nform ").skip(1) {
        let (heading, pairs) = form.split_once('\n').unwrap();
        let words: Vec<_> = heading.split(' ').collect();
        if !words[0].contains(letter) {
            continue;
        }
        for pair in pairs.split_whitespace() {
            let (_, spelling) = pair.split_once('=').unwrap();
            opcodes.push(Opcode {
                spelling,
                mnemonic: spelling.trim_end_matches("_e32").trim_end_matches("_e64"),
                encoding: words[1],
                fields: words.iter().filter_map(|word| field(word, gpu)).collect(),
                has_literal: words.contains(&"literal"),
            });
        }
    }
    opcodes
}

/// Reads a word such as `Dst:s1/2`.
fn field(word: &'static str, gpu: Gpu) -> Option<Field> {
    let (role, registers) = word.split_once(':')?;
    let counts = &registers[1..];
    let (in_wave32, in_wave64) = counts.split_once('/').unwrap_or((counts, counts));
    let count = if gpu.lanes == 32 {
        in_wave32
    } else {
        in_wave64
    };
    Some(Field {
        role,
        bank: registers.chars().next()?,
        count: count.parse().unwrap(),
    })
}

/// Assembly for `count` registers of a bank, such as `v[2:3]`.
pub fn registers(bank: char, first: usize, count: usize) -> String {
    match count {
        1 => format!("{bank}{first}"),
        _ => format!("{bank}[{first}:{}]", first + count - 1),
    }
}
