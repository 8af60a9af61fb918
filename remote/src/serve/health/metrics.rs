//! A status in Prometheus's text format.

use std::fmt::Write;

use tickreel_host::status::{
    FolderSpace, FolderStatus, Lost, Problem, PushState, PushStatus, ServerState, ServerStatus,
};

use super::{Scope, public::PublicView};

/// A metric's name without `tickreel_`, its help, and how to get its value. One that ends in `_total` is a counter.
type Metric<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);

const OF_SERVERS: [Metric<ServerStatus>; 8] = [
    ("server_report_age_seconds", "Time since the server wrote its status file.", |it| it.report_age_seconds),
    ("server_tick_age_seconds", "Time for which the game had not ticked at its last report.", |it| it.tick_age_seconds),
    ("server_behind_seconds", "Time for which the oldest tick in no match file has waited.", |it| it.behind_seconds),
    ("server_open_demos", "Demos that the server has open.", |it| Some(it.open_demos as f64)),
    ("server_lost_records_total", "Records that were refused or dropped.", |it| Some(all_lost(it)?.records as f64)),
    ("server_lost_ticks_total", "Ticks that are in no match file.", |it| Some(all_lost(it)?.ticks as f64)),
    ("server_failed_files_total", "Files that ended in an error.", |it| Some(all_lost(it)?.files as f64)),
    ("server_kills_total", "Earlier runs that ended without shutting down.", |it| Some(it.kills? as f64)),
];
const OF_FOLDERS: [Metric<FolderSpace>; 4] = [
    ("folder_budget_bytes", "The size that the folder is pruned to.", |it| Some(it.budget?.budget_bytes as f64)),
    ("folder_used_bytes", "Size of what counts against the budget.", |it| Some(it.budget?.used_bytes as f64)),
    ("folder_held_bytes", "Size of the demos that are held.", |it| Some(it.budget?.held_bytes as f64)),
    ("folder_free_bytes", "Free space on the folder's disk.", |it| Some(it.free_bytes? as f64)),
];
const OF_PUSHES: [Metric<PushStatus>; 3] = [
    ("push_backlog_demos", "Demos that have ended and are not uploaded.", |it| Some(it.backlog?.demos as f64)),
    ("push_backlog_bytes", "Size of the demos that are not uploaded.", |it| Some(it.backlog?.bytes as f64)),
    ("push_success_age_seconds", "Time since the last pass without a failure.", |it| it.success_age_seconds),
];

/// What all runs have lost, so that the counter does not fall at a restart.
fn all_lost(server: &ServerStatus) -> Option<Lost> {
    Some(server.lost?.plus(server.lost_earlier?))
}

pub(super) fn for_public(scope: Scope, view: &PublicView) -> String {
    verdict(scope, view.is_well(), |kind| view.has(kind)).0
}

pub(super) fn for_staff(scope: Scope, status: &FolderStatus) -> String {
    let problems = status.problems();
    let mut text = verdict(scope, status.is_well(), |kind| problems.iter().any(|problem| problem.kind() == kind));
    let servers = status.servers();

    let states = servers.iter().flat_map(|server| {
        ServerState::ALL
            .map(|state| (vec![("server", &*server.name), ("state", state.name())], flag(server.state == state)))
    });
    text.family("server_state", "1 for the state that the server is in.", states);
    let troubles = servers.iter().flat_map(|server| {
        let has = |kind| problems.iter().any(|it| it.kind() == kind && it.server() == Some(&server.name));
        let kinds = Problem::KINDS.into_iter().filter(|kind| *kind != "push");
        kinds.map(|kind| (vec![("server", &*server.name), ("kind", kind)], flag(has(kind)))).collect::<Vec<_>>()
    });
    text.family("server_problem", "1 if the server has a problem of this kind.", troubles);
    text.families(&OF_SERVERS, servers, |server| vec![("server", &server.name)]);
    text.families(&OF_FOLDERS, status.folders(), |space| vec![("folder", &space.folder)]);

    let states = status.pushes().iter().flat_map(|push| {
        PushState::ALL
            .map(|state| ([push_labels(push), vec![("state", state.name())]].concat(), flag(push.state == state)))
    });
    text.family("push_state", "1 for the state that the push is in.", states);
    text.families(&OF_PUSHES, status.pushes(), push_labels);
    text.0
}

fn push_labels(push: &PushStatus) -> Labels<'_> {
    vec![("push", &push.name), ("destination", push.destination.as_deref().unwrap_or_default())]
}

/// The metrics that the public gets too. The same series are always there, so that their number tells nothing.
fn verdict(scope: Scope, is_well: bool, has: impl Fn(&'static str) -> bool) -> Text {
    let mut text = Text(String::new());
    let scope = if scope == Scope::Servers { "servers" } else { "archive" };
    text.family("well", "1 if there is no problem.", [(vec![("scope", scope)], flag(is_well))]);
    let kinds = Problem::KINDS.map(|kind| (vec![("kind", kind)], flag(has(kind))));
    text.family("problem", "1 if there is a problem of this kind.", kinds);
    text
}

fn flag(is_set: bool) -> f64 {
    u8::from(is_set).into()
}

type Labels<'a> = Vec<(&'static str, &'a str)>;

struct Text(String);

impl Text {
    /// Writes each metric for each item that has a value for it.
    fn families<'a, T>(&mut self, metrics: &[Metric<T>], items: &'a [T], labels: impl Fn(&'a T) -> Labels<'a>) {
        for (name, help, value) in metrics {
            self.family(name, help, items.iter().filter_map(|item| Some((labels(item), value(item)?))));
        }
    }

    fn family<'a>(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (Labels<'a>, f64)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        for (number, (labels, value)) in samples.into_iter().enumerate() {
            if number == 0 {
                let _ = writeln!(self.0, "# HELP tickreel_{name} {help}\n# TYPE tickreel_{name} {kind}");
            }
            let labels: Vec<_> = labels.iter().map(|(label, text)| format!("{label}=\"{}\"", escape(text))).collect();
            let _ = writeln!(self.0, "tickreel_{name}{{{}}} {value}", labels.join(","));
        }
    }
}

fn escape(label: &str) -> String {
    label.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_name_cannot_end_its_label() {
        let mut text = Text(String::new());
        text.family("x", "Help.", [(vec![("folder", "a\\\"} 1\nb")], 0.5)]);
        assert_eq!(text.0.lines().last(), Some(r#"tickreel_x{folder="a\\\"} 1\nb"} 0.5"#));
    }
}
