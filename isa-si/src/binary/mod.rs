//! Kernel binaries, and the state a kernel expects to start in.
//!
//! AMDHSA code objects (from clang) and AMD APP binaries (from Catalyst) load into one
//! description, so nothing outside this module knows which of the two it is running.
//! Files are untrusted: every size in them is checked before it is used.

mod app;
mod appended_source;
mod elf;
mod error;
mod hsa;
mod image;
mod kernel;
mod launch;
mod lines;
mod sampler;
mod start;

use std::ops::Range;

pub use appended_source::append_source;
pub use error::{ArgError, LoadError};
pub use image::{Image, ImageKind};
pub use kernel::{Access, AddressSpace, Arg, ArgKind, Kernel};
pub use launch::{ArgValue, Grid};
pub use lines::{LineTable, SourceLine};
pub use start::Prepared;

/// A parsed file of kernels.
#[derive(Debug, Clone)]
pub struct Binary {
    bytes: Vec<u8>,
    contents: Contents,
    source: Option<String>,
}

/// A named piece of machine code: a kernel, or a function that kernels call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    /// Where its instructions lie in the image.
    pub range: Range<usize>,
}

/// What each format's reader makes of a file.
#[derive(Debug, Clone, Default)]
struct Contents {
    description: String,
    kernels: Vec<Kernel>,
    functions: Vec<Function>,
    image_size: usize,
    code_range: Range<usize>,
    pieces: Vec<Piece>,
    relocations: Vec<Relocation>,
}

/// Bytes of the file that are copied to `offset` in the image.
#[derive(Debug, Clone)]
struct Piece {
    offset: usize,
    source: Range<usize>,
}

/// Some bytes of the address `base + target` are stored at `offset` in the image.
#[derive(Debug, Clone)]
struct Relocation {
    offset: usize,
    target: u64,
    address_bytes: Range<usize>,
}

impl Binary {
    /// Reads an AMDHSA code object or an AMD APP binary for a Southern Islands GPU.
    pub fn parse(bytes: &[u8]) -> Result<Binary, LoadError> {
        let contents = match elf::identify(bytes)? {
            elf::Format::Hsa => hsa::read(bytes)?,
            elf::Format::App { gpu } => app::read(bytes, gpu)?,
        };
        Ok(Binary {
            bytes: bytes.to_vec(),
            contents,
            source: appended_source::read(bytes),
        })
    }

    /// Attaches the text that it was compiled from, for tools that show source lines.
    pub fn set_source(&mut self, text: impl Into<String>) {
        self.source = Some(text.into());
    }

    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    #[doc(hidden)]
    pub fn line_table(&self) -> LineTable<'_> {
        LineTable::read(&self.bytes)
    }

    /// The file as it was given.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The format and GPU, such as "AMD APP binary for Tahiti".
    pub fn description(&self) -> &str {
        &self.contents.description
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.contents.kernels
    }

    /// Kernels and the functions they call, in order of address.
    pub fn functions(&self) -> &[Function] {
        &self.contents.functions
    }

    /// The device memory that the code and constants take.
    #[doc(hidden)]
    pub fn image_size(&self) -> u64 {
        self.contents.image_size as u64
    }

    /// Code and constants, ready to be copied to the 4 KiB-aligned address `base`.
    #[doc(hidden)]
    pub fn image(&self, base: u64) -> Vec<u8> {
        let mut image = vec![0; self.contents.image_size];
        for piece in &self.contents.pieces {
            let source = &self.bytes[piece.source.clone()];
            image[piece.offset..][..source.len()].copy_from_slice(source);
        }
        for relocation in &self.contents.relocations {
            let address = base.wrapping_add(relocation.target).to_le_bytes();
            let part = &address[relocation.address_bytes.clone()];
            image[relocation.offset..][..part.len()].copy_from_slice(part);
        }
        image
    }

    /// The part of the image that holds instructions. One linear sweep decodes it.
    #[doc(hidden)]
    pub fn code_range(&self) -> Range<usize> {
        self.contents.code_range.clone()
    }
}
