//! Reads the golden pictures and baselines that a scenario is held to.

use std::path::Path;

use framestep_client::read_limited;
use framestep_media::Picture;
use framestep_recording::Archive;
use framestep_types::{Model, Screen};

use crate::scenario::{
    Problem,
    model::{Action, Scenario, golden_path},
    with_slashes,
};

const MAX_GOLDEN_BYTES: u64 = 8 << 20;

pub fn read_golden(path: &Path) -> Result<Picture, String> {
    let bytes = read_limited(path, "a golden picture", MAX_GOLDEN_BYTES)
        .map_err(|error| error.to_string())?;
    let picture =
        Picture::from_png(&bytes).map_err(|error| format!("{}: {error}", path.display()))?;
    match (picture.width() as usize, picture.height() as usize) {
        (Screen::WIDTH, Screen::HEIGHT) => Ok(picture),
        (width, height) => Err(format!(
            "{} is {width}x{height}, and the screen is 160x144; `framestep test --update` rewrites it",
            path.display()
        )),
    }
}

/// Those that are missing or cannot be read.
pub fn check_goldens(scenario: &Scenario, model: Model) -> Vec<Problem> {
    let missing = |what, path: &Path| {
        format!("there is no {what} {}; `framestep test --update` writes it", with_slashes(path))
    };
    let mut mistakes = Vec::new();
    for step in &scenario.steps {
        let Action::Screenshot(shot) = &step.action else { continue };
        let path = golden_path(&scenario.path, &shot.name, model);
        if let Err(cause) = read_golden(&path) {
            let cause = if path.exists() { cause } else { missing("golden", &path) };
            mistakes.push(*step.place.problem(cause));
        }
    }
    if let Some((place, path)) = scenario.budget.baseline_for(model)
        && let Err(error) = Archive::open(&path)
    {
        let unreadable = format!("{}: {error}", path.display());
        let cause = if path.exists() { unreadable } else { missing("baseline", &path) };
        mistakes.push(*place.problem(cause));
    }
    mistakes
}
