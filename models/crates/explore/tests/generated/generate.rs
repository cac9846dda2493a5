//! Small racing scenarios, written at random.

use explore::support::is_modelled;
use fastrand::Rng;
use scenarios::format::{Call, Growth, Keyword, Kind, Part, Policy, Scenario, Verb};

/// The calls of each thread.
pub type Threads = Vec<Vec<String>>;

pub const EXECUTE: &str = "execute TASK";
/// These take one step.
const BRIEF: [Verb; 3] = [Verb::SetRejectionPolicy, Verb::Break, Verb::Mend];
const QUEUES: [&str; 4] = ["\"unbounded\"", "\"synchronous\"", "\"priority\"", "1"];
const TIMES: [&str; 3] = ["0s", "5ms", "1h"];
/// Stands for a name that no other task has.
const NEW_TASK: &str = "TASK";
/// The pool has no task, one that is over, one that holds a worker, or one more behind that.
const SET_UPS: [&[&str]; 6] = [
    &[],
    &["submit h"],
    &["submit h waits at g"],
    &["submit h sleeps"],
    &["execute busy waits at g", "submit h"],
    &["execute busy waits at g", "submit h", "break factory"],
];

fn words<K: Keyword>() -> Vec<&'static str> {
    K::ALL.iter().map(|keyword| keyword.word()).collect()
}

/// What can follow the verb.
fn arguments(verb: Verb) -> Vec<&'static str> {
    match verb {
        Verb::Execute | Verb::Submit => vec![
            "TASK",
            "TASK panics",
            "TASK waits at g",
            "TASK sleeps",
            "TASK priority 1",
        ],
        Verb::Schedule => vec!["TASK after 0s", "TASK after 5ms"],
        Verb::ScheduleAtFixedRate | Verb::ScheduleWithFixedDelay => vec!["TASK after 0s every 1h"],
        Verb::InvokeAll | Verb::InvokeAny => vec!["TASK", "TASK within 5ms"],
        Verb::Open => vec!["g"],
        Verb::Cancel => vec!["h", "h interrupting"],
        Verb::Join => vec!["h", "h within 5ms"],
        Verb::Remove => vec!["h"],
        Verb::AwaitTermination => vec!["", "within 5ms"],
        Verb::Purge | Verb::Shutdown | Verb::ShutdownNow | Verb::PrestartCoreThread | Verb::PrestartAllCoreThreads => {
            vec![""]
        }
        Verb::SetCorePoolSize => vec!["0", "2"],
        Verb::SetMaximumPoolSize | Verb::SetQueueCapacity => vec!["1", "2"],
        Verb::Resize => vec!["0 1", "2 2"],
        Verb::SetKeepAliveTime => vec!["5ms", "1h"],
        Verb::AllowCoreThreadTimeOut | Verb::KeepDelayed | Verb::KeepPeriodic => vec!["true", "false"],
        Verb::SetRejectionPolicy => words::<Policy>(),
        Verb::Break | Verb::Mend => words::<Part>(),
    }
}

/// Every call that can be explored, with each kind of argument.
pub fn calls() -> Vec<String> {
    let with_arguments = |&verb: &Verb| arguments(verb).into_iter().map(move |rest| format!("{verb} {rest}"));
    let can_be_explored = |call: &String| is_modelled(&call.parse::<Call>().expect("a valid call"));
    Verb::ALL
        .iter()
        .flat_map(with_arguments)
        .filter(can_be_explored)
        .collect()
}

/// Every value of a pool's settings, as a scenario that has it is written.
pub fn settings() -> Vec<String> {
    let quoted = |key: &'static str, values: Vec<&'static str>| {
        values.into_iter().map(move |value| format!("{key} = \"{value}\""))
    };
    (quoted("kind", words::<Kind>()))
        .chain(quoted("policy", words::<Policy>()))
        .chain(quoted("growth", words::<Growth>()))
        .chain(quoted("keep_alive", TIMES.into()))
        .chain(QUEUES.map(|queue| format!("queue = {queue}")))
        .chain([true, false].map(|is_on| format!("core_time_out = {is_on}")))
        .collect()
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

fn pool(rng: &mut Rng) -> String {
    let (core, kind) = (
        pick(rng, &[0, 1, 1]),
        pick(rng, &[Kind::Pool, Kind::Pool, Kind::Scheduler]),
    );
    let (policy, keep_alive, core_time_out) = (pick(rng, Policy::ALL), pick(rng, &TIMES), rng.u8(..4) == 0);
    let mut pool = format!(
        "kind = \"{kind}\"\ncore = {core}\npolicy = \"{policy}\"\n\
         keep_alive = \"{keep_alive}\"\ncore_time_out = {core_time_out}\n"
    );
    if kind == Kind::Pool {
        let (maximum, queue, growth) = (pick(rng, &[1, 1, 2]), pick(rng, &QUEUES), pick(rng, Growth::ALL));
        pool += &format!("maximum = {maximum}\nqueue = {queue}\ngrowth = \"{growth}\"\n");
    }
    pool
}

/// Sets `call` against one or two other threads.
pub fn any_race(call: &str, rng: &mut Rng) -> Threads {
    let calls = calls();
    // Most pairs of calls have nothing to do with each other, but these meet nearly all.
    let rival = match rng.u8(..6) {
        0..3 => EXECUTE.to_owned(),
        3 => pick(rng, &["shutdown", "shutdown_now"]).to_owned(),
        _ => pick(rng, &calls),
    };
    let mut threads = vec![vec![call.to_owned()], vec![rival]];
    match rng.u8(..6) {
        0 => threads.push(vec![pick(rng, &calls)]),
        1 | 2 => threads[rng.usize(..2)].push(pick(rng, &calls)),
        _ => {}
    }
    threads
}

/// Sets `call` against one other, such that one of the two is brief. Otherwise there are millions of interleavings.
pub fn brief_race(call: &str, rng: &mut Rng) -> Threads {
    let is_brief = |call: &str| BRIEF.iter().any(|verb| call.starts_with(verb.word()));
    let rival = if is_brief(call) {
        EXECUTE.to_owned()
    } else {
        pick(rng, &Vec::from_iter(calls().into_iter().filter(|call| is_brief(call))))
    };
    vec![vec![call.to_owned()], vec![rival]]
}

/// A scenario whose pool has `setting`, and its text.
pub fn scenario(threads: impl Fn(&mut Rng) -> Threads, setting: &str, rng: &mut Rng) -> (Scenario, String) {
    loop {
        let set_up = pick(rng, &SET_UPS);
        let mut text = format!("version = 1\ncalls = {set_up:?}\n[pool]\n{}[threads]\n", pool(rng));
        for (number, calls) in threads(rng).iter().enumerate() {
            text += &format!("thread{number} = {calls:?}\n");
        }
        for number in 0..text.matches(NEW_TASK).count() {
            text = text.replacen(NEW_TASK, &format!("t{number}"), 1);
        }
        // The format has rules of its own, such as that only a scheduler can schedule.
        if let Ok(scenario) = text.parse()
            && text.contains(setting)
        {
            return (scenario, text);
        }
    }
}
