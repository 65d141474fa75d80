//! Bytes to instructions. The table gives each opcode's operands; this file adds what depends on
//! an instruction's other bits.

pub mod descriptor;
pub mod encoding;
pub mod instruction;
pub mod operand;
mod table;

use arrayvec::ArrayVec;

use crate::meaning::{Access, Effect};
use encoding::{Encoding, Family, Layout, Role, bits};
use instruction::Extension;
pub use instruction::Instruction;
use operand::{FIRST_ACCUMULATOR, FIRST_VECTOR, Half, LITERAL, M0, NULL, Operand, VCC};
use table::{Bank, OperandForm};
pub use table::{InstructionSet, Opcode};

/// The first word of gfx950's `v_mfma_ld_scale_b32`, without its low half.
const SCALE_PREFIX: u32 = 0xd3ac;

impl InstructionSet {
    /// Appends the instruction at `offset`, or both halves of a dual one, and returns its length.
    /// Appends nothing and returns `None` if the instruction is unknown or cut short.
    pub fn decode(
        &'static self,
        code: &[u8],
        offset: u32,
        wave_size: u32,
        instructions: &mut Vec<Instruction>,
    ) -> Option<u8> {
        let rest = code.get(offset as usize..)?;
        let mut bytes = [0; 16];
        let available = rest.len().min(16);
        bytes[..available].copy_from_slice(&rest[..available]);
        let bits = u128::from_le_bytes(bytes);

        let mut first = if self.family == Family::Gfx94 && bits as u32 >> 16 == SCALE_PREFIX {
            self.decode_scaled(bits)?
        } else {
            self.decode_as(self.encoding_of(bits)?, bits, wave_size)?
        };
        first.offset = offset;
        let mut second = None;
        if first.opcode.encoding == Encoding::VopdX {
            let mut y = self.decode_as(self.encoding_of(bits)? + 1, bits, wave_size)?;
            first.length = first.length.max(y.length);
            y.length = first.length;
            y.offset = offset;
            second = Some(y);
        }
        let length = first.length;
        if usize::from(length) > available {
            return None;
        }
        instructions.push(first);
        instructions.extend(second);
        Some(length)
    }

    fn encoding_of(&self, bits: u128) -> Option<usize> {
        let mut layouts = self.encodings.iter().map(|(layout, _)| layout);
        layouts.position(|layout| bits as u32 & layout.mask == layout.prefix)
    }

    fn decode_as(
        &'static self,
        encoding: usize,
        bits: u128,
        wave_size: u32,
    ) -> Option<Instruction> {
        let (layout, opcodes) = &self.encodings[encoding];
        let opcode = opcodes[layout.opcode.read(bits) as usize].as_ref()?;
        let mut instruction = Instruction {
            offset: 0,
            length: 4 * layout.words as u8,
            opcode,
            operands: ArrayVec::new(),
            literal: (bits >> (32 * layout.words)) as u32,
            extension: extension(opcode, layout, bits),
            family: self.family,
            bits,
        };
        let mut has_extra_word = opcode.has_literal || instruction.extension.is_some();
        for form in &opcode.operands {
            let Some(operand) = read_operand(&instruction, form, wave_size) else {
                continue;
            };
            if !operand.fits_its_bank() {
                return None;
            }
            has_extra_word |= operand.first == LITERAL;
            instruction.operands.push(operand);
        }
        if has_extra_word {
            instruction.length += 4;
        }
        Some(instruction)
    }

    /// A scaled matrix product is two instructions in one: the first names only the scales.
    fn decode_scaled(&'static self, bits: u128) -> Option<Instruction> {
        let scales = self.decode_as(self.encoding_of(bits)?, bits, 64)?;
        let mut product = self.decode_as(self.encoding_of(bits >> 64)?, bits >> 64, 64)?;
        if !product.opcode.meaning.has_matrix_formats {
            return None;
        }
        product.operands.extend(scales.operands);
        product.extension = Some(Extension::Scale);
        product.bits |= bits << 64;
        product.length = 16;
        Some(product)
    }
}

/// Special values of the first source announce an extension word, which holds the real source.
fn extension(opcode: &Opcode, layout: &Layout, instruction: u128) -> Option<Extension> {
    let source = match opcode.encoding {
        Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc => bits(0, 9),
        Encoding::Vop3 | Encoding::Vop3p => bits(32, 9),
        _ => return None,
    };
    match source.read(instruction) {
        0xf9 if layout.words == 1 => Some(Extension::Sdwa),
        0xe9 | 0xea | 0xfa => Some(Extension::Dpp),
        _ => None,
    }
}

/// `None` if the instruction's other bits leave this operand out.
fn read_operand(instruction: &Instruction, form: &OperandForm, wave_size: u32) -> Option<Operand> {
    let mut operand = Operand {
        role: form.role(),
        first: first_register(instruction, form),
        count: match wave_size {
            32 => form.count_in_wave32,
            _ => form.count_in_wave64,
        },
        half: None,
        is_result: false,
    };
    operand.is_result = match operand.role {
        Role::Dst | Role::Sdst => instruction.opcode.meaning.effect != Effect::Nothing,
        Role::Vcc => instruction.operand(Role::Src0).is_none(),
        _ => false,
    };
    match instruction.opcode.encoding {
        Encoding::Smem => adjust_scalar_memory(instruction, &mut operand)?,
        Encoding::Mubuf => adjust_buffer(instruction, &mut operand)?,
        Encoding::Flat | Encoding::Global | Encoding::Scratch => {
            adjust_flat(instruction, &mut operand)?;
        }
        _ => adjust_arithmetic(instruction, form, &mut operand),
    }
    if instruction.family >= Family::Gfx11 && (M0..=NULL).contains(&operand.first) {
        operand.first = M0 + NULL - operand.first;
    }
    Some(operand)
}

fn first_register(instruction: &Instruction, form: &OperandForm) -> u16 {
    let Some(field) = form.field else {
        return VCC;
    };
    let number = (field.bits.read(instruction.bits) * field.scale) as u16;
    let is_scalar = match field.bits.count {
        9 => number < FIRST_VECTOR,
        _ => form.bank == Bank::Scalar,
    };
    if is_scalar {
        return number;
    }
    let is_accumulator = match form.bank {
        Bank::VectorOrAccumulator => field
            .accumulator_bit
            .is_some_and(|bit| instruction.bit(bit)),
        bank => bank == Bank::Accumulator,
    };
    if is_accumulator {
        FIRST_ACCUMULATOR + number % 256
    } else {
        FIRST_VECTOR + number % 256
    }
}

fn adjust_arithmetic(instruction: &Instruction, form: &OperandForm, operand: &mut Operand) {
    let encoding = instruction.opcode.encoding;
    let extension_source = (instruction.literal & 0xff) as u16;
    match (instruction.extension, operand.role) {
        (Some(Extension::Sdwa), Role::Src0) if instruction.bit(55) => {
            operand.first = extension_source;
        }
        (Some(_), Role::Src0) => operand.first = FIRST_VECTOR + extension_source,
        (Some(Extension::Sdwa), Role::Src1) if instruction.bit(63) => operand.first %= 256,
        (Some(Extension::Sdwa), Role::Vcc) if encoding == Encoding::Vopc && instruction.bit(47) => {
            operand.first = bits(40, 7).read(instruction.bits) as u16;
        }
        // The halves of a dual instruction write one even and one odd register.
        (_, Role::Dst) if encoding == Encoding::VopdY => {
            operand.first += u16::from(!instruction.bit(56));
        }
        _ => {}
    }
    if form.bank == Bank::HalfVector && operand.first >= FIRST_VECTOR {
        let is_high = if encoding == Encoding::Vop3 {
            instruction.selects_high(operand.role)
        } else {
            let top_bit = operand.first & 128;
            operand.first -= top_bit;
            top_bit != 0
        };
        operand.half = Some(if is_high { Half::High } else { Half::Low });
    }
    if instruction.opcode.meaning.has_matrix_formats {
        let format = match operand.role {
            Role::Src0 => bits(8, 3).read(instruction.bits),
            Role::Src1 => bits(61, 3).read(instruction.bits),
            _ => return,
        };
        operand.count = match format {
            2 | 3 => 6,
            4 => 4,
            _ => 8,
        };
    }
}

/// Whether a scalar or buffer instruction writes its `Data` operand.
fn writes_data(instruction: &Instruction, returns_bit: u32) -> bool {
    match instruction.opcode.meaning.effect {
        Effect::Memory(Access::Store) => false,
        Effect::Memory(Access::Atomic) => instruction.bit(returns_bit),
        _ => true,
    }
}

fn adjust_scalar_memory(instruction: &Instruction, operand: &mut Operand) -> Option<()> {
    let has_offset_field = instruction.family >= Family::Gfx10 || instruction.bit(14);
    match operand.role {
        Role::Data => operand.is_result = writes_data(instruction, 16),
        Role::Offset if has_offset_field => {}
        // On gfx9 one field holds either a constant offset or a register.
        Role::Offset if instruction.bit(17) => return None,
        Role::Offset => operand.first = bits(32, 7).read(instruction.bits) as u16,
        _ => {}
    }
    Some(())
}

fn adjust_buffer(instruction: &Instruction, operand: &mut Operand) -> Option<()> {
    let family = instruction.family;
    match operand.role {
        Role::Addr => {
            let address_bits = family.buffer_address_bits().read(instruction.bits);
            operand.count = address_bits.count_ones() as u8;
        }
        Role::Data if family < Family::Gfx11 && instruction.bit(16) => {
            // The data goes to LDS.
            return None;
        }
        Role::Data => {
            operand.is_result = writes_data(instruction, family.returns_bit(Encoding::Mubuf));
            let status_bit = match family {
                Family::Gfx12 => 22,
                Family::Gfx11 => 53,
                _ => 55,
            };
            if instruction.bit(status_bit) && operand.first < FIRST_ACCUMULATOR {
                operand.count += 1;
            }
        }
        _ => {}
    }
    (operand.count > 0).then_some(())
}

fn adjust_flat(instruction: &Instruction, operand: &mut Operand) -> Option<()> {
    let family = instruction.family;
    let encoding = instruction.opcode.encoding;
    let base_start = if family == Family::Gfx12 { 0 } else { 48 };
    let base = bits(base_start, 7).read(instruction.bits);
    let has_base = base != family.no_base() && base != 0x7f;
    let is_present = match (operand.role, encoding) {
        (Role::Base, _) => has_base,
        (Role::Addr, Encoding::Scratch) => match family.scratch_address_bit() {
            Some(bit) => instruction.bit(bit),
            None => base == family.no_base(),
        },
        (Role::Addr, Encoding::Global) if has_base => {
            operand.count = 1;
            true
        }
        (Role::Dst, _) if instruction.opcode.meaning.effect == Effect::Memory(Access::Atomic) => {
            instruction.bit(family.returns_bit(encoding))
        }
        // With this bit the data goes to LDS.
        (Role::Dst, _) if matches!(family, Family::Gfx9 | Family::Gfx10) => !instruction.bit(13),
        _ => true,
    };
    is_present.then_some(())
}
