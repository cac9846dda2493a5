//! The search itself, in a build for loom or shuttle.

mod execution;
mod lab_host;

use std::collections::BTreeSet;
use std::error::Error;
use std::time::{Duration, Instant};

use scenarios::format::{Call, SHORT, Scenario};
use serde_json::json;
use surepool_models::search::{Failure, Plan, Progress, Stop, Strategy};
use surepool_models::trace::Trace;

use crate::findings::Findings;
use crate::options::Options;
use crate::status;
pub use execution::{OUTCOME, SET_UP_BLOCKS, execution};

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Prints the findings, and gives the exit status.
pub fn run(scenario: Scenario, options: &Options) -> Result<u8, Box<dyn Error>> {
    let expiries = options
        .expiries
        .unwrap_or(if has_short_time(&scenario) { 2 } else { 0 });
    let plans = plans(options, expiries);
    let model = execution(&scenario, None);
    let mut clock = Clock::new(options.patience);
    let (mut executions, mut reached) = (0, BTreeSet::new());
    for plan in &plans {
        match plan.search_while(&model, |progress| clock.allows(progress)) {
            Ok(report) => {
                executions += report.executions;
                reached.extend(report.reached);
            }
            Err(Stop::TooLarge(_)) => return too_large(&format!("no end after {:?}", options.patience)),
            Err(Stop::Failed(failure)) if failure.guarantee == Failure::TOO_MANY_THREADS => {
                return too_large(&failure.message);
            }
            Err(Stop::Failed(failure)) if failure.guarantee == SET_UP_BLOCKS => {
                return Err(format!("{}: {}", options.file.display(), failure.message).into());
            }
            Err(Stop::Failed(failure)) if failure.guarantee == "plan" => return Err(failure.message.into()),
            Err(Stop::Failed(failure)) => return Ok(report_failure(&Trace::of(&model, &failure), options)),
        }
    }
    let outcomes = reached
        .iter()
        .filter_map(|text| text.strip_prefix(OUTCOME))
        .map(str::parse);
    let findings = Findings {
        outcomes: outcomes.collect::<Result<_, _>>()?,
        is_exhaustive: cfg!(loom),
        extent: extent(executions, expiries, options),
    };
    let shown = options
        .show
        .map(|number| way_to(number.get(), &findings, &scenario, &plans))
        .transpose()?;
    let shown = shown.map(|trace| {
        if options.mermaid {
            trace.mermaid()
        } else {
            trace.table()
        }
    });
    if options.json {
        let mut json = findings.to_json();
        json["interleaving"] = json!(shown);
        println!("{json:#}");
    } else {
        print!("{}", findings.to_text(&scenario));
        if let Some((number, shown)) = options.show.zip(shown) {
            println!("\nOne way to outcome {number}:\n\n{}", shown.trim_end());
        }
    }
    Ok(0)
}

/// Each smaller budget of expiries is searched too: it ends with more threads still waiting.
fn plans(options: &Options, expiries: u32) -> Vec<Plan> {
    let (seed, runs) = (options.seed, options.runs);
    let strategies = match cfg!(loom) {
        true => vec![Strategy::Systematic],
        false => vec![Strategy::Random { seed, runs }, Strategy::Pct { seed, runs, depth: 4 }],
    };
    let with_budget = |expiries| {
        strategies.iter().map(move |strategy| Plan {
            expiries,
            ..Plan::new(*strategy)
        })
    };
    (0..=expiries).flat_map(with_budget).collect()
}

fn has_short_time(scenario: &Scenario) -> bool {
    let may_shrink = scenario.pool.core == 0 || scenario.pool.core_time_out || {
        let changes_who_stays =
            |call: &Call| matches!(call, Call::SetCorePoolSize(_) | Call::AllowCoreThreadTimeOut(_));
        scenario.pool.kind == scenarios::format::Kind::Pool || scenario.all_calls().any(changes_who_stays)
    };
    let times = scenario.all_calls().filter_map(|call| match call {
        Call::Schedule { after: time, .. } | Call::SetKeepAliveTime(time) => Some(*time),
        Call::Join { within, .. } | Call::AwaitTermination { within } => *within,
        _ => None,
    });
    let mut times = times.chain(may_shrink.then_some(scenario.pool.keep_alive));
    times.any(|time| !time.is_zero() && time <= SHORT)
}

fn extent(executions: u64, expiries: u32, options: &Options) -> String {
    let timers = match expiries {
        0 => "no timed wait runs out".to_owned(),
        _ => format!("up to {expiries} timed waits run out"),
    };
    match cfg!(loom) {
        true => format!("The search was exhaustive: {executions} executions on loom; {timers}."),
        false => format!(
            "The search was not exhaustive: {executions} random executions on shuttle, seed {}; {timers}.",
            options.seed
        ),
    }
}

fn too_large(why: &str) -> Result<u8, Box<dyn Error>> {
    if !cfg!(loom) {
        return Err(format!("too large for shuttle: {why}").into());
    }
    eprintln!("Too large for loom: {why}.");
    Ok(status::TOO_LARGE)
}

fn report_failure(trace: &Trace, options: &Options) -> u8 {
    let Failure { guarantee, message, .. } = trace.failure();
    let shown = if options.mermaid {
        trace.mermaid()
    } else {
        trace.table()
    };
    match options.json {
        true => println!(
            "{:#}",
            json!({ "broken": guarantee, "message": message, "interleaving": shown })
        ),
        false => println!("{guarantee} broken: {message}\n\n{}", shown.trim_end()),
    }
    status::BROKEN
}

/// Searches again, with the outcome counting as a failure.
fn way_to(number: usize, findings: &Findings, scenario: &Scenario, plans: &[Plan]) -> Result<Trace, String> {
    let count = findings.outcomes.len();
    let wanted = findings.outcomes.get(number - 1);
    let wanted = wanted.ok_or_else(|| format!("there is no outcome {number}: expected --show with 1 to {count}"))?;
    let model = execution(scenario, Some(wanted.clone()));
    let failure = plans.iter().find_map(|plan| plan.search(&model).err());
    Ok(Trace::of(&model, &failure.expect("a search repeats itself")))
}

/// Shows progress, and ends a search on loom that takes too long.
struct Clock {
    start: Instant,
    patience: Duration,
    next_report: Duration,
}

impl Clock {
    fn new(patience: Duration) -> Self {
        Self {
            start: Instant::now(),
            patience,
            next_report: PROGRESS_EVERY,
        }
    }

    fn allows(&mut self, progress: &Progress) -> bool {
        let elapsed = self.start.elapsed();
        if elapsed >= self.next_report {
            self.next_report = elapsed + PROGRESS_EVERY;
            let outcomes = progress.reached.iter().filter(|text| text.starts_with(OUTCOME)).count();
            let cleared = progress
                .cleared_bound
                .map(|bound| format!("; all with up to {bound} preemptions done"));
            let (seconds, executions) = (elapsed.as_secs(), progress.executions);
            eprintln!(
                "{seconds:>4} s: {executions} executions, {outcomes} outcomes{}",
                cleared.unwrap_or_default()
            );
        }
        !cfg!(loom) || elapsed < self.patience
    }
}
