//! `cargo jdk-audit`: runs scenarios on this pool and in a real JVM, and compares them. docs/audit.md is the guide.

#![cfg(not(any(loom, shuttle)))]

pub mod audit;
pub mod generate;
pub mod jvm;
pub mod race;
pub mod report;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
