//! Writes docs/knock-outs.md.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use crate::catalogue::{Area, Edit, KnockOut, read};
use crate::scratch::Finding;

const INTRODUCTION: &str = include_str!("introduction.md");

pub fn render(root: &Path, areas: &[Area], findings: &HashMap<&str, Finding>) -> Result<String> {
    let caught = findings
        .values()
        .filter(|finding| matches!(finding, Finding::Broken { .. }))
        .count();
    let redundant = findings.len() - caught;
    let mut page = format!("{INTRODUCTION}\n## The guards\n\n{caught} are caught, and {redundant} are redundant.\n\n");
    page += "| part | guards, and what breaks without each |\n|---|---|\n";
    for area in areas {
        let link = |KnockOut { name, guarantee, .. }: &KnockOut| format!("[{name}](#{name}) ({guarantee})");
        let links: Vec<_> = area.knock_outs.iter().map(link).collect();
        writeln!(page, "| {} | {} |", area.title, links.join(", "))?;
    }
    for area in areas {
        writeln!(page, "\n## {}", area.title)?;
        for knock_out in &area.knock_outs {
            section(&mut page, root, knock_out, &findings[knock_out.name.as_str()])?;
        }
    }
    Ok(page)
}

fn section(page: &mut String, root: &Path, knock_out: &KnockOut, finding: &Finding) -> Result<()> {
    let KnockOut {
        name,
        race,
        model,
        guarantee,
        preemptions,
        ..
    } = knock_out;
    writeln!(page, "\n### {name}\n\n{}\n", race.trim())?;
    for edit in &knock_out.edits {
        writeln!(page, "{}", diff(edit, &read(&root.join(&edit.file))?)?)?;
    }
    match finding {
        Finding::Broken { diagram, .. } => {
            writeln!(
                page,
                "Without it, `{model}` reports **{guarantee}**:\n\n```mermaid\n{diagram}```"
            )?;
        }
        Finding::Redundant => {
            writeln!(
                page,
                "**Redundant.** Without it, `{model}` still passes at a preemption bound of {preemptions}."
            )?;
        }
    }
    Ok(())
}

/// A link to the edited lines, and those lines before and after.
fn diff(edit: &Edit, source: &str) -> Result<String> {
    let place = edit.locate(source)?;
    let (file, line) = (&edit.file, source[..place.start].matches('\n').count() + 1);
    let head = source[..place.start].rsplit('\n').next().unwrap_or_default();
    let tail = source[place.end..].lines().next().unwrap_or_default();
    let mut diff = format!("[{file}:{line}](../{file}#L{line})\n\n```diff\n");
    for (sign, middle) in [('-', &edit.from), ('+', &edit.to)] {
        let text = format!("{head}{middle}{tail}");
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            writeln!(diff, "{sign} {line}")?;
        }
    }
    Ok(diff + "```\n")
}
