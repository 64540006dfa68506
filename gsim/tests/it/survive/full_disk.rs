//! A disk that fills up, at one moment of a command after another.

use std::collections::BTreeMap;
use std::fs;

use walkdir::WalkDir;

use crate::support::{Folder, Ran};

const NO_SPACE: &str = "No space left";

/// A folder whose subfolder `disk` can be made to fill up.
fn with_disk() -> Folder {
    let folder = Folder::new();
    folder.compile_c(
        "gsim/tests/it/survive/full_disk.c",
        "-shared -fPIC -o full_disk.so",
    );
    fs::create_dir(folder.path("disk")).unwrap();
    folder
}

/// The content of each file under `name`.
fn files(folder: &Folder, name: &str) -> BTreeMap<String, Vec<u8>> {
    let root = folder.path(name);
    let entries = WalkDir::new(&root).into_iter().flatten();
    let named = entries
        .filter(|entry| entry.file_type().is_file())
        .map(|file| {
            let name = file.path().strip_prefix(&root).unwrap().display();
            (name.to_string(), fs::read(file.path()).unwrap())
        });
    named.collect()
}

/// Runs `script` with `room` bytes free on the disk.
fn with_room(folder: &Folder, room: usize, script: &str) -> Ran {
    let bytes = room + files(folder, "disk").values().map(Vec::len).sum::<usize>();
    let disk = format!(r#"DISK="$(pwd -P)/disk" DISK_BYTES={bytes}"#);
    let preload = r#"LD_LIBRARY_PATH="$PWD" LD_PRELOAD=full_disk.so"#;
    let ran = folder.shell(&format!("export {disk} {preload}; {script}"));
    assert_eq!(folder.processes(), 0);
    ran
}

/// Calls `attempt` with ever more room until it gives true, which it must not do at once.
fn with_ever_more_room(attempt: impl Fn(usize) -> bool) {
    let sizes = std::iter::successors(Some(0), |room| Some(room * 5 / 4 + 2000));
    let enough = sizes.take(40).position(attempt);
    assert!(enough.is_some_and(|tries| tries > 3), "{enough:?}");
}

#[test]
fn a_run_replaces_all_of_the_earlier_results_or_none() {
    let folder = with_disk();
    folder
        .gsim("run matmul --size 16 -c tiny --trace -o disk")
        .succeeds();
    let earlier = files(&folder, "disk");
    with_ever_more_room(|room| {
        let run = "exec $GSIM run launches --size 20 -c tiny --profile -o disk";
        let ran = with_room(&folder, room, run);
        if ran.code == Some(0) {
            return true;
        }
        let has_launches = ran
            .exits(2, &[NO_SPACE])
            .stderr
            .contains("`gsim report disk`");
        if has_launches {
            folder.gsim("report disk").exits(0, &["recovered-1"]);
            folder.shell("rm -r disk/recovered-1").succeeds();
        }
        assert!(files(&folder, "disk") == earlier, "with {room} bytes");
        false
    });
    assert_eq!(folder.kernels("disk"), ["tick"; 20]);
    assert!(!folder.path("disk/trace.json").exists());
}

#[test]
fn a_runs_finished_launches_are_saved_once_there_is_room() {
    let folder = with_disk();
    let run = "exec $GSIM run launches --size 1000 -c tiny -o disk";
    with_room(&folder, 40_000, run).exits(2, &[NO_SPACE, "`gsim report disk`"]);
    assert!(!folder.path("disk/stats.json").exists());
    folder.gsim("report disk").exits(0, &["recovered"]);
    assert!((1..1000).contains(&folder.kernels("disk").len()));
    assert_eq!(folder.json("disk/stats.json")["status"], "failed");
}

#[test]
fn a_sweep_goes_on_to_the_same_table() {
    let folder = with_disk();
    let sweep = "sweep -c tiny -w matmul --size 16 --vary l2.latency=1..4 --jobs 1";
    folder.gsim(&format!("{sweep} -o calm")).succeeds();
    with_ever_more_room(|room| {
        let ran = with_room(&folder, room, &format!("exec $GSIM {sweep} -o disk"));
        let is_done = folder.list("disk/points").len() == 4;
        if !is_done {
            ran.exits(2, &[NO_SPACE, "run it again"]);
        }
        is_done
    });
    let last = folder.gsim(&format!("{sweep} -o disk --json")).succeeds();
    assert_eq!(last.json()["ran"], 0);
    assert!(folder.read("disk/results.csv") == folder.read("calm/results.csv"));
}

#[test]
fn a_capture_is_whole_or_leaves_the_earlier_one() {
    let folder = with_disk();
    folder
        .gsim("capture launches --size 2 -o disk/saved.gsim")
        .succeeds();
    let earlier = files(&folder, "disk");
    with_ever_more_room(|room| {
        let capture = "exec $GSIM capture stream --size 2000 -o disk/saved.gsim";
        let ran = with_room(&folder, room, capture);
        if ran.code == Some(0) {
            return true;
        }
        ran.exits(2, &[NO_SPACE, "saved.gsim"]);
        assert!(files(&folder, "disk") == earlier, "with {room} bytes");
        false
    });
    folder
        .gsim("run disk/saved.gsim -c tiny -o replayed")
        .succeeds();
    folder
        .gsim("run stream --size 2000 -c tiny -o live")
        .succeeds();
    assert!(folder.read("replayed/stats.csv") == folder.read("live/stats.csv"));
}

#[test]
fn a_library_that_was_unpacked_in_part_is_not_used() {
    let folder = with_disk();
    let run = r#"XDG_CACHE_HOME="$PWD/disk" exec $GSIM run matmul --size 16"#;
    with_room(&folder, 100_000, run).succeeds();
    folder.shell(run).succeeds();
}

#[test]
#[ignore = "needs clang-15, lld-15 and rocm-device-libs"]
fn a_kernel_cache_with_no_room_costs_only_time() {
    let folder = with_disk();
    for name in ["saxpy.cl", "saxpy.toml"] {
        folder.copy(&format!("examples/saxpy/{name}"), name);
    }
    let launch = "GSIM_CACHE=disk exec $GSIM launch saxpy.toml --mode functional";
    with_room(&folder, 1000, launch)
        .succeeds()
        .prints(&["check passed"]);
    assert_eq!(folder.list("disk"), [""; 0]);
    folder.shell(launch).succeeds();
    assert_eq!(folder.list("disk").len(), 1);
}
