//! A departure excuses what it names and nothing else.

use scenarios::compare::{Other, compare};
use scenarios::departures::Departure;
use scenarios::format::Scenario;
use scenarios::verdict::Verdict;

const SCENARIO: &str = "version = 1\npool = { policy = 'discard' }\ncalls = ['submit a', 'shutdown']";
const OURS: &str = "> submit a\ncall 1 = ok\ntask a = dropped\nhandle a = cancelled\n> shutdown\nstate = terminated";

fn verdict(ours: &str, jdk: &str) -> Verdict {
    let scenario: Scenario = SCENARIO.parse().unwrap();
    compare(&scenario, &ours.parse().unwrap(), &jdk.parse().unwrap(), Other::Jdk)
}

#[test]
fn the_comparison_goes_on_past_a_departure() {
    let jdk = OURS.replace("cancelled", "pending\nevidence discarded = a");
    let agreeing = verdict(OURS, &jdk);
    assert!(agreeing.difference.is_none() && agreeing.departures == [Departure(5)].into());
    assert_eq!(agreeing.observations, 3 + 4, "evidence is not an observation");

    let difference = verdict(OURS, &jdk.replace("terminated", "terminating"))
        .difference
        .unwrap();
    assert_eq!(
        (&*difference.place, difference.keys),
        ("after call 2: shutdown", vec!["state".into()])
    );
}

#[test]
fn a_cancelled_handle_is_not_excused_while_its_task_is_queued() {
    let ours = OURS.replace("dropped", "waiting");
    let difference = verdict(&ours, &ours.replace("cancelled", "pending\nevidence discarded = a"))
        .difference
        .unwrap();
    assert_eq!(difference.keys, ["handle a".into()]);
}

#[test]
fn a_rejection_after_shutdown_is_not_excused_under_discard() {
    let difference = verdict(&OURS.replace("ok", "rejected (shut down)"), OURS)
        .difference
        .unwrap();
    assert_eq!(difference.keys, ["call 1".into()]);
}

#[test]
fn two_pools_that_are_both_stuck_do_not_agree() {
    let stuck = format!("{OURS}\nquiet = not after 30s");
    assert!(verdict(&stuck, &stuck).difference.is_some());
}
