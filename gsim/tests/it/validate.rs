//! `gsim validate`, and with it the accuracy of the presets.

use crate::support::Folder;

/// The strided figures take minutes. They are checked with the commands of `docs/accuracy.md`.
#[test]
fn the_presets_match_their_cards() {
    for (preset, card, figures) in [
        ("hd7970.toml --skip strided", "hd7970", 41),
        ("cu8", "hd7750", 34),
    ] {
        let folder = Folder::new();
        let ran = folder.gsim(&format!("validate --config {preset} --json --out here"));
        let result = ran.succeeds().json();
        assert_eq!(result["card"], card);
        assert_eq!(result["figures"].as_array().unwrap().len(), figures);
        assert!(result["mean_error"].as_f64().unwrap() <= 0.05);
        assert_eq!(folder.json("here/validation.json"), result);
        assert!(folder.read("here/validation.svg").contains("peak f32"));
    }
}

#[test]
fn a_figure_does_not_depend_on_those_measured_before_it() {
    let last_figure = |only: &str| {
        let ran = Folder::new().gsim(&format!("validate --only {only} --json"));
        let figures = ran.succeeds().json()["figures"].take();
        figures.as_array().unwrap().last().unwrap().clone()
    };
    assert_eq!(last_figure("triad"), last_figure("copy,triad"));
}

#[test]
fn a_machine_unlike_its_card_fails_and_shows_where() {
    let (folder, validate) = (
        Folder::new(),
        "validate --only Branch --set cu.taken_branch_latency=40",
    );
    folder.gsim(validate).exits(1, &[]).prints(&[
        "+100.0%",
        "(outside)",
        "GcnTimings.md",
        "1 of 2 figures",
    ]);
    folder
        .gsim(&format!("{validate} --quiet"))
        .exits(1, &["1 of 2 figures"]);
}

#[test]
fn a_machine_that_is_no_card_gets_the_common_figures() {
    let folder = Folder::new();
    folder
        .gsim("validate --config tiny --only add")
        .exits(0, &["--card"])
        .prints(&["2 of 2"]);
    folder
        .gsim("validate --config tiny --only stream")
        .exits(2, &["\"stream\"", "scalar add"]);
    folder
        .gsim("validate --config tiny --only add --skip add")
        .exits(2, &["--skip leaves no figure"]);
}

#[test]
fn a_machine_too_small_for_the_benchmarks_gets_the_reason() {
    let ran = Folder::new().gsim("validate --only coalesced --set dram.capacity=4MiB");
    ran.exits(2, &["coalesced read"]);
}
