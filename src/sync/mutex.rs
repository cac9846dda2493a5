//! The lock on real threads: parking_lot's, unlocked fairly whenever somebody has waited long.

use std::hash::Hash;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::MutexGuard;

use super::hint::Traffic;
use crate::sync::Observable;

/// A plain unlock lets its thread lock again before a woken waiter can. A fair one hands the lock to the oldest waiter,
/// and so keeps it held until that has woken: too slow for every time, so it is for those who have waited this long.
const STARVING: Duration = Duration::from_millis(2);

/// A lock around `T`.
// In this order, so that the counts share the lock's cache line.
#[repr(C)]
pub struct Mutex<T> {
    pub(super) traffic: Traffic,
    starving: AtomicU32,
    data: parking_lot::Mutex<T>,
}

impl<T: Hash> Mutex<T> {
    /// The name is for the checkers' reports.
    #[inline]
    pub fn new(_name: &'static str, data: T) -> Self {
        Self {
            traffic: Traffic::default(),
            starving: AtomicU32::new(0),
            data: parking_lot::Mutex::new(data),
        }
    }

    /// Runs `section` with the data locked.
    #[inline]
    pub fn lock<R: Observable>(&self, section: impl FnOnce(&mut T) -> R) -> R {
        let mut data = self.data.try_lock().unwrap_or_else(|| self.wait());
        let result = section(&mut data);
        self.unlock(data);
        result
    }

    /// [`lock`](Self::lock), for the call that a lock mostly serves. Hints watch how often it comes.
    #[inline]
    pub fn lock_often<R: Observable>(&self, section: impl FnOnce(&mut T) -> R) -> R {
        let mut data = self.data.try_lock().unwrap_or_else(|| {
            self.traffic.give_way();
            self.wait()
        });
        self.traffic.count();
        let result = section(&mut data);
        self.unlock(data);
        result
    }

    #[cold]
    fn wait(&self) -> MutexGuard<'_, T> {
        self.data.try_lock_for(STARVING).unwrap_or_else(|| {
            self.starving.fetch_add(1, Relaxed);
            let data = self.data.lock();
            self.starving.fetch_sub(1, Relaxed);
            data
        })
    }

    #[inline]
    fn unlock(&self, data: MutexGuard<'_, T>) {
        if self.starving.load(Relaxed) > 0 {
            MutexGuard::unlock_fair(data);
        }
    }
}
