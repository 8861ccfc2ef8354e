//! The flags that many commands share for linked sessions and their recordings.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use framestep_client::Console;
use framestep_recording::Archive;
use framestep_toolkit::{archive, game::read_cartridge};

use crate::failure::Result;

/// These look at one console, or change one.
const ON_SESSIONS: &str = "step observe describe status inspect debug poke reboot clock tilt save \
                           watches claim grant/create recording/entries recording/export";
/// These can also replay an archive, which may lack the second ROM.
const ON_RUNS: &str = "review clip report compare explain why hit instructions disassemble draw \
                       call search coverage";

#[derive(Default)]
pub struct LinkFlags {
    pub console: Option<Console>,
    other_rom: Option<PathBuf>,
}

impl LinkFlags {
    pub fn add_to(mut cli: Command) -> Command {
        let console = Arg::new("console")
            .long("console")
            .value_name("1|2")
            .value_parser(str::parse::<Console>)
            .help("Which console of a linked session [default: the grant's, or 1]");
        let other_rom = Arg::new("other_rom")
            .long("link")
            .value_name("ROM2")
            .value_parser(value_parser!(PathBuf))
            .help("The other console's ROM, if it differs and the archive does not hold it");
        for path in ON_SESSIONS.split(' ').chain(ON_RUNS.split(' ')) {
            cli = with_flag(cli, path, &console);
        }
        ON_RUNS.split(' ').chain(["verify"]).fold(cli, |cli, path| with_flag(cli, path, &other_rom))
    }

    pub fn of(matches: &ArgMatches) -> Self {
        match matches.subcommand() {
            Some((_, inner)) => Self::of(inner),
            None => Self {
                console: matches.try_get_one("console").ok().flatten().copied(),
                other_rom: matches.try_get_one("other_rom").ok().flatten().cloned(),
            },
        }
    }

    /// An archive as the flags ask to see it.
    pub fn apply(&self, mut archive: Archive) -> Result<Archive> {
        if let Some(path) = &self.other_rom {
            archive = archive.with_rom(read_cartridge(path)?);
        }
        Ok(archive::of_console(archive, self.console)?)
    }
}

/// `path` is a subcommand's name, or two with a slash between them.
fn with_flag(command: Command, path: &str, flag: &Arg) -> Command {
    let (name, inner) = path.split_once('/').unzip();
    command.mut_subcommands(|command| match inner {
        _ if command.get_name() != name.unwrap_or(path) => command,
        Some(inner) => with_flag(command, inner, flag),
        None => command.arg(flag),
    })
}
