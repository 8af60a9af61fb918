//! `/health` and `/metrics`.

use std::{
    env, fs,
    io::Write,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use serde_json::{Value, json};
use tickreel_host::{Config, Header, Host, Offence, TickRate, status::PushHeartbeat};
use tickreel_remote::Pusher;
use tickreel_suite::{left_out, wait_until};

use crate::support::{HOUR, STAFF, Site};

/// A host in the served folder, on an empty server.
fn host(site: &Site) -> Host {
    let settings = Config::layers().set("dir", site.path("")).set("min_free_mib", "0").set("record_kib", "1");
    let mut host = Host::start(settings.set("server", "eu-1").set("post_roll_seconds", "0").load().unwrap());
    host.begin(Header::new("arena", "dm_box", TickRate::hz(10)));
    host.set_empty(true);
    host.advance(0, |_| {});
    host
}

/// Tends the host until staff get a status that is as `wanted`.
fn until(site: &Site, host: &mut Host, wanted: impl Fn(&Value) -> bool) -> Value {
    let mut status = Value::Null;
    wait_until("the status is as wanted", || {
        // This only keeps the loop from taking a whole processor.
        std::thread::sleep(Duration::from_millis(50));
        host.tend();
        status = serde_json::from_slice(&site.get("/staff/health", &[STAFF]).body).unwrap();
        wanted(&status)
    });
    status
}

/// All that the public gets, but for the date.
fn public_answers(site: &Site) -> [String; 2] {
    ["/health", "/metrics"].map(|path| {
        let answer = site.get(path, &[]);
        let mut headers: Vec<_> = answer.headers.iter().filter(|(name, _)| *name != "date").collect();
        headers.sort();
        format!("{}\n{headers:?}\n{}", answer.line, answer.text())
    })
}

fn lose_a_record(host: &mut Host) {
    let world = host.channel("world");
    host.record(world, [0; 2000]);
}

fn has_problem(status: &Value, kind: &str) -> bool {
    status["problems"].as_array().unwrap().iter().any(|problem| problem["kind"] == kind)
}

#[test]
fn nothing_that_happens_inside_the_delay_changes_a_byte_of_the_publics_answers() {
    let site = Site::started(HOUR);
    let mut host = host(&site);
    until(&site, &mut host, |status| status["servers"][0]["state"] == "idle");
    let before = public_answers(&site);
    assert!(before[0].contains("200 OK") && before[0].contains("no-store") && before[1].contains("no-store"));
    assert!(before[0].ends_with("{\"scope\":\"servers\",\"well\":true,\"problems\":[]}\n"), "{}", before[0]);

    host.join("7", "Ada");
    (1..50).for_each(|tick| host.advance(tick, |_| {}));
    until(&site, &mut host, |status| status["servers"][0]["state"] == "recording");
    assert_eq!(public_answers(&site), before, "a match has begun");

    host.save_evidence(Offence::ban("ban-ada"));
    lose_a_record(&mut host);
    host.advance(50, |_| {});
    let push = PushHeartbeat::start(&site.path(""), "push-1", "s3://demos", true).unwrap();
    push.failed("evidence/ban-ada.reel: refused");
    until(&site, &mut host, |status| has_problem(status, "loss") && has_problem(status, "push"));
    assert_eq!(site.get("/staff/health", &[STAFF]).status(), 503);
    assert_eq!(public_answers(&site), before, "a ban, a loss and a failed upload");

    push.end();
    host.shut_down();
    until(&site, &mut host, |status| status["servers"][0]["state"] == "shut_down");
    assert_eq!(public_answers(&site), before, "the match has ended");

    for path in ["/staff/health", "/staff/metrics"] {
        assert_eq!(site.get(path, &[]).status(), 401);
    }
    for path in ["/demos/.status/server-eu-1.status", "/demos/.pushed/push-1.status"] {
        assert_eq!(site.get(path, &[]).status(), 404);
    }
}

#[test]
fn after_the_delay_the_public_learns_only_the_kind_of_trouble() {
    let site = Site::started(Duration::from_secs(1));
    let mut host = host(&site);
    lose_a_record(&mut host);
    until(&site, &mut host, |_| site.get("/health", &[]).status() == 503);
    let shown = site.get("/health", &["Accept: text/html"]).text();
    assert_eq!(shown, "{\"scope\":\"servers\",\"well\":false,\"problems\":[{\"kind\":\"loss\"}]}\n");
    let metrics = site.get("/metrics", &[]);
    assert!(metrics.status() == 200 && metrics.text().contains("tickreel_problem{kind=\"loss\"} 1\n"));
    assert!(metrics.text().contains("tickreel_well{scope=\"servers\"} 0\n") && !metrics.text().contains("eu-1"));
}

#[test]
fn a_killed_host_shows_at_once_whatever_the_delay() {
    let site = Site::started(HOUR);
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/v2/status/recording.status");
    site.write(".status/server-main.status", &fs::read(golden).unwrap());
    site.write(".status/server-main.lock", b"");
    let answer = site.get("/health", &[]);
    assert_eq!(answer.status(), 503);
    assert_eq!(serde_json::from_slice::<Value>(&answer.body).unwrap()["problems"], json!([{"kind": "killed"}]));
}

#[test]
fn an_archive_speaks_only_for_itself_and_a_folder_without_a_host_is_not_well() {
    let (site, archive) = (Site::new(HOUR), Site::started(Duration::ZERO));
    assert_eq!(archive.get("/health", &[]).status(), 503);
    let mut host = host(&site);
    host.join("7", "Ada");
    host.advance(1, |_| {});
    host.shut_down();
    Pusher::new(site.path(""), archive.path("").to_str().unwrap()).unwrap().push(|_| {}).unwrap();
    let status = until(&archive, &mut host, |status| status["well"] == true);
    assert_eq!((&status["scope"], &status["servers"]), (&json!("archive"), &json!([])));

    let regions = Site::started(Duration::ZERO);
    Pusher::new(site.path(""), regions.path("eu").to_str().unwrap()).unwrap().push(|_| {}).unwrap();
    assert_eq!(regions.get("/health", &[]).status(), 200);

    let mut delayed = Site::new(HOUR);
    Pusher::new(site.path(""), delayed.path("").to_str().unwrap()).unwrap().push(|_| {}).unwrap();
    delayed.start();
    assert_eq!(delayed.get("/health", &[]).status(), 503, "the first upload tells that a match has ended");
}

#[test]
fn staff_get_the_metrics_that_the_manual_names_and_prometheus_accepts() {
    let site = Site::started(HOUR);
    let mut host = host(&site);
    lose_a_record(&mut host);
    let push = PushHeartbeat::start(&site.path(""), "push-1", r#"C:\a "b""#, true).unwrap();
    push.succeeded();
    until(&site, &mut host, |status| {
        status["servers"][0]["lost"]["records"] == 1
            && status["folders"][0]["budget"].is_object()
            && status["pushes"][0]["success_age_seconds"].is_number()
    });
    let metrics = site.get("/staff/metrics", &[STAFF]).text();
    for sample in [
        "tickreel_server_state{server=\"eu-1\",state=\"idle\"} 1\n",
        "tickreel_server_problem{server=\"eu-1\",kind=\"loss\"} 1\n",
        "tickreel_server_lost_records_total{server=\"eu-1\"} 1\n",
        "tickreel_folder_budget_bytes{folder=\".\"} 10737418240\n",
    ] {
        assert!(metrics.contains(sample), "no {sample} in\n{metrics}");
    }

    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let names_in = |text: &str| {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
        words.filter(|word| word.starts_with("tickreel_")).map(String::from).collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(names_in(&fs::read_to_string(docs.join("monitoring.md")).unwrap()), names_in(&metrics));
    let rules = docs.join("prometheus-alerts.yml");
    assert!(names_in(&fs::read_to_string(&rules).unwrap()).is_subset(&names_in(&metrics)));

    let Some(promtool) = env::var_os("REEL_PROMTOOL") else { return left_out("REEL_PROMTOOL does not name promtool") };
    for text in [metrics, site.get("/metrics", &[]).text()] {
        let mut check = Command::new(&promtool).args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
        check.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(check.wait().unwrap().success(), "{text}");
    }
    assert!(Command::new(&promtool).args(["check", "rules"]).arg(rules).output().unwrap().status.success());
}

#[test]
fn a_host_is_not_hidden_by_a_push_into_its_folder() {
    let site = Site::started(Duration::ZERO);
    site.write("index/hashes/0/0", b"matches/0");
    site.write("eu/.status/server-main.status", b"damaged");
    let status: Value = serde_json::from_slice(&site.get("/staff/health", &[STAFF]).body).unwrap();
    assert_eq!((&status["scope"], &status["well"]), (&json!("servers"), &json!(false)));
}
