//! The parts of the nightly check that depend on the time.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use tickreel_host::{
    Host, HostEvent, Mark, Trouble,
    audit::{Audit, Finding, LOSS_WINDOW, Standing},
};
use tickreel_player::{Checks, PartSource, verify_match};

use super::{mark, three_matches};
use crate::support::{Faulty, HZ, Health, Server, Site, is_trouble};

const MINUTE: Duration = Duration::from_secs(60);

fn audit(site: &Site, now: SystemTime) -> Audit {
    Audit::new(&site.path(""), &[site.key.public_key()], None, now).unwrap()
}

/// A demo's findings, and whether it has an earlier loss.
fn judge(site: &Site, demo: &Path, now: SystemTime) -> (Vec<Finding>, bool) {
    let judgement = audit(site, now).judge(demo, &verify_match(&PartSource::find(demo), &Checks::new()).unwrap());
    (judgement.findings, judgement.has_earlier_loss)
}

#[test]
fn a_sealed_demo_may_wait_for_its_line_only_for_minutes() {
    let (site, demos, lines) = three_matches("");
    fs::write(site.ledger("main"), lines[..2].join("\n")).unwrap();
    let now = SystemTime::now();
    assert_eq!(audit(&site, now).standing(&demos[2]), Some(Standing::Unlisted));
    mark(&site, &demos[2]);
    let standings =
        [now, now + 6 * MINUTE, now - 60 * MINUTE].map(|now| audit(&site, now).standing(&demos[2]).unwrap());
    assert_eq!(standings, [Standing::Running, Standing::NotEntered, Standing::NotEntered]);
}

#[test]
fn lost_ticks_are_a_finding_for_two_days_and_a_games_own_loss_mark_is_none() {
    let (site, disk) = (Site::new(), Faulty::default());
    let mut server = Server::new(Host::builder(site.config("ring-seconds=1")).storage(disk.clone()).blocking(true));
    server.play(HZ);
    disk.set(Health::Full);
    server.until(true, is_trouble(Trouble::Paused));
    server.play(100 * HZ);
    disk.set(Health::Sound);
    server.until(true, |event| matches!(event, HostEvent::Resumed));
    server.play(5 * HZ);
    server.host.change_map("next");
    server.play(HZ);
    server.host.mark(&Mark::new("loss", "red lost the round"));
    server.play(HZ);
    server.stop();

    let demos = site.demos("matches");
    let [.., marked, last] = &demos[..] else { panic!("{demos:?}") };
    let now = SystemTime::now();
    assert_eq!(judge(&site, marked, now + LOSS_WINDOW - 10 * MINUTE), (vec![Finding::LostTicks], false));
    assert_eq!(judge(&site, marked, now + LOSS_WINDOW + MINUTE), (vec![], true));
    assert_eq!(judge(&site, last, now), (vec![], false));
}
