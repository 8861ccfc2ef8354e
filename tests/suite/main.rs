//! Suites that drive the real `framestepd` and `framestep`.
//!
//! A test that begins with `TestDaemon::start` needs nothing of its daemon but the defaults. With
//! `FRAMESTEP_TEST_ADDR` set (and `FRAMESTEP_TEST_TOKEN`, if need be) it uses that endpoint instead,
//! which may be a proxy in front of a fleet.

mod access;
mod archives;
mod batches;
mod bounds;
mod branches;
mod cartridges;
mod checkpoints;
mod cli;
mod credentials;
#[cfg(unix)]
mod damage;
mod debugging;
#[cfg(target_os = "linux")]
mod eval;
mod exactly_once;
mod explorations;
mod faults;
mod fleet;
mod forgeries;
mod game_events;
mod grants;
mod importing;
mod inspection;
mod leases;
mod linked;
mod mcp;
mod playtests;
mod quotas;
mod recordings;
mod restarts;
mod review;
mod roms;
mod samples;
mod scenarios;
mod sessions;
mod sleep;
mod starting;
mod steps;
#[cfg(target_os = "linux")]
mod stress;
mod support;
mod telemetry;
