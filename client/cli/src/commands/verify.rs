use std::path::PathBuf;

use framestep_client::Evidence;
use framestep_toolkit::{game::read_cartridge, verify};
use indicatif::ProgressBar;

use crate::prelude::*;

#[derive(clap::Args)]
pub struct Verify {
    /// A .fsrec archive or a controller trace
    file: PathBuf,
    /// The ROM, unless the archive holds it
    #[arg(long)]
    rom: Option<PathBuf>,
}

impl Verify {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let evidence = match Evidence::open(&self.file)? {
            Evidence::Archive(Ok(archive)) => Evidence::Archive(Ok(context.link.apply(archive)?)),
            other => other,
        };
        let mut rom = None;
        let mut bar = ProgressBar::hidden();
        if let Evidence::Archive(Ok(archive)) = &evidence {
            rom = self.rom.as_deref().map(read_cartridge).transpose()?;
            bar = progress("replaying", archive.journal().totals().frames);
        }
        let checked = verify::check(evidence, rom, &|frames| bar.inc(frames));
        Ok(Output::new(checked.json, checked.text).exit(Exit(checked.outcome.exit_code())))
    }
}
