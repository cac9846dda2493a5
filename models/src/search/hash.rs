//! 64-bit fingerprints. Two of a million states collide with a probability of about 3 in 100 million.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hash, Hasher};

use surepool::internals::monitor::Digest;

/// Combines two values, in order. The rounds are SplitMix64's.
pub(super) fn mix(state: u64, value: u64) -> u64 {
    let scramble = |x: u64| {
        let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    };
    scramble(state.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(scramble(!value)))
}

pub(super) type ByFingerprint<T> = HashMap<u64, T, BuildHasherDefault<Fingerprint>>;

#[derive(Default)]
pub(super) struct Fingerprint(u64);

impl Hasher for Fingerprint {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            self.write_u64(chunk.iter().fold(1, |word, byte| word << 8 | u64::from(*byte)));
        }
    }

    fn write_u64(&mut self, value: u64) {
        self.0 = mix(self.0, value);
    }

    fn write_u8(&mut self, value: u8) {
        self.write_u64(value.into());
    }

    fn write_usize(&mut self, value: usize) {
        self.write_u64(value as u64);
    }
}

/// A value's fingerprint.
pub fn digest(value: &impl Hash) -> u64 {
    digest_dyn(value)
}

pub(super) fn digest_dyn(value: &dyn Digest) -> u64 {
    let mut fingerprint = Fingerprint::default();
    value.digest(&mut fingerprint);
    fingerprint.finish()
}
