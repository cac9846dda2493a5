//! Each departure is excused with evidence of its cause, and the same end state is not excused without.

use scenarios::compare::{Other, compare};
use scenarios::departures::{Departure, Sides, defect};
use scenarios::format::Scenario;
use scenarios::transcript::Observations;

fn scenario(text: &str) -> Scenario {
    format!("version = 1\n{text}").parse().unwrap()
}

fn seen(lines: &str) -> Observations {
    lines.replace("; ", "\n").parse().unwrap()
}

/// `jdk` is judged with the evidence, with none, and with evidence about some other task or call.
#[track_caller]
fn assert_needs(number: u8, jdk: &str, evidence: &str, judge: impl Fn(&Observations) -> Option<Departure>) {
    assert_eq!(judge(&seen(jdk)), None, "with no evidence");
    assert_eq!(
        judge(&seen(&format!("{jdk}; evidence {evidence}"))),
        Some(Departure(number))
    );
    let (cause, _) = evidence.split_once(" = ").unwrap();
    let misplaced = format!("{jdk}; evidence {cause} = other");
    assert_eq!(judge(&seen(&misplaced)), None, "with evidence about something else");
}

fn as_defect(text: &str) -> impl Fn(&Observations) -> Option<Departure> {
    move |jdk| defect(&scenario(text), jdk)
}

fn as_excuse(text: &str, key: &str, ours: &str) -> impl Fn(&Observations) -> Option<Departure> {
    move |theirs| {
        let (scenario, ours) = (&scenario(text), &seen(ours));
        Sides { scenario, ours, theirs }.excuse(&key.into())
    }
}

const TWO_CALLERS: &str = "[threads]\nx = ['execute a']\ny = ['execute b', 'shutdown']";
const STRANDED: &str = "task b = waiting; state = terminating; pool_size = 0; queue_len = 1";

#[test]
fn d1_needs_a_thread_that_another_call_abandoned() {
    assert_needs(1, STRANDED, "relied_on_abandoned_thread = b", as_defect(TWO_CALLERS));
}

#[test]
fn d1_needs_two_tasks_a_cause_for_each_stranded_one_and_a_pool_at_rest() {
    let jdk = format!("{STRANDED}; evidence relied_on_abandoned_thread = b");
    assert_eq!(as_defect("[threads]\ny = ['execute b', 'shutdown']")(&seen(&jdk)), None);
    for more in ["task a = waiting; queue_len = 2", "quiet = not after 30s"] {
        assert_eq!(as_defect(TWO_CALLERS)(&seen(&format!("{jdk}; {more}"))), None, "{more}");
    }
}

#[test]
fn d2_needs_an_eviction_after_shutdown() {
    let race = format!("pool = {{ queue = 1, policy = 'discard_oldest' }}\n{TWO_CALLERS}");
    let asleep = "task b = dropped; state = terminating; pool_size = 1; queue_len = 0";
    assert_needs(2, asleep, "evicted_after_shutdown = b", as_defect(&race));
}

#[test]
fn d3_needs_a_call_that_shutdown_overtook() {
    let race = "pool = { kind = 'scheduler' }\n[threads]\nx = ['submit b']\ny = ['shutdown']";
    let pending = STRANDED.replace("terminating", "terminated");
    assert_needs(3, &pending, "overtaken_by_shutdown = b", as_defect(race));

    let ours = "call 1 = rejected (shut down); task b = dropped";
    let jdk = "call 1 = ok; task b = dropped; handle b = cancelled";
    assert_needs(3, jdk, "overtaken_by_shutdown = b", as_excuse(race, "call 1", ours));
}

#[test]
fn d5_needs_one_of_the_ways_in_which_the_jdk_lets_a_task_go() {
    let calls = "calls = ['submit a', 'cancel a', 'join a', 'invoke_all b']";
    let dropped = "task a = dropped; task b = dropped";
    for (key, ours, jdk, evidence) in [
        ("handle a", "cancelled", "pending", "discarded = a"),
        ("call 2", "false", "true", "drained = a"),
        ("call 3", "cancelled", "blocked", "skipped_by_hook = a"),
        ("call 4", "[cancelled]", "blocked", "evicted = b"),
    ] {
        let [ours, jdk] = [ours, jdk].map(|value| format!("{dropped}; {key} = {value}"));
        assert_needs(5, &jdk, evidence, as_excuse(calls, key, &ours));
    }
}

#[test]
fn d6_needs_a_thread_that_the_factory_refused() {
    let calls = "calls = ['break factory', 'execute a']";
    let judge = as_excuse(calls, "call 2", "call 2 = rejected (spawn failed)");
    assert_needs(6, "call 2 = ok (no thread will run it)", "got_no_thread = 2", judge);

    let race = format!("calls = ['break factory']\n{TWO_CALLERS}");
    assert_needs(6, STRANDED, "relied_on_refused_thread = b", as_defect(&race));
}

#[test]
fn d6_ends_a_comparison_only_at_a_call_that_got_no_thread() {
    let scenario = scenario("pool = { queue = 'synchronous' }\ncalls = ['break factory', 'execute a']");
    let transcript = |last: &str| format!("> break\ncall 1 = ok\n> execute\n{last}").parse().unwrap();
    let ours = transcript("call 2 = rejected (spawn failed)\nrejected_count = 0");
    let jdk = "call 2 = rejected; rejected_count = 1; pool_size = 0";
    assert_needs(6, jdk, "got_no_thread = 2", |jdk| {
        compare(&scenario, &ours, &transcript(&jdk.to_string()), Other::Jdk)
            .departures
            .pop_first()
    });
}

#[test]
fn d7_needs_a_policy_that_saw_the_shutdown() {
    let calls = "pool = { policy = 'caller_runs' }\ncalls = ['shutdown', 'execute a']";
    let judge = as_excuse(calls, "call 2", "call 2 = rejected (shut down); task a = dropped");
    assert_needs(7, "call 2 = ok; task a = dropped", "dropped_after_shutdown = a", judge);
}

#[test]
fn d8_needs_discard_oldest_in_force_whichever_thread_sets_it() {
    let judge = |calls: &str| {
        let text = format!("pool = {{ queue = 'synchronous' }}\n{calls}");
        as_excuse(&text, "call 1", "call 1 = rejected (saturated)")(&seen("call 1 = recursed without end"))
    };
    let set = "'set_rejection_policy discard_oldest'";
    assert_eq!(judge(&format!("calls = ['execute a', {set}]")), None);
    assert_eq!(
        judge(&format!("[threads]\nx = ['execute a']\ny = [{set}]")),
        Some(Departure(8))
    );
}

#[test]
fn d9_needs_the_maximum_that_the_scenario_asked_for() {
    let calls = "calls = ['set_maximum_pool_size 600000000']";
    let judge = as_excuse(calls, "maximum_pool_size", "maximum_pool_size = 536870911");
    assert_eq!(judge(&seen("maximum_pool_size = 600000000")), Some(Departure(9)));
    assert_eq!(judge(&seen("maximum_pool_size = 700000000")), None);
}

#[test]
fn d10_needs_a_throw_for_each_repeated_hook() {
    let judge = as_excuse("calls = ['break after_hook', 'execute a']", "repeated_after_hooks", "");
    assert_eq!(
        judge(&seen("repeated_after_hooks = 2; evidence after_hook_threw = a")),
        None
    );
    assert_needs(10, "repeated_after_hooks = 1", "after_hook_threw = a", judge);
}

#[test]
fn d14_needs_a_cancel_of_each_timer_left_queued() {
    let calls = "pool = { kind = 'scheduler' }\ncalls = ['schedule a after 1h', 'cancel a']";
    let judge = as_excuse(calls, "cancelled_tasks_left_queued", "");
    let jdk = "call 2 = true; cancelled_tasks_left_queued = 1";
    assert_needs(14, jdk, "left_queued_when_cancelled = a", judge);
}

#[test]
fn d16_needs_the_hook_to_throw_in_that_call() {
    let calls = "calls = ['break terminated_hook', 'purge']";
    let judge = as_excuse(calls, "call 2", "call 2 = ok");
    assert_needs(16, "call 2 = panicked", "terminated_hook_threw = 2", judge);
}

#[test]
fn d19_needs_a_pending_timer_that_no_worker_watched() {
    let race = "pool = { kind = 'scheduler' }\n[threads]\nx = ['schedule b after 1h']";
    let waiting = "task b = waiting; state = running; pool_size = 1; queue_len = 1";
    assert_needs(19, waiting, "left_unwatched = b", as_defect(race));
}

#[test]
fn d20_needs_a_cancelled_task_that_was_in_the_way() {
    let excuse = as_excuse(
        "calls = ['submit b', 'cancel b']",
        "cancelled_tasks_in_the_way",
        "call 2 = true",
    );
    let jdk = "call 2 = true; cancelled_tasks_in_the_way = 1";
    assert_needs(20, jdk, "in_the_way_when_cancelled = b", excuse);
}

#[test]
fn d22_needs_a_task_that_its_worker_cancelled() {
    let race = "pool = { kind = 'scheduler' }\n[threads]\nx = ['submit b']\ny = ['shutdown_now']";
    let cancelled = "task b = dropped; state = terminated; pool_size = 0; queue_len = 0";
    assert_needs(22, cancelled, "cancelled_once_taken = b", as_defect(race));
}
