//! What the `checkpoint` and `recording` commands have in common.

use std::path::PathBuf;

use framestep_client::{Client, Filter, Rom};
use framestep_toolkit::game;
use framestep_types::{NodeName, SessionId};

use crate::prelude::*;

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
        let client = if self.mine { context.owner()? } else { context.principal()? };
        let session_id = self.session.map(|id| id.to_string());
        Ok((client, Filter { session_id, mine: self.mine, newest: self.limit }))
    }
}

#[derive(clap::Args)]
pub struct ImportArgs {
    pub file: PathBuf,
    /// Upload its ROM too, which forks, replays and another emulator's state need
    #[arg(long)]
    rom: Option<PathBuf>,
    /// Apply an IPS or BPS patch to that ROM first
    #[arg(long, value_name = "FILE", requires = "rom")]
    patch: Vec<PathBuf>,
    /// In a fleet, the node to store it on [default: one of the emptier]
    #[arg(long, value_name = "NAME")]
    node: Option<NodeName>,
}

impl ImportArgs {
    pub fn rom(&self) -> Result<Option<Rom>> {
        let read = |path| Ok(game::patch(Rom::read(path)?, &self.patch)?.0);
        self.rom.as_ref().map(read).transpose()
    }

    /// A client on the node that is to take the file.
    pub async fn destination(&self, context: &Context) -> Result<Client> {
        let client = context.owner()?;
        Ok(match &self.node {
            Some(node) => client.on_node(node.as_str()),
            None => client.place().await?,
        })
    }
}

pub fn deleted(kind: &str, id: &str) -> Output {
    Output::new(json!({kind: id, "deleted": true}), format!("deleted {id}"))
}
