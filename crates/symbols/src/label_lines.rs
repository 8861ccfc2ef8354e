//! Where assembly sources define their labels, since RGBDS's symbol files have no lines.

use std::collections::BTreeMap;

use crate::SourceLine;

/// The labels of some RGBDS or sdas source files.
#[derive(Debug, Clone, Default)]
pub struct LabelLines {
    paths: Vec<String>,
    /// The file's index and the line. `None` when several files define the name.
    labels: BTreeMap<String, Option<(usize, u32)>>,
}

impl LabelLines {
    pub fn add_file(&mut self, path: &str, text: &str) {
        if self.paths.iter().any(|known| known == path) {
            return;
        }
        self.paths.push(path.into());
        // In sdas a leading dot is just a letter, and GBDK's own routines have one.
        let may_be_sdas = path.to_ascii_lowercase().ends_with(".s");
        let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
        let mut parent = "";
        // What ends the macro or the block comment that is being passed over.
        let mut skip_to = None;
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let code = line.split(';').next().unwrap_or(line).trim();
            let has_word = |wanted: &str| {
                let words = code.split([' ', '\t', ':']).filter(|word| !word.is_empty());
                let is_wanted = |word: &str| word.trim_matches('.').eq_ignore_ascii_case(wanted);
                words.take(2).any(is_wanted)
            };
            match skip_to {
                Some("*/") if line.contains("*/") => skip_to = None,
                Some(word) if has_word(word) => skip_to = None,
                Some(_) => {}
                None if has_word("macro") => skip_to = Some("endm"),
                None => {
                    match defined_label(code) {
                        Some(local) if local.starts_with('.') => {
                            self.define(format!("{parent}{local}"), number);
                            if may_be_sdas {
                                self.define(local.into(), number);
                            }
                        }
                        Some(name) => {
                            parent = name.split('.').next().unwrap_or(name);
                            self.define(name.into(), number);
                        }
                        None => {}
                    }
                    if code.contains("/*") && !line.contains("*/") && !code.contains('"') {
                        skip_to = Some("*/");
                    }
                }
            }
        }
    }

    fn define(&mut self, name: String, line: u32) {
        let file = self.paths.len() - 1;
        let known = self.labels.entry(name).or_insert(Some((file, line)));
        *known = known.filter(|&(known_file, _)| known_file == file);
    }

    /// The line that defines the label of a place such as `Player.update+$3`, or else its parent.
    pub fn find(&self, symbol: &str) -> Option<SourceLine<'_>> {
        let name = symbol.split('+').next()?;
        let parent = name.split('.').next()?;
        let spellings = [name, &format!("_{name}"), parent];
        let (file, line) = (*spellings.iter().find_map(|&name| self.labels.get(name))?)?;
        Some(SourceLine { file: &self.paths[file], line })
    }
}

/// `Name:`, `Name::`, or a local label, whose colon may be left out.
fn defined_label(code: &str) -> Option<&str> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || "_.#@$".contains(c);
    let (name, rest) = code.split_at(code.find(|c| !in_name(c)).unwrap_or(code.len()));
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.');
    (is_name && (rest.starts_with(':') || name.contains('.'))).then_some(name)
}
