//! Finds additions whose carry nobody reads. Every vector addition writes one, mostly to VCC, and
//! gathering its 64 bits costs the host as much as the sum.

use super::operand::Operand;
use super::parse::Parsed;
use crate::host::Handler;
use crate::table::{Action, Family, Shape, Type};
use crate::vector::Fast;
use crate::wavefront::VCC;
use crate::{HostCpu, Instruction};

const WHOLE_VCC: Operand = Operand::Scalar {
    slot: VCC,
    count: 2,
};

impl Parsed {
    /// Whether VCC is overwritten before anything reads it, from just before this instruction on,
    /// given the same from just after it. In doubt, it is not.
    pub fn is_vcc_dead_before(&self, is_dead_after: bool) -> bool {
        let opcode = self.opcode();
        let is_understood = match opcode.action {
            Action::Vector(op) => !op.reads_vcc,
            Action::Lds(_) | Action::Buffer(_) | Action::ScalarLoad { .. } => true,
            _ => {
                opcode.family == Family::Sop2 && opcode.types[0] != Type::Void
                    || opcode.shape == Shape::WaitCount
            }
        };
        let names_vcc = |operand: &Operand| match *operand {
            Operand::Scalar { slot, count } => slot < VCC + 2 && VCC < slot + count,
            _ => false,
        };
        if !is_understood || self.reads_flags() || self.src.iter().any(names_vcc) {
            return false;
        }
        is_dead_after || self.sdst == WHOLE_VCC
    }

    /// A quicker handler for `inst`, its executable form, that leaves VCC as it was.
    pub fn handler_without_carry(&self, inst: &Instruction, cpu: HostCpu) -> Option<Handler> {
        let Action::Vector(op) = self.opcode().action else {
            return None;
        };
        let is_plain = self.sdst == WHOLE_VCC && inst.abs | inst.neg == 0 && !self.reads_flags();
        Fast::pick(op.without_carry, inst.scalars, cpu).filter(|_| is_plain)
    }
}
