//! The second console of a linked scenario.

use std::sync::Arc;

use toml::Spanned;

use super::{Build, Games, format::File, source::Source};
use crate::scenario::{
    model::{Game, Link},
    problem::Checked,
};

/// `first` is the first console's game.
pub fn read(
    games: &mut Games,
    source: &Source,
    file: &File,
    first: &Arc<Game>,
) -> Checked<Option<Link>> {
    let Some(rom) = &file.link else {
        let stray = file
            .link_save
            .as_ref()
            .map(|save| source.problem(save, "this needs a second console; add `link`"));
        return stray.map_or(Ok(None), Err);
    };
    let path = |written: &Spanned<String>| source.resolve(written.get_ref());
    let game = match file.rom.as_ref().map(path) == Some(path(rom)) {
        true => first.clone(),
        false => {
            let build = Build { rom: path(rom), symbols: Vec::new() };
            games.load(&build).map_err(|error| source.problem(rom, error.message))?
        }
    };
    let read_save = |save| game.read_save(&path(save)).map_err(|error| source.problem(save, error));
    let save = file.link_save.as_ref().map(read_save).transpose()?;
    Ok(Some(Link { shown: game.default_variables(), game, save }))
}
