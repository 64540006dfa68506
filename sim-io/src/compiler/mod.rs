//! The kernel compiler driver: clang and lld, run as child processes, behind a cache.
//!
//! No option or name passes through a shell, and a compiler that crashes or hangs is a failed
//! build. The same source, options and tools give the same bytes in any folder.

mod assembly;
mod cache;
mod command;
mod generic_pointers;
mod job;
mod locate;
mod object;
mod options;
mod prelude;
mod process;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use cache::Cache;
use job::{Job, Work};
pub use locate::Tools;
pub use object::{is_library, is_object};
pub(crate) use options::Options;

/// The OpenCL C extensions that kernels may use.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_fp64",
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_ext_atomic_counters_32",
    "cl_amd_fp64",
    "cl_amd_printf",
    "cl_amd_media_ops",
    "cl_amd_media_ops2",
];

/// The name that build logs and line tables give a source that came without one.
const SOURCE_NAME: &str = "source.cl";

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// The result of a build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Built {
    /// A code object; from [`Compiler::compile`] an object, and from `-create-library` a library.
    #[serde(with = "serde_bytes")]
    pub binary: Vec<u8>,
    /// The compiler's warnings.
    pub log: String,
    /// The files that the source included, as the compiler spelt them.
    pub includes: Vec<PathBuf>,
}

/// Why there is no binary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuildError {
    #[error("invalid build options: {0}")]
    InvalidOptions(String),
    #[error("the build failed:\n{}", log.trim_end())]
    Failed { log: String },
    /// What is missing, and how to get it.
    #[error("{0}")]
    NotInstalled(String),
}

impl BuildError {
    pub(crate) fn failed(reason: impl std::fmt::Display) -> Self {
        Self::Failed {
            log: format!("error: {reason}\n"),
        }
    }
}

/// A header given as text, which a source includes by `name`.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// What a source is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Language {
    OpenCl,
    /// CUDA device code, which sees warps of 32.
    Cuda,
    /// HIP device code, which sees warps of 64.
    Hip,
    /// Southern Islands assembly, in LLVM's syntax.
    Assembly,
}

impl Language {
    /// The language that a file's ending names; OpenCL C unless it names another.
    pub fn of(path: &Path) -> Self {
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        match ending.to_str() {
            Some("cu") => Self::Cuda,
            Some("hip") => Self::Hip,
            Some("s" | "asm") => Self::Assembly,
            _ => Self::OpenCl,
        }
    }
}

/// A tool chain that builds kernels for gfx600.
#[derive(Clone, Debug)]
pub struct Compiler {
    tools: Tools,
    cache: Option<Cache>,
    time_limit: Duration,
}

impl Compiler {
    /// The installed tool chain, with the user's cache. Starts no process.
    pub fn find() -> Result<Self, BuildError> {
        let mut compiler = Self::new(Tools::find().map_err(BuildError::NotInstalled)?);
        compiler.cache = Cache::default_folder().and_then(|folder| Cache::open(&folder));
        if let Ok(seconds) = std::env::var("GSIM_COMPILE_SECONDS") {
            let seconds = seconds.trim().parse().map_err(|_| {
                BuildError::failed("GSIM_COMPILE_SECONDS must be a whole number of seconds")
            })?;
            compiler.time_limit = Duration::from_secs(seconds);
        }
        Ok(compiler)
    }

    /// A compiler that runs `tools` and caches nothing.
    pub fn new(tools: Tools) -> Self {
        Self {
            tools,
            cache: None,
            time_limit: DEFAULT_TIME_LIMIT,
        }
    }

    /// Keeps results in `folder`, if it can be made private to this user.
    pub fn with_cache(mut self, folder: &Path) -> Self {
        self.cache = Cache::open(folder);
        self
    }

    /// Stops a tool that runs for longer than `limit`.
    pub fn with_time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    pub fn tools(&self) -> &Tools {
        &self.tools
    }

    pub fn cache_folder(&self) -> Option<&Path> {
        self.cache.as_ref().map(Cache::folder)
    }

    /// Builds OpenCL C into a code object. Includes are relative to the current folder.
    pub fn build(&self, source: &[u8], options: &str) -> Result<Built, BuildError> {
        let work = Work::Build(Language::OpenCl);
        self.run(&Job::new(work, source, Options::parse(options)?))
    }

    /// Builds `source`, the text of the file `path`, in the language that its ending names.
    /// Headers are found beside the file; `-I` folders are relative to `folder`.
    pub fn build_file(
        &self,
        path: &Path,
        source: &[u8],
        options: &str,
        folder: &Path,
    ) -> Result<Built, BuildError> {
        let options = Options::parse(options)?.relative_to(folder)?;
        let path = std::path::absolute(path).map_err(BuildError::failed)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.run(&Job {
            name: &name,
            folder: path.parent(),
            ..Job::new(Work::Build(Language::of(&path)), source, options)
        })
    }

    /// Compiles OpenCL C into an object for [`Compiler::link`].
    pub fn compile(
        &self,
        source: &[u8],
        options: &str,
        headers: &[Header],
    ) -> Result<Built, BuildError> {
        self.run(&Job {
            headers,
            ..Job::new(Work::Compile, source, Options::parse(options)?)
        })
    }

    /// Links objects and libraries into a code object or, with `-create-library`, a library.
    pub fn link(&self, inputs: &[&[u8]], options: &str) -> Result<Built, BuildError> {
        let create_library = options::parse_for_link(options)?;
        let library = object::join(inputs)?;
        if create_library {
            return Ok(Built {
                binary: library,
                ..Built::default()
            });
        }
        self.run(&Job::new(Work::Link, &library, Options::default()))
    }

    fn run(&self, job: &Job) -> Result<Built, BuildError> {
        // The assembler does not say which files it included.
        let cacheable = job.work != Work::Build(Language::Assembly);
        let Some(cache) = self.cache.as_ref().filter(|_| cacheable) else {
            return job.run(&self.tools, self.time_limit);
        };
        let key = job.key(&self.tools);
        let folder = job.folder.unwrap_or(Path::new("."));
        if let Some(built) = cache.get(&key, folder) {
            return Ok(built);
        }
        let started = std::time::SystemTime::now();
        let built = job.run(&self.tools, self.time_limit)?;
        cache.put(&key, &built, folder, started);
        Ok(built)
    }
}
