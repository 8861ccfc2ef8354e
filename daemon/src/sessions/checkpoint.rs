use super::{Committed, Handle};
use crate::{catalog::NewCheckpoint, node::Node, refusal::Result};

/// A session's committed state as a checkpoint, ready to store.
pub(crate) async fn checkpoint_of(
    node: &Node,
    handle: &Handle,
    state: &Committed,
    label: String,
) -> Result<NewCheckpoint> {
    let (id, owner, session) =
        (node.ids.fresh(), handle.identity.owner.clone(), state.session.clone());
    let encode = async move {
        let state = session.checkpoint();
        NewCheckpoint::new(id, &owner, &state, state.encode())
    };
    let mut checkpoint = node.pool.run(handle.identity.owner.hash, encode).await?;
    let record = &mut checkpoint.record;
    record.label = label;
    record.session = Some(handle.id().clone());
    record.symbols = handle.identity.symbols.clone();
    record.recorded_at =
        state.recording.as_ref().map(|bookmark| (bookmark.id.clone(), bookmark.entries - 1));
    Ok(checkpoint)
}
