//! The small commands on one session: `poke`, `reboot`, `clock`, `save`, `watches`, `mark`, `event`.

use std::path::PathBuf;

use framestep_client::{HasMoment, v1, write_atomically};
use framestep_types::SessionId;
use serde_json::json;

use crate::{
    context::Context,
    failure::{Failure, Result},
    json,
    output::Output,
    parse, text,
};

fn done(what: &str, moment: &v1::Moment) -> Output {
    Output::new(json::moment(moment), format!("{what}; {}", text::moment(moment)))
}

#[derive(clap::Args)]
pub struct Poke {
    session: SessionId,
    /// A name or an address, with an optional type: score, wScore:u16, '$C0A0'
    target: String,
    /// A number, written in the target's type: 300, -1, 0xFF
    #[arg(allow_negative_numbers = true)]
    value: String,
    /// VALUE is bytes in hex, written from the target on
    #[arg(long)]
    bytes: bool,
}

impl Poke {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let bytes = self.bytes.then(|| hex::decode(self.value.replace(' ', ""))).transpose();
        let bytes = bytes.map_err(|_| {
            Failure::usage("with --bytes, write two hex digits for each byte, as in 01ff00")
        })?;
        let session = context.session(&self.session).await?;
        let reply = match bytes {
            Some(bytes) => session.poke_bytes(&self.target, bytes).await?,
            None => session.poke(&self.target, &self.value).await?,
        };
        Ok(done(&format!("wrote {} to {}", self.value, self.target), reply.moment()))
    }
}

#[derive(clap::Args)]
pub struct Reboot {
    session: SessionId,
}

impl Reboot {
    pub async fn run(self, context: &Context) -> Result<Output> {
        Ok(done("rebooted", context.session(&self.session).await?.reboot().await?.moment()))
    }
}

#[derive(clap::Args)]
pub struct Clock {
    session: SessionId,
    /// How far: seconds, 3d4h5m or D:HH:MM:SS
    #[arg(value_parser = parse::seconds)]
    time: u64,
}

impl Clock {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let reply = context.session(&self.session).await?.advance_clock(self.time).await?;
        Ok(done(
            &format!("moved the clock {} forward", text::count(self.time, "second")),
            reply.moment(),
        ))
    }
}

#[derive(clap::Args)]
pub struct Save {
    session: SessionId,
    #[arg(long, value_name = "FILE.sav")]
    out: PathBuf,
}

impl Save {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let reply = context
            .owner()?
            .call(v1::ExportSaveRequest { session_id: self.session.to_string() })
            .await?;
        write_atomically(&self.out, &reply.save)?;
        Ok(Output::wrote(&self.out, json::moment(reply.moment())))
    }
}

#[derive(clap::Args)]
pub struct Watches {
    session: SessionId,
    /// [NAME=]VARIABLE makes an event when it changes, and [NAME=]@SYMBOL each time it runs. Add ,VARIABLE for each value to capture
    #[arg(value_name = "WATCH", value_parser = parse::watch)]
    watches: Vec<v1::Watch>,
    /// Remove them all
    #[arg(long, conflicts_with = "watches")]
    clear: bool,
}

impl Watches {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let session = context.session(&self.session).await?;
        let (moment, watches) = match self.clear || !self.watches.is_empty() {
            true => {
                (session.set_watches(self.watches.clone()).await?.moment().clone(), &self.watches)
            }
            false => (session.info().moment().clone(), &session.info().watches),
        };
        let text = match watches.is_empty() {
            true => "watching nothing".into(),
            false => format!("watching {}", text::joined(watches.iter().map(text::watch), " ")),
        };
        Ok(Output::new(
            json::join(json::moment(&moment), json!({"watches": json::each(watches, json::watch)})),
            text,
        ))
    }
}

#[derive(clap::Args)]
pub struct Mark {
    session: SessionId,
    /// The section's name in the playtest report
    label: String,
}

impl Mark {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let reply = context.session(&self.session).await?.mark(&self.label).await?;
        Ok(annotated("mark", reply.recorded, reply.moment()))
    }
}

#[derive(clap::Args)]
pub struct Event {
    session: SessionId,
    name: String,
    /// A JSON object of up to 4 KiB
    #[arg(long, value_name = "JSON")]
    data: Option<String>,
}

impl Event {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let reply = context
            .session(&self.session)
            .await?
            .event(&self.name, &self.data.unwrap_or_default())
            .await?;
        Ok(annotated("event", reply.recorded, reply.moment()))
    }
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
    Output::new(json::join(json::moment(moment), json!({"recorded": recorded})), text)
}
