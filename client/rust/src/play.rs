//! Playing a route that was taken elsewhere, perhaps on another build of the game.

use framestep_api::v1::{self, StopReason};
use framestep_types::{Digest, Input};

use crate::{HasMoment, Result, Route, RouteItem, Session};

/// How a route went.
#[derive(Debug, Clone, Default)]
pub struct Played {
    /// Where the session stands now.
    pub moment: v1::Moment,
    /// The session's frame when play began.
    pub start_frame: u64,
    /// The route's opening frames with nothing held, which the session had behind it already.
    pub skipped_frames: u64,
    /// The steps that were played to their end.
    pub steps: usize,
    pub frames: u64,
    /// The marks that a recording took.
    pub marks: usize,
    /// The steps whose picture was compared, and those among them that differed.
    pub compared: usize,
    pub differing: usize,
    pub first_difference: Option<Difference>,
    /// Why the route was not played to its end.
    pub stopped: Option<StopReason>,
    /// Why the game crashed or hung on the way.
    pub faults: Vec<v1::Fault>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// Among the route's steps, from 1.
    pub step: usize,
    /// The session's frame.
    pub frame: u64,
    pub expected: String,
    pub actual: String,
}

impl Session {
    /// Plays a route from where the session stands. A picture that differs is noted, and play goes on.
    /// A session that has only run its initial frames joins a recorded route at that frame.
    pub async fn play(&self, route: &Route) -> Result<Played> {
        self.play_with_progress(route, |_| ()).await
    }

    pub async fn play_with_progress(
        &self,
        route: &Route,
        mut progress: impl FnMut(&Played),
    ) -> Result<Played> {
        let mut played =
            Played { moment: self.status().await?.moment().clone(), ..Played::default() };
        played.start_frame = played.moment.frame;
        let mut idle = route.idle_before(played.start_frame);
        played.skipped_frames = idle;
        for (index, item) in route.items.iter().enumerate() {
            if let Some(tilt) = route.tilts.get(&index) {
                played.moment = self.tilt(tilt.gravities()).await?.moment().clone();
            }
            match item {
                RouteItem::Step { inputs, screen_digest } => {
                    let skip = idle.min(Input::total_frames(inputs));
                    idle -= skip;
                    self.play_inputs(inputs, skip, &mut played).await?;
                    if played.stopped.is_some() {
                        break;
                    }
                    // The picture of a step that ended before the session's frame is gone.
                    played.end_step(screen_digest.filter(|_| idle == 0));
                }
                // A mark needs a recording to go into, and a grant may not send one.
                RouteItem::Mark(_)
                    if played.moment.recording_id.is_empty()
                        || self.client().granted_session_id().is_some() => {}
                RouteItem::Mark(label) => {
                    let reply = self.mark(label).await?;
                    played.marks += usize::from(reply.recorded);
                    played.moment = reply.moment().clone();
                }
                RouteItem::Reboot => played.moment = self.reboot().await?.moment().clone(),
                RouteItem::AdvanceClock { seconds } => {
                    played.moment = self.advance_clock(*seconds).await?.moment().clone()
                }
            }
            progress(&played);
        }
        Ok(played)
    }

    async fn play_inputs(&self, inputs: &[Input], skip: u64, played: &mut Played) -> Result<()> {
        let limits = self.client().limits().await?;
        let (mut done, total) = (skip, Input::total_frames(inputs));
        while done < total {
            let reply = self.step(&next_step(inputs, done, total, limits)[..]).await?;
            done += reply.advanced_frames;
            played.frames += reply.advanced_frames;
            played.moment = reply.moment().clone();
            played.faults.extend_from_slice(&reply.faults);
            let only_paused =
                matches!(reply.stop_reason(), StopReason::Completed | StopReason::Deadline);
            if done < total && !(only_paused && reply.advanced_frames > 0) {
                played.stopped = Some(reply.stop_reason());
                break;
            }
        }
        Ok(())
    }
}

impl Played {
    fn end_step(&mut self, expected: Option<Digest>) {
        self.steps += 1;
        let Some(expected) = expected.map(|digest| digest.to_string()) else { return };
        self.compared += 1;
        if expected != self.moment.screen_digest {
            self.differing += 1;
            let (step, frame, actual) =
                (self.steps, self.moment.frame, self.moment.screen_digest.clone());
            self.first_difference.get_or_insert(Difference { step, frame, expected, actual });
        }
    }
}

/// As much of what follows the first `done` frames as one step may hold, up to `most_frames`.
pub fn next_step(inputs: &[Input], done: u64, most_frames: u64, limits: &v1::Limits) -> Vec<Input> {
    let longest = limits.input_frames.clamp(1, u32::MAX.into()) as u32;
    let split = |input: Input| {
        let starts = (0..input.frames).step_by(longest as usize);
        starts.map(move |start| Input { frames: longest.min(input.frames - start), ..input })
    };
    let window = Input::window(inputs, done, most_frames.min(limits.step_frames));
    window.into_iter().flat_map(split).take(limits.step_inputs as usize).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_route_is_cut_to_every_limit_of_a_step() {
        let route = Input::parse_list("a:25 b:1 up:1 none:100").unwrap();
        let limits =
            v1::Limits { input_frames: 10, step_inputs: 4, step_frames: 30, ..Default::default() };
        for (done, expected) in
            [(0, "a:10 a:10 a:5 b:1"), (26, "up:1 none:10 none:10 none:9"), (125, "none:2")]
        {
            assert_eq!(
                next_step(&route, done, u64::MAX, &limits),
                Input::parse_list(expected).unwrap()
            );
        }
    }
}
