//! A good file or folder, given to the wrong command.

use crate::support::Folder;

#[test]
fn a_file_of_another_kind_is_told_where_it_goes() {
    let folder = Folder::new();
    folder.copy("examples/saxpy/saxpy.cl", "saxpy.cl");
    folder.copy("studies/rodinia.toml", "study.toml");
    folder.copy("configs/cu8.toml", "machine.toml");
    let cases = [
        ("run saxpy.cl", "`gsim launch --help`"),
        ("launch saxpy.cl", "`gsim launch --help`"),
        ("run study.toml", "`gsim sweep`"),
        ("run machine.toml", "after --config"),
        ("sweep hotspot", "--workload hotspot"),
    ];
    for (arguments, fix) in cases {
        folder.gsim(arguments).exits(2, &[fix]);
    }
}

#[test]
fn a_folder_with_no_results_is_told_which_to_give() {
    let folder = Folder::new();
    folder.gsim("run matmul --size 16").succeeds();
    for command in ["report", "plot", "compare gsim-out/matmul-1"] {
        for (given, cause) in [
            ("gsim-out", "holds no stats.json"),
            ("other", "does not exist"),
        ] {
            let ran = folder.gsim(&format!("{command} {given}"));
            ran.exits(2, &[given, cause, "such as gsim-out/"]);
        }
    }
    folder
        .gsim("report gsim-out/matmul-1/report.html")
        .succeeds();
}
