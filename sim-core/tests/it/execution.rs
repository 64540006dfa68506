//! Executing ahead of the timing model changes nothing that a race-free kernel can see.

use std::ops::ControlFlow;

use sim_core::{Debugger, Device, Machine};

use crate::rig::{Rig, machine, options};

/// Under a debugger, each instruction executes as it issues.
struct Idle;

impl Debugger for Idle {
    fn observe(&mut self, _: &Machine) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

#[test]
fn counters_and_values_are_those_of_executing_at_issue() {
    let mut device = Device::new(machine(3), options(|_| ())).unwrap();
    device.attach(Box::new(Idle));
    let [at_issue, ahead] = [Rig::on(device), Rig::timed(machine(3))].map(|mut rig| {
        let mut results = rig.run_mixture();
        for (name, n) in [("adds", 20), ("fill_rows", 100)] {
            results.push((rig.run(name, 7, 256, n), rig.output(7 * 256 * n)));
        }
        results
    });
    for (at_issue, ahead) in at_issue.iter().zip(&ahead) {
        assert!(at_issue == ahead, "{}", ahead.0.name);
    }
}

#[test]
fn a_barrier_shows_each_wavefront_the_others_stores() {
    for mut rig in Rig::in_each_mode(&machine(2)) {
        rig.run("pass_round", 30, 256, 41);
        let expected = (0..30 * 256).map(|id| id / 256 * 256 + (id + 64) % 256 + 41);
        assert!(rig.output(30 * 256).into_iter().eq(expected));
    }
}

#[test]
fn a_flag_in_lds_does_not_overtake_a_store() {
    for mut rig in Rig::in_each_mode(&machine(1)) {
        rig.run("hand_over", 1, 128, 20);
        assert_eq!(rig.output(128), [[7; 64], [8; 64]].concat());
    }
}

#[test]
fn another_work_group_sees_a_store_only_once_it_has_issued() {
    let looks = |sleeps| {
        let mut rig = Rig::timed(machine(2));
        rig.run("late_flag", 2, 1, sleeps);
        rig.output(1)[0]
    };
    assert!(looks(100) > 5 * looks(10));
}
