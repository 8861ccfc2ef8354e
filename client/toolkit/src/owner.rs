//! Keeping an owner's key between runs, and deleting what an owner has stored.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use framestep_client::{Client, Filter, Result, random_key};
use futures::{StreamExt, stream};

const DELETES_AT_ONCE: usize = 16;

/// The key in a folder's `owner-key` file, which only its user can read. Processes that start
/// together end up with the same key.
pub fn read_or_make_key(folder: &Path) -> io::Result<String> {
    let path = folder.join("owner-key");
    if !path.exists() {
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", random_key())?;
        draft.as_file().sync_all()?;
        if let Err(failure) = draft.persist_noclobber(&path)
            && failure.error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(failure.error);
        }
    }
    let key = fs::read_to_string(path)?.trim().to_string();
    if key.is_empty() { Err(io::Error::other("owner-key is empty; delete it")) } else { Ok(key) }
}

/// Deletes the owner's recordings and checkpoints. One failure does not keep the others.
pub async fn delete_stored(owner: &Client) -> Result<()> {
    let mine = Filter { mine: true, ..Filter::default() };
    let recordings = owner.recordings(&mine).await?.items;
    let checkpoints = owner.checkpoints(&mine).await?.items;
    let recordings = stream::iter(recordings)
        .map(|stored| async move { owner.delete_recording(&stored.recording_id, false).await })
        .buffer_unordered(DELETES_AT_ONCE);
    let checkpoints = stream::iter(checkpoints)
        .map(|stored| async move { owner.delete_checkpoint(&stored.checkpoint_id, false).await })
        .buffer_unordered(DELETES_AT_ONCE);
    let outcomes: Vec<_> = recordings.chain(checkpoints).collect().await;
    outcomes.into_iter().collect()
}
