use std::io::{self, Write};

use framestep_types::{DOTS_PER_FRAME, DOTS_PER_SECOND, Screen};
use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};

use crate::{Rect, clamp_scale, enlarge, indexed::Indexed};

/// Browsers show a shorter delay as a tenth of a second.
const MIN_DELAY: u64 = 2;
/// NeuQuant looks at one pixel in this many.
const QUANTIZER_SAMPLING: i32 = 10;

/// Writes a looping GIF in game time, holding only two screens in memory.
///
/// Delays come from a running total, so a clip does not drift. A screen that would last under two
/// centiseconds gives its time to the next. Colours are exact unless one picture changes more than 256.
pub struct GifWriter<W: Write> {
    encoder: Encoder<W>,
    scale: usize,
    shown: Option<Screen>,
    waiting: Option<Screen>,
    game_frames: u64,
    centiseconds: u64,
}

impl<W: Write> GifWriter<W> {
    pub fn new(output: W, scale: u32) -> io::Result<Self> {
        let scale = clamp_scale(scale);
        let (width, height) = ((Screen::WIDTH * scale) as u16, (Screen::HEIGHT * scale) as u16);
        let mut encoder = Encoder::new(output, width, height, &[]).map_err(to_io)?;
        encoder.set_repeat(Repeat::Infinite).map_err(to_io)?;
        Ok(Self { encoder, scale, shown: None, waiting: None, game_frames: 0, centiseconds: 0 })
    }

    /// Shows `screen` for the next `game_frames` frames.
    pub fn add(&mut self, screen: &Screen, game_frames: u32) -> io::Result<()> {
        if self.waiting.as_ref() != Some(screen) {
            if self.owed() >= MIN_DELAY {
                self.write_waiting()?;
            }
            self.waiting = Some(screen.clone());
        }
        self.game_frames += u64::from(game_frames);
        Ok(())
    }

    /// Ends the file, always with the last screen. It is an error to have added none.
    pub fn finish(mut self) -> io::Result<W> {
        if self.waiting.is_none() {
            let message = "a GIF needs at least one picture";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        self.write_waiting()?;
        let mut output = self.encoder.into_inner().map_err(to_io)?;
        output.flush()?;
        Ok(output)
    }

    /// Centiseconds of game time that no written picture covers yet.
    fn owed(&self) -> u64 {
        let total =
            (self.game_frames * DOTS_PER_FRAME * 100 + DOTS_PER_SECOND / 2) / DOTS_PER_SECOND;
        total - self.centiseconds
    }

    fn write_waiting(&mut self) -> io::Result<()> {
        let Some(screen) = self.waiting.take() else { return Ok(()) };
        let owed = self.owed();
        self.centiseconds += owed;
        let mut frame = self.changed_part(&screen);
        self.shown = Some(screen);

        // A delay has 16 bits, so a very long one is split evenly.
        let mut left = owed.max(MIN_DELAY);
        for parts in (1..=left.div_ceil(u16::MAX.into())).rev() {
            frame.delay = (left / parts) as u16;
            left -= u64::from(frame.delay);
            self.encoder.write_frame(&frame).map_err(to_io)?;
        }
        Ok(())
    }

    /// The rectangle in which `screen` differs from what is shown.
    fn changed_part(&self, screen: &Screen) -> Frame<'static> {
        let differs =
            |&at: &usize| self.shown.as_ref().is_none_or(|s| s.pixels[at] != screen.pixels[at]);
        let point = |at| ((at % Screen::WIDTH) as u32, (at / Screen::WIDTH) as u32);
        let area = Rect::around((0..Screen::PIXELS).filter(differs).map(point));
        let area = area.unwrap_or(Rect { x: 0, y: 0, width: 1, height: 1 });
        let [x, y, width, height] = [area.x, area.y, area.width, area.height].map(|n| n as usize);
        let rows = screen.pixels.chunks(Screen::WIDTH).skip(y).take(height);
        let pixels: Vec<_> = rows.flat_map(|row| &row[x..x + width]).copied().collect();

        let (palette, indices) = match Indexed::new(&pixels, Screen::pixel_rgb) {
            Some(exact) => (Some(exact.palette.into_flattened()), exact.indices),
            None => {
                let rgb: Vec<_> = pixels.into_iter().flat_map(Screen::pixel_rgb).collect();
                let near =
                    Frame::from_rgb_speed(width as u16, height as u16, &rgb, QUANTIZER_SAMPLING);
                (near.palette, near.buffer.into_owned())
            }
        };
        let buffer = enlarge(indices, width, self.scale).into();
        let [left, top, width, height] = [x, y, width, height].map(|n| (n * self.scale) as u16);
        let dispose = DisposalMethod::Keep;
        Frame { left, top, width, height, palette, buffer, dispose, ..Frame::default() }
    }
}

fn to_io(error: EncodingError) -> io::Error {
    match error {
        EncodingError::Io(error) => error,
        other => io::Error::other(other),
    }
}
