//! A first scenario: it finds out how long the game takes to show something.

use std::path::{Path, PathBuf};

use framestep_client::{HasCaptured, HasMoment, Session, Step, v1};
use framestep_media::Picture;
use framestep_toolkit::{game::PowerOn, json::embedded, step::last_picture};
use framestep_types::{Buttons, Input, Model};
use framestep_web::Move;

use super::{
    Build, Error, TemporaryOwner,
    draft::{Attachment, Draft, quoted, save},
    read::Games,
    run::Origin,
};

const LOOK_EVERY: u32 = 60;
const MOST_FRAMES: u32 = 1_800;

pub struct Initialised {
    pub scenario: PathBuf,
    pub golden: PathBuf,
    /// The names of the symbol files that were found.
    pub symbols: Vec<String>,
    pub warnings: Vec<String>,
}

/// Writes a scenario and its golden into `folder`.
pub async fn init(
    owner: &TemporaryOwner,
    build: &Build,
    model: Option<Model>,
    folder: &Path,
) -> Result<Initialised, Error> {
    let mut games = Games::default();
    let game = games.load(build).map_err(|error| Error::Input(error.message))?;
    let model = model.unwrap_or(game.cartridge.info().default_model());
    let origin = Origin::PowerOn(PowerOn { model: Some(model), ..PowerOn::default() });
    let session = owner.session(&game, &origin, v1::SessionOptions::default()).await?;
    let idle = |frames| Input { buttons: Buttons::default(), frames };

    let mut moves = Vec::new();
    if game.symbols.is_gb_studio() {
        let reply =
            session.step(Step::new(idle(MOST_FRAMES)).until("scene != ''").read("scene")).await?;
        let took = idle(reply.advanced_frames as u32);
        let scene = reply.captured().variables.first().map(|scene| embedded(&scene.value_json));
        moves.push(match scene.as_ref().and_then(|scene| scene.as_str()) {
            Some(scene) => {
                let title = game.symbols.scene_title(scene);
                let title = title.filter(|title| !title.contains(['"', '\'', '\\']));
                let condition = format!("scene == {}", quoted(title.unwrap_or(scene)));
                Move::Wait { condition, took }
            }
            None => Move::Play { inputs: vec![took] },
        });
    }
    let (frames, png, is_blank) = first_picture(&session).await?;
    moves.extend([
        Move::Play { inputs: vec![idle(frames)] },
        Move::Screenshot { name: "first-screen".into(), png },
    ]);

    let symbols = build.symbols.iter().cloned().map(Attachment::Existing).collect();
    let draft = Draft {
        files: vec![("rom", Attachment::Existing(build.rom.clone()))],
        symbols,
        ..Draft::default()
    };
    let name = format!("{} boots", build.rom.file_stem().unwrap_or_default().to_string_lossy());
    let scenario = save(draft, folder, &name, model, &moves).map_err(Error::Input)?;
    games
        .warnings
        .extend(is_blank.then(|| format!("the screen was still blank after {frames} frames")));
    Ok(Initialised {
        golden: super::model::golden_path(&scenario, "first-screen", model),
        scenario,
        symbols: game.files.iter().map(|file| file.name().into()).collect(),
        warnings: games.warnings,
    })
}

/// Plays until something is shown in the same colours as a second before, and so is not fading.
async fn first_picture(session: &Session) -> Result<(u32, Vec<u8>, bool), Error> {
    let (mut frames, mut before) = (0, Vec::new());
    loop {
        let reply = session
            .step(Step::new(Input { buttons: Buttons::default(), frames: LOOK_EVERY }).samples(1))
            .await?;
        if reply.moment().lock.is_some() {
            return Err(Error::Input(format!(
                "the CPU locks at frame {}; `framestep open` shows where",
                reply.moment().frame
            )));
        }
        frames += LOOK_EVERY;
        let png = last_picture(reply.captured()).map(|png| png.to_vec()).unwrap_or_default();
        let mut colours = Picture::from_png(&png)
            .map_err(|error| Error::Input(error.to_string()))?
            .pixels()
            .to_vec();
        colours.sort_unstable();
        colours.dedup();
        if colours.len() > 1 && colours == before || frames >= MOST_FRAMES {
            return Ok((frames, png, colours.len() == 1));
        }
        before = colours;
    }
}
