//! The device: memory, loaded binaries and launches.

use std::sync::Arc;

use isa_si::{FloatEnv, HostCpu, Program};
use sim_base::{ConfigError, Cycle, NEVER};

use crate::check::{Bounds, Rules};
use crate::cu::Op;
use crate::functional::FunctionalEngine;
use crate::inspect::Inspector;
use crate::job::{Code, Job};
use crate::memory::DeviceMemory;
use crate::pool::Pool;
use crate::selection::{Kind, Selection, Treatment};
use crate::timing::TimingEngine;
use crate::{
    ArgValue, Binary, Config, Debugger, Error, Grid, Kernel, KernelStats, Measurement, Occupancy,
    Options, Progress, Timeline, occupancy,
};

const MAX_THREADS: usize = 1024;

/// A binary in device memory.
pub struct Module {
    id: u64,
    binary: Arc<Binary>,
    base: u64,
    code: Code,
}

impl Module {
    /// The binary that was loaded, with its kernels.
    pub fn binary(&self) -> &Arc<Binary> {
        &self.binary
    }
}

/// A kernel to run, and what to run it on.
#[non_exhaustive]
pub struct Launch<'a> {
    pub module: &'a Module,
    /// An index into the binary's [`kernels`](Binary::kernels).
    pub kernel: usize,
    pub grid: Grid,
    pub args: &'a [ArgValue],
    /// The address and size of the buffer that `printf` writes to.
    pub printf: Option<(u64, u64)>,
}

impl<'a> Launch<'a> {
    /// A launch with no `printf` buffer.
    pub fn new(module: &'a Module, kernel: usize, grid: Grid, args: &'a [ArgValue]) -> Self {
        Self {
            module,
            kernel,
            grid,
            args,
            printf: None,
        }
    }
}

/// A simulated GPU. It runs one launch at a time, to its end.
pub struct Device {
    config: Config,
    options: Options,
    memory: DeviceMemory,
    pool: Pool,
    functional: FunctionalEngine,
    /// Built at first need, and again after a failed launch has left it mid-flight.
    timing: Option<TimingEngine>,
    selection: Selection,
    inspector: Inspector,
    progress: Arc<Progress>,
    modules_loaded: u64,
    cycles_used: Cycle,
    debugger: Option<Box<dyn Debugger>>,
}

impl Device {
    /// Checks `config`, and builds the machine with empty memory and cold caches.
    pub fn new(config: Config, options: Options) -> Result<Self, Error> {
        config.validate()?;
        let threads = options.threads.unwrap_or_else(|| helpful_threads(&config));
        ConfigError::check_range("threads", threads, 1..=MAX_THREADS)?;
        Ok(Self {
            memory: DeviceMemory::new(config.dram.capacity)?,
            pool: Pool::new(threads),
            functional: FunctionalEngine::default(),
            timing: None,
            selection: Selection::default(),
            inspector: Inspector::default(),
            progress: Arc::default(),
            modules_loaded: 0,
            cycles_used: 0,
            debugger: None,
            config,
            options,
        })
    }

    /// The machine that it simulates.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// A handle that another thread can watch while a launch runs.
    pub fn progress(&self) -> Arc<Progress> {
        Arc::clone(&self.progress)
    }

    /// Shows `debugger` every cycle of the timed launches. Call it before loading any binary.
    #[doc(hidden)]
    pub fn attach(&mut self, debugger: Box<dyn Debugger>) {
        self.debugger = Some(debugger);
        (
            self.options.engine.max_epoch,
            self.options.engine.every_cycle,
        ) = (Some(1), true);
    }

    /// Allocates zeroed, page-aligned device memory and gives its address.
    pub fn allocate(&mut self, bytes: u64) -> Result<u64, Error> {
        self.memory.allocate(bytes)
    }

    /// Allocates zeroed device memory at an address that an earlier run was given.
    #[doc(hidden)]
    pub fn allocate_at(&mut self, address: u64, bytes: u64) -> Result<(), Error> {
        self.memory.allocate_at(address, bytes)
    }

    /// Frees an allocation; any other address is ignored.
    pub fn free(&mut self, address: u64) {
        self.memory.free(address);
    }

    /// All of device memory, indexed by address. It never moves.
    pub fn memory(&self) -> &[u8] {
        self.memory.bytes()
    }

    /// The same, to write to. That takes no simulated time.
    pub fn memory_mut(&mut self) -> &mut [u8] {
        self.memory.bytes_mut()
    }

    /// Copies a binary to device memory and decodes it.
    pub fn load(&mut self, binary: Arc<Binary>) -> Result<Module, Error> {
        let base = self.memory.allocate_high(binary.image_size())?;
        let image = binary.image(base);
        self.memory.write(base, &image);
        let binary_address = binary.code_range().start as u64;
        let address = base + binary_address;
        let cpu = if self.options.engine.portable {
            HostCpu::Portable
        } else {
            HostCpu::best()
        };
        let mut program = Program::decode(&image[binary.code_range()], address, cpu);
        // A debugger would see the registers change early, or not at all.
        let may_run_ahead = self.debugger.is_none();
        if may_run_ahead {
            program.drop_unread_carries();
        }
        let ops = Op::translate(&program, address, &self.config, may_run_ahead);
        self.modules_loaded += 1;
        let code = Code {
            program,
            ops,
            address,
            binary_address,
        };
        Ok(Module {
            id: self.modules_loaded,
            binary,
            base,
            code,
        })
    }

    /// Frees the device memory of a binary.
    pub fn unload(&mut self, module: Module) {
        self.memory.free_high(module.base);
    }

    /// The most work-items that a work-group of `kernel` can have on this machine.
    pub fn max_group_size(&self, kernel: &Kernel) -> u32 {
        occupancy::max_group_size(&self.config.cu, kernel)
    }

    /// Runs a kernel to its end.
    pub fn launch(&mut self, launch: &Launch) -> Result<KernelStats, Error> {
        let kernel = launch
            .module
            .binary
            .kernels()
            .get(launch.kernel)
            .ok_or_else(|| {
                let kernel = format!("number {}", launch.kernel);
                Error::InvalidLaunch {
                    kernel,
                    reason: "the binary has no such kernel".into(),
                }
            })?;
        let block = self.memory.allocate_high(kernel.block_size())?;
        let result = self.prepare(launch, kernel, block).and_then(|job| {
            self.memory.write(block, &job.prepared.block);
            self.run(launch, &job)
        });
        self.memory.free_high(block);
        result
    }

    fn prepare<'a>(
        &self,
        launch: &Launch<'a>,
        kernel: &'a Kernel,
        block: u64,
    ) -> Result<Job<'a>, Error> {
        let Launch {
            module,
            grid,
            args,
            printf,
            ..
        } = *launch;
        let invalid = |reason: String| Error::InvalidLaunch {
            kernel: kernel.name.clone(),
            reason,
        };
        let prepared = kernel
            .prepare(&grid, args, printf, module.base, block)
            .map_err(|e| invalid(e.to_string()))?;
        let group_counts = grid.groups();
        let groups = group_counts
            .iter()
            .try_fold(1u64, |all, &count| all.checked_mul(count.into()));
        let entry = module.code.program.index_of(module.base + kernel.entry);
        let items = grid.group_size();
        let occupancy = Occupancy::new(&self.config.cu, kernel, items, prepared.lds_bytes)
            .map_err(|reason| Error::DoesNotFit {
                kernel: kernel.name.clone(),
                reason,
            })?;
        let cycle_limit = self.options.max_cycles.unwrap_or(NEVER);
        let rules = self.options.check.then(|| {
            let system = [
                (module.base, module.binary.image_size()),
                (block, kernel.block_size()),
            ];
            Rules::new(
                Bounds::new(kernel, args, system.into_iter().chain(printf)),
                &module.code.program,
            )
        });
        Ok(Job {
            args,
            binary: &module.binary,
            rules,
            sources: Default::default(),
            kernel,
            code: &module.code,
            entry: entry.ok_or_else(|| invalid("its entry point is not an instruction".into()))?,
            groups: groups.ok_or_else(|| invalid("the grid has over 2^64 work-groups".into()))?,
            cycles_left: cycle_limit.saturating_sub(self.cycles_used),
            prepared,
            grid,
            group_counts,
            occupancy,
            cycle_limit,
        })
    }

    fn run(&mut self, launch: &Launch, job: &Job) -> Result<KernelStats, Error> {
        let _float_mode = FloatEnv::enter();
        self.progress.start_launch(job.groups);
        let Grid { global, group, .. } = job.grid;
        let lds_bytes = job.occupancy.lds_bytes;
        let kind = Kind {
            module: launch.module.id,
            kernel: launch.kernel,
            global,
            group,
            lds_bytes,
        };
        let mut stats = KernelStats {
            name: job.kernel.name.clone(),
            grid: job.grid,
            measurement: Measurement::Untimed,
            cycles: 0,
            instructions: 0,
            nanoseconds: 0,
            occupancy: job.occupancy.clone(),
            components: Vec::new(),
            timeline: Timeline::default(),
            profile: None,
            trace: None,
            findings: Vec::new(),
        };
        match self.selection.treat(&self.options, &job.kernel.name, kind) {
            Treatment::Time => {
                self.run_timed(launch.module, job, &mut stats)?;
                if self.options.sample {
                    self.selection.remember(kind, &stats);
                }
            }
            Treatment::Skip { warm } => self.run_untimed(job, warm, &mut stats)?,
            Treatment::Estimate { warm } => {
                self.run_untimed(job, warm, &mut stats)?;
                self.selection.estimate(kind, &mut stats);
            }
        }
        let clock = u128::from(self.config.gpu.clock.0);
        stats.nanoseconds = (u128::from(stats.cycles) * 1_000_000_000 / clock) as u64;
        Ok(stats)
    }

    fn run_timed(
        &mut self,
        module: &Module,
        job: &Job,
        stats: &mut KernelStats,
    ) -> Result<(), Error> {
        let mut engine = self.take_timing_engine();
        engine.debugger = self.debugger.take();
        let number = self.selection.launch_number();
        let watch = self
            .inspector
            .watch(&self.options, &job.kernel.name, number);
        let outcome = engine.run(
            job,
            watch,
            &mut self.memory,
            &mut self.pool,
            &self.progress,
            stats,
        );
        self.debugger = engine.debugger.take();
        if let Some(seen) = outcome? {
            self.inspector
                .report(seen, (module.id, &module.binary), job, number, stats);
        }
        self.timing = Some(engine);
        self.cycles_used += stats.cycles;
        Ok(())
    }

    fn run_untimed(&mut self, job: &Job, warm: bool, stats: &mut KernelStats) -> Result<(), Error> {
        if warm {
            self.timing = Some(self.take_timing_engine());
        }
        let caches = self.timing.as_mut().filter(|_| warm);
        let Self {
            config,
            memory,
            pool,
            progress,
            ..
        } = self;
        let outcome = self
            .functional
            .run(job, config, memory, pool, progress, caches);
        let totals = outcome.inspect_err(|_| self.functional = FunctionalEngine::default())?;
        stats.instructions = totals.instructions;
        stats.findings = totals.findings;
        self.cycles_used += totals.nominal_cycles;
        Ok(())
    }

    fn take_timing_engine(&mut self) -> TimingEngine {
        self.timing.take().unwrap_or_else(|| {
            TimingEngine::new(&self.config, &self.options.engine, self.pool.threads())
        })
    }
}

/// More threads than clusters would have little to do in timing mode.
fn helpful_threads(config: &Config) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores.min(config.gpu.cluster_sizes().len().max(2))
}
