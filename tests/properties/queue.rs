//! `WorkQueue` against a sorted list. Runs of calls are long enough to cross several of the FIFO's segments.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use surepool::internals::{Parker, Take, Taker, Ticket, WorkQueue};
use surepool::{Queue, Task};

use crate::support::{nothing, watch};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Order {
    Fifo,
    Priority,
    /// By the remainder of the task's number.
    Custom,
}

#[derive(Clone, Debug)]
enum Call {
    Offer {
        count: usize,
        priority: i32,
        min_capacity: usize,
    },
    Take(usize),
    Evict(usize),
    /// A run of tickets, whether or not their tasks are still queued.
    Remove(Index, usize),
    RemoveMultiplesOf(usize),
    SetCapacity(usize),
    HandOff,
}

fn length() -> impl Strategy<Value = usize> {
    prop_oneof![1..4usize, 254..259usize, 1..700usize]
}

fn call() -> impl Strategy<Value = Call> {
    let priority = prop_oneof![-2..3, select(&[i32::MIN, i32::MAX])];
    let min_capacity = prop_oneof![3 => Just(0), 1 => length()];
    prop_oneof![
        5 => (length(), priority, min_capacity).prop_map(|(count, priority, min_capacity)| Call::Offer { count, priority, min_capacity }),
        3 => length().prop_map(Call::Take),
        1 => length().prop_map(Call::Evict),
        2 => (any::<Index>(), length()).prop_map(|(first, count)| Call::Remove(first, count)),
        1 => (1..5usize).prop_map(Call::RemoveMultiplesOf),
        1 => prop_oneof![length(), Just(usize::MAX)].prop_map(Call::SetCapacity),
        1 => Just(Call::HandOff),
    ]
}

fn numbered(number: usize) -> Task {
    Task::new(nothing).with_tag(number)
}

fn number_of(task: &Task) -> usize {
    *task.tag().unwrap()
}

/// A task's rank, and its number, which counts arrivals.
type Place = (i64, usize);

struct Pair {
    order: Order,
    real: WorkQueue,
    model: BTreeSet<Place>,
    capacity: usize,
    tickets: Vec<(Ticket, Place)>,
}

impl Pair {
    fn new(order: Order) -> Self {
        let queue = match order {
            Order::Fifo => Queue::unbounded(),
            Order::Priority => Queue::priority(),
            Order::Custom => Queue::custom(|task| number_of(task) % 5),
        };
        Self {
            order,
            real: WorkQueue::new(queue),
            model: BTreeSet::new(),
            capacity: usize::MAX,
            tickets: Vec::new(),
        }
    }

    fn offer(&mut self, priority: i32, min_capacity: usize) {
        let number = self.tickets.len();
        let rank = match self.order {
            Order::Fifo => 0,
            Order::Priority => -i64::from(priority),
            Order::Custom => number as i64 % 5,
        };
        let mut task = Some(numbered(number).with_priority(priority));
        let ticket = self.real.offer(&mut task, min_capacity, 0);
        let has_room = self.model.len() < self.capacity.max(min_capacity);
        assert_eq!((ticket.is_some(), task.is_none()), (has_room, has_room));
        if let Some(ticket) = ticket {
            self.model.insert((rank, number));
            self.tickets.push((ticket, (rank, number)));
        }
    }

    fn take(&self, on_idle: impl Fn()) -> Option<usize> {
        let taker = Taker {
            is_kept: false,
            number: 1,
            parker: Parker::current(),
        };
        let mut slot = None;
        match self.real.take(&taker, &mut slot, None, || Duration::ZERO, on_idle) {
            Take::Task(_) => slot.as_ref().map(number_of),
            Take::TimedOut => None,
            Take::Interrupted => panic!("nobody interrupts"),
        }
    }

    fn pop_model(&mut self) -> Option<usize> {
        self.model.pop_first().map(|(_, number)| number)
    }

    /// A hand-off needs an idle worker, claims it once, and is invisible to everyone else.
    fn hand_off(&mut self) {
        assert!(!self.real.hand_off(&mut Some(numbered(0))));
        let (task, was_idle) = (RefCell::new(Some(numbered(usize::MAX))), Cell::new(false));
        let taken = self.take(|| {
            was_idle.set(true);
            assert!(self.real.hand_off(&mut task.borrow_mut()));
            assert!(!self.real.hand_off(&mut Some(numbered(0))));
            assert!(self.real.is_empty() && self.real.evict().is_none() && self.real.remove_where(|_| true).is_empty());
        });
        assert_eq!(was_idle.get(), self.model.is_empty());
        assert_eq!(taken, self.pop_model().or(Some(usize::MAX)));
    }

    fn apply(&mut self, call: Call) {
        match call {
            Call::Offer {
                count,
                priority,
                min_capacity,
            } => (0..count).for_each(|_| self.offer(priority, min_capacity)),
            Call::Take(count) => {
                for _ in 0..count.min(self.model.len() + 1) {
                    assert_eq!(self.take(nothing), self.pop_model());
                }
            }
            Call::Evict(count) => {
                for _ in 0..count {
                    let len = self.model.len();
                    let evicted = self.real.evict().map(|(task, len)| (number_of(&task), len));
                    assert_eq!(evicted, self.pop_model().map(|number| (number, len)));
                }
            }
            Call::Remove(first, count) => {
                // Removal from a custom ordering is a scan.
                let count = if self.order == Order::Custom { count % 8 } else { count };
                for (ticket, place) in self.tickets[first.index(self.tickets.len() + 1)..].iter().take(count) {
                    let removed = self.real.remove(*ticket).map(|task| number_of(&task));
                    assert_eq!(removed, self.model.remove(place).then_some(place.1));
                }
            }
            Call::RemoveMultiplesOf(step) => {
                let removed = self.real.remove_where(|task| number_of(task).is_multiple_of(step));
                let numbers = self.model.iter().map(|(_, number)| *number);
                assert!(
                    removed
                        .iter()
                        .map(number_of)
                        .eq(numbers.filter(|number| number.is_multiple_of(step)))
                );
                self.model.retain(|(_, number)| !number.is_multiple_of(step));
            }
            Call::SetCapacity(capacity) => {
                self.real.set_capacity(capacity);
                self.capacity = capacity;
            }
            Call::HandOff => self.hand_off(),
        }
    }
}

proptest! {
    #[test]
    fn every_ordering_matches_a_sorted_list(
        order in select(&[Order::Fifo, Order::Fifo, Order::Priority, Order::Custom]),
        calls in prop::collection::vec((call(), any::<bool>()), 1..20),
    ) {
        watch();
        let mut pair = Pair::new(order);
        for (call, measures) in calls {
            pair.apply(call);
            // Not always, since measuring refreshes what the producers know of the workers' side.
            if measures {
                prop_assert_eq!((pair.real.len(), pair.real.is_empty()), (pair.model.len(), pair.model.is_empty()));
            }
        }
        pair.apply(Call::Take(usize::MAX));
    }
}

#[test]
fn a_hand_off_does_not_overtake_a_task_that_a_worker_is_waking_for() {
    let pair = Pair::new(Order::Fifo);
    let taken = pair.take(|| {
        pair.real.offer(&mut Some(numbered(1)), 0, 0).unwrap();
        assert!(!pair.real.hand_off(&mut Some(numbered(2))));
    });
    assert_eq!(taken, Some(1));
}
