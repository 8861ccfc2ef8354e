//! Walking, talking, reading and choosing in a GB Studio game.

use framestep_api::v1::{self, plan_act_request::Act};

use crate::{HasMoment, Result, Session};

/// An act's plan, and the step that played it.
#[derive(Debug, Clone)]
pub struct Acted {
    pub plan: v1::PlanActResponse,
    /// Absent when there was nothing to press.
    pub step: Option<v1::StepResponse>,
}

impl Acted {
    /// The plan does what was asked, and all of it ran.
    pub fn succeeded(&self) -> bool {
        let planned: u64 = self.plan.inputs.iter().map(|input| u64::from(input.frames)).sum();
        self.plan.succeeded && self.step.as_ref().map_or(0, |step| step.advanced_frames) == planned
    }
}

impl Session {
    /// Finds the presses, and changes nothing. With 0 for `max_frames` they last 3,600 at most.
    pub async fn plan_act(&self, act: Act, max_frames: u32) -> Result<v1::PlanActResponse> {
        self.look(v1::PlanActRequest { session_id: self.id().into(), act: Some(act), max_frames })
            .await
    }

    /// Plays a plan as `step`, whose inputs and revision it fills in. It stops at a crash.
    pub async fn play_act(
        &self,
        plan: v1::PlanActResponse,
        step: v1::StepRequest,
    ) -> Result<Acted> {
        if plan.inputs.is_empty() {
            return Ok(Acted { plan, step: None });
        }
        let (inputs, expected_revision) = (plan.inputs.clone(), Some(plan.moment().revision));
        let request = v1::StepRequest { inputs, expected_revision, stop_at_crash: true, ..step };
        let step = self.step(request).await?;
        Ok(Acted { plan, step: Some(step) })
    }

    pub async fn act(&self, act: Act) -> Result<Acted> {
        self.play_act(self.plan_act(act, 0).await?, v1::StepRequest::default()).await
    }
}
