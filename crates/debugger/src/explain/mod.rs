//! From a crash, a hang or a misuse to the instruction that set it off.
//!
//! One replay follows every instruction. `docs/debugging.md` gives the rules for each kind of fault.

mod crash;
mod dataflow;
mod examiner;
mod fetch;
mod finding;
mod inquiry;
mod leaps;
mod misuse;
mod shadow;
mod stack;
mod stall;
mod suspects;
mod wording;
mod wreck;

use std::ops::{ControlFlow, RangeInclusive};

use finding::{Finding, What};
use framestep_api::v1;
use framestep_gameboy::Machine;
use framestep_monitor::Level;
use framestep_session::pause;
use inquiry::Inquiry;

use crate::{
    Debugger, Result, calls::Call, debugger::BACKTRACE_FRAMES, names::Names, stretch::Watcher,
};

/// How long before the frames that were asked for a cause is looked for: a minute.
const CAUSE_FRAMES: u64 = 3_600;
/// A run that is too long to look at whole is looked at up to this far past its first error.
const FRAMES_PAST_ERROR: u64 = 600;

impl Debugger {
    pub async fn explain(&self, request: &v1::ExplainRequest) -> Result<v1::ExplainResponse> {
        let asked = self.frames_to_explain(request.frames.unwrap_or_default()).await?;
        let mut inquiry = Inquiry::new(self.names(), self.look_back(*asked.start(), CAUSE_FRAMES)?);
        let played = self.look_back(*asked.start(), BACKTRACE_FRAMES)?..=*asked.end();
        let (machine, played) = self.play(played, &mut inquiry).await?;
        inquiry.look_ahead(&machine).await;

        let mut findings = inquiry.finish();
        findings.all.retain(|finding| asked.contains(&finding.frame));
        let mut faults = in_words(&mut findings.all, self.names());
        if !request.omit_pictures {
            self.add_pictures(&mut faults).await?;
        }
        let searched = Some(self.searched(asked, played.from_power_on)?);
        Ok(v1::ExplainResponse { faults, searched, omitted_faults: findings.omitted() })
    }

    /// The errors that showed in the frames of a step, and those that led up to its crash. They have no pictures.
    pub async fn faults_in(&self, frames: RangeInclusive<u64>) -> Result<Vec<v1::Fault>> {
        let to = self.frame(Some(*frames.end()))?;
        // A step that crashed early may have gone on for long, so the replay ends with the game.
        let from = self.look_back(*frames.start(), CAUSE_FRAMES)?.min(to);
        let mut inquiry = Inquiry::new(self.names(), from).ending_with_game(*frames.start());
        let (machine, _) = self.play(from..=to, &mut inquiry).await?;
        inquiry.examine_end(&machine);

        let mut findings = inquiry.finish().all;
        findings.retain(|finding| finding.level == Level::Error);
        findings.sort_by_key(|finding| finding.frame);
        // The session may have counted to a hang from a later frame, so the last crash is the step's
        // whenever it showed. What led up to it may be older still.
        let crashes = findings.iter().filter(|finding| finding.is_fatal());
        let life_began = crashes.map(|crash| crash.frame).rev().nth(1).unwrap_or(0);
        findings.retain(|finding| {
            let is_misuse = matches!(finding.what, What::Runtime(kind) if !kind.is_fatal());
            frames.contains(&finding.frame) || finding.frame > life_began && !is_misuse
        });
        Ok(in_words(&mut findings, self.names()))
    }

    async fn frames_to_explain(&self, mut range: v1::FrameRange) -> Result<RangeInclusive<u64>> {
        let (first, last) = self.source.frames()?.into_inner();
        if range == v1::FrameRange::default() && last - first > self.max_frames {
            let error = self.source.first_error().await?;
            range.to_frame = error.map(|frame| last.min(frame + FRAMES_PAST_ERROR));
        }
        self.frames(range)
    }

    async fn add_pictures(&self, faults: &mut [v1::Fault]) -> Result<()> {
        for near in faults.chunk_by_mut(|one, next| next.frame < one.frame + CAUSE_FRAMES) {
            let frames = self.look_back(near[0].frame, 1)?..=near[near.len() - 1].frame;
            self.play(frames, &mut Photographer { faults: near }).await?;
        }
        Ok(())
    }
}

/// What goes wrong in a routine that runs alone on `machine`, up to its return from `call`.
pub(crate) async fn faults_of_routine(
    names: Names<'_>,
    mut machine: Machine,
    call: Call,
    frames: RangeInclusive<u64>,
) -> Vec<v1::Fault> {
    let mut inquiry = Inquiry::of_routine(names, &machine, call);
    for frame in frames {
        if inquiry.run_frame(&mut machine, frame).is_break() {
            break;
        }
        pause().await;
    }
    inquiry.examine_end(&machine);
    in_words(&mut inquiry.finish().all, names)
}

fn in_words(findings: &mut [Finding], names: Names) -> Vec<v1::Fault> {
    findings.sort_by_key(|finding| finding.frame);
    findings.iter().map(|finding| wording::fault(finding, names)).collect()
}

struct Photographer<'a> {
    faults: &'a mut [v1::Fault],
}

impl Watcher for Photographer<'_> {
    fn run_frame(&mut self, machine: &mut Machine, frame: u64) -> ControlFlow<()> {
        machine.run_plain_frame(self.faults.iter().any(|fault| fault.frame == frame));
        for fault in self.faults.iter_mut().filter(|fault| fault.frame == frame) {
            fault.picture = framestep_media::png(machine.screen(), 1).into();
        }
        ControlFlow::Continue(())
    }
}
