//! Saving states, going back to them and branching from them.

use framestep_client::{Client, Filter, HasMoment, Setup, v1};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Call;
use crate::{
    answer::Answer,
    arguments::{Record, Within, or, required},
    host::Host,
    problem::Result,
    shelf::Kind,
    views,
};

/// How many checkpoints or recordings a list shows, unless more are asked for.
pub const LISTED: u32 = 20;

/// A client that stays with the node that holds `id`.
pub fn node_of(client: &Client, id: &str) -> Client {
    client.on_node(node_name(id))
}

pub fn node_name(id: &str) -> &str {
    id.split('.').next().unwrap_or_default()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Save,
    Restore,
    List,
}

/// Save the game's state at any frame, restore one, or list them. Runs no frame. A restore rewinds
/// the frame and opens a branch in the recording; it needs the same ROM and model. Checkpoints
/// outlive this server.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Checkpoint {
    action: Action,
    /// save.
    label: Option<String>,
    /// restore.
    checkpoint_id: Option<String>,
    /// list: the newest so many. Default 20.
    limit: Option<Within<1, 1000>>,
    /// Default: the newest.
    session: Option<String>,
}

impl Checkpoint {
    pub async fn run(self, Call { host, .. }: &Call<'_>) -> Result<Answer> {
        match self.action {
            Action::Save => {
                let (saved, warning) =
                    save(host, &self.session, &self.label.unwrap_or_default()).await?;
                Ok(Answer::new(views::checkpoint(&saved)).warn(warning))
            }
            Action::Restore => {
                let known = required(self.checkpoint_id, "checkpointId", "restore")?;
                let session = host.session(&self.session)?;
                let mut id = host.stored_id(Kind::Checkpoint, &known).await?;
                if node_name(&id) != node_name(session.id()) {
                    let file = host.client.export_checkpoint(&id).await?;
                    id = node_of(&host.client, session.id())
                        .import_checkpoint(file)
                        .await?
                        .checkpoint_id;
                }
                let restored = session.restore(&id).await?;
                host.saw(restored.moment());
                Ok(Answer::new(views::moment(restored.moment()))
                    .with(json!({"checkpointId": known})))
            }
            Action::List => {
                let most = or(self.limit, LISTED) as usize;
                let mut listed = match &host.shelf {
                    Some(shelf) => shelf.list(Kind::Checkpoint)?,
                    None => {
                        let filter = Filter { newest: Some(most), ..Filter::default() };
                        host.client
                            .checkpoints(&filter)
                            .await?
                            .items
                            .iter()
                            .map(views::checkpoint)
                            .collect()
                    }
                };
                listed.truncate(most);
                listed
                    .iter_mut()
                    .filter_map(Value::as_object_mut)
                    .for_each(|note| drop(note.shift_remove("symbols")));
                Ok(Answer::new(json!({"checkpoints": listed})))
            }
        }
    }
}

/// The checkpoint, and a warning if it could not be shelved.
async fn save(
    host: &Host,
    session: &Option<String>,
    label: &str,
) -> Result<(v1::Checkpoint, Option<String>)> {
    let held = host.held(session.as_deref())?;
    let saved = held.session.save_checkpoint(label).await?;
    let trouble = match &host.shelf {
        Some(shelf) => shelf.put_checkpoint(&saved, &held.files).await.err(),
        None => None,
    };
    Ok((
        saved,
        trouble.map(|problem| format!("the checkpoint will not outlive this server: {problem}")),
    ))
}

/// Make new sessions from a checkpoint, or from where a session stands, to try several things from
/// one state. The last becomes the default; pass session to reach the others. Close each when done.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Fork {
    /// Default: a new checkpoint of the session.
    checkpoint_id: Option<String>,
    /// Default 1.
    count: Option<Within<1, 64>>,
    /// {} records each. Default false.
    recording: Option<Record>,
    /// Default: the newest.
    session: Option<String>,
}

impl Fork {
    pub async fn run(self, Call { host, .. }: &Call<'_>) -> Result<Answer> {
        let _alone = host.lifecycle.lock().await;
        let mut setup = Setup::default();
        setup.options.recording = self.recording.and_then(|record| record.0).map(Into::into);
        let (known, warning) = match self.checkpoint_id {
            Some(id) => (id, None),
            None => save(host, &self.session, "fork")
                .await
                .map(|(saved, warning)| (saved.checkpoint_id, warning))?,
        };
        let id = host.stored_id(Kind::Checkpoint, &known).await?;
        if let Some(shelf) = host.shelf.as_ref().filter(|_| id != known) {
            setup.symbols = shelf.load_game(&known).await?;
        }
        let forks = host.client.fork_with(&id, or(self.count, 1), &setup).await?;
        let sessions: Value =
            forks.iter().map(|fork| views::moment(fork.info().moment())).collect();
        forks.into_iter().for_each(|fork| host.hold(fork, Vec::new()));
        let open = host.session_ids();
        Ok(Answer::new(
            json!({"checkpointId": known, "sessions": sessions, "defaultSession": open.last()}),
        )
        .warn(warning))
    }
}
