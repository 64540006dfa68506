//! Runs that end badly keep what had finished, and leave no process behind.

use std::os::unix::process::CommandExt;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::{Folder, GSIM, Ran, send, wait_until};

const SHORT: &str = "$GSIM workload matmul --size 16";
const ENDLESS: &str = "$GSIM workload hotspot --size 64 --iterations 1000000";

/// Starts a script that finishes one launch, and then keeps several processes busy.
fn start_busy(folder: &Folder) -> std::process::Child {
    let script = format!("{SHORT}; setsid sleep 600 & {ENDLESS} & touch ready; wait");
    let child = folder.start(&format!("run -c tiny -o out -- sh -c '{script}'"));
    wait_until("the script is busy", || folder.path("ready").exists());
    child
}

#[track_caller]
fn assert_kept(folder: &Folder, status: &str) {
    let stats = folder.json("out/stats.json");
    assert_eq!(
        [&stats["status"], &stats["kernels"][0]["name"]],
        [status, "matmul"]
    );
    assert_eq!(
        folder.list("out").iter().find(|name| name.starts_with('.')),
        None
    );
    assert_eq!(folder.processes(), 0);
}

#[test]
fn a_crash() {
    let folder = Folder::new();
    let script = format!("{SHORT}; ulimit -c 0; kill -SEGV $$");
    folder
        .gsim(&format!("run -o out -- sh -c '{script}'"))
        .exits(139, &["SIGSEGV"]);
    assert_kept(&folder, "failed");
}

#[test]
fn an_interrupt() {
    let folder = Folder::new();
    let gsim = start_busy(&folder);
    send(&gsim, Signal::TERM);
    Ran::wait_for(gsim).exits(143, &["interrupted"]);
    assert_kept(&folder, "interrupted");
}

/// A terminal sends it to gsim, the keeper and the program at once.
#[test]
fn ctrl_c() {
    let folder = Folder::new();
    let script = format!("{SHORT}; setsid sleep 600 & touch ready; {ENDLESS}");
    // A test that runs in the background would otherwise pass on that it ignores the signal.
    let mut gsim = folder.command("env");
    gsim.args([
        "--default-signal=INT",
        GSIM,
        "run",
        "-o",
        "out",
        "--",
        "sh",
        "-c",
        &script,
    ]);
    let gsim = gsim.process_group(0).spawn().unwrap();
    wait_until("the script is busy", || folder.path("ready").exists());
    kill_process_group(Pid::from_child(&gsim), Signal::INT).unwrap();
    Ran::wait_for(gsim).exits(130, &["interrupted by SIGINT"]);
    assert_kept(&folder, "interrupted");
}

#[test]
fn a_kill() {
    let folder = Folder::new();
    let gsim = start_busy(&folder);
    send(&gsim, Signal::KILL);
    Ran::wait_for(gsim);
    wait_until("all have ended", || folder.processes() == 0);
    assert_kept(&folder, "interrupted");
}

#[test]
fn a_kill_of_gsim_and_its_keeper() {
    let folder = Folder::new();
    // The script's parent is the keeper, and the keeper's is gsim.
    let kill = r#"kill -STOP $PPID; kill -KILL $(cut -d" " -f4 /proc/$PPID/stat) $PPID"#;
    let script = format!("{SHORT}; {kill}; {ENDLESS}; exit");
    assert_eq!(
        folder
            .gsim(&format!("run -c tiny -o out -- sh -c '{script}'"))
            .code,
        None
    );
    wait_until("all have ended", || folder.processes() == 0);
    assert!(!folder.path("out/stats.json").exists());
    folder.gsim("report out").exits(0, &["recovered"]);
    assert_kept(&folder, "interrupted");
}

#[test]
fn a_program_that_leaves_children() {
    let folder = Folder::new();
    let script = format!(r#"{SHORT}; (trap "" TERM; setsid sleep 600) &"#);
    folder
        .gsim(&format!("run -o out -- sh -c '{script}'"))
        .exits(0, &["left running"]);
    assert_kept(&folder, "ok");
}

#[test]
fn a_cycle_limit_ends_the_whole_script() {
    let folder = Folder::new();
    let script = format!("{SHORT}; {ENDLESS}; sleep 600");
    let ran = folder.gsim(&format!(
        "run -c tiny --max-cycles 1e5 -o out -- sh -c '{script}'"
    ));
    ran.exits(3, &["kernel hotspot", "work-group", "--max-cycles"]);
    assert_kept(&folder, "stopped");
}

#[test]
fn a_limit_on_file_size_fails_the_run_and_keeps_the_earlier_result() {
    let folder = Folder::new();
    folder.gsim("run matmul --size 16 -o out").succeeds();
    let earlier = folder.read("out/stats.json");
    // Limits on a file's size, in blocks, that stop the settings, the journal and stats.json.
    for blocks in [1, 8, 16] {
        let run = "$GSIM run launches --size 100 -c tiny -o out --quiet";
        folder
            .shell(&format!("ulimit -f {blocks}; exec {run}"))
            .exits(2, &["written"]);
        assert!(
            folder.read("out/stats.json") == earlier,
            "with {blocks} blocks"
        );
    }
}

#[test]
fn a_run_without_results_keeps_the_earlier_ones_and_says_so() {
    let folder = Folder::new();
    folder.gsim("run matmul --size 16 -o out").succeeds();
    folder
        .gsim("run -o out -- false")
        .exits(1, &["an earlier run"]);
    assert_kept(&folder, "ok");
}

#[test]
fn a_new_run_leaves_nothing_of_an_earlier_one() {
    let folder = Folder::new();
    folder
        .gsim("run matmul --size 16 --trace -o out")
        .succeeds();
    folder
        .gsim("run nn --size 64 --mode functional -o out")
        .succeeds();
    assert_eq!(
        folder.list("out"),
        ["report.html", "stats.csv", "stats.json"]
    );
}

#[test]
fn a_killed_capture_keeps_the_earlier_file_and_is_tidied_by_the_next() {
    let folder = Folder::new();
    let capture = "capture -o saved.gsim launches --size 2";
    folder.gsim(capture).succeeds();
    let earlier = std::fs::read(folder.path("saved.gsim")).unwrap();
    let script = format!("{SHORT}; touch ready; {ENDLESS}");
    let gsim = folder.start(&format!("capture -o saved.gsim -- sh -c '{script}'"));
    wait_until("the script is busy", || folder.path("ready").exists());
    folder.gsim(capture).exits(2, &["another gsim"]);
    send(&gsim, Signal::KILL);
    Ran::wait_for(gsim);
    wait_until("all have ended", || folder.processes() == 0);
    assert!(std::fs::read(folder.path("saved.gsim")).unwrap() == earlier);

    folder.gsim(capture).exits(0, &["2 launches"]);
    assert_eq!(folder.list("."), ["ready", "saved.gsim"]);
}
