//! A model as a test: search, check that it was not empty, and print one line.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;
use std::time::Instant;

use super::isolate::in_own_process;
use super::{Plan, Scenario, Strategy, engine};

/// A scenario's claims and limits. By default it is exhaustive on loom, with no timed wait expiring.
#[must_use]
pub struct Model {
    name: String,
    prepared: Option<&'static str>,
    preemption_bound: Option<u32>,
    expiries: u32,
    must_reach: Vec<&'static str>,
}

/// A model named after the running test, with `variant` added if there is one.
pub fn model(variant: &str) -> Model {
    let test = std::thread::current().name().unwrap_or("model").to_owned();
    Model {
        name: if variant.is_empty() {
            test
        } else {
            format!("{test} [{variant}]")
        },
        prepared: None,
        preemption_bound: None,
        expiries: 0,
        must_reach: Vec::new(),
    }
}

/// Prints past the test harness's capture.
pub fn say(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

impl Model {
    /// Names the state that the scenario sets up, under one schedule, before it begins exploring.
    pub fn prepared(mut self, start: &'static str) -> Self {
        self.prepared = Some(start);
        self
    }

    /// Limits the search on loom. shuttle has no such bound.
    pub fn preemption_bound(mut self, bound: u32) -> Self {
        self.preemption_bound = Some(bound);
        self
    }

    /// Lets up to this many timed waits expire. Each smaller budget is run too, since an expiry can hide a lost wake-up.
    pub fn expiries(mut self, budget: u32) -> Self {
        self.expiries = budget;
        self
    }

    /// The outcomes that the model exists for.
    pub fn must_reach(mut self, outcomes: &[&'static str]) -> Self {
        self.must_reach.extend(outcomes);
        self
    }

    /// Runs the model.
    ///
    /// # Panics
    /// If an execution breaks a guarantee, or none reaches an outcome that it must.
    pub fn check(self, scenario: impl Fn() + Send + Sync + 'static) {
        if let Err(failure) = in_own_process(|| self.search(&(Arc::new(scenario) as Scenario))) {
            panic!("{}: {failure}", self.name);
        }
    }

    fn search(&self, scenario: &Scenario) -> Result<(), String> {
        let start = Instant::now();
        let strategies = engine::strategies();
        let (mut executions, mut states, mut reached) = (0, 0, BTreeSet::new());
        for expiries in 0..=self.expiries {
            for &strategy in &strategies {
                let plan = Plan {
                    preemption_bound: self.preemption_bound.filter(|_| strategy == Strategy::Systematic),
                    expiries,
                    ..Plan::new(strategy)
                };
                let report = plan.search(scenario).map_err(|failure| failure.to_string())?;
                executions += report.executions;
                states += report.states;
                reached.extend(report.reached);
            }
        }
        if let Some(missed) = self.must_reach.iter().find(|outcome| !reached.contains(**outcome)) {
            return Err(format!("coverage broken: never reached {missed:?}, only {reached:?}"));
        }
        let states = if states > 0 {
            format!(", {states} states")
        } else {
            String::new()
        };
        let (extent, seconds) = (self.extent(strategies[0]), start.elapsed().as_secs_f64());
        say(&format!(
            "model {}: {executions} executions{states}, {extent} ({seconds:.1} s)",
            self.name
        ));
        Ok(())
    }

    fn extent(&self, strategy: Strategy) -> String {
        let mut extent = match (strategy, self.preemption_bound) {
            (Strategy::Systematic, None) => "exhaustive".to_owned(),
            (Strategy::Systematic, Some(bound)) => format!("preemption bound {bound}"),
            (Strategy::Random { seed, .. } | Strategy::Pct { seed, .. }, _) => {
                format!("random and PCT, SUREPOOL_SEED={seed}")
            }
        };
        if let Some(start) = self.prepared {
            extent += &format!("; prepared start: {start}");
        }
        if self.expiries > 0 {
            extent += &format!("; expiry budget {}", self.expiries);
        }
        extent
    }
}
