//! The arguments that name the run which a question is about.

use std::path::{Path, PathBuf};

use framestep_client::SymbolFile;
use framestep_toolkit::{
    archive::Locator,
    debug::{Investigation, Options, Subject},
    game::read_cartridge,
    sources::Sources,
};

use crate::prelude::*;

#[derive(clap::Args)]
pub struct SubjectArgs {
    /// A .fsrec archive, or the id of a recording or a session
    #[arg(value_name = "SOURCE")]
    subject: PathBuf,
    #[command(flatten)]
    replay: ReplayArgs,
}

/// How a run is played again, and where its source code is.
#[derive(clap::Args)]
pub struct ReplayArgs {
    /// A recording's branch [default: the last]
    #[arg(long, value_name = "N")]
    branch: Option<u32>,
    /// The ROM of a recording that does not hold it
    #[arg(long, value_name = "FILE")]
    rom: Option<PathBuf>,
    /// More symbol files for a recording [default: for one that has none, those beside --rom]
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    #[command(flatten)]
    pub folder: SourceFolderArgs,
}

#[derive(clap::Args)]
pub struct SourceFolderArgs {
    /// The folder of the game's source code, to quote lines and to find those of assembly labels
    #[arg(long = "source", value_name = "DIR")]
    source_folder: Option<PathBuf>,
}

impl SourceFolderArgs {
    pub fn read(&self) -> Result<Sources> {
        let Some(folder) = &self.source_folder else { return Ok(Sources::default()) };
        let sources = Sources::read(folder)?;
        if sources.is_empty() {
            note(&format!("warning: {} holds no C or assembly files", folder.display()));
        }
        Ok(sources)
    }
}

impl SubjectArgs {
    pub async fn open(&self, context: &Context) -> Result<Investigation> {
        self.replay.open(context, &self.subject, self.replay.folder.read()?).await
    }
}

impl ReplayArgs {
    pub async fn open(
        &self,
        context: &Context,
        subject: &Path,
        sources: Sources,
    ) -> Result<Investigation> {
        let rom = self.rom.as_deref().map(read_cartridge).transpose()?;
        let subject = match Locator::of_argument(subject.into()) {
            Locator::File(path) => Subject::Archive(context.archive(&path)?),
            Locator::Stored(id) => Subject::of_id(context.principal()?, &id).await?,
        };
        let symbols = self.symbols(&subject)?;
        Ok(Investigation::open(subject, Options { branch: self.branch, rom, symbols, sources })
            .await?)
    }

    fn symbols(&self, subject: &Subject) -> Result<Vec<SymbolFile>> {
        let has_none = matches!(subject, Subject::Archive(archive) if archive.journal().start().symbols.is_empty());
        match &self.rom {
            Some(rom) if has_none && self.symbols.is_empty() => Ok(symbols_beside(rom)),
            _ => self.symbols.iter().map(|path| Ok(SymbolFile::read_checked(path)?)).collect(),
        }
    }
}

fn symbols_beside(rom: &Path) -> Vec<SymbolFile> {
    let mut warnings = Vec::new();
    let files = SymbolFile::read_beside(rom, &mut warnings);
    warnings.iter().for_each(|warning| note(&format!("warning: {warning}")));
    files
}
