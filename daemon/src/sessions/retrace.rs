//! Plays the route to a checkpoint into a recording, on a session that nobody else sees.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_session::{Step, StopReason};
use framestep_types::CheckpointId;

use super::{
    Change, ChangeRequest, RecordingSetup, SessionSpec, Sessions, Source, Worker,
    create::first_state,
};
use crate::{
    Charge, Owner, Refusal, RequestKey, Result,
    catalog::{LoadedCheckpoint, RecordingRecord, Route, Start},
};

impl Sessions {
    /// Says whether an earlier send of the request had made the recording. Until it is stored,
    /// the recording is charged to `memory`.
    pub async fn record_route(
        &self,
        owner: &Owner,
        request: Option<RequestKey>,
        checkpoint: &CheckpointId,
        setup: RecordingSetup,
        memory: &Charge,
    ) -> Result<(RecordingRecord, bool)> {
        let in_flight = self.in_flight.lock(owner, request.as_ref()).await;
        if let Some(earlier) = self.resources.catalog.recording_made_by(owner, request.as_ref())? {
            return Ok((Arc::unwrap_or_clone(earlier), true));
        }
        let longest = self.resources.longest_step;
        let too_long = |_| {
            let limit = longest.as_secs();
            let message = format!("the route takes over {limit} s to play (step_seconds)");
            Refusal::new(Reason::LimitExceeded, message).with_limit("step_seconds", limit)
        };
        let playing = tokio::time::timeout(longest, self.retrace(owner, checkpoint, setup, memory));
        let mut worker = tokio::select! {
            played = playing => played.map_err(too_long)??,
            () = self.stopping.cancelled() => return Err(Refusal::shutting_down()),
        };
        let sealed = worker.sealed.as_mut().expect("a stop seals the recording");
        (sealed.session, sealed.meta.request) = (None, request);
        let record = sealed.clone();
        self.resources.catalog.room(&owner.principal, record.meta.size)?;
        // Apart from the call, so that the store and the index agree if it is cut.
        let stored = tokio::spawn(async move {
            let _in_flight = in_flight;
            worker.flush(None).await
        });
        stored.await??;
        Ok((record, false))
    }

    async fn retrace(
        &self,
        owner: &Owner,
        id: &CheckpointId,
        setup: RecordingSetup,
        memory: &Charge,
    ) -> Result<Worker> {
        let (loaded, end) =
            self.resources.catalog.load_checkpoint(owner, id, Default::default()).await?;
        let source = match &end.route.start {
            Start::PowerOn(settings) => {
                Source::PowerOn { settings: settings.clone(), initial_frames: 0 }
            }
            Start::Checkpoint(file) | Start::State(file) => {
                let start = LoadedCheckpoint::new(loaded.saved(file.to_vec())?, None);
                Source::Checkpoint(Arc::new(start))
            }
        };
        let spec = SessionSpec {
            owner: owner.clone(),
            request: None,
            count: 1,
            wait: Default::default(),
            ttl: Default::default(),
            labels: Default::default(),
            recording: Some(setup),
            consoles: Default::default(),
        };
        let first = first_state(&loaded, &source, &spec.consoles)?;
        let (mut worker, _) = self.set_up(&spec, &loaded, &source, first).await?;
        for (console, command) in Route::clone(&end.route).into_commands() {
            let request = ChangeRequest { console, ..ChangeRequest::new(Change::Run(command)) };
            let frames = request.step().map_or(0, Step::frames);
            let commit = match worker.apply(request).await {
                Err(full) if full.reason() == Reason::RecordingFull => return Err(past_limits()),
                applied => applied?.commit,
            };
            if matches!(commit.receipt.stop, StopReason::Limit) && commit.receipt.advanced < frames
            {
                return Err(past_limits());
            }
            memory.grow_to(worker.recording.as_ref().map_or(0, |it| it.record.meta.size))?;
            worker.played.clear();
        }
        let expected = first_state(&loaded, &Source::Checkpoint(end), &spec.consoles)?.session;
        let reached = worker.committed.session.consoles().map(|it| (it.frame(), *it.digests()));
        if !reached.eq(expected.consoles().map(|it| (it.frame(), *it.digests()))) {
            let message = format!(
                "the route does not end at checkpoint {id}: it was played under another emulation \
                 revision"
            );
            return Err(Refusal::new(Reason::InvalidFile, message));
        }
        let reason = format!("the route has reached checkpoint {id}");
        worker.apply(ChangeRequest::new(Change::StopRecording { outcome: None, reason })).await?;
        Ok(worker)
    }
}

fn past_limits() -> Refusal {
    let message = "the route does not fit in a recording (max_recording_frames, recording_bytes \
                   or recording_seconds)";
    Refusal::new(Reason::LimitExceeded, message)
}
