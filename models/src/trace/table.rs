//! A story as text, with a column for each thread.

use comfy_table::{ColumnConstraint, ContentLineStyle, LineStyle, Table, TableStyle, Width};

use super::story::{Story, Target};

/// The threads share this many characters, each within `COLUMN`.
const WIDTH: usize = 120;
const COLUMN: (usize, usize) = (20, 46);

pub(super) fn write(story: &Story) -> String {
    let mut lines: Vec<_> = story.preface.iter().map(|preface| plain(preface)).collect();
    if !story.rows.is_empty() {
        lines.extend(columns(story).lines().map(|line| line.trim_end().to_owned()));
    }
    if !story.final_state.is_empty() {
        lines.push("\nFinal state:".to_owned());
        lines.extend(story.final_state.iter().map(|fact| format!("  {}", plain(fact))));
    }
    lines.join("\n")
}

fn columns(story: &Story) -> Table {
    let mut table = Table::new();
    let cells = ContentLineStyle::none().junction('│');
    let rule = LineStyle::none().fill('─').junction('┼');
    table.load_style(
        TableStyle::new()
            .header_lines(cells)
            .header_separator(rule)
            .content_lines(cells),
    );
    let names = story.threads.values().map(|name| plain(name));
    table.set_header([String::new()].into_iter().chain(names).chain(["where".to_owned()]));
    let mut steps = 1..;
    for row in &story.rows {
        let is_step = row.target != Target::Nothing;
        let number = is_step
            .then(|| steps.next())
            .flatten()
            .map(|step: u32| step.to_string());
        let text = match (is_step, row.is_under_lock) {
            (false, _) => format!("[{}]", row.text),
            (true, true) => format!("· {}", row.sentence()),
            (true, false) => row.sentence(),
        };
        let cells = story.threads.keys().map(|thread| {
            if *thread == row.thread {
                plain(&text)
            } else {
                String::new()
            }
        });
        let place = row
            .site
            .map(|site| format!("{}  {}:{}", row.function, site.file(), site.line()));
        let place = place.unwrap_or_default().trim_start().to_owned();
        table.add_row([number.unwrap_or_default()].into_iter().chain(cells).chain([place]));
    }
    let width = (WIDTH / story.threads.len()).clamp(COLUMN.0, COLUMN.1) as u16;
    for column in table.column_iter_mut().skip(1).take(story.threads.len()) {
        column.set_constraint(ColumnConstraint::UpperBoundary(Width::Fixed(width)));
    }
    table
}

/// A name must not break a line or steer the terminal.
fn plain(text: &str) -> String {
    let escape = |c: char| {
        if c.is_control() {
            c.escape_default().collect()
        } else {
            c.to_string()
        }
    };
    text.chars().map(escape).collect()
}
