//! From a TOML file to a scenario, or to the line of its first mistake.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{error, fmt};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::keyword::{FileKey, PoolKey, QueueName, Truth};
use super::rules::Rule;
use super::{Call, Keyword, Kind, Pool, Queue, Scenario, Thread, VERSION, limits, rules, words};

/// What is wrong with a scenario's text.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
}

/// Why a file gave no scenario.
#[derive(Debug)]
pub enum ReadError {
    Unreadable(PathBuf, io::Error),
    TooLarge(PathBuf),
    Mistaken(PathBuf, Mistake),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(path, error) => write!(f, "{}: cannot be read: {error}", path.display()),
            Self::TooLarge(path) => {
                write!(
                    f,
                    "{}: a scenario file has at most {} KiB",
                    path.display(),
                    limits::BYTES / 1024
                )
            }
            Self::Mistaken(path, Mistake { line, message }) => write!(f, "{}:{line}: {message}", path.display()),
        }
    }
}

impl error::Error for ReadError {}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Self::read_with(path, |_| Ok(()))
    }

    /// Like [`Scenario::read`], with a tool's own rule for each call.
    pub fn read_with(path: &Path, rule: Rule) -> Result<Self, ReadError> {
        let mut bytes = Vec::new();
        let unreadable = |error| ReadError::Unreadable(path.into(), error);
        let size = File::open(path).and_then(|file| file.take(limits::BYTES + 1).read_to_end(&mut bytes));
        if size.map_err(unreadable)? as u64 > limits::BYTES {
            return Err(ReadError::TooLarge(path.into()));
        }
        let text = io::read_to_string(&*bytes).map_err(unreadable)?;
        parse(&text, rule).map_err(|mistake| ReadError::Mistaken(path.into(), mistake))
    }
}

impl FromStr for Scenario {
    type Err = Mistake;

    fn from_str(text: &str) -> Result<Self, Mistake> {
        parse(text, |_| Ok(()))
    }
}

fn parse(text: &str, rule: Rule) -> Result<Scenario, Mistake> {
    file(text, rule).map_err(|(offset, message)| Mistake {
        line: 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count(),
        message,
    })
}

type Value<'a> = Spanned<DeValue<'a>>;
/// On failure, the offset of the mistake and what was expected.
type Reading<T> = Result<T, (usize, String)>;

fn at<T, S>(place: &Spanned<S>, result: Result<T, String>) -> Reading<T> {
    result.map_err(|message| (place.span().start, message))
}

fn file(text: &str, rule: Rule) -> Reading<Scenario> {
    let document = DeTable::parse(text).map_err(|error| {
        (
            error.span().unwrap_or_default().start,
            format!("not valid TOML: {}", error.message()),
        )
    })?;
    let mut keys = document.get_ref().iter();
    // First, since a later version may have keys that this one lacks.
    match keys.find(|(key, _)| FileKey::find(key.get_ref()) == Ok(FileKey::Version)) {
        Some((_, version)) if number(version, VERSION..=VERSION).is_ok() => {}
        Some((_, version)) => at(
            version,
            Err(format!("expected version {VERSION}, the only one that this tool reads")),
        )?,
        None => return Err((0, format!("expected `version = {VERSION}` at the top of the file"))),
    }

    let entries = entries::<FileKey>(document.get_ref())?;
    let mut scenario = Scenario::default();
    let mut call_offsets = Vec::new();
    for (key, value) in entries {
        match key {
            FileKey::Version => {}
            FileKey::Description => scenario.description = string(value, "a text in quotes")?.to_owned(),
            FileKey::Pool => scenario.pool = pool(value)?,
            FileKey::Calls => scenario.calls = calls(value, &mut call_offsets)?,
            FileKey::Threads => scenario.threads = threads(value, &mut call_offsets)?,
        }
    }
    if call_offsets.is_empty() {
        return Err((
            0,
            "expected at least one call, in `calls` or under [threads]".to_owned(),
        ));
    }
    rules::check(&scenario, rule).map_err(|(number, message)| (call_offsets[number - 1], message))?;
    Ok(scenario)
}

/// A table's entries, in the order of `K`'s words.
fn entries<'t, 'a, K: Keyword + Ord>(table: &'t DeTable<'a>) -> Reading<BTreeMap<K, &'t Value<'a>>> {
    let mut entries = BTreeMap::new();
    for (key, value) in table {
        let keyword = at(
            key,
            K::find(key.get_ref()).map_err(|expected| misplaced(key.get_ref()).unwrap_or(expected)),
        )?;
        if entries.insert(keyword, value).is_some() {
            return at(key, Err(format!("`{}` is given twice", keyword.word())));
        }
    }
    Ok(entries)
}

/// TOML puts a key into the table above it, which is easy to overlook.
fn misplaced(key: &str) -> Option<String> {
    (FileKey::find(key) == Ok(FileKey::Calls)).then(|| "expected `calls` above the first [table] line".to_owned())
}

fn pool(table_value: &Value<'_>) -> Reading<Pool> {
    let mut pool = Pool::default();
    for (key, value) in entries::<PoolKey>(table(table_value)?)? {
        if pool.kind == Kind::Scheduler && matches!(key, PoolKey::Maximum | PoolKey::Queue | PoolKey::Growth) {
            return at(value, Err(format!("a scheduler has no `{key}` to set")));
        }
        match key {
            PoolKey::Kind => pool = Pool::of(keyword(value)?),
            PoolKey::Core => {
                pool.core = number(value, 0..=limits::CORE)?;
                pool.maximum = pool.maximum.max(pool.core);
            }
            PoolKey::Maximum => pool.maximum = number(value, pool.core.max(1)..=limits::NUMBER)?,
            PoolKey::KeepAlive => pool.keep_alive = at(value, words::time(&scalar(value)?))?,
            PoolKey::CoreTimeOut => {
                pool.core_time_out = keyword::<Truth>(value)? == Truth::True;
                if pool.core_time_out && pool.keep_alive.is_zero() {
                    return at(
                        value,
                        Err(surepool::ConfigError::ZeroKeepAliveWithCoreTimeOut.to_string()),
                    );
                }
            }
            PoolKey::Queue => pool.queue = queue(value)?,
            PoolKey::Policy => pool.policy = keyword(value)?,
            PoolKey::Growth => pool.growth = keyword(value)?,
        }
    }
    Ok(pool)
}

fn queue(value: &Value<'_>) -> Reading<Queue> {
    match (keyword(value), number(value, 1..=limits::CAPACITY)) {
        (Ok(QueueName::Unbounded), _) => Ok(Queue::Unbounded),
        (Ok(QueueName::Synchronous), _) => Ok(Queue::Synchronous),
        (Ok(QueueName::Priority), _) => Ok(Queue::Priority),
        (_, Ok(capacity)) => Ok(Queue::Bounded(capacity)),
        (Err((offset, expected)), _) => Err((
            offset,
            format!("{expected} (or give a capacity, from 1 to {})", limits::CAPACITY),
        )),
    }
}

fn threads(value: &Value<'_>, call_offsets: &mut Vec<usize>) -> Reading<Vec<Thread>> {
    let mut threads: Vec<Thread> = Vec::new();
    for (key, value) in table(value)? {
        let name = at(
            key,
            misplaced(key.get_ref()).map_or_else(|| words::name(key.get_ref()), Err),
        )?;
        if threads.iter().any(|thread| thread.name == name) {
            return at(key, Err(format!("there are two threads named {name}")));
        }
        if threads.len() == limits::THREADS {
            return at(key, Err(format!("a scenario has at most {} threads", limits::THREADS)));
        }
        let calls = calls(value, call_offsets)?;
        if calls.is_empty() {
            return at(key, Err(format!("expected at least one call for thread {name}")));
        }
        threads.push(Thread { name, calls });
    }
    Ok(threads)
}

fn calls(value: &Value<'_>, call_offsets: &mut Vec<usize>) -> Reading<Vec<Call>> {
    let list = typed(
        value,
        DeValue::as_array,
        "a list of calls, such as [\"execute a\", \"shutdown\"]",
    )?;
    call_offsets.extend(list.iter().map(|item| item.span().start));
    list.iter()
        .map(|item| {
            let text = string(item, "a call in quotes")?;
            at(
                item,
                text.parse().map_err(|expected| format!("in {text:?}: {expected}")),
            )
        })
        .collect()
}

fn keyword<K: Keyword>(value: &Value<'_>) -> Reading<K> {
    at(value, K::find(&scalar(value)?))
}

fn number(value: &Value<'_>, range: RangeInclusive<usize>) -> Reading<usize> {
    at(value, words::number(&scalar(value)?, range))
}

/// A value as text, so that quotes around a number or a truth value make no difference.
fn scalar(value: &Value<'_>) -> Reading<String> {
    match value.get_ref() {
        DeValue::Integer(integer) => Ok(integer.to_string()),
        DeValue::Boolean(truth) => Ok(truth.to_string()),
        _ => Ok(string(value, "a whole number or a word in quotes")?.trim().to_owned()),
    }
}

fn string<'t>(value: &'t Value<'_>, wanted: &str) -> Reading<&'t str> {
    typed(value, DeValue::as_str, wanted)
}

fn table<'t, 'a>(value: &'t Value<'a>) -> Reading<&'t DeTable<'a>> {
    typed(value, DeValue::as_table, "a table")
}

fn typed<'t, 'a, T>(value: &'t Value<'a>, view: fn(&'t DeValue<'a>) -> Option<T>, wanted: &str) -> Reading<T> {
    let found = value.get_ref();
    at(
        value,
        view(found).ok_or_else(|| format!("expected {wanted}; found a TOML {}", found.type_str())),
    )
}
