//! Data-parallel primitives, with which the first source comes from another lane.
//! The rules are those of the table of `DPP_CTRL` in AMD's manuals.

use std::fmt;

use fastrand::Rng;

use crate::gpu::Gpu;
use crate::state::State;

#[derive(Clone, Copy)]
enum Control {
    QuadPerm([usize; 4]),
    RowShl(usize),
    RowShr(usize),
    RowRor(usize),
    RowMirror,
    RowHalfMirror,
    WaveShl,
    WaveShr,
    WaveRol,
    WaveRor,
    RowBcast15,
    RowBcast31,
    RowNewBcast(usize),
    RowShare(usize),
    RowXmask(usize),
    Dpp8([usize; 8]),
}

#[derive(Clone)]
pub struct Dpp {
    control: Control,
    row_mask: u32,
    bank_mask: u32,
    /// Whether a lane with no source reads zero, or else does nothing.
    bound_ctrl: bool,
    fetches_inactive: bool,
}

/// What a lane does.
pub enum Fetch {
    From(usize),
    Zero,
    Nothing,
}

impl Dpp {
    /// With `keeps_all_lanes`, no lane is left to do nothing.
    pub fn random(gpu: Gpu, keeps_all_lanes: bool, random: &mut Rng) -> Self {
        let count = random.usize(1..16);
        let mut controls = vec![
            Control::QuadPerm([0; 4].map(|_| random.usize(..4))),
            Control::RowShl(count),
            Control::RowShr(count),
            Control::RowRor(count),
            Control::RowMirror,
            Control::RowHalfMirror,
        ];
        if gpu.generation() == 9 {
            controls.extend([
                Control::WaveShl,
                Control::WaveShr,
                Control::WaveRol,
                Control::WaveRor,
            ]);
            controls.extend([
                Control::RowBcast15,
                Control::RowBcast31,
                Control::RowNewBcast(count),
            ]);
        } else {
            controls.extend([Control::RowShare(count), Control::RowXmask(count)]);
            controls.push(Control::Dpp8([0; 8].map(|_| random.usize(..8))));
        }
        let control = random.choice(controls).unwrap();
        let keeps_all_lanes = keeps_all_lanes || matches!(control, Control::Dpp8(_));
        let masks = if keeps_all_lanes || random.bool() {
            0xff
        } else {
            random.u32(..256)
        };
        // No manual says what the rows get that a broadcast does not reach, and code masks them.
        let reached_rows = match control {
            Control::RowBcast15 => 0b1110,
            Control::RowBcast31 => 0b1100,
            _ => 0b1111,
        };
        if keeps_all_lanes && reached_rows != 0b1111 {
            return Self::random(gpu, true, random);
        }
        Self {
            control,
            row_mask: masks & reached_rows,
            bank_mask: masks >> 4,
            bound_ctrl: keeps_all_lanes || random.bool(),
            fetches_inactive: gpu.generation() >= 10 && random.u32(..4) == 0,
        }
    }

    pub fn fetch(&self, lane: usize, state: &State) -> Fetch {
        if self.row_mask >> (lane / 16) & 1 == 0 || self.bank_mask >> (lane / 4 % 4) & 1 == 0 {
            return Fetch::Nothing;
        }
        match self.source(lane) {
            Some(source) if self.fetches_inactive || state.is_active(source) => Fetch::From(source),
            _ if self.bound_ctrl => Fetch::Zero,
            _ => Fetch::Nothing,
        }
    }

    fn source(&self, lane: usize) -> Option<usize> {
        let (row, column) = (lane & !15, lane & 15);
        match self.control {
            Control::QuadPerm(choices) => Some((lane & !3) + choices[lane & 3]),
            Control::RowShl(count) => (column + count < 16).then_some(lane + count),
            Control::RowShr(count) => Some(row + column.checked_sub(count)?),
            Control::RowRor(count) => Some(row + (column + 16 - count) % 16),
            Control::RowMirror => Some(row + 15 - column),
            Control::RowHalfMirror => Some((lane & !7) + 7 - (lane & 7)),
            Control::WaveShl => (lane < 63).then_some(lane + 1),
            Control::WaveShr => lane.checked_sub(1),
            Control::WaveRol => Some((lane + 1) % 64),
            Control::WaveRor => Some((lane + 63) % 64),
            Control::RowBcast15 => row.checked_sub(1),
            Control::RowBcast31 => Some(31),
            Control::RowNewBcast(chosen) | Control::RowShare(chosen) => Some(row + chosen),
            Control::RowXmask(bits) => Some(lane ^ bits),
            Control::Dpp8(choices) => Some((lane & !7) + choices[lane & 7]),
        }
    }
}

impl fmt::Display for Dpp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.control {
            Control::QuadPerm(choices) => write!(f, "quad_perm:{choices:?}"),
            Control::RowShl(count) => write!(f, "row_shl:{count}"),
            Control::RowShr(count) => write!(f, "row_shr:{count}"),
            Control::RowRor(count) => write!(f, "row_ror:{count}"),
            Control::RowMirror => write!(f, "row_mirror"),
            Control::RowHalfMirror => write!(f, "row_half_mirror"),
            Control::WaveShl => write!(f, "wave_shl:1"),
            Control::WaveShr => write!(f, "wave_shr:1"),
            Control::WaveRol => write!(f, "wave_rol:1"),
            Control::WaveRor => write!(f, "wave_ror:1"),
            Control::RowBcast15 => write!(f, "row_bcast:15"),
            Control::RowBcast31 => write!(f, "row_bcast:31"),
            Control::RowNewBcast(chosen) => write!(f, "row_newbcast:{chosen}"),
            Control::RowShare(chosen) => write!(f, "row_share:{chosen}"),
            Control::RowXmask(bits) => write!(f, "row_xmask:{bits}"),
            Control::Dpp8(choices) => write!(f, "dpp8:{choices:?}"),
        }?;
        if !matches!(self.control, Control::Dpp8(_)) {
            write!(
                f,
                " row_mask:{:#x} bank_mask:{:#x}",
                self.row_mask, self.bank_mask
            )?;
            if self.bound_ctrl {
                write!(f, " bound_ctrl:1")?;
            }
        }
        if self.fetches_inactive {
            write!(f, " fi:1")?;
        }
        Ok(())
    }
}
