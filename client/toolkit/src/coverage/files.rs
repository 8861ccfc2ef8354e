//! What a report leaves in a folder.

use std::{
    collections::BTreeMap,
    fs,
    path::{self, Path, PathBuf},
};

use framestep_client::{Error, Result, write_atomically};

use super::{Report, lcov::Lcov, page, saved};

const LCOV: &str = "lcov.info";

pub struct Files {
    /// Each with its key: `saved`, `json`, `page` and `lcov`. A stand-in for a source has none.
    all: Vec<(Option<&'static str>, PathBuf, Vec<u8>)>,
    /// An earlier report's, which would pass for this one's.
    stale: Option<PathBuf>,
}

impl Files {
    pub fn new(report: &Report, folder: &Path) -> Result<Self> {
        let stand_ins = path::absolute(folder.join("stand-ins"));
        let lcov = Lcov::new(report, stand_ins.map_err(|error| Error::file(folder, &error))?);
        let file = |key, name: &str, bytes| (Some(key), folder.join(name), bytes);
        let saved_name = format!("coverage.{}", saved::EXTENSION);
        let mut all = vec![
            file("saved", &saved_name, saved::encode(&report.coverage)),
            file("json", "coverage.json", format!("{}\n", report.json()).into()),
            file("page", "coverage.html", page::html(report).into()),
        ];
        if lcov.tracefile.is_empty() {
            return Ok(Self { all, stale: Some(folder.join(LCOV)) });
        }
        all.extend(lcov.stand_ins.into_iter().map(|(path, text)| (None, path, text.into())));
        all.push(file("lcov", LCOV, lcov.tracefile.into()));
        Ok(Self { all, stale: None })
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.all.iter().map(|(_, path, _)| path.as_path())
    }

    /// Gives the paths by key: `saved`, `json`, `page`, and `lcov` if the game has symbols.
    pub fn write(self) -> Result<BTreeMap<&'static str, String>> {
        // Mostly there is none.
        self.stale.iter().for_each(|path| _ = fs::remove_file(path));
        let mut written = BTreeMap::new();
        for (key, path, bytes) in self.all {
            write_atomically(&path, &bytes)?;
            written.extend(key.map(|key| (key, path.to_string_lossy().into_owned())));
        }
        Ok(written)
    }
}
