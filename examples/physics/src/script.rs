//! What the two players do.

use std::hash::{DefaultHasher, Hash, Hasher};

use tickreel_determinism::Inputs;

/// Each player's stick, as two bytes of noise that change four times a second on average.
pub fn inputs_at(tick: u64, inputs: &mut Inputs) {
    for player in 0..2 {
        let mut hasher = DefaultHasher::new();
        (tick, player).hash(&mut hasher);
        let dice = hasher.finish();
        if inputs.get(player).is_none() || dice.is_multiple_of(15) {
            inputs.set(player, ((dice >> 32) as u16).to_le_bytes());
        }
    }
}
