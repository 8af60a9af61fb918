//! A 64-player match over HTTP on loopback: `cargo bench -p arena --bench remote [-- seek|live [SPECTATORS]]`.

mod live;
mod seek;

use std::{env, io, path::Path, time::Duration};

use arena::{Error, Settings, record_match};
use tickreel_remote::Server;

fn main() -> Result<(), Error> {
    rlimit::increase_nofile_limit(16_384)?;
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, folder] = &args[..]
        && flag == "--serve"
    {
        let server = serve(Path::new(folder), live::DELAY)?;
        println!("{}", server.address());
        // Until the benchmark's end closes it.
        return Ok(io::stdin().read_line(&mut String::new()).map(drop)?);
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("hour.reel");
    record_match(Settings { bots: 64, seed: 1 }, 3600, &path)?;
    let wants = |name: &str| args.first().is_none_or(|first| first == name);
    if wants("seek") {
        seek::run(&path)?;
    }
    if wants("live") {
        live::run(&path, args.get(1).map_or(Ok(1000), |count| count.parse())?)?;
    }
    Ok(())
}

fn serve(folder: &Path, delay: Duration) -> Result<Server, Error> {
    Ok(Server::builder(folder).listen(([127, 0, 0, 1], 0).into()).delay(delay).start()?)
}
