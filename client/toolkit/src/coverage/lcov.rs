//! A report as an lcov tracefile. A count is 1 or 0, since only whether something ran is known.
//!
//! `genhtml` stops at a file that it cannot read. So each source that was not found gets a
//! stand-in, and a game with no source lines gets lists in which each line is one thing.

use std::{
    collections::{BTreeMap, HashSet},
    fmt::Write,
    path::{Path, PathBuf},
};

use super::report::{Function, Part, Report, SourceFile};

/// The longest that leaves room for a number and an ending.
const MAX_NAME_LETTERS: usize = 100;

pub(super) struct Lcov {
    /// Empty when the symbols name nothing.
    pub tracefile: String,
    pub stand_ins: Vec<(PathBuf, String)>,
    /// Where stand-ins go, as a whole path.
    folder: PathBuf,
    /// Their names in lower case, since some systems do not tell case apart.
    taken: HashSet<String>,
}

impl Lcov {
    pub fn new(report: &Report, folder: PathBuf) -> Self {
        let mut lcov =
            Self { tracefile: String::new(), stand_ins: vec![], folder, taken: HashSet::new() };
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for function in &report.functions {
            by_file.entry(function.file.as_ref()).or_default().push(function);
        }
        for (name, file) in &report.files {
            lcov.source(name, file, &by_file.remove(&Some(name)).unwrap_or_default());
        }
        if !report.has_lines() {
            let unplaced = by_file.remove(&None).unwrap_or_default();
            let text = |it: &&Function| (format!("{} {}", it.address, it.name), it.ran);
            lcov.list("functions", unplaced.iter().map(text), &unplaced);
            let text = |Part { name, title, ran }: &Part| {
                (format!("{name} {}", title.as_deref().unwrap_or_default()), *ran)
            };
            lcov.list("scenes", report.scenes.iter().map(text), &[]);
            lcov.list("scripts", report.scripts.iter().map(text), &[]);
        }
        lcov
    }

    fn source(&mut self, name: &str, file: &SourceFile, functions: &[&Function]) {
        let functions = Vec::from_iter(functions.iter().filter_map(|&it| Some((it.line?, it))));
        let fits_a_line =
            |path: &Path| path.to_str().is_some_and(|it| !it.contains(char::is_control));
        let path = match &file.found {
            Some((path, _)) if fits_a_line(path) => path.clone(),
            _ => {
                let mut lines = vec![""; file.last_line() as usize];
                functions.iter().for_each(|(line, it)| lines[*line as usize - 1] = &it.name);
                self.stand_in(name, lines)
            }
        };
        self.record(&path, &file.lines, &functions);
    }

    /// `functions` are those of the first lines, in order.
    fn list(
        &mut self,
        name: &str,
        lines: impl Iterator<Item = (String, bool)>,
        functions: &[&Function],
    ) {
        let (texts, ran): (Vec<_>, Vec<_>) = lines.unzip();
        if !texts.is_empty() {
            let path = self.stand_in(name, texts.iter().map(String::as_str).collect());
            let functions = Vec::from_iter((1..).zip(functions.iter().copied()));
            self.record(&path, &(1..).zip(ran).collect(), &functions);
        }
    }

    fn stand_in(&mut self, name: &str, lines: Vec<&str>) -> PathBuf {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-';
        let mut stem: String =
            name.replace(|c| !is_plain(c), "_").chars().take(MAX_NAME_LETTERS).collect();
        while !self.taken.insert(stem.to_lowercase()) {
            stem = format!("{stem}-{}", self.taken.len());
        }
        let path = self.folder.join(format!("{stem}.txt"));
        let text = lines.iter().map(|line| line.trim_end().replace(char::is_control, " ") + "\n");
        self.stand_ins.push((path.clone(), text.collect()));
        path
    }

    fn record(&mut self, path: &Path, lines: &BTreeMap<u32, bool>, functions: &[(u32, &Function)]) {
        let out = &mut self.tracefile;
        _ = writeln!(out, "TN:\nSF:{}", path.display());
        let (mut names, mut counts) = (HashSet::new(), String::new());
        for (line, Function { name, address, ran, .. }) in functions {
            let mut name = name.replace(|c: char| c == ',' || c.is_control(), "_");
            if !names.insert(name.clone()) {
                name = format!("{name}@{address}");
            }
            _ = writeln!(out, "FN:{line},{name}");
            _ = writeln!(counts, "FNDA:{},{name}", u8::from(*ran));
        }
        let hit = functions.iter().filter(|(_, it)| it.ran).count();
        _ = writeln!(out, "{counts}FNF:{}\nFNH:{hit}", functions.len());
        for (line, ran) in lines {
            _ = writeln!(out, "DA:{line},{}", u8::from(*ran));
        }
        let hit = lines.values().filter(|&&ran| ran).count();
        _ = writeln!(out, "LF:{}\nLH:{hit}\nend_of_record", lines.len());
    }
}
