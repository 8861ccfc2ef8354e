use serde::{Deserialize, Serialize};

use crate::ParseError;

/// How a console is held, in thousandths of the Earth's gravity. At `x` = 1000 its right edge
/// points straight down, and at `y` = 1000 its bottom edge does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tilt {
    pub x: i16,
    pub y: i16,
}

impl Tilt {
    /// The sensor's range. More than 1 is a flick of the wrist.
    const MOST: f64 = 2.0;

    pub fn from_gravities([x, y]: [f64; 2]) -> Result<Self, ParseError> {
        let thousandths = |pull: f64| match pull.abs() <= Self::MOST {
            true => Ok((1000.0 * pull).round() as i16),
            false => Err(ParseError(format!("a tilt is from -{0} to {0}, not {pull}", Self::MOST))),
        };
        Ok(Self { x: thousandths(x)?, y: thousandths(y)? })
    }

    pub fn gravities(self) -> [f64; 2] {
        [self.x, self.y].map(|thousandths| f64::from(thousandths) / 1000.0)
    }
}
