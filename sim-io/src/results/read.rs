//! Reads `stats.json` without holding its list of launches.

use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::{JSON_FILE, Results, SCHEMA_VERSION};
use crate::{Error, text};

/// Reads a JSON file as a stream.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_reader(open(path)?).map_err(|error| Error::in_file(path, error))
}

pub(super) fn results(path: &Path) -> Result<Results, Error> {
    let given = path;
    let path = json_path(given);
    if matches!(path.try_exists(), Ok(false)) {
        let what = if given.is_dir() {
            "holds no stats.json"
        } else {
            "does not exist"
        };
        let fix = "give the folder that a run named as its results, such as gsim-out/hotspot-1";
        return Err(Error::in_file(given, format!("{what}; {fix}")));
    }
    serde_json::Deserializer::from_reader(open(&path)?)
        .deserialize_map(AllButLaunches)
        .and_then(|fields| Results::deserialize(&Value::Object(fields)))
        .map_err(|error| not_results(&path, error))
}

fn json_path(path: &Path) -> PathBuf {
    if path.is_dir() {
        path.join(JSON_FILE)
    } else {
        path.into()
    }
}

fn open(path: &Path) -> Result<BufReader<File>, Error> {
    File::open(path)
        .map(BufReader::new)
        .map_err(|error| Error::in_file(path, error))
}

fn not_results(path: &Path, reason: impl fmt::Display) -> Error {
    Error::in_file(path, format!("cannot be read as a run's results: {reason}"))
}

/// Reads every field but `kernels`.
struct AllButLaunches;

impl<'de> Visitor<'de> for AllButLaunches {
    type Value = Map<String, Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            if key == "kernels" {
                map.next_value::<IgnoredAny>()?;
                continue;
            }
            let value: Value = map.next_value()?;
            if key == "schema_version" {
                text::check_version(&value.to_string(), SCHEMA_VERSION)
                    .map_err(serde::de::Error::custom)?;
            }
            fields.insert(key, value);
        }
        Ok(fields)
    }
}
