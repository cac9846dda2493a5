//! How a signal's owner goes to sleep and is woken. Written once, so that loom checks the steps that real threads take.

use super::Instant;

/// A word, and a way to park the thread that owns it.
pub trait Parking {
    /// In one step that both acquires and releases, stores what `change` makes of the word. Gives the value before,
    /// unless it declined.
    fn exchange(&self, change: impl Fn(u64) -> Option<u64>) -> Option<u64>;

    /// Records the calling thread as the owner.
    fn publish_owner(&self);

    /// Ends the owner's current or next `park`, if an owner has been published.
    fn unpark_owner(&self);

    /// Sleeps until an unpark, or for no reason. False if the deadline has passed instead.
    fn park(&self, bits: u64, deadline: Instant) -> bool;

    /// Sets `bits` unless one of `unless` is set, and wakes the owner.
    #[inline]
    #[track_caller]
    fn raise_bits(&self, bits: u64, unless: u64) {
        if self
            .exchange(|word| (word & unless == 0).then_some(word | bits))
            .is_some()
        {
            self.unpark_owner();
        }
    }

    /// Sleeps until some of `bits` are set, then clears and returns those. Zero means that the deadline came first.
    #[track_caller]
    fn take_bits(&self, bits: u64, deadline: Instant) -> u64 {
        // A raise that comes after the exchange below has to find the owner. So this comes first, and the exchange
        // stores even if nothing changes.
        self.publish_owner();
        loop {
            let taken = self.exchange(|word| Some(word & !bits)).map_or(0, |word| word & bits);
            if taken != 0 || !self.park(bits, deadline) {
                return taken;
            }
        }
    }
}
