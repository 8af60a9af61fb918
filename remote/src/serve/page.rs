//! `GET /`: the newest matches, with the command to watch each.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fmt::{self, Display},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Extension,
    extract::State,
    http::{HeaderMap, header},
    response::{Html, IntoResponse},
};
use tickreel_format::raw::Escaped;
use tickreel_player::{PartSource, Timecode};

use super::{
    feed::due_after,
    routes::{Asker, FOR_A_MOMENT, NOT_NOW, Refusal, Site},
    summary::Summary,
};

const MATCHES_MAX: usize = 200;
const NAMES_SHOWN: usize = 12;

/// Whether a URL means nothing to any shell, in double quotes.
pub(super) fn is_plain(url: &str) -> bool {
    url.len() < 512 && url.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:/[]".contains(&byte))
}

pub(super) async fn get(
    State(site): State<Arc<Site>>,
    Extension(viewer): Asker,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    let names = site.library.names().await.map_err(|_| NOT_NOW)?;
    let mut files: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for (name, stamp) in names.iter() {
        let part = PartSource::file(name);
        files.entry(part.first_path()).or_default().push((part.number(), name, *stamp));
    }
    // The dates of files inside the delay are news, so those files count as equally new.
    let (mut files, now) = (Vec::from_iter(files.into_values()), Instant::now() + Duration::from_secs(1));
    let date = |date| Some(date).filter(|date| due_after(*date, site.library.delay) <= now);
    files.sort_by_cached_key(|parts| parts.iter().map(|(.., stamp)| date(stamp.1).map(Reverse)).min());
    let mut matches: Vec<Vec<Arc<Summary>>> = Vec::new();
    for mut parts in files {
        parts.sort_by_key(|(number, ..)| *number);
        let mut known = Vec::new();
        for (_, name, stamp) in parts {
            known.extend(site.summaries.of(&site.library, name, stamp, viewer).await);
        }
        matches.extend(Some(known).filter(|known| !known.is_empty()));
        if matches.len() == MATCHES_MAX {
            break;
        }
    }
    matches.sort_by_cached_key(|parts| Reverse((parts.iter().any(|part| part.live), parts[0].start_time.clone())));
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let base = site.public_url.clone().unwrap_or_else(|| {
        let host = text("host").filter(|host| !host.is_empty() && !host.contains('/') && is_plain(host));
        let scheme = text("x-forwarded-proto").filter(|scheme| *scheme == "https").unwrap_or("http");
        format!("{scheme}://{}", host.map_or(site.address.to_string(), String::from))
    });
    let page = Page { base: &base, delay: site.library.delay, matches: &matches };
    Ok(([(header::CACHE_CONTROL, FOR_A_MOMENT)], Html(page.to_string())))
}

struct Page<'a> {
    base: &'a str,
    delay: Duration,
    /// Each with at least one part.
    matches: &'a [Vec<Arc<Summary>>],
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n")?;
        f.write_str("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n")?;
        write!(f, "<title>Matches</title>\n<style>\n{}</style>\n<h1>Matches</h1>\n<p>", include_str!("page.css"))?;
        if !self.delay.is_zero() {
            write!(f, "Everything is shown {} after it happened. ", Timecode::new(self.delay))?;
        }
        match self.matches.len() {
            0 => f.write_str("There is no match yet.")?,
            _ => f.write_str("A game's own viewer takes the same address as <code>tickreel-view</code>.")?,
        }
        f.write_str("</p>\n")?;
        self.matches.iter().try_for_each(|parts| self.write_match(f, parts))?;
        let newest = if self.matches.len() == MATCHES_MAX { "These are the newest. " } else { "" };
        writeln!(f, "<footer>{newest}<a href=\"demos\">All demos as JSON</a></footer>")
    }
}

impl Page<'_> {
    fn write_match(&self, f: &mut fmt::Formatter<'_>, parts: &[Arc<Summary>]) -> fmt::Result {
        let (first, last) = (&parts[0], &parts[parts.len() - 1]);
        let (class, state) = match last.seal_reason {
            _ if last.live => ("live", "LIVE"),
            None => ("over", "Unfinished"),
            Some("clip") => ("over", "Clip"),
            Some(_) => ("over", "Finished"),
        };
        let title = [&last.map, &last.game].into_iter().find(|text| !text.is_empty()).unwrap_or(&first.path);
        write!(f, "<article>\n<h2><span class=\"{class}\">{state}</span> <bdi>{}</bdi></h2>\n<p>", Escaped(title))?;
        for fact in [&last.game, &last.server].into_iter().filter(|fact| !fact.is_empty() && *fact != title) {
            write!(f, "<bdi>{}</bdi> · ", Escaped(fact))?;
        }
        let length =
            Duration::try_from_secs_f64(parts.iter().map(|part| part.duration_seconds).sum()).unwrap_or_default();
        let start = first.start_time.get(..16).unwrap_or_default().replace('T', " ");
        writeln!(f, "{start} UTC · {} long</p>", Timecode::new(length))?;
        if !last.players.is_empty() {
            f.write_str("<p class=\"players\">")?;
            last.players
                .iter()
                .take(NAMES_SHOWN)
                .try_for_each(|player| write!(f, "<bdi>{}</bdi> ", Escaped(&player.name)))?;
            f.write_str(if last.players.len() > NAMES_SHOWN { "and more</p>\n" } else { "</p>\n" })?;
        }
        // Brackets, as in an IPv6 address, are a pattern to a shell.
        let quote = if self.base.contains('[') { "\"" } else { "" };
        writeln!(f, "<pre>tickreel-view {quote}{}{}{quote}</pre>\n</article>", self.base, first.url)
    }
}
