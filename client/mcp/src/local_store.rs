//! Copies of a private daemon's recordings and checkpoints, in the workspace's `.framestep` folder.
//!
//! Each is a file named by the id that the model saw, and a JSON note that is written after it.
//! Ids are random and files are replaced whole, so several servers can share one store.

use std::{cmp::Reverse, collections::HashMap, fs, path::PathBuf};

use bytes::Bytes;
use framestep_client::{Client, Rom, SymbolFile, read_limited, v1, write_atomically};
use framestep_toolkit::{archive, files::STATE_FOLDER};
use framestep_types::RecordingId;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{problem::Result, views, workspace::Workspace};

const MAX_NOTE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Recording,
    Checkpoint,
}

/// A ROM or a symbol file, by its SHA-256.
pub type GameFile = (String, Bytes);

pub struct LocalStore {
    client: Client,
    workspace: Workspace,
    /// By the id that the model knows. Holding it also keeps an older copy from replacing a newer one.
    loaded: Mutex<HashMap<String, Loaded>>,
}

enum Loaded {
    MadeHere,
    /// The note tells when another server has added to the recording since.
    Imported {
        id: String,
        note: Value,
    },
}

/// Where a recording or checkpoint is kept, from the workspace.
fn path_of(kind: Kind, id: &str) -> String {
    let ending = if kind == Kind::Recording { "fsrec" } else { "fsstate" };
    format!("{}/{id}.{ending}", folder_of(kind))
}

fn folder_of(kind: Kind) -> String {
    format!("{STATE_FOLDER}/{}", if kind == Kind::Recording { "recordings" } else { "checkpoints" })
}

impl LocalStore {
    pub fn new(client: Client, workspace: Workspace) -> Self {
        Self { client, workspace, loaded: Mutex::default() }
    }

    fn game_file(&self, sha256: &str) -> Result<PathBuf> {
        self.workspace.locate(format!("{STATE_FOLDER}/files/{sha256}"))
    }

    fn write_note(&self, kind: Kind, id: &str, note: &Value) -> Result<()> {
        // The folder holds ROMs, which are not for the game's repository.
        let ignore = self.workspace.locate(format!("{STATE_FOLDER}/.gitignore"))?;
        if !ignore.exists() {
            write_atomically(ignore, b"*\n")?;
        }
        let (path, _) =
            self.workspace.output(format!("{}/{id}.json", folder_of(kind)), &["json"])?;
        Ok(write_atomically(path, note.to_string().as_bytes())?)
    }

    fn note(&self, kind: Kind, id: &str) -> Option<Value> {
        id.parse::<RecordingId>().ok()?;
        let path = self.workspace.input(format!("{}/{id}.json", folder_of(kind))).ok()?;
        serde_json::from_slice(&read_limited(&path, "a note", MAX_NOTE_BYTES).ok()?)
            .ok()
            .filter(Value::is_object)
    }

    pub async fn put_recording(&self, id: &str) -> Result<PathBuf> {
        let mut loaded = self.loaded.lock().await;
        loaded.insert(id.into(), Loaded::MadeHere);
        let (path, _) = self.workspace.output(path_of(Kind::Recording, id), &["fsrec"])?;
        let note = views::recording(id, &self.client.recording(id).await?);
        archive::download(&self.client, id, &path).await?;
        self.write_note(Kind::Recording, id, &note)?;
        Ok(path)
    }

    /// With the ROM and symbols, since a rebuild overwrites those that it was made from.
    pub async fn put_checkpoint(
        &self,
        checkpoint: &v1::Checkpoint,
        files: &[GameFile],
    ) -> Result<()> {
        let id = &checkpoint.checkpoint_id;
        self.loaded.lock().await.insert(id.clone(), Loaded::MadeHere);
        for (sha256, bytes) in files {
            let path = self.game_file(sha256)?;
            if !path.exists() {
                write_atomically(path, bytes)?;
            }
        }
        let (path, _) = self.workspace.output(path_of(Kind::Checkpoint, id), &["fsstate"])?;
        write_atomically(path, &self.client.export_checkpoint(id).await?)?;
        let mut note = views::checkpoint(checkpoint);
        let symbols = checkpoint.symbol_files.iter();
        note["symbols"] =
            symbols.map(|file| json!({"name": file.name, "sha256": file.sha256})).collect();
        self.write_note(Kind::Checkpoint, id, &note)
    }

    /// The daemon's id for what the model calls `id`, which is imported if another server made it.
    pub async fn load(&self, kind: Kind, id: &str) -> Result<String> {
        let mut loaded = self.loaded.lock().await;
        let note = match (loaded.get(id), self.note(kind, id)) {
            (Some(Loaded::Imported { id, note }), now)
                if now.as_ref().is_none_or(|now| now == note) =>
            {
                return Ok(id.clone());
            }
            (Some(Loaded::MadeHere), _) | (_, None) => return Ok(id.into()),
            (_, Some(note)) => note,
        };
        let path = self.workspace.input(path_of(kind, id))?;
        let imported = match kind {
            Kind::Recording => self.client.import_recording(&*path).await?.recording_id,
            Kind::Checkpoint => self.client.import_checkpoint(&*path).await?.checkpoint_id,
        };
        loaded.insert(id.into(), Loaded::Imported { id: imported.clone(), note });
        Ok(imported)
    }

    /// Uploads the ROMs of a stored checkpoint, and gives its first console's symbol files.
    pub async fn load_game(&self, checkpoint_id: &str) -> Result<Vec<SymbolFile>> {
        let Some(note) = self.note(Kind::Checkpoint, checkpoint_id) else { return Ok(Vec::new()) };
        let path = |sha256: &Value| {
            self.workspace.input(self.game_file(sha256.as_str().unwrap_or_default())?)
        };
        for key in ["romSha256", "partnerRomSha256"] {
            if let Some(sha256) = note.get(key) {
                self.client.upload_rom(&Rom::read(path(sha256)?)?).await?;
            }
        }
        let symbols = |file: &Value| {
            let bytes =
                read_limited(&path(&file["sha256"])?, "a symbol file", SymbolFile::MAX_BYTES)?;
            Ok(SymbolFile::new(file["name"].as_str().unwrap_or_default(), bytes))
        };
        note["symbols"].as_array().into_iter().flatten().map(symbols).collect()
    }

    /// The notes, newest first.
    pub fn list(&self, kind: Kind) -> Result<Vec<Value>> {
        let files =
            fs::read_dir(self.workspace.locate(folder_of(kind))?).into_iter().flatten().flatten();
        let note =
            |file: fs::DirEntry| self.note(kind, file.file_name().to_str()?.strip_suffix(".json")?);
        let mut notes: Vec<_> = files.filter_map(note).collect();
        notes.sort_by_key(|note| Reverse(note["createdUnixMs"].as_u64()));
        Ok(notes)
    }
}
