//! Vectorised loads, stores and atomics of plain bytes: to device memory with one check for the
//! whole wavefront, and to scratch. Anything else is handed to the general code.

use std::ops::Range;

use sim_base::set_bits;

use super::{BufferOp, BufferWord, general, lookahead};
use crate::descriptor::BufferDescriptor;
use crate::host::{Handler, Host, Native, native};
use crate::lanes::{ALL, LANES, Lanes};
use crate::memory::atomic::Atomic;
use crate::memory::global::{defer, window};
use crate::memory::transfer::{Element, Places, alignment_mask, read_raw, write_raw};
use crate::memory::write_log::{Target, Work};
use crate::table::Action;
use crate::{AccessKind, Context, Flow, Footprint, Instruction, SCRATCH_BASE, Wavefront};

/// A native handler.
pub(super) fn handler(op: BufferOp) -> Option<Handler> {
    Some(match op {
        BufferOp::Load { bytes: 1, .. } => global::<1, false>,
        BufferOp::Load { bytes: 2, .. } => global::<2, false>,
        BufferOp::Load { bytes: 4, .. } => global::<4, false>,
        BufferOp::Load { bytes: 8, .. } => global::<8, false>,
        BufferOp::Load { bytes: 16, .. } => global::<16, false>,
        BufferOp::Store { bytes: 1 } => global::<1, true>,
        BufferOp::Store { bytes: 2 } => global::<2, true>,
        BufferOp::Store { bytes: 4 } => global::<4, true>,
        BufferOp::Store { bytes: 8 } => global::<8, true>,
        BufferOp::Store { bytes: 16 } => global::<16, true>,
        BufferOp::Atomic { bytes: 4, .. } => atomic,
        _ => return None,
    })
}

const fn kind(store: bool) -> AccessKind {
    if store {
        AccessKind::Store
    } else {
        AccessKind::Load
    }
}

#[inline(always)]
fn record_addresses(footprint: &mut Footprint, start: u64, offsets: &Lanes) {
    for lane in 0..LANES {
        footprint.addresses[lane] = start.wrapping_add(offsets[lane].into());
    }
}

/// The 32-bit part of each lane's address that varies, and what is added to all of them.
struct Addresses<'a> {
    base: u64,
    offsets: &'a Lanes,
    /// Added to each offset, with wrapping.
    bias: u32,
    /// Offsets from here on are out of range.
    limit: u64,
    /// The upper halves of 64-bit addresses, which `base` assumes to be all `upper`.
    uppers: &'a Lanes,
    upper: u32,
}

#[inline(always)]
fn addresses<'a, const N: usize>(
    inst: &Instruction,
    wave: &'a Wavefront,
    buffer: &BufferDescriptor,
    indexed: &'a mut Option<Lanes>,
) -> Option<Addresses<'a>> {
    let (word, first, scalar) = (
        BufferWord(inst.immediate),
        usize::from(inst.src[0]),
        inst.scalar(wave, 2),
    );
    let base = buffer.base + u64::from(scalar);
    let leader = set_bits(wave.exec()).next()?;
    if word.addr64() {
        let (offsets, uppers) = (&wave.vgprs[first], &wave.vgprs[first + 1]);
        let base = (base + u64::from(word.offset())).wrapping_add(u64::from(uppers[leader]) << 32);
        // Addresses wrap at 48 bits, so the base may stand for a negative number.
        let base = ((base << 16) as i64 >> 16) as u64;
        return Some(Addresses {
            base,
            offsets,
            bias: 0,
            limit: u64::MAX,
            uppers,
            upper: uppers[leader],
        });
    }
    let within = if word.has_offset() {
        &wave.vgprs[first + usize::from(word.has_index())]
    } else {
        &Lanes::ZERO
    };
    let (offsets, limit) = if buffer.stride == 0 {
        (within, buffer.records.saturating_sub(scalar).into())
    } else if word.has_index() && !buffer.add_lane {
        let offsets = record_offsets(
            buffer,
            &wave.vgprs[first],
            within,
            word.offset() + N as u32 - 1,
            wave.exec(),
        )?;
        (&*indexed.insert(offsets), u64::MAX)
    } else {
        return None;
    };
    Some(Addresses {
        base,
        offsets,
        bias: word.offset(),
        limit,
        uppers: &Lanes::ZERO,
        upper: 0,
    })
}

/// Offsets in an array of records, if each active lane's access lies inside one that exists.
#[inline(always)]
fn record_offsets(
    buffer: &BufferDescriptor,
    indices: &Lanes,
    within: &Lanes,
    last: u32,
    exec: u64,
) -> Option<Lanes> {
    let counted = Lanes::of_mask(exec);
    let (mut highest_index, mut highest_within) = (0, 0);
    for lane in 0..LANES {
        highest_index = highest_index.max(indices[lane] & counted[lane]);
        highest_within = highest_within.max(within[lane] & counted[lane]);
    }
    let inside =
        highest_index < buffer.records && highest_within.saturating_add(last) < buffer.stride;
    inside.then(|| {
        Lanes::from_fn(|lane| {
            indices[lane]
                .wrapping_mul(buffer.stride)
                .wrapping_add(within[lane])
        })
    })
}

impl Addresses<'_> {
    #[inline(always)]
    fn offset<const N: usize>(&self, lane: usize) -> u32 {
        self.offsets[lane].wrapping_add(self.bias) & alignment_mask(N as u32)
    }

    /// Whether all 64 lanes access consecutive elements.
    #[inline(always)]
    fn is_linear<const N: usize>(&self) -> bool {
        let first = self.offset::<N>(0);
        if u64::from(self.offset::<N>(LANES - 1)) != u64::from(first) + ((LANES - 1) * N) as u64 {
            return false;
        }
        let mut errors = 0;
        for lane in 0..LANES {
            errors |= (self.offset::<N>(lane) ^ first.wrapping_add((lane * N) as u32))
                | (self.uppers[lane] ^ self.upper);
        }
        errors == 0
    }

    /// The lowest and highest offset of the active lanes, if they share their upper halves.
    #[inline(always)]
    fn extent<const N: usize>(&self, exec: u64) -> Option<(u32, u32)> {
        let counted = Lanes::of_mask(exec);
        let (mut low, mut high, mut strays) = (u32::MAX, 0, 0);
        for lane in 0..LANES {
            low = low.min(self.offset::<N>(lane) | !counted[lane]);
            high = high.max(self.offset::<N>(lane) & counted[lane]);
            strays |= (self.uppers[lane] ^ self.upper) & counted[lane];
        }
        (strays == 0).then_some((low, high))
    }

    /// The bytes that the lanes span, and each one's offset in them.
    #[inline(always)]
    fn scattered<const N: usize>(&self, memory: &[u8], exec: u64) -> Option<(Range<usize>, Lanes)> {
        let extent = self.extent::<N>(exec)?;
        let window = self.window::<N>(memory, extent)?;
        Some((
            window,
            Lanes::from_fn(|lane| self.offset::<N>(lane).wrapping_sub(extent.0)),
        ))
    }

    #[inline(always)]
    fn window<const N: usize>(
        &self,
        memory: &[u8],
        (low, high): (u32, u32),
    ) -> Option<Range<usize>> {
        let aligned = self.base as u32 & !alignment_mask(N as u32) == 0;
        let (first, last) = (
            self.base.wrapping_add(low.into()),
            self.base.wrapping_add(high.into()),
        );
        window(memory, first, last, N as u32)
            .filter(|_| aligned && u64::from(high) + N as u64 <= self.limit)
    }
}

/// `addr64` ignores the swizzle bit, which LLVM sets by accident when a base is negative.
#[inline(always)]
fn is_swizzled(inst: &Instruction, buffer: &BufferDescriptor) -> bool {
    buffer.swizzle && !BufferWord(inst.immediate).addr64()
}

native! {
    fn global<const N: usize, const STORE: bool>(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
        let buffer = BufferDescriptor::decode(wave.tuple(inst.src[1]));
        let flow = if !is_swizzled(inst, &buffer) {
            device::<Native, N, STORE>(inst, &buffer, wave, ctx)
        } else if N <= 4 {
            scratch::<N, STORE>(inst, wave, ctx)
        } else {
            None
        };
        flow.unwrap_or_else(|| general(inst, wave, ctx))
    }
}

#[inline(always)]
fn device<H: Host, const N: usize, const STORE: bool>(
    inst: &Instruction,
    buffer: &BufferDescriptor,
    wave: &mut Wavefront,
    ctx: &mut Context,
) -> Option<Flow> {
    let exec = wave.exec();
    let mut indexed = None;
    let addresses = addresses::<N>(inst, wave, buffer, &mut indexed)?;
    let offsets;
    let (window, places) = if exec == ALL && addresses.is_linear::<N>() {
        let extent = (addresses.offset::<N>(0), addresses.offset::<N>(LANES - 1));
        (addresses.window::<N>(ctx.memory, extent)?, Places::Linear)
    } else {
        let window;
        (window, offsets) = addresses.scattered::<N>(ctx.memory, exec)?;
        (
            window,
            Places::At {
                offsets: &offsets,
                lanes: exec,
            },
        )
    };

    if let Some(footprint) = &mut ctx.footprint {
        footprint.begin(kind(STORE), exec, N as u32);
        footprint.coherent = BufferWord(inst.immediate).glc();
        footprint.linear = matches!(places, Places::Linear);
        footprint.addresses[0] = window.start as u64;
        if let Places::At { offsets, .. } = places {
            record_addresses(footprint, window.start as u64, offsets);
        }
    }

    let element = Element::Raw {
        bytes: N as u8,
        signed: inst.signed,
    };
    let registers = &mut wave.vgprs[inst.dst.into()..];
    if STORE {
        ctx.log
            .push(window, places, Work::Store(element), registers);
    } else if wave.deferred == 0 && !ctx.log.may_write(&window) {
        lookahead::loaded::<N>(inst.offset, ctx.memory, window.start, places);
        read_raw::<H, N>(&ctx.memory[window], places, inst.signed, registers);
    } else {
        let work = Work::Load(
            element,
            Target {
                wave: ctx.wave_index,
                first: inst.dst,
            },
        );
        return Some(defer(window, places, work, &[], &mut wave.deferred, ctx));
    }
    Some(Flow::Next)
}

native! {
    fn atomic(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
        let (buffer, exec) = (BufferDescriptor::decode(wave.tuple(inst.src[1])), wave.exec());
        let mut indexed = None;
        let found = addresses::<4>(inst, wave, &buffer, &mut indexed).filter(|_| !is_swizzled(inst, &buffer));
        let places = found.and_then(|addresses| addresses.scattered::<4>(ctx.memory, exec));
        let (Some((window, offsets)), Action::Buffer(BufferOp::Atomic { op, bytes })) = (places, inst.opcode().action) else {
            return general(inst, wave, ctx);
        };
        let returns = BufferWord(inst.immediate).glc();
        if let Some(footprint) = &mut ctx.footprint {
            footprint.begin(AccessKind::Atomic, exec, 4);
            (footprint.returns, footprint.coherent) = (returns, returns);
            record_addresses(footprint, window.start as u64, &offsets);
        }
        let target = returns.then_some(Target { wave: ctx.wave_index, first: inst.dst });
        let (places, work) = (Places::At { offsets: &offsets, lanes: exec }, Work::Atomic(Atomic { op, bytes }, target));
        ctx.log.push(window, places, work, &wave.vgprs[inst.dst.into()..]);
        wave.deferred += u32::from(returns);
        if returns { Flow::Deferred } else { Flow::Next }
    }
}

native! {
    /// The layout of [`BufferDescriptor::scratch`]: one dword of each lane in turn.
    #[inline(never)]
    fn scratch<const N: usize, const STORE: bool>(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Option<Flow> {
        let (word, exec) = (BufferWord(inst.immediate), wave.exec());
        let buffer = BufferDescriptor::decode(wave.tuple(inst.src[1]));
        let layout = (buffer.stride, buffer.records, buffer.element_bytes, buffer.index_stride, buffer.add_lane);
        let usual = layout == (0, u32::MAX, 4, 64, true) && buffer.base >> 32 == SCRATCH_BASE >> 32;
        if !usual || word.addr64() || word.has_index() || (!STORE && wave.has_deferred()) {
            return None;
        }
        let base = (buffer.base as u32).wrapping_add(inst.scalar(wave, 2));
        let private = if word.has_offset() { &wave.vgprs[usize::from(inst.src[0])] } else { &Lanes::ZERO };
        let offsets = Lanes::from_fn(|lane| {
            let offset = private[lane].wrapping_add(word.offset());
            base.wrapping_add((offset & !3) << 6 | (lane as u32) << 2 | offset & 3) & alignment_mask(N as u32)
        });
        if let Some(footprint) = &mut ctx.footprint {
            footprint.begin(kind(STORE), exec, N as u32);
            footprint.coherent = word.glc();
            footprint.scratch = exec != 0;
            record_addresses(footprint, SCRATCH_BASE, &offsets);
        }
        let places = Places::At { offsets: &offsets, lanes: exec };
        let registers = &mut wave.vgprs[inst.dst.into()..];
        if STORE {
            write_raw::<Native, N>(&mut wave.scratch, places, registers);
        } else {
            read_raw::<Native, N>(&wave.scratch, places, inst.signed, registers);
        }
        Some(Flow::Next)
    }
}
