//! A watch as users write one.

use framestep_client::v1::{self, watch::Trigger};

/// `[NAME=]VARIABLE[,CAPTURE]...` or `[NAME=]@SYMBOL[,CAPTURE]...`.
pub fn parse(text: &str) -> Result<v1::Watch, String> {
    let (name, rest) = text.split_once('=').unwrap_or(("", text));
    let mut words = rest.split(',').map(|word| word.trim().to_string());
    let subject = words.next().unwrap_or_default();
    let capture: Vec<_> = words.collect();
    if subject.trim_start_matches('@').is_empty() || capture.iter().any(String::is_empty) {
        return Err(
            "write [NAME=]VARIABLE or [NAME=]@SYMBOL, then ,VARIABLE for each value to capture"
                .into(),
        );
    }
    let trigger = subject.strip_prefix('@').map_or_else(
        || Trigger::Changes(subject.clone()),
        |symbol| Trigger::Reaches(symbol.into()),
    );
    Ok(v1::Watch { name: name.trim().into(), trigger: Some(trigger), capture })
}
