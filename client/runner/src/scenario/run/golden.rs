//! Golden screenshots.

use std::path::Path;

use framestep_client::{read_limited, write_atomically};
use framestep_media::{Picture, Rect, diff};
use framestep_types::Screen;

use super::player::{Halt, Player};
use crate::scenario::{
    Place, count,
    model::{Screenshot, golden_path},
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

/// When updating, a golden that passes is left as it is.
pub fn check(player: &mut Player, place: &Place, shot: &Screenshot) -> Result<(), Halt> {
    let path = golden_path(&player.case.scenario.path, &shot.name, player.case.model);
    let png = player.played.now.png.clone();
    let actual = Picture::from_png(&png)
        .map_err(|error| place.problem(format!("the daemon sent no usable picture: {error}")))?;
    match read_golden(&path).map(|golden| diff(&golden, &actual, &shot.masks)) {
        Ok(difference) if difference.pixels <= shot.tolerance => Ok(()),
        _ if player.update => {
            write_atomically(&path, &png).map_err(|error| place.problem(error))?;
            player.played.updated.push(with_slashes(&path));
            Ok(())
        }
        Err(cause) => Err(place.problem(cause).into()),
        Ok(difference) => {
            let Rect { x, y, width, height } = difference.bounds.unwrap_or_default();
            let mut problem = place
                .problem(format!("the screen differs from the golden {:?}", shot.name))
                .fact("expected", with_slashes(&path))
                .fact(
                    "actual",
                    format!(
                        "{} changed, within [{x}, {y}, {width}, {height}]",
                        count(difference.pixels, "pixel")
                    ),
                )
                .fact("note", "if the change is meant, run `framestep test --update`");
            problem.diff = Some(difference.picture.to_png());
            player.played.actual = Some(png);
            Err(problem.into())
        }
    }
}
