//! What the library does on real threads, through its public API. D and G numbers are those of the docs.

#![cfg(not(any(loom, shuttle)))]

#[path = "../support/mod.rs"]
mod support;

mod admission;
mod awaiting;
mod back_pressure;
mod cancellation;
mod closing;
mod completion;
mod configuration;
mod counters;
mod factory;
mod handles;
mod hooks;
mod interrupts;
mod invoke_all;
mod invoke_any;
mod keep_alive;
mod map;
mod orderings;
mod periodic;
mod races;
mod rejection;
mod scheduler_shutdown;
mod scheduling;
mod shutdown;
mod threads_first;
mod traits;
mod tuning;
