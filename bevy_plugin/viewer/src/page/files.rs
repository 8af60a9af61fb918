//! Opens the files that the user drops on the page or chooses with the Open button.

use bevy::prelude::*;
use bevy_tickreel::{
    Playback, browser,
    player::{PartSource, Source},
};
use tickreel_review::export::Export;
use tickreel_text::FILE_BYTES_MAX;
use wasm_bindgen::JsCast;
use web_sys::{DragEvent, FileList, HtmlInputElement};

use super::dom::{document, is_for_viewer, listen};
use crate::{
    client::Offers,
    integrity::Integrity,
    later::in_next_frame,
    open::{PickFiles, content::Content},
    presence::Presence,
    session::{Notice, Session, name_of},
    toast::Toast,
};

const PICKER_ID: &str = "tickreel-file-picker";

pub(super) fn plugin(app: &mut App) {
    app.add_observer(|_: On<PickFiles>| _ = picker().map(|picker| picker.click()));
    // Unless both events are cancelled, the browser leaves the page for the dropped file.
    listen("dragover", |event: DragEvent| {
        if is_for_viewer(&event) {
            event.prevent_default();
        }
    });
    listen("drop", |event: DragEvent| {
        if is_for_viewer(&event) {
            event.prevent_default();
            take(event.data_transfer().and_then(|data| data.files()));
        }
    });
    listen("change", |event: web_sys::Event| {
        let input = event.target().and_then(|target| target.dyn_into::<HtmlInputElement>().ok());
        if let Some(picker) = input.filter(|input| input.id() == PICKER_ID) {
            take(picker.files());
            // Otherwise choosing the same file again would not be a change.
            picker.set_value("");
        }
    });
}

/// The hidden input that opens the browser's file dialog. It is added to the page on first use.
fn picker() -> Option<HtmlInputElement> {
    let document = document()?;
    if let Some(picker) = document.get_element_by_id(PICKER_ID) {
        return picker.dyn_into().ok();
    }
    let picker: HtmlInputElement = document.create_element("input").ok()?.dyn_into().ok()?;
    picker.set_id(PICKER_ID);
    picker.set_type("file");
    picker.set_multiple(true);
    picker.set_hidden(true);
    document.body()?.append_child(&picker).ok()?;
    Some(picker)
}

/// Finds out what each file is, and then opens them together.
fn take(list: Option<FileList>) {
    let Some(list) = list else { return };
    let files = (0..list.length()).filter_map(|index| list.get(index));
    let files = browser::open_files(files.map(|file| (file.name(), file.into())));
    wasm_bindgen_futures::spawn_local(async move {
        let mut identified = Vec::new();
        for file in files {
            let content = browser::repeat(|| identify(&file)).await;
            identified.push((file, content));
        }
        in_next_frame(|world| world.commands().run_system_cached_with(open, identified));
    });
}

/// A file that cannot be read counts as a demo, and opening it says why.
fn identify(file: &PartSource) -> Content {
    if Export::is_zip(file) {
        return Content::Zip;
    }
    let Ok(size) = file.size() else { return Content::Demo };
    let mut start = vec![0; size.min(FILE_BYTES_MAX as u64 + 1) as usize];
    file.read_at(0, &mut start).map_or(Content::Demo, |()| Content::of(file.path(), &start))
}

fn open(
    In(files): In<Vec<(PartSource, Content)>>,
    (playback, presence): (Res<Playback>, Res<Presence>),
    (mut session, mut integrity, mut toast): (ResMut<Session>, ResMut<Integrity>, ResMut<Toast>),
    mut commands: Commands,
) {
    let (mut zips, mut demos, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    for (file, content) in files {
        match content {
            _ if presence.is_absent() && !content.is_meant_for_viewer(file.path()) => {}
            Content::Client => commands.run_system_cached_with(Offers::give, file),
            Content::Zip => zips.push(file),
            Content::Demo => demos.push(file),
            Content::Check(check) => checks.push((file, check)),
        }
    }
    // Any file that is nothing else counts as a demo, such as the page of an unpacked export. Those come last.
    let mut matches: Vec<_> = PartSource::group(demos).into_iter().map(|mut parts| parts.remove(0)).collect();
    matches.sort_by_key(|first| !tickreel_files::has_extension(first.path(), "reel"));
    let mut playable = zips.into_iter().map(|zip| (zip, true)).chain(matches.into_iter().map(|first| (first, false)));

    let opened = playable.next();
    let has_demo = opened.is_some() || session.has_demo(&playback);
    let mut notices: Vec<_> =
        checks.into_iter().map(|(file, check)| check.apply(file.path(), has_demo, &mut integrity)).collect();
    let Some((file, is_zip)) = opened else {
        if let Some(notice) = merged(notices) {
            session.tell(notice, &playback, &mut toast);
        }
        return;
    };
    let left_out: Vec<_> = playable.map(|(other, _)| name_of(other.path())).collect();
    if !left_out.is_empty() {
        let why = format!("Only files that are named as parts of {} play with it.", name_of(file.path()));
        notices.insert(0, Notice::problem(format!("Left out: {}", left_out.join(", ")), why));
    }
    if is_zip {
        session.open_export(Ok(file.clone()), file.path().into(), &mut commands);
    } else {
        session.open_source(file, &mut commands);
    }
    if let Some(notice) = merged(notices) {
        toast.show(format!("{}. {}", notice.heading, notice.sentence));
    }
}

/// One notice for several. Problems come first, so that none is cut off behind good news.
fn merged(mut notices: Vec<Notice>) -> Option<Notice> {
    notices.sort_by_key(|notice| notice.has_next_step);
    notices.into_iter().reduce(|all, next| Notice {
        sentence: format!("{} {}. {}", all.sentence, next.heading, next.sentence),
        has_next_step: next.has_next_step,
        ..all
    })
}
