//! The user's bookmarks in the open demo, which are kept in a file beside it. They are no part of the demo, and never
//! pass through the code for its marks. `ui::bookmark_card` and `ui::bookmark_lane` draw them.

mod draft;
mod form;
mod keeper;
mod store;

use std::path::{self, Path, PathBuf};

use bevy::prelude::*;
use bevy_tickreel::{
    player::{Demo, PartSource, printable},
    prelude::*,
};
use tickreel_review::words;

pub(crate) use self::{
    draft::Draft,
    form::{Bookmark, Change, NOTE_CHARS_MAX},
    store::demo_beside,
};
use self::{
    form::BookmarkFile,
    keeper::{Keeper, NOT_A_FILE, Status},
    store::Store,
};
use crate::{
    schedule::{AfterLast, Show},
    session::{Session, name_of},
    state::{Field, ViewerState},
    text::sentence,
    toast::Toast,
    url::is_url,
    warnings::Warnings,
};

const AT_A_URL: &str = "This demo is at a URL, and bookmarks are kept in a file beside the demo. Download it and open that file to add some.";

/// This resource is absent if the game has turned bookmarks off.
#[derive(Resource, Default)]
pub(crate) struct Bookmarks {
    pub status: Status,
    /// `Some` while the card is open.
    pub draft: Option<Draft>,
    /// What the user has deleted in this demo, for undoing it.
    deleted: Vec<Bookmark>,
    keeper: Option<Keeper>,
    /// The keepers of closed demos that still have something to save.
    closing: Vec<Keeper>,
    /// Whether the first status of the open demo is still to come.
    is_loading: bool,
}

/// The user has named or dropped a bookmarks file.
#[derive(Event)]
pub(crate) struct OpenBookmarks(pub PathBuf);

pub(crate) fn is_bookmarks_file(path: &Path) -> bool {
    tickreel_files::has_extension(path, store::EXTENSION)
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Bookmarks>()
        // As a command, so that the session has seen the event first.
        .add_observer(|opened: On<DemoOpened>, mut commands: Commands| {
            commands.run_system_cached_with(open, opened.demo.clone())
        })
        .add_observer(|reset: On<StateReset>, mut bookmarks: ResMut<Bookmarks>| {
            if reset.tick.is_none() {
                bookmarks.close();
            }
        })
        .add_systems(Update, follow.in_set(Show::Gather))
        .add_systems(AfterLast, save_on_exit);
}

impl Bookmarks {
    /// Whether the open demo's bookmarks are still being read.
    pub fn is_busy(&self) -> bool {
        self.is_loading
    }

    /// Why the draft could not be saved, as a sentence.
    pub fn obstacle(&self) -> Option<&str> {
        let is_new = self.draft.as_ref().is_none_or(|draft| draft.editing.is_none());
        let full = (self.status.is_full && is_new).then_some("The file of bookmarks is full. Delete some to add more.");
        self.status.obstacle.as_deref().or(full)
    }

    /// Starts a note for a new bookmark or an old one, and saves the note that was being typed.
    pub fn start_draft(&mut self, tick: u64, editing: Option<Bookmark>) {
        self.close_draft();
        self.draft = Some(Draft::new(tick, editing));
        if let Some(keeper) = &self.keeper {
            keeper.try_folder();
        }
    }

    /// Ends the typing, and saves whatever was typed.
    pub fn close_draft(&mut self) {
        if let Some(draft) = self.draft.take().filter(Draft::is_changed) {
            self.change(draft.to_change());
        }
    }

    /// Shows a change at once, and saves it in the background.
    pub fn change(&mut self, change: Change) {
        if let Some(keeper) = &mut self.keeper {
            change.apply(&mut self.status.bookmarks);
            keeper.save(change);
        }
    }

    pub fn delete(&mut self, bookmark: Bookmark) {
        self.deleted.push(bookmark.clone());
        self.change(Change::Delete(bookmark));
    }

    pub fn can_undo(&self) -> bool {
        !self.deleted.is_empty()
    }

    pub fn undo_deletion(&mut self) {
        if let Some(bookmark) = self.deleted.pop() {
            self.change(Change::Add(bookmark));
        }
    }

    /// Adds the bookmarks of a file that someone has shared, and says how many were new. Its error is a sentence.
    pub fn add_from(&mut self, path: &Path, demo: &Demo) -> Result<String, String> {
        let file = read(path)?;
        if file.recording_id != demo.header().recording_id().to_string() {
            return Err("Its bookmarks are of another recording than the open demo.".into());
        }
        let own = &self.status.bookmarks;
        let new: Vec<_> = file.bookmarks.into_iter().filter(|new| !own.iter().any(|own| own.is_same(new))).collect();
        if new.is_empty() {
            return Ok(format!("{} has no bookmarks that you do not have already", name_of(path)));
        }
        let mut merged = BookmarkFile::new(&file.recording_id);
        merged.bookmarks = [&own[..], &new].concat();
        merged.to_text().map_err(|cause| format!("The demo's own file would be too large: {cause}."))?;
        if let Some(obstacle) = &self.status.obstacle {
            return Err(obstacle.clone());
        }
        let report = format!("Added {} from {}", words::count(new.len() as u64, "bookmark"), name_of(path));
        new.into_iter().for_each(|bookmark| self.change(Change::Add(bookmark)));
        Ok(report)
    }

    fn close(&mut self) {
        self.close_draft();
        self.closing.extend(self.keeper.take());
        self.status = default();
        self.deleted.clear();
        self.is_loading = false;
    }
}

/// An app can end without an `AppExit`, as when macOS quits it. Dropping the keepers then waits for them.
impl Drop for Bookmarks {
    fn drop(&mut self) {
        self.close_draft();
    }
}

fn read(path: &Path) -> Result<BookmarkFile, String> {
    let bytes = store::read_bytes(path).map_err(|error| error.to_string());
    let file = bytes.and_then(|bytes| BookmarkFile::parse(&bytes.ok_or("there is no such file")?));
    file.and_then(|file| Ok(file.ok_or("it is empty")?)).map_err(|cause| sentence(&cause))
}

/// Starts to read the bookmarks of a demo that has just opened.
fn open(In(demo): In<Demo>, session: Res<Session>, mut bookmarks: ResMut<Bookmarks>) {
    bookmarks.close();
    // The session's path comes first, since for an export it is the zip's. The game may have opened the demo itself.
    let first_part = demo.part_sources().first().map(PartSource::path);
    let started = match session.path.as_deref().or(first_part) {
        Some(path) if path.to_str().is_some_and(is_url) => Err(AT_A_URL.into()),
        Some(path) => {
            let recording_id = demo.header().recording_id().to_string();
            let store = Store { demo: path::absolute(path).unwrap_or_else(|_| path.into()), recording_id };
            Keeper::start(store).map_err(|error| format!("Bookmarks cannot be read: {error}."))
        }
        None => Err(NOT_A_FILE.into()),
    };
    match started {
        Ok(keeper) => {
            bookmarks.keeper = Some(keeper);
            bookmarks.is_loading = true;
        }
        Err(obstacle) => bookmarks.status.obstacle = Some(obstacle),
    }
}

fn follow(
    state: Res<ViewerState>,
    mut shown: ResMut<Bookmarks>,
    mut warnings: ResMut<Warnings>,
    mut toast: ResMut<Toast>,
) {
    // Only Esc throws a note away. A click elsewhere saves it.
    if shown.draft.is_some() && state.field != Some(Field::Note) {
        shown.close_draft();
    }
    let mut poll = |keeper: &mut Keeper| {
        let status = keeper.poll()?;
        match (&status.unsaved, std::mem::replace(&mut keeper.has_failed, status.unsaved.is_some())) {
            (Some(cause), false) => {
                let text = format!("Your bookmarks are not saved, and the viewer keeps trying. {cause}");
                warn!("{}", printable(&text));
                warnings.add(&text);
            }
            (None, true) => toast.show("Your bookmarks are saved now".into()),
            _ => {}
        }
        Some(status)
    };
    let bookmarks = shown.bypass_change_detection();
    bookmarks.closing.retain_mut(|keeper| {
        poll(keeper);
        !keeper.is_saved()
    });
    let Some(status) = bookmarks.keeper.as_mut().and_then(poll) else { return };
    // Otherwise the user would take a file with a mistake in it for a demo without bookmarks.
    if std::mem::take(&mut bookmarks.is_loading) && status.is_unreadable {
        warnings.add(status.obstacle.as_deref().unwrap_or_default());
    }
    if status != bookmarks.status {
        shown.status = status;
    }
}

fn save_on_exit(mut exits: MessageReader<AppExit>, mut bookmarks: ResMut<Bookmarks>) {
    if exits.read().next().is_some() {
        bookmarks.close();
        bookmarks.closing.clear();
    }
}
