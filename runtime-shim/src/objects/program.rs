//! Programs: building, compiling and linking.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::{env, path::Path};

use opencl_sys::*;
use parking_lot::Mutex;
use sim_core::Binary;
use sim_io::compiler::{self, BuildError, Built, Compiler, Header};
use sim_io::kernel_paths::build_program;

use super::context::Context;
use super::grid::MAX_GROUP_SIZE;
use super::handle::{Identity, Object, register};
use crate::error::{Result, ensure, warn};
use crate::gpu::{Machine, ModuleId};

/// Names a binary that stands in for every source, as in Multi2Sim.
const BINARY_VARIABLE: &str = "M2S_OPENCL_BINARY";

/// A binary on the device. Kernels and queued launches keep it there.
pub(crate) struct Executable {
    machine: &'static Machine,
    pub binary: Arc<Binary>,
    pub module: ModuleId,
}

impl Executable {
    /// `None` for an object or a library.
    fn load(
        machine: &'static Machine,
        bytes: &[u8],
        source: Option<&[u8]>,
    ) -> std::result::Result<Option<Arc<Self>>, String> {
        if is_linkable(bytes) {
            return Ok(None);
        }
        let mut binary = Binary::parse(bytes).map_err(|error| error.to_string())?;
        if let Some(source) = source {
            binary.set_source(String::from_utf8_lossy(source));
        }
        let binary = Arc::new(binary);
        let module = machine.gpu().load(binary.clone());
        let module = module.or(Err("device memory has no room for the program"))?;
        Ok(Some(Arc::new(Self {
            machine,
            binary,
            module,
        })))
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        self.machine.gpu().unload(self.module);
    }
}

/// The outcome of the latest build.
#[derive(Clone)]
pub(crate) struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Arc<[u8]>,
    executable: Option<Arc<Executable>>,
    /// Further builds, by the largest work-group that each allows.
    large_groups: BTreeMap<u32, Arc<Executable>>,
    /// Alive while a kernel of this build is.
    kernels: Weak<()>,
}

impl Build {
    fn new(status: cl_build_status, options: &str, binary: &[u8]) -> Self {
        Self {
            status,
            options: options.into(),
            log: String::new(),
            binary: binary.into(),
            executable: None,
            large_groups: BTreeMap::new(),
            kernels: Weak::new(),
        }
    }

    pub fn binary_type(&self) -> cl_program_binary_type {
        match &*self.binary {
            [] => CL_PROGRAM_BINARY_TYPE_NONE,
            bytes if compiler::is_library(bytes) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            bytes if compiler::is_object(bytes) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            _ => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }
    }

    pub fn executable(&self) -> Result<Arc<Executable>> {
        self.executable.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }
}

fn is_linkable(binary: &[u8]) -> bool {
    compiler::is_object(binary) || compiler::is_library(binary)
}

/// The error codes of one kind of build.
struct Codes {
    options: cl_int,
    failure: cl_int,
    not_installed: cl_int,
}

const BUILD: Codes = Codes {
    options: CL_INVALID_BUILD_OPTIONS,
    failure: CL_BUILD_PROGRAM_FAILURE,
    not_installed: CL_COMPILER_NOT_AVAILABLE,
};
const COMPILE: Codes = Codes {
    options: CL_INVALID_COMPILER_OPTIONS,
    failure: CL_COMPILE_PROGRAM_FAILURE,
    not_installed: CL_COMPILER_NOT_AVAILABLE,
};
const LINK: Codes = Codes {
    options: CL_INVALID_LINKER_OPTIONS,
    failure: CL_LINK_PROGRAM_FAILURE,
    not_installed: CL_LINKER_NOT_AVAILABLE,
};

pub(crate) enum Origin {
    Source(Vec<u8>),
    Binary(Vec<u8>),
    Link,
}

pub(crate) struct Program {
    pub identity: Identity,
    pub context: Arc<Context>,
    origin: Origin,
    build: Mutex<Build>,
}

impl Object for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;

    fn identity(&self) -> &Identity {
        &self.identity
    }
}

impl Program {
    pub fn new(context: Arc<Context>, origin: Origin) -> Result<Arc<Self>> {
        let mut build = Build::new(CL_BUILD_NONE, "", &[]);
        if let Origin::Binary(bytes) = &origin {
            // Loaded now, because many programs make kernels from a binary without building it.
            build.binary = bytes[..].into();
            build.executable =
                Executable::load(context.machine, bytes, None).map_err(|reason| {
                    context.explain(
                        CL_INVALID_BINARY,
                        &format!("clCreateProgramWithBinary: {reason}"),
                    )
                })?;
        }
        let build = Mutex::new(build);
        Ok(register(|identity| Self {
            identity,
            context,
            origin,
            build,
        }))
    }

    pub fn source(&self) -> Result<&[u8]> {
        match &self.origin {
            Origin::Source(source) => Ok(source),
            _ => Err(CL_INVALID_OPERATION),
        }
    }

    /// A source must ask for this when it is built; a binary has whatever it recorded.
    pub fn describes_arguments(&self) -> bool {
        self.source().is_err() || self.build.lock().options.contains("-cl-kernel-arg-info")
    }

    pub fn latest(&self) -> Build {
        self.build.lock().clone()
    }

    /// The executable, and a token that forbids another build while it lives.
    pub fn attach_kernel(&self) -> Result<(Arc<Executable>, Arc<()>)> {
        let mut build = self.build.lock();
        let token = build.kernels.upgrade().unwrap_or_default();
        build.kernels = Arc::downgrade(&token);
        Ok((build.executable()?, token))
    }

    pub fn build(&self, options: &str) -> Result {
        match &self.origin {
            Origin::Source(source) => {
                self.run(options, BUILD, || self.build_source(source, options))
            }
            Origin::Binary(bytes) if is_linkable(bytes) => {
                self.run(options, BUILD, || Compiler::find()?.link(&[bytes], ""))
            }
            Origin::Binary(bytes) => self.run(options, BUILD, || Ok(ready_made(bytes.clone()))),
            Origin::Link => Err(CL_INVALID_OPERATION),
        }
    }

    fn build_source(&self, source: &[u8], options: &str) -> std::result::Result<Built, BuildError> {
        match env::var_os(BINARY_VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => stand_in(Path::new(&path)),
            None => build_program(self.context.machine.kernel_paths(), source, options),
        }
    }

    /// The source built again for work-groups of `items`, which leaves each fewer registers.
    pub fn for_large_groups(&self, items: u32) -> Option<Arc<Executable>> {
        let limit = items.next_multiple_of(MAX_GROUP_SIZE as u32);
        let build = self.latest();
        if let Some(executable) = build.large_groups.get(&limit) {
            return Some(executable.clone());
        }
        let options = format!("{} -DGSIM_MAX_GROUP_SIZE={limit}", build.options);
        let built = self.build_source(self.source().ok()?, &options).ok()?;
        let executable = self.load(built, &options).ok()?.executable?;
        warn(format_args!(
            "warning: a work-group of {items} is over the device's limit of {MAX_GROUP_SIZE}; building the program again to run it"
        ));
        let _replaced = self
            .build
            .lock()
            .large_groups
            .insert(limit, executable.clone());
        Some(executable)
    }

    pub fn compile(&self, options: &str, headers: &[Header]) -> Result {
        let source = self.source()?;
        self.run(options, COMPILE, || {
            Compiler::find()?.compile(source, options, headers)
        })
    }

    pub fn link(&self, options: &str, inputs: &[Arc<Program>]) -> Result {
        let binaries: Vec<_> = inputs.iter().map(|input| input.latest().binary).collect();
        let binaries: Vec<&[u8]> = binaries.iter().map(AsRef::as_ref).collect();
        ensure(
            binaries.iter().all(|binary| is_linkable(binary)),
            CL_INVALID_OPERATION,
        )?;
        self.run(options, LINK, || Compiler::find()?.link(&binaries, options))
    }

    /// Runs `tool` unlocked, so that other threads can ask how the build is going.
    fn run(
        &self,
        options: &str,
        codes: Codes,
        tool: impl FnOnce() -> std::result::Result<Built, BuildError>,
    ) -> Result {
        let previous = {
            let mut build = self.build.lock();
            let idle = build.status != CL_BUILD_IN_PROGRESS && build.kernels.strong_count() == 0;
            ensure(idle, CL_INVALID_OPERATION)?;
            std::mem::replace(&mut *build, Build::new(CL_BUILD_IN_PROGRESS, options, &[]))
        };
        drop(previous);
        let (build, outcome) = match tool().and_then(|built| self.load(built, options)) {
            Ok(build) => (build, Ok(())),
            Err(error) => {
                let (code, log) = match error {
                    BuildError::Failed { log } => (codes.failure, log),
                    BuildError::InvalidOptions(_) => (codes.options, error.to_string()),
                    BuildError::NotInstalled(advice) => {
                        warn(&advice);
                        (codes.not_installed, advice)
                    }
                };
                (
                    Build {
                        log,
                        ..Build::new(CL_BUILD_ERROR, options, &[])
                    },
                    Err(code),
                )
            }
        };
        *self.build.lock() = build;
        outcome
    }

    fn load(&self, built: Built, options: &str) -> std::result::Result<Build, BuildError> {
        let executable = Executable::load(self.context.machine, &built.binary, self.source().ok());
        Ok(Build {
            log: built.log,
            executable: executable.map_err(failure)?,
            ..Build::new(CL_BUILD_SUCCESS, options, &built.binary)
        })
    }
}

fn ready_made(binary: Vec<u8>) -> Built {
    let mut built = Built::default();
    built.binary = binary;
    built
}

fn stand_in(path: &Path) -> std::result::Result<Built, BuildError> {
    let refuse = |error| failure(format_args!("{BINARY_VARIABLE}: {error}"));
    let bytes = sim_io::input::read_binary(path).map_err(refuse)?;
    Binary::parse(&bytes).map_err(|error| refuse(sim_io::Error::in_file(path, error)))?;
    Ok(ready_made(bytes))
}

/// A failure that is not the source's fault, so the user hears of it even if no one reads the log.
fn failure(reason: impl std::fmt::Display) -> BuildError {
    warn(&reason);
    BuildError::Failed {
        log: format!("error: {reason}\n"),
    }
}
