//! Opening and closing sessions.

use std::{sync::Arc, time::Instant};

use framestep_api::{Reason, v1};
use framestep_types::Console;
use prost::Message;

use super::SessionApi;
use crate::{
    Caller, Result,
    catalog::{GameFiles, WhenFull},
    limits::within,
    service::{from_wire, status::MESSAGE_BYTES, to_wire},
    sessions::{Access, Created, Ending, Need, Source, Summary},
};

const DEFAULT_INITIAL_FRAMES: u64 = 120;

/// Leaves out of all but the first session what they share, which brings 4,096 well under the limit.
fn abridge(response: &mut v1::ForkCheckpointResponse) {
    response.abridged = true;
    for session in response.sessions.iter_mut().skip(1) {
        session.labels.clear();
        session.symbol_files.clear();
        session.watches.clear();
        session.task = None;
        session.recording = None;
        session.partner = None;
    }
}

impl SessionApi {
    pub(super) async fn boot(
        &self,
        caller: &Caller,
        mut request: v1::CreateSessionRequest,
        deadline: Option<Instant>,
    ) -> Result<v1::CreateSessionResponse> {
        let owner = caller.owner()?;
        let limits = &self.limits;
        let options = from_wire::without_wait(&mut request.options);
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let (spec, [symbols, partner_symbols]) =
            from_wire::session_spec(limits, owner, key, 1, options)?;
        let first = GameFiles { rom: from_wire::hash(&request.rom_sha256)?, symbols };
        let second = request.link.as_ref().map(|link| from_wire::hash(&link.rom_sha256));
        let second = second
            .transpose()?
            .map(|rom| GameFiles { rom, symbols: partner_symbols }.beside(&first));
        let initial_frames = request
            .initial_frames
            .unwrap_or(DEFAULT_INITIAL_FRAMES.min(limits.initial_frames) as u32);
        within!(limits.initial_frames, initial_frames, "initial frames")?;

        let room = self.reply_memory.reserve(caller, 0)?;
        let owner = owner.clone();
        let load = self.catalog.blocking(move |catalog| {
            let loaded = catalog.load_consoles(&owner, first, second, WhenFull::Refuse)?;
            let v1::CreateSessionRequest { model, save, clock_seconds, ram_seed, link, .. } =
                request;
            let mut settings = from_wire::power_on(&loaded, model, &save, clock_seconds, ram_seed)?;
            if let Some((link, partner)) = link.zip(loaded.partner.as_deref()) {
                let v1::Link { model, save, clock_seconds, ram_seed, .. } = link;
                let its_own = from_wire::power_on(partner, model, &save, clock_seconds, ram_seed)?;
                settings.partner = Some(Box::new(its_own));
            }
            let settings = Arc::new(settings);
            Ok((loaded, Source::PowerOn { settings, initial_frames }))
        });
        let Created { sessions, duplicate, initial } =
            self.sessions.create(spec, Box::pin(load)).await?;
        let receipt =
            initial.as_ref().map(|commit| room.fit(commit).receipt.clone()).unwrap_or_default();

        let (handle, committed) = &sessions[0];
        let mut faults = Vec::new();
        if let Some(death) = initial.and_then(|commit| committed.death_in(&commit, Console::First))
        {
            self.debuggers.explain([((handle.clone(), death), &mut faults)], deadline).await;
        }
        let warnings_of = |console| {
            let model = committed.session.side(console).machine().model();
            to_wire::warnings(&handle.loaded.side(console).game, model)
        };
        let mut warnings = warnings_of(Console::First);
        if handle.is_linked() {
            let its_own =
                warnings_of(Console::Second).into_iter().filter(|it| !warnings.contains(it));
            warnings.append(&mut its_own.map(|warning| format!("console 2: {warning}")).collect());
        }
        let access = Access::of_owner(handle.clone());
        Ok(v1::CreateSessionResponse {
            session: Some(access.session(&self.catalog, &Summary::of(committed, false))),
            duplicate,
            warnings,
            events: access.events(&receipt.events),
            errors: receipt.errors.iter().map(to_wire::runtime_error).collect(),
            faults,
        })
    }

    pub(super) async fn fork(
        &self,
        caller: &Caller,
        mut request: v1::ForkCheckpointRequest,
    ) -> Result<v1::ForkCheckpointResponse> {
        let owner = caller.owner()?;
        let limits = &self.limits;
        let count = request.count.max(1);
        within!(limits.batch_items, count, "sessions in one fork")?;
        let options = from_wire::without_wait(&mut request.options);
        let key = from_wire::request_key(std::mem::take(&mut request.request_id), &request)?;
        let (spec, symbols) = from_wire::session_spec(limits, owner, key, count.into(), options)?;
        let load = async {
            let id = self.gate.ids.parse(&request.checkpoint_id)?;
            let (loaded, checkpoint) = self.catalog.load_checkpoint(owner, &id, symbols).await?;
            Ok((loaded, Source::Checkpoint(checkpoint)))
        };
        let Created { sessions, duplicate, .. } =
            self.sessions.create(spec, Box::pin(load)).await?;
        let sessions = sessions.into_iter().map(|(handle, now)| {
            Access::of_owner(handle).session(&self.catalog, &Summary::of(&now, false))
        });
        let mut response =
            v1::ForkCheckpointResponse { sessions: sessions.collect(), duplicate, abridged: false };
        if response.encoded_len() > MESSAGE_BYTES {
            abridge(&mut response);
        }
        Ok(response)
    }

    pub(super) async fn close(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<v1::CloseSessionResponse> {
        let has_ended = |reason| {
            matches!(reason, Reason::SessionClosed | Reason::SessionExpired | Reason::SessionLost)
        };
        let closed = match self.sessions.access(caller, id, Need::Owner) {
            Ok(access) => access.handle.close(Ending::Closed).await?,
            Err(refusal) if has_ended(refusal.reason()) => None,
            Err(refusal) => return Err(refusal),
        };
        let already_closed = closed.is_none();
        let tombstone = closed.or(self.sessions.registry.tombstone(&id.parse()?));
        let recording_id = to_wire::or_empty(tombstone.and_then(|ended| ended.recording.clone()));
        Ok(v1::CloseSessionResponse { already_closed, recording_id })
    }
}
