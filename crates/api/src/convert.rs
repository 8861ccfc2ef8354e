use framestep_types::{Button, Buttons, Input, Model, ParseError, Region};

use crate::v1;

fn button_to_wire(button: Button) -> v1::Button {
    match button {
        Button::A => v1::Button::A,
        Button::B => v1::Button::B,
        Button::Select => v1::Button::Select,
        Button::Start => v1::Button::Start,
        Button::Right => v1::Button::Right,
        Button::Left => v1::Button::Left,
        Button::Up => v1::Button::Up,
        Button::Down => v1::Button::Down,
    }
}

pub fn buttons_to_wire(buttons: Buttons) -> Vec<i32> {
    buttons.iter().map(|button| button_to_wire(button).into()).collect()
}

/// Refuses an unknown button and one named twice.
pub fn buttons_from_wire(numbers: &[i32]) -> Result<Buttons, ParseError> {
    numbers.iter().try_fold(Buttons::NONE, |held, &number| {
        match Button::ALL.into_iter().find(|&button| button_to_wire(button) as i32 == number) {
            Some(button) if held.contains(button) => {
                Err(ParseError(format!("button {:?} is named twice", button.name())))
            }
            Some(button) => Ok(held.with(button)),
            None => Err(ParseError(format!(
                "unknown button {number}; use the values 1 to 8 of the Button enum"
            ))),
        }
    })
}

impl From<Input> for v1::Input {
    fn from(input: Input) -> Self {
        Self { buttons: buttons_to_wire(input.buttons), frames: input.frames }
    }
}

impl TryFrom<&v1::Input> for Input {
    type Error = ParseError;

    fn try_from(input: &v1::Input) -> Result<Self, ParseError> {
        if input.frames == 0 {
            return Err(ParseError("an input needs 1 frame or more, not 0".into()));
        }
        Ok(Self { buttons: buttons_from_wire(&input.buttons)?, frames: input.frames })
    }
}

impl From<Model> for v1::Model {
    fn from(model: Model) -> Self {
        match model {
            Model::Dmg => Self::Dmg,
            Model::Cgb => Self::Cgb,
        }
    }
}

/// `None` for unspecified, which follows the cartridge.
pub fn model_from_wire(number: i32) -> Result<Option<Model>, ParseError> {
    match v1::Model::try_from(number) {
        Ok(v1::Model::Unspecified) => Ok(None),
        Ok(v1::Model::Dmg) => Ok(Some(Model::Dmg)),
        Ok(v1::Model::Cgb) => Ok(Some(Model::Cgb)),
        Err(_) => Err(ParseError(format!("unknown model {number}; use MODEL_DMG or MODEL_CGB"))),
    }
}

impl From<Region> for v1::Region {
    fn from(region: Region) -> Self {
        match region {
            Region::Rom => Self::Rom,
            Region::Vram => Self::Vram,
            Region::CartridgeRam => Self::Sram,
            Region::Wram => Self::Wram,
            Region::Oam => Self::Oam,
            Region::Io => Self::Io,
            Region::Hram => Self::Hram,
            Region::BackgroundPalettes => Self::BgPalettes,
            Region::ObjectPalettes => Self::ObjPalettes,
        }
    }
}

pub fn region_from_wire(number: i32) -> Result<Region, ParseError> {
    let region = Region::ALL.into_iter().find(|&region| v1::Region::from(region) as i32 == number);
    region.ok_or_else(|| {
        ParseError(format!("unknown region {number}; use a value of the Region enum other than 0"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_held_set_survives_the_wire() {
        for held in (0..=255).map(Buttons::from_bits) {
            assert_eq!(buttons_from_wire(&buttons_to_wire(held)), Ok(held));
        }
    }

    #[test]
    fn unspecified_unknown_and_repeated_buttons_are_refused() {
        for numbers in [&[0][..], &[9], &[1, 1]] {
            assert!(buttons_from_wire(numbers).is_err(), "{numbers:?}");
        }
    }
}
