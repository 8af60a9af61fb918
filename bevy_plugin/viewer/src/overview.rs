//! What the stage shows when there is no game to draw it: the positions from above if the demo has them, the header's
//! facts, and a lane of activity for each channel.

mod from_above;
mod marker;
mod projection;

use bevy::prelude::*;
use bevy_tickreel::{
    DemoGrew, DemoOpened, Playback,
    player::{Demo, SealReason, Timecode},
};

use crate::{
    camera::ViewerCamera,
    own::{Own, OwnScope},
    schedule::Show,
    state::{ViewerStage, ViewerState},
    survey::Survey,
    text::shorten,
    tracks,
    ui::{
        PanelShare,
        channels::size,
        paint::{Strip, strip},
        theme::{self, ViewerFonts},
        timeline::{Follows, Scrubber},
        tooltip::Hint,
        top_bar::start_time,
        widgets::{Scrolls, row, set_shown, set_text},
    },
};

/// The least and the greatest height of a lane. Between them, the lanes share the available height.
const LANE_HEIGHT: (f32, f32) = (38.0, 84.0);
/// The index of the map among the facts. It is not found by name, since a metadata key may be called "Map" too.
const MAP_INDEX: usize = 1;
const PLAYERS_SHOWN: usize = 64;
const METADATA_SHOWN: usize = 12;

/// Fills the stage with the demo's positions seen from above, if it has any, its header and one activity lane for each
/// channel. It also spawns a camera.
///
/// With [`ViewerPlugin`](crate::ViewerPlugin), which must be added first, this is all of `tickreel-view`.
#[derive(Debug, Default)]
pub struct OverviewPlugin;

#[derive(Component)]
struct Page;

#[derive(Component)]
struct Facts;

/// On the text with the map's name, which follows the playhead. Holds the parent node, which is hidden if there is no map.
#[derive(Component)]
struct MapFact(Entity);

#[derive(Component)]
struct Lanes;

/// On the line of totals under a channel's name. Holds the channel's index in the survey.
#[derive(Component)]
struct Totals(usize);

impl Plugin for OverviewPlugin {
    fn build(&self, app: &mut App) {
        let scope = OwnScope::begin(app.world_mut());
        // The view from above has its own panning and zooming, and there is no world to look at.
        if let Some(mut camera) = app.world_mut().get_resource_mut::<ViewerCamera>() {
            camera.set_enabled(false);
        }
        app.insert_resource(ClearColor(theme::BACKGROUND))
            .insert_resource(PanelShare(0.38))
            .add_plugins((tracks::plugin, from_above::plugin))
            .add_systems(Startup, spawn)
            .add_observer(list_facts::<DemoOpened>)
            .add_observer(list_facts::<DemoGrew>)
            .add_systems(Update, (list_lanes, show, show_map).chain().in_set(Show::Update));
        scope.end(app.world_mut());
    }
}

fn spawn(world: &mut World) -> Result {
    let stage = world.query_filtered::<Entity, With<ViewerStage>>().single(world)?;
    // No multisampling: there are no edges to smooth, and it is slow without a graphics card.
    world.spawn((Camera2d, Msaa::Off));
    let column = Node { flex_direction: FlexDirection::Column, flex_shrink: 0.0, ..default() };
    let page = Node {
        width: percent(100),
        padding: UiRect::all(px(16)),
        row_gap: px(16),
        overflow: Overflow::scroll_y(),
        ..column.clone()
    };
    let facts = Node {
        flex_wrap: FlexWrap::Wrap,
        flex_shrink: 0.0,
        column_gap: px(28),
        row_gap: px(10),
        padding: UiRect::axes(px(16), px(14)),
        border_radius: BorderRadius::all(px(8)),
        ..default()
    };
    let content = children![
        from_above::bundle(world.resource()),
        (Facts, facts, BackgroundColor(theme::PANEL)),
        (Lanes, Node { row_gap: px(4), flex_grow: 1.0, ..column })
    ];
    let scope = OwnScope::begin(world);
    world.spawn((Own, Page, Scrolls, page, ChildOf(stage), content));
    scope.end(world);
    Ok(())
}

fn facts(demo: &Demo) -> Vec<(String, String)> {
    let header = demo.header();
    let ending = match demo.seal_reason() {
        _ if demo.is_live() => "Still running",
        Some(SealReason::Clip) => "Sealed as a clip",
        Some(SealReason::SizeCap) => "Sealed at a size or time limit",
        Some(SealReason::Dropped) => "Sealed as the game stopped",
        Some(_) => "Sealed",
        None => "No seal",
    };
    let own = [
        ("Game", shorten(header.game(), 40)),
        ("Map", shorten(header.map(), 40)),
        ("Build", shorten(header.build(), 40)),
        ("Server", shorten(header.server(), 40)),
        ("Started", start_time(demo)),
        ("Length", Timecode::new(demo.duration()).to_string()),
        (
            "Ticks",
            demo.ticks().map_or("None".into(), |ticks| {
                format!("{} to {} at {} Hz", ticks.start(), ticks.end(), header.tick_rate())
            }),
        ),
        ("Ending", ending.into()),
        ("Parts", if demo.parts().len() > 1 { demo.parts().len().to_string() } else { String::new() }),
    ];
    let metadata =
        header.metadata().iter().take(METADATA_SHOWN).map(|(key, value)| (shorten(key, 24), shorten(value, 40)));
    let names: Vec<_> = header.players().iter().take(PLAYERS_SHOWN).map(|player| shorten(player.name(), 24)).collect();
    let more = if header.players().len() > PLAYERS_SHOWN { ", …" } else { "" };
    let players = (format!("Players when the recording began ({})", header.players().len()), names.join(", ") + more);
    own.map(|(name, value)| (name.into(), value)).into_iter().chain(metadata).chain([players]).collect()
}

fn list_facts<E: Event>(
    _: On<E>,
    playback: Res<Playback>,
    fonts: Res<ViewerFonts>,
    list: Single<Entity, With<Facts>>,
    mut commands: Commands,
) {
    let Some(demo) = playback.demo() else { return };
    commands.entity(*list).despawn_children().with_children(|list| {
        for (place, (name, value)) in facts(demo).into_iter().enumerate() {
            if value.is_empty() && place != MAP_INDEX {
                continue;
            }
            let node =
                Node { flex_direction: FlexDirection::Column, max_width: percent(100), row_gap: px(1), ..default() };
            let (name, value) = (
                theme::line(&fonts.regular, 11.0, theme::DIM, &name),
                theme::paragraph(&fonts.regular, 13.0, theme::TEXT, &value),
            );
            let mut fact = list.spawn((node, children![name]));
            let (id, value) = (fact.id(), (Name::new("fact"), value));
            if place == MAP_INDEX {
                fact.with_child((value, MapFact(id)))
            } else {
                fact.with_child(value)
            };
        }
    });
}

fn show_map(
    playback: Res<Playback>,
    survey: Res<Survey>,
    mut facts: Query<(&MapFact, &mut Text)>,
    mut nodes: Query<&mut Node>,
) {
    for (fact, mut text) in &mut facts {
        let map = survey.map(&playback);
        set_text(&mut text, &map);
        if let Ok(mut node) = nodes.get_mut(fact.0) {
            set_shown(&mut node, !map.is_empty());
        }
    }
}

fn list_lanes(
    survey: Res<Survey>,
    state: Res<ViewerState>,
    fonts: Res<ViewerFonts>,
    list: Single<Entity, With<Lanes>>,
    mut images: ResMut<Assets<Image>>,
    mut listed: Local<(Vec<String>, bool, bool)>,
    mut commands: Commands,
) {
    if !survey.is_changed() && listed.2 == state.narrow {
        return;
    }
    let now = (
        survey.tally.channels.iter().map(|channel| channel.name.clone()).collect(),
        survey.kinds.is_empty(),
        state.narrow,
    );
    if *listed == now {
        return;
    }
    *listed = now;
    let marks = (!survey.kinds.is_empty()).then_some((Strip::Marks, "Marks"));
    let channels =
        survey.tally.channels.iter().enumerate().map(|(number, channel)| (Strip::Lane(number), &*channel.name));
    commands.entity(*list).despawn_children().with_children(|list| {
        for (shows, name) in marks.into_iter().chain(channels) {
            let width = px(if state.narrow { 110 } else { 164 });
            let label = Node {
                flex_direction: FlexDirection::Column,
                width,
                flex_shrink: 0.0,
                overflow: Overflow::clip_x(),
                ..default()
            };
            let lane = Node {
                flex_grow: 1.0,
                align_self: AlignSelf::Stretch,
                border_radius: BorderRadius::all(px(4)),
                ..default()
            };
            let picture = strip(shows, Node { top: percent(12), height: percent(76), ..default() }, &mut images);
            let head = Node {
                position_type: PositionType::Absolute,
                width: px(2),
                height: percent(100),
                margin: UiRect::left(px(-1)),
                ..default()
            };
            let head = (Follows::Playhead, head, BackgroundColor(theme::TEXT), Pickable::IGNORE);
            let (height, max_height) = (px(LANE_HEIGHT.0), px(LANE_HEIGHT.1));
            list.spawn(Node { flex_shrink: 0.0, flex_grow: 1.0, height, max_height, ..row(10.0) }).with_children(
                |line| {
                    let mut label = line.spawn((
                        label,
                        Hint(shorten(name, 200)),
                        children![theme::line(&fonts.regular, 13.0, theme::TEXT, &shorten(name, 30))],
                    ));
                    if let Strip::Lane(number) = shows {
                        label.with_child((Totals(number), theme::line(&fonts.regular, 11.0, theme::DIM, "")));
                    }
                    let scrubber = Scrubber { marks_share: if shows == Strip::Marks { 1.0 } else { 0.0 } };
                    line.spawn((
                        Name::new(format!("lane {name}")),
                        scrubber,
                        lane,
                        BackgroundColor(theme::PANEL),
                        children![picture, head],
                    ));
                },
            );
        }
    });
}

fn show(
    playback: Res<Playback>,
    (survey, state): (Res<Survey>, Res<ViewerState>),
    mut page: Single<&mut Node, With<Page>>,
    mut totals: Query<(&Totals, &mut Text)>,
) {
    set_shown(&mut page, playback.demo().is_some());
    for (channel, mut text) in
        totals.iter_mut().filter_map(|(Totals(number), text)| Some((survey.tally.channels.get(*number)?, text)))
    {
        let count = format!("{} record{}", channel.records, if channel.records == 1 { "" } else { "s" });
        set_text(&mut text, &if state.narrow { count } else { format!("{count} · {}", size(channel.bytes)) });
    }
}
