//! `tickreel host`
//!
//! The session itself is in `tickreel-host`; this connects it to the standard streams and to signals. The server
//! blocks when this process stops reading, so once the session has started, nothing on the main thread may wait for the
//! disk or write to a standard stream.

mod outbox;
mod pace;

use std::io;

use tickreel_host::{
    Header, Host, Recorder, TickRate,
    jsonl::{Client, LineQueue, Priority, Session},
};
use tickreel_text::printable;

use self::{outbox::Outbox, pace::Pacer};
use crate::{
    failure::{Exit, Failure},
    input::{Event, Input, Stream},
    settings::{self, SettingsArgs},
};

#[derive(clap::Args)]
#[command(after_help = format!(r#"Each line of input is a record, as for `record`, or has a type:
  {{"type":"header","game":"arena","map":"dm_box","tick_rate":64}}
  {{"tick":12,"channel":"world","json":{{"x":3}}}}
  {{"type":"ban","hold":"ban-4711","subject":"account-7","reason":"aim snap"}}
  {{"type":"console","text":"replay status"}}

{}"#, settings::HELP))]
pub struct Args {
    #[command(flatten)]
    settings: SettingsArgs,
    /// Begin without a header line, at so many ticks per second, like 64, 59.94 or 200/3
    #[arg(long, value_name = "N")]
    tick_rate: Option<TickRate>,
    /// The game's name, for the header
    #[arg(long, value_name = "G", requires = "tick_rate")]
    game: Option<String>,
    /// The map's name, for the header
    #[arg(long, value_name = "M", requires = "tick_rate")]
    map: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let config = args.settings.load()?;
    let (game, map) = (args.game.as_deref().unwrap_or_default(), args.map.as_deref().unwrap_or_default());
    let header = args.tick_rate.map(|rate| Header::new(game, map, rate));
    let answers = Outbox::start(io::stdout(), LineQueue::for_answers())?;
    let log = start_log()?;
    let mut stream = Input::open(None)?.start()?;

    let pipes = Pipes { answers: answers.clone(), pacer: Pacer::new(&config) };
    let mut session = Session::start(Host::start(config), header, pipes);
    let exit = pump(&mut stream, &mut session);
    session.finish();
    answers.drain();
    log.drain();
    Ok(exit)
}

/// The server's end of the session.
struct Pipes {
    answers: Outbox,
    pacer: Pacer,
}

impl Client for Pipes {
    fn answer(&mut self, priority: Priority, line: String) {
        self.answers.push(priority, line);
    }

    fn pace(&mut self, recorder: &Recorder) {
        self.pacer.wait(recorder);
    }
}

/// Sends what the libraries log to standard error. Warnings are dropped last if nobody reads it.
fn start_log() -> Result<Outbox, Failure> {
    let queue = LineQueue::new(|lines| format!("warning: {lines} line(s) of this log were dropped\n"));
    let log = Outbox::start(io::stderr(), queue)?;
    let outbox = log.clone();
    tickreel_host::log::install(move |is_trouble, line| {
        outbox.push(if is_trouble { Priority::Event } else { Priority::Reply }, format!("{}\n", printable(&line)));
    });
    Ok(log)
}

/// Feeds the session until the input ends or fails, or a signal comes.
fn pump(stream: &mut Stream, session: &mut Session<Pipes>) -> Exit {
    loop {
        let event = stream.next();
        if let Event::Failed(error) = &event {
            tracing::error!("cannot read standard input: {error}");
            session.note_lost_input();
            return Exit::Unusable;
        }
        let Some(block) = event.bytes(session.is_mid_line()) else { return Exit::Success };
        session.feed(block);
        session.tend();
    }
}
