//! The `world` channel's bytes.
//!
//! ```text
//! keyframe part = walls, then the changes from an empty field
//! record        = the changes since the tick before
//! changes       = four lists: players gone, players changed or new, shots gone, shots new
//! ```
//!
//! Every number is a varint, a list starts with its length, and ids count from the one before. A shot is written once:
//! it flies straight, so the replay moves it by itself.

use std::collections::BTreeMap;

use bevy::math::{IRect, IVec2};

use crate::{Field, HEALTH_MAX, Player, PlayerId, Pose, Projectile, ProjectileId, Team};

// What a changed player's entry holds.
const MOVED: u32 = 1;
const TURNED: u32 = 1 << 1;
const HEALTH: u32 = 1 << 2;
const SCORED: u32 = 1 << 3;
const NEW: u32 = 1 << 4;

// A demo may come from anyone. These are far above what a server makes, and bound what a replay holds.
pub(crate) const PLAYERS_MAX: usize = 256;
const PROJECTILES_MAX: usize = 2048;
const WALLS_MAX: usize = 1024;
const COORDINATE_MAX: u32 = 1 << 20;

type Decoded<T> = Result<T, &'static str>;

/// Appends all of `field`.
pub(crate) fn write_keyframe(out: &mut Vec<u8>, field: &Field) {
    put(out, field.walls.len() as u32);
    for wall in &field.walls {
        put_vector(out, wall.min);
        put_vector(out, wall.max);
    }
    write_players(out, &BTreeMap::new(), &field.players);
    write_projectiles(out, &BTreeMap::new(), &field.projectiles, |shot| shot.position);
}

/// Appends what one tick changed.
pub(crate) fn write_delta(out: &mut Vec<u8>, before: &Field, after: &Field) {
    write_players(out, &before.players, &after.players);
    // Where it was fired from, since the replay flies every shot after a tick's records.
    write_projectiles(out, &before.projectiles, &after.projectiles, |shot| shot.position - shot.velocity);
}

/// Replaces `field` with a keyframe part.
pub(crate) fn read_keyframe(mut bytes: &[u8], field: &mut Field) -> Decoded<()> {
    *field = Field::default();
    for _ in 0..take(&mut bytes)? {
        require(field.walls.len() < WALLS_MAX, "too many walls")?;
        field.walls.push(IRect::from_corners(take_vector(&mut bytes)?, take_vector(&mut bytes)?));
    }
    read_delta(bytes, field)
}

/// Applies a record to `field`. After an error it holds the changes up to there.
pub(crate) fn read_delta(mut bytes: &[u8], field: &mut Field) -> Decoded<()> {
    let Field { players, projectiles, .. } = field;
    take_list(&mut bytes, |_, id| require(players.remove(&PlayerId(id)).is_some(), "an unknown player is removed"))?;
    take_list(&mut bytes, |bytes, id| read_player(bytes, PlayerId(id), players))?;
    take_list(&mut bytes, |_, id| {
        require(projectiles.remove(&ProjectileId(id)).is_some(), "an unknown shot is removed")
    })?;
    take_list(&mut bytes, |bytes, id| {
        require(projectiles.len() < PROJECTILES_MAX, "too many shots")?;
        let (owner, team) = (PlayerId(take(bytes)?), take_team(bytes)?);
        let shot = Projectile { owner, team, position: take_vector(bytes)?, velocity: take_vector(bytes)? };
        require(projectiles.insert(ProjectileId(id), shot).is_none(), "a shot is fired twice")
    })?;
    require(bytes.is_empty(), "bytes are left over")
}

/// Whether a position is small enough to add another to and to draw.
pub(crate) fn is_in_range(vector: IVec2) -> bool {
    vector.x.unsigned_abs().max(vector.y.unsigned_abs()) <= COORDINATE_MAX
}

/// Drops what a record could not hold.
pub(crate) fn keep_within_limits(Field { walls, players, projectiles }: &mut Field) {
    walls.retain(|wall| is_in_range(wall.min) && is_in_range(wall.max));
    walls.truncate(WALLS_MAX);
    let is_sound = |player: &Player| is_in_range(player.pose.position) && player.health <= HEALTH_MAX;
    *players = std::mem::take(players).into_iter().filter(|(_, it)| is_sound(it)).take(PLAYERS_MAX).collect();
    let is_sound = |shot: &Projectile| is_in_range(shot.position) && is_in_range(shot.velocity);
    *projectiles =
        std::mem::take(projectiles).into_iter().filter(|(_, it)| is_sound(it)).take(PROJECTILES_MAX).collect();
}

/// What a new player's entry counts from.
fn blank(team: Team) -> Player {
    Player { team, pose: Pose::default(), health: 0, kills: 0, deaths: 0 }
}

fn write_players(out: &mut Vec<u8>, before: &BTreeMap<PlayerId, Player>, after: &BTreeMap<PlayerId, Player>) {
    put_list(out, before.keys().filter(|id| !after.contains_key(id)).map(|id| (id.0, ())), |_, ()| {});
    let pairs = after.iter().map(|(id, now)| (id.0, (before.get(id), now)));
    put_list(out, pairs.filter(|(_, (was, now))| *was != Some(now)), |out, (known, now)| {
        let was = known.copied().unwrap_or(blank(now.team));
        let flag = |flag, set: bool| if set { flag } else { 0 };
        let flags = flag(NEW, known.is_none())
            | flag(MOVED, now.pose.position != was.pose.position)
            | flag(TURNED, now.pose.aim != was.pose.aim)
            | flag(HEALTH, now.health != was.health)
            | flag(SCORED, (now.kills, now.deaths) != (was.kills, was.deaths));
        put(out, flags);
        if flags & NEW != 0 {
            put(out, now.team.index() as u32);
        }
        if flags & MOVED != 0 {
            put_vector(out, now.pose.position - was.pose.position);
        }
        if flags & TURNED != 0 {
            put_signed(out, was.pose.aim.turn_to(now.pose.aim));
        }
        if flags & HEALTH != 0 {
            put_signed(out, i32::from(now.health) - i32::from(was.health));
        }
        if flags & SCORED != 0 {
            put(out, now.kills - was.kills);
            put(out, now.deaths - was.deaths);
        }
    });
}

fn read_player(bytes: &mut &[u8], id: PlayerId, players: &mut BTreeMap<PlayerId, Player>) -> Decoded<()> {
    let flags = take(bytes)?;
    require(flags < NEW << 1, "a player has unknown flags")?;
    if flags & NEW != 0 {
        require(players.len() < PLAYERS_MAX, "too many players")?;
        require(players.insert(id, blank(take_team(bytes)?)).is_none(), "a player is added twice")?;
    }
    let player = players.get_mut(&id).ok_or("an unknown player changes")?;
    if flags & MOVED != 0 {
        let position = player.pose.position + take_vector(bytes)?;
        require(is_in_range(position), "a player is out of range")?;
        player.pose.position = position;
    }
    if flags & TURNED != 0 {
        player.pose.aim = player.pose.aim.turned(take_signed(bytes)?);
    }
    if flags & HEALTH != 0 {
        let health = u8::try_from(take_signed(bytes)?.saturating_add(player.health.into())).ok();
        player.health = health.filter(|health| *health <= HEALTH_MAX).ok_or("a player's health is out of range")?;
    }
    if flags & SCORED != 0 {
        player.kills = player.kills.saturating_add(take(bytes)?);
        player.deaths = player.deaths.saturating_add(take(bytes)?);
    }
    Ok(())
}

fn write_projectiles(
    out: &mut Vec<u8>,
    before: &BTreeMap<ProjectileId, Projectile>,
    after: &BTreeMap<ProjectileId, Projectile>,
    position: fn(&Projectile) -> IVec2,
) {
    put_list(out, before.keys().filter(|id| !after.contains_key(id)).map(|id| (id.0, ())), |_, ()| {});
    let new = after.iter().filter(|(id, _)| !before.contains_key(id));
    put_list(out, new.map(|(id, shot)| (id.0, shot)), |out, shot| {
        put(out, shot.owner.0);
        put(out, shot.team.index() as u32);
        put_vector(out, position(shot));
        put_vector(out, shot.velocity);
    });
}

/// The ids must rise.
fn put_list<T>(out: &mut Vec<u8>, items: impl Iterator<Item = (u32, T)> + Clone, put_item: impl Fn(&mut Vec<u8>, T)) {
    put(out, items.clone().count() as u32);
    let mut last = 0;
    for (id, item) in items {
        put(out, id - last);
        put_item(out, item);
        last = id;
    }
}

fn take_list(bytes: &mut &[u8], mut take_item: impl FnMut(&mut &[u8], u32) -> Decoded<()>) -> Decoded<()> {
    let mut id = 0_u32;
    for _ in 0..take(bytes)? {
        id = id.checked_add(take(bytes)?).ok_or("an id is too large")?;
        take_item(bytes, id)?;
    }
    Ok(())
}

fn put(out: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

fn take(bytes: &mut &[u8]) -> Decoded<u32> {
    let mut value = 0_u64;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.split_off_first().ok_or("it ends early")?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return u32::try_from(value).map_err(|_| "a number is too large");
        }
    }
    Err("a number is too long")
}

/// The sign goes in the lowest bit, so that a small step either way is one byte.
fn put_signed(out: &mut Vec<u8>, value: i32) {
    put(out, ((value << 1) ^ (value >> 31)) as u32);
}

fn take_signed(bytes: &mut &[u8]) -> Decoded<i32> {
    take(bytes).map(|value| (value >> 1) as i32 ^ -((value & 1) as i32))
}

fn put_vector(out: &mut Vec<u8>, vector: IVec2) {
    put_signed(out, vector.x);
    put_signed(out, vector.y);
}

fn take_vector(bytes: &mut &[u8]) -> Decoded<IVec2> {
    let vector = IVec2::new(take_signed(bytes)?, take_signed(bytes)?);
    require(is_in_range(vector), "a coordinate is out of range").map(|()| vector)
}

fn take_team(bytes: &mut &[u8]) -> Decoded<Team> {
    [Team::Red, Team::Blue].get(take(bytes)? as usize).copied().ok_or("a team is unknown")
}

fn require(holds: bool, otherwise: &'static str) -> Decoded<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}
