//! Where the pictures of a step or a review go.

use std::{
    env,
    io::{self, IsTerminal},
    path::PathBuf,
};

use framestep_client::write_atomically;
use framestep_media::{Picture, Tile, contact_sheet, terminal};
use framestep_types::Screen;
use serde_json::Value;

use crate::prelude::*;

#[derive(clap::Args)]
pub struct PictureArgs {
    /// Write each picture into this folder, as frame-000123.png
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write all pictures as one labelled contact sheet
    #[arg(long, value_name = "FILE.png")]
    sheet: Option<PathBuf>,
    /// Enlarge the pictures of --out
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=4))]
    scale: u32,
}

/// What was written, and the trouble met, which never hides what ran.
pub struct Saved {
    pub json: Value,
    pub text: String,
    pub trouble: Option<String>,
}

impl PictureArgs {
    pub fn wanted(&self) -> bool {
        self.out.is_some() || self.sheet.is_some()
    }

    pub fn image_options(&self) -> v1::ImageOptions {
        let format = if self.wanted() { v1::ImageFormat::Png } else { v1::ImageFormat::None };
        v1::ImageOptions { format: format.into(), ..Default::default() }
    }

    /// Finds a place that cannot be written before anything runs.
    pub fn check(&self) -> Result<()> {
        let first_picture = self.out.as_ref().map(|folder| folder.join("frame.png"));
        first_picture.iter().chain(&self.sheet).try_for_each(|path| check_writable(path))
    }

    pub fn save(&self, captured: &v1::Captured) -> Saved {
        let mut json = json!({"samples": json::each(&captured.samples, json::sample)});
        match self.write(captured, &mut json) {
            Ok(text) => Saved { json, text, trouble: None },
            Err(Failure { message, .. }) => {
                json["image_error"] = json!(message);
                let trouble = Some(format!("pictures are missing: {message}"));
                Saved { json, text: String::new(), trouble }
            }
        }
    }

    fn write(&self, captured: &v1::Captured, json: &mut Value) -> Result<String> {
        let samples = &captured.samples;
        if !self.wanted() {
            return Ok(String::new());
        }
        if samples.is_empty() || samples.iter().any(|sample| sample.image.is_empty()) {
            let cause = Some(&*captured.image_error).filter(|cause| !cause.is_empty());
            return Err(Failure::usage(
                cause.unwrap_or("the reply holds none; `framestep observe` gives the current one"),
            ));
        }
        let pictures =
            samples.iter().map(|sample| decode(&sample.image)).collect::<Result<Vec<_>>>()?;
        let mut written = Vec::new();
        if let Some(folder) = &self.out {
            for (index, (sample, picture)) in samples.iter().zip(&pictures).enumerate() {
                let path = folder.join(format!("frame-{:06}.png", sample.frame));
                let png = if self.scale == 1 {
                    sample.image.to_vec()
                } else {
                    picture.scaled(self.scale).to_png()
                };
                write_atomically(&path, &png)?;
                json["samples"][index]["file"] = json!(path.to_string_lossy());
            }
            let pictures = count(samples.len() as u64, "picture");
            written.push(format!("wrote {pictures} to {}", folder.display()));
        }
        if let Some(path) = &self.sheet {
            let captioned: Vec<_> = samples.iter().map(|sample| (sample, None)).collect();
            write_atomically(path, &sheet(&captioned)?.to_png())?;
            json["sheet"] = json!(path.to_string_lossy());
            written.push(format!("wrote {}", path.display()));
        }
        Ok(lines(written))
    }
}

pub fn decode(png: &[u8]) -> Result<Picture> {
    Picture::from_png(png).map_err(|error| {
        Failure::unavailable(format!("the daemon's picture cannot be read: {error}"))
    })
}

/// A contact sheet of unscaled PNG samples, each with an optional caption.
pub fn sheet(samples: &[(&v1::Sample, Option<String>)]) -> Result<Picture> {
    let screens = samples
        .iter()
        .map(|(sample, _)| Ok(screen_of(&decode(&sample.image)?)))
        .collect::<Result<Vec<_>>>()?;
    let tiles = samples.iter().zip(&screens).map(|((sample, caption), screen)| Tile {
        screen,
        frame: sample.frame,
        buttons: buttons(&sample.buttons),
        caption: caption.clone(),
    });
    Ok(contact_sheet(&tiles.collect::<Vec<_>>()))
}

/// A screen that shows the same colours: each is a DMG shade or a widened CGB colour.
fn screen_of(picture: &Picture) -> Screen {
    let mut screen = Screen::filled(Screen::shade(0));
    for (pixel, &rgb) in screen.pixels.iter_mut().zip(picture.pixels()) {
        let [red, green, blue] = rgb.map(|channel| u16::from(channel >> 3));
        let shade = (0..4).map(Screen::shade).find(|&shade| Screen::pixel_rgb(shade) == rgb);
        *pixel = shade.unwrap_or(Screen::colour(red | green << 5 | blue << 10));
    }
    screen
}

/// Whether standard output is a terminal, or colours are asked for by the usual variable.
pub fn can_be_shown() -> bool {
    io::stdout().is_terminal()
        || env::var_os("CLICOLOR_FORCE").is_some_and(|value| !value.is_empty() && value != "0")
}

/// The picture in coloured blocks, no wider than the terminal.
pub fn for_terminal(picture: &Picture) -> String {
    let columns = terminal_size::terminal_size().map(|(width, _)| width.0.into());
    terminal(picture, columns.unwrap_or(picture.width()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_turns_back_into_a_screen_of_the_same_colours() {
        let mut screen = Screen::filled(Screen::shade(1));
        for (index, pixel) in screen.pixels.iter_mut().enumerate().skip(1) {
            *pixel = if index % 7 == 0 {
                Screen::shade(index as u8)
            } else {
                Screen::colour(index as u16)
            };
        }
        assert_eq!(screen_of(&Picture::from_screen(&screen)).to_rgb(), screen.to_rgb());
    }
}
