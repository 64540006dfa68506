//! What some launches did, as rates and as shares of what the machine can do.

use sim_io::results::Totals;

use super::machine::{Cache, Machine};

pub(super) const LANES: f64 = isa_si::LANES as f64;

/// `part / whole`, or 0 where that is no number.
pub(crate) fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// A part of the machine that has a peak rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    VectorAlu,
    ScalarAlu,
    Lds,
    MemoryPipe,
    Network,
    L2,
    Dram,
    Dispatcher,
}

impl Unit {
    pub const ALL: [Self; 8] = [
        Self::VectorAlu,
        Self::ScalarAlu,
        Self::Lds,
        Self::MemoryPipe,
        Self::Network,
        Self::L2,
        Self::Dram,
        Self::Dispatcher,
    ];

    /// Its name, and how its use is measured.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::VectorAlu => (
                "Vector ALUs",
                "Cycles in which a SIMD's vector ALU was in use.",
            ),
            Self::ScalarAlu => (
                "Scalar units",
                "Cycles in which a compute unit's scalar unit took an instruction.",
            ),
            Self::Lds => (
                "LDS",
                "Cycles in which the banks of local memory were in use, conflicts included.",
            ),
            Self::MemoryPipe => (
                "Vector memory pipe",
                "Cycles in which the address unit held an instruction, either feeding its lines to the L1 or waiting for the L1 to take them.",
            ),
            Self::Network => (
                "Network",
                "Bytes between L1 and L2 in the busier direction, over what the links can carry.",
            ),
            Self::L2 => ("L2", "Cycles in which a bank of an L2 slice was in use."),
            Self::Dram => (
                "DRAM",
                "Bytes read and written, over the peak of the data buses.",
            ),
            Self::Dispatcher => ("Dispatcher", "Cycles spent starting wavefronts."),
        }
    }
}

/// The figures of a kernel's launches, or of a whole run.
#[derive(Clone, Copy)]
pub(crate) struct Figures<'a> {
    pub total: &'a Totals,
    pub machine: &'a Machine,
}

impl Figures<'_> {
    pub fn counter(&self, component: &str, name: &str) -> f64 {
        self.total.counters.get(component, name).unwrap_or(0) as f64
    }

    pub fn cu(&self, name: &str) -> f64 {
        self.counter("cu", name)
    }

    pub fn cycles(&self) -> f64 {
        self.total.cycles as f64
    }

    pub fn timed_launches(&self) -> f64 {
        self.total
            .launches
            .saturating_sub(self.total.untimed_launches) as f64
    }

    /// Cycles after the fixed cost of starting each launch.
    pub fn running_cycles(&self) -> f64 {
        (self.cycles() - self.timed_launches() * self.machine.launch_latency).max(0.0)
    }

    pub fn launch_share(&self) -> f64 {
        1.0 - ratio(self.running_cycles(), self.cycles())
    }

    pub fn per_second(&self, amount: f64) -> f64 {
        ratio(amount, self.cycles()) * self.machine.hertz
    }

    /// The share of its peak that `unit` reached while the launches ran.
    pub fn utilisation(&self, unit: Unit) -> f64 {
        let machine = self.machine;
        let (work, peak) = match unit {
            Unit::VectorAlu => (self.cu("vector_busy"), machine.cus * machine.simds),
            Unit::ScalarAlu => (
                self.cu("scalar_instructions") + self.cu("scalar_memory_instructions"),
                machine.cus,
            ),
            Unit::Lds => (self.cu("lds_busy"), machine.cus),
            Unit::MemoryPipe => (self.cu("address_busy"), machine.cus),
            Unit::Network => {
                let (down, up) = self.network_bytes();
                (
                    down.max(up),
                    machine.link_bytes * machine.clusters.min(machine.channels),
                )
            }
            Unit::L2 => (
                self.counter("l2", "bank_cycles"),
                machine.l2.copies * machine.l2.banks,
            ),
            Unit::Dram => (self.dram_bytes(), machine.dram_bytes),
            Unit::Dispatcher => (self.cu("wavefronts") * machine.dispatch_interval, 1.0),
        };
        // An ideal part can pass the peak that its other settings give.
        ratio(work, peak * self.running_cycles()).min(1.0)
    }

    /// The mean share of wavefront slots in use.
    pub fn occupancy(&self) -> f64 {
        ratio(
            self.counter("wavefront", "resident"),
            self.running_cycles() * self.machine.slots(),
        )
    }

    /// The share of wavefront slots that a mean launch has wavefronts for; it can pass 1.
    pub fn grid_fill(&self) -> f64 {
        ratio(
            self.cu("wavefronts"),
            self.timed_launches() * self.machine.slots(),
        )
    }

    /// The share of their time that wavefronts spent in a state.
    pub fn wavefront_share(&self, state: &str) -> f64 {
        ratio(
            self.counter("wavefront", state),
            self.counter("wavefront", "resident"),
        )
    }

    /// Active lanes of a mean vector instruction.
    pub fn active_lanes(&self) -> f64 {
        ratio(self.cu("active_lanes"), self.cu("vector_instructions"))
    }

    /// The share of the vector ALUs' time beyond one turn for each instruction.
    pub fn slow_vector_share(&self) -> f64 {
        let at_full_rate = self.cu("vector_instructions") * ratio(LANES, self.machine.simd_lanes);
        ratio(
            self.cu("vector_busy") - at_full_rate,
            self.cu("vector_busy"),
        )
    }

    pub fn conflict_share(&self) -> f64 {
        ratio(self.cu("lds_conflicts"), self.cu("lds_busy"))
    }

    pub fn lines_per_access(&self) -> f64 {
        ratio(
            self.cu("vector_requests"),
            self.cu("vector_memory_instructions"),
        )
    }

    /// The share of the bytes in requested lines that lanes asked for.
    pub fn line_use(&self) -> f64 {
        let asked = self.cu("load_bytes") + self.cu("store_bytes");
        ratio(asked, self.cu("vector_requests") * self.machine.l1v.line)
    }

    pub fn requests(&self, cache: &Cache) -> f64 {
        self.counter(cache.name, "accesses")
    }

    /// Bytes that a cache read from the next level.
    pub fn filled_bytes(&self, cache: &Cache) -> f64 {
        self.counter(cache.name, "fetches") * cache.line
    }

    /// Mean cycles that the next level took to answer a miss.
    pub fn miss_cycles(&self, cache: &Cache) -> f64 {
        ratio(
            self.counter(cache.name, "fetch_cycles"),
            self.counter(cache.name, "fetches"),
        )
    }

    /// `None` if the cache was never read.
    pub fn hit_rate(&self, cache: &Cache) -> Option<f64> {
        let reads = self.counter(cache.name, "reads");
        (reads > 0.0).then(|| self.counter(cache.name, "read_hits") / reads)
    }

    /// The share of accesses that joined an earlier miss on their line.
    pub fn merged_share(&self, cache: &Cache) -> f64 {
        ratio(self.counter(cache.name, "merged"), self.requests(cache))
    }

    pub fn atomic_share(&self) -> f64 {
        ratio(
            self.counter("l1v", "atomics"),
            self.requests(&self.machine.l1v),
        )
    }

    /// Bytes towards the L2, and back.
    pub fn network_bytes(&self) -> (f64, f64) {
        (
            self.counter("network", "request_bytes"),
            self.counter("network", "reply_bytes"),
        )
    }

    pub fn dram_bytes(&self) -> f64 {
        self.counter("dram", "read_bytes") + self.counter("dram", "write_bytes")
    }

    /// `None` if DRAM was never used.
    pub fn row_hit_rate(&self) -> Option<f64> {
        let requests = self.counter("dram", "reads") + self.counter("dram", "writes");
        (requests > 0.0).then(|| self.counter("dram", "row_hits") / requests)
    }
}
