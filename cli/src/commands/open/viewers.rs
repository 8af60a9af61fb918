//! The user's list of viewers, and which of them fits a game and build.

use tickreel_host::toml_text;
use tickreel_review::words::fold_case;
use toml::{Spanned, de::DeValue};

/// The argument, or the piece of one, that stands for the demo's path or URL.
pub const DEMO: &str = "{demo}";

/// The `[[viewer]]` tables of a file, in its order.
#[derive(Debug, Default)]
pub struct Viewers(Vec<Viewer>);

/// A program that shows some builds of a game.
#[derive(Debug, Default)]
pub struct Viewer {
    /// The line of its `[[viewer]]`.
    pub line: usize,
    game: String,
    /// Each is a build, or the start of one followed by `*`.
    builds: Vec<String>,
    pub program: String,
    /// At least one of them holds [`DEMO`].
    pub args: Vec<String>,
    /// The working folder, if the program needs one of its own.
    pub dir: Option<String>,
}

impl Viewers {
    /// Parses a file. An error names the line.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = tickreel_text::decode(bytes).map_err(|error| error.to_string())?;
        let table = toml_text::parse(&text).map_err(|(line, cause)| format!("line {line}: {cause}"))?;
        let mut found = Vec::new();
        for (name, value) in &table {
            match value.get_ref() {
                DeValue::Array(tables) if name.get_ref().eq_ignore_ascii_case("viewer") => found.extend(tables.iter()),
                _ => {
                    let line = toml_text::line_at(&text, name.span().start);
                    return Err(format!("line {line}: start each viewer with the line [[viewer]]"));
                }
            }
        }
        found.sort_by_key(|table| table.span().start);
        // Lines are counted from one table to the next, so that a long file is read once and not once for each table.
        let (mut offset, mut line) = (0, 1);
        let viewer = |table: &Spanned<DeValue<'_>>| {
            line += toml_text::line_at(&text[offset..], table.span().start - offset) - 1;
            offset = table.span().start;
            Viewer::parse(table.get_ref(), line).map_err(|cause| format!("the viewer on line {line}: {cause}"))
        };
        found.into_iter().map(viewer).collect::<Result<_, _>>().map(Self)
    }

    /// The viewer that names this build most exactly; of several such, the first.
    pub fn choose(&self, game: &str, build: &str) -> Option<&Viewer> {
        let build = fold_case(build);
        let fitting = self.of_game(game).filter_map(|viewer| Some((viewer.closeness(&build)?, viewer)));
        fitting.rev().max_by_key(|(closeness, _)| *closeness).map(|(_, viewer)| viewer)
    }

    /// The builds that the file names for a game.
    pub fn builds_of(&self, game: &str) -> Vec<&String> {
        self.of_game(game).flat_map(|viewer| &viewer.builds).collect()
    }

    fn of_game(&self, game: &str) -> impl DoubleEndedIterator<Item = &Viewer> {
        let game = fold_case(game);
        self.0.iter().filter(move |viewer| fold_case(&viewer.game) == game)
    }
}

impl Viewer {
    fn parse(table: &DeValue<'_>, line: usize) -> Result<Self, String> {
        let table = table.as_table().ok_or("start it with the line [[viewer]]")?;
        let mut viewer = Self { line, builds: vec!["*".into()], ..Self::default() };
        let mut seen = Vec::new();
        for (name, value) in table {
            let (name, value) = (name.get_ref().to_ascii_lowercase(), value.get_ref());
            let one = || toml_text::scalar(value).ok_or(format!("`{name}` must be a string"));
            let list = || -> Result<Vec<String>, String> {
                let items =
                    value.as_array().and_then(|all| all.iter().map(|it| toml_text::scalar(it.get_ref())).collect());
                items.ok_or(format!("`{name}` must be a list of strings, such as [\"a\", \"b\"]"))
            };
            match name.as_str() {
                _ if seen.contains(&name) => return Err(format!("it has `{name}` twice")),
                "game" => viewer.game = one()?,
                "build" if value.is_array() => viewer.builds = list()?,
                "build" => viewer.builds = vec![one()?],
                "program" => viewer.program = path(&name, one()?)?,
                "args" => viewer.args = list()?,
                "dir" => viewer.dir = Some(path(&name, one()?)?),
                _ => return Err(format!("`{name}` is unknown; a viewer has game, build, program, args and dir")),
            }
            seen.push(name);
        }
        if let Some(missing) = ["game", "program"].iter().find(|needed| !seen.iter().any(|name| name == *needed)) {
            return Err(format!("it needs `{missing}`"));
        }
        if viewer.builds.iter().any(|build| build.strip_suffix('*').unwrap_or(build).contains('*')) {
            return Err("a `*` can only end a build".into());
        }
        if !viewer.args.iter().any(|arg| arg.contains(DEMO)) {
            viewer.args.push(DEMO.into());
        }
        Ok(viewer)
    }

    /// How much of a build, whose case is folded, this viewer names. `None` if it does not fit.
    fn closeness(&self, build: &str) -> Option<usize> {
        let closeness = |named: String| match named.strip_suffix('*') {
            Some(start) => build.starts_with(start).then_some(start.len()),
            None => (named == build).then_some(usize::MAX),
        };
        self.builds.iter().map(|named| fold_case(named)).filter_map(closeness).max()
    }
}

/// Refuses a path that is empty, or in which TOML has taken a backslash for an escape, as in `"C:\new\test"`.
fn path(name: &str, path: String) -> Result<String, String> {
    if path.is_empty() {
        return Err(format!("`{name}` is empty"));
    }
    if path.contains(char::is_control) {
        return Err(format!("`{name}` holds a control character; put a Windows path in single quotes"));
    }
    Ok(path)
}
