//! The list of a folder's demos: which folder, when the list shows, its filter and its choice. `ui::demo_list` draws it.

mod entry;
mod scan;
mod walk;

use std::{
    path::{self, Path, PathBuf},
    sync::Arc,
};

use bevy::prelude::*;
use bevy_tickreel::prelude::*;
use tickreel_review::words;

pub(crate) use self::entry::Entry;
use self::scan::Listing;
use crate::{
    job::Job,
    presence::Presence,
    schedule::Show,
    session::{Notice, Session},
    state::{Field, ViewerState},
    text::sentence,
    toast::Toast,
};

/// This resource is absent if the game has turned the list off.
#[derive(Resource, Default)]
pub(crate) struct DemoList {
    /// The folder that the user or the game has named, or from which the user has picked a demo.
    pub chosen: Option<PathBuf>,
    /// The folder that `listing` is of.
    pub folder: PathBuf,
    pub listing: Listing,
    job: Option<Job<Listing>>,
    /// Whether the list is wanted. One that nobody asked for is shown only once it has an entry.
    is_active: bool,
    pub is_shown: bool,
    /// Whether opening the list has paused the demo behind it.
    pub has_paused: bool,
    pub filter: String,
    /// The entries that pass the filter.
    pub rows: Vec<Arc<Entry>>,
    /// The file of the row that the user has moved to. Until then it is the first row, whichever that becomes.
    picked: Option<PathBuf>,
    pub selected: usize,
}

/// The user or the game has named a folder.
#[derive(Event)]
pub(crate) struct OpenFolder(pub PathBuf);

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, follow.in_set(Show::Gather));
}

/// Whether `path` is a folder with nothing in it.
pub(crate) fn is_empty_folder(path: &Path) -> bool {
    path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

impl DemoList {
    pub fn new(chosen: Option<PathBuf>) -> Self {
        Self { chosen, ..default() }
    }

    /// Starts to list the chosen folder, or else `fallback`, or else the current one.
    pub fn start(&mut self, fallback: Option<&Path>) {
        let folder = self.chosen.as_deref().or(fallback).unwrap_or(Path::new("."));
        let folder = path::absolute(Path::new(".").join(folder)).unwrap_or_else(|_| folder.into());
        if folder != self.folder {
            *self =
                Self { chosen: self.chosen.take(), has_paused: self.has_paused, folder: folder.clone(), ..default() };
        }
        self.is_active = true;
        self.listing.is_done = false;
        let earlier = self.listing.clone();
        self.job = Some(Job::spawn(async move |worker| scan::scan(&folder, &earlier, worker)));
    }

    /// Uncovers the open demo, which plays on if the list has paused it.
    pub fn close(&mut self, session: &mut Session, commands: &mut Commands) {
        session.is_listing = false;
        if std::mem::take(&mut self.has_paused) {
            commands.queue(PlaybackCommand::Play);
        }
    }

    /// Whether the list is wanted, and is still being read.
    pub fn is_busy(&self) -> bool {
        self.is_active && !self.listing.is_done
    }

    /// Applies the filter. The selection stays on its file, or goes to the first row if that is filtered out.
    pub fn refilter(&mut self) {
        let filter = words::fold_case_and_accents(&self.filter);
        self.rows = self.listing.entries.iter().filter(|entry| entry.matches(&filter)).cloned().collect();
        let picked = self.picked.as_ref().map(|path| path.as_os_str());
        self.selected = self.rows.iter().position(|entry| Some(entry.path.as_os_str()) == picked).unwrap_or(0);
    }

    /// Selects this row, or the last if there are fewer.
    pub fn select(&mut self, row: usize) {
        self.selected = row.min(self.rows.len().saturating_sub(1));
        self.picked = self.rows.get(self.selected).map(|entry| entry.path.clone());
    }

    /// Why there is nothing to list, as a sentence.
    pub fn why_empty(&self) -> String {
        let folder = self.folder.display();
        match (&self.listing.failure, &self.listing.cut) {
            (Some(cause), _) => format!("The folder {folder} cannot be listed. {}", sentence(cause)),
            (_, Some(cut)) => format!("No demo was found in {folder}, but {cut}."),
            _ if !self.listing.is_done => format!("Looking for demos in {folder}…"),
            _ => format!("There are no demos in {folder}."),
        }
    }

    /// Whether the list is wanted, and has nothing to show.
    pub fn is_vacant(&self) -> bool {
        self.is_active && !self.is_shown
    }
}

fn follow(
    (playback, presence): (Res<Playback>, Res<Presence>),
    (mut session, mut state, mut toast): (ResMut<Session>, ResMut<ViewerState>, ResMut<Toast>),
    mut list: ResMut<DemoList>,
    mut commands: Commands,
) {
    if let Some(listing) = Job::poll(&mut list.bypass_change_detection().job) {
        list.listing = listing;
        list.refilter();
        if session.is_listing && list.listing.is_done && list.listing.entries.is_empty() {
            list.close(&mut session, &mut commands);
            let sentence = list.why_empty();
            match session.has_demo(&playback) {
                true => toast.show(sentence),
                false => session.notice = Some(Notice::next_step("Drop a demo here", &sentence)),
            }
        }
    }
    // The list must not cover a message about a file that the user has dropped on it.
    if session.is_listing && session.notice.is_some() && playback.demo().is_none() {
        session.is_listing = false;
    }
    let is_idle = !presence.in_game && !session.has_demo(&playback) && session.notice.is_none();
    match (session.is_listing || is_idle, list.is_active) {
        (true, false) => list.start(None),
        (false, true) => {
            list.is_active = false;
            list.job = None;
        }
        _ => {}
    }
    let is_shown = session.is_listing || (is_idle && !list.listing.entries.is_empty());
    if is_shown != list.is_shown {
        list.is_shown = is_shown;
    }
    // The filter has the keyboard for as long as the list is on top.
    match (is_shown && state.sheet.is_none(), state.field) {
        (true, None) => state.field = Some(Field::Filter),
        (false, Some(Field::Filter)) => state.field = None,
        _ => {}
    }
}
