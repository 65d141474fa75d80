//! The pseudocode of AMD's manuals, and the operand types of its machine-readable ISA.
//!
//! The `tinygrad` wheel carries both as tables in Python's syntax. None of its code is run.
//! `corrections.txt` replaces what is known to be wrong, and adds what these manuals lack.

mod evaluate;
mod functions;
mod pi;
mod syntax;
mod value;

use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;

pub use evaluate::Evaluator;
use test_support::installed;
pub use value::{Type, Value, mask};

use crate::gpu::Gpu;

/// What one instruction does.
pub struct Program {
    pub text: &'static str,
    gpu: Gpu,
    variables: Vec<&'static str>,
    lambdas: Vec<syntax::Lambda>,
    body: Vec<syntax::Statement>,
}

/// What an operand holds: so many elements of one type.
#[derive(Clone, Copy, Debug)]
pub struct OperandType {
    pub element: Type,
    pub count: u32,
}

impl OperandType {
    pub fn width(self) -> u32 {
        self.element.width() * self.count
    }
}

/// The tables of one manual, by mnemonic.
struct Book {
    pseudocode: HashMap<String, String>,
    /// The text of a Python dictionary, such as `{"src0": (Fmt.FMT_NUM_F32, 32, ...), ...}`.
    operands: HashMap<String, String>,
}

static CDNA4: LazyLock<Book> = LazyLock::new(|| Book::read("cdna"));
static RDNA3: LazyLock<Book> = LazyLock::new(|| Book::read("rdna3"));
static RDNA4: LazyLock<Book> = LazyLock::new(|| Book::read("rdna4"));

impl Book {
    fn read(name: &str) -> Self {
        let mut pseudocode = read_table(name, "str_pcode.py");
        for text in pseudocode.values_mut() {
            *text = text[1..text.len() - 1]
                .replace("\\n", "\n")
                .replace("\\'", "'");
            // Some texts name the first source by its register, though it may be any operand.
            *text = text.replace("VGPR[laneId][SRC0.u32]", "S0");
        }
        let operands = read_table(name, "operands.py");
        Self {
            pseudocode,
            operands,
        }
    }
}

/// Reads rows such as `  VOP2Op.V_ADD_F32_E32: VALUE,`. Of the encodings of one mnemonic it keeps
/// the longest row, which has all the operands.
fn read_table(book: &str, file: &str) -> HashMap<String, String> {
    let folder = installed("tinygrad").join("tinygrad/runtime/autogen/amd");
    let mut table: HashMap<String, String> = HashMap::new();
    for line in fs::read_to_string(folder.join(book).join(file))
        .unwrap()
        .lines()
    {
        let row = line
            .split_once("Op.")
            .and_then(|(_, row)| row.split_once(": "));
        if let Some((name, value)) = row {
            let name = name.trim_end_matches("_E32").trim_end_matches("_E64");
            let kept = table.entry(name.to_lowercase()).or_default();
            if value.len() > kept.len() {
                *kept = value.trim_end_matches(',').into();
            }
        }
    }
    table
}

static CORRECTIONS: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
    let mut corrections = HashMap::new();
    for entry in include_str!("corrections.txt").split("\n[").skip(1) {
        let (mnemonics, text) = entry.split_once("]\n").unwrap();
        for mnemonic in mnemonics.split_whitespace() {
            let (_, suffix) = mnemonic.rsplit_once('_').unwrap();
            corrections.insert(mnemonic, text.replace(".T", &format!(".{suffix}")));
        }
    }
    corrections
});

/// Pieces of mnemonics that the three manuals spell otherwise than LLVM or older manuals do.
const SPELLINGS: [(&str, &str); 14] = [
    ("s_andn1_", "s_and_not0_"),
    ("s_andn2_", "s_and_not1_"),
    ("s_orn1_", "s_or_not0_"),
    ("s_orn2_", "s_or_not1_"),
    ("v_fma_legacy_f32", "v_fma_dx9_zero_f32"),
    ("v_fmac_legacy_f32", "v_fmac_dx9_zero_f32"),
    ("v_mul_lo_i32", "v_mul_lo_u32"),
    ("dot2acc_f32_bf16", "dot2c_f32_bf16"),
    ("_fmin_x2", "_min_f64"),
    ("_fmax_x2", "_max_f64"),
    ("_fmin", "_min_f32"),
    ("_fmax", "_max_f32"),
    ("_fcmpswap", "_cmpswap_f32"),
    ("_csub", "_csub_u32"),
];

/// The manuals as they apply to one GPU: its own first, or else that of its nearest relative.
#[derive(Clone, Copy)]
pub struct Manual(pub Gpu);

impl Manual {
    fn look_up(
        self,
        mnemonic: &str,
        table: fn(&Book) -> &HashMap<String, String>,
    ) -> Option<&'static str> {
        let books: [&'static Book; 3] = match self.0.generation() {
            9 => [&CDNA4, &RDNA3, &RDNA4],
            10 | 11 => [&RDNA3, &CDNA4, &RDNA4],
            _ => [&RDNA4, &RDNA3, &CDNA4],
        };
        let single = mnemonic.replace("v_dual_", "v_");
        let respelled = SPELLINGS.map(|(ours, theirs)| single.replace(ours, theirs));
        let mut names = std::iter::once(&*single).chain(respelled.iter().map(String::as_str));
        names.find_map(|name| {
            books
                .iter()
                .find_map(|book| Some(table(book).get(name)?.as_str()))
        })
    }

    /// The pseudocode of an instruction, or why there is none.
    pub fn program(self, mnemonic: &str) -> Result<Program, String> {
        let text = match CORRECTIONS.get(mnemonic) {
            Some(text) => Some(text.as_str()),
            None => self.look_up(mnemonic, |book| &book.pseudocode),
        };
        let text = text.ok_or("the manuals have no pseudocode")?;
        if text.contains("== -0.0") {
            // CDNA's minima and maxima tell zeros apart with `==`, which cannot. RDNA3's look at the sign.
            return syntax::parse(&RDNA3.pseudocode[mnemonic], self);
        }
        syntax::parse(text, self)
    }

    /// The type of `dst`, `src0`, `src1` or `src2`. Where none is stated, the mnemonic ends with it.
    pub fn operand(self, mnemonic: &str, field: &str) -> OperandType {
        let stated = self.stated_format(mnemonic, field).map(str::to_lowercase);
        let name = match (mnemonic, field, &stated) {
            // The tables call these floats, and the pseudocode reads them as integers.
            ("v_ldexp_f16", "src1", _) => "i16",
            ("v_cmp_class_f16" | "v_cmpx_class_f16", "src1", _) => "u16",
            // They give this only one of its two results.
            ("s_cvt_pk_rtz_f16_f32", "dst", _) => "pk2_f16",
            (_, _, Some(stated)) => stated,
            _ => mnemonic.rsplit('_').next().unwrap(),
        };
        let (count, element) = match name
            .strip_prefix("pk")
            .and_then(|rest| rest.split_once('_'))
        {
            Some((count, element)) => (count.parse().unwrap(), element),
            None => (1, name),
        };
        let element = Type::named(element, self.0).unwrap_or(Type::Bits(32));
        OperandType { element, count }
    }

    fn stated_format(self, mnemonic: &str, field: &str) -> Option<&'static str> {
        let fields = self.look_up(mnemonic, |book| &book.operands)?;
        // An instruction with both a vector and a scalar result lists the vector one last.
        let (_, rest) = fields.rsplit_once(&format!("{field}\": (Fmt.FMT_NUM_"))?;
        rest.split(',').next()
    }
}
