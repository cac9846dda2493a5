//! A program built with `panic = "abort"`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::assert_mentions;

#[expect(dead_code, reason = "a module only so that it is formatted and linted")]
#[path = "panic_abort_program.rs"]
mod program;

#[test]
fn everything_works_until_a_task_panics_which_ends_the_process() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("panic-abort");
    let manifest = format!(
        r#"
        package = {{ name = "panic-abort", edition = "2024" }}
        dependencies.surepool.path = {root:?}
        profile.dev = {{ panic = "abort", debug = false }}
        [workspace]
        "#
    );
    fs::create_dir_all(package.join("src")).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::write(package.join("src/main.rs"), include_str!("panic_abort_program.rs")).unwrap();
    fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();

    let run = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--offline", "--target-dir", "target"])
        .current_dir(package)
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&run.stderr);
    assert_eq!(
        String::from_utf8_lossy(&run.stdout),
        "only a panic is left\n",
        "{errors}"
    );
    assert_mentions(errors, &["the planned panic"]);
    assert!(!run.status.success());
}
