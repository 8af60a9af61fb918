//! Team chat is for staff alone.

use arena::{ChatLine, Settings};

use crate::play;

#[test]
fn team_chat_is_only_in_the_staff_audience() {
    let played = play(Settings { bots: 6, seed: 9 }, 40);
    let (public, staff): (Vec<_>, Vec<_>) =
        played.demo.records().map(Result::unwrap).partition(|record| record.channel().audience().is_public());
    assert!(staff.iter().all(|r| (r.channel().name(), r.channel().audience().label()) == ("team-chat", "staff")));
    assert!(public.iter().any(|record| record.channel().name() == "chat" && !record.is_keyframe()));

    let lines: Vec<ChatLine> = staff.iter().filter(|r| !r.is_keyframe()).map(|r| r.value().unwrap()).collect();
    assert!(lines.len() >= 3);
    for line in lines {
        let holds = |bytes: &[u8]| bytes.windows(line.text.len()).any(|window| window == line.text.as_bytes());
        assert!(staff.iter().any(|record| holds(record.payload())));
        assert!(!public.iter().any(|record| holds(record.payload())), "{line:?} is in a public record");
        assert!(!played.demo.marks().any(|mark| mark.label().contains(&line.text)), "{line:?} is in a mark");
    }
}
