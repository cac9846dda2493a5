//! A story as a Mermaid sequence diagram.

use super::story::{Row, Story, Target};
use crate::search::ThreadName;

pub(super) fn write(story: &Story, headline: &str) -> String {
    let mut objects: Vec<&str> = Vec::new();
    for row in &story.rows {
        if let Target::Reads(object) | Target::Uses(object) = &row.target
            && !objects.contains(&object.as_str())
        {
            objects.push(object);
        }
    }
    let mut cast: Vec<_> = story
        .threads
        .iter()
        .map(|(thread, name)| (id(*thread), name.as_str()))
        .collect();
    cast.extend(
        objects
            .iter()
            .enumerate()
            .map(|(index, object)| (format!("O{index}"), *object)),
    );
    if cast.is_empty() {
        cast.push((id(ThreadName::Caller(0)), "main"));
    }
    let across = |text: &str| format!("Note over {},{}: {}", cast[0].0, cast[cast.len() - 1].0, escape(text));

    let mut lines: Vec<_> = cast
        .iter()
        .map(|(id, name)| format!("participant {id} as {}", escape(name)))
        .collect();
    lines.extend(story.preface.as_deref().map(across));
    lines.extend(story.rows.iter().map(|row| message(row, story, &objects)));
    lines.push(across(headline));
    format!("sequenceDiagram\n  {}\n", lines.join("\n  "))
}

fn message(row: &Row, story: &Story, objects: &[&str]) -> String {
    let me = id(row.thread);
    let object = |name: &str| objects.iter().position(|object| *object == name).unwrap_or_default();
    let text = match row.function.as_str() {
        "" => escape(&row.sentence()),
        function => format!("{}: {}", escape(function), escape(&row.sentence())),
    };
    match &row.target {
        Target::Reads(name) => format!("O{}-->>{me}: {text}", object(name)),
        Target::Uses(name) => format!("{me}->>O{}: {text}", object(name)),
        Target::Thread(other) if story.threads.contains_key(other) => format!("{me}->>{}: {text}", id(*other)),
        Target::Thread(_) | Target::Itself => format!("{me}->>{me}: {text}"),
        Target::Nothing => format!("Note over {me}: {}", escape(&row.text)),
    }
}

fn id(thread: ThreadName) -> String {
    match thread {
        ThreadName::Caller(number) => format!("C{number}"),
        ThreadName::Worker(number) => format!("W{number}"),
    }
}

/// Writes as an entity code whatever Mermaid, HTML or a Markdown fence could take for syntax.
fn escape(text: &str) -> String {
    if text.trim().is_empty() {
        return "#160;".to_owned();
    }
    // A colon is syntax only after one of these.
    let has_keyword = ["wrap", "style", "classdef"]
        .iter()
        .any(|word| text.to_lowercase().contains(word));
    let escape = |c: char| match c.is_alphanumeric() || " ,.()[]{}=_'\"-/›".contains(c) || c == ':' && !has_keyword {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    text.chars().map(escape).collect()
}
