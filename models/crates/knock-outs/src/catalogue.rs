//! The knock-outs, as models/knock-outs/ lists them.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

/// One file of the catalogue.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Area {
    pub title: String,
    #[serde(rename = "knock-out")]
    pub knock_outs: Vec<KnockOut>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnockOut {
    pub name: String,
    /// What the guard is for, in Markdown.
    pub race: String,
    /// A test in models/tests/models/.
    pub model: String,
    /// What the model has to report as broken, or `redundant` if it has to pass.
    pub guarantee: String,
    /// The preemption bound to search to.
    #[serde(default = "usual_bound")]
    pub preemptions: u32,
    #[serde(rename = "edit")]
    pub edits: Vec<Edit>,
}

fn usual_bound() -> u32 {
    2
}

/// Replaces `from`, which occurs once in the file. With `after`, which does, it is the first `from` to follow.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub file: String,
    pub after: Option<String>,
    pub from: String,
    pub to: String,
}

pub fn load(root: &Path) -> Result<Vec<Area>> {
    let mut areas = Vec::<Area>::new();
    for entry in WalkDir::new(root.join("models/knock-outs")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            areas.push(toml::from_str(&read(&path)?).with_context(|| format!("cannot use {}", path.display()))?);
        }
    }
    let mut names = BTreeSet::new();
    for KnockOut { name, edits, .. } in areas.iter().flat_map(|area| &area.knock_outs) {
        ensure!(names.insert(name), "two knock-outs are called {name}");
        ensure!(!edits.is_empty(), "{name} has no edit");
    }
    Ok(areas)
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

impl KnockOut {
    pub fn is_redundant(&self) -> bool {
        self.guarantee == "redundant"
    }

    pub fn files(&self) -> BTreeSet<&str> {
        self.edits.iter().map(|edit| edit.file.as_str()).collect()
    }

    /// Each file that this changes, as it is under `root` and with the edits made.
    pub fn edited(&self, root: &Path) -> Result<Vec<(&str, String)>> {
        let edit_file = |file| {
            let mut text = read(&root.join(file))?;
            for edit in self.edits.iter().filter(|edit| edit.file == file) {
                text.replace_range(edit.locate(&text)?, &edit.to);
            }
            Ok((file, text))
        };
        self.files().into_iter().map(edit_file).collect()
    }

    /// Changes nothing unless every edit applies.
    pub fn apply(&self, tree: &Path) -> Result<()> {
        let edited = self.edited(tree)?;
        edited.iter().try_for_each(|(file, text)| write(&tree.join(file), text))
    }
}

impl Edit {
    pub fn locate(&self, text: &str) -> Result<Range<usize>> {
        let (file, anchor) = (&self.file, self.after.as_ref().unwrap_or(&self.from));
        let places: Vec<_> = text.match_indices(anchor).map(|(place, _)| place).collect();
        let [place] = places[..] else {
            bail!(
                "it no longer applies: `{anchor}` occurs {} times in {file}",
                places.len()
            );
        };
        // Not past the end of the function, where the same text would be another guard.
        let function = text[place..].split("\n    }\n").next().unwrap_or_default();
        let Some(offset) = function.find(&self.from) else {
            bail!(
                "it no longer applies: `{}` does not follow `{anchor}` in {file}",
                self.from
            );
        };
        Ok(place + offset..place + offset + self.from.len())
    }
}

#[cfg(test)]
mod tests {
    use super::Edit;

    const SOURCE: &str =
        "    fn a() {\n        guard();\n    }\n    fn b() {\n    }\n    fn c() {\n        guard();\n    }\n";

    fn locate(after: Option<&str>, from: &str) -> Result<usize, String> {
        let edit = Edit {
            file: "x.rs".into(),
            after: after.map(Into::into),
            from: from.into(),
            to: String::new(),
        };
        edit.locate(SOURCE)
            .map(|place| place.start)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn an_edit_needs_exactly_one_place() {
        assert!(locate(None, "guard()").unwrap_err().contains("2 times"));
        assert!(locate(None, "gone()").unwrap_err().contains("0 times"));
        assert_eq!(locate(Some("fn c"), "guard()").ok(), SOURCE.rfind("guard()"));
    }

    #[test]
    fn an_edit_does_not_slide_into_the_next_function() {
        assert!(locate(Some("fn b"), "guard()").unwrap_err().contains("does not follow"));
    }
}
