//! Local data share instructions.
//!
//! The sources of a decoded one are its address and two data registers. Its first two
//! constants are byte offsets, and its `immediate` is the raw 16-bit offset field.

use sim_base::set_bits;

use super::atomic::{Atomic, AtomicOp};
use super::transfer::{Pattern, Places, alignment_mask, gather, write_raw};
use crate::descriptor::bits;
use crate::host::{Builds, Handler, Host, handlers};
use crate::lanes::Lanes;
use crate::table::Action;
use crate::wavefront::M0;
use crate::{AccessKind, Context, Flow, Instruction, Wavefront};

/// The bits of a 16-bit LDS address that select a dword.
pub(super) const DWORD_ADDRESS: u32 = 0xfffc;

/// What a DS instruction does. The two offsets of a pair count `stride` elements each.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LdsOp {
    Read {
        bytes: u8,
        signed: bool,
    },
    Write {
        bytes: u8,
    },
    ReadPair {
        bytes: u8,
        stride: u8,
    },
    WritePair {
        bytes: u8,
        stride: u8,
    },
    ExchangePair {
        bytes: u8,
        stride: u8,
    },
    Atomic {
        op: AtomicOp,
        bytes: u8,
    },
    /// An atomic whose operand is also in the LDS.
    Combine {
        op: AtomicOp,
        bytes: u8,
    },
    /// Changes a counter by the number of active lanes.
    Count(AtomicOp),
    /// Exchanges values between lanes, without touching memory.
    Swizzle,
}

impl LdsOp {
    /// For a pair, the bytes that each unit of an offset stands for.
    pub fn pair_scale(self) -> Option<u32> {
        match self {
            Self::ReadPair { bytes, stride }
            | Self::WritePair { bytes, stride }
            | Self::ExchangePair { bytes, stride } => Some(u32::from(bytes) * u32::from(stride)),
            _ => None,
        }
    }

    /// Completes a decoded instruction, whose `immediate` is its first word.
    pub fn prepare(self, inst: &mut Instruction, native: bool) {
        inst.immediate &= 0xffff;
        let offsets = match self.pair_scale() {
            Some(scale) => [0, 8].map(|low| bits(inst.immediate, low, 8) * scale),
            None => [inst.immediate; 2],
        };
        inst.constants = [offsets[0].into(), offsets[1].into(), 0];
        inst.signed = matches!(self, Self::Read { signed: true, .. });
        if matches!(self, Self::Atomic { op, .. } if op.operands() == 2) {
            // DS has the value to compare, or the mask, first; buffers have it second.
            inst.src.swap(1, 2);
        }
        let builds: Builds<Handler> = match self {
            Self::Read { bytes: 1, .. } => handlers!(read, 1, 1),
            Self::Read { bytes: 2, .. } => handlers!(read, 2, 1),
            Self::Read { bytes: 4, .. } => handlers!(read, 4, 1),
            Self::Read { .. } => handlers!(read, 8, 1),
            Self::ReadPair { bytes: 4, .. } => handlers!(read, 4, 2),
            Self::ReadPair { .. } => handlers!(read, 8, 2),
            Self::Write { bytes: 1 } => handlers!(write, 1, 1),
            Self::Write { bytes: 2 } => handlers!(write, 2, 1),
            Self::Write { bytes: 4 } => handlers!(write, 4, 1),
            Self::Write { .. } => handlers!(write, 8, 1),
            Self::WritePair { bytes: 4, .. } => handlers!(write, 4, 2),
            Self::WritePair { .. } => handlers!(write, 8, 2),
            _ => Builds {
                portable: update,
                native: update,
            },
        };
        inst.handler = builds.pick(native);
    }
}

/// The part of the LDS that M0 allows.
#[inline(always)]
fn allowed<'a>(lds: &'a mut [u8], wave: &Wavefront) -> &'a mut [u8] {
    let size = lds.len().min(wave.slot(M0) as usize);
    &mut lds[..size]
}

/// Each lane's first address.
#[inline(always)]
fn addresses(inst: &Instruction, wave: &Wavefront, bytes: u32) -> Lanes {
    let (register, offset) = (
        &wave.vgprs[usize::from(inst.src[0])],
        inst.constants[0] as u32,
    );
    Lanes::from_fn(|lane| register[lane].wrapping_add(offset) & alignment_mask(bytes))
}

/// From the first address of a pair to the second.
#[inline(always)]
fn distance(inst: &Instruction) -> u32 {
    inst.constants[1].wrapping_sub(inst.constants[0]) as u32
}

#[inline(always)]
fn advance(addresses: &mut Lanes, distance: u32) {
    for address in &mut addresses.0 {
        *address = address.wrapping_add(distance);
    }
}

#[inline(always)]
fn record(
    ctx: &mut Context,
    kind: AccessKind,
    lanes: u64,
    bytes: u32,
    addresses: &Lanes,
    second: Option<u32>,
) {
    if let Some(footprint) = &mut ctx.footprint {
        footprint.begin(kind, lanes, bytes);
        footprint.lds_addresses = addresses.0;
        footprint.lds_second = second;
    }
}

#[inline(always)]
fn read<H: Host, const N: usize, const COUNT: usize>(
    inst: &Instruction,
    wave: &mut Wavefront,
    ctx: &mut Context,
) -> Flow {
    let (mut offsets, lanes) = (addresses(inst, wave, N as u32), wave.exec());
    record(
        ctx,
        AccessKind::Load,
        lanes,
        N as u32,
        &offsets,
        (COUNT == 2).then(|| distance(inst)),
    );
    let (lds, pattern) = (allowed(ctx.lds, wave), Pattern::of::<H>(&offsets, lanes, N));
    for index in 0..COUNT {
        if index > 0 {
            advance(&mut offsets, distance(inst));
        }
        let registers = &mut wave.vgprs[usize::from(inst.dst) + index * N / 4..];
        gather::<N>(lds, (&offsets, lanes, pattern), inst.signed, registers);
    }
    Flow::Next
}

#[inline(always)]
fn write<H: Host, const N: usize, const COUNT: usize>(
    inst: &Instruction,
    wave: &mut Wavefront,
    ctx: &mut Context,
) -> Flow {
    let (mut offsets, lanes) = (addresses(inst, wave, N as u32), wave.exec());
    record(
        ctx,
        AccessKind::Store,
        lanes,
        N as u32,
        &offsets,
        (COUNT == 2).then(|| distance(inst)),
    );
    let lds = allowed(ctx.lds, wave);
    for index in 0..COUNT {
        if index > 0 {
            advance(&mut offsets, distance(inst));
        }
        let registers = &wave.vgprs[inst.src[1 + index].into()..];
        write_raw::<H, N>(
            lds,
            Places::At {
                offsets: &offsets,
                lanes,
            },
            registers,
        );
    }
    Flow::Next
}

/// Everything but plain reads and writes.
fn update(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
    let Action::Lds(op) = inst.opcode().action else {
        unreachable!("decoded as an LDS operation")
    };
    let lanes = wave.exec();
    let data = |source: usize| {
        wave.vgprs
            .get(inst.src[source].into()..)
            .unwrap_or_default()
    };
    let mut results = [Lanes::ZERO; 4];
    match op {
        LdsOp::Atomic { op, bytes } => {
            let offsets = addresses(inst, wave, 4);
            record(ctx, AccessKind::Atomic, lanes, bytes.into(), &offsets, None);
            let old = Atomic { op, bytes }.run(
                allowed(ctx.lds, wave),
                &offsets,
                lanes,
                [data(1), data(2)],
            );
            results[..2].copy_from_slice(&old);
        }
        LdsOp::ExchangePair { bytes, .. } => {
            let (mut offsets, swap) = (
                addresses(inst, wave, 4),
                Atomic {
                    op: AtomicOp::Swap,
                    bytes,
                },
            );
            record(
                ctx,
                AccessKind::Atomic,
                lanes,
                bytes.into(),
                &offsets,
                Some(distance(inst)),
            );
            for index in 0..2 {
                let old = swap.run(
                    allowed(ctx.lds, wave),
                    &offsets,
                    lanes,
                    [data(1 + index), &[]],
                );
                results[index * swap.registers()..][..2].copy_from_slice(&old);
                advance(&mut offsets, distance(inst));
            }
        }
        LdsOp::Combine { op, bytes } => combine(Atomic { op, bytes }, inst, wave, ctx),
        LdsOp::Count(op) => {
            let offset = inst.immediate & DWORD_ADDRESS;
            record(
                ctx,
                AccessKind::Atomic,
                lanes & lanes.wrapping_neg(),
                4,
                &Lanes::splat(offset),
                None,
            );
            let old = Atomic { op, bytes: 4 }.update(
                allowed(ctx.lds, wave),
                offset,
                lanes.count_ones().into(),
                0,
            );
            results[0] = Lanes::splat(old as u32);
        }
        _ => {
            ctx.touch_nothing(AccessKind::None);
            results[0] = swizzle(&data(0)[0], inst.immediate, lanes);
        }
    }
    let count = usize::from(inst.opcode().types[0].registers());
    for (index, values) in results[..count].iter().enumerate() {
        Lanes::write(
            &mut wave.vgprs[usize::from(inst.dst) + index],
            values,
            lanes,
        );
    }
    if let Some(footprint) = &mut ctx.footprint {
        footprint.returns = count > 0;
    }
    Flow::Next
}

/// The operand is a signed 15-bit number of dwords away. That number is the offset field or,
/// if the field's top bit is set, the top of the address register.
fn combine(atomic: Atomic, inst: &Instruction, wave: &Wavefront, ctx: &mut Context) {
    let (register, per_lane) = (
        &wave.vgprs[usize::from(inst.src[0])],
        inst.immediate & 0x8000 != 0,
    );
    let targets = Lanes::from_fn(|lane| register[lane] & if per_lane { 0x1_fffc } else { !3 });
    record(
        ctx,
        AccessKind::Atomic,
        wave.exec(),
        atomic.bytes.into(),
        &targets,
        None,
    );
    let lds = allowed(ctx.lds, wave);
    for lane in set_bits(wave.exec()) {
        let dwords = (if per_lane {
            register[lane]
        } else {
            inst.immediate << 17
        }) as i32
            >> 17;
        let source = targets[lane].wrapping_add_signed(4 * dwords);
        let operand = Atomic {
            op: AtomicOp::Or,
            ..atomic
        }
        .update(lds, source, 0, 0);
        atomic.update(lds, targets[lane], operand, 0);
    }
}

/// An inactive lane gives zero.
fn swizzle(values: &Lanes, pattern: u32, exec: u64) -> Lanes {
    Lanes::from_fn(|lane| {
        let lane = lane as u32;
        let source = if pattern & 0x8000 != 0 {
            lane & !3 | bits(pattern, 2 * (lane & 3), 2)
        } else {
            lane & 32 | ((lane & bits(pattern, 0, 5) | bits(pattern, 5, 5)) ^ bits(pattern, 10, 5))
        };
        if exec >> source & 1 != 0 {
            values[source as usize]
        } else {
            0
        }
    })
}
