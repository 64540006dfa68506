//! Plots and HTML reports.
//!
//! `analysis` reaches the verdicts. `plot` and `page` draw one run; `sweep` compares many, in the
//! print-sized charts of `figure`. Only gsim itself uses this crate, and its API is not stable.
//!
//! Invariants:
//! - Everything is made from saved results alone; this crate never simulates.
//! - A page is one file that asks the network for nothing.
//! - The font is built in, so pictures are the same on every computer.
//! - A user's text, such as a kernel's name or source, is only ever shown as text.

mod analysis;
mod figure;
mod page;
mod perfetto;
mod plot;
mod run;
mod sweep;
pub mod units;

pub use analysis::{Cause, Finding, HotLine, Verdict};
pub use figure::{Deviation, plot_deviations};
pub use run::{PIPELINE_FILE, REPORT_FILE, write_run};
pub use sweep::{Kind, Request, plot_runs, plot_sweep, write_sweep};
