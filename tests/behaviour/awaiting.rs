//! A handle as a `Future`.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use surepool::Task;

use crate::support::*;

fn poll<F: Future + Unpin>(future: &mut F, waker: &Waker) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(waker))
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, me) = (pin!(future), thread::current());
    let waker = waker(move || me.unpark());
    loop {
        match poll(&mut future, &waker) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[test]
fn handles_can_be_awaited_without_a_runtime() {
    let (pool, scheduler) = (fixed(2), scheduler(1));
    block_on(async {
        for n in 0..100 {
            assert_eq!(pool.submit(move || n).unwrap().await.unwrap(), n);
        }
        assert!(pool.submit(fail).unwrap().await.unwrap_err().is_panic());
        assert_eq!(scheduler.schedule(MOMENT, || 1).unwrap().await.unwrap(), 1);
    });
}

#[test]
fn only_the_latest_waker_is_woken_and_once_however_the_task_ends() {
    for (end, has_value) in [(Task::run as fn(Task), true), (drop, false)] {
        let log = Log::new();
        let (task, mut handle) = Task::with_handle(nothing);
        assert!(poll(&mut handle, &waker(log.task("old"))).is_pending());
        assert!(poll(&mut handle, &waker(log.task("new"))).is_pending());
        end(task);
        handle.cancel(true);
        assert_eq!(log.entries(), ["new"]);
        assert_eq!(
            poll(&mut handle, Waker::noop()).map(|result| result.is_ok()),
            Poll::Ready(has_value)
        );
    }
}

#[test]
fn a_cancel_wakes_the_awaiter() {
    let log = Log::new();
    let (_task, mut handle) = Task::with_handle(nothing);
    assert!(poll(&mut handle, &waker(log.task(()))).is_pending());
    handle.cancel(false);
    assert_eq!(log.count(), 1);
    assert!(block_on(handle).unwrap_err().is_cancelled());
}

#[test]
fn the_result_stands_if_the_waker_panics() {
    let (task, mut handle) = Task::with_handle(|| 1);
    assert!(poll(&mut handle, &waker(fail)).is_pending());
    task.run();
    assert_eq!(handle.join().unwrap(), 1);
}

#[test]
fn a_handle_that_is_polled_and_then_dropped_lets_go_of_its_waker() {
    fn assert_lets_go(mut handle: impl Future + Unpin) {
        let token = Arc::new(());
        let held = token.clone();
        assert!(poll(&mut handle, &waker(move || _ = held.clone())).is_pending());
        assert_eq!(Arc::strong_count(&token), 2);
        drop(handle);
        assert_eq!(Arc::strong_count(&token), 1);
    }
    let (scheduler, (_task, handle)) = (scheduler(1), Task::with_handle(nothing));
    assert_lets_go(handle);
    assert_lets_go(scheduler.schedule(HOUR, nothing).unwrap());
}
