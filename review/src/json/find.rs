//! The objects of `find --json`.

use std::borrow::Cow;

use serde::Serialize;

use crate::{Ending, Found, json};

/// The object for a demo that a query has found.
pub fn found(found: &Found) -> impl Serialize {
    Row {
        path: found.path.to_string_lossy(),
        facts: json::facts(Some(&found.summary)),
        unfinished: found.summary.ending == Ending::Unfinished,
        withheld: json::list(&found.withheld),
        files: json::Files::if_several(&found.parts, &found.strays),
    }
}

#[derive(Serialize)]
struct Row<'a, F> {
    path: Cow<'a, str>,
    #[serde(flatten)]
    facts: F,
    unfinished: bool,
    withheld: Vec<json::Withheld>,
    #[serde(flatten)]
    files: Option<json::Files>,
}
