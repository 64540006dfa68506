//! Host programs that fork, end with work queued, or run kernels that go astray.

use crate::support::{Folder, Ran};

fn with_host() -> Folder {
    let folder = Folder::new();
    folder.compile_c("gsim/tests/it/survive/host.c", "-o host -pthread -lOpenCL");
    folder
}

/// Runs the host into a folder named after the `way` that it misbehaves.
#[track_caller]
fn run(folder: &Folder, way: &str, kernels: &[&str]) -> Ran {
    let run = format!("ulimit -c 0; exec $GSIM run -c cu8 --threads 2 -o {way} -- ./host {way}");
    let ran = folder.shell(&run);
    assert_eq!(folder.kernels(way), kernels, "{ran:#?}");
    assert_eq!(folder.processes(), 0);
    ran
}

#[test]
#[ignore = "needs clang-15 and ocl-icd-opencl-dev"]
fn a_forked_child_has_its_own_gpu_results_and_part_of_a_capture() {
    let folder = with_host();
    let ways = [
        ("fork-first", 3, 3),
        ("fork-worker", 4, 3),
        ("fork-idler", 2, 0),
    ];
    for (way, of_parent, of_child) in ways {
        let kernels = [vec!["parent"; of_parent], vec!["child"; of_child]].concat();
        run(&folder, way, &kernels).succeeds();
        folder
            .gsim(&format!("capture -o {way}.gsim -- ./host {way}"))
            .succeeds();
        // It would warn if a buffer held other values than the program read.
        let replay = folder.gsim(&format!("run {way}.gsim -o replay -q"));
        assert_eq!(replay.succeeds().stderr, "");
        assert_eq!(folder.kernels("replay"), kernels);
    }
    assert_eq!(folder.read("own.txt"), "");
}

#[test]
#[ignore = "needs clang-15 and ocl-icd-opencl-dev"]
fn a_child_forked_during_another_threads_call_gets_errors_and_does_not_hang() {
    run(&with_host(), "fork-running", &["parent"]).exits(0, &["forked while another thread"]);
}

#[test]
#[ignore = "needs clang-15 and ocl-icd-opencl-dev"]
fn a_host_that_ends_with_work_to_do_keeps_what_had_finished() {
    let folder = with_host();
    run(&folder, "exit-queued", &["parent"]).succeeds();
    run(&folder, "crash-queued", &["parent"]).exits(134, &["SIGABRT"]);
    run(&folder, "exit-running", &["parent"]).succeeds();
    run(&folder, "exit-handler", &["parent", "parent"]).succeeds();
    run(&folder, "fork-orphan", &["parent"]).exits(0, &["left running"]);
}

#[test]
#[ignore = "needs clang-15 and ocl-icd-opencl-dev"]
fn a_kernel_reaches_no_host_memory_but_its_buffers() {
    let folder = with_host();
    run(&folder, "out-of-bounds", &["parent", "overruns"]).exits(3, &["kernel strays"]);
    let memory = std::fs::read(folder.path("memory")).unwrap();
    let thirds = memory.chunks(memory.len() / 3);
    let written: Vec<_> = thirds.map(|third| third.contains(&1)).collect();
    assert_eq!(written, [false, true, false]);
}

#[test]
#[ignore = "needs clang-15 and ocl-icd-opencl-dev"]
fn a_replay_prints_what_the_kernels_printed() {
    let folder = with_host();
    let live = folder.gsim("capture -- ./host printf").succeeds();
    assert_eq!(live.stdout, "said 7\nsaid 8\n");
    assert_eq!(
        folder.gsim("run host.gsim -q").succeeds().stdout,
        live.stdout
    );
}
