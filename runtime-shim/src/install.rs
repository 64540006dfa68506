//! Lays the shim out in a folder, so that a program finds it with or without an ICD loader.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{env, fs};

use sim_io::{Error, atomic};

const SHIM: &str = "libgsim_opencl.so";
const VENDORS: &str = "vendors";
const FRONT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libOpenCL.so.1"));

/// Fills `folder`, an absolute path, from `library`: the bytes of this crate's shared library.
///
/// Only what is missing or cut short is written, and each file appears whole, so any number of
/// processes may do this while others use the folder.
pub fn install(folder: &Path, library: &[u8]) -> Result<(), Error> {
    let (shim, vendors) = (folder.join(SHIM), folder.join(VENDORS));
    for (name, bytes) in [
        (SHIM, library),
        ("libOpenCL.so.1", FRONT),
        ("libOpenCL.so", FRONT),
    ] {
        let path = folder.join(name);
        if !path
            .metadata()
            .is_ok_and(|file| file.len() == bytes.len() as u64)
        {
            atomic::write(&path, bytes)?;
        }
    }
    // The folder may have been moved since this was written.
    let (icd, entry) = (
        vendors.join("gsim.icd"),
        [shim.as_os_str().as_bytes(), b"\n"].concat(),
    );
    if !fs::read(&icd).is_ok_and(|written| written == entry) {
        fs::create_dir_all(&vendors).map_err(|error| Error::in_file(&vendors, error))?;
        atomic::write(&icd, entry)?;
    }
    Ok(())
}

/// The variables that make the shim installed in `folder` a program's only OpenCL platform.
pub fn environment(folder: &Path) -> Vec<(&'static str, OsString)> {
    let mut libraries = OsString::from(folder);
    if let Some(inherited) = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty()) {
        libraries.push(":");
        libraries.push(inherited);
    }
    // The last two are for a program that brings its own loader. Some loaders need the slash.
    vec![
        ("LD_LIBRARY_PATH", libraries),
        ("OCL_ICD_VENDORS", folder.join(VENDORS).join("").into()),
        ("OCL_ICD_FILENAMES", OsString::new()),
    ]
}
