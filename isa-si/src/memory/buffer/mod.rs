//! MUBUF and MTBUF instructions: every addressing mode, range check and format.
//!
//! The sources of a decoded one are its address registers, its descriptor and its scalar offset.

mod fast;
mod lookahead;

use sim_base::set_bits;

use super::atomic::{Atomic, AtomicOp};
use super::format::Format;
use super::global::{Access, Operation};
use super::transfer::{Element, Places, alignment_mask, write_raw};
use super::{Direction, lds};
use crate::descriptor::{BufferDescriptor, DataFormat, NumFormat, Select, bits};
use crate::host::{Handler, Portable};
use crate::lanes::{LANES, Lanes};
use crate::table::Action;
use crate::vector::lane::join;
use crate::wavefront::M0;
use crate::{Context, Flow, Instruction, Wavefront};

/// What a buffer instruction does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BufferOp {
    Load {
        bytes: u8,
        signed: bool,
    },
    Store {
        bytes: u8,
    },
    /// The format is the instruction's in MTBUF, and the descriptor's in MUBUF.
    Formatted {
        direction: Direction,
        components: u8,
    },
    Atomic {
        op: AtomicOp,
        bytes: u8,
    },
}

impl BufferOp {
    /// How many data registers it names.
    pub fn registers(self) -> u8 {
        match self {
            Self::Load { bytes, .. } | Self::Store { bytes } => bytes.div_ceil(4),
            Self::Formatted { components, .. } => components,
            Self::Atomic { op, bytes } => op.operands() * bytes / 4,
        }
    }

    /// The same operation without a format, where that changes no bits.
    fn simplified(self, format: Option<Format>) -> Self {
        let (
            Self::Formatted {
                direction,
                components,
            },
            Some(format),
        ) = (self, format)
        else {
            return self;
        };
        let (widths, count) = (format.data.widths(), usize::from(components));
        let unchanged = (format.is_integer() || format.number == NumFormat::FLOAT)
            && widths.get(count - 1) == Some(&32)
            && format.select[..count] == Select::IDENTITY[..count];
        match direction {
            Direction::Load if unchanged => Self::Load {
                bytes: 4 * components,
                signed: false,
            },
            Direction::Store if unchanged => Self::Store {
                bytes: 4 * components,
            },
            _ => self,
        }
    }

    /// Completes a decoded instruction, whose `immediate` is its first word.
    pub fn prepare(self, inst: &mut Instruction, native: bool) {
        let word = BufferWord(inst.immediate);
        let op = self.simplified(word.format());
        inst.signed = matches!(op, Self::Load { signed: true, .. });
        let plain = native && !word.to_lds();
        inst.handler = fast::handler(op)
            .filter(|_| plain)
            .unwrap_or(general as Handler);
    }
}

/// The first word of a MUBUF or MTBUF instruction.
#[derive(Clone, Copy)]
pub(crate) struct BufferWord(pub u32);

impl BufferWord {
    #[inline(always)]
    fn flag(self, bit: u32) -> bool {
        bits(self.0, bit, 1) != 0
    }

    #[inline(always)]
    pub fn offset(self) -> u32 {
        bits(self.0, 0, 12)
    }

    #[inline(always)]
    pub fn has_offset(self) -> bool {
        self.flag(12)
    }

    #[inline(always)]
    pub fn has_index(self) -> bool {
        self.flag(13)
    }

    #[inline(always)]
    pub fn glc(self) -> bool {
        self.flag(14)
    }

    #[inline(always)]
    pub fn addr64(self) -> bool {
        self.flag(15)
    }

    pub fn to_lds(self) -> bool {
        self.formats().is_none() && self.flag(16)
    }

    pub fn address_registers(self) -> u8 {
        if self.addr64() {
            2
        } else {
            u8::from(self.has_offset()) + u8::from(self.has_index())
        }
    }

    /// `None` in MUBUF.
    pub fn formats(self) -> Option<(DataFormat, NumFormat)> {
        self.flag(27).then(|| {
            (
                DataFormat(bits(self.0, 19, 4) as u8),
                NumFormat(bits(self.0, 23, 3) as u8),
            )
        })
    }

    fn format(self) -> Option<Format> {
        self.formats().map(|(data, number)| Format {
            data,
            number,
            select: Select::IDENTITY,
        })
    }
}

/// Everything that addresses depend on, copied because a load may overwrite it.
struct Addressing {
    word: BufferWord,
    buffer: BufferDescriptor,
    scalar_offset: u32,
    registers: [Lanes; 2],
}

impl Addressing {
    fn is_swizzled(&self) -> bool {
        self.buffer.swizzle && !self.word.addr64()
    }

    /// The address `extra` bytes into a lane's element, unless that is out of range.
    fn address(&self, lane: usize, extra: u32) -> Option<u64> {
        let Self { word, buffer, .. } = self;
        let registers = [self.registers[0][lane], self.registers[1][lane]];
        let base = buffer.base + u64::from(self.scalar_offset);
        if word.addr64() {
            // The sum wraps at the base's 48 bits: LLVM puts negative constants there.
            let sum = (base + u64::from(word.offset() + extra)).wrapping_add(join(registers));
            return Some(sum & ((1 << 48) - 1));
        }
        let index = if word.has_index() { registers[0] } else { 0 };
        let index = index.wrapping_add(if buffer.add_lane { lane as u32 } else { 0 });
        let offset = if word.has_offset() {
            registers[usize::from(word.has_index())]
        } else {
            0
        };
        let offset = offset.wrapping_add(word.offset() + extra);
        let in_range = if buffer.stride == 0 {
            offset < buffer.records.saturating_sub(self.scalar_offset) || buffer.records == u32::MAX
        } else {
            index < buffer.records
                && (offset < buffer.stride || !(word.has_index() || buffer.add_lane))
        };
        let (index, offset, stride) = (
            u64::from(index),
            u64::from(offset),
            u64::from(buffer.stride),
        );
        let (piece, lanes) = (
            u64::from(buffer.element_bytes),
            u64::from(buffer.index_stride),
        );
        let position = if buffer.swizzle {
            (index / lanes * stride + (offset & !(piece - 1))) * lanes
                + (index & (lanes - 1)) * piece
                + (offset & (piece - 1))
        } else {
            index * stride + offset
        };
        in_range.then_some(base + u64::from(position as u32))
    }

    /// The operation and how many times it repeats: dwords are range-checked and swizzled singly.
    fn split(&self, whole: Operation, exec: u64) -> (Operation, u8) {
        let (direction, bytes) = match whole {
            Operation::Load(Element::Raw {
                bytes: bytes @ 8.., ..
            }) => (Direction::Load, bytes),
            Operation::Store(Element::Raw {
                bytes: bytes @ 8.., ..
            }) => (Direction::Store, bytes),
            _ => return (whole, 1),
        };
        let straddles = |lane| {
            self.address(lane, 0).is_some() != self.address(lane, u32::from(bytes) - 4).is_some()
        };
        if self.is_swizzled() || set_bits(exec).any(straddles) {
            (
                direction.of(Element::Raw {
                    bytes: 4,
                    signed: false,
                }),
                bytes / 4,
            )
        } else {
            (whole, 1)
        }
    }

    fn access(&self, operation: Operation, register: u8, extra: u32, exec: u64) -> Access {
        let mut access = Access {
            operation,
            register,
            lanes: 0,
            addresses: [0; LANES],
        };
        let mask = alignment_mask(operation.bytes()) as i32 as u64;
        // An invalid format marks a descriptor that is not bound to anything.
        for lane in set_bits(if operation.bytes() == 0 { 0 } else { exec }) {
            if let Some(address) = self.address(lane, extra) {
                access.lanes |= 1 << lane;
                access.addresses[lane] = address & mask;
            }
        }
        access
    }
}

fn operation(op: BufferOp, word: BufferWord, buffer: &BufferDescriptor) -> Operation {
    let own = Format {
        data: buffer.data_format,
        number: buffer.num_format,
        select: buffer.select,
    };
    let format = word.format().unwrap_or(own);
    match op.simplified(Some(format)) {
        BufferOp::Load { bytes, signed } => Operation::Load(Element::Raw { bytes, signed }),
        BufferOp::Store { bytes } => Operation::Store(Element::Raw {
            bytes,
            signed: false,
        }),
        BufferOp::Formatted {
            direction,
            components,
        } => direction.of(Element::Formatted {
            format,
            mask: (1 << components) - 1,
        }),
        BufferOp::Atomic { op, bytes } => Operation::Atomic {
            atomic: Atomic { op, bytes },
            returns: word.glc(),
        },
    }
}

fn general(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
    let Action::Buffer(op) = inst.opcode().action else {
        unreachable!("decoded as a buffer operation")
    };
    let word = BufferWord(inst.immediate);
    let mut addressing = Addressing {
        word,
        buffer: BufferDescriptor::decode(wave.tuple(inst.src[1])),
        scalar_offset: inst.scalar(wave, 2),
        registers: [Lanes::ZERO; 2],
    };
    for index in 0..usize::from(word.address_registers()) {
        addressing.registers[index] = wave.vgprs[usize::from(inst.src[0]) + index];
    }
    let (operation, pieces) =
        addressing.split(operation(op, word, &addressing.buffer), wave.exec());
    let mut flow = Flow::Next;
    for piece in 0..pieces {
        let access = addressing.access(
            operation,
            inst.dst + piece,
            4 * u32::from(piece),
            wave.exec(),
        );
        match &mut ctx.footprint {
            Some(footprint) if piece == 0 => access.record(footprint, word.glc()),
            Some(footprint) if addressing.is_swizzled() => {
                footprint
                    .more
                    .extend(set_bits(access.lanes).map(|lane| access.addresses[lane]));
            }
            Some(footprint) => footprint.bytes += 4,
            None => {}
        }
        let outcome = match operation {
            Operation::Load(element) if word.to_lds() => load_to_lds(&access, element, wave, ctx),
            _ => access.perform(wave, ctx),
        };
        match outcome {
            Flow::Fault => return outcome,
            Flow::Deferred => flow = outcome,
            _ => {}
        }
    }
    flow
}

/// Each lane's dword goes to the LDS, from the address in M0 on.
fn load_to_lds(access: &Access, element: Element, wave: &Wavefront, ctx: &mut Context) -> Flow {
    let values = match access.peek(element, wave, ctx.memory) {
        Ok(values) => values,
        Err(fault) => return ctx.fail(fault),
    };
    let offsets = Lanes::from_fn(|lane| (wave.slot(M0) & lds::DWORD_ADDRESS) + 4 * lane as u32);
    write_raw::<Portable, 4>(
        ctx.lds,
        Places::At {
            offsets: &offsets,
            lanes: wave.exec(),
        },
        &[values],
    );
    Flow::Next
}
