//! The least coverage that a user accepts.

use std::{fmt, str::FromStr};

use framestep_client::{Error, Reason, Result};

use super::report::{Measure, Report};

const INSTRUCTIONS: &str = "instructions";

/// Written as `lines=80%` or `scenes=12`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Minimum(Demand);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Demand {
    Instructions(u64),
    Count(Measure, u64),
    Percent(Measure, f64),
}

impl FromStr for Minimum {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let advice = "write instructions, functions, lines, scenes or scripts with a count or a percentage, as in lines=80% or scenes=12";
        let (name, amount) = text.split_once('=').ok_or(advice)?;
        let (name, amount) = (name.trim().to_lowercase(), amount.trim());
        let measure = Measure::ALL.into_iter().find(|measure| measure.name() == name);
        let count = || amount.parse().map_err(|_| advice);
        Ok(Self(match (measure, amount.strip_suffix('%')) {
            (Some(measure), None) => Demand::Count(measure, count()?),
            (Some(measure), Some(percent)) => {
                let percent = percent.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it));
                Demand::Percent(measure, percent.ok_or("a percentage is a number from 0 to 100")?)
            }
            (None, _) if name != INSTRUCTIONS => return Err(advice),
            (None, None) => Demand::Instructions(count()?),
            (None, Some(_)) => {
                return Err(
                    "a ROM does not say how many instructions it holds, so give a count, as in instructions=3000",
                );
            }
        }))
    }
}

impl fmt::Display for Minimum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Demand::Instructions(count) => write!(f, "{INSTRUCTIONS}={count}"),
            Demand::Count(measure, count) => write!(f, "{}={count}", measure.name()),
            Demand::Percent(measure, percent) => write!(f, "{}={percent}%", measure.name()),
        }
    }
}

impl Report {
    /// Notes each minimum that is not reached. One that the symbols cannot judge is an error.
    pub fn demand(&mut self, minimums: &[Minimum]) -> Result<()> {
        for &minimum in minimums {
            if let Some(actual) = self.short_of(minimum)? {
                self.shortfalls.push(format!("coverage is under the minimum {minimum}: {actual}"));
            }
        }
        Ok(())
    }

    fn short_of(&self, minimum: Minimum) -> Result<Option<String>> {
        let measure = match minimum.0 {
            Demand::Instructions(least) => {
                let ran = self.coverage.ran.instructions;
                return Ok((ran < least).then(|| format!("{ran} ran")));
            }
            Demand::Count(measure, _) | Demand::Percent(measure, _) => measure,
        };
        let Some(tally) = self.tally(measure) else {
            let needed = match measure {
                Measure::Functions => "a symbol file",
                Measure::Lines => "a .cdb file, which SDCC writes with --debug",
                Measure::Scenes | Measure::Scripts => "the symbols of a GB Studio game",
            };
            let rom = self.coverage.rom();
            let message =
                format!("the minimum {minimum} cannot be judged for {rom} without {needed}");
            return Err(Error::invalid(Reason::InvalidArgument, message));
        };
        let is_short = match minimum.0 {
            Demand::Percent(_, least) => (tally.ran * 100) as f64 / (tally.known as f64) < least,
            Demand::Count(_, least) | Demand::Instructions(least) => tally.ran < least,
        };
        Ok(is_short.then(|| tally.to_string()))
    }
}
