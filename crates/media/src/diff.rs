use crate::{
    Picture, Rect, Rgb,
    text::{BACKGROUND, BRIGHT, GAP, LINE_HEIGHT, draw_line},
};

const CHANGED: Rgb = [0xFF, 0x1F, 0x5A];
const MASK_STRIPES: [Rgb; 2] = [[0x8F, 0xB4, 0xE8], [0xC9, 0xDC, 0xF7]];
/// Pictures up to this wide are shown doubled.
const SMALL: u32 = 256;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diff {
    /// How many pixels differ.
    pub pixels: u64,
    /// The smallest rectangle that holds them.
    pub bounds: Option<Rect>,
    /// Expected, actual, and the difference in red, side by side. Masks are striped.
    pub picture: Picture,
}

/// Compares every pixel outside the masks. Where the sizes differ, a pixel that only one picture has
/// counts as different.
pub fn diff(expected: &Picture, actual: &Picture, masks: &[Rect]) -> Diff {
    let width = expected.width().max(actual.width());
    let height = expected.height().max(actual.height());
    let mut marked = Picture::filled(width, height, BACKGROUND);
    let mut pixels = 0;
    let points = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
    let bounds = Rect::around(points.filter(|&(x, y)| {
        let masked = masks.iter().any(|mask| mask.contains(x, y));
        let differs = !masked && expected.get(x, y) != actual.get(x, y);
        let colour = match (masked, differs) {
            (true, _) => MASK_STRIPES[(x + y) as usize / 3 % 2],
            (_, true) => CHANGED,
            _ => actual.get(x, y).map_or(BACKGROUND, faded),
        };
        marked.set(x, y, colour);
        pixels += u64::from(differs);
        differs
    }));

    let summary =
        if pixels == 1 { "1 pixel differs".into() } else { format!("{pixels} pixels differ") };
    let panels = [("expected", expected), ("actual", actual), (summary.as_str(), &marked)];
    let scale = if width <= SMALL { 2 } else { 1 };
    let (pitch, top) = (width * scale + GAP, GAP + LINE_HEIGHT);
    let mut picture = Picture::filled(GAP + 3 * pitch, top + height * scale + GAP, BACKGROUND);
    for (index, (label, panel)) in (0..).zip(panels) {
        draw_line(&mut picture, GAP + index * pitch, GAP, width * scale, &[(label, BRIGHT)]);
        picture.paste(&panel.scaled(scale), GAP + index * pitch, top);
    }
    Diff { pixels, bounds, picture }
}

/// A pale grey, in few enough steps that the whole picture still fits a palette.
fn faded(colour: Rgb) -> Rgb {
    let sum: u32 = colour.map(u32::from).iter().sum();
    [0xB8 + (sum / 96 * 10) as u8; 3]
}
