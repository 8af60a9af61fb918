//! What the encoder remembers of each slot. A recording can name any number of channels, so only the slots that are in
//! use take more than an index.

use crate::raw::{
    entries::{Declarations, Slot},
    pack::Model,
};

/// The most bytes that a chunk takes for one audience's sections, beside their entries and declarations.
const SECTION_BYTES: usize = 192;
/// The most bytes that a channel's declaration takes, beside its name and schema.
const DECLARATION_BYTES: usize = 8;
/// In [`Slots::indexes`], a slot that is not declared or has been forgotten.
const NO_INDEX: u32 = u32::MAX;

pub(super) struct SlotState {
    pub slot: Slot,
    /// The lane of the slot's audience, once the open segment has used the slot.
    pub lane: Option<usize>,
    /// The channel's number, once the open segment has declared it.
    pub number: Option<u32>,
    /// The number by which entries name the slot.
    slot_number: u32,
}

#[derive(Default)]
pub(super) struct Slots {
    /// By slot number, the slot's index in `states` and `models`.
    indexes: Vec<u32>,
    pub states: Vec<SlotState>,
    pub models: Vec<Model>,
    /// The numbers of the slots that the next chunk uses; `None` if it may use any that was ever declared.
    coming: Option<Vec<u32>>,
    /// The most bytes that the next chunk can need for its sections' frames and its declarations.
    pub overhead_bytes: usize,
}

impl Slots {
    /// Takes the declarations, and leaves their list empty.
    pub fn declare(&mut self, declared: &mut Declarations) {
        if declared.is_complete {
            self.coming = Some(declared.slots.iter().map(|(slot_number, _)| *slot_number).collect());
            self.overhead_bytes = 0;
        }
        for (slot_number, slot) in declared.slots.drain(..) {
            self.overhead_bytes += match &slot {
                Slot::Channel(spec) => spec.name().len() + spec.schema().map_or(0, str::len) + DECLARATION_BYTES,
                Slot::Marks(_) => SECTION_BYTES,
            };
            if self.indexes.len() <= slot_number as usize {
                self.indexes.resize(slot_number as usize + 1, NO_INDEX);
            }
            let index = self.index(slot_number);
            let state = SlotState { slot, lane: None, number: None, slot_number };
            match self.states.get_mut(index) {
                Some(known) if known.slot == state.slot => {}
                Some(replaced) => {
                    *replaced = state;
                    self.models[index] = Model::default();
                }
                None => {
                    self.indexes[slot_number as usize] = self.states.len() as u32;
                    self.states.push(state);
                    self.models.push(Model::default());
                }
            }
        }
    }

    /// A declared slot's index in `states` and `models`.
    pub fn index(&self, slot_number: u32) -> usize {
        self.indexes[slot_number as usize] as usize
    }

    /// The slots that the next chunk adds to the open segment. None are given while all slots together fit a segment.
    pub fn new_to_segment(&self) -> impl Iterator<Item = &Slot> {
        let coming = self.coming.iter().flatten().map(|slot_number| &self.states[self.index(*slot_number)]);
        coming.filter(|state| state.lane.is_none()).map(|state| &state.slot)
    }

    /// Starts a segment.
    pub fn restart(&mut self) {
        self.forget_idle();
        for (state, model) in self.states.iter_mut().zip(&mut self.models) {
            state.lane = None;
            state.number = None;
            model.restart();
        }
    }

    /// Forgets the slots that neither the ending segment nor the next chunk uses, if chunks declare all that they use.
    fn forget_idle(&mut self) {
        let Some(coming) = &self.coming else { return };
        let mut is_kept: Vec<bool> = self.states.iter().map(|state| state.lane.is_some()).collect();
        for slot_number in coming {
            is_kept[self.index(*slot_number)] = true;
        }
        // From the end, so that the slot which is swapped into a removed one's place has been looked at already.
        for index in (0..is_kept.len()).rev().filter(|index| !is_kept[*index]) {
            let forgotten = self.states.swap_remove(index);
            self.models.swap_remove(index);
            self.indexes[forgotten.slot_number as usize] = NO_INDEX;
            if let Some(moved) = self.states.get(index) {
                self.indexes[moved.slot_number as usize] = index as u32;
            }
        }
    }
}
