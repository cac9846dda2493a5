//! What a thread's lingering has saved and lost, so that it stops where it does not pay.

use std::cell::Cell;
use std::time::Duration;

// All in nanoseconds.
const OPENING_BALANCE: i64 = 1_000_000;
/// Limits what a thread can lose when a quiet machine turns busy: a time slice or two.
const HIGHEST_BALANCE: i64 = 5_000_000;
/// Paid in for each wait. It is what trying again costs, per wait, where it never pays.
const ALLOWANCE: i64 = 500;

thread_local! {
    /// Loses the time of each wait that lingered and then slept all the same.
    pub(super) static LINGERING: Account = const { Account(Cell::new(OPENING_BALANCE)) };
    /// Loses the time slices that yields gave away. Kept apart, or spins that succeed would pay for them.
    pub(super) static YIELDING: Account = const { Account(Cell::new(OPENING_BALANCE)) };
}

pub(super) struct Account(Cell<i64>);

impl Account {
    /// Pays in the allowance, and says whether the account is then in credit.
    pub(super) fn allows_another(&self) -> bool {
        self.add(ALLOWANCE);
        self.0.get() >= 0
    }

    pub(super) fn gain(&self, time: Duration) {
        self.add(nanos(time));
    }

    pub(super) fn lose(&self, time: Duration) {
        self.add(-nanos(time));
    }

    fn add(&self, amount: i64) {
        self.0.set((self.0.get() + amount).min(HIGHEST_BALANCE));
    }
}

/// No more than the highest balance, so that a thread that was suspended for long recovers.
fn nanos(time: Duration) -> i64 {
    time.as_nanos().min(HIGHEST_BALANCE as u128) as i64
}

/// Runs `wait`, and forgives what it lost if `is_excused` then holds.
pub(super) fn off_the_books<R>(wait: impl FnOnce() -> R, is_excused: impl Fn() -> bool) -> R {
    let before = [&LINGERING, &YIELDING].map(|account| (account, account.with(|account| account.0.get())));
    let result = wait();
    for (account, balance) in before {
        account.with(|account| {
            if account.0.get() < balance && is_excused() {
                account.0.set(balance);
            }
        });
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLICE: Duration = Duration::from_millis(3);

    /// How many waits are refused before one is allowed.
    fn refusals(account: &Account) -> usize {
        std::iter::repeat_with(|| account.allows_another())
            .take_while(|allowed| !allowed)
            .count()
    }

    #[test]
    fn a_loss_is_paid_off_before_the_next_try_however_much_was_saved_long_ago() {
        YIELDING.with(|account| {
            (0..1000).for_each(|_| account.gain(SLICE));
            account.lose(SLICE);
            assert_eq!(refusals(account), 0);
            account.lose(SLICE);
            assert!((1990..2000).contains(&refusals(account)));
            account.lose(Duration::MAX);
            assert!((9990..10_000).contains(&refusals(account)));
        });
    }

    #[test]
    fn only_an_excused_loss_is_forgiven() {
        for account in [&LINGERING, &YIELDING] {
            for is_excused in [true, false] {
                off_the_books(|| account.with(|account| account.lose(SLICE)), || is_excused);
                assert_eq!(account.with(Account::allows_another), is_excused);
            }
        }
    }
}
