//! A step on a fork that lasts for one item of a batch, and so needs no actor.

use std::sync::Arc;

use framestep_api::Reason;
use framestep_session::{CommandError, Session};
use framestep_types::Console;

use super::{
    Change, ChangeRequest, ChangeResponse, Handle, Sessions, Source,
    committed::{commit_record, moment},
    create::first_state,
    execute::{Execution, Journalling, Keeping, StopRules, Uncommitted},
};
use crate::{
    Refusal, Result,
    catalog::{Found, Route},
    compute::Scheduling,
    metrics,
};

impl Sessions {
    /// Runs the request's step from the checkpoint, with the game and symbols of `handle`. `finish`
    /// gets the response on the pool, and with `keep` the route to where the step ends. Dropping the
    /// future abandons the step.
    pub async fn step_fork<T: Send + 'static>(
        &self,
        handle: &Handle,
        from: Found,
        request: ChangeRequest,
        keep: bool,
        finish: impl FnOnce(ChangeResponse, Option<Route>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _place = self.place_in_queue()?;
        let accepted = std::time::Instant::now();
        let ChangeRequest { change, console, capture, deadline, stop, .. } = request;
        let command = match change {
            Change::Run(command) => command,
            Change::Refuse(refusal) => return Err(refusal),
            _ => unreachable!("a fork only steps"),
        };
        let (session, route) = self.fork(handle, from).await?;
        capture.check(&session, console)?;
        let longest = self.resources.longest_step;
        let rules = StopRules { asked: stop, deadline, longest, allowance: None };
        let keeping = Keeping { journalling: Journalling::Off, start: false };
        let execution = Execution::new(session, (console, command), rules, capture.image, keeping);
        let execution = execution.then(
            move |Uncommitted { session, mut receipts, outputs, played, .. }| {
                let route = keep.then(|| {
                    let mut route = Route::clone(&route);
                    played.into_iter().for_each(|played| played.add_to(&mut route));
                    route
                });
                let receipt = |side: Console| (None, std::mem::take(&mut receipts[side.index()]));
                let commit = commit_record(&session, |side| moment(&session, side), None, receipt);
                metrics::step(commit.receipt.advanced, accepted.elapsed(), false);
                finish(
                    ChangeResponse { outputs, ..ChangeResponse::bare(commit, Some(session)) },
                    route,
                )
            },
        );
        let (owner, mut room) = (&handle.identity.owner, None);
        let ran = tokio::select! {
            biased;
            ran = execution.run(&self.resources, owner, Scheduling::Batched, &mut room) => ran,
            () = self.stopping.cancelled() => return Err(Refusal::shutting_down()),
        };
        // A panic on a fork costs no session.
        ran.map_err(|refusal| match refusal.reason() {
            Reason::SessionLost => Refusal::unknown_outcome(refusal),
            _ => refusal,
        })?
    }

    async fn fork(&self, handle: &Handle, from: Found) -> Result<(Arc<Session>, Arc<Route>)> {
        let (record, identity) = (&from.record, &handle.identity);
        let partners = match (&record.partner, &identity.partner) {
            (Some(_), None) => return Err(CommandError::StateIsLinked.into()),
            (None, Some(_)) => return Err(CommandError::StateIsNotLinked.into()),
            (saved, running) => saved.as_ref().zip(running.as_ref()),
        };
        let roms = [(record.rom, identity.rom)].into_iter();
        let mut roms = roms.chain(partners.map(|(saved, running)| (saved.rom, running.rom)));
        if let Some((saved, running)) = roms.find(|(saved, running)| saved != running) {
            return Err(CommandError::OtherRom { saved, running }.into());
        }
        let has_its_symbols = record.symbols == identity.symbols
            && partners.is_none_or(|(saved, running)| saved.symbols == running.symbols);
        if let Some(scratch) = from.scratch.as_ref().filter(|_| has_its_symbols) {
            return Ok((scratch.session.clone(), scratch.route.clone()));
        }
        let checkpoint = self.resources.catalog.saved(from, &handle.loaded).await?;
        let route = checkpoint.route.clone();
        let first =
            first_state(&handle.loaded, &Source::Checkpoint(checkpoint), &Default::default())?;
        Ok((first.session, route))
    }
}
