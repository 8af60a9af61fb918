//! What the parent makes of the servers' reports.

use std::{fs, path::Path};

use tickreel_host::Evidence;

use super::Week;
use crate::{
    Result,
    claims::{self, Claim, Statement},
    findings::Check,
    plan::{Server, When},
    protocol::Report,
};

impl Week<'_> {
    pub(super) fn listen_until(&mut self, server: Server, is_last: fn(&Report) -> bool) -> Result {
        loop {
            let report = self.process(server).next_report()?.ok_or_else(|| format!("{server:?} has died"))?;
            let is_done = is_last(&report);
            self.take(server, report)?;
            if is_done {
                return Ok(());
            }
        }
    }

    pub(super) fn listen_to_end(&mut self, server: Server, was_killed: bool) -> Result {
        while let Some(report) = self.process(server).next_report()? {
            self.take(server, report)?;
        }
        if !self.process(server).wait()? && !was_killed {
            return Err(format!("{server:?} failed as it shut down").into());
        }
        let unanswered = self.running[server as usize].unanswered_clips;
        if unanswered != 0 && !was_killed {
            self.fault(Check::Evidence, server, &format!("{unanswered} clip(s) never had a result"));
        }
        if self.running[server as usize].owes_loss_report && !was_killed {
            self.fault(Check::Reports, server, "it said that ticks were being lost, and never which");
        }
        // A kill can also fall between making a demo and reporting it.
        let tag = format!("Z_{}_", server.name());
        let listing = self.folder.list()?;
        let mut left = std::mem::take(&mut self.running[server as usize].open_demos);
        left.extend(listing.demos().iter().map(|demo| self.folder.path().join(demo.path())).filter(|path| {
            path.to_string_lossy().contains(&tag)
                && self.audit.sealed(path).is_none()
                && !self.site.foreign_files().contains(path)
        }));
        for path in left {
            match fs::copy(&path, self.site.copy_of(&path)) {
                Ok(_) => self.audit(server, &path, was_killed)?,
                // It is nobody's now, so on a full disk the other server may have been quicker.
                Err(_) if self.outages.covers(self.now) => {}
                Err(error) => self.fault(Check::Deletions, server, &format!("{}: {error}", path.display())),
            }
        }
        Ok(())
    }

    fn take(&mut self, server: Server, report: Report) -> Result {
        let running = &mut self.running[server as usize];
        match report {
            Report::Arrived { heap_bytes } => running.heap_bytes = heap_bytes,
            Report::KillMe => {}
            Report::Numbering { time, recording, demo_tick } => self.audit.number(server, recording, demo_tick, time),
            Report::Created(path) => {
                if path.starts_with(self.folder.path().join("matches")) {
                    running.newest_part = Some(path.clone());
                }
                running.open_demos.insert(path);
            }
            Report::Closed(path) => {
                running.open_demos.remove(&path);
                self.audit(server, &path, false)?;
            }
            Report::DeletedWhileOpen(path) => {
                running.open_demos.remove(&path);
                self.fault(Check::Deletions, server, &format!("{} was deleted while open", path.display()));
            }
            Report::NoSpace => self.outages.refused_writes += 1,
            Report::ClipAsked => {
                running.unanswered_clips += 1;
                self.claims.asked_on_full_disk += u64::from(self.outages.covers(self.now));
            }
            Report::ClipSaved { hold, evidence } => {
                running.unanswered_clips -= 1;
                let evidence = Evidence::parse(evidence)?;
                if let Some((hold, path)) = hold.zip(evidence.path().map(Path::to_owned)) {
                    self.holds.add(&hold, path, Some((evidence, self.keys[server as usize])), self.now);
                }
            }
            Report::ClipFailed(message) => {
                running.unanswered_clips -= 1;
                self.log(&message);
                if !self.outages.covers(self.now) {
                    self.fault(Check::Evidence, server, &message);
                }
            }
            Report::Held { name, demos } => {
                demos.iter().for_each(|demo| self.holds.add(&name, self.folder.path().join(demo), None, self.now));
            }
            Report::Paused(message) => {
                running.paused_in = Some(self.now);
                self.log(format_args!("{server:?}: {message}"));
                self.outages.paused(server, self.now);
            }
            Report::Resumed => {
                running.paused_in = None;
                self.log(format_args!("{server:?} resumes"));
                self.outages.resumed(server, self.now);
            }
            Report::Trouble(message) => self.take_trouble(server, message),
        }
        Ok(())
    }

    fn take_trouble(&mut self, server: Server, message: String) {
        let Some((claim, count)) = claims::parse(&message) else { return self.fault(Check::Reports, server, &message) };
        self.log(format_args!("{server:?}: {message}"));
        let running = &mut self.running[server as usize];
        match claim {
            Claim::Losing => running.owes_loss_report = true,
            Claim::Lost(_) => running.owes_loss_report = false,
            Claim::NoPartToHold if running.newest_part.as_deref().is_some_and(Path::exists) => {
                self.fault(Check::Reports, server, &format!("\"{message}\", but its newest part is there"));
            }
            _ => {}
        }
        self.claims.add(Statement { server, round: self.now, message, claim, count });
    }

    fn audit(&mut self, server: Server, path: &Path, was_killed: bool) -> Result {
        let copy = self.site.copy_of(path);
        let may_be_cut = was_killed || self.outages.covers(self.now);
        if let Err(error) = self.audit.take(server, path, &copy, may_be_cut) {
            self.fault(Check::Records, server, &format!("{}: {error}", path.display()));
        }
        if let Some(clip) = path.strip_prefix(self.folder.path()).ok().filter(|path| path.starts_with("clips")) {
            self.claims.clip_closed(clip.into());
        }
        Ok(fs::remove_file(copy)?)
    }

    fn fault(&mut self, check: Check, server: Server, what: &str) {
        self.log(format_args!("{server:?}: {what}"));
        self.findings.fault(check, format!("{server:?} on {}: {what}", When(self.now)));
    }
}
