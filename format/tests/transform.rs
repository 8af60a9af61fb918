//! Every transform inverts exactly, and its decoder survives any bytes.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use tickreel_format::raw::transform::{Past, Plan, Trail, Transformer, Words, stored_bytes_max};

/// Records as ticks and payloads.
type Group = Vec<(u64, Vec<u8>)>;

#[derive(Clone, Debug)]
enum Change {
    Add(Index, u8),
    Insert(Index, Vec<u8>),
    Remove(Index, usize),
    Rotate(Index),
    Empty,
}

fn plan() -> impl Strategy<Value = Plan> {
    (0..4u32, select(&[Words::Bytes, Words::Little, Words::Big]), any::<[bool; 2]>())
        .prop_map(|(row_records, words, [second_order, columns])| Plan { row_records, words, second_order, columns })
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        12 => any::<(Index, u8)>().prop_map(|(at, amount)| Change::Add(at, amount)),
        2 => (any::<Index>(), vec(any::<u8>(), 1..40)).prop_map(|(at, bytes)| Change::Insert(at, bytes)),
        2 => (any::<Index>(), 1..40usize).prop_map(|(at, len)| Change::Remove(at, len)),
        1 => any::<Index>().prop_map(Change::Rotate),
        1 => Just(Change::Empty),
    ]
}

/// Groups whose records each follow from the one before, as a snapshot's do.
fn groups() -> impl Strategy<Value = Vec<(Plan, Group)>> {
    let record = (0..3u64, vec(change(), 0..3));
    (vec(any::<u8>(), 0..300), vec((plan(), vec(record, 1..30)), 1..4)).prop_map(|(mut state, groups)| {
        let mut tick = 0;
        let mut record = |(step, changes): (u64, Vec<Change>)| {
            tick += step;
            for change in changes {
                let len = state.len();
                match change {
                    Change::Insert(at, bytes) => drop(state.splice(at.index(len + 1)..at.index(len + 1), bytes)),
                    Change::Empty => return (tick, Vec::new()),
                    _ if len == 0 => {}
                    Change::Add(at, amount) => *at.get_mut(&mut state) = at.get(&state).wrapping_add(amount),
                    Change::Remove(at, count) => drop(state.drain(at.index(len)..len.min(at.index(len) + count))),
                    Change::Rotate(at) => state.rotate_left(at.index(len)),
                }
            }
            (tick, state.clone())
        };
        groups.into_iter().map(|(plan, records)| (plan, records.into_iter().map(&mut record).collect())).collect()
    })
}

fn shape(group: &Group) -> impl Iterator<Item = (u64, u32)> {
    group.iter().map(|(tick, payload)| (*tick, payload.len() as u32))
}

fn joined(group: &Group) -> Vec<u8> {
    group.iter().flat_map(|(_, payload)| payload).copied().collect()
}

fn apply(plan: Plan, trail: &mut Trail, group: &Group) -> (Plan, Vec<u8>) {
    let mut stored = Vec::new();
    (Transformer::default().apply(plan, trail, shape(group), &joined(group), &mut stored), stored)
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_plan_inverts_exactly_from_group_to_group(groups in groups()) {
        let (mut encoder, mut decoder) = <(Transformer, Transformer)>::default();
        let (mut trail, mut past) = <(Trail, Past)>::default();
        for (plan, group) in groups {
            let (bytes, mut stored) = (joined(&group), Vec::new());
            let plan = encoder.apply(plan, &mut trail, shape(&group), &bytes, &mut stored);
            prop_assert!(stored.len() <= stored_bytes_max(bytes.len()) + 2 * group.len());
            prop_assert_eq!(decoder.undo(plan, &mut past, shape(&group), &stored), Ok(bytes));
        }
    }

    #[test]
    fn changed_bytes_give_an_error_or_the_declared_length(
        groups in groups(),
        edits in vec(any::<(Index, u8)>(), 0..4),
        junk in vec(any::<u8>(), 0..6),
    ) {
        let (mut decoder, mut trail, mut past) = <(Transformer, Trail, Past)>::default();
        for (plan, group) in groups {
            let (plan, mut stored) = apply(plan, &mut trail, &group);
            edits.iter().for_each(|(at, byte)| *at.get_mut(&mut stored) = *byte);
            for stored in [[&junk[..], &stored].concat(), stored] {
                let undone = decoder.undo(plan, &mut past, shape(&group), &stored);
                prop_assert!(undone.is_err() || undone.is_ok_and(|bytes| bytes.len() == joined(&group).len()));
            }
        }
    }
}

const BY_TICK: Plan = Plan { row_records: 0, words: Words::Little, second_order: false, columns: false };

/// Worked out from the format's page, so that encoder and decoder cannot drift from it together.
#[test]
fn the_stored_bytes_are_as_the_format_says() {
    let counter = |value: u32| [&value.to_le_bytes()[..], &[7]].concat();
    let group: Group = [300, 297, 294].into_iter().map(counter).zip(0..).map(|(row, tick)| (tick, row)).collect();
    let first_order = [0, 0b10011, 1, 1, 44, 1, 7, 0xFD, 0xFD];
    assert_eq!(apply(BY_TICK, &mut Trail::default(), &group).1, first_order);
    let second_order = [0, 0b10011, 1, 0, 44, 1, 7, 0xFD];
    assert_eq!(apply(Plan { second_order: true, ..BY_TICK }, &mut Trail::default(), &group).1, second_order);

    let mut past = Past::default();
    let mut undo = |plan, len, rows: u64, stored: &[u8]| {
        Transformer::default().undo(plan, &mut past, (0..rows).map(|tick| (tick, len)), stored).unwrap()
    };
    let columns = Plan { words: Words::Big, columns: true, ..BY_TICK };
    let rows = undo(columns, 4, 8, &[0, 0, 0, 0b01, 0b10, 0, 0, 0, 0, 1, 0xFF]);
    assert_eq!(rows[..12], [0, 0, 1, 0, 0, 0, 0, 0xFF, 0, 0, 0, 0xFF]);
    // From byte 1 on, the row follows the bytes two further on in the last.
    assert_eq!(undo(BY_TICK, 16, 1, &[1, 1, 4, 0, 0])[..4], [0, 0xFF, 0, 0]);
}

#[test]
fn what_another_channel_held_does_not_show() {
    let rows = |seed: u32, len: u32| -> Group {
        let row = |tick: u32| {
            (tick * 5..len).flat_map(|id| (id ^ seed).wrapping_pow(3).wrapping_mul(0x9E37_79B1).to_le_bytes()).collect()
        };
        (0..8).map(|tick| (tick.into(), row(tick))).collect()
    };
    let (public, hidden, mut stored) = (rows(1, 60), rows(2, 9000), Vec::new());
    let mut shared = Transformer::default();
    shared.apply(BY_TICK, &mut Trail::default(), shape(&hidden), &joined(&hidden), &mut Vec::new());
    shared.apply(BY_TICK, &mut Trail::default(), shape(&public), &joined(&public), &mut stored);
    assert_eq!(stored, apply(BY_TICK, &mut Trail::default(), &public).1);
}

#[test]
fn an_entity_that_comes_or_goes_costs_only_itself() {
    let entity = |id: u32| (1..=6).flat_map(move |field: u32| (id * 7 + field).wrapping_mul(0x9E37_79B1).to_le_bytes());
    let snapshot = |ids: &mut dyn Iterator<Item = u32>| vec![(0, ids.flat_map(entity).collect())];
    let mut trail = Trail::default();
    apply(BY_TICK, &mut trail, &snapshot(&mut (0..100)));
    let next = snapshot(&mut (0..20).chain([500]).chain(20..60).chain(63..100));
    let masks = next[0].1.len() / 8;
    assert!(apply(BY_TICK, &mut trail, &next).1.len() <= masks + 24 + 10);
}
