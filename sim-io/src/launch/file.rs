//! From a launch file's text to a [`LaunchFile`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use sim_base::Bytes;

use super::{Argument, Arguments, Buffer, Code, Launch, LaunchFile, buffer};
use crate::text;

const VERSION: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default, rename = "version")]
    _version: serde::de::IgnoredAny,
    source: Option<PathBuf>,
    binary: Option<PathBuf>,
    options: Option<String>,
    #[serde(default)]
    buffers: BTreeMap<String, buffer::Table>,
    #[serde(default)]
    launch: Vec<LaunchTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LaunchTable {
    source: Option<PathBuf>,
    binary: Option<PathBuf>,
    options: Option<String>,
    kernel: Option<String>,
    grid: Option<Sizes>,
    groups: Option<Sizes>,
    group: Option<Sizes>,
    #[serde(default)]
    args: Arguments,
    #[serde(default)]
    shared: Bytes,
    #[serde(default)]
    variables: BTreeMap<String, String>,
    repeat: Option<std::num::NonZeroU32>,
}

/// One to three sizes: a number, or a list.
#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
pub(super) struct Sizes(pub Vec<usize>);

impl TryFrom<toml::Value> for Sizes {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let values = value
            .as_array()
            .map_or(std::slice::from_ref(&value), Vec::as_slice);
        let size = |value: &toml::Value| u32::try_from(value.as_integer()?).ok().filter(|n| *n > 0);
        let sizes: Option<Vec<_>> = values.iter().map(|v| Some(size(v)? as usize)).collect();
        let sizes = sizes.filter(|sizes| (1..=3).contains(&sizes.len()));
        sizes
            .map(Self)
            .ok_or("write a size from 1 to 4294967295, or a list of up to three")
    }
}

pub(super) fn parse(contents: &str, path: &Path) -> Result<LaunchFile, String> {
    let mut file: File = text::parse_versioned(contents, VERSION).map_err(|error| {
        other_kind(contents, path).map_or_else(|| error.to_string(), Into::into)
    })?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut parsed = LaunchFile {
        folder: Path::new(".").join(folder),
        buffers: BTreeMap::new(),
        launches: Vec::new(),
    };
    for (name, table) in std::mem::take(&mut file.buffers) {
        let buffer =
            Buffer::new(&name, table, folder).map_err(|why| format!("buffer {name}: {why}"))?;
        parsed.buffers.insert(name, buffer);
    }
    for (number, table) in (1..).zip(std::mem::take(&mut file.launch)) {
        let launch =
            read_launch(table, &file, folder).and_then(|launch| check_names(launch, &parsed));
        parsed
            .launches
            .push(launch.map_err(|why| format!("launch {number}: {why}"))?);
    }
    if parsed.launches.is_empty() {
        return Err("there is no [[launch]]".into());
    }
    check_dumps(&parsed, path)?;
    Ok(parsed)
}

/// What to do with a file that is not meant as a launch file.
fn other_kind(contents: &str, path: &Path) -> Option<&'static str> {
    let Ok(table) = contents.parse::<toml::Table>() else {
        return (path.extension()? != "toml").then_some(
            "is not a launch file, which is TOML that gives a kernel its buffers and grid; \
             `gsim launch --help` has an example",
        );
    };
    let has_any = |keys: &[&str]| keys.iter().any(|key| table.contains_key(*key));
    if has_any(&["launch", "buffers", "source", "binary"]) {
        None
    } else if has_any(&["workloads", "vary"]) {
        Some("is a study, not a launch file; give it to `gsim sweep`")
    } else {
        has_any(&["extends", "gpu"])
            .then_some("describes a machine, not a launch; put it after --config")
    }
}

fn read_launch(table: LaunchTable, file: &File, folder: &Path) -> Result<Launch, String> {
    let named = match (&table.source, &table.binary) {
        (None, None) => (&file.source, &file.binary),
        own => own,
    };
    let code = match named {
        (Some(source), None) => Code::Source {
            path: folder.join(source),
            options: table.options.or(file.options.clone()).unwrap_or_default(),
        },
        (None, Some(_))
            if table.options.is_some() || file.options.is_some() && file.binary.is_some() =>
        {
            return Err("options are for a source; a binary is already built".into());
        }
        (None, Some(binary)) => Code::Binary(folder.join(binary)),
        _ => return Err("name either a source or a binary".into()),
    };
    let (grid, group) = shape(table.grid, table.groups, table.group)?;
    Ok(Launch {
        code,
        kernel: table.kernel,
        grid,
        group,
        args: table.args,
        shared: u32::try_from(table.shared.0).map_err(|_| "shared is too large")?,
        variables: table.variables,
        repeat: table.repeat.map_or(1, u32::from),
    })
}

/// The grid in work-items and the group, with the same number of axes.
fn shape(
    grid: Option<Sizes>,
    groups: Option<Sizes>,
    group: Option<Sizes>,
) -> Result<(Vec<usize>, Option<Vec<usize>>), String> {
    let (Sizes(mut grid), in_groups, Sizes(mut group)) = match (grid, groups, group) {
        (Some(grid), None, None) => return Ok((grid.0, None)),
        (Some(grid), None, Some(group)) => (grid, false, group),
        (None, Some(groups), Some(group)) => (groups, true, group),
        _ => return Err("give grid (in work-items), or both groups and group".into()),
    };
    let axes = grid.len().max(group.len());
    grid.resize(axes, 1);
    group.resize(axes, 1);
    for (size, items) in grid.iter_mut().zip(&group) {
        if in_groups {
            *size *= items;
        }
        if u32::try_from(*size).is_err() {
            return Err(format!(
                "{size} work-items along one axis are more than 32 bits can count"
            ));
        }
        if !size.is_multiple_of(*items) {
            let next = size.next_multiple_of(*items);
            return Err(format!(
                "a grid of {size} is not a whole number of groups of {items}; {next} is"
            ));
        }
    }
    Ok((grid, Some(group)))
}

fn check_names(launch: Launch, file: &LaunchFile) -> Result<Launch, String> {
    let arguments: Vec<&Argument> = match &launch.args {
        Arguments::InOrder(arguments) => arguments.iter().collect(),
        Arguments::ByName(arguments) => arguments.iter().map(|(_, argument)| argument).collect(),
    };
    let buffers = arguments.into_iter().filter_map(|argument| match argument {
        Argument::Buffer(name) => Some(name),
        _ => None,
    });
    for name in buffers.chain(launch.variables.values()) {
        file.buffer(name).map_err(|error| error.to_string())?;
    }
    Ok(launch)
}

/// A dump must not replace a file that the run reads, nor another dump.
fn check_dumps(file: &LaunchFile, path: &Path) -> Result<(), String> {
    let real = |path: &Path| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    let code = file.launches.iter().map(|launch| launch.code.path());
    let inputs = file
        .buffers
        .values()
        .flat_map(|buffer| &buffer.inputs)
        .map(PathBuf::as_path);
    let mut taken: Vec<_> = code.chain(inputs).chain([path]).map(real).collect();
    for (name, buffer) in &file.buffers {
        if let Some(dump) = &buffer.dump {
            if taken.contains(&real(dump)) {
                let dump = dump.display();
                return Err(format!(
                    "buffer {name}: its dump would overwrite {dump}, which this file also uses"
                ));
            }
            taken.push(real(dump));
        }
    }
    Ok(())
}
