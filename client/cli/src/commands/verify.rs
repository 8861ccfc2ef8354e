use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use framestep_client::Evidence;
use framestep_gameboy::Rom;
use framestep_recording::{Verdict, Verification};
use serde_json::json;

use crate::{
    failure::{Exit, Failure, Result},
    output::{Output, progress},
};

#[derive(clap::Args)]
pub struct Verify {
    /// A .fsrec archive or a controller trace
    file: PathBuf,
    /// The ROM, unless the archive holds it
    #[arg(long)]
    rom: Option<PathBuf>,
}

/// A ROM for a replay in this process.
pub fn load_rom(path: &Path) -> Result<Arc<Rom>> {
    let rom = Rom::new(framestep_client::Rom::read(path)?.bytes().to_vec());
    rom.map(Arc::new).map_err(|error| {
        Failure::new(Exit::BAD_INPUT, "invalid_rom", format!("{}: {error}", path.display()))
    })
}

impl Verify {
    pub fn run(self) -> Result<Output> {
        let verification = match Evidence::open(&self.file)? {
            Evidence::Trace(file) => {
                let verdict = framestep_trace::verify(file);
                return Ok(Output::new(json!(verdict), verdict.to_string())
                    .exit(Exit(verdict.result.exit_code())));
            }
            Evidence::Archive(Err(error)) => Verification::from(error),
            Evidence::Archive(Ok(archive)) => {
                let rom = self.rom.as_deref().map(load_rom).transpose()?;
                let bar = progress("replaying", archive.journal().totals().frames);
                framestep_recording::verify(&archive, rom, &|frames| bar.inc(frames))
            }
        };
        let exit = match verification.result {
            Verdict::Verified => Exit::DONE,
            Verdict::Mismatch => Exit::CHECK_FAILED,
            Verdict::Malformed => Exit::BAD_INPUT,
            Verdict::Unverifiable => Exit::UNDECIDED,
        };
        Ok(Output::new(json!(verification), verification.to_string()).exit(exit))
    }
}
