//! A Java pool that strands tasks for a reason of its own gets no departure's excuse. These tests need a JDK.

#![cfg(all(unix, not(any(loom, shuttle))))]

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::{Value, json};

/// A `JAVA_HOME` whose `java` runs the audit's driver on `PoolWithoutRecheck`.
static WRONG_JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wrong-jdk");
    fs::create_dir_all(home.join("bin")).unwrap();

    let (driver, stock) = (include_str!("../java/Audit.java"), "new ThreadPoolExecutor(");
    assert_eq!(driver.matches(stock).count(), 1);
    let (_imports, pool) = include_str!("java/PoolWithoutRecheck.java").split_once("/**").unwrap();
    let driver = driver.replace(stock, "new PoolWithoutRecheck(");
    fs::write(home.join("Audit.java"), format!("{driver}/**{pool}")).unwrap();

    let launcher = "#!/bin/sh\nexec \"${REAL_JAVA_HOME:+$REAL_JAVA_HOME/bin/}java\" \"$JAVA_HOME/Audit.java\"\n";
    fs::write(home.join("bin/java"), launcher).unwrap();
    fs::set_permissions(home.join("bin/java"), fs::Permissions::from_mode(0o755)).unwrap();
    home
});

#[track_caller]
fn assert_differs(name: &str, scenario: &str) {
    let file = WRONG_JDK.join(name);
    fs::write(&file, format!("version = 1\n{scenario}")).unwrap();
    let audit = Command::new(env!("CARGO_BIN_EXE_jdk-audit"))
        .env("REAL_JAVA_HOME", env::var_os("JAVA_HOME").unwrap_or_default())
        .env("JAVA_HOME", &*WRONG_JDK)
        .args(["--json", "--runs=50", "--seconds=5"])
        .arg(file)
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&audit.stdout).unwrap_or_else(|_| panic!("{audit:?}"));
    let entry = &report["scenarios"][0];
    assert_eq!(
        (audit.status.code(), &entry["verdict"], &entry["departures"]),
        (Some(1), &json!("differs"), &json!([]))
    );
    assert_eq!(entry["difference"]["jdk"]["task a"], "waiting");
}

#[test]
fn a_task_stranded_by_one_execute_is_not_d1() {
    assert_differs(
        "one.toml",
        "pool = { core = 0 }\n[threads]\nx = ['execute a', 'shutdown']",
    );
}

#[test]
fn tasks_stranded_by_two_racing_executes_are_not_d1() {
    assert_differs(
        "two.toml",
        "pool = { core = 0 }\n[threads]\nx = ['execute b']\ny = ['execute a', 'shutdown']",
    );
}

#[test]
fn a_stranded_task_is_not_d6_if_the_factory_refused_nothing() {
    assert_differs(
        "mended.toml",
        "pool = { core = 0 }\ncalls = ['break factory', 'mend factory']\n[threads]\nx = ['execute a']",
    );
}

#[test]
fn a_stranded_task_is_not_d6_if_the_factory_refused_only_afterwards() {
    assert_differs(
        "afterwards.toml",
        "pool = { core = 0 }\n[threads]\nx = ['execute a', 'break factory', 'set_core_pool_size 1']",
    );
}
