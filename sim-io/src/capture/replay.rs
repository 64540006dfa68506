//! Running a capture.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sim_core::{Binary, Device, KernelStats, Launch, Module, Options};

use super::Record;
use super::file::{self, Records, damaged};
use crate::Error;

/// Why a replay ended early.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The file is at fault.
    #[error(transparent)]
    File(#[from] Error),
    /// The machine cannot run what the file holds, or a kernel failed.
    #[error(transparent)]
    Device(#[from] sim_core::Error),
}

/// The first time that the program would have read other values than when it was captured. It might
/// have gone on differently from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The number of the last launch before the read.
    pub after_launch: u64,
}

/// A capture that is being run, launch by launch.
pub struct Replay {
    records: Records,
    player: Player,
}

struct Player {
    path: PathBuf,
    options: Options,
    first_launch: u64,
    device: Option<Device>,
    modules: BTreeMap<u64, Module>,
    launches: u64,
    /// Where the latest launch's `printf` calls wrote.
    printf: Option<Range<usize>>,
    divergence: Option<Divergence>,
    new_device: Box<dyn Fn(Options) -> Result<Device, sim_core::Error>>,
}

impl Replay {
    /// Checks the whole file, so that damage is found before hours of simulation, not after.
    ///
    /// Launches before number `first_launch` run untimed and are not reported. `new_device` builds
    /// a device for each captured process.
    pub fn open(
        path: &Path,
        options: Options,
        first_launch: u64,
        new_device: impl Fn(Options) -> Result<Device, sim_core::Error> + 'static,
    ) -> Result<Self, Error> {
        let (_, mut records) = file::open(path)?;
        while records
            .next::<Record>()
            .map_err(|error| damaged(path, error))?
            .is_some()
        {}
        let (_, records) = file::open(path)?;
        let player = Player {
            path: path.into(),
            options,
            first_launch,
            device: None,
            modules: BTreeMap::new(),
            launches: 0,
            printf: None,
            divergence: None,
            new_device: Box::new(new_device),
        };
        Ok(Self { records, player })
    }

    /// Runs up to and including the next launch; `None` once there is none.
    pub fn next_launch(&mut self) -> Result<Option<KernelStats>, ReplayError> {
        let player = &mut self.player;
        while let Some(record) = self
            .records
            .next()
            .map_err(|error| damaged(&player.path, error))?
        {
            let launch = player.apply(record)?;
            if launch.is_some() && player.launches >= player.first_launch {
                return Ok(launch);
            }
        }
        Ok(None)
    }

    /// The buffer of the latest launch's `printf` calls, and the device memory that it refers to.
    /// Each is given once.
    pub fn take_printed(&mut self) -> Option<(&[u8], &[u8])> {
        let memory = self.player.device.as_ref()?.memory();
        Some((&memory[self.player.printf.take()?], memory))
    }

    /// Whether the device's results have differed from the captured ones so far.
    pub fn divergence(&self) -> Option<Divergence> {
        self.player.divergence
    }
}

impl Player {
    fn apply(&mut self, record: Record) -> Result<Option<KernelStats>, ReplayError> {
        if record == Record::Process {
            return self.start_device().map(|()| None);
        }
        let path = &self.path;
        let device = self
            .device
            .as_mut()
            .ok_or_else(|| damaged(path, "no process starts"))?;
        let capacity = device.memory().len() as u64;
        let span = |address: u64, bytes: u64| -> Result<Range<usize>, Error> {
            let end = address.checked_add(bytes).filter(|end| *end <= capacity);
            let end = end.ok_or_else(|| damaged(path, "a transfer is outside device memory"))?;
            Ok(address as usize..end as usize)
        };
        match record {
            Record::Process => {}
            Record::Allocate { address, bytes } => device.allocate_at(address, bytes)?,
            Record::Free { address } => device.free(address),
            Record::Write { address, data } => {
                device.memory_mut()[span(address, data.len() as u64)?].copy_from_slice(data);
            }
            Record::Read { address, bytes, .. } => {
                if Record::read(address, &device.memory()[span(address, bytes)?]) != record {
                    self.divergence.get_or_insert(Divergence {
                        after_launch: self.launches,
                    });
                }
            }
            Record::Copy { from, to, bytes } => {
                device
                    .memory_mut()
                    .copy_within(span(from, bytes)?, span(to, bytes)?.start);
            }
            Record::Fill {
                address,
                bytes,
                pattern,
            } => {
                let region = device.memory_mut()[span(address, bytes)?].iter_mut();
                region
                    .zip(pattern.iter().cycle())
                    .for_each(|(byte, value)| *byte = *value);
            }
            Record::Load {
                module,
                binary,
                source,
            } => {
                let mut binary = Binary::parse(binary).map_err(|error| damaged(path, error))?;
                if let Some(source) = source {
                    binary.set_source(source);
                }
                self.modules.insert(module, device.load(Arc::new(binary))?);
            }
            Record::Unload { module } => {
                if let Some(module) = self.modules.remove(&module) {
                    device.unload(module);
                }
            }
            Record::Launch {
                module,
                kernel,
                grid,
                args,
                printf,
            } => {
                let module = self.modules.get(&module);
                let module = module.ok_or_else(|| damaged(path, "a launch has no binary"))?;
                let mut launch = Launch::new(module, kernel, grid, &args);
                launch.printf = printf;
                self.printf = (printf.map(|(address, bytes)| span(address, bytes))).transpose()?;
                self.launches += 1;
                return Ok(Some(device.launch(&launch)?));
            }
        }
        Ok(None)
    }

    fn start_device(&mut self) -> Result<(), ReplayError> {
        self.modules.clear();
        (self.device, self.printf) = (None, None);
        let mut options = self.options.clone();
        // Each device numbers its own launches.
        let first = self.first_launch.saturating_sub(self.launches);
        if first > 1 {
            if options.time_launches.is_empty() {
                options.time_launches.push(1..=u64::MAX);
            }
            for range in &mut options.time_launches {
                *range = first.max(*range.start())..=*range.end();
            }
        }
        self.device = Some((self.new_device)(options)?);
        Ok(())
    }
}
