//! The process's simulated GPU. Every operation that reaches the device is a method of [`Gpu`].

use std::collections::BTreeMap;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use opencl_sys::*;
use parking_lot::{Mutex, MutexGuard};
use sim_core::{ArgValue, Binary, Config, Device, Error, Grid, Kernel, Launch, Module};
use sim_io::capture::{Record, Recorder};
use sim_io::kernel_paths::KernelPaths;
use sim_io::results::Status;
use sim_io::run::RunLink;

use crate::api::stdio;
use crate::error::{Result, warn};
use crate::printf;

const NANOSECONDS_A_SECOND: f64 = 1e9;

/// The GPU, and what can be asked without waiting for a running kernel.
pub(crate) struct Machine {
    link: RunLink,
    kernel_paths: OnceLock<KernelPaths>,
    /// Simulated nanoseconds. Only commands move it.
    clock: AtomicU64,
    gpu: OnceLock<Mutex<Gpu>>,
}

impl Machine {
    /// Joins the run at the first call. Bad settings end the process.
    pub fn get() -> &'static Self {
        static MACHINE: LazyLock<Machine> = LazyLock::new(|| Machine {
            link: RunLink::from_env().unwrap_or_else(|error| {
                warn(format_args!("error: {error}"));
                stdio::exit(Status::Failed.failure_code().into())
            }),
            kernel_paths: OnceLock::new(),
            clock: AtomicU64::new(0),
            gpu: OnceLock::new(),
        });
        &MACHINE
    }

    pub fn config(&self) -> &Config {
        self.link.config()
    }

    pub fn kernel_paths(&self) -> &KernelPaths {
        let load = || {
            self.link
                .kernel_paths()
                .unwrap_or_else(|error| self.stop(Status::Failed, error))
        };
        self.kernel_paths.get_or_init(load)
    }

    pub fn now(&self) -> u64 {
        self.clock.load(Relaxed)
    }

    /// A forked child goes on with a copy of its parent's GPU, and with results of its own.
    pub fn gpu(&'static self) -> MutexGuard<'static, Gpu> {
        let fail = |error: sim_io::Error| self.stop(Status::Failed, error);
        self.link.follow_fork().unwrap_or_else(fail);
        let mut guard = self.gpu.get_or_init(|| Mutex::new(Gpu::new(self))).lock();
        let gpu = &mut *guard;
        if let Some(recorder) = &mut gpu.recorder {
            recorder
                .follow_fork(gpu.device.memory())
                .unwrap_or_else(fail);
        }
        guard
    }

    pub fn max_allocation(&self) -> u64 {
        self.config().dram.capacity.0 / 2
    }

    pub fn printf_buffer_size(&self) -> u64 {
        (self.config().dram.capacity.0 / 16).min(16 << 20)
    }

    /// Ends the run: going on would give the program results that mean nothing.
    fn stop(&self, status: Status, reason: impl Display) -> ! {
        stdio::flush();
        self.link.record_failure(status, &reason.to_string());
        stdio::exit(status.failure_code().into())
    }
}

/// What limits the speed of a transfer.
pub(crate) enum Route {
    HostLink,
    Dram,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ModuleId(u64);

pub(crate) struct Gpu {
    machine: &'static Machine,
    device: Device,
    modules: BTreeMap<ModuleId, Module>,
    modules_loaded: u64,
    printf_buffer: Option<(u64, u64)>,
    recorder: Option<Recorder>,
}

impl Gpu {
    fn new(machine: &'static Machine) -> Self {
        let device = machine
            .link
            .device()
            .unwrap_or_else(|error| machine.stop(Status::Failed, error));

        Self {
            machine,
            device,
            modules: BTreeMap::new(),
            modules_loaded: 0,
            printf_buffer: None,
            recorder: Recorder::from_env()
                .unwrap_or_else(|error| machine.stop(Status::Failed, error)),
        }
    }

    /// Under `gsim capture`, saves an operation that has just been done.
    fn record(&mut self, record: Record) {
        if let Some(recorder) = &mut self.recorder {
            let saved = recorder.record(&record, self.device.memory());
            saved.unwrap_or_else(|error| self.machine.stop(Status::Failed, error));
        }
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<u64> {
        let address = self
            .device
            .allocate(bytes)
            .map_err(refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE))?;
        self.record(Record::Allocate { address, bytes });
        Ok(address)
    }

    pub fn free(&mut self, address: u64) {
        self.device.free(address);
        self.record(Record::Free { address });
    }

    pub fn write(&mut self, address: u64, data: &[u8]) {
        self.device.memory_mut()[address as usize..][..data.len()].copy_from_slice(data);
        self.record(Record::Write { address, data });
    }

    pub fn read(&mut self, address: u64, bytes: usize) -> &[u8] {
        if self.recorder.is_some() {
            self.record(Record::read(address, self.bytes(address, bytes)));
        }
        self.bytes(address, bytes)
    }

    fn bytes(&self, address: u64, bytes: usize) -> &[u8] {
        &self.device.memory()[address as usize..][..bytes]
    }

    pub fn copy(&mut self, from: u64, to: u64, bytes: usize) {
        let start = from as usize;
        self.device
            .memory_mut()
            .copy_within(start..start + bytes, to as usize);
        self.record(Record::Copy {
            from,
            to,
            bytes: bytes as u64,
        });
    }

    pub fn fill(&mut self, address: u64, bytes: usize, pattern: &[u8]) {
        let block = pattern.repeat(bytes.min(4096).div_ceil(pattern.len()));
        for part in self.device.memory_mut()[address as usize..][..bytes].chunks_mut(block.len()) {
            part.copy_from_slice(&block[..part.len()]);
        }
        self.record(Record::Fill {
            address,
            bytes: bytes as u64,
            pattern,
        });
    }

    /// Moves the clock by the time that `bytes` take.
    pub fn spend_transfer(&mut self, route: Route, bytes: usize) {
        let Config { gpu, dram, .. } = self.machine.config();
        let (latency, bandwidth) = match route {
            Route::HostLink => (gpu.host_latency, gpu.host_bandwidth.0 as f64),
            Route::Dram => (gpu.launch_latency, dram.peak_bandwidth()),
        };
        let seconds = f64::from(latency) / gpu.clock.0 as f64 + bytes as f64 / bandwidth;
        self.spend((seconds * NANOSECONDS_A_SECOND) as u64);
    }

    /// Programs divide by durations, so none is zero.
    fn spend(&mut self, nanoseconds: u64) {
        self.machine.clock.fetch_add(nanoseconds.max(1), Relaxed);
    }

    pub fn load(&mut self, binary: Arc<Binary>) -> Result<ModuleId> {
        let module = self
            .device
            .load(Arc::clone(&binary))
            .map_err(refuse(CL_OUT_OF_RESOURCES))?;
        self.modules_loaded += 1;
        let id = ModuleId(self.modules_loaded);
        self.modules.insert(id, module);
        self.record(Record::Load {
            module: id.0,
            binary: binary.bytes(),
            source: binary.source(),
        });
        Ok(id)
    }

    pub fn unload(&mut self, id: ModuleId) {
        if let Some(module) = self.modules.remove(&id) {
            self.device.unload(module);
            self.record(Record::Unload { module: id.0 });
        }
    }

    pub fn max_group_size(&self, kernel: &Kernel) -> u32 {
        self.device.max_group_size(kernel)
    }

    /// Runs a kernel to its end. One that is refused gives an error; one that faults ends the run.
    pub fn launch(
        &mut self,
        module: ModuleId,
        kernel: usize,
        grid: Grid,
        args: &[ArgValue],
    ) -> Result {
        let prints = self.modules[&module].binary().kernels()[kernel].uses_printf;
        let printf = prints.then(|| self.open_printf_buffer()).transpose()?;
        let mut launch = Launch::new(&self.modules[&module], kernel, grid, args);
        launch.printf = printf;
        let machine = self.machine;
        let simulate = || machine.link.timed(|| self.device.launch(&launch));
        let outcome = catch_unwind(AssertUnwindSafe(simulate))
            .unwrap_or_else(|_| machine.stop(Status::Stopped, "internal error in the simulator"));
        let was_refused = matches!(
            outcome,
            Err(Error::InvalidLaunch { .. } | Error::DoesNotFit { .. } | Error::OutOfMemory { .. })
        );
        if !was_refused {
            self.record(Record::Launch {
                module: module.0,
                kernel,
                grid,
                args: args.into(),
                printf,
            });
        }
        if let Some(buffer) = printf {
            self.print(buffer);
        }
        match outcome {
            Ok(stats) => {
                self.spend(stats.nanoseconds);
                machine
                    .link
                    .record(&stats)
                    .or_else(|error| machine.stop(Status::Failed, error))
            }
            Err(error @ Error::InvalidLaunch { .. }) => Err(refuse(CL_INVALID_KERNEL_ARGS)(error)),
            Err(error @ (Error::DoesNotFit { .. } | Error::OutOfMemory { .. })) => {
                Err(refuse(CL_OUT_OF_RESOURCES)(error))
            }
            Err(error) => machine.stop(Status::after(&error), error),
        }
    }

    fn open_printf_buffer(&mut self) -> Result<(u64, u64)> {
        let size = self.machine.printf_buffer_size();
        let address = match self.printf_buffer {
            Some((address, _)) => address,
            None => self.allocate(size)?,
        };
        self.write(address, &printf::header(size));
        Ok(*self.printf_buffer.insert((address, size)))
    }

    fn print(&mut self, (address, size): (u64, u64)) {
        let used = printf::show_printed(self.bytes(address, size as usize), self.device.memory());
        self.fill(address, used, &[0]);
    }
}

fn refuse(code: cl_int) -> impl Fn(Error) -> cl_int {
    move |error| {
        warn(error);
        code
    }
}
