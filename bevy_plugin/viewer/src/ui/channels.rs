//! The toggles for channels and for kinds of mark, which are also the legend of their colours.

use bevy::prelude::*;
use bevy_tickreel::{player::ChannelFilter, prelude::*};

use super::{
    pointer::Clicked,
    theme::{self, ViewerFonts},
    tooltip::Hint,
    widgets::{Look, Scrolls, button_node, dot, filler, row, set_shown, small_button},
};
use crate::{schedule::Show, survey::Survey, text::shorten};

/// A toggle for the channel, or the kind of mark, with this index in the survey.
#[derive(Component, Clone, Copy, PartialEq)]
enum Chip {
    Channel(usize),
    Kind(usize),
}

#[derive(Component, PartialEq)]
#[require(Listed)]
enum List {
    Channels,
    Kinds,
}

/// The labels of the chips that a list holds.
#[derive(Component, Default)]
struct Listed(Vec<String>);

#[derive(Component)]
struct KindsHeading;

pub(super) fn plugin(app: &mut App) {
    app.add_observer(toggle)
        .add_systems(Update, (list.run_if(resource_changed::<Survey>), restyle_chips).chain().in_set(Show::Update));
}

pub(super) fn heading(fonts: &ViewerFonts, words: &str) -> impl Bundle + use<> {
    (filler(), theme::line(&fonts.bold, 11.0, theme::DIM, words))
}

pub(super) fn bundle(fonts: &ViewerFonts) -> impl Bundle + use<> {
    let choose = |name, words, filter: ChannelFilter| {
        let on_click =
            move |_: On<Clicked>, mut commands: Commands| commands.queue(PlaybackCommand::SetChannels(filter.clone()));
        small_button(name, theme::line(&fonts.regular, 12.0, theme::ACCENT, words), on_click)
    };
    let line = Node { height: px(24), flex_shrink: 0.0, ..row(0.0) };
    let chips = Node { flex_wrap: FlexWrap::Wrap, row_gap: px(5), flex_shrink: 0.0, ..row(5.0) };
    let section = Node {
        flex_direction: FlexDirection::Column,
        flex_shrink: 0.0,
        max_height: percent(40),
        row_gap: px(3),
        padding: UiRect::axes(px(12), px(6)).with_bottom(px(12)),
        border: UiRect::bottom(px(1)),
        overflow: Overflow::scroll_y(),
        ..default()
    };
    let none = ChannelFilter::only([""; 0]);
    (
        (Scrolls, section, BorderColor::all(theme::LINE)),
        children![
            (
                line.clone(),
                children![
                    heading(fonts, "CHANNELS"),
                    choose("all channels", "All", ChannelFilter::all()),
                    choose("no channels", "None", none)
                ]
            ),
            (List::Channels, chips.clone()),
            (KindsHeading, Node { margin: UiRect::top(px(3)), ..line }, children![heading(fonts, "MARKS")]),
            (List::Kinds, chips),
        ],
    )
}

/// A size in decimal units, such as `1.2 MB`.
pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..999_950 => format!("{:.1} kB", bytes as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// Spawns the chips when the names change, and otherwise keeps them, so that a click during the survey is not lost.
fn list(
    survey: Res<Survey>,
    fonts: Res<ViewerFonts>,
    mut lists: Query<(Entity, &List, &mut Listed)>,
    mut kinds_heading: Single<&mut Node, With<KindsHeading>>,
    mut commands: Commands,
) {
    set_shown(&mut kinds_heading, !survey.kinds.is_empty());
    let colours = theme::mark_kinds(survey.kinds.iter().map(|kind| &*kind.name));
    let channels = survey.tally.channels.iter().enumerate().map(|(number, channel)| {
        let audience = if channel.audience.is_public() {
            String::new()
        } else {
            format!(" · {}", shorten(channel.audience.label(), 12))
        };
        (
            Chip::Channel(number),
            format!("channel {}", channel.name),
            shorten(&channel.name, 22) + &audience,
            theme::channel(number),
        )
    });
    let kinds = survey.kinds.iter().zip(colours).enumerate().map(|(number, (kind, colour))| {
        (
            Chip::Kind(number),
            format!("kind {}", kind.name),
            format!("{} {}", shorten(&kind.name, 22), kind.count),
            colour,
        )
    });
    let mut all = [channels.collect::<Vec<_>>(), kinds.collect()];
    for (entity, list, mut listed) in &mut lists {
        let which = usize::from(*list == List::Kinds);
        let more = survey.tally.more_channels && *list == List::Channels;
        let mut labels: Vec<String> = all[which].iter().map(|(_, _, label, _)| label.clone()).collect();
        if more {
            // Stands for the "and more" note, so that its appearance counts as a change.
            labels.push(String::new());
        }
        if listed.0 == labels {
            continue;
        }
        listed.0 = labels;
        commands.entity(entity).despawn_children().with_children(|list| {
            for (chip, name, label, colour) in all[which].drain(..) {
                let node = Node {
                    height: px(24),
                    border_radius: BorderRadius::MAX,
                    border: UiRect::all(px(1)),
                    ..button_node()
                };
                let hint =
                    if which == 0 { "Play this channel, or leave it out" } else { "Show these marks, or hide them" };
                let content = children![dot(colour), theme::line(&fonts.regular, 12.0, theme::TEXT, &label)];
                list.spawn((
                    chip,
                    Name::new(name),
                    Look::RAISED,
                    Hint(hint.into()),
                    node,
                    BorderColor::all(theme::LINE),
                    content,
                ));
            }
            if more {
                list.spawn(theme::line(&fonts.regular, 12.0, theme::DIM, "and more"));
            }
        });
    }
}

fn toggle(
    click: On<Clicked>,
    chips: Query<&Chip>,
    playback: Res<Playback>,
    mut survey: ResMut<Survey>,
    mut commands: Commands,
) {
    match (chips.get(click.entity), playback.player()) {
        (Ok(Chip::Channel(number)), Some(player)) => {
            let Some(channel) = survey.tally.channels.get(*number) else { return };
            let mut filter = player.channels().clone();
            filter.set(&channel.name, !filter.allows(&channel.name));
            commands.queue(PlaybackCommand::SetChannels(filter));
        }
        (Ok(Chip::Kind(number)), _) => {
            if let Some(kind) = survey.kinds.get_mut(*number) {
                kind.shown = !kind.shown;
            }
        }
        _ => {}
    }
}

fn restyle_chips(
    playback: Res<Playback>,
    survey: Res<Survey>,
    mut chips: Query<(&Chip, &mut Look, &Children)>,
    mut parts: Query<(&mut BackgroundColor, Option<&mut TextColor>), Without<Chip>>,
) {
    let Some(player) = playback.player() else { return };
    for (chip, mut look, children) in &mut chips {
        let on = match *chip {
            Chip::Channel(number) => {
                survey.tally.channels.get(number).is_some_and(|channel| player.channels().allows(&channel.name))
            }
            Chip::Kind(number) => survey.kinds.get(number).is_some_and(|kind| kind.shown),
        };
        if look.set_if_neq(if on { Look::RAISED } else { Look::FLAT }) {
            let mut parts = parts.iter_many_mut(children);
            while let Some(part) = parts.fetch_next() {
                match part {
                    (_, Some(mut text)) => text.0 = if on { theme::TEXT } else { theme::FAINT },
                    (mut dot, None) => dot.0.set_alpha(if on { 1.0 } else { 0.08 }),
                }
            }
        }
    }
}
