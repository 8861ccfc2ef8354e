//! One cycle of a search: go to a checkpoint, step, read, and keep the result as a scratch checkpoint.

use std::sync::Arc;

use framestep_api::v1::{self, batch_item::Command};
use framestep_session::Session;
use framestep_types::{CheckpointId, Console, Digest};
use futures::future::BoxFuture;

use super::{
    SessionApi,
    step::{Deaths, step_response},
};
use crate::{
    Caller, Charge, Ids, Refusal, RequestKey, Result,
    catalog::{Catalog, CheckpointRecord, Found, JournalPosition, Route, Scratch},
    sessions::{Access, Change, ChangeRequest, ChangeResponse, Handle, ReplyRoom},
};

/// What comes before and after a branch's step.
pub(super) struct Plan {
    from: Origin,
    /// The room for the result, or why there is none.
    keep: Option<Result<Charge>>,
}

enum Origin {
    /// With the restore that comes first, if there is one.
    Session(Option<Box<ChangeRequest>>),
    Fork(Found),
}

impl Plan {
    pub fn is_fork(&self) -> bool {
        matches!(self.from, Origin::Fork(_))
    }
}

impl SessionApi {
    /// Comes before all of the batch's items, so that they find the room.
    pub(super) fn discard(&self, caller: &Caller, items: &[v1::BatchItem]) {
        let Ok(owner) = caller.owner() else { return };
        for item in items {
            let Some(Command::Branch(branch)) = &item.command else { continue };
            for id in branch.discard.iter().flat_map(|id| id.parse()) {
                self.catalog.discard(owner, &id);
            }
        }
    }

    pub(super) async fn plan_branch(
        &self,
        caller: &Caller,
        v1::Branch { step, checkpoint_id, fork, keep, .. }: v1::Branch,
    ) -> Result<(Access, ChangeRequest, Plan)> {
        let owner = caller.owner()?;
        let step = step.ok_or_else(|| Refusal::invalid("a branch needs a step"))?;
        let (access, mut step) = self.step_request(caller, step)?;
        if let Some(key) = &mut step.key {
            // The same step from elsewhere is another request.
            key.fingerprint = Digest::of(&[&key.fingerprint.0, checkpoint_id.as_bytes()].concat());
        }
        let mut from = match (fork, checkpoint_id.is_empty()) {
            (true, true) => return Err(Refusal::invalid("a fork needs a checkpoint_id")),
            (true, false) => {
                let id = self.gate.ids.parse(&checkpoint_id)?;
                Origin::Fork(self.catalog.checkpoint(&owner.principal, Some(owner), &id)?)
            }
            (false, true) => Origin::Session(None),
            (false, false) => {
                let session_id = access.handle.id().to_string();
                let restore = v1::RestoreCheckpointRequest {
                    session_id,
                    checkpoint_id,
                    ..Default::default()
                };
                let (_, mut restore) = self.restore_request(caller, restore).await?;
                let own =
                    |key: &RequestKey| RequestKey { id: format!("{} (restore)", key.id), ..*key };
                restore.key = step.key.as_ref().map(own);
                restore.expected_revision = step.expected_revision;
                Origin::Session(Some(Box::new(restore)))
            }
        };
        let bytes = access.handle.loaded.machine_bytes();
        let keep = keep.then(|| self.catalog.room_for_scratch(owner, bytes));
        if let Some(Err(full)) = &keep {
            // The refusal is left to the actor: this may resend a branch that ran while there was room.
            step.change = Change::Refuse(full.clone());
            if let Origin::Session(Some(restore)) = &mut from {
                restore.change = Change::Refuse(full.clone());
            }
        }
        Ok((access, step, Plan { from, keep }))
    }

    /// Each kind has a future of its own, so that a fork's is not as large as both.
    pub(super) fn branch<'a>(
        &'a self,
        access: Access,
        step: ChangeRequest,
        Plan { from, keep }: Plan,
        room: &'a Arc<ReplyRoom>,
    ) -> BoxFuture<'a, Result<(v1::StepResponse, Deaths)>> {
        match from {
            Origin::Fork(found) => {
                // A fork writes nothing, so the batch's flush need not wait for it.
                let step = ChangeRequest { group: None, ..step };
                Box::pin(self.branch_in_fork(access, found, step, keep, room))
            }
            Origin::Session(restore) => {
                Box::pin(self.branch_in_session(access, restore, step, keep, room))
            }
        }
    }

    async fn branch_in_fork(
        &self,
        access: Access,
        from: Found,
        mut step: ChangeRequest,
        keep: Option<Result<Charge>>,
        room: &Arc<ReplyRoom>,
    ) -> Result<(v1::StepResponse, Deaths)> {
        let (key, capture, handle) = (step.key.take(), step.capture.clone(), access.handle.clone());
        let (catalog, ids, room) = (self.catalog.clone(), self.gate.ids.clone(), room.clone());
        let is_kept = keep.is_some();
        let finish = move |mut ran: ChangeResponse, route| {
            ran.commit = room.fit(&ran.commit);
            let session = ran.session.clone();
            let mut response = Box::new(step_response(&access, ran, &capture)?);
            if let Some((charge, session)) = keep.zip(session) {
                let id = scratch_id(&ids, key, access.console, &response);
                let route = Route::kept(route, &session);
                response.checkpoint_id = id.to_string();
                keep_scratch(&catalog, &access.handle, id, session, None, route, charge?)?;
            }
            Ok(response)
        };
        let response = self.sessions.step_fork(&handle, from, step, is_kept, finish).await?;
        Ok((*response, Deaths::default()))
    }

    async fn branch_in_session(
        &self,
        access: Access,
        restore: Option<Box<ChangeRequest>>,
        mut step: ChangeRequest,
        keep: Option<Result<Charge>>,
        room: &Arc<ReplyRoom>,
    ) -> Result<(v1::StepResponse, Deaths)> {
        let (handle, console, key) = (access.handle.clone(), access.console, step.key.clone());
        if let Some(restore) = restore {
            let restored = self.sessions.submit(&handle, *restore).await?;
            // No other change may come between the two.
            step.expected_revision = Some(restored.commit.moment.revision);
        }
        let (mut response, deaths) = self.submit(access, step, room, None, step_response).await?;
        let Some(charge) = keep else { return Ok((response, deaths)) };
        let id = scratch_id(&self.gate.ids, key, console, &response);
        response.checkpoint_id = id.to_string();
        if handle.scratch.get(&id).is_none() && !self.catalog.is_durable(&id) {
            let now = handle.status().await?.committed;
            // If the session has moved on, the state is gone and only the step is reported.
            match charge {
                Ok(charge)
                    if response.moment.as_ref().is_some_and(|it| it.revision == now.revision) =>
                {
                    let route = now.history.route(&now.session);
                    keep_scratch(
                        &self.catalog,
                        &handle,
                        id,
                        now.session,
                        now.recording.as_ref(),
                        route,
                        charge,
                    )?;
                }
                _ => response.checkpoint_id.clear(),
            }
        }
        Ok((response, deaths))
    }
}

/// A resend gets the same id, and so keeps nothing twice.
fn scratch_id(
    ids: &Ids,
    key: Option<RequestKey>,
    console: Console,
    response: &v1::StepResponse,
) -> CheckpointId {
    let (Some(key), Some(moment)) = (key, &response.moment) else { return ids.fresh() };
    let (frame, revision) = (moment.frame.to_le_bytes(), moment.revision.to_le_bytes());
    let parts = [
        &key.fingerprint.0[..],
        &frame,
        &revision,
        &[console.index() as u8],
        moment.session_id.as_bytes(),
        key.id.as_bytes(),
    ];
    ids.derived(Digest::of(&parts.concat()))
}

fn keep_scratch(
    catalog: &Catalog,
    handle: &Handle,
    id: CheckpointId,
    session: Arc<Session>,
    recording: Option<&JournalPosition>,
    route: Arc<Route>,
    charge: Charge,
) -> Result<()> {
    let record = Arc::new(CheckpointRecord::of(id, &handle.identity, &session, recording));
    let session = Arc::new(Arc::unwrap_or_clone(session).forked()?);
    charge.force_to(charge.amount() + route.move_bytes() as u64);
    catalog.keep_scratch(&handle.scratch, Scratch { record, session, route, _charge: charge });
    Ok(())
}
