//! The public never gets a seal that does not match the chunks before it.

use std::time::Duration;

use tickreel_format::raw::{
    block::{self, HEAD_BYTES},
    index::Segment,
    preamble::{LEAD, Preamble},
    seal::{self, Seal},
};
use tickreel_player::{Checks, Demo, Edit, SealReason, Verdict, verify};
use tickreel_recorder::ChannelSpec;
use tickreel_suite::{
    Memory,
    game::{self, Match},
    growing::GrowingFile,
    noise, wait_until,
};

use crate::support::Site;

/// The demo with a new seal, after `change` has had its way with the bytes before the seal and with the index.
fn resealed(bytes: &[u8], change: impl FnOnce(&mut Vec<u8>, &mut [Segment])) -> Vec<u8> {
    let (_, header_len) = block::read_head(bytes[LEAD.len()..].first_chunk().unwrap()).unwrap();
    let preamble = Preamble::parse(&bytes[LEAD.len() + HEAD_BYTES..][..header_len]).unwrap();
    let (chunks, seal) = bytes.split_at(bytes.len() - seal::block_len(bytes.last_chunk().unwrap()).unwrap());
    let (_, mut index) = Seal::parse(&seal[HEAD_BYTES..], &preamble).unwrap();
    let mut forged = chunks.to_vec();
    change(&mut forged, &mut index);
    forged.extend(Seal::new(&preamble.root, &index, SealReason::Finished, None).to_block(&preamble.root, &index));
    assert_eq!(verify(&forged, &Checks::new()).unwrap().verdict(), Verdict::Damaged);
    forged
}

fn public_copy(site: &Site) -> Demo {
    Demo::from_source(site.get("/demos/a.reel", &[]).body).unwrap()
}

#[test]
fn a_seal_that_hides_a_lost_dictionary_is_not_served() {
    let memory = Memory::default();
    let mut recorder = game::builder(&memory).file("a.reel").keyframe_interval(Duration::from_secs(1)).start().unwrap();
    let channel = recorder.channel(ChannelSpec::bytes("world")).unwrap();
    for tick in 0..40 {
        recorder.advance(tick, |keyframe| keyframe.put(channel, noise(0, 120_000)));
    }
    recorder.finish().wait().unwrap();
    let forged = resealed(&memory.bytes("a.reel"), |bytes, index| {
        let segment = index.iter_mut().find(|segment| segment.dictionary_len > 0).unwrap();
        let place = segment.dictionary_place().unwrap();
        bytes.drain(place.start as usize..place.end as usize);
        segment.dictionary_len = 0;
    });
    assert!(Edit::new().redact().write(&Demo::from_source(forged.clone()).unwrap(), Vec::new()).is_err());

    let site = Site::started(Duration::ZERO);
    site.write("a.reel", &forged);
    let copy = public_copy(&site);
    assert_eq!((copy.ticks(), copy.final_hash()), (Some(0..=39), None));
}

#[test]
fn a_live_demo_does_not_get_a_seal_with_other_marks() {
    let forged = resealed(&Match::plain(300).bytes, |_, index| {
        index.iter_mut().find(|segment| !segment.marks.is_empty()).unwrap().marks.clear();
    });
    let site = Site::started(Duration::ZERO);
    let mut file = GrowingFile::create(&site.path("a.reel"), &forged);
    file.grow_to(50);
    wait_until("it is served", || site.get("/demos/a.reel", &[]).status() == 200);
    file.grow_to(100);
    file.die();
    wait_until("its last chunk is served", || public_copy(&site).ticks() == Some(0..=299));
    assert_eq!(public_copy(&site).final_hash(), None);
}
