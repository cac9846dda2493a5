//! Operations on the control word, the limits and the workers' signals.

use std::iter::once;

use surepool::internals::monitor::Name;
use surepool::internals::{Limits, Snapshot};

use super::Projection;

const INTERRUPTED: u64 = 1;
const BUSY: u64 = 1 << 2;

fn ctl_fields(word: u64) -> [u64; 3] {
    let ctl = Snapshot(word);
    [ctl.state() as u64, ctl.workers() as u64, ctl.starting() as u64]
}

fn limit_fields(word: u64) -> [u64; 3] {
    let limits = Limits::unpack(word);
    [limits.core as u64, limits.maximum as u64, limits.core_times_out.into()]
}

impl Projection<'_> {
    pub(super) fn read(&mut self, function: &str, word: Name, value: u64) {
        match word {
            Name::Other("ctl") => self.emit("read-ctl", ctl_fields(value)),
            Name::Other("limits") if function == "reserve_slot" && self.shuns_spawning() => {
                self.emit("ignore-limits", []);
            }
            Name::Other("limits") => self.emit("read-limits", limit_fields(value)),
            _ => {}
        }
    }

    fn shuns_spawning(&mut self) -> bool {
        self.me.marks.ends_with(&["execute", "add_worker", "reserve_slot"]) && self.role().shuns_spawning
    }

    pub(super) fn update(&mut self, function: &str, word: Name, before: u64, after: Option<u64>) {
        let value = after.unwrap_or(before);
        match word {
            Name::Other("ctl") if after.is_some() => self.emit("write-ctl", ctl_fields(value)),
            Name::Other("ctl") => self.emit("keep-ctl", []),
            Name::Signal { worker: Some(number) } => {
                let is_protocol = matches!(function, "run_worker" | "interrupt_idle_workers" | "interrupt_workers");
                if is_protocol {
                    let flags = [INTERRUPTED, BUSY].map(|bit| u64::from(value & bit != 0));
                    self.emit("signal", once(self.pool.workers[&number]).chain(flags));
                } else if before & !value & INTERRUPTED != 0 {
                    self.cleared(word);
                } else if (before ^ value) & (INTERRUPTED | BUSY) != 0 {
                    self.lines.push("stray-signal", []);
                }
            }
            _ => {}
        }
    }

    pub(super) fn resized(&mut self, limits: u64) {
        self.begin_part("resize");
        self.emit("write-limits", limit_fields(limits));
    }

    pub(super) fn woke(&mut self, signal: Name, bits: u64) {
        if bits & INTERRUPTED != 0 {
            self.cleared(signal);
        }
    }

    fn cleared(&mut self, signal: Name) {
        if let Name::Signal { worker: Some(number) } = signal {
            self.lines.push("clear", [self.pool.workers[&number]]);
        }
    }
}
