//! Screens as PNG files.

use std::{fs::File, io::BufReader, path::Path};

use framestep_types::Screen;

use crate::{Failure, about};

/// A 160×144 PNG, one grey byte a pixel.
pub fn read_grey(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut decoder = png::Decoder::new(BufReader::new(about(path, File::open(path))?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = about(path, decoder.read_info())?;
    if reader.info().size() != (Screen::WIDTH as u32, Screen::HEIGHT as u32) {
        return about(path, Err("the picture is not 160×144"));
    }
    let mut bytes = vec![0; 4 * Screen::PIXELS];
    let channels = about(path, reader.next_frame(&mut bytes))?.color_type.samples();
    let grey = |pixel: &[u8]| match *pixel {
        [r, g, b, ..] => {
            ((299 * u32::from(r) + 587 * u32::from(g) + 114 * u32::from(b) + 500) / 1000) as u8
        }
        _ => pixel[0],
    };
    Ok(bytes.chunks(channels).take(Screen::PIXELS).map(grey).collect())
}

pub fn write(path: &Path, screen: &Screen) -> Result<(), Failure> {
    let file = about(path, File::create(path))?;
    let mut encoder = png::Encoder::new(file, Screen::WIDTH as u32, Screen::HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    about(path, encoder.write_header().and_then(|mut png| png.write_image_data(&screen.to_rgb())))
}
