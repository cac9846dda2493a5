//! docs/audit.md and docs/scenarios.md name only functions, tests and files that exist.

#![cfg(not(any(loom, shuttle)))]

use std::fs;
use std::path::{Path, PathBuf};

use scenarios::format::{Keyword, Verb};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(scenarios::repository().join(path)).unwrap_or_default()
}

fn has_function(source: &str, name: &str) -> bool {
    source.contains(&format!("fn {name}(")) || source.contains(&format!("fn {name}<"))
}

/// Whether an `impl` block of the type has the function, or its `enum` the variant.
fn has_member(source: &str, owner: &str, name: &str) -> bool {
    source.split("\n}\n").any(|item| {
        let header = item
            .lines()
            .find(|line| line.starts_with("impl") || line.starts_with("pub enum"));
        let is_owners = header.is_some_and(|header| header.split([' ', '<']).any(|word| word == owner));
        is_owners && (has_function(item, name) || item.contains(&format!("    {name},")))
    })
}

fn exists(name: &str) -> bool {
    let under = |folder: &str| files_under(&scenarios::repository().join(folder)).into_iter();
    match *name.split("::").collect::<Vec<_>>() {
        ["Duration", _] => true,
        ["models", module, test] => has_function(&read(format!("models/tests/models/{module}.rs")), test),
        ["executors", function] => has_function(&read("src/executors.rs"), function),
        [owner, member] if owner.starts_with(char::is_uppercase) => {
            under("src").any(|path| has_member(&read(path), owner, member))
        }
        [module, test] => has_function(&read(format!("tests/behaviour/{module}.rs")), test),
        [file] if file.ends_with(".toml") => under("models/scenarios").any(|path| path.ends_with(file)),
        [file] if file.ends_with(".java") => under("models/crates/jdk-audit/java").any(|path| path.ends_with(file)),
        [folder] if folder.ends_with('/') => scenarios::repository().join(folder).is_dir(),
        [_] => true,
        _ => false,
    }
}

#[test]
fn every_name_on_the_pages_exists() {
    for page in ["docs/audit.md", "docs/scenarios.md"] {
        let text = read(page);
        let prose = text.split("```").step_by(2);
        let names: Vec<_> = prose.flat_map(|prose| prose.split('`').skip(1).step_by(2)).collect();
        assert!(names.len() > 100, "{page} is missing or nearly empty");
        let gone: Vec<_> = names.into_iter().filter(|name| !exists(name)).collect();
        assert!(gone.is_empty(), "{page} names what is gone: {gone:#?}");
    }
}

#[test]
fn a_name_that_is_gone_is_noticed() {
    let gone = [
        "PoolHandle::gone",
        "Builder::shutdown",
        "admission::gone",
        "models::execute::gone",
        "gone.toml",
    ];
    assert_eq!(gone.map(exists), [false; 5]);
}

#[test]
fn every_call_of_the_format_is_documented() {
    let page = read("docs/scenarios.md");
    let missing: Vec<_> = Verb::ALL
        .iter()
        .filter(|verb| !page.contains(&format!("`{verb}")))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
