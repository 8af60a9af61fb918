//! The recorded world as bytes, with what has changed since it was last shown.
//!
//! Each registered type has a table from entity ids to values. Table 0 holds the entities themselves, with empty
//! values.

use std::collections::BTreeSet;

use bevy::platform::{
    collections::{HashMap, HashSet},
    hash::RandomState,
};

use crate::components::wire::Decoded;

// Limits, since a demo may come from anyone. No world whose keyframe a recorder accepts has more bytes than this.
const ENTITIES_MAX: usize = 1 << 20;
const BYTES_MAX: usize = 512 << 20;
/// About how much memory a value takes beside its bytes.
const ENTRY_BYTES: usize = 48;

/// A map by entity id. Its hash has a random seed, since a crafted demo could choose ids that collide.
pub type IdMap<T> = HashMap<u64, T, RandomState>;

/// The id under which a resource's table holds its one value.
const RESOURCE: u64 = 0;

#[derive(Default)]
pub struct Model {
    tables: Vec<Table>,
    /// The tick's messages and events in order, each with its table's number.
    messages: Vec<(usize, Vec<u8>)>,
    /// What shown entities changed on the tick that despawned them: a table's number, an id, and a value or its removal.
    last_values: Vec<(usize, u64, Option<Vec<u8>>)>,
    /// The memory that values and messages take, which is kept under [`BYTES_MAX`].
    bytes: usize,
}

#[derive(Default)]
struct Table {
    values: IdMap<Vec<u8>>,
    /// The ids whose value has been set or removed since the table was last shown.
    changed: HashSet<u64, RandomState>,
    /// Whether its ids are not those of entities.
    is_global: bool,
    /// For a relationship, whose values must be shown in the order of recording: when each was last set.
    order: Option<IdMap<u64>>,
    sets: u64,
    /// Whether the table's channel has played since the reset, which shows that it is neither withheld nor filtered
    /// out.
    has_played: bool,
    /// For each id whose shown value refers to entities (a holder), the ids that it refers to (its targets).
    targets: IdMap<Vec<u64>>,
    /// The same references as `(target, holder)` pairs, to find the holders of a target.
    holders: BTreeSet<(u64, u64)>,
}

impl Model {
    pub fn add_table(&mut self, is_global: bool, is_ordered: bool) {
        self.tables.push(Table { is_global, order: is_ordered.then(IdMap::default), ..Table::default() });
    }

    /// Removes all values, and notes them as changed.
    pub fn reset(&mut self) {
        for table in &mut self.tables {
            table.changed.extend(table.values.drain().map(|(id, _)| id));
            table.has_played = false;
            if let Some(order) = &mut table.order {
                order.clear();
            }
        }
        self.messages.clear();
        self.last_values.clear();
        self.bytes = 0;
    }

    pub fn mark_played(&mut self, number: usize) {
        self.tables[number].has_played = true;
    }

    /// Whether the server's entity is known not to have this component.
    pub fn lacks(&self, number: usize, id: u64) -> bool {
        self.tables[number].has_played && self.value(number, id).is_none()
    }

    pub fn exists(&self, id: u64) -> bool {
        self.tables[0].values.contains_key(&id)
    }

    pub fn spawn(&mut self, id: u64) -> Decoded<()> {
        if self.tables[0].values.len() >= ENTITIES_MAX && !self.exists(id) {
            return Err(format!("there are more than {ENTITIES_MAX} entities"));
        }
        self.set(0, id, Some(&[]))
    }

    pub fn despawn(&mut self, id: u64, is_shown: bool) {
        for (number, table) in self.tables.iter_mut().enumerate().filter(|(_, table)| !table.is_global) {
            let is_unseen = is_shown && table.changed.contains(&id);
            let value = table.values.remove(&id);
            if let Some(value) = &value {
                self.bytes -= ENTRY_BYTES + value.len();
                table.changed.insert(id);
            }
            if let Some(order) = &mut table.order {
                order.remove(&id);
            }
            if is_unseen && reserve(&mut self.bytes, value.as_deref().unwrap_or_default()).is_ok() {
                self.last_values.push((number, id, value));
            }
            // An entity that was never shown needs no removal. Forgetting it bounds the memory of a long seek.
            if !is_shown {
                table.changed.remove(&id);
            }
        }
    }

    pub fn set(&mut self, number: usize, id: u64, value: Option<&[u8]>) -> Decoded<()> {
        let table = &mut self.tables[number];
        match (table.values.get_mut(&id), value) {
            // The usual case on every tick, which needs no allocation.
            (Some(old), Some(new)) if old.len() == new.len() => old.copy_from_slice(new),
            (None, None) => return Ok(()),
            _ => {
                self.bytes -= table.values.remove(&id).map_or(0, |old| ENTRY_BYTES + old.len());
                table.changed.insert(id);
                if let Some(new) = value {
                    reserve(&mut self.bytes, new)?;
                    table.values.insert(id, new.to_vec());
                }
            }
        }
        table.changed.insert(id);
        if let Some(order) = &mut table.order {
            table.sets += 1;
            order.insert(id, table.sets);
        }
        Ok(())
    }

    pub fn set_resource(&mut self, number: usize, value: Option<&[u8]>) -> Decoded<()> {
        self.set(number, RESOURCE, value)
    }

    pub fn add_message(&mut self, number: usize, payload: &[u8]) -> Decoded<()> {
        reserve(&mut self.bytes, payload).map(|()| self.messages.push((number, payload.to_vec())))
    }

    pub fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub fn take_messages(&mut self) -> Vec<(usize, Vec<u8>)> {
        self.bytes -= self.messages.iter().map(|(_, payload)| ENTRY_BYTES + payload.len()).sum::<usize>();
        std::mem::take(&mut self.messages)
    }

    pub fn take_last_values(&mut self) -> Vec<(usize, u64, Option<Vec<u8>>)> {
        let sizes = self.last_values.iter().map(|(.., value)| ENTRY_BYTES + value.as_ref().map_or(0, Vec::len));
        self.bytes -= sizes.sum::<usize>();
        std::mem::take(&mut self.last_values)
    }

    /// Copies a value into `buffer`, so that the model can change while the value is decoded.
    pub fn copy_value<'a>(&self, number: usize, id: u64, buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        self.value(number, id)?.clone_into(buffer);
        Some(buffer)
    }

    pub fn value(&self, number: usize, id: u64) -> Option<&[u8]> {
        self.tables[number].values.get(&id).map(Vec::as_slice)
    }

    /// Takes a table's changed ids, sorted so that the order is the same in every run.
    pub fn take_changed(&mut self, number: usize) -> Vec<u64> {
        let Table { changed, order, .. } = &mut self.tables[number];
        let mut ids: Vec<_> = changed.drain().collect();
        // Draining visits every slot of the set, and a seek leaves it with very many.
        changed.shrink_to(4 * ids.len());
        ids.sort_unstable();
        if let Some(order) = order {
            ids.sort_by_cached_key(|id| order.get(id).copied());
        }
        ids
    }

    /// Notes every value as changed.
    pub fn touch_all(&mut self) {
        self.tables.iter_mut().for_each(Table::touch);
    }

    /// Notes as changed what a seek must compare though the demo has not changed it: resources, which the game may have
    /// changed, and relationships, whose order depends on their siblings.
    pub fn touch_for_jump(&mut self) {
        self.tables.iter_mut().filter(|table| table.is_global || table.order.is_some()).for_each(Table::touch);
    }

    /// Notes an entity and its values as changed, since it is about to be shown as another entity.
    pub fn touch_entity(&mut self, id: u64) {
        self.tables[0].changed.insert(id);
        self.touch_values_of(id);
    }

    pub fn touch_values_of(&mut self, id: u64) {
        for table in self.tables.iter_mut().skip(1).filter(|table| !table.is_global && table.values.contains_key(&id)) {
            table.changed.insert(id);
        }
    }

    /// Whether the shown value of `holder` refers to entities.
    pub fn has_targets(&self, number: usize, holder: u64) -> bool {
        self.tables[number].targets.contains_key(&holder)
    }

    /// Notes every value that refers to `target` as changed, since that entity has been spawned or despawned.
    pub fn touch_holders_of(&mut self, target: u64) {
        for table in &mut self.tables {
            table.changed.extend(table.holders.range((target, 0)..=(target, u64::MAX)).map(|(_, holder)| *holder));
        }
    }

    /// Stores which entities the shown value of `holder` refers to.
    pub fn set_targets(&mut self, number: usize, holder: u64, targets: &[u64]) {
        let table = &mut self.tables[number];
        if table.targets.get(&holder).map_or(&[][..], Vec::as_slice) == targets {
            return;
        }
        for target in table.targets.remove(&holder).into_iter().flatten() {
            table.holders.remove(&(target, holder));
        }
        if !targets.is_empty() {
            table.holders.extend(targets.iter().map(|target| (*target, holder)));
            table.targets.insert(holder, targets.to_vec());
        }
    }
}

impl Table {
    fn touch(&mut self) {
        self.changed.extend(self.values.keys());
    }
}

/// Adds a value's memory to `bytes`, or fails if that would exceed [`BYTES_MAX`].
fn reserve(bytes: &mut usize, value: &[u8]) -> Decoded<()> {
    let total = *bytes + ENTRY_BYTES + value.len();
    if total > BYTES_MAX {
        return Err(format!("the recorded values take more than {} MiB", BYTES_MAX >> 20));
    }
    *bytes = total;
    Ok(())
}
