//! Walking, talking, reading and choosing in a GB Studio game.

use framestep_client::v1::plan_act_request;
use framestep_toolkit::draft::quoted;
use framestep_types::Input;

use super::play::execution;
use crate::{arguments::Pictures, prelude::*, server::OpenSession, subject::causes};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Walk,
    Talk,
    Read,
    Choose,
}

/// In a GB Studio game: walk to a target (a tile as 12,7, an actor, a trigger or a scene), talk to an
/// actor, read through dialogue, or choose a menu item. Gives what was said, and the scene in words.
///
/// The way is found on copies, and only its presses are played. stop says how the game then stands.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Act {
    action: Action,
    /// walk, talk: a name or a word of it, or as in "actor 3" or "trigger 0". choose: the item's
    /// text, a part of that, or its number as #2.
    target: Option<String>,
    /// Default 3600.
    max_frames: Option<Within<1, 36_000>>,
    /// Default false.
    include_images: Option<bool>,
    /// Default: the newest.
    session: Option<String>,
}

impl Act {
    /// With the key and the value of the scenario's step that does the same.
    fn wire(&self) -> Result<(plan_act_request::Act, String)> {
        use plan_act_request::Act::*;
        let (key, act): (_, fn(String) -> _) = match self.action {
            Action::Read => return Ok((Read(true), "read = true".into())),
            Action::Walk => ("walk_to", WalkTo),
            Action::Talk => ("talk_to", TalkTo),
            Action::Choose => ("choose", Choose),
        };
        let target = required(self.target.as_ref(), "target", "this action")?;
        Ok((act(target.clone()), format!("{key} = {}", quoted(target))))
    }

    pub async fn run(self, call: &Call<'_>) -> Result<Output> {
        let (act, keys) = self.wire()?;
        let OpenSession { session, script, .. } = call.server.usable(self.session.as_deref())?;
        let plan = call.unless_cancelled(session.plan_act(act, or(self.max_frames, 0))).await?;
        let inputs = plan.inputs.iter().map(Input::try_from).collect::<Result<Vec<_>, _>>()?;
        let pictures = Pictures::new(self.include_images.or(Some(false)), None, None);
        let capture = v1::Capture { describe: Some(Default::default()), ..pictures.capture(1) };
        let request = v1::StepRequest { capture: Some(capture.clone()), ..Default::default() };
        let acted = session.play_act(plan, request).await?;
        let step = match acted.step.clone() {
            Some(step) => step,
            None => {
                let v1::ObserveResponse { moment, captured, .. } =
                    session.observe_with(capture).await?;
                let stop_reason = v1::StopReason::Completed.into();
                v1::StepResponse { moment, captured, stop_reason, ..Default::default() }
            }
        };
        call.server.saw(step.moment());
        let within = self.max_frames.map(|frames| format!(", within = {}", frames.0));
        match acted.succeeded() {
            true => script.add(&(keys + &within.unwrap_or_default())),
            false => script.play(&inputs, step.advanced_frames),
        }

        let is_whole = step.advanced_frames == Input::total_frames(&inputs);
        // The plan has the words already.
        let events = Vec::from_iter(step.events.iter().filter(|it| it.name != "said").cloned());
        let output = Output::new(json!({"succeeded": acted.succeeded()}))
            .with(fields!(acted.plan; stop: hyphenated(acted.plan.stop()), sentence, said))
            .with(execution(is_whole, step.advanced_frames, step.stop_reason()))
            .with(views::moment(step.moment()))
            .with(views::events(&events, &step.errors, step.dropped_events))
            .with(causes(call.server, &step.faults).await)
            .reads(step.captured());
        Ok(if pictures.included { output.pictures(step.captured(), pictures) } else { output })
    }
}
