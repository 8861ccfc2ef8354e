//! The small commands on one session: `poke`, `reboot`, `clock`, `tilt`, `save`, `watches`, `mark`, `event`, `claim`.

use std::path::PathBuf;

use framestep_client::write_atomically;
use framestep_types::SessionId;

use crate::prelude::*;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write to a variable or an address
    Poke {
        session: SessionId,
        /// A name or an address, with an optional type: score, wScore:u16, '$C0A0'
        target: String,
        /// A number, written in the target's type: 300, -1, 0xFF
        #[arg(allow_negative_numbers = true)]
        value: String,
        /// VALUE is bytes in hex, written from the target on
        #[arg(long)]
        bytes: bool,
    },
    /// Switch off and on, keeping battery RAM and the clock
    Reboot { session: SessionId },
    /// Move the cartridge clock forward
    Clock {
        session: SessionId,
        /// How far: seconds, 3d4h5m or D:HH:MM:SS
        #[arg(value_parser = parse::seconds)]
        time: u64,
    },
    /// Tilt an MBC7 cartridge, until the next tilt
    #[command(allow_negative_numbers = true)]
    Tilt {
        session: SessionId,
        /// From -2 to 2. At 1 the right edge points straight down
        x: f64,
        /// At 1 the bottom edge points straight down
        y: f64,
    },
    /// Write the battery RAM to a .sav file
    Save {
        session: SessionId,
        #[arg(long, value_name = "FILE.sav")]
        out: PathBuf,
    },
    /// Show or replace a session's watches
    Watches {
        session: SessionId,
        /// [NAME=]VARIABLE makes an event when it changes, and [NAME=]@SYMBOL each time it runs. Add ,VARIABLE for each value to capture
        #[arg(value_name = "WATCH", value_parser = parse::watch)]
        watches: Vec<v1::Watch>,
        /// In a GB Studio game, add the watches `said` and `scene_changed`. Alone, it keeps the others
        #[arg(long)]
        listen: bool,
        /// Remove them all
        #[arg(long, conflicts_with = "watches")]
        clear: bool,
    },
    /// Open a section in the recording
    Mark {
        session: SessionId,
        /// The section's name in the playtest report
        label: String,
    },
    /// Add an event of your own to the recording
    Event {
        session: SessionId,
        name: String,
        /// A JSON object of up to 4 KiB
        #[arg(long, value_name = "JSON")]
        data: Option<String>,
    },
    /// Record what an agent has spent since its last claim, for the leaderboard
    #[command(group = clap::ArgGroup::new("claimed").required(true).multiple(true))]
    Claim {
        session: SessionId,
        /// A model's tokens
        #[arg(long, value_name = "N", group = "claimed")]
        tokens: Option<u64>,
        /// In US dollars
        #[arg(long, group = "claimed")]
        cost: Option<f64>,
        /// Up to 4 KiB
        #[arg(long, value_name = "TEXT", group = "claimed", allow_hyphen_values = true)]
        note: Option<String>,
    },
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Output> {
        Ok(match self {
            Self::Poke { session, target, value, bytes } => {
                let bytes = bytes.then(|| parse_hex(&value)).transpose()?;
                let session = context.session(&session).await?;
                let reply = match bytes {
                    Some(bytes) => session.poke_bytes(&target, bytes).await?,
                    None => session.poke(&target, &value).await?,
                };
                done(&format!("wrote {value} to {target}"), reply.moment())
            }
            Self::Reboot { session } => {
                done("rebooted", context.session(&session).await?.reboot().await?.moment())
            }
            Self::Clock { session, time } => {
                let reply = context.session(&session).await?.advance_clock(time).await?;
                done(&format!("moved the clock {} forward", count(time, "second")), reply.moment())
            }
            Self::Tilt { session, x, y } => {
                let reply = context.session(&session).await?.tilt([x, y]).await?;
                done(&format!("tilted to {x}, {y}"), reply.moment())
            }
            Self::Save { session, out } => {
                let request = v1::ExportSaveRequest { session_id: session.to_string() };
                let reply = context.owner()?.call(request).await?;
                write_atomically(&out, &reply.save)?;
                Output::wrote(&out, json::moment(reply.moment()))
            }
            Self::Watches { session, mut watches, listen, clear } => {
                let session = context.session(&session).await?;
                let replaces = clear || !watches.is_empty();
                if !replaces {
                    watches = session.info().watches.clone();
                }
                if replaces || listen {
                    let request = v1::SetWatchesRequest { watches, listen, ..Default::default() };
                    session.change(request).await?;
                }
                let status = session.status().await?;
                watching(&status.watches, status.moment())
            }
            Self::Mark { session, label } => {
                let reply = context.session(&session).await?.mark(&label).await?;
                annotated("mark", reply.recorded, reply.moment())
            }
            Self::Event { session, name, data } => {
                let data = data.unwrap_or_default();
                let reply = context.session(&session).await?.event(&name, &data).await?;
                annotated("event", reply.recorded, reply.moment())
            }
            Self::Claim { session, tokens, cost, note } => {
                let session = context.session(&session).await?.shared();
                let note = note.unwrap_or_default();
                let reply = session.claim(tokens.unwrap_or(0), cost.unwrap_or(0.0), &note).await?;
                annotated("claim", reply.recorded, reply.moment())
            }
        })
    }
}

fn parse_hex(text: &str) -> Result<Vec<u8>> {
    parse::bytes(text).map_err(|advice| Failure::usage(format!("with --bytes, {advice}")))
}

fn done(what: &str, moment: &v1::Moment) -> Output {
    Output::new(json::moment(moment), format!("{what}; {}", text::moment(moment)))
}

fn watching(watches: &[v1::Watch], moment: &v1::Moment) -> Output {
    let names = if watches.is_empty() { "nothing".into() } else { text::watches(watches) };
    let listed = json!({"watches": json::each(watches, json::watch)});
    Output::new(json::moment(moment), format!("watching {names}")).with(listed)
}

fn annotated(what: &str, recorded: bool, moment: &v1::Moment) -> Output {
    let text = match recorded {
        true => format!("recorded the {what} at frame {}", moment.frame),
        false if moment.recording_id.is_empty() => {
            format!(
                "nothing was recorded: there is no recording; `framestep recording start {}` starts one",
                moment.session_id
            )
        }
        false => format!("nothing was recorded: the recording holds all the {what}s it may"),
    };
    Output::new(json::moment(moment), text).with(json!({"recorded": recorded}))
}
