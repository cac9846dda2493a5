//! One execution of a scenario: its set-up, its race, and the outcome at which it comes to rest.

use std::sync::{Arc, Mutex};

use scenarios::format::{Call, Numbered, Policy, Scenario};
use scenarios::interpret::{self, Host};
use scenarios::transcript::{BLOCKED, Key, NEVER_MADE, Observations};
use surepool::internals::{self, Parker, Word};
use surepool_models::search::{self, ThreadName, fail};

use super::lab_host::{LabHost, Names};

/// Begins each outcome among all else that a search has reached.
pub const OUTCOME: &str = "outcome:\n";
/// Not the pool's fault: a call of the set-up never returns.
pub const SET_UP_BLOCKS: &str = "set-up";

type Script = Vec<(usize, Call)>;

/// The scenario as a model. It fails on reaching `wanted`, so that the way there can be shown.
pub fn execution(scenario: &Scenario, wanted: Option<Observations>) -> search::Scenario {
    let (scenario, names) = (scenario.clone(), Names::of(scenario));
    Arc::new(move || {
        let run = Arc::new(Run {
            host: LabHost::new(&scenario, &names),
            results: Mutex::default(),
            legacies: Mutex::default(),
            callers: Mutex::default(),
        });
        let mut threads: Vec<_> = scenario.threads.iter().map(|thread| Some(&*thread.name)).collect();
        if scenario.is_racing() {
            run.set_up(&scenario);
        } else {
            threads.push(None);
        }
        run.host.lab.begin();
        run.race(&scenario, threads);

        run.finish(|| {
            let outcome = run.outcome(&scenario);
            if wanted.as_ref() == Some(&outcome) {
                fail("outcome", "this is the one that was asked for");
            }
            search::reached(&format!("{OUTCOME}{outcome}"));
        });
    })
}

struct Run {
    host: LabHost,
    results: Mutex<Observations>,
    legacies: Mutex<Vec<Word>>,
    callers: Mutex<Vec<Parker>>,
}

impl Run {
    fn set_up(self: &Arc<Self>, scenario: &Scenario) {
        for (number, call) in script(scenario, None) {
            if may_block(scenario, &call) && self.would_wait(&call) {
                fail(
                    SET_UP_BLOCKS,
                    format!("\"{call}\" has to wait, so it belongs in a thread, not in `calls`"),
                );
            }
            self.perform(vec![(number, call)], false);
            search::quiesce();
        }
    }

    /// loom has few threads, so the main one takes a part too, if there is one that cannot hold it up for ever.
    fn race(self: &Arc<Self>, scenario: &Scenario, threads: Vec<Option<&str>>) {
        let mut scripts: Vec<_> = threads.into_iter().map(|name| (name, script(scenario, name))).collect();
        let for_main = scripts
            .iter()
            .rposition(|(_, script)| !script.iter().any(|(_, call)| may_block(scenario, call)));
        let for_main = for_main.map(|index| scripts.remove(index));
        for (number, (name, script)) in (1..).zip(scripts) {
            search::name_thread(ThreadName::Caller(number), name.unwrap_or("caller"));
            let run = self.clone();
            search::spawn(move || {
                run.callers.lock().unwrap().push(Parker::current());
                // The search forgets the history of a thread that has ended, so its results go into the shared state.
                let legacy = Word::new("results", search::digest(&run.perform(script, true)));
                run.legacies.lock().unwrap().push(legacy);
            });
        }
        if let Some((name, script)) = for_main {
            search::name_thread(ThreadName::Caller(0), name.unwrap_or("caller"));
            self.perform(script, true);
        }
    }

    fn perform(&self, script: Script, is_racing: bool) -> Vec<String> {
        let mut results = Vec::new();
        for (number, call) in script {
            self.results.lock().unwrap().set(Key::Call(number), BLOCKED);
            // The result becomes part of this thread's history, so runs with different results are told apart.
            let result = internals::traced("call", || interpret::perform(&self.host, &call));
            if is_racing {
                search::note(&format!("{call}: {result}"));
            }
            self.results.lock().unwrap().set(Key::Call(number), &result);
            results.push(result);
        }
        results
    }

    /// Lets the race come to rest, has the guarantees checked, calls `at_rest` and tears down.
    fn finish(&self, at_rest: impl FnOnce()) {
        let lab = self.host.lab.clone();
        search::quiesce();
        if !self.results.lock().unwrap().0.values().any(|result| result == BLOCKED) {
            return lab.finish_after(|_| at_rest());
        }
        // The lab would take a blocked caller for a lost wake-up, so those are judged here and then set free.
        if search::end_exploring() {
            lab.settle();
            at_rest();
        }
        self.host.release_callers();
        // One may be running a task that sleeps, which `shutdown_now` does not reach.
        let callers = self.callers.lock().unwrap().clone();
        callers.iter().for_each(Parker::interrupt);
        lab.finish();
    }

    fn outcome(&self, scenario: &Scenario) -> Observations {
        let mut seen = self.results.lock().unwrap().clone();
        let mut made = Vec::new();
        for Numbered { number, call, .. } in scenario.numbered_calls() {
            match seen.0.get(&Key::Call(number)).map(String::as_str) {
                Some(BLOCKED) => self.check_wait(call),
                Some(_) => {}
                None => {
                    seen.set(Key::Call(number), NEVER_MADE);
                    continue;
                }
            }
            made.extend(call.tasks());
        }
        for task in made {
            seen.set(Key::Task(task.name.clone()), self.host.stand_of(task));
        }
        interpret::observe(&self.host, &mut seen);
        seen
    }

    /// A caller may stay blocked, but not once what it waits for has happened.
    fn check_wait(&self, call: &Call) {
        let runs_its_own_task = call.tasks().iter().any(|task| self.host.has_begun(task));
        if !runs_its_own_task && !self.would_wait(call) {
            let guarantee = match call {
                Call::Join { .. } => "G8",
                _ if self.host.pool().is_shutdown() => "G5",
                _ => "lost wake-up",
            };
            fail(guarantee, format!("\"{call}\" waits for ever, though it could go on"));
        }
    }

    /// For a call that may block, whether it has cause to in a pool at rest.
    fn would_wait(&self, call: &Call) -> bool {
        let pool = self.host.pool();
        match call {
            Call::Join { task, .. } => self.host.handles().get(task).is_some_and(|handle| !handle.is_done()),
            Call::AwaitTermination { .. } => !pool.is_terminated(),
            _ => {
                let has_room = pool.queue_len() < pool.queue_capacity() || pool.active_count() < pool.pool_size();
                let may_grow = pool.pool_size() < pool.maximum_pool_size() && !self.host.has_had_a_broken_factory();
                !(pool.is_shutdown() || has_room || may_grow)
            }
        }
    }
}

fn script(scenario: &Scenario, thread: Option<&str>) -> Script {
    let own = scenario.numbered_calls().filter(|numbered| numbered.thread == thread);
    own.map(|numbered| (numbered.number, numbered.call.clone())).collect()
}

fn may_block(scenario: &Scenario, call: &Call) -> bool {
    match call {
        Call::Join { within, .. } | Call::AwaitTermination { within } => within.is_none_or(|time| !time.is_zero()),
        Call::Execute(task) | Call::Submit(task) => scenario
            .policies()
            .any(|policy| policy == Policy::Block || policy == Policy::CallerRuns && task.waits()),
        _ => false,
    }
}
