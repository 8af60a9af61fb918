//! Many recordings at once, in real time and to real files. Each load runs in a process of its own, whose memory no
//! other part has used.

mod drive;

use std::{
    env,
    process::{Command, Stdio},
    thread,
};

use self::drive::{HZ, Load, PLAYERS, RECORDINGS, Usage};
use crate::{
    Outcome,
    report::{Goal, Report, Table, Unit},
};

/// The argument with which the benchmark runs itself, before a load's name.
pub const CHILD: &str = "--host-child";
/// Shares of CPU are of this many cores, whatever the machine has.
const CORES: f64 = 2.0;

pub fn run(report: &mut Report) -> Outcome {
    let method = format!(
        "{RECORDINGS} recordings of {PLAYERS}-player snapshots at {HZ} Hz, with default settings, to files in the \
         temporary folder, from one thread, on a machine of {} cores. CPU is the whole process's once all have \
         started. Memory is the peak of the resident set, less that before the first start and less the rings. Lag \
         is how far the driving thread fell behind real time. An idle recording has recorded one second first.",
        thread::available_parallelism()?
    );
    let columns = ["Load", "Seconds", "Records lost", "Worst lag", "CPU of 2 cores", "Memory each", "Ring each"];
    let table = Table::begin("One host", &method, columns);
    for load in Load::ALL {
        let usage = in_child(load)?;
        let cpu = 100.0 * usage.cpu_seconds / usage.wall_seconds / CORES;
        let [memory, ring] = [usage.bytes_beside_rings, usage.ring_bytes].map(mebibytes_each);
        let cells = [
            format!("{:.1}", usage.wall_seconds),
            usage.records_lost.to_string(),
            format!("{:.0} ms", usage.lag_seconds_max * 1e3),
            Unit::Percent.show(cpu),
            Unit::Mebibytes.show(memory),
            Unit::Mebibytes.show(ring),
        ];
        table.row(load.name(), cells);
        let name = |measure| format!("{RECORDINGS} recordings, {}: {measure}", load.name());
        if load == Load::Playing {
            report.target(&name("records lost"), Goal::AtMost(0.0), Unit::Count, usage.records_lost as f64);
            // Losing nothing is no feat for a driver that slows down.
            let pace = usage.wall_seconds / load.seconds() as f64;
            report.target(&name("wall time ÷ game time"), Goal::AtMost(1.01), Unit::Times, pace);
        }
        let memory_goal = if load == Load::Playing { Goal::AtMost(4.0) } else { Goal::None };
        report.target(&name("memory each, beside the ring"), memory_goal, Unit::Mebibytes, memory);
        report.target(&name("CPU of 2 cores"), Goal::None, Unit::Percent, cpu);
    }
    Ok(())
}

pub fn run_child(name: &str) -> Outcome {
    let load = Load::ALL.into_iter().find(|load| load.name() == name).ok_or("no such load")?;
    println!("{}", serde_json::to_string(&drive::run(load)?)?);
    Ok(())
}

fn in_child(load: Load) -> Outcome<Usage> {
    let output = Command::new(env::current_exe()?).args([CHILD, load.name()]).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("the host's process ended with {}", output.status).into());
    }
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn mebibytes_each(bytes: usize) -> f64 {
    bytes as f64 / RECORDINGS as f64 / f64::from(1 << 20)
}
