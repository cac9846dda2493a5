//! A model as a test: search, check that it was not empty, and print one line.

use std::collections::BTreeSet;
use std::io::Write;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use super::isolate::{in_own_process, next_model_number};
use super::settings::{Replayed, setting};
use super::{Failure, Plan, Scenario, Strategy, engine};
use crate::trace::Trace;

/// A scenario's claims and limits. By default it is exhaustive on loom, with no timed wait expiring.
#[must_use]
pub struct Model {
    name: String,
    test: String,
    /// Its place among the models of its test.
    number: u32,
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
            test.clone()
        } else {
            format!("{test} [{variant}]")
        },
        test,
        number: 0,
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
    pub fn check(mut self, scenario: impl Fn() + Send + Sync + 'static) {
        let scenario: Scenario = Arc::new(scenario);
        self.number = next_model_number();
        let verdict = in_own_process(self.number, || match setting::<Replayed>("SUREPOOL_REPLAY")? {
            Some(replayed) => self.replay(&scenario, &replayed),
            None => self.search(&scenario),
        });
        if let Err(failure) = verdict {
            eprintln!("model {}: {failure}", self.name);
            // Unlike `panic!`, this adds no backtrace.
            resume_unwind(Box::new(failure));
        }
    }

    fn replay(&self, scenario: &Scenario, replayed: &Replayed) -> Result<(), String> {
        if replayed.model != self.number {
            say(&format!(
                "model {}: skipped, since another is being replayed",
                self.name
            ));
            return Ok(());
        }
        if let Some(trace) = Trace::replay(scenario, &replayed.schedule) {
            return Err(self.counterexample(&trace));
        }
        say(&format!(
            "model {}: 1 execution, replayed, and nothing broke",
            self.name
        ));
        Ok(())
    }

    fn counterexample(&self, trace: &Trace) -> String {
        let (number, schedule, test) = (self.number, &trace.failure().schedule, &self.test);
        let (checker, target) = (surepool::internals::BACK_END, env!("CARGO_PKG_NAME"));
        let mut text = format!(
            "{trace}\n\nTo replay it:\n  SUREPOOL_REPLAY={number}:{schedule} RUSTFLAGS=\"--cfg {checker}\" \
             cargo test -p {target} -- --include-ignored --exact {test}"
        );
        if let Some(path) = env::var_os("SUREPOOL_DIAGRAM")
            && let Err(error) = fs::write(&path, trace.mermaid())
        {
            text += &format!("\n\nThe diagram could not be written to {}: {error}", path.display());
        }
        text
    }

    fn search(&self, scenario: &Scenario) -> Result<(), String> {
        let start = Instant::now();
        let strategies = engine::strategies()?;
        let cap = setting::<u32>("SUREPOOL_PREEMPTIONS")?;
        let bound = self.preemption_bound.into_iter().chain(cap).min();
        let bound = bound.filter(|_| strategies[0] == Strategy::Systematic);
        let (mut executions, mut states, mut reached) = (0, 0, BTreeSet::new());
        for expiries in 0..=self.expiries {
            for &strategy in &strategies {
                let plan = Plan {
                    preemption_bound: bound,
                    expiries,
                    ..Plan::new(strategy)
                };
                let report = plan.search(scenario).map_err(|failure| match failure.guarantee {
                    // No single execution shows this.
                    Failure::EXHAUSTIVENESS => failure.headline(),
                    _ => self.counterexample(&Trace::of(scenario, &failure)),
                })?;
                executions += report.executions;
                states += report.states;
                reached.extend(report.reached);
            }
        }
        // An outcome may well need more preemptions than a lowered bound allows.
        let is_capped = bound.is_some() && bound != self.preemption_bound;
        if let Some(missed) = self
            .must_reach
            .iter()
            .find(|outcome| !is_capped && !reached.contains(**outcome))
        {
            return Err(format!("coverage broken: never reached {missed:?}, only {reached:?}"));
        }
        let states = if states > 0 {
            format!(", {states} states")
        } else {
            String::new()
        };
        let (extent, seconds) = (self.extent(strategies[0], bound), start.elapsed().as_secs_f64());
        say(&format!(
            "model {}: {executions} executions{states}, {extent} ({seconds:.1} s)",
            self.name
        ));
        Ok(())
    }

    fn extent(&self, strategy: Strategy, bound: Option<u32>) -> String {
        let mut extent = match (strategy, bound) {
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
