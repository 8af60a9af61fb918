//! Reads a page's link, which stands in for the command line.

use bevy_tickreel::player::Moment;

use crate::{
    args::{ViewerArgs, ViewerOption, speed},
    camera_flags::CameraFlags,
};

pub(crate) const DEMO: &str = "demo";
pub(crate) const TICK: &str = "tick";
pub(crate) const AT: &str = "at";

/// The flags that say what to trust. Whoever made a link chose its demo too, so a link vouches for nothing.
const TRUST_FLAGS: [&str; 3] = ["expect", "evidence", "public-key"];

/// The names and values in the query of the page's address, decoded.
#[cfg(target_family = "wasm")]
pub(crate) fn of_page() -> Vec<(String, String)> {
    let query = web_sys::window().and_then(|window| window.location().search().ok()).unwrap_or_default();
    let Ok(parameters) = web_sys::UrlSearchParams::new_with_str(&query) else { return Vec::new() };
    let pairs = js_sys::Array::from(&parameters).to_vec().into_iter().map(|pair| js_sys::Array::from(&pair));
    pairs.filter_map(|pair| pair.get(0).as_string().zip(pair.get(1).as_string())).collect()
}

impl ViewerArgs {
    /// Reads a link's parameters. A bad one is noted and left out. An unknown one is ignored, since the page or a chat
    /// app may have added it.
    pub(crate) fn from_link(parameters: Vec<(String, String)>, options: &[ViewerOption]) -> Self {
        let mut args = Self::default();
        let mut problems = Vec::new();
        // A link to a tick points at that picture, which would be gone before a slow page had finished loading.
        let mut names_tick = false;
        let mut paused = None;
        let mut camera = CameraFlags::default();
        for (name, value) in parameters {
            let result = match &*name {
                DEMO => {
                    args.file = Some(value.trim()).filter(|url| !url.is_empty()).map(Into::into);
                    Ok(())
                }
                TICK => value.trim().parse().map_err(|_| "give a whole number, like 1842").map(|tick| {
                    args.at = Some(Moment::Tick(tick));
                    names_tick = true;
                }),
                AT => value.parse().map(|at| args.at = Some(at)).map_err(|_| "give a tick or a time, like 1:30 or 90s"),
                "speed" => speed(&value).map(|speed| args.speed = Some(speed)),
                "paused" => switch(&value).map(|on| paused = Some(on)),
                "hide-ui" => switch(&value).map(|on| args.hide_ui = on),
                "one-file" => switch(&value).map(|on| args.one_file = on),
                _ if TRUST_FLAGS.contains(&&*name) => {
                    Err("a link cannot say what to trust. Drop or paste that yourself, from a source that you trust")
                }
                _ => match options.iter().find(|option| option.name == name) {
                    Some(option) => {
                        args.options.insert(option.name, value);
                        Ok(())
                    }
                    None => camera.read(&name, &value),
                },
            };
            // The value is left out, or a link could put any words into the viewer's mouth.
            if let Err(cause) = result {
                problems.push(format!("The link's \"{name}\" is ignored: {cause}."));
            }
        }
        let (camera, unused) = camera.finish();
        problems.extend(
            unused.iter().map(|name| format!("The link's \"{name}\" is ignored: its camera has no use for it.")),
        );
        Self { camera, paused: paused.unwrap_or(names_tick), link_problems: Some(problems), ..args }
    }
}

/// Reads a parameter that is on or off. Its name alone turns it on.
fn switch(value: &str) -> Result<bool, &'static str> {
    match &*value.trim().to_ascii_lowercase() {
        "" | "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => Err("give true or false"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPTIONS: [ViewerOption; 1] = [ViewerOption::new("follow", "NAME", "")];

    fn read(query: &str) -> ViewerArgs {
        let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        ViewerArgs::from_link(pairs.map(|(name, value)| (name.into(), value.into())).collect(), &OPTIONS)
    }

    #[test]
    fn a_link_sets_what_the_flags_do() {
        let link = read("demo=a.reel&at=1:30&speed=2x&paused&hide-ui=TRUE&one-file=1&follow=Ада&utm_source=chat");
        let flags = "v a.reel --at 1:30 --speed 2 --paused --hide-ui --one-file --follow Ада";
        let parsed = ViewerArgs::parse(flags.split(' '), &OPTIONS).unwrap();
        assert_eq!(format!("{link:?}"), format!("{:?}", ViewerArgs { link_problems: Some(Vec::new()), ..parsed }));
    }

    #[test]
    fn a_link_to_a_tick_pauses_there_unless_it_says_otherwise() {
        let start = |query| (read(query).at, read(query).paused);
        assert_eq!(start("tick=18446744073709551615"), (Some(Moment::Tick(u64::MAX)), true));
        assert_eq!(start("paused=false&tick=7"), (Some(Moment::Tick(7)), false));
        assert_eq!(start("demo=a.reel"), (None, false));
    }

    #[test]
    fn a_bad_parameter_is_named_and_the_rest_still_counts() {
        for name in ["tick", "at", "speed", "paused", "hide-ui", "one-file"] {
            let args = read(&format!("{name}=-genuine&demo=a.reel"));
            assert_eq!((args.file, args.at, args.speed, args.paused), (Some("a.reel".into()), None, None, false));
            let problems = args.link_problems.unwrap();
            assert!(problems.len() == 1 && problems[0].contains(name) && !problems[0].contains("genuine"));
        }
    }

    #[test]
    fn a_link_cannot_say_what_to_trust_or_write_a_file() {
        let key = bevy_tickreel::player::SecretKey::generate().unwrap().public_key();
        let args = read(&format!("demo=a&expect={key}&public-key={key}&evidence=a.json&screenshot=a.png&frames=a"));
        assert!(args.trusted.is_empty() && args.output.is_none());
        assert_eq!(args.link_problems.unwrap().len(), 3);
    }
}
