//! Accounts for every task of a soak (G1, G2).

use std::panic::resume_unwind;

use crate::support::*;

/// The payload of the panics that a soak plans.
pub struct Planned;

pub fn planned_panic() -> ! {
    resume_unwind(Box::new(Planned))
}

#[derive(Debug, Default)]
pub struct Ledger {
    made: AtomicUsize,
    ran: AtomicUsize,
    dropped_unrun: AtomicUsize,
}

/// Travels with one task, and records its fate.
struct Token(Option<Arc<Ledger>>);

impl Drop for Token {
    fn drop(&mut self) {
        if let Some(ledger) = &self.0 {
            ledger.dropped_unrun.fetch_add(1, SeqCst);
        }
    }
}

impl Ledger {
    pub fn task(self: &Arc<Self>, panics: bool) -> impl FnOnce() + Send + use<> {
        self.made.fetch_add(1, SeqCst);
        let token = Token(Some(self.clone()));
        move || {
            let mut token = token;
            token.0.take().unwrap().ran.fetch_add(1, SeqCst);
            if panics {
                planned_panic();
            }
        }
    }

    /// Asserts that every task has met one fate, and at most `may_be_lost` were dropped unrun. Gives how many ran.
    #[track_caller]
    pub fn balance(&self, may_be_lost: usize) -> usize {
        let [made, ran, lost] = [&self.made, &self.ran, &self.dropped_unrun].map(|count| count.load(SeqCst));
        assert!(
            made == ran + lost && lost <= may_be_lost,
            "{self:?}, of which {may_be_lost} may be lost"
        );
        ran
    }
}
