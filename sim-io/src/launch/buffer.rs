//! A buffer: its size, its first contents, and what is done with its last.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::contents::{self, Contents, Random, Range};
use super::file::Sizes;
use super::{Number, Type};
use crate::Error;

const MAX_BYTES: u64 = 1 << 36;
const USUAL_TOLERANCE: f64 = 1e-5;

/// A `[buffers.NAME]` table. Its `expect` table has the same keys for contents.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Table {
    r#type: Option<Type>,
    count: Option<u64>,
    image: Option<Sizes>,
    normalized: bool,
    fill: Option<Number>,
    range: Option<Range>,
    random: Option<Random>,
    values: Option<Vec<Number>>,
    file: Option<PathBuf>,
    dump: Option<PathBuf>,
    expect: Option<Expectation>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    fill: Option<Number>,
    range: Option<Range>,
    values: Option<Vec<Number>>,
    file: Option<PathBuf>,
    tolerance: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    name: String,
    pub element: Type,
    pub count: usize,
    /// Texels along each axis, if this is an image.
    pub image: Option<Vec<usize>>,
    /// Whether a kernel reads an image's integers as fractions of their range.
    pub normalized: bool,
    pub dump: Option<PathBuf>,
    contents: Contents,
    expected: Option<Contents>,
    tolerance: f64,
    /// The files that it reads.
    pub(super) inputs: Vec<PathBuf>,
}

impl Buffer {
    pub(super) fn new(name: &str, table: Table, folder: &Path) -> Result<Self, String> {
        let element = table
            .r#type
            .ok_or("it needs a type, such as type = \"float\"")?;
        let files = [
            table.file.as_ref(),
            table.expect.as_ref().and_then(|e| e.file.as_ref()),
        ];
        let inputs = files
            .into_iter()
            .flatten()
            .map(|path| folder.join(path))
            .collect();
        let read = |path: Option<PathBuf>| {
            path.map(|path| Contents::of_file(folder.join(path)))
                .transpose()
        };

        let contents = at_most_one([
            table.fill.map(Contents::Fill),
            table.range.map(Contents::Range),
            table.random.map(Contents::Random),
            table.values.map(Contents::Values),
            read(table.file)?,
        ])?;
        let mut tolerance = if element.scalar.is_real() {
            USUAL_TOLERANCE
        } else {
            0.0
        };
        let mut expected = None;
        if let Some(expect) = table.expect {
            let given = at_most_one([
                expect.fill.map(Contents::Fill),
                expect.range.map(Contents::Range),
                expect.values.map(Contents::Values),
                read(expect.file)?,
            ])?;
            expected = Some(given.ok_or("expect needs one of fill, range, values and file")?);
            tolerance = expect.tolerance.unwrap_or(tolerance);
        }
        if !(0.0..f64::INFINITY).contains(&tolerance) {
            return Err(format!("{tolerance} is not a tolerance"));
        }
        if table.normalized && table.image.is_none() {
            return Err("normalized is for images".into());
        }

        let image = table.image.map(|sizes| sizes.0);
        let texels = image.as_ref().map(|sizes| {
            sizes
                .iter()
                .fold(1u64, |all, n| all.saturating_mul(*n as u64))
        });
        let contents = contents.unwrap_or(Contents::Fill(Number::Whole(0)));
        let buffer = Self {
            name: name.to_owned(),
            element,
            count: agreed_count(
                element,
                [table.count, texels],
                [Some(&contents), expected.as_ref()],
            )?,
            image,
            normalized: table.normalized,
            dump: table.dump.map(|path| folder.join(path)),
            contents,
            expected,
            tolerance,
            inputs,
        };
        for contents in [&buffer.contents].into_iter().chain(&buffer.expected) {
            contents.check(element.scalar, buffer.scalars())?;
        }
        Ok(buffer)
    }

    pub fn bytes(&self) -> usize {
        self.count * self.element.bytes()
    }

    pub fn has_expectation(&self) -> bool {
        self.expected.is_some()
    }

    pub fn first_contents(&self) -> Result<Vec<u8>, Error> {
        self.generate(&self.contents)
    }

    /// How `actual` differs from what was expected, if it does.
    pub fn difference(&self, actual: &[u8]) -> Result<Option<String>, Error> {
        let Some(expected) = &self.expected else {
            return Ok(None);
        };
        let (expected, scalar) = (self.generate(expected)?, self.element.scalar);
        let (lanes, stored) = (self.element.lanes, self.element.stored_lanes());
        let pairs = actual
            .chunks(scalar.bytes())
            .zip(expected.chunks(scalar.bytes()));
        let mut wrong = pairs.enumerate().filter(|(index, (got, wanted))| {
            index % stored < lanes
                && !is_close(scalar.decode(got), scalar.decode(wanted), self.tolerance)
        });
        Ok(wrong.next().map(|(index, (got, wanted))| {
            let lane = if lanes > 1 {
                format!(".s{:x}", index % stored)
            } else {
                String::new()
            };
            format!(
                "{}[{}]{lane} is {}, not {}; {} of {} values are wrong",
                self.name,
                index / stored,
                scalar.show(got),
                scalar.show(wanted),
                1 + wrong.count(),
                self.count * lanes
            )
        }))
    }

    /// Writes `actual` to the dump file, if there is one: as text, an element a line.
    pub fn write_dump(&self, actual: &[u8]) -> Result<(), Error> {
        let Some(path) = &self.dump else {
            return Ok(());
        };
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).map_err(|error| Error::in_file(folder, error))?;
        }
        if !contents::is_text(path) {
            return crate::atomic::write(path, actual);
        }
        let scalar = self.element.scalar;
        let is_csv = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
        crate::atomic::write_with(path, |file| {
            actual.chunks(self.element.bytes()).try_for_each(|element| {
                let lanes: Vec<_> = element
                    .chunks(scalar.bytes())
                    .map(|l| scalar.show(l))
                    .collect();
                writeln!(file, "{}", lanes.join(if is_csv { "," } else { "\t" }))
            })
        })
    }

    fn scalars(&self) -> usize {
        self.count * self.element.stored_lanes()
    }

    fn generate(&self, contents: &Contents) -> Result<Vec<u8>, Error> {
        let bytes = contents.bytes(self.element.scalar, self.scalars(), &self.name);
        bytes.map_err(|reason| Error::new(format!("buffer {}: {reason}", self.name)))
    }
}

fn at_most_one<const N: usize>(choices: [Option<Contents>; N]) -> Result<Option<Contents>, String> {
    let mut given = choices.into_iter().flatten();
    match (given.next(), given.next()) {
        (_, Some(_)) => Err("give only one of fill, range, random, values and file".into()),
        (first, None) => Ok(first),
    }
}

/// The number of elements, which every key that implies one must agree on.
fn agreed_count(
    element: Type,
    stated: [Option<u64>; 2],
    contents: [Option<&Contents>; 2],
) -> Result<usize, String> {
    let lanes = element.stored_lanes() as u64;
    let mut counts: Vec<u64> = stated.into_iter().flatten().collect();
    for contents in contents.into_iter().flatten() {
        match contents.len(element.scalar)? {
            Some(len) if len.is_multiple_of(lanes) => counts.push(len / lanes),
            Some(len) => {
                return Err(format!(
                    "{len} numbers are not a whole number of {element}, which takes {lanes}"
                ));
            }
            None => {}
        }
    }
    counts.dedup();
    match counts[..] {
        [] => Err("it needs a count".into()),
        [0] => Err("it is empty".into()),
        [count] if count > MAX_BYTES / element.bytes() as u64 => {
            Err("it is over the limit of 64 GiB".into())
        }
        [count] => Ok(count as usize),
        [first, second, ..] => Err(format!("it is given both {first} and {second} elements")),
    }
}

fn is_close(got: Number, wanted: Number, tolerance: f64) -> bool {
    let (x, y) = (got.real(), wanted.real());
    let within = tolerance > 0.0 && y.is_finite() && (x - y).abs() <= tolerance * y.abs().max(1.0);
    got == wanted || within || x.is_nan() && y.is_nan()
}
