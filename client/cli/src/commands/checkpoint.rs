use std::path::PathBuf;

use framestep_client::{Client, Filter, HasMoment, Rom, v1};
use framestep_types::{CheckpointId, NodeName, SessionId};
use serde_json::json;

use super::run::SetupArgs;
use crate::{context::Context, failure::Result, json, output::Output, text};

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
    /// Store a .fsstate file and print its id
    Import(ImportArgs),
    /// Delete a checkpoint
    Rm {
        checkpoint: CheckpointId,
        /// Whoever owns it; needs an operator token when the daemon has tokens
        #[arg(long)]
        force: bool,
    },
}

/// What `checkpoint ls` and `recording ls` have in common.
#[derive(clap::Args)]
pub struct ListArgs {
    /// Only those of this session
    session: Option<SessionId>,
    /// Only those of this owner, not of everyone with the same token
    #[arg(long)]
    mine: bool,
    /// Only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl ListArgs {
    pub fn read(self, context: &Context) -> Result<(Client, Filter)> {
        let client = if self.mine { context.owner() } else { context.principal() };
        Ok((
            client?,
            Filter {
                session_id: self.session.map(|id| id.to_string()),
                mine: self.mine,
                newest: self.limit,
            },
        ))
    }
}

/// What `checkpoint import` and `recording import` have in common.
#[derive(clap::Args)]
pub struct ImportArgs {
    pub file: PathBuf,
    /// Upload its ROM too, which forks and replays need
    #[arg(long)]
    rom: Option<PathBuf>,
    /// In a fleet, the node to store it on [default: one of the emptier]
    #[arg(long, value_name = "NAME")]
    node: Option<NodeName>,
}

impl ImportArgs {
    /// A client on the node that is to take the file, with the ROM there.
    pub async fn destination(&self, context: &Context) -> Result<Client> {
        let (client, rom) = (context.owner()?, self.rom.as_ref().map(Rom::read).transpose()?);
        let client = match &self.node {
            Some(node) => client.on_node(node.as_str()),
            None => client.place().await?,
        };
        if let Some(rom) = rom {
            client.upload_rom(&rom).await?;
        }
        Ok(client)
    }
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
                let branch = text::when(
                    !moment.recording_id.is_empty(),
                    format!(" on branch {}", moment.branch),
                );
                let json = json::join(json::moment(moment), json!({"checkpoint": checkpoint}));
                Output::new(json, format!("restored{branch}; {}", text::moment(moment)))
            }
            Self::Fork { checkpoint, count, setup } => {
                let sessions =
                    context.owner()?.fork_with(checkpoint.as_str(), count, &setup.read()?).await?;
                let json = json!({"sessions": json::each(&sessions, |session| json::session(session.info()))});
                Output::new(json, text::lines(sessions.iter().map(|session| session.id().into())))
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
            Self::Import(import) => {
                made(import.destination(context).await?.import_checkpoint(&*import.file).await?)
            }
            Self::Rm { checkpoint, force } => {
                context.owner_unless(force)?.delete_checkpoint(checkpoint.as_str(), force).await?;
                Output::new(
                    json!({"checkpoint": checkpoint, "deleted": true}),
                    format!("deleted {checkpoint}"),
                )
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
