//! Follows a PTX kernel's parameters through its body. When in doubt it claims nothing.
//!
//! PTX has as many registers as it likes, and compilers give each one job. So the order of the
//! instructions is ignored: a register holds what all the instructions that write it have in common.
//! That takes time in proportion to the text, whatever its branches are.
//!
//! `values` goes forwards, and finds what a register surely holds. `fates` goes backwards, and finds
//! what may become of it. Claims rest on the first, and the second withdraws them.

mod body;
mod conclude;
mod fates;
mod lexer;
mod opcode;
mod values;

use std::collections::{BTreeMap, HashMap};

use registry_model::uses::OriginalUses;

use super::PtxKernel;
use body::Body;
use lexer::Lexer;

/// What one kernel's text shows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Followed {
    /// The line of its `.entry`, counted from 1.
    pub line: u32,
    /// What it does with its parameters.
    pub uses: OriginalUses,
    /// For each claim on the first element of an array, by its offset, the bytes to the next element.
    pub strides: BTreeMap<u32, u32>,
}

/// Follows each of `kernels`, which are some of those that the module `text` defines.
pub fn follow(text: &[u8], kernels: &[PtxKernel]) -> Vec<Followed> {
    let mut waiting: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (index, kernel) in kernels.iter().enumerate().rev() {
        let indexes = waiting.entry(kernel.name.as_bytes()).or_default();
        indexes.push(index);
    }
    let mut all = vec![Followed::default(); kernels.len()];
    for followed in &mut all {
        followed.uses.unread = Some("it has no body".to_owned());
    }
    let mut left = kernels.len();
    let mut lexer = Lexer::new(text);
    while left > 0
        && let Some(token) = lexer.next()
    {
        if !token.ends_with(".entry") {
            continue;
        }
        let line = lexer.line;
        let name = lexer.next().unwrap_or_default().as_bytes();
        if let Some(indexes) = waiting.get_mut(name).filter(|it| !it.is_empty())
            && let Some(header) = Header::read(&mut lexer)
            && let Some(index) = indexes.pop()
        {
            all[index] = follow_body(&mut lexer, &header, &kernels[index]);
            all[index].line = line;
            left -= 1;
        }
    }
    all
}

fn follow_body<'a>(lexer: &mut Lexer<'a>, header: &Header<'a>, kernel: &PtxKernel) -> Followed {
    let mut followed = Followed::default();
    match Body::read(lexer, &header.params, kernel.params.len()) {
        Ok(body) => followed = conclude::conclude(&body, &kernel.params, &header.lines),
        Err(reason) => followed.uses.unread = Some(reason.to_string()),
    }
    followed.uses.max_block_size = header.max_block.map(threads_in);
    followed.uses.required_block = header.required_block;
    followed
}

fn threads_in([x, y, z]: [u32; 3]) -> u32 {
    x.saturating_mul(y).saturating_mul(z)
}

/// What stands between a kernel's name and its body.
#[derive(Default)]
struct Header<'a> {
    /// The names of the parameters.
    params: Vec<&'a str>,
    /// The line of each.
    lines: Vec<u32>,
    max_block: Option<[u32; 3]>,
    required_block: Option<[u32; 3]>,
}

impl<'a> Header<'a> {
    /// Reads up to the `{` of the body. `None` if the kernel is only declared.
    fn read(lexer: &mut Lexer<'a>) -> Option<Self> {
        let mut header = Self::default();
        if lexer.accept("(") {
            while let token = lexer.next()?
                && token != ")"
            {
                if lexer::is_name(token) {
                    header.params.push(token);
                    header.lines.push(lexer.line);
                }
            }
        }
        loop {
            match lexer.next()? {
                "{" => return Some(header),
                ";" => return None,
                ".maxntid" => header.max_block = block(lexer),
                ".reqntid" => header.required_block = block(lexer),
                ".pragma" => while lexer.next()? != ";" {},
                _ => {}
            }
        }
    }
}

/// One to three extents, of which the missing ones are 1.
fn block(lexer: &mut Lexer<'_>) -> Option<[u32; 3]> {
    let mut block = [1; 3];
    for extent in &mut block {
        *extent = lexer::integer(lexer.next()?)?.try_into().ok()?;
        if !lexer.accept(",") {
            break;
        }
    }
    Some(block)
}
