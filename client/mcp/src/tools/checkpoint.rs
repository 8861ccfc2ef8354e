//! Saving states, going back to them and branching from them.

use framestep_client::Filter;
use framestep_toolkit::archive::node_of;

use super::{boot::listening, explore};
use crate::{arguments::Record, local_store::Kind, prelude::*, server::OpenSession};

/// How many checkpoints or recordings a list shows, unless more are asked for.
pub const LISTED: u32 = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Save,
    Restore,
    List,
}

/// Save the game's state, restore one, or list them.
///
/// A restore rewinds the frame and opens a branch in the recording; it needs the same ROM and
/// model. Checkpoints outlive this server.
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
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        match self.action {
            Action::Save => {
                let (saved, warning) =
                    save(server, &self.session, &self.label.unwrap_or_default()).await?;
                Ok(Output::new(views::checkpoint(&saved)).warn(warning))
            }
            Action::Restore => {
                let known = required(self.checkpoint_id, "checkpointId", "restore")?;
                let OpenSession { session, script, .. } = server.usable(self.session.as_deref())?;
                let mut id = server.stored_id(Kind::Checkpoint, &known).await?;
                if node_of(&id) != node_of(session.id()) {
                    let file = server.client.export_checkpoint(&id).await?;
                    let node = server.client.on_node(node_of(session.id()));
                    id = node.import_checkpoint(file).await?.checkpoint_id;
                }
                let restored = session.restore(&id).await?;
                server.saw(restored.moment());
                script.set(server.checkpoint_scripts.lock().get(&known).cloned());
                Ok(Output::new(views::moment(restored.moment()))
                    .with(json!({"checkpointId": known})))
            }
            Action::List => {
                let most = or(self.limit, LISTED) as usize;
                let mut listed = match &server.local_store {
                    Some(store) => store.list(Kind::Checkpoint)?,
                    None => {
                        let filter = Filter { newest: Some(most), ..Filter::default() };
                        let stored = server.client.checkpoints(&filter).await?.items;
                        stored.iter().map(views::checkpoint).collect()
                    }
                };
                listed.truncate(most);
                for note in listed.iter_mut().filter_map(Value::as_object_mut) {
                    note.shift_remove("symbols");
                }
                Ok(Output::new(json!({"checkpoints": listed})))
            }
        }
    }
}

/// The checkpoint, and a warning if it could not be copied to the local store.
async fn save(
    server: &Server,
    session: &Option<String>,
    label: &str,
) -> Result<(v1::Checkpoint, Option<String>)> {
    let open = server.usable(session.as_deref())?;
    let saved = open.session.save_checkpoint(label).await?;
    let script = open.script.get().map(|draft| (saved.checkpoint_id.clone(), draft));
    server.checkpoint_scripts.lock().extend(script);
    let trouble = match &server.local_store {
        Some(store) => store.put_checkpoint(&saved, &open.files).await.err(),
        None => None,
    };
    let warning =
        trouble.map(|problem| format!("the checkpoint will not outlive this server: {problem}"));
    Ok((saved, warning))
}

/// Make new sessions from a checkpoint, a session, or at an exploration's finding.
///
/// The last becomes the default; pass session to reach the others. Close each when done.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Fork {
    /// Default: a new checkpoint of the session.
    checkpoint_id: Option<String>,
    /// A finding or a scene, as the exploration's last result named it, or state-N, up to its states.
    at: Option<String>,
    /// With at. Default: the newest.
    exploration: Option<String>,
    /// Default 1.
    count: Option<Within<1, 64>>,
    /// {} records each. Default false.
    recording: Option<Record>,
    /// Default: the newest.
    session: Option<String>,
}

impl Fork {
    pub async fn run(self, Call { server, .. }: &Call<'_>) -> Result<Output> {
        let _alone = server.lifecycle.lock().await;
        let mut setup = listening();
        setup.options.recording = self.recording.and_then(Record::into_options);
        if self.at.is_some() || self.exploration.is_some() {
            if self.checkpoint_id.is_some() || self.session.is_some() {
                return Err(Problem::invalid("give at, checkpointId or session: only one"));
            }
            let name = required(self.at, "at", "a fork of an exploration")?;
            let open = server.exploration(self.exploration.as_deref())?;
            return explore::fork(server, &open, &name, or(self.count, 1), &setup).await;
        }
        let (known, warning) = match self.checkpoint_id {
            Some(id) => (id, None),
            None => save(server, &self.session, "fork")
                .await
                .map(|(saved, warning)| (saved.checkpoint_id, warning))?,
        };
        let id = server.stored_id(Kind::Checkpoint, &known).await?;
        if let Some(store) = server.local_store.as_ref().filter(|_| id != known) {
            setup.symbols = store.load_game(&known).await?;
        }
        let forks = server.client.fork_with(&id, or(self.count, 1), &setup).await?;
        let sessions: Value =
            forks.iter().map(|fork| views::moment(fork.info().moment())).collect();
        let draft = server.checkpoint_scripts.lock().get(&known).cloned();
        forks.into_iter().for_each(|fork| server.add(fork, Vec::new()).set(draft.clone()));
        let open = server.session_ids();
        let forked =
            json!({"checkpointId": known, "sessions": sessions, "defaultSession": open.last()});
        Ok(Output::new(forked).warn(warning))
    }
}
