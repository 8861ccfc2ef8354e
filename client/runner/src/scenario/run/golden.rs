//! Compares the screen with a golden picture.

use framestep_client::write_atomically;
use framestep_media::{Picture, Rect, diff};
use framestep_toolkit::text::count;

use super::record::CaseRecord;
use crate::scenario::{
    Place,
    model::{Screenshot, golden_path},
    problem::Checked,
    read::read_golden,
    suite::Case,
    with_slashes,
};

/// When updating, a golden that passes is left as it is.
pub fn check(
    case: &Case,
    played: &mut CaseRecord,
    place: &Place,
    shot: &Screenshot,
    update: bool,
) -> Checked<()> {
    let path = golden_path(&case.scenario.path, &shot.name, case.model);
    let png = played.now.png.clone();
    let actual = Picture::from_png(&png)
        .map_err(|error| place.problem(format!("the daemon sent no usable picture: {error}")))?;
    match read_golden(&path).map(|golden| diff(&golden, &actual, &shot.masks)) {
        Ok(difference) if difference.pixels <= shot.tolerance => Ok(()),
        _ if update => {
            write_atomically(&path, &png).map_err(|error| place.problem(error))?;
            played.updated.push(with_slashes(&path));
            Ok(())
        }
        Err(cause) => Err(place.problem(cause)),
        Ok(difference) => {
            let Rect { x, y, width, height } = difference.bounds.unwrap_or_default();
            let changed = count(difference.pixels, "pixel");
            let mut problem = place
                .problem(format!("the screen differs from the golden {:?}", shot.name))
                .fact("expected", with_slashes(&path))
                .fact("actual", format!("{changed} changed, within [{x}, {y}, {width}, {height}]"))
                .fact("note", "if the change is meant, run `framestep test --update`");
            problem.diff = Some(difference.picture.to_png());
            played.actual = Some(png);
            Err(problem)
        }
    }
}
