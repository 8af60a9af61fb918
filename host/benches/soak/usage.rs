//! Whether the long-lived process grows.

use std::{collections::BTreeMap, fs};

use crate::{
    Result,
    findings::{Check, Findings},
};

/// How much more may be allocated in the last night than in the second.
const HEAP_SLACK_KIB: u64 = 64;
/// Resident memory also has what glibc keeps of freed memory, in an arena for each thread that has run at once. So it
/// only serves to find a leak in zstd, whose memory the heap's count lacks: one context for each file would be far more.
const RESIDENT_SLACK_KIB: u64 = 16 << 10;

#[derive(Default)]
pub struct Usage {
    /// Resident KiB, threads and descriptors.
    samples: Vec<[u64; 3]>,
    /// For each day, the fewest KiB that were allocated in its night.
    nightly_heap: BTreeMap<u64, u64>,
}

impl Usage {
    pub fn note_heap(&mut self, day: u64, bytes: u64) {
        let least = self.nightly_heap.entry(day).or_insert(u64::MAX);
        *least = (bytes >> 10).min(*least);
    }

    pub fn sample(&mut self, process: u32) -> Result<[u64; 3]> {
        let status = fs::read_to_string(format!("/proc/{process}/status"))?;
        let field = |name: &str| {
            let value =
                status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
            value.ok_or(format!("a server's status has no {name}"))
        };
        let descriptors = fs::read_dir(format!("/proc/{process}/fd"))?.count() as u64;
        let sample = [field("VmRSS:")?, field("Threads:")?, descriptors];
        self.samples.push(sample);
        Ok(sample)
    }

    /// Compares the second seventh of the samples with the last: in a week, day 2 with day 7.
    pub fn judge(&self, findings: &mut Findings) {
        let nights: Vec<u64> = self.nightly_heap.values().copied().collect();
        findings.measure(Check::Heap, format!("{nights:?} KiB night by night, without the folder's listing"));
        if let [_, second, .., last] = nights[..] {
            findings
                .require(Check::Heap, last <= second + HEAP_SLACK_KIB, || format!("grew from {second} to {last} KiB"));
        }
        let seventh = self.samples.len() / 7;
        let rows =
            [(Check::Resident, " KiB", RESIDENT_SLACK_KIB), (Check::Threads, "", 0), (Check::Descriptors, "", 0)];
        for (column, (check, unit, slack)) in rows.into_iter().enumerate() {
            // The lower quartile, since a sample may catch a clip being written or the folder being swept.
            let level = |samples: &[[u64; 3]]| {
                let mut values: Vec<u64> = samples.iter().map(|sample| sample[column]).collect();
                values.sort_unstable();
                values[values.len() / 4]
            };
            let (early, late) =
                (level(&self.samples[seventh..2 * seventh]), level(&self.samples[self.samples.len() - seventh..]));
            let most = self.samples.iter().map(|sample| sample[column]).max().unwrap_or(0);
            findings.measure(check, format!("{early}{unit} early, {late}{unit} late, {most}{unit} at most"));
            findings.require(check, late <= early + slack, || format!("grew from {early}{unit} to {late}{unit}"));
        }
    }
}
