//! Steps and restores, alone and in batches. Both ways plan, submit and answer with the same code.

use std::{collections::HashSet, sync::Arc, time::Instant};

use framestep_api::v1::{self, batch_item, batch_result};
use framestep_gameboy::SoundSink;
use framestep_session::{Command, Step};
use framestep_symbols::Expression;
use framestep_types::{Input, sample_offsets};

use super::change::addressed;
use crate::{
    auth::Caller,
    capture::Capture,
    limits::within,
    refusal::{Refusal, Result},
    service::{Api, from_wire, replay::sound_bytes, to_wire},
    sessions::{Access, Answer, Change, FlushGroup, Need, Order, Right},
};

/// A validated request that has not been submitted.
pub(super) struct Planned {
    access: Access,
    order: Order,
    reply_bytes: u64,
}

impl Api {
    pub(super) fn plan_step(
        &self,
        caller: &Caller,
        mut request: v1::StepRequest,
    ) -> Result<Planned> {
        // What is sent back may differ in a resend: it is the same step.
        let (capture, sound) = (request.capture.take(), std::mem::take(&mut request.sound));
        let target = addressed!(self, caller, request, Need::Grant(Right::Play))?;
        let inputs = from_wire::inputs(&self.0.limits, &request.inputs)?;
        let capture = self.capture(&target.access, capture.unwrap_or_default())?;
        let frames = Input::total_frames(&inputs);
        let step = Step {
            samples: sample_offsets(frames, capture.samples),
            until: condition(&target.access, &request.until)?,
            stop_at_breakpoint: request.stop_at_breakpoint,
            sound: sound.then(SoundSink::new),
            ..Step::of(inputs)
        };
        let reply_bytes = capture.bytes() + if sound { sound_bytes(frames) } else { 0 };
        let (access, order) = target.order(Change::Run(Command::Step(Box::new(step))));
        Ok(Planned { access, order: Order { capture: Arc::new(capture), ..order }, reply_bytes })
    }

    pub(super) async fn plan_restore(
        &self,
        caller: &Caller,
        mut request: v1::RestoreCheckpointRequest,
    ) -> Result<Planned> {
        let capture = request.capture.take();
        let target = addressed!(self, caller, request, Need::Owner)?;
        let capture = self.capture(&target.access, capture.unwrap_or_default())?;
        let (catalog, handle) = (&self.0.catalog, &target.access.handle);
        let found = async {
            let record = catalog
                .checkpoint(caller.principal()?, &self.0.parse_id(&request.checkpoint_id)?)?;
            let saved = catalog.saved(&record.id, &handle.loaded.game.rom).await?;
            Ok(Change::Restore { saved, recorded_at: record.recorded_at.clone() })
        };
        // The actor refuses, not we: this may be a resend of a restore whose checkpoint has gone since.
        let change = found.await.unwrap_or_else(Change::Refuse);
        let (access, order) = target.order(change);
        Ok(Planned {
            access,
            reply_bytes: capture.bytes(),
            order: Order { capture: Arc::new(capture), ..order },
        })
    }

    pub(super) async fn run_alone(
        &self,
        planned: Planned,
        deadline: Option<Instant>,
    ) -> Result<(Access, Answer, Arc<Capture>)> {
        let Planned { access, order, reply_bytes } = planned;
        let (_room, capture) = (self.0.reply_room(reply_bytes)?, order.capture.clone());
        let answer = access.handle.submit(&self.0, Order { deadline, ..order }).await?;
        Ok((access, answer, capture))
    }

    pub(super) async fn batch(
        &self,
        caller: &Caller,
        items: Vec<v1::BatchItem>,
        deadline: Option<Instant>,
    ) -> Result<Vec<v1::BatchResult>> {
        let (node, limits) = (&self.0, &self.0.limits);
        node.check_player(caller)?;
        within!(limits.batch_items, items.len(), "items in one batch")?;
        let (mut plans, mut sessions) = (Vec::with_capacity(items.len()), HashSet::new());
        for item in items {
            let plan = match item.command {
                Some(batch_item::Command::Step(step)) => self.plan_step(caller, step),
                Some(batch_item::Command::Restore(restore)) => {
                    self.plan_restore(caller, restore).await
                }
                None => Err(Refusal::invalid("the item has neither a step nor a restore")),
            };
            if let Ok(Planned { access, .. }) = &plan
                && !sessions.insert(access.handle.id().clone())
            {
                let message = format!(
                    "session {} is in the batch twice; give one step all its inputs",
                    access.handle.id()
                );
                return Err(Refusal::invalid(message));
            }
            plans.push(plan);
        }
        let _room = node.reply_room(plans.iter().flatten().map(|plan| plan.reply_bytes).sum())?;

        let seat = (plans.len() > 1).then(|| FlushGroup::seat(&node.catalog.store));
        let submit = |plan: Result<Planned>| {
            let submitted = plan.map(|Planned { access, order, .. }| {
                let (capture, is_step) =
                    (order.capture.clone(), matches!(order.change, Change::Run(_)));
                let answer =
                    access.handle.submit(node, Order { deadline, seat: seat.clone(), ..order });
                (access, answer, capture, is_step)
            });
            async move {
                let (access, answer, capture, is_step) = submitted?;
                match is_step {
                    true => access
                        .step_response(answer.await?, &capture)
                        .map(batch_result::Outcome::Step),
                    false => access
                        .restore_response(answer.await?, &capture)
                        .map(batch_result::Outcome::Restore),
                }
            }
        };
        let running: Vec<_> = plans.into_iter().map(submit).collect();
        drop(seat);
        let result = |outcome: Result<_>| v1::BatchResult {
            outcome: Some(
                outcome.unwrap_or_else(|refusal| batch_result::Outcome::Failure(refusal.into())),
            ),
        };
        // All are under way. Waiting for the last first wakes this task once or twice, not for each.
        let mut results = Vec::with_capacity(running.len());
        for outcome in running.into_iter().rev() {
            results.push(result(outcome.await));
        }
        results.reverse();
        Ok(results)
    }
}

/// When a step stops tells what its condition saw, so a grant that sees no memory may wait on the screen only.
fn condition(access: &Access, text: &str) -> Result<Option<Expression>> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let until = Expression::parse(text, access.symbols()).map_err(Refusal::expression)?;
    if !access.sees_memory()
        && (until.reads_memory() || until.needs_events() || !until.addresses().is_empty())
    {
        return Err(Refusal::denied(
            "a play grant cannot wait on memory, symbols or events; that needs the inspect right",
        ));
    }
    Ok(Some(until))
}

impl Access {
    pub(super) fn step_response(
        &self,
        mut answer: Answer,
        capture: &Capture,
    ) -> Result<v1::StepResponse> {
        let (reply, images) = (&answer.reply, answer.images.take());
        let receipt = &reply.receipt;
        let sound = answer.sound.map(|sink| v1::Sound {
            sample_rate: SoundSink::RATE,
            pcm: sink
                .samples()
                .as_flattened()
                .iter()
                .flat_map(|sample| sample.to_le_bytes())
                .collect(),
        });
        Ok(v1::StepResponse {
            moment: self.moment(&reply.moment),
            duplicate: answer.duplicate,
            advanced_frames: receipt.advanced,
            stop_reason: to_wire::stop_reason(receipt.stop).into(),
            captured: Some(super::look::captured(
                capture,
                answer.session.as_deref(),
                &receipt.samples,
                images,
            )?),
            events: self.events(&receipt.events),
            dropped_events: if self.sees_memory() { receipt.dropped_events } else { 0 },
            errors: receipt.errors.iter().map(to_wire::runtime_error).collect(),
            pad_read: receipt.pad_read,
            reward: receipt.reward,
            sound,
        })
    }

    pub(super) fn restore_response(
        &self,
        answer: Answer,
        capture: &Capture,
    ) -> Result<v1::RestoreCheckpointResponse> {
        Ok(v1::RestoreCheckpointResponse {
            moment: self.moment(&answer.reply.moment),
            duplicate: answer.duplicate,
            captured: Some(super::look::captured(capture, answer.session.as_deref(), &[], None)?),
        })
    }
}
