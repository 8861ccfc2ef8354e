//! GB Studio's text buffer, whose control codes move a pen about the overlay.

use crate::CharMap;

const SPEED: u8 = 0x01;
const FONT: u8 = 0x02;
const GO_TO: u8 = 0x03;
const GO_BY: u8 = 0x04;
const ESCAPE: u8 = 0x05;
pub(super) const WAIT_FOR_INPUT: u8 = 0x06;
const COLOUR: u8 = 0x07;
const DIRECTION: u8 = 0x08;
const NOTHING: u8 = 0x09;
const PALETTE: u8 = 0x0B;

/// Characters that were drawn one after another, from a tile of the overlay.
pub(super) struct Run {
    pub x: i32,
    pub y: i32,
    pub text: String,
}

/// An avatar is drawn as four letters of a font of its own, and is no text.
pub(super) fn runs(buffer: &[u8], charmap: &CharMap, is_avatar: impl Fn(u8) -> bool) -> Vec<Run> {
    let (mut runs, mut run) = (Vec::new(), Run { x: 1, y: 1, text: String::new() });
    let mut in_avatar = false;
    let mut bytes = buffer.iter().copied();
    while let Some(code) = bytes.next() {
        let mut argument = || bytes.next().unwrap_or(1);
        // Arguments are kept from being zero, which would end the text.
        let distance = |byte: u8| i32::from(byte as i8) - i32::from(byte as i8 > 0);
        let mut pen = None;
        match code {
            SPEED | WAIT_FOR_INPUT | COLOUR | DIRECTION | PALETTE => _ = argument(),
            FONT => in_avatar = is_avatar(argument().wrapping_sub(1)),
            GO_TO => pen = Some((i32::from(argument()) - 1, i32::from(argument()) - 1)),
            GO_BY => {
                let end = run.x + run.text.chars().count() as i32;
                pen = Some((end + distance(argument()), run.y + distance(argument())));
            }
            b'\n' | b'\r' => pen = Some((run.x, run.y + 1)),
            NOTHING => {}
            _ if in_avatar => {}
            ESCAPE => run.text += &letter(argument(), charmap),
            _ => run.text += &letter(code, charmap),
        }
        if let Some((x, y)) = pen {
            runs.push(std::mem::replace(&mut run, Run { x, y, text: String::new() }));
        }
    }
    runs.push(run);
    runs.retain(|run| !run.text.trim().is_empty());
    runs
}

/// The editor stores a letter that the font does not map as its Latin-1 code.
fn letter(code: u8, charmap: &CharMap) -> String {
    match (charmap.get(code), char::from(code)) {
        (Some(text), _) => text.into(),
        (None, letter) if letter.is_control() => char::REPLACEMENT_CHARACTER.into(),
        (None, letter) => letter.into(),
    }
}

pub(super) fn lines(runs: &[Run]) -> Vec<String> {
    let line = |runs: &[Run]| Vec::from_iter(runs.iter().map(|run| run.text.trim())).join(" ");
    runs.chunk_by(|one, next| one.y == next.y).map(line).collect()
}
