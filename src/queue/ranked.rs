//! Smallest rank first: the priority, delay and custom orderings.

use std::any::Any;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::sync::Opaque;
use crate::task::{Task, Ticket};

/// A user's key, whatever its type.
pub(crate) trait Key: Any + Send + Sync {
    fn compare(&self, other: &dyn Key) -> Ordering;
}

impl<K: Ord + Any + Send + Sync> Key for K {
    fn compare(&self, other: &dyn Key) -> Ordering {
        let other: &dyn Any = other;
        self.cmp(other.downcast_ref().expect("one function makes all of a queue's keys"))
    }
}

/// A task's place in the order: by the user's key if there is one, and then by ticket. Tickets differ, so no two places
/// are equal however the key behaves, and sequence numbers keep equals in order of arrival (D15).
#[derive(Clone)]
pub(super) struct Place {
    pub(super) key: Option<Opaque<Arc<dyn Key>>>,
    pub(super) ticket: Ticket,
}

impl Ord for Place {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.key, &other.key) {
            (Some(key), Some(other)) => key.compare(&***other),
            _ => Ordering::Equal,
        }
        .then(self.ticket.cmp(&other.ticket))
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.ticket == other.ticket
    }
}

impl Eq for Place {}

impl Hash for Place {
    /// Leaves out nothing. Places with one ticket have one key, so this agrees with `eq`.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.key, self.ticket).hash(hasher);
    }
}

#[derive(Default, Hash)]
pub(super) struct Ranked(BTreeMap<Place, Task>);

impl Ranked {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Only here are users' keys compared. The task stays with the caller until that is over, so that a panic does not
    /// drop it under the queue's lock.
    pub(super) fn push(&mut self, place: Place, task: &mut Option<Task>) {
        let entry = self.0.entry(place);
        if let Some(task) = task.take() {
            entry.insert_entry(task);
        }
    }

    pub(super) fn first(&self) -> Option<Ticket> {
        self.0.first_key_value().map(|(place, _)| place.ticket)
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = (Ticket, &Task)> {
        self.0.iter().map(|(place, task)| (place.ticket, task))
    }

    pub(super) fn pop(&mut self) -> Option<Task> {
        self.0.pop_first().map(|(_, task)| task)
    }

    pub(super) fn remove(&mut self, ticket: Ticket) -> Option<Task> {
        if self.0.first_key_value()?.0.key.is_none() {
            return self.0.remove(&Place { key: None, ticket });
        }
        // A search by the user's key could miss if its `Ord` is wrong, and G2 rests on this removal.
        let (_, task) = self.0.extract_if(.., |place, _| place.ticket == ticket).next()?;
        Some(task)
    }

    pub(super) fn remove_where(&mut self, unwanted: &impl Fn(&Task) -> bool, removed: &mut Vec<Task>) {
        removed.extend(self.0.extract_if(.., |_, task| unwanted(task)).map(|(_, task)| task));
    }
}
