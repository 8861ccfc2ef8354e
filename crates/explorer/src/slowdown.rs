//! Frames that a game drops during play.

use framestep_types::Input;

use crate::{
    plan::Brief,
    route::Route,
    sighting::{Sighting, Sign},
    states::Spot,
    walker::{Symptom, Walker},
};

pub(crate) const FEWEST_DROPPED_FRAMES: u32 = 6;

/// Plays a trip again as a playtest, which costs too much to do every time. Gives what only a
/// playtest can see, and the frames played.
pub(crate) async fn time_frames(
    brief: &Brief,
    from: &Spot,
    to: &Route,
    scene: Option<usize>,
) -> (Vec<Sighting>, u64) {
    let inputs = to.inputs_after(&from.route);
    let mut walker = from.walker.clone().in_playtest();
    let played = |walker: &Walker| walker.frames - from.walker.frames;
    let route_to = |walker: &Walker| from.route.then(&Input::window(&inputs, 0, played(walker)));
    let (mut sightings, mut worst) = (Vec::new(), None);
    for buttons in Input::each_frame(&inputs) {
        let symptoms = walker.play(brief, buttons, false, None).await;
        if symptoms.iter().any(Symptom::is_fatal) {
            break;
        }
        if symptoms.contains(&Symptom::StackOutsideRam) {
            sightings
                .push(Sighting::new(Sign::Symptom(Symptom::StackOutsideRam), route_to(&walker)));
            break;
        }
        let dropped = walker.dropped_frames();
        if dropped > worst.as_ref().map_or(FEWEST_DROPPED_FRAMES - 1, |(most, _)| *most) {
            worst = Some((dropped, route_to(&walker)));
        }
    }
    let witness = scene.map(|scene| scene as u32);
    let slow = |(dropped, route)| Sighting { witness, ..Sighting::new(Sign::Slow(dropped), route) };
    sightings.extend(worst.map(slow));
    (sightings, played(&walker))
}
