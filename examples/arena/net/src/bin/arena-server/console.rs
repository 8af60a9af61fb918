//! The server's console.

use std::{
    io::{self, BufRead, IsTerminal, Read, Write},
    sync::mpsc::{self, Sender},
    thread,
};

use arena::{Member, Penalty, Player, Punishment};
use bevy::{platform::cell::SyncCell, prelude::*};
use bevy_tickreel::{Recording, player::printable};

const HELP: &str = "\
players             who is playing
ban NAME [REASON]   ban a player, by name or account, and keep the evidence
kick NAME [REASON]  the same for a kick
replay ...          recording; \"replay help\" lists its commands
quit                seal the files and stop";
const LINE_BYTES_MAX: u64 = 4096;

/// A line, and where its reply goes.
type Request = (String, Sender<String>);

/// Runs a line of standard input at the top of each tick, so that each sees what the one before has done.
pub fn attach(app: &mut App) -> io::Result<()> {
    let (sender, requests) = mpsc::channel::<Request>();
    thread::Builder::new().name("console".into()).spawn(move || converse(&sender))?;
    let mut requests = SyncCell::new(requests);
    app.add_systems(FixedPreUpdate, move |world: &mut World| {
        if let Ok((line, reply_to)) = requests.get().try_recv()
            && let Some(reply) = run(world, &line)
        {
            let _ = reply_to.send(reply);
        }
    });
    Ok(())
}

/// Both reads and prints, so that the tick waits for neither.
fn converse(requests: &Sender<Request>) {
    let ask = |line: String| {
        let (reply_to, reply) = mpsc::channel();
        requests.send((line, reply_to)).ok().and_then(|()| reply.recv().ok())
    };
    while let Some(line) = read_line() {
        let reply = match line {
            Ok(line) if line.trim().is_empty() => continue,
            Ok(line) => ask(line),
            Err(complaint) => Some(complaint),
        };
        let Some(reply) = reply else { return };
        let _ = writeln!(io::stdout(), "{reply}");
    }
    // A service manager gives a server no input at all, and that is no reason to stop.
    if io::stdin().is_terminal() {
        ask("quit".into());
    }
}

fn read_line() -> Option<Result<String, String>> {
    let (mut input, mut line) = (io::stdin().lock(), Vec::new());
    let len = (&mut input).take(LINE_BYTES_MAX + 1).read_until(b'\n', &mut line).ok().filter(|len| *len > 0)?;
    if len as u64 > LINE_BYTES_MAX && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
        return Some(Err(format!("a line may have {LINE_BYTES_MAX} bytes at most")));
    }
    Some(Ok(String::from_utf8_lossy(&line).into_owned()))
}

/// The reply; `None` if the server is stopping.
fn run(world: &mut World, line: &str) -> Option<String> {
    if let Some(reply) = world.resource_mut::<Recording>().host_mut().console(line) {
        return Some(reply);
    }
    let (command, rest) = word(line);
    let lines = match &*command.to_ascii_lowercase() {
        "players" => players(world),
        "ban" => vec![punish(world, Penalty::Ban, rest)],
        "kick" => vec![punish(world, Penalty::Kick, rest)],
        "help" => HELP.lines().map(Into::into).collect(),
        "quit" => {
            world.write_message(AppExit::Success);
            return None;
        }
        _ => vec![format!("there is no command \"{command}\"; try help")],
    };
    Some(lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n"))
}

fn players(world: &mut World) -> Vec<String> {
    let mut players: Vec<_> = world.query::<(&Member, &Player)>().iter(world).collect();
    players.sort_by_key(|(member, _)| member.id);
    // The name comes last, since its width on a terminal depends on its script.
    let rows = players.iter().map(|(Member { account, team, name, .. }, Player { kills, deaths, .. })| {
        format!("{account}  {team:<4} {kills:>3} kills {deaths:>3} deaths  {name}")
    });
    rows.chain([format!("{} player(s)", players.len())]).collect()
}

fn punish(world: &mut World, penalty: Penalty, arguments: &str) -> String {
    let (command, doing) = if penalty == Penalty::Ban { ("ban", "banning") } else { ("kick", "kicking") };
    let (name, reason) = word(arguments);
    if name.is_empty() {
        return format!("usage: {command} NAME [REASON]");
    }
    let is_meant = |member: &&Member| member.account == name || member.name.to_lowercase() == name.to_lowercase();
    let Some(member) = world.query::<&Member>().iter(world).find(is_meant).cloned() else {
        return format!("nobody here is called \"{name}\"; try players");
    };
    let reply = format!("{doing} {} ({})", member.name, member.account);
    Punishment { member, penalty, reason: reason.into() }.apply(world);
    reply
}

/// The first word, and the rest.
fn word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(first, rest)| (first, rest.trim_start()))
}
