//! The commands that serve a local page until they are interrupted.

use std::path::PathBuf;

use framestep_client::Client;
use framestep_runner::scenario::{self, OpenOptions};
use framestep_toolkit::files::extension;
use framestep_types::SessionId;
use framestep_web::WatchPage;

use super::{
    run::PowerOnArgs,
    test::{OwnerArgs, RESULTS_FOLDER, SCENARIO_FOLDER},
};
use crate::{interrupt::Interrupts, prelude::*};

#[derive(clap::Args)]
pub struct Open {
    /// A ROM, a .fsrec archive, or a scenario file to go on from
    file: PathBuf,
    /// Where to begin [default: an archive's last frame; 120 for a ROM]
    #[arg(long, value_name = "N")]
    frame: Option<u64>,
    /// An archive's branch [default: the last]
    #[arg(long, value_name = "N")]
    branch: Option<u32>,
    /// The ROM of an archive that lacks it, or another build for a scenario
    #[arg(long, value_name = "FILE")]
    rom: Option<PathBuf>,
    /// The ROM's symbol files [default: those beside it]
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    #[command(flatten)]
    power_on: PowerOnArgs,
    /// Where to save scenarios [default: beside the scenario that is opened, or scenarios]
    #[arg(long, value_name = "DIR")]
    scenarios: Option<PathBuf>,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    owner: OwnerArgs,
}

#[derive(clap::Args)]
pub struct Watch {
    /// Session ids or watch grants [default: FRAMESTEP_GRANT's session, or all of yours as they start]
    #[arg(value_name = "SESSION|GRANT")]
    sessions: Vec<String>,
    #[command(flatten)]
    page: PageArgs,
}

#[derive(clap::Args)]
struct PageArgs {
    /// The page's port on 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "PORT", default_value_t = 0, hide_default_value = true)]
    port: u16,
}

async fn serve(url: &str, context: &Context, interrupts: &mut Interrupts) -> Result<()> {
    Output::new(json!({"url": url}), url).print(context.json())?;
    note("Open that address in a browser. Ctrl-C ends the page.");
    interrupts.next().await;
    Ok(())
}

impl Open {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let default_folder = match &*extension(&self.file) {
            "toml" => self.file.with_file_name("."),
            _ => SCENARIO_FOLDER.into(),
        };
        if let Some(warning) = self.power_on.warning() {
            note(&format!("warning: {warning}"));
        }
        let options = OpenOptions {
            target: self.file,
            frame: self.frame,
            branch: self.branch,
            rom: self.rom,
            symbols: self.symbols,
            model: self.power_on.model,
            save: self.power_on.save,
            clock_seconds: self.power_on.rtc,
            ram_seed: self.power_on.ram_seed,
            folder: self.scenarios.unwrap_or(default_folder),
            out: RESULTS_FOLDER.into(),
            port: self.page.port,
        };

        let mut scope = self.owner.begin(context).await?;
        let served = async {
            let page = scope.interrupts.unless(scenario::open(&scope.owner, &options)).await??;
            serve(page.url(), context, &mut scope.interrupts).await
        };
        let served = served.await;
        let leftovers = scope.end().await;
        served.map(|()| Output::silent().warnings(leftovers))
    }
}

impl Watch {
    pub async fn run(self, context: &Context) -> Result<Output> {
        let mut interrupts = Interrupts::listen()?;
        let page = WatchPage::start("Live sessions", self.page.port).await;
        let page =
            page.map_err(|error| Failure::usage(format!("cannot serve the page: {error}")))?;
        interrupts.unless(self.fill(&page, context)).await??;
        serve(page.url(), context, &mut interrupts).await.map(|()| Output::silent())
    }

    /// Asks after each session once, so that a wrong id, grant or address is an error here.
    async fn fill(&self, page: &WatchPage, context: &Context) -> Result<()> {
        let add = async |client: Client, id: &str| -> Result<()> {
            page.add_whole(&client, &client.status(id).await?);
            Ok(())
        };
        for named in &self.sessions {
            match named.split_once(':') {
                Some((id, _)) => add(context.fresh_owner()?.with_grant(named), id).await?,
                None => add(context.owner()?, named.parse::<SessionId>()?.as_str()).await?,
            }
        }
        if self.sessions.is_empty() {
            let owner = context.owner()?;
            match owner.granted_session_id() {
                Some(id) => add(owner.clone(), id).await?,
                None => owner.sessions().await.map(|_| page.follow(&owner))?,
            }
        }
        Ok(())
    }
}
