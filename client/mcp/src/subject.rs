//! The arguments that name the run which a question is about.

use std::path::Path;

use framestep_client::SymbolFile;
use framestep_toolkit::{
    archive::{self, Locator},
    debug::{Investigation, Options, Subject},
    game::read_cartridge,
    sources::Sources,
};

use crate::prelude::*;

/// Declares a tool's arguments, with those of [`SubjectArgs`] after them. Serde cannot flatten a
/// struct into one that refuses unknown fields.
macro_rules! question {
    ($(#[$attribute:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        $(#[$attribute])*
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            /// Default: the newest, or with none open the last recording.
            session: Option<String>,
            /// In place of session: an id, or the path of a .fsrec archive.
            recording: Option<String>,
            /// Default: the last.
            branch_id: Option<u32>,
            /// The folder of the game's source code. Default: the workspace.
            source_path: Option<String>,
            /// For a recording that lacks its ROM.
            rom_path: Option<String>,
            /// For a recording that lacks them.
            symbol_paths: Option<Vec<String>>,
        }

        impl $name {
            fn subject(&self) -> $crate::subject::SubjectArgs<'_> {
                $crate::subject::SubjectArgs {
                    session: &self.session,
                    recording: &self.recording,
                    branch: self.branch_id,
                    source_path: self.source_path.as_deref(),
                    rom_path: self.rom_path.as_deref(),
                    symbol_paths: self.symbol_paths.as_deref().unwrap_or_default(),
                }
            }
        }
    };
}

pub(crate) use question;

pub struct SubjectArgs<'a> {
    pub session: &'a Option<String>,
    pub recording: &'a Option<String>,
    pub branch: Option<u32>,
    pub source_path: Option<&'a str>,
    pub rom_path: Option<&'a str>,
    pub symbol_paths: &'a [String],
}

impl SubjectArgs<'_> {
    pub async fn open(&self, server: &Server) -> Result<Investigation> {
        let workspace = &server.workspace;
        let mut options = Options { branch: self.branch, ..Options::default() };
        if let Some(path) = self.rom_path {
            options.rom = Some(read_cartridge(&workspace.input(path)?)?);
        }
        for path in self.symbol_paths {
            options.symbols.push(SymbolFile::read_checked(&workspace.input(path)?)?);
        }
        options.sources = match self.source_path {
            Some(folder) => workspace.sources(Path::new(folder)).await?,
            None => workspace_sources(server).await,
        };
        Ok(Investigation::open(self.subject(server).await?, options).await?)
    }

    async fn subject(&self, server: &Server) -> Result<Subject> {
        let client = server.client.clone();
        let named = match (self.session, self.recording) {
            (Some(_), Some(_)) => {
                return Err(Problem::invalid("give session or recording, not both"));
            }
            (None, Some(recording)) => Some(recording.clone()),
            (None, None) if server.find(None).is_none() => server.recording_or_last(None, "").ok(),
            _ => None,
        };
        let Some(recording) = named else {
            return Ok(Subject::Session(client, server.session(self.session)?.id().into()));
        };
        Ok(match server.locate(&recording).await? {
            Locator::File(path) => {
                Subject::Archive(archive::of_console(archive::read(&path)?, client.console())?)
            }
            Locator::Stored(id) => Subject::Recording(client, id),
        })
    }
}

/// The `faults` of a result that ran frames, if there were any.
pub async fn causes(server: &Server, faults: &[v1::Fault]) -> Value {
    if faults.is_empty() {
        return Value::Null;
    }
    let sources = workspace_sources(server).await;
    let mut faults = faults.to_vec();
    sources.locate(&mut faults);
    json!({"faults": json::each(&faults, |fault| views::fault(fault, &sources))})
}

/// Nobody named this folder, so trouble with it only leaves places without their source.
pub async fn workspace_sources(server: &Server) -> Sources {
    server.workspace.sources(Path::new(".")).await.unwrap_or_default()
}
