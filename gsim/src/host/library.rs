//! The OpenCL library inside this executable, and the environment that makes a program use it.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use rustix::fs::{StatVfsMountFlags, statvfs};
use sim_io::private;

static SHIM: (&[u8], u64) = shim_embed::shim!();

/// Libraries of other gsim builds are deleted once they have lain unused for this long.
const KEEP_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

const MALLOC_OPTIONS: &str = "GLIBC_TUNABLES";

/// Makes gsim the only OpenCL platform that `command` finds, with or without an ICD loader.
/// The library is unpacked once into the user's cache, or else into `fallback`.
pub fn attach(command: &mut Command, fallback: &Path) -> Result<()> {
    let folder = match unpack_in_cache() {
        Some(folder) => folder,
        None => unpack(&fallback.join("lib"))
            .context("cannot unpack the OpenCL library; set XDG_CACHE_HOME to a writable folder")?,
    };
    command.envs(gsim_opencl::environment(&folder));
    // Registers and tags are spread over megabytes of heap: huge pages save a fifth of the time.
    if std::env::var_os(MALLOC_OPTIONS).is_none() {
        command.env(MALLOC_OPTIONS, "glibc.malloc.hugetlb=1");
    }
    Ok(())
}

fn unpack_in_cache() -> Option<PathBuf> {
    let builds = private::in_cache("runtime")?;
    let folder = builds.join(format!("{:016x}", SHIM.1));
    let is_new = !folder.exists();
    unpack(&folder).ok()?;
    File::open(&folder)
        .ok()?
        .set_modified(SystemTime::now())
        .ok()?;
    if is_new {
        remove_unused(&builds);
    }
    Some(folder)
}

fn unpack(folder: &Path) -> Result<PathBuf> {
    if folder
        .as_os_str()
        .as_bytes()
        .iter()
        .any(|byte| b":;\n".contains(byte))
    {
        bail!(
            "{}: a library path cannot hold ':' or ';'",
            folder.display()
        );
    }
    private::ensure(folder)?;
    if statvfs(folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
        bail!(
            "{}: is on a file system that is mounted noexec",
            folder.display()
        );
    }
    gsim_opencl::install(folder, SHIM.0)?;
    Ok(folder.into())
}

fn remove_unused(builds: &Path) {
    for build in fs::read_dir(builds).into_iter().flatten().flatten() {
        let used = build.metadata().and_then(|folder| folder.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEEP_UNUSED)) {
            // Another gsim may be deleting it too.
            let _ = fs::remove_dir_all(build.path());
        }
    }
}
