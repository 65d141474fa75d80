//! How many kernels of real libraries are accepted, and that all they use is tested here.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use registry_cpu::{can_run, judge};
use registry_formats::code_object::CodeObject;
use registry_formats::container;
use registry_model::target::TargetId;
use test_support::corpus;

use crate::{arithmetic, control, lanes, matrix, memory};

#[test]
#[ignore = "needs the corpus, llvm-22 and AMD's pseudocode"]
fn the_small_libraries_are_accepted_and_tested() {
    Census::of(&["A1", "A2", "A3", "A4", "A5", "A6", "A8"]).assert_coverage();
}

#[test]
#[ignore = "needs the large corpus, llvm-22 and AMD's pseudocode"]
fn large_all_libraries_are_accepted_and_tested() {
    Census::of(&["A1", "A2", "A3", "A4", "A5", "A6", "A8", "G1", "G3"]).assert_coverage();
}

#[derive(Default)]
struct Census {
    /// By family: the kernels that are accepted, and all.
    kernels: BTreeMap<&'static str, (usize, usize)>,
    /// The mnemonics that are accepted in some form, in some kernel.
    accepted: BTreeSet<&'static str>,
    /// How many kernels each refused mnemonic is in.
    refused: BTreeMap<&'static str, usize>,
    /// By processor and wave size, the latest instructions that were judged.
    caches: HashMap<(String, u32), Vec<Option<Judged>>>,
}

/// Libraries have tens of millions of instructions, and repeat most of them often.
const CACHE_BITS: u32 = 17;

/// An accepted instruction of at most eight bytes.
#[derive(Clone, Copy)]
struct Judged {
    bits: u64,
    length: usize,
    mnemonic: &'static str,
}

/// What a function uses.
#[derive(Default)]
struct Uses {
    refused: BTreeSet<&'static str>,
    /// The addresses that it works out from its own, which include those of what it calls.
    references: Vec<u64>,
}

impl Census {
    fn of(libraries: &[&str]) -> Self {
        let mut census = Self::default();
        for file in libraries.iter().flat_map(|id| files_under(&corpus(id))) {
            let visited = container::for_each_object(&fs::read(file).unwrap(), |object| {
                census.add_object(object);
                Ok(())
            });
            visited.unwrap();
        }
        census
    }

    fn add_object(&mut self, bytes: &[u8]) {
        let object = CodeObject::parse(bytes).unwrap();
        let processor = object.target.processor().to_string();
        if ["gfx803", "gfx1250"].contains(&&*processor) || object.kernels.is_empty() {
            return;
        }
        assert!(can_run(object.target), "{processor}");
        let elf = object::File::parse(bytes).unwrap();
        let functions = functions(&elf);
        let entries: HashMap<_, _> = elf
            .dynamic_symbols()
            .map(|symbol| (symbol.name().unwrap(), symbol.address()))
            .collect();
        let mut uses = HashMap::new();
        for kernel in &object.kernels {
            let wave_size = kernel.wave_size;
            let mut refused = BTreeSet::new();
            let mut to_visit = vec![entries[kernel.symbol.trim_end_matches(".kd")]];
            let mut visited = BTreeSet::new();
            while let Some(start) = to_visit.pop() {
                if let Some(code) = functions.get(&start)
                    && visited.insert(start)
                {
                    let uses = uses
                        .entry(start)
                        .or_insert_with(|| self.scan(object.target, wave_size, start, code));
                    refused.extend(&uses.refused);
                    to_visit.extend(&uses.references);
                }
            }
            assert!(!visited.is_empty(), "{} has no code", kernel.name);
            let (accepted, all) = self.kernels.entry(family(&processor)).or_default();
            *accepted += usize::from(refused.is_empty());
            *all += 1;
            for mnemonic in refused {
                *self.refused.entry(mnemonic).or_default() += 1;
            }
        }
    }

    fn scan(&mut self, target: TargetId, wave_size: u32, start: u64, code: &[u8]) -> Uses {
        let key = (target.processor().to_string(), wave_size);
        let cache = self
            .caches
            .entry(key)
            .or_insert_with(|| vec![None; 1 << CACHE_BITS]);
        let mut uses = Uses::default();
        let mut own_address = None;
        let mut offset = 0;
        while offset < code.len() {
            let rest = &code[offset..];
            let pair = first_eight_bytes(rest);
            let judged = cached(cache, pair & 0xffff_ffff, 4).or_else(|| cached(cache, pair, 8));
            let Judged {
                length, mnemonic, ..
            } = judged.unwrap_or_else(|| {
                let Some(verdict) = judge(target, wave_size, rest) else {
                    uses.refused.insert("bytes that are no instruction");
                    return Judged {
                        bits: 0,
                        length: 4,
                        mnemonic: "",
                    };
                };
                let bits = if verdict.length == 4 {
                    pair & 0xffff_ffff
                } else {
                    pair
                };
                let judged = Judged {
                    bits,
                    length: verdict.length,
                    mnemonic: verdict.mnemonics[0],
                };
                if verdict.is_accepted {
                    self.accepted.extend(verdict.mnemonics);
                    cache[slot(bits)] = Some(judged);
                } else {
                    uses.refused.extend(verdict.mnemonics);
                }
                judged
            });
            offset += length;
            // A call reads its own address, and adds a literal.
            if mnemonic == "s_getpc_b64" {
                own_address = Some(start + offset as u64);
            } else if let Some(address) = own_address
                && ["s_add_u32", "s_add_co_u32"].contains(&mnemonic)
            {
                uses.references
                    .push(address.wrapping_add_signed(pair as i64 >> 32));
                own_address = None;
            }
        }
        uses
    }

    fn assert_coverage(&self) {
        let (mut accepted, mut all) = (0, 0);
        for (family, &(some, total)) in &self.kernels {
            println!(
                "{family}: {some} of {total}, {:.2}%",
                100.0 * some as f64 / total as f64
            );
            (accepted, all) = (accepted + some, all + total);
        }
        println!(
            "all: {accepted} of {all}, with {} mnemonics",
            self.accepted.len()
        );
        println!("refused: {:?}", self.refused);
        assert!(all > 2000 && accepted * 1000 >= all * 999);
        assert_eq!(self.kernels.len(), 7);
        assert!(
            self.kernels
                .values()
                .all(|(some, total)| some * 100 >= total * 99)
        );

        let mut untested = self.accepted.clone();
        for outcome in [
            &control::CONTROL,
            &lanes::MOVES,
            &matrix::PRODUCTS,
            &memory::special::SPECIAL,
            &memory::ACCESSES,
            &arithmetic::SCALAR,
            &arithmetic::VECTOR,
        ] {
            untested.retain(|mnemonic| !outcome.reached.contains(mnemonic));
        }
        assert!(untested.is_empty(), "no test reaches {untested:?}");
    }
}

fn first_eight_bytes(code: &[u8]) -> u64 {
    match code.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => u32::from_le_bytes(*code.first_chunk().unwrap()).into(),
    }
}

fn slot(bits: u64) -> usize {
    (bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CACHE_BITS)) as usize
}

fn cached(cache: &[Option<Judged>], bits: u64, length: usize) -> Option<Judged> {
    match cache[slot(bits)] {
        Some(judged) if judged.bits == bits && judged.length == length => Some(judged),
        _ => None,
    }
}

/// The code of each function, by its address. One with no size goes on to the next.
fn functions<'a>(elf: &object::File<'a>) -> BTreeMap<u64, &'a [u8]> {
    let text = elf.section_by_name(".text").unwrap();
    let (start, code) = (text.address(), text.data().unwrap());
    let symbols = elf.symbols().chain(elf.dynamic_symbols());
    let sizes: BTreeMap<_, _> = symbols
        .filter(|symbol| symbol.section_index() == Some(text.index()))
        .filter(|symbol| symbol.kind() == SymbolKind::Text || symbol.is_global())
        .map(|symbol| (symbol.address(), symbol.size()))
        .collect();
    let mut functions = BTreeMap::new();
    for (&address, &size) in &sizes {
        let next = sizes.range(address + 1..).next().map(|(&next, _)| next);
        let end = if size > 0 {
            address + size
        } else {
            next.unwrap_or(start + text.size())
        };
        functions.insert(
            address,
            &code[(address - start) as usize..(end - start) as usize],
        );
    }
    functions
}

fn family(processor: &str) -> &'static str {
    match processor {
        "gfx90a" => "gfx90a",
        "gfx940" | "gfx941" | "gfx942" | "gfx9-4-generic" => "gfx942",
        "gfx950" => "gfx950",
        _ if processor.starts_with("gfx9") => "gfx900 to gfx908",
        _ if processor.starts_with("gfx10") => "gfx10",
        _ if processor.starts_with("gfx11") => "gfx11",
        _ => "gfx12",
    }
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path).unwrap() {
        files.extend(files_under(&entry.unwrap().path()));
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "co"));
    files
}
