//! The words that users' own models get, on loom's own search: they must show every sequentially consistent result.

#![cfg(loom)]

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use surepool::internals::Word;
use surepool_models::search::say;

use crate::visibility::unbounded_loom;

/// A load or an increment of one of two words.
#[derive(Clone, Copy, Debug)]
struct Op {
    word: usize,
    writes: bool,
}

/// What each operation of each thread saw.
type Seen = Vec<Vec<u64>>;

fn by_enumeration(program: &[Vec<Op>], words: [u64; 2], seen: &Seen, results: &mut BTreeSet<Seen>) {
    let mut is_over = true;
    for (thread, ops) in program.iter().enumerate() {
        if let Some(op) = ops.get(seen[thread].len()) {
            let (mut words, mut seen) = (words, seen.clone());
            seen[thread].push(words[op.word]);
            words[op.word] += u64::from(op.writes);
            by_enumeration(program, words, &seen, results);
            is_over = false;
        }
    }
    results.extend(is_over.then(|| seen.clone()));
}

fn by_loom(program: Vec<Vec<Op>>) -> BTreeSet<Seen> {
    let results = Arc::new(Mutex::new(BTreeSet::new()));
    let found = results.clone();
    unbounded_loom().check(move || {
        let words = Arc::new([Word::new("x", 0), Word::new("y", 0)]);
        let mut bodies = program.iter().cloned().map(|ops| {
            let words = words.clone();
            let run = move |op: Op| match op.writes {
                true => words[op.word].increment(),
                false => words[op.word].load(),
            };
            move || ops.into_iter().map(run).collect::<Vec<_>>()
        });
        let own = bodies.next().unwrap();
        let others: Vec<_> = bodies.map(loom::thread::spawn).collect();
        let seen = [own()]
            .into_iter()
            .chain(others.into_iter().map(|other| other.join().unwrap()));
        let seen = seen.collect();
        found.lock().unwrap().insert(seen);
    });
    std::mem::take(&mut results.lock().unwrap())
}

/// Every `stride`th program whose threads have these lengths.
fn compare(lengths: &[usize], stride: usize) {
    let codes = (0..1 << (2 * lengths.iter().sum::<usize>())).step_by(stride);
    for mut code in codes.clone() {
        let mut next_op = || {
            let (word, writes) = (code & 1, code & 2 != 0);
            code >>= 2;
            Op { word, writes }
        };
        let program: Vec<Vec<_>> = lengths
            .iter()
            .map(|length| (0..*length).map(|_| next_op()).collect())
            .collect();
        let mut expected = BTreeSet::new();
        by_enumeration(&program, [0; 2], &vec![Vec::new(); program.len()], &mut expected);
        assert_eq!(by_loom(program.clone()), expected, "{program:?}");
    }
    say(&format!(
        "unmonitored words: {} programs of lengths {lengths:?}, each exhaustive",
        codes.count()
    ));
}

#[test]
fn loom_finds_every_result_of_two_threads() {
    compare(&[2, 2], 1);
    compare(&[3, 3], 37);
}

#[test]
fn loom_finds_every_result_of_three_threads() {
    compare(&[2, 2, 2], 73);
}
