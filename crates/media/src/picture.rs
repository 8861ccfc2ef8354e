use std::fmt;

use framestep_types::Screen;

use crate::{clamp_scale, enlarge};

/// Red, green and blue.
pub type Rgb = [u8; 3];

/// A rectangle of pixels; `x` and `y` are its top left corner.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

impl Rect {
    pub fn contains(self, x: u32, y: u32) -> bool {
        x >= self.x && x - self.x < self.width && y >= self.y && y - self.y < self.height
    }

    /// The smallest rectangle that holds all the points.
    pub(crate) fn around(points: impl Iterator<Item = (u32, u32)>) -> Option<Self> {
        let (left, top, right, bottom) = points
            .map(|(x, y)| (x, y, x, y))
            .reduce(|a, b| (a.0.min(b.0), a.1.min(b.1), a.2.max(b.2), a.3.max(b.3)))?;
        Some(Self { x: left, y: top, width: right - left + 1, height: bottom - top + 1 })
    }
}

/// An RGB picture of at least one pixel.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    width: u32,
    height: u32,
    pixels: Vec<Rgb>,
}

impl Picture {
    pub fn filled(width: u32, height: u32, colour: Rgb) -> Self {
        let (width, height) = (width.max(1), height.max(1));
        Self { width, height, pixels: vec![colour; width as usize * height as usize] }
    }

    pub fn from_screen(screen: &Screen) -> Self {
        let pixels = screen.pixels.iter().map(|&pixel| Screen::pixel_rgb(pixel)).collect();
        Self { width: Screen::WIDTH as u32, height: Screen::HEIGHT as u32, pixels }
    }

    /// From three bytes a pixel, row by row. `None` unless they fill the size exactly.
    pub fn from_rgb(width: u32, height: u32, rgb: &[u8]) -> Option<Self> {
        let (pixels, rest) = rgb.as_chunks();
        let whole = rest.is_empty() && pixels.len() as u64 == u64::from(width) * u64::from(height);
        (whole && !pixels.is_empty()).then(|| Self { width, height, pixels: pixels.to_vec() })
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// Row by row.
    pub fn pixels(&self) -> &[Rgb] {
        &self.pixels
    }

    pub fn get(&self, x: u32, y: u32) -> Option<Rgb> {
        self.offset(x, y).map(|offset| self.pixels[offset])
    }

    /// Does nothing outside the picture.
    pub fn set(&mut self, x: u32, y: u32, colour: Rgb) {
        if let Some(offset) = self.offset(x, y) {
            self.pixels[offset] = colour;
        }
    }

    /// Enlarged without smoothing.
    pub fn scaled(&self, scale: u32) -> Self {
        let scale = clamp_scale(scale);
        let pixels = enlarge(self.pixels.clone(), self.width as usize, scale);
        Self { width: self.width * scale as u32, height: self.height * scale as u32, pixels }
    }

    /// Copies in a picture that fits at that corner.
    pub(crate) fn paste(&mut self, other: &Self, x: u32, y: u32) {
        let rows = self.pixels.chunks_mut(self.width as usize).skip(y as usize);
        for (row, source) in rows.zip(other.pixels.chunks(other.width as usize)) {
            row[x as usize..][..source.len()].copy_from_slice(source);
        }
    }

    fn offset(&self, x: u32, y: u32) -> Option<usize> {
        (x < self.width && y < self.height).then(|| y as usize * self.width as usize + x as usize)
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({}x{})", self.width, self.height)
    }
}
