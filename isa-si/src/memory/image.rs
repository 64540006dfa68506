//! Image instructions, on images with a linear layout and one mip level.
//!
//! The sources of a decoded one are its first address register, its image and its sampler.

use sim_base::set_bits;

use super::atomic::{Atomic, AtomicOp};
use super::format::Format;
use super::global::{Access, Operation, deliver};
use super::transfer::{Element, spread};
use super::{Direction, Sampling};
use crate::descriptor::{ImageDescriptor, ImageType, bits};
use crate::lanes::{LANES, Lanes};
use crate::table::Action;
use crate::{AccessKind, Context, Flow, Instruction, Wavefront};

/// What an image instruction does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ImageOp {
    /// Moves a texel with format conversion.
    Formatted(Direction),
    /// Moves a texel's plain bytes.
    Packed {
        direction: Direction,
        signed: bool,
    },
    Atomic(AtomicOp),
    /// `image_get_resinfo`.
    Size,
    Sample(Sampling),
}

impl ImageOp {
    /// How many data registers it names.
    pub fn registers(self, word: ImageWord) -> u8 {
        match self {
            Self::Sample(Sampling { gather: true, .. }) => 4,
            _ => word.components().count_ones() as u8,
        }
    }
}

/// The first word of a MIMG instruction.
#[derive(Clone, Copy)]
pub(crate) struct ImageWord(pub u32);

impl ImageWord {
    pub fn dmask(self) -> u8 {
        bits(self.0, 8, 4) as u8
    }

    /// An empty `dmask` means the first component.
    pub fn components(self) -> u8 {
        self.dmask().max(1)
    }

    pub fn unnormalized(self) -> bool {
        bits(self.0, 12, 1) != 0
    }

    pub fn glc(self) -> bool {
        bits(self.0, 13, 1) != 0
    }

    /// The descriptor has only four registers.
    pub fn short_descriptor(self) -> bool {
        bits(self.0, 15, 1) != 0
    }
}

impl ImageDescriptor {
    pub(super) fn format(&self) -> Format {
        Format {
            data: self.data_format,
            number: self.num_format,
            select: self.select,
        }
    }

    /// How many coordinates there are, apart from an array's layer.
    pub(super) fn dimensions(&self) -> usize {
        match self.kind {
            ImageType::D1 | ImageType::D1Array => 1,
            ImageType::D2 | ImageType::D2Array => 2,
            ImageType::D3 => 3,
        }
    }

    pub(super) fn is_array(&self) -> bool {
        matches!(self.kind, ImageType::D1Array | ImageType::D2Array)
    }

    /// The address of a texel of `bytes` bytes, if it is inside the image.
    #[inline]
    pub(super) fn texel(&self, [x, y, z]: [u32; 3], bytes: u32) -> Option<u64> {
        (x < self.width && y < self.height && z < self.depth).then(|| {
            let row = u64::from(y) + u64::from(self.height) * u64::from(z);
            self.base + (u64::from(x) + u64::from(self.pitch) * row) * u64::from(bytes)
        })
    }
}

/// Address register `index`. How many there are depends on the image, so any may be missing.
pub(super) fn address_register<'a>(
    inst: &Instruction,
    wave: &'a Wavefront,
    index: usize,
) -> &'a Lanes {
    wave.vgprs
        .get(usize::from(inst.src[0]) + index)
        .unwrap_or(&Lanes::ZERO)
}

pub(crate) fn run(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
    let Action::Image(op) = inst.opcode().action else {
        unreachable!("decoded as an image operation")
    };
    let word = ImageWord(inst.immediate);
    let mut words: [u32; 8] = wave.tuple(inst.src[1]);
    if word.short_descriptor() {
        words[4..].fill(0);
    }
    // Without a usable descriptor, as on the hardware, reads give zero and writes are dropped.
    let image = ImageDescriptor::decode(words).filter(|image| image.data_format.bytes() > 0);
    let mut values = [Lanes::ZERO; 4];
    ctx.touch_nothing(AccessKind::None);
    match (image, op) {
        (Some(image), ImageOp::Size) => {
            let height = if image.kind == ImageType::D1Array {
                image.depth
            } else {
                image.height
            };
            for lane in 0..LANES {
                spread(
                    [image.width, height, image.depth, 1],
                    word.components(),
                    lane,
                    &mut values,
                );
            }
        }
        (Some(image), ImageOp::Sample(sampling)) => {
            if let Err(fault) = sampling.run(inst, &image, wave, ctx, &mut values) {
                return ctx.fail(fault);
            }
        }
        (Some(image), _) => return access(inst, operation(op, word, &image), &image, wave, ctx),
        (
            None,
            ImageOp::Formatted(Direction::Store)
            | ImageOp::Packed {
                direction: Direction::Store,
                ..
            },
        ) => return Flow::Next,
        (None, ImageOp::Atomic(_)) if !word.glc() => return Flow::Next,
        (None, _) => {}
    }
    if let Some(footprint) = &mut ctx.footprint {
        (footprint.returns, footprint.image) = (true, true);
    }
    deliver(
        &values[..op.registers(word).into()],
        inst.dst,
        wave.exec(),
        wave,
        ctx,
    )
}

fn operation(op: ImageOp, word: ImageWord, image: &ImageDescriptor) -> Operation {
    let available = 4 * op.registers(word);
    let (direction, element) = match op {
        ImageOp::Atomic(op) => {
            let atomic = Atomic {
                op,
                bytes: available / op.operands(),
            };
            return Operation::Atomic {
                atomic,
                returns: word.glc(),
            };
        }
        ImageOp::Packed { direction, signed } => (
            direction,
            Element::Raw {
                bytes: available.min(image.data_format.bytes() as u8),
                signed,
            },
        ),
        ImageOp::Formatted(direction) => (
            direction,
            Element::Formatted {
                format: image.format(),
                mask: word.components(),
            },
        ),
        ImageOp::Size | ImageOp::Sample(_) => unreachable!("these access no single texel"),
    };
    direction.of(element)
}

/// Loads, stores or updates the texel at integer coordinates.
fn access(
    inst: &Instruction,
    operation: Operation,
    image: &ImageDescriptor,
    wave: &mut Wavefront,
    ctx: &mut Context,
) -> Flow {
    let mut coordinates = [&Lanes::ZERO; 3];
    for (axis, coordinate) in coordinates[..image.dimensions()].iter_mut().enumerate() {
        *coordinate = address_register(inst, wave, axis);
    }
    if image.is_array() {
        coordinates[2] = address_register(inst, wave, image.dimensions());
    }
    let mut access = Access {
        operation,
        register: inst.dst,
        lanes: 0,
        addresses: [0; LANES],
    };
    let bytes = image.data_format.bytes();
    for lane in set_bits(wave.exec()) {
        if let Some(address) = image.texel(coordinates.map(|register| register[lane]), bytes) {
            access.lanes |= 1 << lane;
            access.addresses[lane] = address;
        }
    }
    if let Some(footprint) = &mut ctx.footprint {
        access.record(footprint, ImageWord(inst.immediate).glc());
        footprint.image = true;
    }
    access.perform(wave, ctx)
}
