//! The forms that arguments take.

use std::{path::Path, time::Duration};

use framestep_client::v1;
use framestep_toolkit::{files::extension, rtc_file};
use framestep_types::Buttons;

type Parsed<T> = Result<T, String>;

/// Seconds, a duration such as `3d4h5m`, or a clock's reading: `D:HH:MM:SS` or `HH:MM:SS`.
pub fn duration(text: &str) -> Parsed<Duration> {
    let text = text.trim();
    let clock = || {
        let parts: Vec<u64> =
            text.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let (days, hours, minutes, seconds) = match parts[..] {
            [seconds] => (0, 0, 0, seconds),
            [hours, minutes @ ..60, seconds @ ..60] => (0, hours, minutes, seconds),
            [days, hours @ ..24, minutes @ ..60, seconds @ ..60] => (days, hours, minutes, seconds),
            _ => return None,
        };
        let hours = days.checked_mul(24)?.checked_add(hours)?;
        Some(Duration::from_secs(hours.checked_mul(3_600)?.checked_add(minutes * 60 + seconds)?))
    };
    clock()
        .or_else(|| humantime::parse_duration(text).ok())
        .ok_or_else(|| "write seconds, a duration such as 15m or 3d4h5m, or D:HH:MM:SS".into())
}

/// The API reads 0 as "the default", which is not what someone who types it means.
pub fn positive_millis(text: &str) -> Parsed<u64> {
    match millis(text)? {
        0 => Err("it must be longer than 0".into()),
        millis => Ok(millis),
    }
}

pub fn millis(text: &str) -> Parsed<u64> {
    Ok(duration(text)?.as_millis().try_into().unwrap_or(u64::MAX))
}

pub fn seconds(text: &str) -> Parsed<u64> {
    match duration(text)? {
        time if time.subsec_nanos() == 0 => Ok(time.as_secs()),
        _ => Err("the cartridge clock counts whole seconds".into()),
    }
}

/// Where the cartridge clock starts: a time, or PyBoy's `.rtc` file.
pub fn clock(text: &str) -> Parsed<u64> {
    match Path::new(text) {
        path if extension(path) == "rtc" => rtc_file::read(path).map_err(|error| error.to_string()),
        _ => seconds(text),
    }
}

/// Decimal, or hex after `0x` or `$`.
pub fn number(text: &str) -> Parsed<u32> {
    let hex = ["0x", "0X", "$"].iter().find_map(|prefix| text.strip_prefix(prefix));
    hex.map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16))
        .map_err(|_| "write a whole number, as in 160 or 0xA0".into())
}

/// Their names, with commas or `+` between them.
pub fn buttons(text: &str) -> Parsed<Buttons> {
    Buttons::from_names(text.split([',', '+']).map(str::trim)).map_err(|error| error.to_string())
}

pub fn label(text: &str) -> Parsed<(String, String)> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.into(), value.into())),
        _ => Err("write KEY=VALUE".into()),
    }
}

pub use framestep_toolkit::watch::parse as watch;

/// `FROM..TO`, both included; an end that is left out is open.
pub fn range(text: &str) -> Parsed<(Option<u64>, Option<u64>)> {
    let end = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
    let ends = text.split_once("..").and_then(|(from, to)| end(from).zip(end(to)));
    ends.ok_or_else(|| "write FROM..TO, as in 120..300; either end may be left out".into())
}

pub fn frames(text: &str) -> Parsed<v1::FrameRange> {
    range(text).map(|(from_frame, to_frame)| v1::FrameRange { from_frame, to_frame })
}

pub fn bytes(text: &str) -> Parsed<Vec<u8>> {
    let advice = "write two hex digits for each byte, as in 01ff00";
    hex::decode(text.replace(' ', "")).map_err(|_| advice.into())
}

pub fn frame_rate(text: &str) -> Parsed<f64> {
    let rate = text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0);
    rate.ok_or_else(|| "write frames per second, as in 60 or 30".into())
}

#[cfg(test)]
mod tests {
    use v1::watch::Trigger;

    use super::*;

    #[test]
    fn a_time_may_be_seconds_a_duration_or_a_clock_reading() {
        for text in ["273900", "3d4h5m", "3d 4h 5m", "3:04:05:00", "76:05:00"] {
            assert_eq!(seconds(text), Ok(273_900), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_time_is_refused() {
        for text in [
            "",
            "4:05",
            "1:24:00:00",
            "0:61:00",
            "-5",
            "2026-01-01",
            "1500ms",
            "18446744073709551615:0:0:0",
        ] {
            assert!(seconds(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_watch_names_its_trigger_and_what_to_capture() {
        let capture = vec!["$C0A0:u16".into(), "lives".into()];
        let trigger = Some(Trigger::Reaches("01:4A20".into()));
        assert_eq!(
            watch("hit=@01:4A20,$C0A0:u16, lives"),
            Ok(v1::Watch { name: "hit".into(), trigger, capture })
        );
        assert_eq!(watch("score").unwrap().trigger, Some(Trigger::Changes("score".into())));
        assert!(["", "hit=", "@", "score,"].iter().all(|text| watch(text).is_err()));
    }

    #[test]
    fn either_end_of_a_range_may_be_open() {
        assert_eq!(
            ["3..9", "..9", "3.."].map(|text| range(text).unwrap()),
            [(Some(3), Some(9)), (None, Some(9)), (Some(3), None)]
        );
        assert!(range("3-9").is_err());
    }
}
