//! Starting an exploration, and a session at a state that it found.

use std::time::Duration;

use framestep_api::v1;
use framestep_gameboy::EMULATION_REVISION;
use framestep_types::Input;
use prost::Message;

use super::{ExplorationApi, Search, Setting};
use crate::{
    Caller, Owner, Refusal, Result,
    catalog::{Asker, ExplorationRecord, ExplorationStart, JobStatus, Metadata, WhenFull},
    jobs::{NewJob, Work},
    limits::within,
    service::{from_wire, to_wire},
    sessions::{Access, Created, Source, Summary},
};

impl ExplorationApi {
    pub(super) async fn start(
        &self,
        caller: &Caller,
        mut request: v1::StartExplorationRequest,
    ) -> Result<v1::StartExplorationResponse> {
        let owner = caller.owner()?;
        let limits = &self.limits;
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let ttl = from_wire::ttl(limits, request.ttl_ms)?;
        let plan = request.plan.ok_or_else(|| Refusal::invalid("an exploration needs a plan"))?;
        within!(limits.exploration_frames, plan.frames(), "frames in an exploration")?;
        let seconds = plan.time_ms().div_ceil(1000);
        within!(limits.exploration_seconds, seconds, "seconds of exploring")?;

        let mut warnings = Vec::new();
        let make = async {
            self.sessions.admission.check_open()?;
            let setting = self.load(owner, plan).await?;
            let game = setting.loaded.game.clone();
            let id = self.gate.ids.fresh();
            let owner = owner.clone();
            let make = self.catalog.blocking(move |_| {
                let work = Search::new(&setting, None)?;
                let Setting { plan, loaded, source } = setting;
                let state = match &source {
                    Source::Checkpoint(checkpoint) => Some(checkpoint.file.to_vec()),
                    Source::PowerOn { .. } => None,
                };
                let size = plan.encoded_len() + state.as_ref().map_or(0, Vec::len);
                let record = ExplorationRecord {
                    id,
                    meta: Metadata::new(&owner, size as u64, None),
                    rom: loaded.game.rom.info().sha256,
                    symbols: loaded.sources,
                    model: work.model,
                    from_checkpoint: state.is_some(),
                    emulation_revision: EMULATION_REVISION,
                    frames: plan.frames,
                    time: plan.time_ms.map(Duration::from_millis),
                    ttl,
                    threads: request.threads,
                    status: JobStatus { progress: work.progress().into(), ..JobStatus::default() },
                    result_bytes: 0,
                };
                let start = ExplorationStart { plan: plan.encode_to_vec(), state };
                Ok(NewJob { record, start, work })
            });
            let job = make.await?;
            warnings = to_wire::warnings(&game, job.record.model);
            Ok(job)
        };
        let (record, duplicate) = self.jobs.start_once(owner, key, Box::pin(make)).await?;
        let exploration = Some(self.describe(&record));
        Ok(v1::StartExplorationResponse { exploration, duplicate, warnings })
    }

    async fn load(&self, owner: &Owner, plan: v1::ExplorationPlan) -> Result<Setting> {
        let symbols = from_wire::symbol_sources(plan.symbol_files.clone())?;
        if plan.checkpoint_id.is_empty() {
            if plan.rom_sha256.is_empty() {
                return Err(Refusal::invalid("the plan needs a rom_sha256 or a checkpoint_id"));
            }
            let rom = from_wire::hash(&plan.rom_sha256)?;
            let owner = owner.clone();
            let load = self.catalog.blocking(move |catalog| {
                Setting::new(plan, catalog.load(&owner, rom, symbols, WhenFull::Refuse)?, None)
            });
            return load.await;
        }
        let power_on_fields = [
            ("rom_sha256", !plan.rom_sha256.is_empty()),
            ("model", plan.model != 0),
            ("save", !plan.save.is_empty()),
            ("clock_seconds", plan.clock_seconds.is_some()),
            ("ram_seed", plan.ram_seed.is_some()),
        ];
        if let Some((field, _)) = power_on_fields.iter().find(|(_, is_set)| *is_set) {
            let message = format!("a plan that starts at a checkpoint cannot also have {field}");
            return Err(Refusal::invalid(message));
        }
        let id = self.gate.ids.parse(&plan.checkpoint_id)?;
        let (loaded, checkpoint) =
            self.catalog.load_checkpoint(owner, &id, [symbols, Vec::new()]).await?;
        Setting::new(plan, loaded, Some(checkpoint))
    }

    pub(super) async fn fork(
        &self,
        caller: &Caller,
        mut request: v1::ForkExplorationRequest,
    ) -> Result<v1::ForkExplorationResponse> {
        let owner = caller.owner()?;
        let limits = &self.limits;
        let options = from_wire::without_wait(&mut request.options);
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let (mut spec, [symbols, _]) = from_wire::session_spec(limits, owner, key, 1, options)?;
        let route = &mut spec.consoles[0].route;
        route.splice(..0, Input::parse_list(&request.route)?);
        let frames = Input::total_frames(route);
        within!(limits.step_frames, frames, "frames in a route")?;
        if let Some(setup) = &spec.recording {
            crate::limits::check("max_frames", setup.limits.frames, frames, "recorded frames")?;
        }
        let load = async {
            let record = self.find(Asker::Owner(owner), &request.exploration_id)?;
            self.jobs.renew(&record.id);
            let symbols = if symbols.is_empty() { record.symbols.clone() } else { symbols };
            let read = self.catalog.blocking(move |catalog| {
                Setting::read(catalog, &record, symbols, WhenFull::Refuse)
            });
            let Setting { loaded, source, .. } = read.await?;
            Ok((loaded, source))
        };
        let Created { sessions, duplicate, .. } =
            self.sessions.create(spec, Box::pin(load)).await?;
        let (handle, now) = &sessions[0];
        let session =
            Some(Access::of_owner(handle.clone()).session(&self.catalog, &Summary::of(now, false)));
        Ok(v1::ForkExplorationResponse { session, duplicate })
    }
}
