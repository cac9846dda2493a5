//! Hosts a scenario in the lab, which checks the guarantees.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use scenarios::format::{Behaviour, Call, Kind, Part, Policy, Scenario, Task};
use scenarios::interpret::{self, Handles, Host, Job};
use scenarios::transcript::Stand;
use surepool::internals::Word;
use surepool::{PoolHandle, RejectReason, SchedulerHandle, TaskHandle, WorkerThread, interrupt};
use surepool_models::lab::{Does, Fate, Lab, TaskName};
use surepool_models::search::Latch;

// What the factory's word holds.
const NEVER_BROKEN: u64 = 0;
const BROKEN: u64 = 1;
const MENDED: u64 = 2;

/// The tasks' names, made to last as the lab needs.
#[derive(Clone)]
pub(super) struct Names(Arc<[TaskName]>);

impl Names {
    pub(super) fn of(scenario: &Scenario) -> Self {
        Self(scenario.tasks().map(|task| &*task.name.clone().leak()).collect())
    }

    fn get(&self, name: &str) -> TaskName {
        self.0
            .iter()
            .find(|known| **known == name)
            .expect("a task of the scenario")
    }
}

pub(super) struct LabHost {
    pub(super) lab: Lab,
    names: Names,
    is_scheduler: bool,
    handles: Handles,
    gates: BTreeMap<String, Latch>,
    /// Set by each task that ends with its thread's flag raised. Empty if nothing interrupts, which saves steps.
    interrupted: BTreeMap<TaskName, Arc<Word>>,
    factory: Arc<Word>,
}

impl LabHost {
    pub(super) fn new(scenario: &Scenario, names: &Names) -> Self {
        let has = |wanted: fn(&Call) -> bool| scenario.all_calls().any(wanted);
        let health = Arc::new(Word::new("factory", NEVER_BROKEN));
        let switch = has(|call| matches!(call, Call::Break(_))).then(|| health.clone());
        let factory = move |worker: WorkerThread| match switch.as_ref().is_some_and(|health| health.load() == BROKEN) {
            true => Err(io::ErrorKind::OutOfMemory.into()),
            false => worker.spawn(),
        };
        let lab = match scenario.pool.kind {
            Kind::Pool => Lab::new(interpret::pool_builder(&scenario.pool).thread_factory(factory)),
            Kind::Scheduler => Lab::scheduled(interpret::scheduler_builder(&scenario.pool).thread_factory(factory)),
        };

        let interrupts = has(|call| matches!(call, Call::ShutdownNow | Call::Cancel { interrupting: true, .. }));
        let may_drop_any = has(|call| {
            matches!(
                call,
                Call::KeepDelayed(false) | Call::SetRejectionPolicy(Policy::Discard | Policy::DiscardOldest)
            )
        });
        let (mut gates, mut interrupted) = (BTreeMap::new(), BTreeMap::new());
        for task in scenario.tasks() {
            let name = names.get(&task.name);
            if let Behaviour::WaitsAt(gate) = &task.behaviour {
                gates.entry(gate.clone()).or_insert_with(|| lab.gate(1));
            }
            if interrupts {
                interrupted.insert(name, Arc::new(Word::new("saw an interrupt", 0)));
            }
            if may_drop_any
                || scenario
                    .all_calls()
                    .any(|call| matches!(call, Call::Remove(task) if task == name))
            {
                lab.allow_drop(name);
            }
        }
        let (names, is_scheduler) = (names.clone(), scenario.pool.kind == Kind::Scheduler);
        Self {
            lab,
            names,
            is_scheduler,
            handles: Handles::default(),
            gates,
            interrupted,
            factory: health,
        }
    }

    fn does(&self, task: &Task) -> Does {
        let gate = match &task.behaviour {
            Behaviour::Panics { .. } => return Does::Panic,
            Behaviour::Sleeps => return Does::WaitForInterrupt,
            Behaviour::WaitsAt(gate) => Some(self.gates[gate]),
            Behaviour::Returns => None,
        };
        match self.interrupted.get(&*task.name).cloned() {
            None => gate.map_or(Does::Return, Does::WaitAt),
            Some(interrupted) => Does::Call(Box::new(move || {
                gate.inspect(|gate| gate.wait());
                if interrupt::is_interrupted() {
                    interrupted.store(1);
                }
            })),
        }
    }

    pub(super) fn has_begun(&self, task: &Task) -> bool {
        self.lab.fate(self.names.get(&task.name)) == Some(Fate::Ran)
    }

    pub(super) fn stand_of(&self, task: &Task) -> String {
        let name = self.names.get(&task.name);
        let stand = match self.lab.fate(name) {
            None => Stand::Waiting,
            Some(Fate::Dropped | Fate::HandedBack) => Stand::Dropped,
            Some(Fate::Ran) if !self.lab.has_ended(name) => Stand::Running,
            Some(Fate::Ran) if matches!(task.behaviour, Behaviour::Panics { .. }) => Stand::Panicked,
            Some(Fate::Ran) => Stand::Returned,
        };
        let was_woken = stand == Stand::Returned && task.behaviour == Behaviour::Sleeps;
        stand.describe(was_woken || self.interrupted.get(name).is_some_and(|word| word.load() != 0))
    }

    pub(super) fn has_had_a_broken_factory(&self) -> bool {
        self.factory.load() != NEVER_BROKEN
    }

    pub(super) fn release_callers(&self) {
        self.lab.shutdown_now();
        self.gates.values().for_each(|gate| gate.open());
    }
}

impl Host for LabHost {
    fn pool(&self) -> &PoolHandle {
        &self.lab
    }

    fn scheduler(&self) -> Option<&SchedulerHandle> {
        self.is_scheduler.then(|| self.lab.scheduler())
    }

    fn handles(&self) -> &Handles {
        &self.handles
    }

    fn job(&self, task: &Task) -> Job {
        let mut once = Some(self.lab.task(self.names.get(&task.name), self.does(task)));
        Box::new(move || once.take().expect("no task is periodic here")())
    }

    fn execute(&self, name: &str, task: surepool::Task, handle: Option<&TaskHandle<()>>) -> Result<(), RejectReason> {
        let name = self.names.get(name);
        self.lab.execute_task(name, task)?;
        handle.inspect(|handle| self.lab.record_handle(name, handle));
        Ok(())
    }

    fn schedule(&self, task: &Task, after: Duration) -> Result<TaskHandle<()>, RejectReason> {
        self.lab
            .schedule(self.names.get(&task.name), after, self.does(task))
            .map(TaskHandle::from)
    }

    fn cancel(&self, name: &str, _: &TaskHandle<()>, interrupting: bool) -> bool {
        self.lab.cancel(self.names.get(name), interrupting)
    }

    fn shutdown_now(&self) -> usize {
        self.lab.shutdown_now()
    }

    fn open(&self, gate: &str) {
        self.gates[gate].open();
    }

    fn set_broken(&self, _: Part, is_broken: bool) {
        self.factory.store(if is_broken { BROKEN } else { MENDED });
    }
}
