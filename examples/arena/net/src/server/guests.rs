//! Clients as players: they join, steer, hear their team and go.

use arena::{Angle, Controls, Member, Player, Said, admit, dismiss};
use bevy::prelude::*;
use bevy_replicon::prelude::*;

use crate::protocol::{Hello, Steer, TeamChat, Welcome, Wish};

/// In one tick. Well under what the detector takes for a snap, however the packets bunch up.
const TURN_MAX: i32 = Angle::steps_in(20);

/// On a client that has asked to play. The recorder's virtual clients never ask.
#[derive(Component)]
pub struct Guest {
    name: String,
    /// `None` until the next tick.
    pub player: Option<Entity>,
    wish: Wish,
}

pub fn plugin(app: &mut App) {
    app.add_systems(PreUpdate, (greet, listen).chain().after(ServerSystems::Receive))
        // Within a tick, so that a keyframe never has a player whose joining comes after it.
        .add_systems(FixedPreUpdate, (seat, steer).chain())
        .add_systems(FixedPostUpdate, (pass_team_chat, show_out))
        .add_observer(|gone: On<Remove, Guest>, guests: Query<&Guest>, mut commands: Commands| {
            if let Ok(Guest { player: Some(player), .. }) = guests.get(gone.entity) {
                commands.entity(*player).queue_silenced(dismiss);
            }
        });
}

fn greet(mut commands: Commands, mut hellos: MessageReader<FromClient<Hello>>) {
    for FromClient { client_id, message: Hello(name) } in hellos.read() {
        if let Some(client) = client_id.entity() {
            commands.entity(client).try_insert_if_new(Guest { name: name.clone(), player: None, wish: default() });
        }
    }
}

fn listen(mut steers: MessageReader<FromClient<Steer>>, mut guests: Query<&mut Guest>) {
    for FromClient { client_id, message: Steer(wish) } in steers.read() {
        if let Some(mut guest) = client_id.entity().and_then(|client| guests.get_mut(client).ok()) {
            guest.wish = *wish;
        }
    }
}

fn seat(mut commands: Commands, guests: Query<(Entity, &Guest), With<AuthorizedClient>>) {
    for (client, guest) in guests.iter().filter(|(_, guest)| guest.player.is_none()) {
        let name = guest.name.clone();
        commands.queue(move |world: &mut World| -> Result {
            let player = admit(world, &name);
            world.get_mut::<Guest>(client).ok_or("the guest has gone")?.player = Some(player);
            let member = world.get::<Member>(player).ok_or("the player has gone")?;
            info!("{} ({}) has joined", member.name, member.account);
            let message = Welcome(member.id);
            world.write_message(ToClients { targets: SendTargets::Single(client.into()), message });
            Ok(())
        });
    }
}

fn steer(guests: Query<&Guest>, mut players: Query<(&Player, &mut Controls)>) {
    for Guest { player, wish, .. } in &guests {
        if let Some((player, mut controls)) = player.and_then(|player| players.get_mut(player).ok()) {
            let aim = player.pose.aim.turned(player.pose.aim.turn_to(wish.aim).clamp(-TURN_MAX, TURN_MAX));
            *controls = Controls { walk: Vec2::from(wish.walk.map(f32::from)), aim, fire: wish.fire };
        }
    }
}

fn pass_team_chat(
    mut said: MessageReader<Said>,
    guests: Query<(Entity, &Guest)>,
    members: Query<&Member>,
    mut chat: MessageWriter<ToClients<TeamChat>>,
) {
    for said in said.read() {
        let Said::ToTeam(line) = said else { continue };
        for (client, guest) in &guests {
            if guest.player.is_some_and(|player| members.get(player).is_ok_and(|member| member.team == line.team)) {
                chat.write(ToClients { targets: SendTargets::Single(client.into()), message: TeamChat(line.clone()) });
            }
        }
    }
}

/// Disconnects those who have been kicked or banned.
fn show_out(guests: Query<(Entity, &Guest)>, members: Query<&Member>, mut commands: Commands) {
    for (client, guest) in &guests {
        if guest.player.is_some_and(|player| !members.contains(player)) {
            commands.entity(client).despawn();
        }
    }
}
