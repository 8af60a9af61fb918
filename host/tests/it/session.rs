//! The JSON Lines session, without the command around it.

use serde_json::Value;
use tickreel_host::{
    Host,
    jsonl::{LineQueue, Session},
};

use crate::support::{Site, texts};

const INPUT: &str = r#"{"type":"header","tick_rate":10,"players":[{"id":1,"name":"Ada"}]}
{"tick":0,"channel":"world","text":"state","keyframe":true}
{"tick":0,"channel":"moves","text":"é"}
not JSON
{"type":"ban","tick":1,"hold":"b","request":7}
{"tick":2,"channel":"world","text":"half of a state","keyframe":true}
{"tick":2,"channel":"wor"#;

#[test]
fn blocks_of_any_size_give_the_same_answers_and_demo() {
    for block_bytes in [1, 7, INPUT.len()] {
        let site = Site::new();
        let mut session = Session::start(Host::start(site.config("")), None, LineQueue::for_answers());
        for block in INPUT.as_bytes().chunks(block_bytes) {
            session.feed(block);
        }
        session.finish();

        let lines = std::iter::from_fn(|| session.client_mut().pop());
        let answers: Vec<Value> = lines.map(|line| serde_json::from_str(&line).unwrap()).collect();
        let mut types: Vec<_> = answers.iter().map(|answer| answer["type"].as_str().unwrap()).collect();
        // The clip and the match file are sealed side by side.
        types[3..].sort_unstable();
        assert_eq!(types, ["ready", "keyframe", "error", "evidence", "sealed"]);
        assert!(answers[2]["line"] == 4 && answers.iter().any(|answer| answer["request"] == 7), "{answers:?}");
        let demo = &site.demos("matches")[0];
        assert_eq!(texts(demo, "moves"), ["é"]);
        assert_eq!(texts(demo, "world"), ["state"]);
        assert_eq!(texts(demo, "roster"), [r#"[{"id":"1","name":"Ada"}]"#]);
    }
}
