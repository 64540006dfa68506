//! A trace in the Trace Event format, which Perfetto opens.
//!
//! A compute unit is a process and a wavefront a thread; each line request is an asynchronous
//! slice with a slice inside it for each stage. A cycle is shown as a nanosecond.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};
use sim_core::inspect::{Activity, Profile, Span, Trace, TracedAccess, TracedWavefront};

use crate::analysis::reasons;

fn microseconds(cycles: u64) -> f64 {
    cycles as f64 / 1000.0
}

pub(crate) fn write(
    file: &mut dyn Write,
    trace: &Trace,
    profile: Option<&Profile>,
) -> io::Result<()> {
    let instructions = profile.iter().flat_map(|profile| &profile.instructions);
    let texts: HashMap<_, _> = instructions
        .filter_map(|row| Some((row.address, row.text.as_ref()?)))
        .collect();
    let about =
        json!({ "kernel": trace.kernel, "launch": trace.launch, "time": "1 ns is one cycle" });
    write!(
        file,
        r#"{{"displayTimeUnit":"ns","otherData":{about},"traceEvents":["#
    )?;
    let mut separator = "\n";
    let mut emit =
        |event: Value| write!(file, "{}{event}", std::mem::replace(&mut separator, ",\n"));

    let mut requests = 0;
    // Ids start at 1, and no thread has that of a process, as Perfetto gives those a meaning.
    let first_thread = trace
        .wavefronts
        .last()
        .map_or(0, |wave| wave.compute_unit)
        .saturating_add(2);
    for (tid, wave) in (first_thread..usize::MAX).zip(&trace.wavefronts) {
        let TracedWavefront {
            compute_unit,
            simd,
            group,
            number,
            ..
        } = wave;
        let pid = compute_unit.saturating_add(1);
        let name = |what, name: String| json!({ "ph": "M", "pid": pid, "tid": tid, "name": what, "args": { "name": name } });
        // Perfetto writes the id after each name, so none ends in a bare number.
        emit(name(
            "process_name",
            format!("Compute unit [{compute_unit}]"),
        ))?;
        emit(name(
            "thread_name",
            format!("SIMD {simd}, wavefront {number} of group {group:?}"),
        ))?;
        for &Span(start, length, activity, address, [low, high]) in &wave.spans {
            let text = texts.get(&address);
            let assembly = text.map_or("", |text| &text.assembly);
            let name = match activity {
                Activity::Issue => assembly.split(' ').next().unwrap_or_default().into(),
                _ => reasons::describe(&activity.to_string()).0,
            };
            let (line, exec) = (
                text.and_then(|text| text.line),
                format!("{high:08x}{low:08x}"),
            );
            emit(json!({
                "ph": "X", "pid": pid, "tid": tid, "name": name, "cat": activity,
                "ts": microseconds(start), "dur": microseconds(length),
                "args": { "instruction": assembly, "line": line, "exec": exec },
            }))?;
        }
        for access in &wave.accesses {
            request_events(access, pid, &mut requests)
                .into_iter()
                .try_for_each(&mut emit)?;
        }
    }
    writeln!(file, "\n]}}")
}

fn request_events(access: &TracedAccess, pid: usize, requests: &mut u64) -> Vec<Value> {
    let mut events = Vec::new();
    for request in &access.requests {
        *requests += 1;
        let event = |phase, name: &str, time| json!({ "ph": phase, "pid": pid, "cat": "memory", "id2": { "local": requests.to_string() }, "name": name, "ts": microseconds(time) });
        let mut begin = event("b", "Line request", access.issued);
        begin["args"] =
            json!({ "address": format!("{:#x}", request.address), "channel": request.channel });
        events.push(begin);
        let mut start = access.issued;
        for &(stage, end) in &request.stages {
            if end > start {
                let (name, _) = reasons::describe_stage(&stage.to_string());
                events.extend([event("b", &name, start), event("e", &name, end)]);
                start = end;
            }
        }
        events.push(event("e", "Line request", start));
    }
    events
}
