//! The simulated GPU: compute units, dispatcher, device memory and the engines that run them.
//!
//! Start at [`Device`], or at `examples/embed.rs`. This crate does no I/O and knows nothing of OpenCL's API.
//!
//! Invariants:
//! - Values come from `isa-si` alone, so both modes give a race-free program the same output.
//! - Results depend on the [`Config`] and the launches, never on the thread count, the epoch
//!   length, idle skipping or the host's processor.

mod check;
mod config;
mod cu;
mod debug;
mod device;
mod dispatch;
mod error;
mod functional;
pub mod inspect;
mod job;
mod memory;
mod occupancy;
mod options;
mod pool;
mod progress;
mod selection;
mod spin;
mod stats;
mod timing;

pub use check::{Finding, Mistake};
pub use config::{Config, CuConfig, GpuConfig};
pub use cu::SchedulerPolicy;
// For gsim's own debugger.
#[doc(hidden)]
pub use debug::{Debugger, Machine, WavefrontView};
pub use device::{Device, Launch, Module};
pub use dispatch::PlacementPolicy;
pub use error::{Error, WavefrontPlace};
pub use isa_si::binary::{
    Access, AddressSpace, Arg, ArgKind, ArgValue, Binary, Grid, Image, ImageKind, Kernel, LoadError,
};
pub use occupancy::{Limit, Occupancy};
pub use options::{EngineOptions, Mode, Options};
pub use progress::{Progress, ProgressSnapshot};
pub use stats::{KernelStats, Measurement, Timeline};
pub use timing::{ComponentInfo, counter_catalog};

use isa_si::LANES;
