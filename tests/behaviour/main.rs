//! What the library does on real threads, through its public API. D and G numbers are those of the docs.

#![cfg(not(any(loom, shuttle)))]

#[path = "../support/mod.rs"]
mod support;

mod admission;
mod arrival_order;
mod awaiting;
mod back_pressure;
mod cancellation;
mod cancelled_closures;
mod cancelled_places;
mod closing;
mod completion;
mod configuration;
mod counters;
mod factory;
mod handed_back_timers;
mod handles;
mod hooks;
mod in_place_interrupts;
mod interrupts;
mod invoke_all;
mod invoke_any;
mod keep_alive;
mod leaving_threads;
mod map;
mod orderings;
mod periodic;
mod races;
mod rejection;
mod scheduler_shutdown;
mod scheduler_threads;
mod scheduling;
mod self_deadlock;
mod shutdown;
mod thread_set_up;
mod threads_first;
mod traits;
mod tuning;
