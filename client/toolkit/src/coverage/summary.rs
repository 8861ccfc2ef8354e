//! A report in words and as JSON.

use std::fmt;

use serde_json::{Value, json};

use super::report::{Measure, Part, Report, SourceFile, Tally};
use crate::{
    json::join,
    text::{joined, lines, list, section, when},
};

/// Of each list in words. The page and the JSON have all.
const SHOWN: usize = 12;

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} known ({}%)", self.ran, self.known, self.percent)
    }
}

impl Report {
    /// Names, or for lines such as `player.c:40-44`.
    fn never_ran(&self, measure: Measure) -> Vec<String> {
        let parts =
            |all: &[Part]| all.iter().filter(|it| !it.ran).map(|it| it.name.clone()).collect();
        match measure {
            Measure::Functions => {
                self.functions.iter().filter(|it| !it.ran).map(|it| it.name.clone()).collect()
            }
            Measure::Lines => {
                let gaps = self.files.iter().flat_map(|(name, file)| {
                    file.gaps().into_iter().map(move |gap| format!("{name}:{gap}"))
                });
                gaps.collect()
            }
            Measure::Scenes => parts(&self.scenes),
            Measure::Scripts => parts(&self.scripts),
        }
    }

    /// The figures, each with up to `limit` of what never ran. One that cannot be known is null.
    pub fn summary_json(&self, limit: usize) -> Value {
        let mut summary = json!({
            "title": self.coverage.outline.title,
            "rom_sha256": self.coverage.ran.rom_sha256,
            "instructions": self.coverage.ran.instructions,
            "instructions_never_run": self.instructions_never_run(),
        });
        for measure in Measure::ALL {
            summary[measure.name()] = json!(self.tally(measure).map(|tally| {
                let mut never = self.never_ran(measure);
                never.truncate(limit);
                join(json!(tally), json!({"never": never}))
            }));
        }
        join(summary, json!({"shortfalls": self.shortfalls}))
    }

    /// The summary, and then every function, file, scene and script.
    pub fn json(&self) -> Value {
        let file = |(name, file): (&String, &SourceFile)| {
            let lines = |ran| Vec::from_iter(file.lines.keys().filter(|&it| file.lines[it] == ran));
            json!({"file": name, "ran": lines(true), "never": lines(false)})
        };
        let details = json!({
            "by_function": self.functions,
            "by_file": self.files.iter().map(file).collect::<Value>(),
            "by_scene": self.scenes,
            "by_script": self.scripts,
        });
        join(self.summary_json(usize::MAX), details)
    }

    fn instructions_in_words(&self) -> String {
        let ran = self.coverage.ran.instructions;
        match self.instructions_never_run() {
            Some(0) => format!("{ran} ran"),
            Some(never) => format!("{ran} ran, and at least {never} never did"),
            None => format!("{ran} ran; without symbols, nothing says what never did"),
        }
    }

    fn never_ran_in_words(&self, measure: Measure) -> String {
        let mut never = self.never_ran(measure);
        let more = never.split_off(SHOWN.min(never.len())).len();
        if measure == Measure::Scenes {
            let titles = &self.coverage.outline.scene_titles;
            for name in &mut never {
                *name += &titles.get(name).map(|title| format!(" ({title})")).unwrap_or_default();
            }
        }
        if measure == Measure::Lines {
            // A file is named once: `player.c:40-44, 92`.
            for index in (1..never.len()).rev() {
                let file = never[index - 1].rfind(':').map_or("", |end| &never[index - 1][..=end]);
                never[index] = never[index].strip_prefix(file).unwrap_or(&never[index]).into();
            }
        }
        joined([list(never), when(more > 0, format!("{more} more"))], " and ")
    }
}

/// The figures, and the first of what never ran.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |name: &str, text: String| {
            when(!text.is_empty(), format!("{name:<13} {}", text.replace(char::is_control, " ")))
        };
        let mut figures = vec![row("instructions", self.instructions_in_words())];
        let mut never = Vec::new();
        for measure in Measure::ALL {
            if let Some(tally) = self.tally(measure) {
                figures.push(row(measure.name(), tally.to_string()));
                never.push(row(measure.name(), self.never_ran_in_words(measure)));
            }
        }
        let heading = format!("coverage of {}", self.coverage.rom()).replace(char::is_control, " ");
        f.write_str(&lines([
            section(&heading, &lines(figures)),
            section("never ran", &lines(never)),
        ]))
    }
}

impl SourceFile {
    /// The stretches in which no line ran: `12` or `40-44`.
    fn gaps(&self) -> Vec<String> {
        let lines = Vec::from_iter(&self.lines);
        let stretches = lines.chunk_by(|a, b| a.1 == b.1).filter(|stretch| !stretch[0].1);
        let gap = |stretch: &[(&u32, &bool)]| match stretch {
            [(first, _), .., (last, _)] => format!("{first}-{last}"),
            _ => stretch[0].0.to_string(),
        };
        stretches.map(gap).collect()
    }
}
