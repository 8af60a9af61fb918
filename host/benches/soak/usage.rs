//! Whether the long-lived process grows.

use std::fs;

use crate::{
    Result,
    findings::{Check, Findings},
};

/// The allocator's own drift, which comes in steps of about 250 KiB. Over a week it is under a byte a tick.
const MEMORY_SLACK_KIB: u64 = 1024;

/// Resident KiB, threads and descriptors.
#[derive(Default)]
pub struct Usage(Vec<[u64; 3]>);

impl Usage {
    pub fn sample(&mut self, process: u32) -> Result<[u64; 3]> {
        let status = fs::read_to_string(format!("/proc/{process}/status"))?;
        let field = |name: &str| {
            let value =
                status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
            value.ok_or(format!("a server's status has no {name}"))
        };
        let descriptors = fs::read_dir(format!("/proc/{process}/fd"))?.count() as u64;
        let sample = [field("VmRSS:")?, field("Threads:")?, descriptors];
        self.0.push(sample);
        Ok(sample)
    }

    /// Compares the second seventh of the samples with the last: in a week, day 2 with day 7.
    pub fn judge(&self, findings: &mut Findings) {
        let seventh = self.0.len() / 7;
        let rows = [(Check::Memory, " KiB", MEMORY_SLACK_KIB), (Check::Threads, "", 0), (Check::Descriptors, "", 0)];
        for (column, (check, unit, slack)) in rows.into_iter().enumerate() {
            // The lower quartile, since a sample may catch a clip being written or the folder being swept.
            let level = |samples: &[[u64; 3]]| {
                let mut values: Vec<u64> = samples.iter().map(|sample| sample[column]).collect();
                values.sort_unstable();
                values[values.len() / 4]
            };
            let (early, late) = (level(&self.0[seventh..2 * seventh]), level(&self.0[self.0.len() - seventh..]));
            let most = self.0.iter().map(|sample| sample[column]).max().unwrap_or(0);
            findings.measure(check, format!("{early}{unit} early, {late}{unit} late, {most}{unit} at most"));
            findings.require(check, late <= early + slack, || format!("grew from {early}{unit} to {late}{unit}"));
        }
    }
}
