//! `framestep` as people and scripts use it: its keys, exit codes and messages.

mod bench;
mod coverage;
mod evidence;
mod explaining;
mod exploring;
mod gameplay;
mod inside;
mod owners;
mod playing;
mod reports;

use crate::support::*;

/// A user with `healthy.gb` and its symbols in their folder.
fn user_of(daemon: &TestDaemon) -> Cli {
    daemon.cli().with_build(demo::HEALTHY)
}

/// An address on which nothing listens.
fn nowhere(cli: &Cli) -> String {
    if cfg!(unix) {
        format!("unix:{}", cli.path("no-socket").display())
    } else {
        "127.0.0.1:0".into()
    }
}

#[track_caller]
fn assert_has_keys(object: &Value, keys: &str) {
    for key in keys.split_whitespace() {
        assert!(!object[key].is_null(), "{key} is not in {object}");
    }
}
