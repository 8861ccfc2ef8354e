//! Many items in one call, each with its own result.

use std::{collections::HashSet, time::Instant};

use framestep_api::v1::{self, batch_item::Command, batch_result::Outcome};
use futures::{StreamExt, stream::FuturesUnordered};

use super::{
    SessionApi,
    branch::Plan,
    change::poke_response,
    step::{Deaths, Respond, faults_of, restore_response, step_response},
};
use crate::{
    Caller, Refusal, Result,
    limits::within,
    sessions::{Access, ChangeRequest, Outbox},
};

/// What an item is, beside its session and its request.
enum Kind {
    Plain(Respond<Outcome>),
    Branch(Box<Plan>),
}

impl SessionApi {
    async fn item(
        &self,
        caller: &Caller,
        item: v1::BatchItem,
    ) -> Result<(Access, ChangeRequest, Kind)> {
        let ((access, request), respond): (_, Respond<Outcome>) = match item.command {
            Some(Command::Step(step)) => {
                (self.step_request(caller, step)?, |access, response, capture| {
                    step_response(access, response, capture).map(Outcome::Step)
                })
            }
            Some(Command::Restore(restore)) => {
                (self.restore_request(caller, restore).await?, |access, response, capture| {
                    restore_response(access, response, capture).map(Outcome::Restore)
                })
            }
            Some(Command::Poke(poke)) => {
                (self.poke_request(caller, poke)?, |access, response, _| {
                    Ok(Outcome::Poke(poke_response(access, &response)))
                })
            }
            Some(Command::Branch(branch)) => {
                let (access, request, plan) = self.plan_branch(caller, branch).await?;
                return Ok((access, request, Kind::Branch(Box::new(plan))));
            }
            None => return Err(Refusal::invalid("the item has no step, restore, poke or branch")),
        };
        Ok((access, request, Kind::Plain(respond)))
    }

    pub(super) async fn batch(
        &self,
        caller: &Caller,
        items: Vec<v1::BatchItem>,
        deadline: Option<Instant>,
        held_bytes: u64,
    ) -> Result<Vec<v1::BatchResult>> {
        let limits = &self.limits;
        self.sessions.check_player(caller)?;
        within!(limits.batch_items, items.len(), "items in one batch")?;
        self.discard(caller, &items);
        let mut requests = Vec::with_capacity(items.len());
        let mut sessions = HashSet::new();
        for item in items {
            let request = self.item(caller, item).await;
            if let Ok((access, _, kind)) = &request
                && !matches!(kind, Kind::Branch(plan) if plan.is_fork())
                && !sessions.insert(access.handle.id().clone())
            {
                let id = access.handle.id();
                let message =
                    format!("session {id} is in the batch twice; give one step all its inputs");
                return Err(Refusal::invalid(message));
            }
            requests.push(request);
        }
        let bytes = requests.iter().flatten().map(|(_, request, _)| request.response_bytes()).sum();
        let room = self.reply_memory.reserve_beyond(held_bytes, caller, bytes)?;

        let mut results = vec![v1::BatchResult::default(); requests.len()];
        let mut deaths = Vec::new();
        let mut settle = |place: usize, outcome: Result<(Outcome, Deaths)>| {
            results[place].outcome = Some(match outcome {
                Ok((outcome, [None, None])) => outcome,
                Ok((outcome, died)) => {
                    deaths.push((place, died));
                    outcome
                }
                Err(refusal) => Outcome::Failure(refusal.into()),
            });
        };
        let group = (requests.len() > 1).then(|| self.catalog.group_commit());
        let mut outbox = group.as_ref().map(|_| Outbox::default());
        let (mut plain, mut branches) =
            (Vec::with_capacity(sessions.len()), FuturesUnordered::new());
        for (place, item) in requests.into_iter().enumerate() {
            let joined = |request| ChangeRequest { deadline, group: group.clone(), ..request };
            match item {
                Ok((access, request, Kind::Plain(respond))) => {
                    let outbox = outbox.as_mut();
                    let running = self.submit(access, joined(request), &room, outbox, respond);
                    plain.push((place, running));
                }
                Ok((access, request, Kind::Branch(plan))) => {
                    let running = self.branch(access, joined(request), *plan, &room);
                    branches.push(async move { (place, running.await) });
                }
                Err(refusal) => settle(place, Err(refusal)),
            }
        }
        drop((group, outbox));

        while let Some((place, outcome)) = branches.next().await {
            settle(place, outcome.map(|(step, died)| (Outcome::Step(step), died)));
        }
        // All are under way. Waiting for the last first wakes this task once or twice, not for each.
        for (place, running) in plain.into_iter().rev() {
            settle(place, running.await);
        }
        deaths.sort_by_key(|&(place, _)| place);
        let mut deaths = deaths.into_iter().peekable();
        let mut unexplained = Vec::new();
        for (place, result) in results.iter_mut().enumerate() {
            if let Some((_, died)) = deaths.next_if(|(at, _)| *at == place)
                && let Some(Outcome::Step(step)) = &mut result.outcome
            {
                unexplained.extend(faults_of(step, died));
            }
        }
        self.debuggers.explain(unexplained, deadline).await;
        Ok(results)
    }
}
