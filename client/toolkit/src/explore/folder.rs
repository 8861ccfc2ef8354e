//! The folder that an exploration leaves: evidence of each discovery, coverage, JSON and a page.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use framestep_client::{Error, Exploration, Reason, Result, v1, write_atomically};
use framestep_recording::Archive;
use serde_json::{Value, json};

use super::{
    evidence,
    json::{discoveries, discovery},
    page::{self, Finding},
    scenario::{Project, Scenarios},
    text::{self, discovery_in_full, groups, title},
};
use crate::{
    archive,
    coverage::{self, Coverage, Report},
    draft::{slug, with_slashes},
    json::join,
    sources::Sources,
    text::{lines, when},
};

const PAGE: &str = "exploration.html";
const JSON: &str = "exploration.json";
const COVERAGE: &str = "coverage";
/// Of each kind. The coverage folder has all.
const NAMED_NEVER_RUN: usize = 100;
/// It also marks a folder as one of ours, which the next run may delete.
const EXPLANATION: &str = "explanation.txt";
const FILE_KEYS: [&str; 5] = ["explanation", "picture", "scenario", "archive", "clip"];

pub struct Folder {
    pub path: PathBuf,
    /// The plan's, so that those which were not reached are listed too.
    pub goals: Vec<String>,
    project: Project,
    sources: Sources,
}

/// What was found, with the paths of its files.
pub struct Written {
    pub json: Value,
    pub text: String,
    /// About evidence that could not be made.
    pub warnings: Vec<String>,
}

/// A discovery's files by their JSON keys, from the folder on.
type Files = Vec<(&'static str, PathBuf)>;

fn group_folder(noun: &str) -> PathBuf {
    if noun == "best" { noun.into() } else { format!("{noun}s").into() }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Error::invalid(Reason::Unspecified, error))?
}

impl Folder {
    /// Makes it, so that a folder which cannot be written is known before the search.
    pub fn new(path: PathBuf, project: Project) -> Result<Self> {
        let sources = project.source.as_deref().map(Sources::read).transpose()?;
        let tried = fs::create_dir_all(&path).and_then(|()| tempfile::tempfile_in(&path));
        tried.map_err(|error| Error::file(&path, &error))?;
        Ok(Self { path, goals: Vec::new(), project, sources: sources.unwrap_or_default() })
    }

    /// The folders of an earlier run's discoveries, which [`Self::write`] deletes.
    fn earlier(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for (noun, _) in groups(&v1::Discoveries::default()) {
            let entries = fs::read_dir(self.path.join(group_folder(noun)));
            folders.extend(entries.into_iter().flatten().flatten().map(|entry| entry.path()));
        }
        folders.retain(|folder| folder.join(EXPLANATION).is_file());
        folders
    }

    /// Refuses a scenario that the new ones would start from, and that writing would delete.
    pub fn check_it_keeps(&self, scenario: &Path) -> Result<()> {
        let real = |path: &Path| path.canonicalize().unwrap_or(path.into());
        if self.earlier().iter().all(|folder| !real(scenario).starts_with(real(folder))) {
            return Ok(());
        }
        let folder = self.path.display();
        let cause = format!("this run would replace it in {folder}; write to another folder");
        Err(Error::in_file(Reason::InvalidArgument, scenario, cause))
    }

    /// Replaces what an earlier run left. The exploration must still be on its daemon.
    pub async fn write(
        &self,
        exploration: &Exploration,
        mut found: v1::Discoveries,
    ) -> Result<Written> {
        self.sources.locate(&mut found);
        let start = tempfile::NamedTempFile::new_in(&self.path);
        let start = start.map_err(|error| Error::file(&self.path, &error))?.into_temp_path();
        evidence::record(exploration, "", "", &start).await?;
        let start = archive::read(&start)?;
        let scenarios = Scenarios::new(&start, &self.project)?;
        for folder in self.earlier() {
            fs::remove_dir_all(&folder).map_err(|error| Error::file(&folder, &error))?;
        }

        let mut warnings = Vec::new();
        let mut files = HashMap::new();
        for (noun, group) in groups(&found) {
            for one in group {
                let folder = self.unused_folder(noun, one);
                let mut own = self.describe(noun, one, &folder, &scenarios)?;
                if let Err(error) = self.replay(exploration, one, &folder, &mut own).await {
                    warnings.push(format!("the evidence of {} is not whole: {error}", title(one)));
                }
                files.insert(one.key.clone(), own);
            }
        }
        let status = exploration.info();
        let coverage = self.write_coverage(&start, &found).await?;
        self.write_page(&start, &status, &found, &files, &coverage)?;
        let json = join(self.json(&status, &found, &files), json!({"coverage": coverage}));
        write_atomically(self.path.join(JSON), format!("{json:#}\n").as_bytes())?;
        Ok(Written { json, text: self.text(&found, &files), warnings })
    }

    fn unused_folder(&self, noun: &str, found: &v1::Discovery) -> PathBuf {
        let name =
            slug(&format!("{} {}", when(found.kind != noun, &found.kind), text::subject(found)));
        let name = if name.is_empty() { noun.into() } else { name };
        let mut folder = group_folder(noun).join(&name);
        let mut number = 1;
        while self.path.join(&folder).exists() {
            number += 1;
            folder.set_file_name(format!("{name}-{number}"));
        }
        folder
    }

    /// The files that need no daemon.
    fn describe(
        &self,
        noun: &str,
        found: &v1::Discovery,
        folder: &Path,
        scenarios: &Scenarios,
    ) -> Result<Files> {
        let mut files = Files::new();
        let explanation = discovery_in_full(found, &self.sources) + "\n";
        let parts = [
            ("explanation", EXPLANATION, explanation.as_bytes()),
            ("picture", "screen.png", &found.picture),
        ];
        for (key, name, bytes) in parts.into_iter().filter(|(.., bytes)| !bytes.is_empty()) {
            write_atomically(self.path.join(folder).join(name), bytes)?;
            files.push((key, folder.join(name)));
        }
        let stem = self.path.join(folder).join(folder.file_name().unwrap_or_default());
        let scenario = scenarios.write(noun, found, &stem)?;
        files.push(("scenario", folder.join(scenario.file_name().unwrap_or_default())));
        Ok(files)
    }

    async fn replay(
        &self,
        exploration: &Exploration,
        found: &v1::Discovery,
        folder: &Path,
        files: &mut Files,
    ) -> Result<()> {
        let recording = folder.join("run.fsrec");
        let path = self.path.join(&recording);
        evidence::record(exploration, &found.route, &title(found), &path).await?;
        files.push(("archive", recording));
        if found.frames > 0 {
            let clip = blocking(move || evidence::clip(&archive::read(&path)?)).await?;
            write_atomically(self.path.join(folder).join("clip.gif"), &clip)?;
            files.push(("clip", folder.join("clip.gif")));
        }
        Ok(())
    }

    /// Gives its summary, with the paths of its files.
    async fn write_coverage(&self, start: &Archive, found: &v1::Discoveries) -> Result<Value> {
        let game = start.game(None).map_err(crate::review::refusal)?;
        let mut coverage = blocking(move || Ok(Coverage::of_game(&game))).await?;
        found.coverage.iter().for_each(|ran| coverage.add(ran));
        let report = Report::new(coverage, &self.sources);
        let files = coverage::Files::new(&report, &self.path.join(COVERAGE))?.write()?;
        Ok(join(report.summary_json(NAMED_NEVER_RUN), json!({"files": files})))
    }

    fn write_page(
        &self,
        start: &Archive,
        status: &v1::Exploration,
        found: &v1::Discoveries,
        files: &HashMap<String, Files>,
        coverage: &Value,
    ) -> Result<()> {
        let mut findings = Vec::new();
        for (noun, group) in groups(found) {
            for one in group {
                findings.push(Finding { noun, found: one, files: &files[&one.key] });
            }
        }
        let name = self.project.rom.as_deref().and_then(Path::file_name);
        let name = name.map_or(start.journal().start().title.clone(), |name| {
            name.to_string_lossy().into_owned()
        });
        let page = page::Page {
            name: &name,
            status,
            found,
            findings,
            coverage,
            goals: &self.goals,
            sources: &self.sources,
        };
        write_atomically(self.path.join(PAGE), page.html().as_bytes())
    }

    fn shown(&self, file: impl AsRef<Path>) -> String {
        with_slashes(&self.path.join(file))
    }

    fn json(
        &self,
        status: &v1::Exploration,
        found: &v1::Discoveries,
        files: &HashMap<String, Files>,
    ) -> Value {
        let with_files = |one: &v1::Discovery| {
            let mut object = discovery(one);
            for key in FILE_KEYS {
                let file = files[&one.key].iter().find(|(own, _)| *own == key);
                object[key] = json!(file.map(|(_, file)| self.shown(file)));
            }
            object
        };
        let about = json!({
            "rom_sha256": status.rom_sha256,
            "model": crate::text::word(status.model()),
            "elapsed_ms": status.elapsed_ms,
            "out": with_slashes(&self.path),
            "page": self.shown(PAGE),
        });
        join(discoveries(found, &self.goals, with_files), about)
    }

    fn text(&self, found: &v1::Discoveries, files: &HashMap<String, Files>) -> String {
        let scenario = |one: &v1::Discovery| {
            let scenarios = files[&one.key].iter().filter(|(key, _)| *key == "scenario");
            lines(scenarios.map(|(_, file)| self.shown(file)))
        };
        let found = text::discoveries(found, &self.goals, &self.sources, scenario);
        format!("{found}\npage: {}", self.shown(PAGE))
    }
}
