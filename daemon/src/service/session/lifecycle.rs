//! Opening and closing sessions.

use framestep_api::{Reason, model_from_wire, v1};
use framestep_gameboy::ColourMode;
use framestep_types::Model;

use crate::{
    auth::Caller,
    limits::within,
    refusal::Result,
    service::{Api, from_wire, to_wire},
    sessions::{Ending, Need, Source, create},
};

const DEFAULT_INITIAL_FRAMES: u64 = 120;

/// A resend may wait for less than the original did.
fn without_wait(options: &mut Option<v1::SessionOptions>) -> v1::SessionOptions {
    let given = options.clone().unwrap_or_default();
    *options = Some(v1::SessionOptions { wait_ms: 0, ..given.clone() });
    given
}

impl Api {
    pub(super) async fn boot(
        &self,
        caller: &Caller,
        mut request: v1::CreateSessionRequest,
    ) -> Result<v1::CreateSessionResponse> {
        let (owner, limits) = (caller.owner()?, &self.0.limits);
        let options = without_wait(&mut request.options);
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let (plan, symbols) = from_wire::plan(limits, owner, key, 1, options)?;
        let (hash, model) =
            (from_wire::hash(&request.rom_sha256)?, model_from_wire(request.model)?);
        let initial_frames = request
            .initial_frames
            .unwrap_or(DEFAULT_INITIAL_FRAMES.min(limits.initial_frames) as u32);
        within!(limits.initial_frames, initial_frames, "initial frames")?;

        let principal = owner.principal.clone();
        let load = self.0.blocking(move |node| {
            let loaded = node.catalog.load(&principal, hash, symbols)?;
            let model = model.unwrap_or(loaded.game.rom.info().default_model());
            let save = (!request.save.is_empty()).then(|| request.save.into());
            Ok((
                loaded,
                Source::PowerOn {
                    model,
                    save,
                    clock_seconds: request.clock_seconds,
                    initial_frames,
                },
            ))
        });
        let created = create(&self.0, plan, load).await?;

        let game = created.handles[0].loaded.game.clone();
        let mut warnings = game.rom.info().warnings.clone();
        if model == Some(Model::Dmg) && game.rom.info().colour == ColourMode::CgbOnly {
            warnings
                .push("the cartridge is for Game Boy Color only, and may not play on a DMG".into());
        }
        for file in game.symbols.files() {
            warnings
                .extend(file.warnings.iter().map(|warning| format!("{}: {warning}", file.name)));
        }
        let access = created.handles[0].as_owner();
        Ok(v1::CreateSessionResponse {
            session: Some(access.session(&self.0, &created.views[0])),
            duplicate: created.duplicate,
            warnings,
            events: access.events(&created.receipt.events),
            errors: created.receipt.errors.iter().map(to_wire::runtime_error).collect(),
        })
    }

    pub(super) async fn fork(
        &self,
        caller: &Caller,
        mut request: v1::ForkCheckpointRequest,
    ) -> Result<v1::ForkCheckpointResponse> {
        let (owner, limits, count) = (caller.owner()?, &self.0.limits, request.count.max(1));
        within!(limits.batch_items, count, "sessions in one fork")?;
        let options = without_wait(&mut request.options);
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let (plan, symbols) = from_wire::plan(limits, owner, key, count.into(), options)?;
        let load = async {
            let record = self
                .0
                .catalog
                .checkpoint(&owner.principal, &self.0.parse_id(&request.checkpoint_id)?)?;
            let (principal, rom) = (owner.principal.clone(), record.rom);
            let symbols = if symbols.is_empty() { record.symbols.clone() } else { symbols };
            let loaded =
                self.0.blocking(move |node| node.catalog.load(&principal, rom, symbols)).await?;
            let saved = self.0.catalog.saved(&record.id, &loaded.game.rom).await?;
            Ok((loaded, Source::Checkpoint(saved)))
        };
        let created = create(&self.0, plan, load).await?;
        let sessions = created
            .handles
            .iter()
            .zip(&created.views)
            .map(|(handle, view)| handle.as_owner().session(&self.0, view));
        Ok(v1::ForkCheckpointResponse {
            sessions: sessions.collect(),
            duplicate: created.duplicate,
        })
    }

    pub(super) async fn close(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<v1::CloseSessionResponse> {
        let has_ended = |reason| {
            matches!(reason, Reason::SessionClosed | Reason::SessionExpired | Reason::SessionLost)
        };
        let closed = match self.0.access(caller, id, Need::Owner) {
            Ok(access) => access.handle.close(Ending::Closed).await.transpose()?,
            Err(refusal) if has_ended(refusal.reason()) => None,
            Err(refusal) => return Err(refusal),
        };
        let already_closed = closed.is_none();
        let tombstone = closed.or(self.0.sessions.tombstone(&id.parse()?));
        let recording_id = to_wire::or_empty(
            tombstone.as_ref().and_then(|tombstone| tombstone.recording.as_ref()),
        );
        Ok(v1::CloseSessionResponse { already_closed, recording_id })
    }
}
