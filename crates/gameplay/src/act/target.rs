//! What a walk is to reach, from the words that name it.

use framestep_symbols::studio::{Actor, Area};

use super::fork::Fork;

/// An actor is within reach across a gap of fewer pixels than this.
const REACH: i32 = 8;

pub(super) enum Target<'a> {
    Tile(i32, i32),
    Actor(u8),
    Trigger(Area),
    /// With the triggers that lead there.
    Scene(&'a str, Vec<Area>),
}

impl<'a> Target<'a> {
    /// The error is a sentence that says what there is.
    pub fn find(fork: &Fork<'a>, text: &str) -> Result<Self, String> {
        let (memory, stage) = (fork.memory(), fork.engine.stage);
        let wanted = plain(text);
        if let Some((x, y)) = text.split_once(',')
            && let (Ok(x), Ok(y)) = (x.trim().parse(), y.trim().parse())
        {
            let (width, height) = stage.size(&memory);
            let is_inside = (0..width).contains(&x) && (0..height).contains(&y);
            return is_inside.then_some(Self::Tile(x, y)).ok_or_else(|| {
                format!("{x},{y} is outside of this scene, which has {width}x{height} tiles.")
            });
        }
        let mut known = Vec::new();
        for actor in stage.actors(&memory).iter().filter(|actor| !actor.is_pinned) {
            known.push((format!("actor {}", actor.id), actor.name, Self::Actor(actor.id)));
        }
        let triggers = stage.triggers(&memory);
        for trigger in &triggers {
            known.push((
                format!("trigger {}", trigger.id),
                trigger.name,
                Self::Trigger(trigger.area),
            ));
        }
        for trigger in &triggers {
            for scene in stage.leads_to(&memory, trigger.script) {
                match known.iter_mut().find(|(name, ..)| name == scene) {
                    Some((.., Self::Scene(_, areas))) => areas.push(trigger.area),
                    _ => {
                        let title = fork.engine.symbols.scene_title(scene);
                        known.push((scene.into(), title, Self::Scene(scene, vec![trigger.area])));
                    }
                }
            }
        }

        // `actor_3` is a symbol, and `actor 3` a place in the list, so spelling is tried first.
        let tests: [&dyn Fn(&str) -> bool; 3] = [
            &|name| name.eq_ignore_ascii_case(text.trim()),
            &|name| plain(name) == wanted,
            &|name| plain(name).contains(&wanted),
        ];
        for test in tests {
            let mut fits = known.iter().enumerate();
            let mut next_fit =
                || fits.find(|(_, (first, other, _))| test(first) || other.is_some_and(test));
            match (next_fit(), next_fit()) {
                (Some((index, _)), None) => return Ok(known.swap_remove(index).2),
                (Some((_, (one, ..))), Some((_, (other, ..)))) => {
                    return Err(format!("{text:?} could be {one} or {other}."));
                }
                _ => {}
            }
        }
        let names = known.iter().map(|(first, other, _)| match other {
            Some(other) => format!("{first} ({other})"),
            None => first.clone(),
        });
        let names = Vec::from_iter(names.chain(["tiles such as 12,7".into()])).join(", ");
        Err(format!("This scene has no {text:?}. It has {names}."))
    }

    pub fn actor(&self, fork: &Fork<'a>) -> Option<Actor<'a>> {
        let &Self::Actor(id) = self else { return None };
        fork.engine.stage.actors(&fork.memory()).into_iter().find(|actor| actor.id == id)
    }

    /// Where it is now. An actor may have moved, or gone.
    pub fn areas(&self, fork: &Fork<'a>) -> Vec<Area> {
        match self {
            &Self::Tile(x, y) => vec![Area::of_tile(x, y)],
            Self::Actor(_) => Vec::from_iter(self.actor(fork).map(|actor| actor.area)),
            &Self::Trigger(area) => vec![area],
            Self::Scene(_, areas) => areas.clone(),
        }
    }

    /// Whether a player who covers `player` is at one of its `areas`.
    pub fn is_reached(&self, areas: &[Area], player: Area) -> bool {
        areas.iter().any(|&area| match self {
            Self::Actor(_) => matches!(player.gaps(area), (..0, ..REACH) | (..REACH, ..0)),
            _ => player.overlaps(area),
        })
    }
}

/// Its words in lower case, each with a space on both sides.
fn plain(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", Vec::from_iter(words).join(" ").to_lowercase())
}
