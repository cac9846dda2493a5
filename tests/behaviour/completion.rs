//! `CompletionService`.

use surepool::{CompletionService, DirectExecutor, Interrupted, RejectionPolicy, interrupt};

use crate::support::*;

#[test]
fn results_come_in_the_order_in_which_they_finish() {
    let pool = fixed(3);
    let gates = [(); 3].map(|()| Gate::closed());
    let mut service = CompletionService::new(&pool);
    for (n, gate) in gates.iter().enumerate() {
        service.submit(gate.then(move || n)).unwrap();
    }
    assert!(service.poll().is_none() && !service.is_empty());
    assert_eq!(service.len(), 3);
    assert_mentions(format!("{service:?}"), &["outstanding: 3"]);
    for n in [2, 0, 1] {
        gates[n].open();
        assert_eq!(service.next().unwrap().unwrap(), n);
    }
    assert!(service.is_empty() && service.next().is_none());
}

#[test]
fn a_panic_is_one_result_among_the_others() {
    let mut service = CompletionService::new(DirectExecutor);
    for n in [1, 0, 2] {
        service.submit(move || 6 / n).unwrap();
    }
    assert_eq!(Vec::from_iter(service.map(Result::ok)), [Some(6), None, Some(3)]);
}

#[test]
fn a_timed_poll_waits_only_while_something_is_outstanding() {
    let (pool, gate) = busy(sized(1, 1));
    let mut service = CompletionService::new(pool.handle());
    assert!(service.poll_timeout(Duration::MAX).unwrap().is_none());
    service.submit(|| 1).unwrap();
    for limit in [Duration::ZERO, MOMENT] {
        let start = Instant::now();
        assert!(service.poll_timeout(limit).unwrap().is_none() && start.elapsed() >= limit);
    }
    gate.open();
    assert_eq!(service.poll_timeout(Duration::MAX).unwrap().unwrap().join().unwrap(), 1);
}

#[test]
fn an_interrupt_loses_nothing() {
    let (pool, gate) = busy(sized(1, 1));
    let mut service = CompletionService::new(&pool);
    service.submit(|| 1).unwrap();
    interrupt::interrupt_self();
    assert!(service.next().unwrap().unwrap_err().is_interrupted());
    interrupt::interrupt_self();
    assert_eq!(service.poll_timeout(HOUR).unwrap_err(), Interrupted);
    gate.open();
    settle(&pool);
    interrupt::interrupt_self();
    assert_eq!(service.next().unwrap().unwrap(), 1);
    assert!(interrupt::interrupted());
}

#[test]
fn a_cancelled_task_shows_up_at_once_and_purge_finds_it() {
    let (pool, _gate) = busy(sized(1, 1));
    let mut service = CompletionService::new(&pool);
    service.submit(nothing).unwrap().cancel(false);
    assert!(service.poll().unwrap().is_cancelled());
    pool.purge();
    assert_eq!(pool.queue_len(), 0);
}

#[test]
fn a_rejected_task_is_forgotten_and_a_discarded_one_is_reported() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Abort);
    let mut service = CompletionService::new(&pool);
    service.submit(nothing).unwrap_err().into_task().run();
    assert!(service.is_empty());
    pool.set_rejection_policy(RejectionPolicy::Discard);
    service.submit(nothing).unwrap();
    assert!(service.poll().unwrap().is_cancelled());
}

#[test]
fn dropping_the_service_leaves_its_tasks_to_run() {
    let (pool, _gate) = busy(sized(1, 1));
    let task = CompletionService::new(&pool).submit(nothing).unwrap();
    assert!(!task.is_cancelled());
}

#[test]
fn a_result_can_be_matched_to_its_task() {
    let pool = fixed(2);
    let mut service = CompletionService::new(&pool);
    let submit = |number| (service.submit(move || 2 * number).unwrap(), number);
    let mut inputs = std::collections::HashMap::<_, _>::from_iter((0..20).map(submit));
    while let Some(done) = service.poll_timeout(HOUR).unwrap() {
        let input = inputs.remove(&done.cancel_handle()).unwrap();
        assert_eq!(done.join().unwrap(), 2 * input);
    }
    assert!(inputs.is_empty());
}
