//! Reads a TOML file that a person wrote, and words its mistakes as that person would.

use serde::de::DeserializeOwned;

/// Characters that look like a space or like nothing, and come with text copied from a page.
const INVISIBLE: [(char, &str); 6] = [
    ('\u{a0}', "a no-break space"),
    ('\u{202f}', "a narrow no-break space"),
    ('\u{2009}', "a thin space"),
    ('\u{3000}', "a wide space"),
    ('\u{200b}', "a zero-width space"),
    ('\u{feff}', "a byte order mark"),
];

/// A mistake is its byte offset and a message.
pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, (usize, String)> {
    // A `toml::Table` would refuse a seed of 64 bits.
    if let Err(error) = toml::de::DeTable::parse(text) {
        let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        return Err(syntax_mistake(text, offset, error.message().trim()));
    }
    toml::from_str(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        (span.start, reworded(error.message().trim(), text.get(span).unwrap_or_default()))
    })
}

fn syntax_mistake(text: &str, offset: usize, message: &str) -> (usize, String) {
    let line_at = |start: usize| text[start..].lines().next().unwrap_or_default();
    let mut line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let is_fence = |&start: &usize| {
        ["```", "~~~"].iter().any(|fence| line_at(start).trim_start().starts_with(fence))
    };
    if let Some(start) = line_starts.find(is_fence) {
        return (
            start,
            "this line is a Markdown fence; keep only what is between the fences".into(),
        );
    }
    let start = text[..offset].rfind('\n').map_or(0, |at| at + 1);
    let line = line_at(start);
    // One inside a string is no mistake, so it is blamed only if the file reads further without it.
    for (invisible, name) in INVISIBLE {
        let Some(column) = line.find(invisible) else { continue };
        let plain = text.replace(invisible, &" ".repeat(invisible.len_utf8()));
        let next_mistake = plain.parse::<toml::Table>().err().and_then(|error| error.span());
        if next_mistake.is_none_or(|span| span.start > start + line.len()) {
            let code = u32::from(invisible);
            let message = format!("there is {name} (U+{code:04X}) here; use an ordinary space");
            return (start + column, message);
        }
    }
    let advice = if line.contains(['“', '”', '‘', '’']) {
        "; TOML takes straight quotes only"
    } else if line.contains('\\') {
        "; write paths with /"
    } else {
        ""
    };
    (offset, format!("{message}{advice}"))
}

/// serde speaks of fields and Rust's types. `written` is the key or value at fault.
fn reworded(message: &str, written: &str) -> String {
    if let Some(rest) = message.strip_prefix("unknown field ") {
        return unknown_key(rest);
    }
    if let Some(rest) = message.strip_prefix("missing field ") {
        return format!("missing key {rest}");
    }
    let Some((_, expected)) = message.rsplit_once(", expected ") else { return message.into() };
    let (wanted, takes_no_quotes) = match expected {
        "u8" => ("a whole number, 0 to 255", true),
        "u16" | "u32" | "u64" | "usize" => ("a whole number, 0 or more", true),
        "i8" | "i16" | "i32" | "i64" => ("a whole number", true),
        "f32" | "f64" => ("a number", true),
        _ if expected.starts_with("a nonzero") => ("a whole number, 1 or more", true),
        "a boolean" => ("true or false", true),
        "a string" | "path string" => ("text in quotes", false),
        "a sequence" => ("a list in [ ]", false),
        "a map" => ("a table in { }", false),
        other => (other, false),
    };
    let bare = written.trim_matches(['"', '\'']).trim();
    let is_value = bare.parse::<f64>().is_ok_and(f64::is_finite) || bare.parse::<bool>().is_ok();
    if takes_no_quotes && is_value && written.starts_with(['"', '\'']) {
        format!("expected {wanted}; write {bare} without quotes")
    } else {
        format!("expected {wanted}")
    }
}

/// `listed` has the key, and then the known ones, each in backticks.
fn unknown_key(listed: &str) -> String {
    let mut quoted = listed.split('`').skip(1).step_by(2);
    let key = quoted.next().unwrap_or_default();
    let spelling = key.to_lowercase().replace('-', "_");
    let distance = |known: &&str| strsim::osa_distance(&spelling, known);
    match quoted.min_by_key(distance).filter(|known| distance(known) <= 2) {
        _ if key == "steps" => {
            "`steps` has fallen under the [table] above it; move that to the end of the file".into()
        }
        Some(known) => format!("unknown key `{key}`; did you mean `{known}`?"),
        None => format!("unknown key {listed}"),
    }
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code)]
    struct File {
        name: Option<String>,
        jobs: Option<NonZeroUsize>,
        loud: Option<bool>,
    }

    #[test]
    fn a_mistake_is_named_in_the_writers_words_at_its_place() {
        for (text, offset, message) in [
            ("jobs = \"4\"", 7, "expected a whole number, 1 or more; write 4 without quotes"),
            ("jobs = 0", 7, "expected a whole number, 1 or more"),
            ("jobs = 'many'", 7, "expected a whole number, 1 or more"),
            ("loud = 'true'", 7, "expected true or false; write true without quotes"),
            ("name = 4", 7, "expected text in quotes"),
            ("fields = 1", 0, "unknown key `fields`, expected one of `name`, `jobs`, `loud`"),
            ("Jobs = 1", 0, "unknown key `Jobs`; did you mean `jobs`?"),
            ("jobs =\u{a0}4", 6, "there is a no-break space (U+00A0) here; use an ordinary space"),
            (
                "Here it is:\n```toml\njobs = 4\n```",
                12,
                "this line is a Markdown fence; keep only what is between the fences",
            ),
        ] {
            assert_eq!(super::parse::<File>(text).unwrap_err(), (offset, message.into()), "{text}");
        }
    }

    #[test]
    fn a_no_break_space_inside_a_string_is_not_blamed() {
        assert!(super::parse::<File>("name = 'a\u{a0}b'").is_ok());
        let (_, message) = super::parse::<File>("name = 'a\u{a0}b' x").unwrap_err();
        assert!(!message.contains("no-break"), "{message}");
    }
}
