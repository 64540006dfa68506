//! Turns a parsed instruction into its executable form, settling all that can be known early.

use super::operand::Operand;
use super::parse::Parsed;
use crate::descriptor::bits;
use crate::memory;
use crate::table::{Action, Family, GDS, Shape, Type};
use crate::vector::{Fast, VectorOp, general};
use crate::wavefront::{EXEC, FLAGS};
use crate::{Context, Fault, Flow, HostCpu, Instruction, Unit, Wavefront};

/// Reasons to refuse an instruction that its row would allow.
const REFUSALS: [&str; 2] = [
    GDS,
    "asks for the status of partially resident memory, which OpenCL does not have",
];

fn refuse(inst: &Instruction, _: &mut Wavefront, ctx: &mut Context) -> Flow {
    let reason = match inst.opcode().action {
        Action::Refused(reason) => reason,
        _ => REFUSALS[inst.immediate as usize],
    };
    ctx.fail(Fault::Refused {
        name: inst.name(),
        reason,
    })
}

/// Stands in for an instruction that reads VCCZ, EXECZ or SCC as a value, so that no other
/// has to keep them up to date.
pub(crate) fn refresh_flags(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
    for (slot, flag) in (FLAGS..)
        .step_by(2)
        .zip([wave.vcc() == 0, wave.exec() == 0, wave.scc])
    {
        wave.set_pair(slot, flag.into());
    }
    ctx.program.flag_reader(inst.immediate).execute(wave, ctx)
}

impl Parsed {
    pub fn reads_flags(&self) -> bool {
        self.src
            .iter()
            .any(|source| matches!(source, Operand::Flag(_)))
    }

    /// The sources, with those that the syntax leaves out.
    fn all_sources(&self) -> [Operand; 3] {
        let (opcode, mut src) = (self.opcode(), self.src);
        match (opcode.family, opcode.shape) {
            (_, Shape::Accumulate) => src[2] = self.dst,
            (Family::Sop1, _) => src[1] = self.dst,
            (Family::Sopk, shape) => {
                let signed = i32::from(self.immediate() as i16);
                src[1] = Operand::Integer(if shape == Shape::Signed {
                    signed
                } else {
                    self.immediate().into()
                });
                if src[0] == Operand::None {
                    src[0] = self.dst;
                }
            }
            (Family::Smrd, _) => {
                if let Operand::Integer(dwords) = src[1] {
                    src[1] = Operand::Integer(4 * dwords);
                }
            }
            _ => {}
        }
        src
    }

    fn unit(&self) -> Unit {
        let [vm, exp, lgkm] = self.wait_counts();
        match self.opcode().shape {
            Shape::WaitCount => Unit::Wait { vm, exp, lgkm },
            Shape::Nop => Unit::Idle {
                cycles: 4 * ((self.immediate() & 7) + 1),
            },
            Shape::Sleep => Unit::Idle {
                cycles: (64 * (self.immediate() & 7)).max(4),
            },
            _ => self.opcode().unit,
        }
    }

    /// A branch gets its target's address as second source; the program finds its index.
    pub fn lower(&self, offset: u32, address: u64, cpu: HostCpu) -> Instruction {
        let native = cpu.runs_native();
        let (opcode, src) = (self.opcode(), self.all_sources());
        let ends = src.iter().chain([&self.dst]).map(|operand| match *operand {
            Operand::Vector { first, count } => u16::from(first) + u16::from(count),
            _ => 0,
        });
        let is_vector = matches!(opcode.unit, Unit::Vector | Unit::VectorMemory | Unit::Lds);
        let mut inst = Instruction {
            row: self.row,
            size: 4 * self.length as u8,
            unit: self.unit(),
            rate: opcode.rate,
            pure: matches!(opcode.unit, Unit::Scalar | Unit::Vector),
            vgprs: ends.fold(is_vector.into(), u16::max),
            src: src.map(Operand::index),
            constants: [0, 1, 2].map(|index| src[index].constant(opcode.types[index + 1])),
            scalars: (0..3)
                .map(|index| u8::from(!src[index].is_vector()) << index)
                .sum(),
            dst: self.dst.index(),
            sdst: self.sdst.index(),
            ..Instruction::unknown(self.words[0], offset)
        };
        if opcode.shape == Shape::Branch {
            inst.constants[1] = self.target(address.wrapping_add(offset.into()));
        }
        match opcode.action {
            Action::Refused(_) => inst.handler = refuse,
            Action::Lds(_) if bits(self.words[0], 17, 1) != 0 => {
                (inst.handler, inst.immediate) = (refuse, 0)
            }
            _ if self.returns_status() => (inst.handler, inst.immediate) = (refuse, 1),
            Action::Run(handler) => inst.handler = handler,
            Action::Vector(op) => self.lower_vector(&mut inst, &op, cpu),
            Action::ScalarLoad { dwords, buffer } => {
                inst.handler = memory::scalar::handler(dwords, buffer)
            }
            Action::Lds(op) => op.prepare(&mut inst, native),
            Action::Buffer(op) => op.prepare(&mut inst, native),
            Action::Image(_) => inst.handler = memory::image::run,
        }
        inst
    }

    fn lower_vector(&self, inst: &mut Instruction, op: &VectorOp, cpu: HostCpu) {
        let [result, sources @ ..] = self.opcode().types;
        let those = |test: fn(Type) -> bool| {
            (0..3)
                .map(|index| u8::from(test(sources[index])) << index)
                .sum::<u8>()
        };
        let values = those(|ty| !matches!(ty, Type::Void | Type::Mask));
        inst.scalars &= values;
        // Modifiers act on the top bit of an integer too, and AMD's compiler relies on it.
        (inst.abs, inst.neg) = (self.abs & values, self.neg & values);
        let modifies_integer = (inst.abs | inst.neg) & !those(Type::is_float) != 0;
        if result.is_float() {
            (inst.omod, inst.clamp) = (self.omod, self.clamp);
        }
        if op.reversed {
            inst.src.swap(0, 1);
            inst.constants.swap(0, 1);
            for bits in [&mut inst.scalars, &mut inst.abs, &mut inst.neg] {
                *bits = *bits & 4 | (*bits & 1) << 1 | (*bits >> 1) & 1;
            }
        }
        if result == Type::Mask {
            inst.dst = if op.writes_exec { EXEC } else { inst.sdst };
            inst.immediate = if op.negated { u32::MAX } else { 0 };
        }
        let is_plain = inst.omod == 0 && !inst.clamp && !modifies_integer;
        let fast = Fast::pick(op.fast, inst.scalars, cpu).filter(|_| is_plain);
        inst.handler = fast.unwrap_or(general::HANDLERS.pick(cpu.runs_native()));
    }
}
