use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use sim_base::{Bytes, Rng};
use sim_core::{Config, Device, KernelStats, Measurement, Mode, Options};
use tempfile::TempDir;

use super::*;
use crate::results::Workload;

/// `gsim capture launches --size 3`.
const VERSION_1: &[u8] = include_bytes!("../../tests/fixtures/capture-v1.gsim");
/// The magic and the version.
const PREFIX: usize = 12;

fn save(bytes: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.gsim");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}

fn small_device(options: Options) -> Result<Device, sim_core::Error> {
    let mut config = Config::default();
    config.dram.capacity = Bytes(16 << 20);
    Device::new(config, options)
}

fn run(path: &Path, mode: Mode, first: u64) -> Result<(Vec<KernelStats>, Replay), ReplayError> {
    let mut options = Options::default();
    (options.mode, options.threads, options.max_cycles) = (mode, Some(1), Some(100_000));
    let mut replay = Replay::open(path, options, first, small_device)?;
    let mut launches = Vec::new();
    while let Some(launch) = replay.next_launch()? {
        launches.push(launch);
    }
    Ok((launches, replay))
}

fn from_records(records: &[Record]) -> (TempDir, PathBuf) {
    let header = Header {
        program: Workload::default(),
        launches: 0,
    };
    let mut bytes = Vec::new();
    file::write(&mut bytes, &header, |add| {
        records.iter().cloned().try_for_each(add)
    })
    .unwrap();
    save(&bytes)
}

fn error_of(path: &Path) -> String {
    run(path, Mode::Functional, 1)
        .err()
        .expect("an error")
        .to_string()
}

#[test]
fn version_1_still_replays_to_the_values_it_recorded() {
    let (_folder, path) = save(VERSION_1);
    let header = read_header(&path).unwrap();
    assert_eq!(
        (header.program.name.as_str(), header.launches),
        ("launches", 3)
    );

    let (launches, replay) = run(&path, Mode::Timing, 1).unwrap();
    assert_eq!(launches.len(), 3);
    assert!(
        launches
            .iter()
            .all(|launch| launch.name == "tick" && launch.cycles > 0)
    );
    assert_eq!(replay.divergence(), None);
}

#[test]
fn earlier_launches_run_but_are_not_reported() {
    let (_folder, path) = save(VERSION_1);
    let (launches, replay) = run(&path, Mode::Timing, 3).unwrap();
    assert_eq!(launches.len(), 1);
    assert_eq!(launches[0].measurement, Measurement::Timed);
    assert_eq!(replay.divergence(), None);
}

#[test]
fn transfers_are_replayed_and_a_different_read_is_noticed() {
    let address = 2 << 20;
    let transfers = [
        Record::Process,
        Record::Allocate { address, bytes: 8 },
        Record::Fill {
            address,
            bytes: 6,
            pattern: &[1, 2],
        },
        Record::Write {
            address: address + 1,
            data: &[9],
        },
        Record::Copy {
            from: address,
            to: address + 5,
            bytes: 2,
        },
    ];
    for (read, diverges) in [
        ([1, 9, 1, 2, 1, 1, 9, 0], false),
        ([1, 9, 1, 2, 1, 1, 9, 1], true),
    ] {
        let (_folder, path) =
            from_records(&[&transfers[..], &[Record::read(address, &read)]].concat());
        let (_, replay) = run(&path, Mode::Functional, 1).unwrap();
        assert_eq!(replay.divergence().is_some(), diverges);
    }
}

#[test]
fn a_machine_with_too_little_memory_is_told_which_key_to_raise() {
    let (_folder, path) = from_records(&[
        Record::Process,
        Record::Allocate {
            address: 2 << 20,
            bytes: 1 << 30,
        },
    ]);
    assert!(error_of(&path).contains("dram.capacity"));
}

#[test]
fn other_files_and_newer_versions_are_refused_by_name() {
    let newer = [&MAGIC[..], &2u32.to_le_bytes(), &VERSION_1[PREFIX..]].concat();
    for (bytes, reason) in [
        (&b""[..], "not a capture"),
        (b"text\n", "not a capture"),
        (&newer, "newer gsim"),
    ] {
        let (_folder, path) = save(bytes);
        let error = error_of(&path);
        assert!(
            error.contains("run.gsim") && error.contains(reason),
            "{error}"
        );
    }
}

#[test]
fn every_truncation_is_found_before_anything_runs() {
    for length in (MAGIC.len()..VERSION_1.len()).rev().step_by(13) {
        let (_folder, path) = save(&VERSION_1[..length]);
        let opened = Replay::open(&path, Options::default(), 1, small_device);
        assert!(
            opened.is_err_and(|error| error.to_string().contains("damaged")),
            "{length} bytes"
        );
    }
}

#[test]
fn a_part_that_was_cut_short_keeps_its_whole_records() {
    let (folder, original) = save(VERSION_1);
    let parts = folder.path().join("parts");
    fs::create_dir(&parts).unwrap();
    let mut recorder = Recorder::create(parts.join("1"), 1).unwrap();
    let (_, mut records) = file::open(&original).unwrap();
    while let Some(record) = records.next().unwrap() {
        recorder.record(&record, &[]).unwrap();
    }
    let mut part = fs::File::options()
        .append(true)
        .open(parts.join("1"))
        .unwrap();
    part.write_all(&[200, 0, 0, 0, 1]).unwrap();

    let out = folder.path().join("out.gsim");
    assert_eq!(
        assemble(&parts, Workload::default(), &out)
            .unwrap()
            .unwrap()
            .launches,
        3
    );
    assert_eq!(run(&out, Mode::Functional, 1).unwrap().0.len(), 3);
}

/// The checksum would stop damage to the file itself, so this damages what is inside it.
#[test]
fn damaged_records_give_errors_and_never_panic() {
    let mut frames = Vec::new();
    GzDecoder::new(&VERSION_1[PREFIX..])
        .read_to_end(&mut frames)
        .unwrap();
    let mut rng = Rng::new(7);
    let (mut replayed, mut refused) = (0, 0);
    for round in 0..400 {
        let mut frames = frames.clone();
        // The launches are at the end, and are a small part of the whole.
        let start = if round % 2 == 0 {
            0
        } else {
            frames.len() - 600
        };
        for _ in 0..=rng.below(3) {
            let at = start + rng.below((frames.len() - start) as u64) as usize;
            frames[at] = [0, 0x7f, 0xcf, 0xff, rng.next_u64() as u8][rng.below(5) as usize];
        }
        let mut stream = GzEncoder::new(VERSION_1[..PREFIX].to_vec(), Compression::none());
        stream.write_all(&frames).unwrap();
        let (_folder, path) = save(&stream.finish().unwrap());
        match run(&path, Mode::Functional, 1) {
            Ok(_) => replayed += 1,
            Err(_) => refused += 1,
        }
    }
    assert!(
        replayed > 20 && refused > 20,
        "{replayed} replayed, {refused} refused"
    );
}
