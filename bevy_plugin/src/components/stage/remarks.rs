//! The remarks on the tick that is playing.

use bevy::platform::{
    collections::{HashMap, HashSet},
    hash::RandomState,
};

use super::model::Model;
use crate::components::wire::{Pace, Remark};

#[derive(Default)]
pub struct Remarks(HashMap<usize, OnType>);

/// How one type's changes were made.
#[derive(Default)]
pub struct OnType {
    inserted: HashSet<u64, RandomState>,
    pace: Option<Pace>,
    /// The entities that `pace` is about, or `None` for all.
    paced: Option<HashSet<u64, RandomState>>,
}

impl Remarks {
    /// Adds a remark on the type with this number. It keeps only the ids that have a value, which bounds its memory.
    pub fn add(&mut self, number: usize, remark: Remark, model: &Model) {
        let known = |ids: Vec<u64>| ids.into_iter().filter(|id| model.value(number, *id).is_some());
        let on_type = self.0.entry(number).or_default();
        on_type.inserted.extend(remark.inserted.into_iter().flat_map(known));
        on_type.pace = remark.frame.or(on_type.pace);
        if let Some(ids) = remark.only {
            on_type.paced.get_or_insert_default().extend(known(ids));
        }
    }

    pub fn on(&self, number: usize) -> Option<&OnType> {
        self.0.get(&number)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl OnType {
    pub fn is_inserted(&self, id: u64) -> bool {
        self.inserted.contains(&id)
    }

    /// The frame that changed this entity's value, or `None` if the tick did.
    pub fn pace_of(&self, id: u64) -> Option<Pace> {
        self.pace.filter(|_| self.paced.as_ref().is_none_or(|ids| ids.contains(&id)))
    }
}
