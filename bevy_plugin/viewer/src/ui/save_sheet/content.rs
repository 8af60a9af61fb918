//! What the sheet for saving says and offers.

use std::ops::RangeInclusive;

use bevy::{ecs::system::SystemParam, prelude::*, window::PrimaryWindow};
use bevy_tickreel::{
    Playback,
    player::{Audience, DemoPlayer, Timecode},
};
use tickreel_review::words;

use crate::{
    action::ViewerAction,
    capture::plan::Plan,
    keep::{
        canvas::Canvas,
        ffmpeg::video_size,
        private::Private,
        saving::{FRAME_RATES, Outcome, Saving},
    },
    keys::ViewerKeys,
    session::Session,
    state::{Sheet, ViewerState},
    text::{sentence, shorten},
};

const TEXT_CHARS_MAX: usize = 600;
const AUDIENCE_CHARS_MAX: usize = 20;

#[derive(PartialEq)]
pub enum Block {
    Title,
    Heading(&'static str),
    Text(Tone, String),
    /// Each button with its label, and whether it is chosen or the main one.
    Buttons(Vec<(Choice, String, bool)>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Good,
    Caution,
    Bad,
}

/// What a click on a button does.
#[derive(Component, Clone, PartialEq)]
pub enum Choice {
    Act(ViewerAction),
    /// Leaves an audience in the clip, or takes it out again.
    Keep(Audience),
    FrameRate(u32),
    CopyPath(String),
}

#[derive(SystemParam)]
pub struct Sources<'w, 's> {
    saving: Res<'w, Saving>,
    state: Res<'w, ViewerState>,
    playback: Res<'w, Playback>,
    session: Res<'w, Session>,
    keys: Res<'w, ViewerKeys>,
    canvas: Option<Res<'w, Canvas>>,
    window: Single<'w, 's, &'static Window, With<PrimaryWindow>>,
}

/// `words` may hold raw text.
fn text(tone: Tone, words: &str) -> Block {
    Block::Text(tone, shorten(words, TEXT_CHARS_MAX))
}

impl Sources<'_, '_> {
    pub fn is_open(&self) -> bool {
        self.state.sheet == Some(Sheet::Save) && self.canvas.is_none()
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = vec![Block::Title];
        if let Some(task) = &self.saving.task {
            let doing = if task.is_stopping() { "Stopping" } else { "Writing" };
            blocks.push(text(Tone::Plain, &format!("{doing} the {}…", task.kind.noun())));
            blocks.push(Block::Buttons(vec![(Choice::Act(ViewerAction::CancelSave), "Cancel".into(), false)]));
            return blocks;
        }
        blocks.extend(self.saving.outcome.iter().flat_map(outcome));
        match self.state.loop_ticks().zip(self.playback.player()) {
            Some((ticks, player)) => {
                blocks.extend(self.clip(&ticks, player));
                blocks.extend(self.video(ticks, player));
            }
            None => {
                let start = self.keys.with_keys("set a loop's start", ViewerAction::LoopStart);
                let end = self.keys.with_keys("its end", ViewerAction::LoopEnd);
                blocks.push(text(Tone::Plain, &format!("First {start} and {end}, or use the Loop button.")));
            }
        }
        blocks
    }

    fn private(&self) -> Option<&Private> {
        self.saving.private.as_ref()?.1.answer.as_ref()
    }

    fn clip(&self, ticks: &RangeInclusive<u64>, player: &DemoPlayer) -> Vec<Block> {
        let [from, to] = [ticks.start(), ticks.end()].map(|tick| Timecode::new(player.demo().time_of(*tick)));
        let mut about = format!(
            "A demo of {from:.2} to {to:.2} that still verifies. For that it also holds the time since the keyframe \
             before, and up to 15 seconds after."
        );
        if self.session.is_remote {
            about += " Saving it downloads the whole file.";
        }
        let kept = &self.saving.kept;
        if kept.is_empty() {
            about += " It holds only what is public.";
        }
        let mut blocks = vec![Block::Heading("Clip"), text(Tone::Plain, &about)];
        if self.private().is_none() {
            blocks.push(text(Tone::Plain, "Looking for channels that are not public…"));
        }
        if let Some(private) = self.private().filter(|private| !private.0.is_empty()) {
            let choices = private.0.iter().map(|(audience, content)| {
                let (is_kept, name) = (kept.contains(audience), shorten(audience.label(), AUDIENCE_CHARS_MAX));
                let label = format!("{} Keep {name}: {}", if is_kept { "☑" } else { "☐" }, content.in_words());
                (Choice::Keep(audience.clone()), label, is_kept)
            });
            blocks.push(Block::Buttons(choices.collect()));
            blocks.extend(private.loss(kept).map(|loss| text(Tone::Caution, &loss)));
        }
        if let Some(audiences) = words::audiences(kept) {
            blocks.push(text(Tone::Caution, &format!("Anyone who gets the clip can read what is for {audiences}.")));
        }
        blocks.push(Block::Buttons(vec![(Choice::Act(ViewerAction::SaveClip), "Save clip".into(), true)]));
        blocks
    }

    fn video(&self, ticks: RangeInclusive<u64>, player: &DemoPlayer) -> Vec<Block> {
        let mut blocks = vec![Block::Heading("Video")];
        if let Some(Err(cause)) = self.saving.ffmpeg.as_ref().and_then(|ffmpeg| ffmpeg.answer.as_ref()) {
            blocks.push(text(Tone::Caution, &sentence(cause)));
            return blocks;
        }
        let (plan, size) = (Plan::new(ticks, self.saving.fps, player), video_size(self.window.physical_size()));
        let (length, speed) = (Timecode::new(plan.time_of(plan.count())), plan.speed);
        let about = format!(
            "The game's picture without the controls or sound: {length:.2} at {speed}× speed, in {}×{} like the window.",
            size.x, size.y
        );
        blocks.push(text(Tone::Plain, &about));
        if let Some(exposure) = self.private().and_then(|private| private.exposure(player.channels())) {
            blocks.push(text(Tone::Caution, &format!("{exposure} To be safe, make the video from a saved clip.")));
        }
        let mut buttons = vec![(Choice::Act(ViewerAction::SaveVideo), "Save video".into(), true)];
        buttons.extend(FRAME_RATES.map(|fps| (Choice::FrameRate(fps), format!("{fps} fps"), fps == plan.fps)));
        blocks.push(Block::Buttons(buttons));
        blocks
    }
}

fn outcome(outcome: &Outcome) -> Vec<Block> {
    let saved = match outcome {
        Outcome::Saved(_, saved) => saved,
        Outcome::Cancelled(_) => return vec![text(Tone::Plain, &outcome.headline())],
        Outcome::Failed(..) => return vec![text(Tone::Bad, &outcome.headline())],
    };
    let mut blocks = vec![text(Tone::Good, &outcome.headline()), text(Tone::Plain, &saved.facts.join(" "))];
    blocks.extend(saved.cautions.iter().map(|caution| text(Tone::Caution, caution)));
    blocks.push(Block::Buttons(vec![(
        Choice::CopyPath(saved.path.display().to_string()),
        "Copy the path".into(),
        false,
    )]));
    blocks
}
