//! The pool under ill treatment. The long forms run with `cargo test --release --test abuse -- --ignored --nocapture`.

#![cfg(not(any(loom, shuttle)))]

#[path = "../support/mod.rs"]
mod support;

mod destructors;
mod idling;
mod locks;
mod memory;
mod panic_abort;
mod process;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod refused_threads;
mod scaling;
mod soak;
mod soak_ledger;
mod traps;
mod user_code;
