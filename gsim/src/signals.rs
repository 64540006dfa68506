//! Signals that would end gsim, such as Ctrl-C, caught so that results can be saved first.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(|| {
    let received = Arc::default();
    for signal in stop_signals() {
        signal_hook::flag::register_usize(signal, Arc::clone(&received), signal as usize)
            .expect("these signals may be caught");
    }
    received
});

/// The signals that ask for a stop, but for those that `nohup` or a shell told us to ignore.
pub fn stop_signals() -> Vec<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.map_or(0, |mask| u64::from_str_radix(mask.trim(), 16).unwrap_or(0));
    let mut signals = vec![SIGINT, SIGHUP, SIGQUIT];
    signals.retain(|signal| ignored & (1 << (signal - 1)) == 0);
    signals.push(SIGTERM);
    signals
}

/// The signal that has asked gsim to stop, if any. The first call starts catching them.
pub fn stop_request() -> Option<i32> {
    let signal = RECEIVED.load(Ordering::Relaxed);
    (signal != 0).then_some(signal as i32)
}

/// Makes a write past `ulimit -f` fail as on a full disk, instead of ending the process.
pub fn survive_file_size_limit() {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).expect("this signal may be caught");
}
