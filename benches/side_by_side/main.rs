//! `cargo bench`: surepool beside other pools. docs/performance.md has the method.
//!
//! `cargo bench --bench side_by_side -- WORD...` runs the workloads whose names contain one of the words.

#[cfg(not(any(loom, shuttle)))]
#[path = "."]
mod on_std {
    mod features;
    mod jvm;
    mod pools;
    pub mod report;
    mod shared;
    mod workloads;
}

fn main() {
    #[cfg(not(any(loom, shuttle)))]
    on_std::report::run();
}
