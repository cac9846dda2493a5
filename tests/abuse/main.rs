//! The pool under ill treatment. The long forms run with `cargo test --release --test abuse -- --ignored --nocapture`.

#![cfg(not(any(loom, shuttle)))]

#[path = "../support/mod.rs"]
mod support;

mod destructors;
mod idling;
mod locks;
mod memory;
mod panic_abort;
#[cfg(target_os = "linux")]
mod pinned_threads;
mod process;
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod refused_threads;
mod removal;
mod scaling;
mod soak;
mod soak_ledger;
mod thread_churn;
mod traps;
mod user_code;
