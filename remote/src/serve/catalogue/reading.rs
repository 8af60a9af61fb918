//! Reads one file for what the catalogue keeps of it, within limits that a hostile demo cannot raise.

use std::io;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tickreel_player::{Activity, Demo, ErrorKind, Mark, Record};
use tickreel_review::{Ending, Summary, Surveyed, clock::Period, words};

use super::clock::Clock;

/// What each section of a file may take. With [`LINE_OVERHEAD_BYTES`], it is about 40,000 ordinary lines of chat.
const SECTION_BYTES_MAX: usize = 4 << 20;
/// What a line, a player or a map counts as besides its text.
const LINE_OVERHEAD_BYTES: usize = 64;
/// What a match's players may take, and likewise its maps: about 4,000 players with a UUID each.
const LIST_BYTES_MAX: usize = 512 << 10;
const HEADER_TEXT_BYTES_MAX: usize = 1024;

/// The two kinds of line that can be searched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Chat,
    Mark,
}

/// A file's lines of one kind that are all public or all private. Each section is stored and limited by itself, so
/// that private lines change nothing for the public.
#[derive(Clone, Copy)]
pub struct Section {
    pub kind: Kind,
    pub is_private: bool,
}

impl Section {
    pub const ALL: [Self; 4] = [
        Self { kind: Kind::Chat, is_private: false },
        Self { kind: Kind::Chat, is_private: true },
        Self { kind: Kind::Mark, is_private: false },
        Self { kind: Kind::Mark, is_private: true },
    ];

    /// The section's place in [`Self::ALL`].
    pub fn number(self) -> usize {
        self.kind as usize * 2 + self.is_private as usize
    }
}

/// A line of chat, or a mark.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Line {
    pub tick: u64,
    /// The author's id, or the mark's subject; empty if there is none.
    pub id: String,
    pub name: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_cancelled: bool,
}

/// All that is known of a file but its lines.
#[derive(Clone, Serialize, Deserialize)]
pub struct Facts {
    pub summary: Summary,
    /// The first and last instant, in Unix nanoseconds.
    ran: [i128; 2],
    pub clock: Clock,
    /// Whether a limit has cut the summary's players, maps or names.
    pub is_summary_cut: bool,
    /// For each [`Section`], whether lines are left out because of its limit, or because of damage.
    pub is_section_cut: [bool; 4],
    pub has_withheld: bool,
}

#[derive(Clone)]
pub struct Reading {
    pub facts: Facts,
    sections: [Lines; 4],
    surveyed: Surveyed,
    has_met_damage: bool,
}

#[derive(Clone, Default)]
struct Lines {
    list: Vec<Line>,
    bytes: usize,
    is_cut: bool,
}

impl Reading {
    /// Reads `demo`, continuing from an `earlier` reading of the same file. It fails only if the file cannot be read.
    pub fn of(demo: &Demo, is_live: bool, earlier: Option<&Self>) -> io::Result<Self> {
        let earlier = earlier.filter(|earlier| earlier.goes_on_in(demo));
        // The last tick of a growing file may continue in its next chunk, so that tick is read again.
        let from = earlier.and_then(|earlier| earlier.facts.summary.ticks.as_ref()).map_or(0, |ticks| *ticks.end());
        let mut sections = earlier.map(|earlier| earlier.sections.clone()).unwrap_or_default();
        let mut surveyed = earlier.map(|earlier| earlier.surveyed.clone()).unwrap_or_default();
        let [public_chat, private_chat, public_marks, private_marks] = &mut sections;
        for lines in [&mut *public_chat, &mut *private_chat, &mut *private_marks] {
            lines.forget_from(from);
        }
        // The index has the public marks, even those of a damaged segment. The others are only in the chunks.
        *public_marks = Lines::default();
        demo.marks().for_each(|mark| public_marks.add(Line::of_mark(mark)));
        let see_mark = |mark: &Mark| {
            if !mark.audience().is_public() {
                private_marks.add(Line::of_mark(mark));
            }
        };
        let see_activity = |record: &Record, activity: &Activity| {
            let lines = if record.channel().audience().is_public() { &mut *public_chat } else { &mut *private_chat };
            if let Some(line) = Line::of_chat(record.tick(), activity) {
                lines.add(line);
            }
        };
        let trouble = surveyed.survey.read_activity(demo, from..=u64::MAX, see_mark, see_activity);
        if let Some(error) = trouble.clone().filter(|error| matches!(error.kind(), ErrorKind::Io | ErrorKind::NotReady))
        {
            return Err(io::Error::other(error));
        }
        let mut summary = Summary::new(demo, &surveyed.survey);
        if is_live {
            summary.ending = Ending::Live;
        }
        let ran = Period::of(demo);
        let has_met_damage = trouble.is_some() || demo.damage().is_some();
        let facts = Facts {
            is_summary_cut: cut_to_limits(&mut summary),
            summary,
            ran: [ran.first, ran.last].map(Timestamp::as_nanosecond),
            clock: Clock::of(demo),
            // Public marks are in the index, which damage in a chunk does not touch.
            is_section_cut: Section::ALL.map(|section| {
                let is_in_chunks = section.kind == Kind::Chat || section.is_private;
                sections[section.number()].is_cut || (is_in_chunks && has_met_damage)
            }),
            has_withheld: !demo.withheld().is_empty(),
        };
        Ok(Self { facts, sections, surveyed, has_met_damage })
    }

    fn goes_on_in(&self, demo: &Demo) -> bool {
        let Summary { recording_id, ticks, .. } = &self.facts.summary;
        let both = ticks.clone().zip(demo.ticks());
        *recording_id == demo.header().recording_id()
            && both.is_some_and(|(old, new)| old.start() == new.start() && old.end() <= new.end())
    }

    pub fn lines(&self, section: Section) -> &[Line] {
        &self.sections[section.number()].list
    }

    /// What `find` would learn by reading the file; `None` if it has to read it anyway, to tell of damage or to get
    /// past a limit.
    pub fn surveyed(&self) -> Option<Surveyed> {
        let marks = Section::ALL.into_iter().filter(|section| section.kind == Kind::Mark);
        let is_cut = self.facts.is_summary_cut || marks.clone().any(|it| self.facts.is_section_cut[it.number()]);
        let subjects = marks.flat_map(|section| self.lines(section)).map(|mark| mark.id.clone());
        let subjects = subjects.filter(|subject| !subject.is_empty());
        (!is_cut && !self.has_met_damage).then(|| Surveyed { subjects: subjects.collect(), ..self.surveyed.clone() })
    }
}

impl Facts {
    /// When the file's ticks ran.
    pub fn ran(&self) -> Period {
        let [first, last] = self.ran.map(|time| Timestamp::from_nanosecond(time).unwrap_or(Timestamp::MAX));
        Period { first, last }
    }
}

/// Cuts a summary down to the limits, and returns whether that took anything away.
pub fn cut_to_limits(summary: &mut Summary) -> bool {
    fn cut_list<T>(list: &mut Vec<T>, text_bytes: impl Fn(&T) -> usize) -> bool {
        let (before, mut bytes) = (list.len(), 0);
        list.retain(|item| {
            bytes += text_bytes(item) + LINE_OVERHEAD_BYTES;
            bytes <= LIST_BYTES_MAX
        });
        list.len() < before
    }
    let mut is_cut = cut_list(&mut summary.players, |player| player.id().len() + player.name().len());
    is_cut |= cut_list(&mut summary.maps, String::len);
    for text in [&mut summary.game, &mut summary.server] {
        is_cut |= text.len() > HEADER_TEXT_BYTES_MAX;
        text.truncate(text.floor_char_boundary(HEADER_TEXT_BYTES_MAX));
    }
    is_cut
}

impl Line {
    fn of_mark(mark: &Mark) -> Self {
        let id = mark.subject().unwrap_or_default().into();
        Self { tick: mark.tick(), id, text: words::mark(mark), ..Self::default() }
    }

    fn of_chat(tick: u64, activity: &Activity) -> Option<Self> {
        let text = activity.chat_text()?.into();
        let [id, name] = [activity.id(), activity.name()].map(|text| text.unwrap_or_default().into());
        Some(Self { tick, id, name, text, is_cancelled: activity.is_cancelled() })
    }

    fn bytes(&self) -> usize {
        self.id.len() + self.name.len() + self.text.len() + LINE_OVERHEAD_BYTES
    }
}

impl Lines {
    fn add(&mut self, line: Line) {
        if self.bytes + line.bytes() > SECTION_BYTES_MAX {
            self.is_cut = true;
        } else {
            self.bytes += line.bytes();
            self.list.push(line);
        }
    }

    fn forget_from(&mut self, tick: u64) {
        while let Some(line) = self.list.pop_if(|line| line.tick >= tick) {
            self.bytes -= line.bytes();
        }
    }
}

#[cfg(test)]
mod tests {
    use tickreel_suite::{CountingSource, awkward::awkward_demos};

    use super::*;

    fn texts(reading: &Reading, section: usize) -> Vec<&str> {
        reading.lines(Section::ALL[section]).iter().map(|line| line.text.as_str()).collect()
    }

    #[test]
    fn a_growing_file_is_read_on_from_where_it_was_and_no_line_is_kept_twice() {
        let bytes = awkward_demos().remove(0).files.remove(0).1;
        let mut reading = None;
        for percent in 1..100 {
            let demo = Demo::from_source(bytes[..bytes.len() * percent / 100].to_vec()).unwrap();
            reading = Some(Reading::of(&demo, true, reading.as_ref()).unwrap());
        }
        let file = CountingSource::new(bytes.clone());
        let demo = Demo::from_source(file.clone()).unwrap();
        file.take_reads();
        let reading = Reading::of(&demo, false, reading.as_ref()).unwrap();
        assert!(file.take_reads().iter().all(|read| read.start > bytes.len() as u64 / 2));
        assert_eq!((texts(&reading, 0), texts(&reading, 1)), (vec!["hi"], vec!["psst"]));
        assert_eq!(reading.facts.summary.players, Summary::read(&demo).players);

        file.answer(Some(io::ErrorKind::TimedOut));
        assert!(Reading::of(&demo, false, None).is_err());
    }
}
