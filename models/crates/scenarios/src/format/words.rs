//! Reads one call, such as `submit a waits at g`.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::{FromStr, SplitWhitespace};
use std::time::Duration;

use super::keyword::Truth;
use super::{Behaviour, Call, Keyword, LONG, Period, SHORT, Task, Verb, limits};

const RESERVED: &str = "returns panics on run waits at sleeps priority after every within interrupting";

impl FromStr for Call {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase().replace(',', " , ");
        let mut words = Words {
            rest: text.split_whitespace().peekable(),
            could_follow: Vec::new(),
        };
        let call = words.call()?;
        match words.rest.next() {
            None => Ok(call),
            Some(extra) => {
                let options: String = words.could_follow.iter().map(|word| format!("`{word}` or ")).collect();
                Err(format!("expected {options}the end of the call; found {extra:?}"))
            }
        }
    }
}

struct Words<'a> {
    rest: Peekable<SplitWhitespace<'a>>,
    /// The optional words that were tried at this place.
    could_follow: Vec<&'static str>,
}

impl<'a> Words<'a> {
    fn call(&mut self) -> Result<Call, String> {
        Ok(match self.keyword("a call")? {
            Verb::Execute => Call::Execute(self.task()?),
            Verb::Submit => Call::Submit(self.task()?),
            Verb::Schedule => self.schedule(None)?,
            Verb::ScheduleAtFixedRate => self.schedule(Some(Period::FixedRate))?,
            Verb::ScheduleWithFixedDelay => self.schedule(Some(Period::FixedDelay))?,
            Verb::InvokeAll => Call::InvokeAll {
                tasks: self.tasks()?,
                within: self.within()?,
            },
            Verb::InvokeAny => Call::InvokeAny {
                tasks: self.tasks()?,
                within: self.within()?,
            },
            Verb::Open => Call::Open(self.name("a gate's name")?),
            Verb::Cancel => Call::Cancel {
                task: self.task_name()?,
                interrupting: self.has("interrupting"),
            },
            Verb::Join => Call::Join {
                task: self.task_name()?,
                within: self.within()?,
            },
            Verb::Remove => Call::Remove(self.task_name()?),
            Verb::Purge => Call::Purge,
            Verb::Shutdown => Call::Shutdown,
            Verb::ShutdownNow => Call::ShutdownNow,
            Verb::AwaitTermination => Call::AwaitTermination { within: self.within()? },
            Verb::PrestartCoreThread => Call::PrestartCoreThread,
            Verb::PrestartAllCoreThreads => Call::PrestartAllCoreThreads,
            Verb::SetCorePoolSize => Call::SetCorePoolSize(self.number(0..=limits::CORE)?),
            Verb::SetMaximumPoolSize => Call::SetMaximumPoolSize(self.number(0..=limits::NUMBER)?),
            Verb::Resize => Call::Resize {
                core: self.number(0..=limits::CORE)?,
                maximum: self.number(0..=limits::NUMBER)?,
            },
            Verb::SetQueueCapacity => Call::SetQueueCapacity(self.number(0..=limits::CAPACITY)?),
            Verb::SetKeepAliveTime => Call::SetKeepAliveTime(self.time()?),
            Verb::AllowCoreThreadTimeOut => Call::AllowCoreThreadTimeOut(self.truth()?),
            Verb::SetRejectionPolicy => Call::SetRejectionPolicy(self.keyword("a policy")?),
            Verb::KeepDelayed => Call::KeepDelayed(self.truth()?),
            Verb::KeepPeriodic => Call::KeepPeriodic(self.truth()?),
            Verb::Break => Call::Break(self.keyword("the factory or a hook")?),
            Verb::Mend => Call::Mend(self.keyword("the factory or a hook")?),
        })
    }

    fn schedule(&mut self, period: Option<fn(Duration) -> Period>) -> Result<Call, String> {
        let (task, after) = (self.task()?, self.time_after("after")?);
        let period = period.map(|period| self.time_after("every").map(period)).transpose()?;
        Ok(Call::Schedule { task, after, period })
    }

    fn tasks(&mut self) -> Result<Vec<Task>, String> {
        let mut tasks = Vec::new();
        let mut has_more = self.rest.peek().is_some_and(|word| *word != "within");
        while has_more {
            tasks.push(self.task()?);
            has_more = self.has(",");
        }
        Ok(tasks)
    }

    fn task(&mut self) -> Result<Task, String> {
        let (name, behaviour) = (self.task_name()?, self.behaviour()?);
        let priority = if self.has("priority") {
            self.number(i32::MIN..=i32::MAX)?
        } else {
            0
        };
        Ok(Task {
            name,
            behaviour,
            priority,
        })
    }

    fn behaviour(&mut self) -> Result<Behaviour, String> {
        Ok(if self.has("panics") {
            let mut run = 1;
            if self.has("on") {
                self.expect("run")?;
                run = self.number(1..=10)?;
            }
            Behaviour::Panics { run }
        } else if self.has("waits") {
            self.expect("at")?;
            Behaviour::WaitsAt(self.name("a gate's name")?)
        } else if self.has("sleeps") {
            Behaviour::Sleeps
        } else {
            self.has("returns");
            Behaviour::Returns
        })
    }

    fn within(&mut self) -> Result<Option<Duration>, String> {
        self.has("within").then(|| self.time()).transpose()
    }

    fn time_after(&mut self, word: &'static str) -> Result<Duration, String> {
        self.expect(word)?;
        self.time()
    }

    fn time(&mut self) -> Result<Duration, String> {
        let first = self.next("a time such as 5ms or 1h")?;
        let lacks_unit = first.ends_with(|last: char| last.is_ascii_digit());
        let unit = self.rest.next_if(|word| lacks_unit && *word != "every");
        time(&format!("{first}{}", unit.unwrap_or_default()))
    }

    fn number<N: FromStr + PartialOrd + std::fmt::Display>(&mut self, range: RangeInclusive<N>) -> Result<N, String> {
        number(self.next("a number")?, range)
    }

    fn truth(&mut self) -> Result<bool, String> {
        Ok(self.keyword::<Truth>("true or false")? == Truth::True)
    }

    fn keyword<K: Keyword>(&mut self, wanted: &str) -> Result<K, String> {
        K::find(self.next(wanted)?)
    }

    fn task_name(&mut self) -> Result<String, String> {
        self.name("a task's name")
    }

    fn name(&mut self, wanted: &str) -> Result<String, String> {
        match self.next(wanted)? {
            word if RESERVED.split(' ').any(|reserved| reserved == word) => Err(format!(
                "expected {wanted}; found {word:?}, which is one of the format's own words"
            )),
            word => name(word),
        }
    }

    fn has(&mut self, word: &'static str) -> bool {
        self.could_follow.push(word);
        self.rest.peek() == Some(&word) && self.next(word).is_ok()
    }

    fn expect(&mut self, word: &'static str) -> Result<(), String> {
        match self.next(&format!("`{word}`"))? {
            found if found == word => Ok(()),
            found => Err(format!("expected `{word}`; found {found:?}")),
        }
    }

    fn next(&mut self, wanted: &str) -> Result<&'a str, String> {
        self.could_follow.clear();
        self.rest
            .next()
            .ok_or_else(|| format!("expected {wanted}; found nothing more"))
    }
}

pub(super) fn name(text: &str) -> Result<String, String> {
    let is_plain = text
        .chars()
        .all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    match is_plain && (1..=limits::NAME).contains(&text.chars().count()) {
        true => Ok(text.to_lowercase()),
        false => Err(format!(
            "expected a name of up to {} letters, digits, _ and -; found {text:?}",
            limits::NAME
        )),
    }
}

pub(super) fn number<N: FromStr + PartialOrd + std::fmt::Display>(
    text: &str,
    range: RangeInclusive<N>,
) -> Result<N, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        format!(
            "expected a whole number from {} to {}; found {text:?}",
            range.start(),
            range.end()
        )
    })
}

pub(super) fn time(text: &str) -> Result<Duration, String> {
    let time = humantime::parse_duration(&text.to_lowercase())
        .map_err(|_| format!("expected a time with its unit, such as 5ms or 1h; found {text:?}"))?;
    let longest = Duration::from_secs(limits::YEARS * 366 * 24 * 3600);
    if time.subsec_nanos() % 1_000_000 != 0 {
        Err(format!("expected a whole number of milliseconds; found {text:?}"))
    } else if time <= SHORT || (LONG..=longest).contains(&time) {
        Ok(time)
    } else {
        Err(format!(
            "expected a time of at most {SHORT:?}, which runs out, or from {LONG:?} to {} years, which does not; \
             found {text:?}",
            limits::YEARS
        ))
    }
}
