//! Standard output holds a command's result and nothing else. Notes and progress go to standard error.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use framestep_client::Unreached;
use framestep_toolkit::json::join;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Map, Value, json};

use crate::failure::{Exit, Failure, Result};

/// CI services obey these anywhere in a line of a log, and `::` at its start.
const CI_COMMANDS: [&str; 2] = ["##[", "##vso["];

/// A command's result, in both of its forms.
pub struct Output {
    /// An object; null when standard output belongs to something else.
    json: Value,
    /// Bytes of our own making, which are printed as they are before `text`.
    verbatim: Vec<u8>,
    text: String,
    warnings: Vec<String>,
    exit: Exit,
}

impl Output {
    pub fn new(json: Value, text: impl Into<String>) -> Self {
        Self {
            json,
            verbatim: Vec::new(),
            text: text.into(),
            warnings: Vec::new(),
            exit: Exit::DONE,
        }
    }

    /// For a command whose result is a file.
    pub fn wrote(path: &Path, json: Value) -> Self {
        let Some(size) = path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len())
        else {
            // The file went to a pipe, which may well be standard output.
            return Self::silent();
        };
        let json = join(json, json!({"file": path.to_string_lossy(), "size": size}));
        Self::new(json, format!("wrote {} ({})", path.display(), crate::text::bytes(size)))
    }

    /// Prints nothing, with `--json` or without.
    pub fn silent() -> Self {
        Self::new(Value::Null, "")
    }

    /// Adds the keys of another object.
    pub fn with(self, more: Value) -> Self {
        Self { json: join(self.json, more), ..self }
    }

    pub fn exit(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    /// For a picture or a document, which goes out untouched.
    pub fn verbatim(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { verbatim: bytes.into(), ..self }
    }

    /// Shown on standard error, or as the JSON key `warnings`.
    pub fn warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    /// Names the nodes that a list leaves out.
    pub fn unreached(mut self, nodes: &[Unreached]) -> Self {
        self.json["unreached"] = nodes.iter().map(|node| json!(node.node)).collect();
        self.warnings(
            nodes.iter().map(|node| format!("node {} is left out: {}", node.node, node.error)),
        )
    }

    pub fn print(mut self, as_json: bool) -> Result<Exit> {
        let written = if as_json && self.json.is_object() {
            if !self.warnings.is_empty() {
                self.json["warnings"] = json!(self.warnings);
            }
            write_json(&self.json)
        } else {
            self.warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
            let text = harmless(self.text.trim_end());
            self.verbatim.extend(text.bytes().chain((!text.is_empty()).then_some(b'\n')));
            write_out(&self.verbatim)
        };
        written
            .map(|()| self.exit)
            .map_err(|error| Failure::file(Path::new("standard output"), &error))
    }
}

/// Makes the file's folder, and fails if the file could not be written there.
pub fn check_writable(path: &Path) -> Result<()> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if path.is_dir() {
        return Err(Failure::usage(format!("{} is a folder; name a file", path.display())));
    }
    if path.exists() && !path.is_file() {
        return Ok(());
    }
    let tried = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    tried.map(drop).map_err(|error| Failure::file(folder, &error))
}

pub fn print_failure(Failure { exit, reason, message, details }: Failure, as_json: bool) -> Exit {
    note(&format!("error: {message}"));
    if as_json {
        let object = join(json!({"error": message, "reason": reason}), Map::from_iter(details));
        // The error is on standard error already.
        let _ = write_json(&object);
    }
    exit
}

/// `\u0023` is the same `#` to a JSON reader, and no command to a CI service.
fn write_json(object: &Value) -> io::Result<()> {
    let escape =
        |text: String, command: &&str| text.replace(command, &command.replacen('#', r"\u0023", 1));
    write_out(CI_COMMANDS.iter().fold(format!("{object}\n"), escape).as_bytes())
}

/// A reader that has seen enough, as `head` has, is no error.
fn write_out(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// A line on standard error.
pub fn note(text: &str) {
    // There is nowhere else to report that standard error is closed.
    let _ = writeln!(io::stderr(), "{}", harmless(text));
}

/// Commands of our own making for a CI service, which reads standard error too.
pub fn ci_commands(lines: &str) {
    let _ = write!(io::stderr(), "{lines}");
}

/// Escapes what would let a game's or a caller's text drive the terminal or a CI service.
fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            safe.push('\\');
        }
        for c in line.chars() {
            if c.is_control() && c != '\n' {
                safe.extend(c.escape_default());
            } else {
                safe.push(c);
            }
        }
    }
    CI_COMMANDS
        .iter()
        .fold(safe, |safe, command| safe.replace(command, &command.replace('[', r"\[")))
}

/// A bar on standard error, drawn only on a terminal and gone when it is dropped.
pub fn progress(what: &str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:>12} {bar:32.green} {percent:>3}% {msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("━╸─");
    ProgressBar::new(total).with_style(style).with_prefix(what.to_string())
}

#[cfg(test)]
mod tests {
    #[test]
    fn escape_sequences_in_text_are_shown_and_not_obeyed() {
        assert_eq!(super::harmless("a\x1b[2Jb\rc\né"), "a\\u{1b}[2Jb\\rc\né");
    }
}
