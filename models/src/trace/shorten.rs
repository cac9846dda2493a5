//! Finds a simpler execution that breaks the same guarantee.

use crate::search::{Failure, Plan, Scenario, Schedule, Stop, Strategy};

/// How many executions a search for fewer preemptions may take at each bound.
const SEARCH_BUDGET: u64 = 200_000;
/// How many steps may go into trying edited schedules.
const EDIT_BUDGET: u32 = 150_000;

/// `None` if the failure does not come about again.
pub(super) fn shortest_schedule(scenario: &Scenario, failure: &Failure) -> Option<Schedule> {
    let replay = |schedule: &Schedule| {
        let again = schedule.replay(scenario, Box::new(|_, _| {}));
        again.filter(|again| again.guarantee == failure.guarantee)
    };
    let fewer = with_fewer_preemptions(scenario, failure);
    let mut best = replay(&fewer.as_deref().unwrap_or(failure).schedule)?;
    let mut attempts = 0..EDIT_BUDGET / steps(&best.schedule).max(300);
    let (mut turn, mut has_improved) = (0, false);
    while turn < best.schedule.turns.len() || has_improved {
        if turn >= best.schedule.turns.len() {
            (turn, has_improved) = (0, false);
        }
        let edits = edits(&best.schedule, turn).zip(&mut attempts);
        match edits
            .filter_map(|(edit, _)| replay(&edit))
            .find(|other| cost(other) < cost(&best))
        {
            Some(better) => (best, has_improved) = (better, true),
            None => turn += 1,
        }
    }
    Some(best.schedule)
}

/// A systematic search tries bounds 0 to 2 first, so only those above are left to try.
fn with_fewer_preemptions(scenario: &Scenario, failure: &Failure) -> Option<Box<Failure>> {
    let bounds = (3..failure.preemptions).filter(|_| failure.plan.strategy == Strategy::Systematic);
    let stop = bounds.into_iter().find_map(|bound| {
        let plan = Plan {
            preemption_bound: Some(bound),
            ..failure.plan.clone()
        };
        plan.search_while(scenario, |progress| progress.executions < SEARCH_BUDGET)
            .err()
    });
    match stop? {
        Stop::Failed(other) if other.guarantee == failure.guarantee => Some(other),
        _ => None,
    }
}

/// The schedule with this turn joined to its thread's next, at either place, and the schedule without it.
fn edits(schedule: &Schedule, turn: usize) -> impl Iterator<Item = Schedule> + use<> {
    let turns = &schedule.turns;
    let next = (turn + 1..turns.len()).find(|next| turns[*next].thread == turns[turn].thread);
    let moved = |from: usize, to: Option<usize>| {
        let mut edited = schedule.clone();
        if let Some(to) = to {
            edited.turns[to].steps += turns[from].steps;
        }
        edited.turns.remove(from);
        edited
    };
    let earlier = next.map(|next| moved(next, Some(turn)));
    earlier.into_iter().chain([moved(turn, next)])
}

fn steps(schedule: &Schedule) -> u32 {
    schedule.turns.iter().map(|turn| turn.steps).sum()
}

fn cost(failure: &Failure) -> (u32, usize, u32) {
    (
        failure.preemptions,
        failure.schedule.turns.len(),
        steps(&failure.schedule),
    )
}
