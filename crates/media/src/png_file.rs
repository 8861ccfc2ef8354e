use std::io::{self, Cursor};

use framestep_types::Screen;
use png::{BitDepth, ColorType, DecodingError, DeflateCompression, Filter, Transformations};

use crate::{Picture, Rgb, clamp_scale, enlarge, indexed::Indexed};

/// The most pixels that [`Picture::from_png`] reads.
pub const MAX_PNG_PIXELS: u64 = 4096 * 4096;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PngError {
    #[error("the file is not a PNG picture")]
    NotPng,
    #[error("the file is a Git LFS pointer, not the picture; run `git lfs pull`")]
    LfsPointer,
    #[error("the PNG file is cut short")]
    Cut,
    #[error("the PNG file is damaged: {0}")]
    Damaged(String),
    #[error("the picture is {width}x{height}, over the limit of {MAX_PNG_PIXELS} pixels")]
    TooLarge { width: u32, height: u32 },
}

impl From<DecodingError> for PngError {
    fn from(error: DecodingError) -> Self {
        match error {
            DecodingError::IoError(e) if e.kind() == io::ErrorKind::UnexpectedEof => Self::Cut,
            other => Self::Damaged(other.to_string()),
        }
    }
}

/// The screen as a PNG file, enlarged `scale` times.
pub fn png(screen: &Screen, scale: u32) -> Vec<u8> {
    encode(&screen.pixels[..], Screen::WIDTH, clamp_scale(scale), Screen::pixel_rgb)
}

impl Picture {
    pub fn to_png(&self) -> Vec<u8> {
        encode(self.pixels(), self.width() as usize, 1, |rgb| rgb)
    }

    /// Reads any colour type, depth and interlacing. Transparent pixels are laid over white. Colour
    /// profiles are ignored, so that a screenshot saved again by an editor keeps its values.
    pub fn from_png(bytes: &[u8]) -> Result<Self, PngError> {
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(PngError::LfsPointer);
        }
        if !bytes.starts_with(b"\x89PNG") {
            return Err(PngError::NotPng);
        }
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::normalize_to_color8());
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let (width, height) = decoder.read_header_info()?.size();
        let too_large = PngError::TooLarge { width, height };
        if u64::from(width) * u64::from(height) > MAX_PNG_PIXELS {
            return Err(too_large);
        }
        let mut reader = decoder.read_info()?;
        let mut samples = vec![0; reader.output_buffer_size().ok_or(too_large)?];
        let frame = reader.next_frame(&mut samples)?;

        let over_white = |value: u8, alpha: u8| {
            255 - ((u32::from(255 - value) * u32::from(alpha) + 127) / 255) as u8
        };
        let to_rgb = |pixel: &[u8]| match *pixel {
            [grey, alpha] => [over_white(grey, alpha); 3],
            [r, g, b] => [r, g, b],
            [r, g, b, alpha] => [r, g, b].map(|value| over_white(value, alpha)),
            _ => [pixel[0]; 3],
        };
        let pixels = samples[..frame.buffer_size()].chunks(frame.color_type.samples());
        let rgb: Vec<u8> = pixels.flat_map(to_rgb).collect();
        Self::from_rgb(frame.width, frame.height, &rgb)
            .ok_or_else(|| PngError::Damaged("it has no pixels".into()))
    }
}

fn encode<const N: usize>(
    pixels: &[[u8; N]],
    width: usize,
    scale: usize,
    rgb: impl Fn([u8; N]) -> Rgb + Copy,
) -> Vec<u8> {
    let (mut file, height) = (Vec::new(), pixels.len() / width);
    let mut encoder = png::Encoder::new(&mut file, (width * scale) as u32, (height * scale) as u32);
    // Tiles repeat exactly, which deflate finds best in unfiltered rows.
    encoder.set_deflate_compression(DeflateCompression::Level(3));
    encoder.set_filter(Filter::NoFilter);
    let data = match Indexed::new(pixels, rgb) {
        Some(Indexed { palette, indices }) => {
            let indices = enlarge(indices, width, scale);
            let (depth, rows) = match palette.len() {
                ..=4 => (BitDepth::Two, pack::<4>(&indices, width * scale)),
                5..=16 => (BitDepth::Four, pack::<2>(&indices, width * scale)),
                _ => (BitDepth::Eight, indices),
            };
            encoder.set_color(ColorType::Indexed);
            encoder.set_depth(depth);
            encoder.set_palette(palette.into_flattened());
            rows
        }
        None => {
            encoder.set_color(ColorType::Rgb);
            enlarge(pixels.iter().map(|&pixel| rgb(pixel)).collect(), width, scale).into_flattened()
        }
    };
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&data)?;
        writer.finish()
    });
    written.expect("a picture of at least one pixel encodes into memory");
    file
}

/// Packs `PER_BYTE` indices into each byte, the first in the high bits. Each row starts a new byte.
fn pack<const PER_BYTE: usize>(indices: &[u8], width: usize) -> Vec<u8> {
    let bits = 8 / PER_BYTE;
    let byte = |group: &[u8]| group.iter().fold(0, |byte, &index| byte << bits | index);
    let mut packed = Vec::with_capacity(indices.len() / PER_BYTE);
    for row in indices.chunks(width) {
        let (groups, rest) = row.as_chunks::<PER_BYTE>();
        packed.extend(groups.iter().map(|group| byte(group)));
        if !rest.is_empty() {
            packed.push(byte(rest) << (bits * (PER_BYTE - rest.len())));
        }
    }
    packed
}
