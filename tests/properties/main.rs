//! Random inputs and call sequences, checked against sequential models. `PROPTEST_CASES` sets how many.

#![cfg(not(any(loom, shuttle)))]

#[path = "../support/mod.rs"]
mod support;

mod pool;
mod pool_model;
mod queue;
mod timers;
mod words;
