//! Times every kind of search over HTTP, in a small and a large folder.

use jiff::Timestamp;
use tickreel_remote::Server;
use tickreel_suite::{http, mix};

use crate::{
    TOKEN,
    corpus::{ALL_PLAYERS, ALL_WORDS, FIRST_START, INTERVAL_SECONDS, MAPS, SERVERS, map, player, ranked, word},
    timed,
};

/// How many searches of each kind are timed. Every fourth is by staff.
const SEARCHES: u64 = 40;

/// What a search's values are drawn from.
struct Draw<'a> {
    seed: u64,
    matches: u64,
    /// The `after` of each page of the whole list but the first.
    pages: &'a [String],
}

impl Draw<'_> {
    fn below(&self, nth: u64, count: u64) -> u64 {
        mix(self.seed * 8 + nth) % count
    }

    fn common_word(&self, nth: u64) -> String {
        word(self.below(nth, 20))
    }

    fn date(&self) -> String {
        let start = FIRST_START + self.below(6, self.matches) * INTERVAL_SECONDS;
        Timestamp::from_second(start as i64).unwrap().strftime("%Y-%m-%d").to_string()
    }

    fn time(&self) -> String {
        format!("{:02}:{:02}", self.below(4, 24), self.below(5, 60))
    }

    fn player(&self) -> (String, String) {
        let (id, name) = player(ranked(self.seed, ALL_PLAYERS));
        (id, name.replace('É', "e"))
    }

    /// A page in the older half of the list.
    fn deep_page(&self) -> &str {
        &self.pages[self.pages.len() - 1 - self.below(7, self.pages.len().div_ceil(2) as u64) as usize]
    }
}

const KINDS: &[(&str, fn(&Draw) -> String)] = &[
    ("no filter", |_| "/".into()),
    ("a deep page", |it| format!("/?after={}", it.deep_page())),
    ("a player's name", |it| format!("/?player={}", it.player().1)),
    ("two letters of a name", |it| format!("/?player={}", it.common_word(0))),
    ("a player's id", |it| format!("/?player={}", it.player().0)),
    ("a player's page", |it| format!("/player?id={}", it.player().0)),
    ("a map", |it| format!("/?map={}", map(it.below(0, MAPS)))),
    ("a server", |it| format!("/?server=eu-{}", it.below(0, SERVERS))),
    ("a date", |it| format!("/?date={}", it.date())),
    ("a time of day", |it| format!("/?time={}&tz=%2B01:00", it.time())),
    ("player, date and time", |it| format!("/?player={}&date={}&time={}", it.player().1, it.date(), it.time())),
    ("a mark", |it| format!("/?mark={}", ["ban", "round", "aim+snap", "report"][it.below(0, 4) as usize])),
    ("a common word", |it| format!("/?chat={}", it.common_word(0))),
    ("a common word, deep page", |it| format!("/?chat={}&after={}", it.common_word(0), it.deep_page())),
    ("a rare word", |it| format!("/?chat={}", word(it.below(0, 2 * ALL_WORDS)))),
    ("three common words", |it| format!("/?chat={}", [0, 1, 2].map(|nth| it.common_word(nth)).join("+"))),
    ("a word's beginning", |it| format!("/?chat={}*", word(80 + it.below(0, 1000)))),
    ("player, map and word", |it| {
        format!(
            "/?player={}&map={}&chat={}",
            it.player().0,
            map(it.below(0, MAPS)),
            word(ranked(it.seed + 1, ALL_WORDS))
        )
    }),
];

/// Prints the p95 of each kind, and gives that of all searches in each folder, in milliseconds.
pub fn compare(servers: &[Server; 2], counts: [u64; 2]) -> [f64; 2] {
    let pages = servers.each_ref().map(pages_of);
    let mut all = [Vec::new(), Vec::new()];
    println!(
        "\n{:<28}{:>10}{:>10}{:>8}{:>20}",
        "p95 in ms, with matches:", counts[0], counts[1], "ratio", "mean results"
    );
    for (kind, target) in KINDS {
        let (mut times, mut results) = ([Vec::new(), Vec::new()], [0; 2]);
        // The folders take turns, so that a busy moment of the machine costs both alike.
        for (seed, nth) in (0..SEARCHES).flat_map(|seed| [(seed, 0), (seed, 1)]) {
            let target = target(&Draw { seed, matches: counts[nth], pages: &pages[nth] });
            let staff = format!("Authorization: Bearer {TOKEN}");
            let headers: &[&str] = if seed % 4 == 3 { &[&staff] } else { &[] };
            let (response, seconds) = timed(|| http::get(servers[nth].address(), &target, headers));
            assert!(response.status() == 200 && !response.text().contains("notice"), "{target}");
            times[nth].push(seconds * 1000.0);
            results[nth] += response.text().matches("<article").count() as u64;
        }
        let ([small, large], [few, many]) =
            (times.each_mut().map(|times| p95(times)), results.map(|all| all as f64 / SEARCHES as f64));
        println!("{kind:<28}{small:>10.2}{large:>10.2}{:>8.1}{few:>12.1}{many:>8.1}", large / small);
        all.iter_mut().zip(times).for_each(|(all, times)| all.extend(times));
    }
    all.each_mut().map(|times| p95(times))
}

fn p95(times: &mut [f64]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() * 95).div_ceil(100) - 1]
}

fn pages_of(server: &Server) -> Vec<String> {
    let next_of = |target: &str| {
        let page = http::get(server.address(), target, &[]).text();
        Some(page.split_once("?after=")?.1.split_once('"')?.0.to_owned())
    };
    std::iter::successors(next_of("/"), |after| next_of(&format!("/?after={after}"))).collect()
}
