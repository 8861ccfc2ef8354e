//! Saying what is wrong with a name, and what was probably meant.

const SUGGESTIONS: usize = 3;

/// A name that cannot be resolved: unknown, ambiguous, or given a type or index that does not fit.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}{}", did_you_mean(.nearest))]
pub struct NameError {
    pub message: String,
    /// Known names that are close to the one given, closest first.
    pub nearest: Vec<String>,
}

impl NameError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), nearest: Vec::new() }
    }

    pub(crate) fn near<'a>(
        message: impl Into<String>,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        Self { message: message.into(), nearest: nearest(name, known) }
    }
}

pub(crate) fn did_you_mean(names: &[String]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("; did you mean {only}?"),
        [first @ .., last] => format!("; did you mean {} or {last}?", first.join(", ")),
    }
}

fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Vec<String> {
    let wanted = name.to_ascii_lowercase();
    let allowed = (wanted.len() / 3).clamp(1, 4);
    let distance = |candidate: &'a str| {
        let lower = candidate.to_ascii_lowercase();
        let extra = lower.len().abs_diff(wanted.len());
        let edits = (extra <= allowed).then(|| strsim::osa_distance(&lower, &wanted));
        // `score` should find `wScore` and `VAR_HIGH_SCORE`, after any mere slip of the finger.
        let contained = || (wanted.len() > 1 && lower.contains(&wanted)).then_some(allowed + extra);
        Some((edits.filter(|&edits| edits <= allowed).or_else(contained)?, candidate))
    };
    let mut close: Vec<_> = known.filter_map(distance).collect();
    close.sort_unstable();
    close.dedup();
    close.into_iter().take(SUGGESTIONS).map(|(_, name)| name.to_owned()).collect()
}
