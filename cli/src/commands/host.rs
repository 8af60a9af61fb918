//! `tickreel host`
//!
//! The server waits for this process to read, so once it has started nothing on the main thread may wait for the disk
//! or write to a standard stream.

mod answer;
mod keyframes;
mod log;
mod outbox;
mod paced;
mod session;

use std::{convert::Infallible, io};

use tickreel_recorder::{Header, TickRate};

use self::{answer::Answer, outbox::Outbox, session::Session};
use crate::{
    failure::{Exit, Failure},
    jsonl::{Event, Input, Splitter, Stream},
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
    let answers = Outbox::start(io::stdout(), |lines| Answer::Dropped { lines }.to_line())?;
    let log = Outbox::start(io::stderr(), |lines| format!("warning: {lines} line(s) of this log were dropped\n"))?;
    log::install(log.clone());
    let mut stream = Input::open(None)?.start()?;

    let mut session = Session::start(config, header, answers.clone());
    let exit = pump(&mut stream, &mut session);
    session.finish();
    answers.drain();
    log.drain();
    Ok(exit)
}

fn pump(stream: &mut Stream, session: &mut Session) -> Exit {
    let mut splitter = Splitter::default();
    loop {
        let event = stream.next();
        let Some(block) = event.bytes(splitter.is_mid_line()) else {
            match event {
                Event::Signal => session.cut_short(splitter.is_mid_line()),
                Event::Failed(error) => {
                    tracing::error!("cannot read standard input: {error}");
                    session.cut_short(true);
                    return Exit::Unusable;
                }
                _ => {}
            }
            return Exit::Success;
        };
        let Ok(()) = splitter.feed(block, |number, line| {
            session.line(number, line);
            Ok::<_, Infallible>(())
        });
        session.tend();
    }
}
