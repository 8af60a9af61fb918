//! Finds the cases that have not been posted, in the journals of all folders.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use tickreel_format::signing::Hasher;
use tickreel_host::{Case, Folder};
use tickreel_text::printable;
use tokio::{task::spawn_blocking, time::sleep};

use super::{
    id_of,
    message::{CaseFacts, Event, Message, long, short},
    outbox::Outbox,
    rest_after,
    state::State,
    timestamp,
};
use crate::serve::{
    cases::{Cases, Filed, OWN, player_names},
    site::Site,
};

/// A case that is dated further than this before the first start is never posted, as when an old folder is restored. The
/// margin is for servers whose clocks are behind.
const CLOCK_MARGIN: Duration = Duration::from_secs(86_400);
/// How long a message waits for the player's name, which is read from the match.
const NAMES_TIME: Duration = Duration::from_secs(2);
/// Discord refuses a link of over 2,048 characters, and the desk's address can take 512.
const PAGE_BYTES_MAX: usize = 1500;
/// How many different problems with journals are logged. The list of cases shows the present ones in any case.
const LOGGED_MAX: usize = 1000;

/// The state for a desk's first start with a webhook, in which no present case is new.
pub fn first_state(cases: &Cases) -> State {
    let mut state = State::new(id_of(SystemTime::now() - CLOCK_MARGIN, Hasher::new("webhook start")));
    for filed in cases.folders.read_all().0 {
        state.note_case(&id(&filed.case));
    }
    state
}

pub async fn watch(site: Arc<Site>, cases: Arc<Cases>, outbox: Arc<Outbox>) {
    let mut journals = Journals::default();
    loop {
        let start = Instant::now();
        let (own_cases, own_outbox) = (cases.clone(), outbox.clone());
        let look = move || (journals.new_cases(&own_cases, &own_outbox), journals);
        let found;
        (found, journals) = spawn_blocking(look).await.unwrap_or_default();
        let rest = rest_after(start);
        if found.is_empty() {
            outbox.save_if_behind().await;
        } else {
            let players = player_names(&site, &cases, &Vec::from_iter(&found), NAMES_TIME).await;
            queue(&mut outbox.state(), found.iter().zip(players).map(|(filed, player)| message(filed, player)));
            outbox.save().await;
        }
        sleep(rest).await;
    }
}

/// A case becomes known and pending in one change, so no crash can leave it only known.
fn queue(state: &mut State, messages: impl Iterator<Item = Message>) {
    for message in messages {
        if state.note_case(&message.id) {
            state.pending.push_back(message);
        }
    }
}

/// A journal's size and date.
type Stamp = (u64, Option<SystemTime>);

#[derive(Default)]
struct Journals {
    /// By their folder, those that had no new case when they were last read.
    finished: HashMap<PathBuf, Stamp>,
    /// By their folder, how many cases each had when it was last read.
    counts: HashMap<PathBuf, usize>,
    /// The problems with reading that have been logged.
    logged: HashSet<String>,
}

impl Journals {
    /// The oldest new cases, as many as the outbox has room for.
    fn new_cases(&mut self, cases: &Cases, outbox: &Outbox) -> Vec<Filed> {
        let room = outbox.state().room_for_cases();
        if room == 0 {
            return Vec::new();
        }
        let mut found = BTreeMap::new();
        let mut problems = Vec::new();
        let mut finished = HashMap::new();
        for (key, folder) in cases.folders.with_journals(&mut problems) {
            // Taken before reading, so that a line which is added meanwhile counts as a change.
            let stamp = match folder.path().join(Folder::JOURNAL).metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                journal => journal.ok().map(|journal| (journal.len(), journal.modified().ok())),
            };
            let mut is_finished = true;
            if stamp.is_none() || self.finished.get(folder.path()) != stamp.as_ref() {
                let all = Filed::read_all(&key, &folder, &mut problems);
                is_finished = all.is_some();
                if let Some(all) = &all {
                    problems.extend(self.misdated(&folder, all, outbox));
                }
                for filed in all.into_iter().flatten() {
                    let id = id(&filed.case);
                    if outbox.state().is_new_case(&id) {
                        is_finished = false;
                        found.entry(id).or_insert(filed);
                    }
                    if found.len() > room {
                        found.pop_last();
                    }
                }
            }
            if let Some(stamp) = stamp.filter(|_| is_finished) {
                finished.insert(folder.path().to_owned(), stamp);
            }
        }
        for problem in problems {
            if self.logged.len() < LOGGED_MAX && self.logged.insert(problem.clone()) {
                tracing::warn!(target: "tickreel", "the webhook may miss a case: {}", printable(&problem));
            }
        }
        self.finished = finished;
        found.into_values().collect()
    }

    /// Tells of a case that has just been added, and yet is too old to be posted. A wrong clock makes such cases.
    fn misdated(&mut self, folder: &Folder, all: &[Filed], outbox: &Outbox) -> Option<String> {
        let earlier_count = self.counts.insert(folder.path().into(), all.len())?;
        let Filed { case, .. } = all.iter().skip(earlier_count).find(|it| outbox.state().is_too_old(&id(&it.case)))?;
        Some(format!(
            "\"{}\" in {} is dated {:.0}, which counts as old; check the clocks of its server and of the desk",
            short(case.name()),
            folder.path().display(),
            timestamp(case.opening().time())
        ))
    }
}

/// What tells this opening of a case from any other. The folder is left out, so that moving or copying it posts nothing
/// again.
fn identity(case: &Case) -> Hasher {
    // Unlike the main exhibit, the first one stays the same when another is added.
    let first = case.exhibits().first();
    let subject = first.map(|exhibit| exhibit.subject()).unwrap_or_default();
    let recording = first.and_then(|exhibit| exhibit.evidence()).map(|evidence| evidence.recording_id().to_string());
    let hasher = Hasher::new("webhook case").part(case.name().as_bytes()).part(subject.as_bytes());
    hasher.part(recording.unwrap_or_default().as_bytes())
}

fn id(case: &Case) -> String {
    id_of(case.opening().time(), identity(case))
}

fn message(Filed { key, case, .. }: &Filed, player: Option<String>) -> Message {
    let facts = CaseFacts {
        name: short(case.name()),
        kind: short(case.kind()),
        private: case.is_private(),
        subject: short(case.subject()),
        player: short(&player.unwrap_or_default()),
        map: short(case.exhibit().map()),
        by: short(case.opening().by()),
        reason: long(case.opening().text()),
        folder: if key.folder == OWN { String::new() } else { short(&key.folder) },
    };
    let page = Some(key.url("case")).filter(|page| page.len() <= PAGE_BYTES_MAX).unwrap_or_else(|| "cases".into());
    Message::new(case.opening().time(), identity(case), page, Event::CaseOpened { case: facts })
}
