//! The file names of demos and holds. They are safe on every file system, and a demo that a host made can be told from
//! any other file by its name.

use std::{fmt::Write, path::PathBuf, time::SystemTime};

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use tickreel_format::{RecordingId, signing::Hasher};

const SLUG_BYTES_MAX: usize = 48;
pub(crate) const HOLD_BYTES_MAX: usize = 96;
/// The pattern that a demo's name starts with, where 0 stands for any digit.
const DATE_SHAPE: &[u8] = b"0000-00-00_000000Z_";
const DATE_FORMAT: &str = "%Y-%m-%d_%H%M%SZ";
const ID_DIGITS: usize = 10;

/// Which of a host's three subfolders a demo is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subfolder {
    Matches,
    Clips,
    Evidence,
}

impl Subfolder {
    pub const ALL: [Self; 3] = [Self::Matches, Self::Clips, Self::Evidence];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|subfolder| subfolder.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Matches => "matches",
            Self::Clips => "clips",
            Self::Evidence => "evidence",
        }
    }

    /// The path inside the host's folder of a file in this subfolder, with `/` on every system.
    pub fn path_of(self, file: &str) -> PathBuf {
        tickreel_files::join(self.name(), file)
    }
}

/// Names one server's demos.
pub(crate) struct Namer {
    pub server: String,
    pub count: u64,
}

impl Namer {
    /// The next name, such as `2026-03-01_214000Z_main_dm-box_3fa2c1d07b-1.reel`.
    ///
    /// The date in front keeps the name clear of Windows' reserved names. The recording's random id and the count keep
    /// it unique whatever the clock does.
    pub fn next(&mut self, time: SystemTime, label: &str, recording: RecordingId) -> String {
        self.count += 1;
        let time = Timestamp::try_from(time.max(SystemTime::UNIX_EPOCH)).unwrap_or(Timestamp::MAX);
        let (date, id) = (time.strftime(DATE_FORMAT), recording.to_string());
        format!("{date}_{}_{}_{}-{}.reel", self.server, slug(label), &id[..ID_DIGITS], self.count)
    }
}

/// Reduces a label to its letters and digits, of any script, with a hyphen for each run of anything else.
pub(crate) fn slug(label: &str) -> String {
    let mut slug = String::new();
    let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    for c in words.flat_map(|word| ['-'].into_iter().chain(word.chars())).skip(1) {
        if slug.len() + c.len_utf8() > SLUG_BYTES_MAX {
            break;
        }
        slug.push(c);
    }
    if slug.is_empty() { "unnamed".into() } else { slug.trim_end_matches('-').into() }
}

/// What a demo's name says.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Parsed<'a> {
    /// The name without its part number and extension, which all parts of one match share.
    pub stem: &'a str,
    pub server: &'a str,
    /// The start of the recording's random id, which all demos of one recording share.
    pub id: &'a str,
    /// Rises with each match or clip that one run of a server makes.
    pub count: u64,
    pub part: u32,
}

impl Parsed<'_> {
    /// What the server's clock said when the match or clip began; `None` if the name has no such date.
    pub fn began(&self) -> Option<SystemTime> {
        let date = DateTime::strptime(DATE_FORMAT, self.stem.get(..DATE_SHAPE.len() - 1)?).ok()?;
        SystemTime::try_from(Offset::UTC.to_timestamp(date).ok()?).ok()
    }
}

/// Parses a demo's file name; `None` unless a [`Namer`] could have made it. Such a name holds no path separator, so it
/// cannot lead out of a folder.
pub(crate) fn parse(name: &str) -> Option<Parsed<'_>> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let rest = name.strip_suffix(".reel")?;
    let (stem, part) = match rest.split_once(".part") {
        Some((stem, part)) => (stem, part.parse().ok().filter(|_| is_number(part))?),
        None => (rest, 1),
    };
    let (date, rest) = stem.split_at_checked(DATE_SHAPE.len())?;
    let [server, label, id] = rest.split('_').collect::<Vec<_>>()[..] else { return None };
    let (id, count) = id.split_once('-')?;
    // Some file systems store an accented letter as a letter and a mark, so only ASCII is held to the rule.
    let is_word = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || !c.is_ascii());
    let fits =
        date.bytes().zip(DATE_SHAPE).all(|(byte, shape)| byte == *shape || (*shape == b'0' && byte.is_ascii_digit()))
            && is_word(server)
            && is_word(label)
            && id.len() == ID_DIGITS
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
            && is_number(count);
    fits.then_some(Parsed { stem, server, id, count: count.parse().unwrap_or(u64::MAX), part })
}

/// A hold's name as it is stored: in lower case, with other bytes than ASCII letters, digits and `-_#~`
/// percent-encoded. A long name is cut and ends in a hash, so that it stays apart from others.
pub(crate) fn hold_name(name: &str) -> String {
    encode_hold_name(name, b"-_#~")
}

/// Whether some hold's name could be stored as this. Such a name is safe as a part of a file's name.
pub(crate) fn is_stored_hold_name(stored: &str) -> bool {
    verbatim_hold_name(stored) == stored
}

/// As [`hold_name`], with `%` left as it is. Version 0.1.0 stores names so, and a stored name maps to itself.
fn verbatim_hold_name(name: &str) -> String {
    encode_hold_name(name, b"-_#~%")
}

fn encode_hold_name(name: &str, kept: &[u8]) -> String {
    let (name, mut stored) = (name.trim().to_lowercase(), String::new());
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() || kept.contains(&byte) {
            stored.push(byte.into());
        } else {
            let _ = write!(stored, "%{byte:02x}");
        }
    }
    if stored.len() > HOLD_BYTES_MAX {
        let hash = Hasher::new("hold").part(stored.as_bytes()).finish().to_string();
        stored = format!("{}~{}", &stored[..HOLD_BYTES_MAX - 17], &hash[..16]);
    }
    if stored.is_empty() { "unnamed".into() } else { stored }
}

/// The stored names that `name` stands for: the one that [`hold_name`] gives, and maybe its verbatim form.
///
/// The verbatim form counts unless it is the encoding of another printable name, so `ban%201` never means `ban 1`.
pub(crate) fn stored_hold_names(name: &str) -> impl Iterator<Item = String> {
    let (own, verbatim) = (hold_name(name), verbatim_hold_name(name));
    let is_taken = verbatim == own || decode_hold_name(&verbatim).is_some_and(|other| hold_name(&other) == verbatim);
    [own].into_iter().chain((!is_taken).then_some(verbatim))
}

/// A stored hold's name as a person would write it, so that it is among that name's [`stored_hold_names`].
pub(crate) fn shown_hold_name(stored: &str) -> String {
    let leads_back = |shown: &String| stored_hold_names(shown).any(|name| name == stored);
    decode_hold_name(stored).filter(leads_back).unwrap_or_else(|| stored.into())
}

/// `None` unless the name is printable text.
fn decode_hold_name(stored: &str) -> Option<String> {
    let (mut bytes, mut rest) = (Vec::new(), stored.as_bytes());
    while let [first, after @ ..] = rest {
        let escape = after
            .get(..2)
            .filter(|_| *first == b'%')
            .and_then(|hex| u8::from_str_radix(str::from_utf8(hex).ok()?, 16).ok());
        bytes.push(escape.unwrap_or(*first));
        rest = &after[if escape.is_some() { 2 } else { 0 }..];
    }
    String::from_utf8(bytes).ok().filter(|decoded| tickreel_player::printable(decoded) == **decoded)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const LABELS: [&str; 10] = [
        "dm_box",
        "../../etc/passwd",
        "CON",
        "nul.txt",
        "",
        " . ",
        "地图 1",
        "a.part2",
        "x\0y\n\u{202e}z",
        "C:\\maps\\*?",
    ];

    #[test]
    fn any_label_and_any_clock_give_a_name_of_ours() {
        let mut namer = Namer { server: "s".repeat(32), count: u64::MAX - 100 };
        let id = "3fa2c1d07b".repeat(4)[..32].parse().unwrap();
        let (long, epoch) = ("𠜎".repeat(300), SystemTime::UNIX_EPOCH);
        for label in LABELS.into_iter().chain([&*long]) {
            for time in [epoch - Duration::from_secs(5), SystemTime::now(), epoch + Duration::from_secs(1 << 39)] {
                let name = namer.next(time, label, id);
                assert!(name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)), "{name}");
                let part = name.replace(".reel", ".part4000000000.reel");
                assert_eq!(parse(&part), parse(&name).map(|first| Parsed { part: 4_000_000_000, ..first }));
                assert!(parse(&name).is_some() && part.len() + 1 + HOLD_BYTES_MAX <= 255, "{part}");
            }
        }
        let name = Namer { server: "eu-1".into(), count: 0 }.next(epoch, "地图 1/b", id);
        assert_eq!(name, "1970-01-01_000000Z_eu-1_地图-1-b_3fa2c1d07b-1.reel");
    }

    #[test]
    fn copies_and_other_files_are_not_ours() {
        let stem = "2026-03-01_214000Z_main_dm-box_3fa2c1d07b-1";
        for ending in [" (copy).reel", "-cut.reel", ".reel.bak", ".part.reel", ".part+2.reel", ".json", "_x.reel"] {
            assert_eq!(parse(&format!("{stem}{ending}")), None, "{ending}");
        }
        assert_eq!(parse(&format!("{stem}.reel").replace("dm-box", "../x")), None);
    }

    #[test]
    fn hold_names_stay_apart_and_read_back() {
        let (long_a, long_b) = ("封".repeat(50) + "a", "封".repeat(50) + "b");
        let names: Vec<&str> =
            LABELS.into_iter().chain(["ban 1", "ban/1", "ban-1", "ban%201", "100%", &long_a, &long_b]).collect();
        let stored: Vec<String> = names.iter().map(|name| hold_name(name)).collect();
        for (number, name) in stored.iter().enumerate() {
            assert!(!stored[..number].contains(name) && name.len() <= HOLD_BYTES_MAX, "{name}");
            let meant: Vec<_> = stored_hold_names(&shown_hold_name(name)).collect();
            assert!(stored.iter().all(|other| meant.contains(other) == (other == name)), "{name}");
        }
        assert_eq!(shown_hold_name(&hold_name(" Бан #7 ")), "бан #7");
    }
}
