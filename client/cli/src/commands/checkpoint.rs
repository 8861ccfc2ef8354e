use std::path::PathBuf;

use framestep_types::{CheckpointId, SessionId};

use super::{
    run::SetupArgs,
    stored::{ImportArgs, ListArgs, deleted},
};
use crate::prelude::*;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Save the session's state, at any frame, and print the checkpoint's id
    Save {
        session: SessionId,
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        label: String,
    },
    /// Put a checkpoint into a session; in a recording this opens a branch
    Restore { session: SessionId, checkpoint: CheckpointId },
    /// Make new sessions from a checkpoint and print their ids
    Fork {
        checkpoint: CheckpointId,
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        count: u32,
        #[command(flatten)]
        setup: Box<SetupArgs>,
    },
    /// List checkpoints, newest first
    Ls(ListArgs),
    /// Write a checkpoint as a .fsstate file
    Export {
        checkpoint: CheckpointId,
        #[arg(long, value_name = "FILE.fsstate")]
        out: PathBuf,
    },
    /// Play the route that led to a checkpoint into a recording, and print its id
    Route {
        checkpoint: CheckpointId,
        /// The recording's name
        #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
        name: String,
    },
    /// Store a .fsstate file, or with --rom a PyBoy or BESS state, and print its id
    Import(ImportArgs),
    /// Delete a checkpoint
    Rm {
        checkpoint: CheckpointId,
        /// Whoever owns it; needs an operator token when the daemon has tokens
        #[arg(long)]
        force: bool,
    },
}

impl Command {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let made = |checkpoint: v1::Checkpoint| {
            Output::new(json::checkpoint(&checkpoint), checkpoint.checkpoint_id)
        };
        Ok(match self {
            Self::Save { session, label } => {
                made(context.session(&session).await?.save_checkpoint(&label).await?)
            }
            Self::Restore { session, checkpoint } => {
                let reply = context.session(&session).await?.restore(checkpoint.as_str()).await?;
                let moment = reply.moment();
                let recording = !moment.recording_id.is_empty();
                let branch = when(recording, format!(" on branch {}", moment.branch));
                let json = join(json::moment(moment), json!({"checkpoint": checkpoint}));
                Output::new(json, format!("restored{branch}; {}", text::moment(moment)))
            }
            Self::Fork { checkpoint, count, setup } => {
                let sessions =
                    context.owner()?.fork_with(checkpoint.as_str(), count, &setup.read()?).await?;
                let json = json!({"sessions": json::each(&sessions, |session| json::session(session.info()))});
                Output::new(json, lines(sessions.iter().map(|session| session.id().into())))
            }
            Self::Ls(list) => {
                let (client, filter) = list.read(context)?;
                let listing = client.checkpoints(&filter).await?;
                let json = json!({"checkpoints": json::each(&listing.items, json::checkpoint)});
                Output::new(json, table(&listing.items)).unreached(&listing.unreached)
            }
            Self::Export { checkpoint, out } => {
                let request = v1::ExportCheckpointRequest { checkpoint_id: checkpoint.to_string() };
                context.principal()?.download_to(request, &out).await?;
                Output::wrote(&out, json!({"checkpoint": checkpoint}))
            }
            Self::Route { checkpoint, name } => {
                let recording = context.owner()?.record_route(checkpoint.as_str(), &name).await?;
                Output::new(json::recording(&recording), recording.recording_id)
            }
            Self::Import(import) => {
                let rom = import.rom()?;
                let node = import.destination(context).await?;
                made(match rom {
                    Some(rom) => node.import_checkpoint_with(&*import.file, &rom).await?,
                    None => node.import_checkpoint(&*import.file).await?,
                })
            }
            Self::Rm { checkpoint, force } => {
                context.owner_unless(force)?.delete_checkpoint(checkpoint.as_str(), force).await?;
                deleted("checkpoint", checkpoint.as_str())
            }
        })
    }
}

fn table(checkpoints: &[v1::Checkpoint]) -> String {
    if checkpoints.is_empty() {
        return "no checkpoints; `framestep checkpoint save SESSION` makes one".into();
    }
    let row = |saved: &v1::Checkpoint| {
        let session = if saved.session_id.is_empty() { "(imported)" } else { &saved.session_id };
        [
            saved.checkpoint_id.clone(),
            session.into(),
            saved.frame.to_string(),
            text::ago(saved.created_unix_ms),
            saved.label.clone(),
        ]
    };
    text::table(&["CHECKPOINT", "SESSION", "FRAME", "SAVED", "LABEL"], checkpoints.iter().map(row))
}
