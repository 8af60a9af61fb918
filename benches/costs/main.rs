//! What recording, checking and seeking cost: `cargo bench --bench costs [-- tick|seek|edit|memory|channels|scale|folder|case|positions]`.

mod case;
mod channels;
mod command;
mod edit;
mod folder;
mod memory;
mod positions;
mod scale;
mod seek;
mod tick;

use std::{env, error::Error};

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let wanted: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if wanted == [tick::TRACED] {
        return tick::run_traced();
    }
    if let [part, count] = &wanted[..]
        && part == channels::RECORD
    {
        return channels::record(count.parse()?);
    }
    let parts: [(&str, fn() -> Outcome); 9] = [
        ("tick", tick::run),
        ("seek", seek::run),
        ("edit", edit::run),
        ("memory", memory::run),
        ("channels", channels::run),
        ("scale", scale::run),
        ("folder", folder::run),
        ("case", case::run),
        ("positions", positions::run),
    ];
    for (name, run) in parts {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run()?;
            println!();
        }
    }
    Ok(())
}

/// The value that `share` of the samples are at or under.
fn percentile(samples: &mut [f64], share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}
