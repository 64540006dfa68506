//! A kernel's code, decoded once.

use crate::control::NO_TARGET;
use crate::decode::lower::refresh_flags;
use crate::decode::parse::Parsed;
use crate::decode::{sweep, words};
use crate::table::Shape;
use crate::{Fault, HostCpu, Instruction, NamedRegisters};

/// Decoded code: a flat array that wavefronts index with their `pc`.
#[derive(Debug)]
pub struct Program {
    address: u64,
    words: Vec<u32>,
    instructions: Vec<Instruction>,
    /// For each word, the instruction that starts there, or `NO_TARGET`.
    starts: Vec<u32>,
    /// The instructions behind each [`refresh_flags`].
    flag_readers: Vec<Instruction>,
    cpu: HostCpu,
}

impl Program {
    /// Decodes `code`, which lies at `address` in device memory. This cannot fail: a word
    /// that is no instruction faults if it is executed.
    pub fn decode(code: &[u8], address: u64, cpu: HostCpu) -> Self {
        let words = words(code);
        let parsed: Vec<_> = sweep(&words).collect();
        let mut program = Self {
            address,
            instructions: Vec::with_capacity(parsed.len() + 1),
            starts: vec![NO_TARGET; words.len()],
            flag_readers: Vec::new(),
            cpu,
            words,
        };
        for (index, (start, _)) in parsed.iter().enumerate() {
            program.starts[*start] = index as u32;
        }
        for (start, parsed) in parsed {
            let offset = 4 * start as u32;
            let inst = match parsed {
                Ok(parsed) => program.lower(&parsed, offset),
                Err(word) => Instruction::unknown(word, offset),
            };
            program.instructions.push(inst);
        }
        program.instructions.push(Instruction {
            handler: |_, _, ctx| ctx.fail(Fault::EndOfCode),
            ..Instruction::unknown(0, 4 * program.words.len() as u32)
        });
        program
    }

    /// Stops computing the carries that no instruction reads. Only a look at VCC from outside,
    /// between two instructions, can tell.
    pub fn drop_unread_carries(&mut self) {
        let mut is_dead = false;
        for index in (0..self.instructions.len()).rev() {
            let Some(parsed) = self.parsed(index as u32) else {
                is_dead = false;
                continue;
            };
            let inst = &mut self.instructions[index];
            if is_dead && let Some(handler) = parsed.handler_without_carry(inst, self.cpu) {
                inst.handler = handler;
            }
            is_dead = parsed.is_vcc_dead_before(is_dead);
        }
    }

    fn lower(&mut self, parsed: &Parsed, offset: u32) -> Instruction {
        let mut inst = parsed.lower(offset, self.address, self.cpu);
        if parsed.opcode().shape == Shape::Branch {
            inst.immediate = self.index_of(inst.constants[1]).unwrap_or(NO_TARGET);
        }
        if parsed.reads_flags() {
            self.flag_readers.push(inst);
            (inst.handler, inst.immediate) = (refresh_flags, self.flag_readers.len() as u32 - 1);
        }
        inst
    }

    pub(crate) fn flag_reader(&self, index: u32) -> &Instruction {
        &self.flag_readers[index as usize]
    }

    /// The device address of the first instruction.
    #[inline]
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Every instruction, then a sentinel that faults, so that `pc + 1` is always valid.
    #[inline]
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// The instruction that starts at `address`.
    #[inline]
    pub fn index_of(&self, address: u64) -> Option<u32> {
        let offset = address
            .checked_sub(self.address)
            .filter(|offset| offset % 4 == 0)?;
        self.starts
            .get(usize::try_from(offset / 4).ok()?)
            .copied()
            .filter(|&index| index != NO_TARGET)
    }

    /// The registers that an instruction names.
    pub fn registers(&self, index: u32) -> NamedRegisters {
        self.parsed(index)
            .as_ref()
            .map(NamedRegisters::of)
            .unwrap_or_default()
    }

    /// Whether an instruction accesses memory or LDS in a way that cannot wait for another
    /// wavefront: it is no coherent load, and no atomic that returns a value.
    pub fn is_plain_access(&self, index: u32) -> bool {
        self.parsed(index)
            .is_some_and(|parsed| parsed.is_plain_access())
    }

    fn parsed(&self, index: u32) -> Option<Parsed> {
        let start = self.instructions.get(index as usize)?.offset as usize / 4;
        Parsed::new(self.words.get(start..)?)
    }

    /// An instruction's disassembly.
    pub fn text(&self, index: u32) -> String {
        self.text_from(self.address, index)
    }

    /// The same, with branch targets as if the code lay at `origin`.
    pub fn text_from(&self, origin: u64, index: u32) -> String {
        let offset = self
            .instructions
            .get(index as usize)
            .map_or(usize::MAX, |inst| inst.offset as usize);
        match sweep(self.words.get(offset / 4..).unwrap_or_default()).next() {
            Some((_, parsed)) => Line::new(origin.wrapping_add(offset as u64), parsed).text,
            None => "(end of code)".into(),
        }
    }
}

/// One line of a disassembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Where the instruction starts.
    pub address: u64,
    /// Its one or two words.
    pub words: Vec<u32>,
    /// LLVM's syntax; `.long` for a word that is no instruction.
    pub text: String,
    /// Whether it is an instruction.
    pub known: bool,
}

impl Line {
    fn new(address: u64, parsed: Result<Parsed, u32>) -> Self {
        let (words, text) = match parsed {
            Ok(parsed) => (parsed.words[..parsed.length].to_vec(), parsed.text(address)),
            Err(word) => (vec![word], format!(".long {word:#010x}")),
        };
        Self {
            address,
            words,
            text,
            known: parsed.is_ok(),
        }
    }
}

/// Disassembles `code`, which lies at `address`.
pub fn disassemble(code: &[u8], address: u64) -> impl Iterator<Item = Line> + use<> {
    sweep(words(code))
        .map(move |(start, parsed)| Line::new(address.wrapping_add(4 * start as u64), parsed))
}
