use framestep_client::v1::plan_act_request;
use framestep_toolkit::{description, sources::Sources};
use framestep_types::SessionId;

use super::describe::described;
use crate::prelude::*;

#[derive(clap::Args)]
pub struct Act {
    session: SessionId,
    #[command(subcommand)]
    act: Verb,
    /// The most frames that it may play [default: 3600]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    within: Option<u32>,
    /// Describe the scene at the end
    #[arg(long, global = true)]
    describe: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Walk to a tile such as 12,7, an actor, a trigger, or a scene that a trigger leads to
    Walk { target: String },
    /// Walk to an actor, face it and press A
    Talk { actor: String },
    /// Press through dialogue until the player has control or a menu opens, and give its words
    Read,
    /// Choose a menu's item by its text, a part of that, or its number as #2
    Choose { item: String },
}

impl Act {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let act = match self.act {
            Verb::Walk { target } => plan_act_request::Act::WalkTo(target),
            Verb::Talk { actor } => plan_act_request::Act::TalkTo(actor),
            Verb::Read => plan_act_request::Act::Read(true),
            Verb::Choose { item } => plan_act_request::Act::Choose(item),
        };
        let session = context.session(&self.session).await?;
        let plan = session.plan_act(act, self.within.unwrap_or(0)).await?;
        let acted = session.play_act(plan, v1::StepRequest::default()).await?;
        let describe = self.describe.then(Default::default);
        let seen = session.observe_with(v1::Capture { describe, ..Default::default() }).await?;

        let (plan, step) = (&acted.plan, acted.step.clone().unwrap_or_default());
        let is_cut = plan.succeeded && !acted.succeeded();
        let (description, words) = described(seen.captured());
        let text = lines([
            lines(plan.said.iter().map(|said| format!("said {said:?}"))),
            plan.sentence.clone(),
            when(is_cut, format!("but the step ended early ({})", word(step.stop_reason()))),
            text::runtime_errors(&step.errors),
            text::faults(&step.faults, &Sources::default(), session.id()),
            words,
        ]);
        let more = json::where_set(json!({
            "succeeded": acted.succeeded(),
            "inputs": json::each(&plan.inputs, json::input),
            "advanced_frames": step.advanced_frames,
            "events": json::each(&step.events, json::event),
            "errors": json::each(&step.errors, json::runtime_error),
            "faults": json::each(&step.faults, json::fault),
            "description": description,
        }));
        let json = join(join(json::moment(seen.moment()), description::act(plan)), more);
        Ok(Output::new(json, text).exit(Exit::check(acted.succeeded())))
    }
}
