//! Any records come back from any transform, and any stored bytes give an error or the declared length.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tickreel_format::raw::transform::{Past, Plan, Trail, Transformer, Words, stored_bytes_max};

/// A method, then each record's tick step and length, then bytes.
type Group<'a> = (u8, Vec<(bool, u8)>, &'a [u8]);

fuzz_target!(|groups: Vec<Group<'_>>| {
    let (mut transformer, mut trail, mut past, mut wild_past) = <(Transformer, Trail, Past, Past)>::default();
    for (method, lens, bytes) in groups {
        let plan = Plan {
            row_records: (method >> 4).into(),
            words: [Words::Bytes, Words::Little, Words::Big][usize::from(method & 3) % 3],
            second_order: method & 4 != 0,
            columns: method & 8 != 0,
        };
        let records = || {
            lens.iter().scan(0, |tick, (step, len)| {
                *tick += u64::from(*step);
                Some((*tick, u32::from(*len)))
            })
        };
        let len: usize = records().map(|(_, len)| len as usize).sum();
        if let Ok(undone) = transformer.undo(plan, &mut wild_past, records(), bytes) {
            assert_eq!(undone.len(), len);
        }

        // Repeating the bytes makes rows that are shifted copies of each other.
        let payloads: Vec<u8> = bytes.iter().chain(&[0]).copied().cycle().take(len).collect();
        let mut stored = Vec::new();
        let plan = transformer.apply(plan, &mut trail, records(), &payloads, &mut stored);
        assert!(stored.len() <= stored_bytes_max(len) + 2 * lens.len() + 1);
        assert_eq!(transformer.undo(plan, &mut past, records(), &stored), Ok(payloads));
    }
});
