//! One compilation or link, from its inputs to its bytes, in a private temporary folder.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::Serialize;

use super::cache::{self, Hash};
use super::command::Output;
use super::{
    BuildError, Built, Header, Language, Options, Tools, assembly, command, generic_pointers,
    object, prelude, process,
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub(super) enum Work {
    /// From source to a code object.
    Build(Language),
    /// From OpenCL C to an object.
    Compile,
    /// From a library to a code object.
    Link,
}

impl Work {
    pub fn is_cuda_or_hip(self) -> bool {
        matches!(self, Self::Build(Language::Cuda | Language::Hip))
    }
}

#[derive(Serialize)]
pub(super) struct Job<'a> {
    pub work: Work,
    #[serde(with = "serde_bytes")]
    pub input: &'a [u8],
    /// What logs and line tables call the input.
    pub name: &'a str,
    pub options: Options,
    pub headers: &'a [Header<'a>],
    /// Where the compiler runs, if not in the current folder.
    #[serde(skip)]
    pub folder: Option<&'a Path>,
}

impl<'a> Job<'a> {
    pub fn new(work: Work, input: &'a [u8], options: Options) -> Self {
        Self {
            work,
            input,
            name: super::SOURCE_NAME,
            options,
            headers: &[],
            folder: None,
        }
    }

    /// A hash of all that decides the result, but for included files, which the cache checks.
    pub fn key(&self, tools: &Tools) -> Hash {
        let nowhere = Path::new("");
        let commands = [
            command::clang(tools, self, nowhere, Output::Object),
            command::linker(tools, nowhere),
        ];
        let arguments = commands
            .each_ref()
            .map(|c| c.get_args().collect::<Vec<_>>());
        let all = (self, arguments, prelude::text(self.work), tools.identity());
        cache::hash(&rmp_serde::to_vec(&all).unwrap_or_else(|_| self.input.to_vec()))
    }

    pub fn run(&self, tools: &Tools, limit: Duration) -> Result<Built, BuildError> {
        let temporary = crate::private::temporary(&std::env::temp_dir(), "gsim-build-")
            .map_err(BuildError::failed)?;
        let scratch = temporary.path();
        let mut built = Built {
            log: self.run_clang(tools, scratch, limit)?,
            includes: included_files(scratch),
            ..Built::default()
        };
        let object = read_output(&scratch.join(command::OBJECT), &built.log)?;
        if self.work == Work::Compile {
            built.binary = object::from_bitcode(&object);
            return Ok(built);
        }
        let mut linker = command::linker(tools, scratch);
        built.log += &process::run(linker.stdin(Stdio::null()), limit)?;
        built.binary = read_output(&scratch.join(command::CODE_OBJECT), &built.log)?;
        Ok(built)
    }

    /// The source goes in on standard input, so that the output holds no temporary path.
    fn run_clang(
        &self,
        tools: &Tools,
        scratch: &Path,
        limit: Duration,
    ) -> Result<String, BuildError> {
        // Of two headers with one name, OpenCL wants the first.
        let given = self.headers.iter().rev().copied();
        for header in prelude::empty_headers(self.work).chain(given) {
            write(&header_path(scratch, header.name)?, header.text)?;
        }
        for (index, module) in self.modules().into_iter().enumerate() {
            write(&scratch.join(command::module_name(index)), module)?;
        }
        let path = scratch.join("input");
        write(&path, &self.full_text()?)?;
        let run = |mut clang: Command| {
            process::run(
                clang.stdin(File::open(&path).map_err(BuildError::failed)?),
                limit,
            )
        };
        match run(command::clang(tools, self, scratch, Output::Object)) {
            Err(error) if self.work.is_cuda_or_hip() && generic_pointers::caused(&error) => {
                let log = run(command::clang(tools, self, scratch, Output::Text))?;
                let code = read_output(&scratch.join(command::OBJECT), &log)?;
                let code =
                    generic_pointers::fence_volatile_accesses(&String::from_utf8_lossy(&code));
                write(&path, code.as_bytes())?;
                run(command::back_end(tools, scratch)).map_err(generic_pointers::explained)?;
                Ok(log)
            }
            result => result,
        }
    }

    fn full_text(&self) -> Result<Vec<u8>, BuildError> {
        if self.work == Work::Link {
            return Ok(Vec::new());
        }
        let name = self
            .name
            .replace(|c: char| c.is_control() || c == '"' || c == '\\', "_");
        if self.work == Work::Build(Language::Assembly) {
            return Ok(assembly::expand(self.input, &name, &self.options)?.into_bytes());
        }
        let start = format!("{}# 1 \"{name}\"\n", prelude::text(self.work));
        Ok([start.as_bytes(), self.source(), b"\n"].concat())
    }

    /// The input without the byte-order mark and the closing NULs that hosts pass along.
    fn source(&self) -> &[u8] {
        let text = self.input;
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        let end = text.iter().rposition(|byte| *byte != 0);
        &text[..end.map_or(0, |last| last + 1)]
    }

    /// The bitcode to be linked, if that is the work.
    pub fn modules(&self) -> Vec<&serde_bytes::Bytes> {
        match self.work {
            Work::Link => object::modules(self.input).unwrap_or_default(),
            _ => Vec::new(),
        }
    }
}

fn header_path(scratch: &Path, name: &str) -> Result<PathBuf, BuildError> {
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if name.is_empty() || !Path::new(name).components().all(stays_inside) {
        return Err(BuildError::failed(format!(
            "the header name \"{name}\" must be a relative path without \"..\""
        )));
    }
    Ok(scratch.join(command::HEADERS).join(name))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), BuildError> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, bytes))
        .map_err(|error| BuildError::failed(format!("cannot write {}: {error}", path.display())))
}

fn read_output(path: &Path, log: &str) -> Result<Vec<u8>, BuildError> {
    fs::read(path).map_err(|_| BuildError::Failed {
        log: format!("{log}error: the compiler wrote no output\n"),
    })
}

/// The user's own files among those that clang listed, one a line.
fn included_files(scratch: &Path) -> Vec<PathBuf> {
    let list = fs::read_to_string(scratch.join(command::INCLUDE_LIST)).unwrap_or_default();
    let unescape = |line: &str| line.replace("\\\"", "\"").replace("\\\\", "\\");
    let mut files: Vec<PathBuf> = list.lines().map(|line| unescape(line).into()).collect();
    files.retain(|file| !file.starts_with(scratch));
    files.sort();
    files.dedup();
    files
}
