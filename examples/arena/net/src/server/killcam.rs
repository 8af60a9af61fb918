//! Sends a player who has been killed the last seconds from the recorder's ring.

use std::thread::{self, JoinHandle};

use arena::{Error, Kill, Member, PlayerId, TICK_HZ, Tick};
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_tickreel::{
    Recording,
    player::{Demo, Edit},
};

use super::guests::Guest;
use crate::protocol::DeathClip;

/// The part of a clip that follows the kill.
const AFTER_TICKS: u64 = TICK_HZ as u64 / 4;
/// Renet drops a client for whom too much is waiting.
const BYTES_MAX: usize = 1 << 20;

/// On a client whose killcam is being made.
#[derive(Component, Debug)]
pub struct KillcamOwed {
    killer: PlayerId,
    ends_at: u64,
    making: Option<JoinHandle<Result<Vec<u8>, Error>>>,
}

pub fn plugin(app: &mut App) {
    app.add_systems(FixedPostUpdate, (note_deaths, make).chain()).add_systems(Update, send);
}

fn note_deaths(
    mut commands: Commands,
    mut kills: MessageReader<Kill>,
    guests: Query<(Entity, &Guest), Without<KillcamOwed>>,
    members: Query<&Member>,
) {
    for kill in kills.read() {
        let is_victim = |player: Entity| members.get(player).is_ok_and(|member| member.name == kill.victim);
        let victim = guests.iter().find(|(_, guest)| guest.player.is_some_and(is_victim));
        if let Some(((client, _), killer)) = victim.zip(members.iter().find(|member| member.name == kill.killer)) {
            commands.entity(client).try_insert(KillcamOwed {
                killer: killer.id,
                ends_at: kill.tick + AFTER_TICKS,
                making: None,
            });
        }
    }
}

fn make(
    mut commands: Commands,
    tick: Res<Tick>,
    mut owed: Query<(Entity, &mut KillcamOwed)>,
    mut recording: ResMut<Recording>,
) {
    for (client, mut owed) in owed.iter_mut().filter(|(_, owed)| owed.ends_at == tick.0) {
        let clip = recording.recorder_mut().and_then(|recorder| recorder.clip_in_memory(DeathClip::LENGTH).ok());
        // The ring has both teams' chat. Taking it out hashes the clip, which is no work for the tick.
        let redact = move |clip| {
            let mut public = Vec::new();
            Edit::new().redact().write(&Demo::from_source(clip)?, &mut public)?;
            Ok(public)
        };
        owed.making = clip.and_then(|clip| thread::Builder::new().spawn(move || redact(clip.wait()?)).ok());
        if owed.making.is_none() {
            commands.entity(client).try_remove::<KillcamOwed>();
        }
    }
}

fn send(
    mut commands: Commands,
    mut owed: Query<(Entity, &mut KillcamOwed)>,
    mut clips: MessageWriter<ToClients<DeathClip>>,
) {
    for (client, mut owed) in &mut owed {
        let Some(made) = owed.making.take_if(|thread| thread.is_finished()) else { continue };
        commands.entity(client).try_remove::<KillcamOwed>();
        match made.join().unwrap_or_else(|_| Err("its thread has panicked".into())) {
            Ok(demo) if demo.len() <= BYTES_MAX => {
                let message = DeathClip { demo, killer: owed.killer };
                clips.write(ToClients { targets: SendTargets::Single(client.into()), message });
            }
            Ok(demo) => warn!("no killcam: it has {} bytes, so keyframes must come more often", demo.len()),
            Err(error) => warn!("no killcam: {error}"),
        }
    }
}
