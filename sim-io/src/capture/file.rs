//! The capture file: its header, and making it from the processes' parts.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::{LONGEST_RECORD, MAGIC, Record, VERSION};
use crate::frames::{self, Frames};
use crate::results::Workload;
use crate::{Error, atomic};

/// What a capture holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    /// The program that was captured.
    pub program: Workload,
    pub launches: u64,
}

pub(super) type Records = Frames<BufReader<GzDecoder<File>>>;

/// Whether `path` is a file that starts as a capture does.
pub fn is_capture(path: &Path) -> bool {
    let mut magic = [0; MAGIC.len()];
    let mut read = || File::open(path)?.read_exact(&mut magic);
    path.is_file() && read().is_ok() && magic == *MAGIC
}

/// Reads the start of a capture, and none of its records.
pub fn read_header(path: &Path) -> Result<Header, Error> {
    open(path).map(|(header, _)| header)
}

pub(super) fn open(path: &Path) -> Result<(Header, Records), Error> {
    fs::metadata(path).map_err(|error| Error::in_file(path, error))?;
    if !is_capture(path) {
        return Err(Error::in_file(
            path,
            "is not a capture; `gsim capture` makes one",
        ));
    }
    let mut file = File::open(path).map_err(|error| Error::in_file(path, error))?;
    let (mut magic, mut version) = ([0; MAGIC.len()], [0; 4]);
    let start = file
        .read_exact(&mut magic)
        .and_then(|()| file.read_exact(&mut version));
    start.map_err(|error| damaged(path, error))?;
    let version = u32::from_le_bytes(version);
    if !(1..=VERSION).contains(&version) {
        let reason =
            format!("has version {version}, and this gsim reads up to {VERSION}; use a newer gsim");
        return Err(Error::in_file(path, reason));
    }
    let mut records = Frames::new(BufReader::new(GzDecoder::new(file)), LONGEST_RECORD);
    let header = records.next().map_err(|error| damaged(path, error))?;
    Ok((header.ok_or_else(|| damaged(path, "it is empty"))?, records))
}

pub(super) fn damaged(path: &Path, reason: impl Display) -> Error {
    Error::in_file(
        path,
        format!("the capture is damaged ({reason}); copy or capture it again"),
    )
}

/// Joins the parts that [`Recorder`](super::Recorder)s left in `folder` into the capture `out`.
/// If they hold no launch, it writes nothing and returns `None`.
pub fn assemble(folder: &Path, program: Workload, out: &Path) -> Result<Option<Header>, Error> {
    let blame = |error| Error::in_file(folder, error);
    let mut parts = Vec::new();
    for entry in fs::read_dir(folder).map_err(blame)? {
        let path = entry.map_err(blame)?.path();
        let launches = count_launches(&path).map_err(|error| Error::in_file(&path, error))?;
        parts.push((path, launches));
    }
    parts.retain(|(_, launches)| *launches > 0);
    parts.sort();
    let (parts, launches): (Vec<PathBuf>, Vec<u64>) = parts.into_iter().unzip();
    if parts.is_empty() {
        return Ok(None);
    }

    let header = Header {
        program,
        launches: launches.iter().sum(),
    };
    atomic::write_with(out, |file| {
        write(file, &header, |add| {
            parts.iter().try_for_each(|part| read_part(part, add))
        })
    })?;
    Ok(Some(header))
}

type Sink<'a> = dyn FnMut(Record) -> io::Result<()> + 'a;

pub(super) fn write(
    file: &mut dyn Write,
    header: &Header,
    records: impl FnOnce(&mut Sink) -> io::Result<()>,
) -> io::Result<()> {
    file.write_all(MAGIC)?;
    file.write_all(&VERSION.to_le_bytes())?;
    let mut stream = GzEncoder::new(file, Compression::new(3));
    frames::write(&mut stream, header, LONGEST_RECORD)?;
    records(&mut |record| frames::write(&mut stream, &record, LONGEST_RECORD))?;
    stream.try_finish()
}

fn count_launches(part: &Path) -> io::Result<u64> {
    let mut launches = 0;
    read_part(part, &mut |record| {
        launches += u64::from(matches!(record, Record::Launch { .. }));
        Ok(())
    })?;
    Ok(launches)
}

fn read_part(part: &Path, add: &mut Sink) -> io::Result<()> {
    let mut records = Frames::new(BufReader::new(File::open(part)?), LONGEST_RECORD);
    while let Some(record) = records.next_whole()? {
        add(record)?;
    }
    Ok(())
}
