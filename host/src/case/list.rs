//! Rebuilds cases from the journal.

use std::collections::HashMap;

use super::{Case, CaseAction, CaseEntry};
use crate::{
    Attribution, Error, ErrorKind, Folder,
    journal::{Event, Line, Opened},
    names,
};

/// A [`Folder`]'s cases at one moment.
#[derive(Clone, Debug)]
pub struct Cases {
    cases: Vec<Case>,
    problems: Vec<Error>,
}

impl Cases {
    /// The cases, open and closed, in the order in which they were first opened.
    pub fn all(&self) -> &[Case] {
        &self.cases
    }

    /// What is wrong with the lines of the journal that cannot be read. Show these, since a case or a note may be missing.
    pub fn problems(&self) -> &[Error] {
        &self.problems
    }
}

impl Folder {
    /// Reads all cases from the journal. A folder without a journal has none.
    pub fn cases(&self) -> Result<Cases, Error> {
        self.read_cases(|_| true)
    }

    /// Reads one case, open or closed. Letter case does not matter in its name.
    pub fn case(&self, name: &str) -> Result<Case, Error> {
        let Cases { mut cases, problems } = self.cases_named(name)?;
        cases.pop().ok_or_else(|| {
            let hint = problems.first().map(|problem| format!("; {problem}")).unwrap_or_default();
            let message = format!("there is no case \"{name}\" in {}{hint}", self.path().display());
            Error::new(ErrorKind::NotFound, message).with_path(self.path())
        })
    }

    /// The case of this name, if there is one.
    pub(super) fn cases_named(&self, name: &str) -> Result<Cases, Error> {
        let wanted = names::hold_name(name);
        self.read_cases(|stored| stored == wanted)
    }

    /// `is_wanted` is given each name in the form that holds are stored under.
    fn read_cases(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Cases, Error> {
        let mut cases: Vec<Case> = Vec::new();
        let mut places: HashMap<String, usize> = HashMap::new();
        let problems = self.read_journal(|line| {
            let stored = names::hold_name(&line.name);
            if let Some(place) = places.get(&stored) {
                cases[*place].apply(line);
            } else if is_wanted(&stored) && matches!(&line.event, Event::Opened(it) if !it.exhibits.is_empty()) {
                let mut case = Case::unopened(&line.name);
                case.apply(line);
                places.insert(stored, cases.len());
                cases.push(case);
            }
        })?;
        for (demo, stored) in self.all_holds()? {
            if let Some(place) = places.get(&stored) {
                cases[*place].held.extend(self.path_inside(&demo));
            }
        }
        Ok(Cases { cases, problems })
    }
}

impl Case {
    fn unopened(name: &str) -> Self {
        Self {
            name: name.into(),
            kind: String::new(),
            is_private: false,
            is_open: false,
            opening: 0,
            exhibits: Vec::new(),
            history: Vec::new(),
            held: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn apply(&mut self, line: Line) {
        let mut link = None;
        let action = match line.event {
            Event::Opened(opened) if !opened.exhibits.is_empty() => {
                self.add(opened);
                CaseAction::Opened
            }
            Event::Held { .. } => CaseAction::Held,
            Event::Noted => CaseAction::Noted,
            Event::Exported => CaseAction::Exported,
            Event::Released { .. } => CaseAction::Released,
            Event::Closed => CaseAction::Closed,
            Event::Linked(made) => {
                link = Some(made);
                CaseAction::Linked
            }
            Event::Revoked { link: hash } => {
                link = self.links().find(|(_, made)| made.hash() == hash).map(|(_, made)| Box::new(made.clone()));
                CaseAction::Revoked
            }
            Event::Opened(_) | Event::Unknown => return,
        };
        if matches!(action, CaseAction::Released | CaseAction::Closed) {
            self.is_open = false;
        }
        let attribution = Attribution { by: line.by, reason: line.reason };
        self.history.push(CaseEntry { action, time: line.time, attribution, link });
    }

    fn add(&mut self, opened: Opened) {
        // A public ban has put the name into a public mark and a file's name, which cannot be taken back.
        self.is_private = opened.private && (self.is_private || self.history.is_empty());
        if !self.is_open {
            // The earlier exhibits lost their hold when the case was closed.
            self.exhibits.clear();
            self.warnings.clear();
            self.kind = opened.kind;
            self.opening = self.history.len();
            self.is_open = true;
        }
        self.exhibits.extend(opened.exhibits);
        self.warnings.extend(opened.warnings);
    }
}
