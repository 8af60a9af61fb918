//! Real matches come back byte for byte and in order.

use tickreel_player::Demo;
use tickreel_suite::{TraceEntry, traces};

use crate::support::{Folder, base64};

#[test]
fn every_trace_comes_back_through_record_and_cat() {
    for trace in traces("real matches through record and cat") {
        let names: Vec<_> = trace.channels.iter().map(|name| serde_json::to_string(name).unwrap()).collect();
        let line = |TraceEntry { tick, channel, keyframe, payload }: &TraceEntry| {
            let (name, keyframe) = (&names[*channel], if *keyframe { r#","keyframe":true"# } else { "" });
            format!("{{\"tick\":{tick},\"channel\":{name},\"base64\":\"{}\"{keyframe}}}\n", base64(payload))
        };
        let input: String = trace.entries.iter().map(line).collect();
        let folder = Folder::new();
        folder.write("in.jsonl", &input);
        let evidence = folder.run(&format!("record a.reel --input in.jsonl --tick-rate {}", trace.tick_rate)).quiet();
        folder.write("evidence.json", evidence.out);
        folder.run("verify a.reel --evidence evidence.json").quiet();
        assert!(folder.run("cat a.reel --json").quiet().out == input, "{} came back changed", trace.name);

        let stored =
            Demo::open_file(folder.path("a.reel")).unwrap().records().map(|record| record.unwrap().payload().to_vec());
        assert!(stored.eq(trace.entries.into_iter().map(|entry| entry.payload)), "{} is stored changed", trace.name);
    }
}
