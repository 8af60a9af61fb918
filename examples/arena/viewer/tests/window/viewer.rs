//! Simulates the user's input. Each method returns once its input has had its effect.

use std::{
    cell::Cell,
    path::Path,
    process,
    sync::mpsc,
    time::{Duration, Instant},
};

use bevy::{
    prelude::*,
    render::view::screenshot::{Screenshot, ScreenshotCaptured},
    time::TimeUpdateStrategy,
    window::FileDragAndDrop,
};
use bevy_tickreel::prelude::*;
use bevy_tickreel_viewer::{OverviewPlugin, ViewerArgs, ViewerKeys, ViewerOption, ViewerPlugin, ViewerState};

use crate::{
    demos::Folder,
    probe::{Due, Heard, ORIGIN, PATIENCE, Probe, Seen, TITLE},
};

/// Wide enough for the panel, and no more, since the processor draws every pixel.
pub const SIZE: UVec2 = UVec2::new(960, 600);

pub fn args(flags: impl IntoIterator<Item = String>, options: &[ViewerOption]) -> ViewerArgs {
    let own = ["viewer".into(), format!("--size={}x{}", SIZE.x, SIZE.y)];
    ViewerArgs::parse(own.into_iter().chain(flags), options).unwrap()
}

/// Makes the app what `tickreel-view` is.
pub fn add_overview(app: &mut App, flags: impl IntoIterator<Item = String>) {
    app.add_plugins((ViewerPlugin::new(args(flags, &[])), OverviewPlugin));
}

pub struct Viewer {
    probe: Probe,
    pub folder: Folder,
    window: String,
    fences: Cell<usize>,
}

/// Runs a program on the app's display, and gives its output.
pub fn output_of(program: &str, args: &str) -> String {
    let output = process::Command::new(program).args(args.split_whitespace()).output();
    let output = output.unwrap_or_else(|error| panic!("these tests need {program}: {error}"));
    assert!(output.status.success(), "{program} {args}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The `xdotool` command that puts the pointer on this point of the window.
pub fn move_to(point: Vec2) -> String {
    let IVec2 { x, y } = ORIGIN + point.round().as_ivec2();
    format!("mousemove {x} {y}")
}

impl Viewer {
    pub fn new(probe: Probe, folder: Folder) -> Self {
        probe.ask(|_| ());
        let window = output_of("xdotool", &format!("search --sync --onlyvisible --name {}", TITLE.replace(' ', ".")));
        // There is no window manager to give the window the focus.
        output_of("xdotool", &format!("windowfocus --sync {window}"));
        let viewer = Self { probe, folder, window, fences: Cell::new(0) };
        viewer.hover(Vec2::splat(-20.0));
        viewer
    }

    /// Undoes what a check may have left behind, even one that failed.
    pub fn reset(&self) {
        self.ask(|world| {
            PlaybackCommand::Close.apply(world);
            world.insert_resource(ViewerState::default());
            world.insert_resource(ViewerKeys::default());
            world.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
            world.resource_mut::<Playback>().set_frame_budget(Duration::MAX);
        });
        self.input(&format!("mouseup 1 {}", move_to(Vec2::splat(-20.0))));
    }

    pub fn ask<T: Send + 'static>(&self, errand: impl FnOnce(&mut World) -> T + Send + 'static) -> T {
        self.probe.ask(errand)
    }

    /// What the app shows in the next frame.
    pub fn look(&self) -> Seen {
        self.ask(Seen::take)
    }

    #[track_caller]
    pub fn until(&self, what: &str, condition: impl Fn(&Seen) -> bool) -> Seen {
        let start = Instant::now();
        loop {
            let seen = self.look();
            if condition(&seen) {
                return seen;
            }
            assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}: {:?}", seen.text("viewer"));
        }
    }

    #[track_caller]
    pub fn until_text(&self, name: &str, part: &str) -> Seen {
        self.until(&format!("{name:?} says {part:?}"), |seen| seen.text(name).contains(part))
    }

    #[track_caller]
    fn settled(&self) -> Seen {
        self.until("playback has caught up", |seen| !seen.busy)
    }

    /// Runs `xdotool` commands, and waits for the app to get their events but not for a seek that they start.
    #[track_caller]
    pub fn send(&self, commands: &str) -> Seen {
        output_of("xdotool", &format!("{commands} key --delay 0 Super_L"));
        self.fences.set(self.fences.get() + 1);
        self.until("the input has arrived", |seen| seen.fences == self.fences.get())
    }

    #[track_caller]
    pub fn input(&self, commands: &str) -> Seen {
        self.send(commands);
        self.settled()
    }

    /// Presses keys, given by their X names, as fast as they can be sent.
    #[track_caller]
    pub fn keys(&self, names: &str) -> Seen {
        self.input(&format!("key --delay 0 {names}"))
    }

    #[track_caller]
    pub fn go_to(&self, tick: u64) -> Seen {
        let seen = self.keys(&format!("g {} Return", spell(&tick.to_string())));
        assert_eq!(seen.tick(), tick);
        seen
    }

    #[track_caller]
    pub fn hover(&self, point: Vec2) -> Seen {
        self.input(&move_to(point))
    }

    #[track_caller]
    pub fn click_at(&self, point: Vec2) -> Seen {
        self.input(&format!("{} click --delay 0 1", move_to(point)))
    }

    #[track_caller]
    pub fn click(&self, name: &str) -> Seen {
        self.click_at(self.until(&format!("{name:?} shows"), |seen| seen.shows(name)).rect(name).center())
    }

    #[track_caller]
    pub fn resize_window(&self, size: UVec2) -> Seen {
        self.input(&format!("windowsize {} {} {}", self.window, size.x, size.y))
    }

    #[track_caller]
    pub fn resize(&self, size: UVec2) -> Seen {
        self.resize_window(size);
        self.until("the controls have the new size", |seen| seen.rect("viewer").size() == size.as_vec2());
        self.settled()
    }

    /// Lets so much real time pass, in one frame.
    pub fn pass(&self, millis: u64) -> Seen {
        self.ask(move |world| world.insert_resource(Due(Duration::from_millis(millis))));
        self.settled()
    }

    /// `xdotool` cannot be the source of a drag between windows, so this starts at Bevy's message.
    pub fn drop_file(&self, path: &Path) -> Seen {
        let path_buf = path.to_owned();
        self.ask(|world| world.write_message(FileDragAndDrop::DroppedFile { window: Entity::PLACEHOLDER, path_buf }));
        self.settled()
    }

    /// Opens a demo, and pauses on its first tick.
    #[track_caller]
    pub fn open(&self, path: &Path) -> Seen {
        assert!(self.drop_file(path).is_playing(), "{path:?} does not play");
        self.ask(|world| PlaybackCommand::Pause.apply(world));
        self.settled()
    }

    /// Opens [`Folder::plain`], and waits for the background work that would move the panel's parts.
    #[track_caller]
    pub fn open_plain(&self) -> Seen {
        self.open(&self.folder.plain().path);
        self.until("the demo has been surveyed", |seen| seen.shows("channel events") && seen.shows("log row"))
    }

    /// The seeks that have arrived since the last call.
    pub fn seeks(&self) -> Vec<u64> {
        self.ask(|world| std::mem::take(&mut world.resource_mut::<Heard>().seeks))
    }

    /// The pixels of a part of the window.
    pub fn picture(&self, part: Rect) -> Vec<[u8; 3]> {
        let (sender, taken) = mpsc::channel();
        let keep = move |shot: On<ScreenshotCaptured>| drop(sender.send(shot.image.clone()));
        self.ask(|world| world.spawn(Screenshot::primary_window()).observe(keep).id());
        let picture = taken.recv_timeout(PATIENCE).unwrap().try_into_dynamic().unwrap();
        let part = part.as_urect();
        picture.crop_imm(part.min.x, part.min.y, part.width(), part.height()).to_rgb8().pixels().map(|p| p.0).collect()
    }
}

/// The X names of the keys that type `text`.
pub fn spell(text: &str) -> String {
    let name = |c| match c {
        ' ' => "space".into(),
        ':' => "colon".into(),
        '.' => "period".into(),
        c => String::from(c),
    };
    text.chars().map(name).collect::<Vec<_>>().join(" ")
}
