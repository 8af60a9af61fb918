//! Markdown tables, and the verdict on each target.

use crate::input::Input;

/// A table that prints each row as it comes, since a run takes minutes.
pub struct Table;

impl Table {
    /// Prints a heading, how the figures are taken, and the table's head. The first column is text.
    pub fn begin(title: &str, method: &str, columns: impl IntoIterator<Item = impl ToString>) -> Self {
        let columns: Vec<String> = columns.into_iter().map(|column| column.to_string()).collect();
        println!("### {title}\n\n{method}\n");
        println!("| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
        Self
    }

    pub fn row(&self, name: &str, cells: impl IntoIterator<Item = String>) {
        println!("| {name} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        println!();
    }
}

/// A whole number with commas between its thousands.
pub fn grouped(number: f64) -> String {
    let mut text = format!("{:.0}", number.abs());
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    if number <= -0.5 { format!("-{text}") } else { text }
}

pub fn times(ratio: f64) -> String {
    Unit::Times.show(ratio)
}

#[derive(Clone, Copy)]
pub enum Unit {
    Times,
    Bytes,
    Mebibytes,
    Percent,
    Count,
}

impl Unit {
    pub fn show(self, value: f64) -> String {
        match self {
            // A third decimal where targets such as 1.02 and 0.1 are decided.
            Self::Times if value < 1.1 => format!("{value:.3}x"),
            Self::Times => format!("{value:.2}x"),
            Self::Bytes if value.abs() < 1000.0 => format!("{value:.1} B"),
            Self::Bytes => format!("{} B", grouped(value)),
            Self::Mebibytes => format!("{value:.2} MiB"),
            Self::Percent => format!("{value:.2}%"),
            Self::Count => grouped(value),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
    /// A figure that puts a target in context.
    None,
}

/// One figure for each of some inputs.
#[derive(Clone, Default)]
pub struct Figures(Vec<Figure>);

#[derive(Clone)]
struct Figure {
    input: String,
    real: bool,
    value: f64,
}

impl Figures {
    pub fn add(&mut self, input: &Input, value: f64) -> f64 {
        self.0.push(Figure { input: input.name().into(), real: input.is_real(), value });
        value
    }

    /// In the order in which they were added.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|figure| figure.value)
    }
}

/// A panel of the chart: how many times better than MCAP, for every input.
pub struct Series {
    pub title: &'static str,
    pub figures: Figures,
}

#[derive(Default)]
pub struct Report {
    pub series: Vec<Series>,
    targets: Vec<(String, [String; 3])>,
}

impl Report {
    pub fn target(&mut self, name: &str, goal: Goal, unit: Unit, value: f64) {
        self.add(name, goal, unit, value, "");
    }

    /// Judges the geometric mean over the real matches.
    pub fn mean_target(&mut self, name: &str, goal: Goal, figures: &Figures) {
        let logs: Vec<f64> = figures.0.iter().filter(|figure| figure.real).map(|figure| figure.value.ln()).collect();
        if logs.is_empty() {
            return self.not_measured(name, goal, Unit::Times);
        }
        let mean = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
        self.add(name, goal, Unit::Times, mean, &format!(" (geometric mean of {} real)", logs.len()));
    }

    /// Judges the worst input, real or not. Higher is worse unless the goal is a least value.
    pub fn worst_target(&mut self, name: &str, goal: Goal, unit: Unit, figures: &Figures) {
        let sign = if matches!(goal, Goal::AtLeast(_)) { -1.0 } else { 1.0 };
        let Some(worst) = figures.0.iter().max_by(|a, b| (sign * a.value).total_cmp(&(sign * b.value))) else {
            return self.not_measured(name, goal, unit);
        };
        let count = figures.0.len();
        let misses = figures.values().filter(|value| goal.is_met(*value) == Some(false)).count();
        let note = match (count, misses) {
            (1, _) => format!(" ({})", worst.input),
            (_, 0) => format!(" (worst of {count}: {})", worst.input),
            _ => format!(" (worst of {count}: {}; {misses} miss)", worst.input),
        };
        self.add(name, goal, unit, worst.value, &note);
    }

    pub fn print_targets(&self) {
        let method = "A row without a target is there for comparison.";
        let table = Table::begin("Targets", method, ["Measure", "Target", "Figure", "Verdict"]);
        self.targets.iter().for_each(|(name, cells)| table.row(name, cells.clone()));
    }

    fn add(&mut self, name: &str, goal: Goal, unit: Unit, value: f64, note: &str) {
        let verdict = goal.is_met(value).map_or("", |met| if met { "met" } else { "MISSED" });
        self.targets.push((name.into(), [goal.show(unit), unit.show(value) + note, verdict.into()]));
    }

    fn not_measured(&mut self, name: &str, goal: Goal, unit: Unit) {
        self.targets.push((name.into(), [goal.show(unit), "no such input".into(), "not measured".into()]));
    }
}

impl Goal {
    fn is_met(self, value: f64) -> Option<bool> {
        match self {
            Self::AtLeast(bound) => Some(value >= bound),
            Self::AtMost(bound) => Some(value <= bound),
            Self::Under(bound) => Some(value < bound),
            Self::None => None,
        }
    }

    fn show(self, unit: Unit) -> String {
        let (sign, bound) = match self {
            Self::AtLeast(bound) => ("≥", bound),
            Self::AtMost(bound) => ("≤", bound),
            Self::Under(bound) => ("<", bound),
            Self::None => return String::new(),
        };
        let suffix = match unit {
            Unit::Times => "x",
            Unit::Bytes => " B",
            Unit::Mebibytes => " MiB",
            Unit::Percent => "%",
            Unit::Count => "",
        };
        format!("{sign} {}{suffix}", if bound < 1000.0 { bound.to_string() } else { grouped(bound) })
    }
}
