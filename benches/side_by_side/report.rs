//! Takes the samples, interleaved, and prints Markdown tables.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;
use std::{env, fmt, iter, thread};

use super::features::{FEATURES, Feature};
use super::jvm::{self, Jvm};
use super::pools::{Crossbeam, Pool, Surepool, Threadfin};
use super::shared::Sampler;
use super::workloads::{HEADLINE, OTHERS, Workload};

const ROUNDS: usize = 31;
const FEATURE_ROUNDS: usize = 5;
const RUST_PEERS: [&str; 6] = ["threadpool", "rayon", "rusty_pool", "threadfin", "tokio", "crossbeam"];
const JDK_QUEUES: [&str; 3] = ["JDK linked", "JDK array", "JDK synchronous"];

/// The median of some samples, and half their interquartile range as a share of it.
#[derive(Clone, Copy)]
struct Figure {
    median: f64,
    spread: f64,
}

impl Figure {
    fn of(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let quartile = |n: usize| samples[(samples.len() - 1) * n / 4];
        Self {
            median: quartile(2),
            spread: (quartile(3) - quartile(1)) / 2.0 / quartile(2),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0} ±{:.0}%", self.median, 100.0 * self.spread)
    }
}

struct Results(Vec<(&'static str, Figure)>);

impl Results {
    /// One sample of each contender a round, in rotating order, so that all meet the same changes in the machine.
    fn measure(mut contenders: Vec<(&'static str, Sampler)>) -> Self {
        let mut samples = vec![Vec::new(); contenders.len()];
        for round in 0..ROUNDS {
            for turn in 0..contenders.len() {
                let index = (round + turn) % contenders.len();
                // The allocator puts off part of the cost of freeing. This run pays what the previous contender owes.
                contenders[index].1();
                // Lets the threads stop spinning, so that each sample starts with a pool that sleeps.
                thread::sleep(Duration::from_millis(1));
                samples[index].push(contenders[index].1());
            }
        }
        Self(
            contenders
                .iter()
                .map(|(name, _)| *name)
                .zip(samples.into_iter().map(Figure::of))
                .collect(),
        )
    }

    fn get(&self, name: &str) -> Option<Figure> {
        self.0
            .iter()
            .find(|(contender, _)| *contender == name)
            .map(|(_, figure)| *figure)
    }

    /// How many times faster surepool is than the best of `rivals`.
    fn lead_over(&self, rivals: &[&str]) -> Option<f64> {
        let best = rivals
            .iter()
            .filter_map(|rival| self.get(rival))
            .map(|figure| figure.median)
            .reduce(f64::min)?;
        Some(best / self.get(Surepool::NAME)?.median)
    }
}

fn contenders(workload: &Workload, jvm: Option<&Rc<RefCell<Jvm>>>) -> Vec<(&'static str, Sampler)> {
    let rust = [
        workload.sampler::<Surepool>(),
        workload.sampler::<threadpool::ThreadPool>(),
        workload.sampler::<rayon::ThreadPool>(),
        workload.sampler::<rusty_pool::ThreadPool>(),
        workload.sampler::<Threadfin>(),
        workload.sampler::<tokio::runtime::Runtime>(),
        workload.sampler::<Crossbeam>(),
    ];
    rust.into_iter()
        .flatten()
        .chain(jvm.into_iter().flat_map(|jvm| jvm::samplers(jvm, workload)))
        .collect()
}

fn print_row(cells: impl IntoIterator<Item = String>) {
    println!("| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

fn print_header(titles: &[&str]) {
    println!();
    print_row(titles.iter().map(|title| (*title).to_owned()));
    print_row(titles.iter().map(|_| "---".to_owned()));
}

/// Prints a row for each workload, and then the geometric means if `with_means`.
fn compare(workloads: &[&Workload], jvm: Option<&Rc<RefCell<Jvm>>>, with_means: bool) {
    let mut groups = vec![("lead on Rust", &RUST_PEERS[..])];
    groups.extend(jvm.map(|_| ("lead on JDK", &JDK_QUEUES[..])));
    let names: Vec<_> = [Surepool::NAME]
        .into_iter()
        .chain(groups.iter().flat_map(|group| group.1).copied())
        .collect();
    let leads: Vec<_> = groups.iter().map(|group| group.0).collect();
    print_header(&[&["ns per task"], &leads[..], &names[..]].concat());

    let mut log_sums = vec![0.0; groups.len()];
    for workload in workloads {
        let results = Results::measure(contenders(workload, jvm));
        let leads: Vec<_> = groups
            .iter()
            .map(|(_, rivals)| results.lead_over(rivals).expect("a rival"))
            .collect();
        log_sums
            .iter_mut()
            .zip(&leads)
            .for_each(|(sum, lead)| *sum += lead.ln());
        let figures = names
            .iter()
            .map(|name| results.get(name).map_or_else(String::new, |figure| figure.to_string()));
        print_row(
            [workload.name.to_owned()]
                .into_iter()
                .chain(leads.iter().map(|lead| format!("{lead:.2}")))
                .chain(figures),
        );
    }
    if with_means {
        let means = log_sums
            .iter()
            .map(|sum| format!("**{:.2}**", (sum / workloads.len() as f64).exp()));
        print_row(
            ["geometric mean".to_owned()]
                .into_iter()
                .chain(means)
                .chain(names.iter().map(|_| String::new())),
        );
    }
}

fn time_features(features: &[&Feature]) {
    let print_sizes = |name: &str, sizes: [u64; 2], sampler: &dyn Fn(u64) -> Sampler| {
        let cells = sizes.into_iter().flat_map(|size| {
            let samples = iter::repeat_with(sampler(size)).take(FEATURE_ROUNDS);
            [size.to_string(), Figure::of(samples.collect()).to_string()]
        });
        print_row([name.to_owned()].into_iter().chain(cells));
    };
    print_header(&["ns per item", "items", "small", "items", "large"]);
    for &&Feature {
        name,
        sizes,
        sample,
        on_jdk,
    } in features
    {
        print_sizes(name, sizes, &|size| Box::new(move || sample(size)));
        if let Some(work) = on_jdk
            && let Some(jvm) = Jvm::start()
        {
            print_sizes("the same on the JDK", sizes, &|size| {
                jvm::warmed_up(&jvm, format!("{work} {size}"))
            });
        }
    }
}

pub fn run() {
    let words: Vec<_> = env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let is_wanted = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));

    let headline: Vec<_> = HEADLINE.iter().filter(|workload| is_wanted(workload.name)).collect();
    if !headline.is_empty() {
        let jvm = Jvm::start();
        match &jvm {
            Some(jvm) => println!("JDK {}", jvm.borrow().version),
            None => println!("No java was found in JAVA_HOME or on the PATH, so the JDK's pool is left out."),
        }
        compare(&headline, jvm.as_ref(), true);
    }
    let others: Vec<_> = OTHERS.iter().filter(|workload| is_wanted(workload.name)).collect();
    if !others.is_empty() {
        compare(&others, None, false);
    }
    let features: Vec<_> = FEATURES.iter().filter(|feature| is_wanted(feature.name)).collect();
    if !features.is_empty() {
        time_features(&features);
    }
}
