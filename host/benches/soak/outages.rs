//! Full disks: whether each server process tells of each once, and comes back by itself.

use std::ops::Range;

use crate::{
    findings::{Check, Findings},
    plan::{Fill, ROUND, Server, Time, When},
};

/// What one process said, with the round that it said it in.
struct Life {
    server: Server,
    /// The rounds that it played to their end.
    rounds: Range<Time>,
    pauses: Vec<Time>,
    resumes: Vec<Time>,
}

pub struct Outages {
    pub fills: [(Fill, Range<Time>); 3],
    pub refused_writes: u64,
    lives: Vec<Life>,
}

impl Outages {
    pub fn new(fills: [(Fill, Range<Time>); 3]) -> Self {
        Self { fills, refused_writes: 0, lives: Vec::new() }
    }

    /// Whether things may fail in this round. A write that was queued, or a retry, can reach into the next.
    pub fn covers(&self, round: Time) -> bool {
        self.fills.iter().any(|(_, time)| (time.start..=time.end).contains(&round))
    }

    pub fn born(&mut self, server: Server, round: Time) {
        self.lives.push(Life { server, rounds: round..round, pauses: Vec::new(), resumes: Vec::new() });
    }

    fn life(&mut self, server: Server) -> &mut Life {
        self.lives.iter_mut().rfind(|life| life.server == server).expect("it was born before it spoke")
    }

    pub fn survived(&mut self, server: Server, round: Time) {
        self.life(server).rounds.end = round + ROUND;
    }

    pub fn paused(&mut self, server: Server, round: Time) {
        self.life(server).pauses.push(round);
    }

    pub fn resumed(&mut self, server: Server, round: Time) {
        self.life(server).resumes.push(round);
    }

    pub fn judge(&self, findings: &mut Findings) {
        for Life { server, rounds, pauses, resumes } in &self.lives {
            for round in pauses.iter().filter(|round| !self.covers(**round)) {
                findings.fault(Check::Outages, format!("{server:?} paused on {} with room to spare", When(*round)));
            }
            for (fill, time) in &self.fills {
                let count = |said: &[Time]| said.iter().filter(|round| (time.start..=time.end).contains(round)).count();
                let (pauses, resumes) = (count(pauses), count(resumes));
                // After a spike, the other server may make room before this one notices.
                let must_notice = *fill != Fill::Spike && rounds.start.max(time.start) < rounds.end.min(time.end);
                let is_told_once = (usize::from(must_notice)..=1).contains(&pauses);
                findings.require(Check::Outages, is_told_once && (resumes == pauses || rounds.end <= time.end), || {
                    format!("{server:?} paused {pauses} and resumed {resumes} time(s) for the {fill:?} fill")
                });
            }
        }
        findings.require(Check::Outages, self.refused_writes > 0, || "no write met a full disk".into());
        let total = |said: fn(&Life) -> usize| self.lives.iter().map(said).sum::<usize>();
        let (pauses, resumes) = (total(|life| life.pauses.len()), total(|life| life.resumes.len()));
        let (fills, refused) = (self.fills.len(), self.refused_writes);
        let figures =
            format!("{fills} full disks, {refused} writes refused; {pauses} pauses reported, {resumes} resumed");
        findings.measure(Check::Outages, figures + " and the rest ended with their process");
    }
}
