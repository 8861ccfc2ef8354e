//! Questions about the inside of frames, put to a daemon or answered in this process.

use std::sync::Arc;

use framestep_client::{Client, Error, Filter, Reason, Result, SymbolFile, Unary, v1};
use framestep_debugger::{DEFAULT_MAX_FRAMES, DebugError, Debugger, Source};
use framestep_recording::{Archive, ReplayError};
use framestep_session::complete;
use tokio::sync::oneshot;

use crate::{
    archive::{self, node_of},
    error::session_has_ended,
    game::Cartridge,
    review,
    sources::{HasPlaces, Sources},
};

/// A run that questions are asked about.
pub enum Subject {
    Archive(Archive),
    /// By its id, on a daemon.
    Recording(Client, String),
    Session(Client, String),
}

impl Subject {
    /// The ids of sessions and recordings are spelled alike, so the daemon is asked which it is. A
    /// session that has ended stands for its last recording.
    pub async fn of_id(client: Client, id: &str) -> Result<Self> {
        let no_session = match client.status(id).await {
            Ok(_) => return Ok(Self::Session(client, id.into())),
            Err(error) if session_has_ended(&error) => error,
            Err(error) => return Err(error),
        };
        match client.recording(id).await {
            Ok(_) => return Ok(Self::Recording(client, id.into())),
            Err(error) if error.reason() == Reason::RecordingNotFound => {}
            Err(error) => return Err(error),
        }
        match last_recording(&client, id).await? {
            Some(recording) => Ok(Self::Recording(client, recording)),
            None => Err(no_session),
        }
    }

    async fn into_archive(self) -> Result<Archive> {
        match self {
            Self::Archive(archive) => Ok(archive),
            Self::Recording(client, id) => archive::fetch(&client, &id).await,
            Self::Session(client, id) => {
                let moment = client.status(&id).await?.moment.unwrap_or_default();
                if moment.recording_id.is_empty() {
                    let message = "a session that is not recording answers only with the ROM and symbols that it was started with";
                    return Err(Error::invalid(Reason::InvalidArgument, message));
                }
                archive::fetch(&client, &moment.recording_id).await
            }
        }
    }
}

async fn last_recording(client: &Client, session_id: &str) -> Result<Option<String>> {
    let filter = Filter { session_id: Some(session_id.into()), mine: false, newest: Some(1) };
    let listing = client.on_node(node_of(session_id)).recordings(&filter).await?;
    Ok(listing.items.into_iter().next().map(|recording| recording.recording_id))
}

#[derive(Default)]
pub struct Options {
    /// Of a recording. Unset: the last.
    pub branch: Option<u32>,
    /// For a recording that does not hold its own.
    pub rom: Option<Cartridge>,
    /// Used beside those of the recording.
    pub symbols: Vec<SymbolFile>,
    pub sources: Sources,
}

/// Answers questions about one [`Subject`]. Their places have the files and lines of `sources`.
pub struct Investigation {
    answerer: Answerer,
    branch: Option<u32>,
    pub sources: Sources,
}

enum Answerer {
    ThisProcess(Debugger),
    Daemon { client: Client, session_id: String, recording_id: String },
}

impl Investigation {
    /// A daemon knows only its own ROM and symbols, so with others the recording is fetched.
    pub async fn open(subject: Subject, options: Options) -> Result<Self> {
        let Options { branch, rom, symbols, sources } = options;
        let as_it_is = rom.is_none() && symbols.is_empty();
        let answerer = match subject {
            Subject::Session(client, session_id) if as_it_is => {
                Answerer::Daemon { client, session_id, recording_id: String::new() }
            }
            Subject::Recording(client, recording_id) if as_it_is => {
                Answerer::Daemon { client, session_id: String::new(), recording_id }
            }
            subject => {
                let archive = subject.into_archive().await?;
                Answerer::ThisProcess(debugger(archive, branch, rom, symbols)?)
            }
        };
        Ok(Self { answerer, branch, sources })
    }

    /// The request's ids and branch are filled in here. Dropping the call stops the work.
    pub async fn ask<Q: Question>(&self, request: Q) -> Result<Q::Reply> {
        self.ask_branch(self.branch, request).await
    }

    /// The one that was named, or else all. `None` is the last.
    pub(crate) async fn branches(&self) -> Result<Vec<Option<u32>>> {
        let last = match &self.answerer {
            _ if self.branch.is_some() => return Ok(vec![self.branch]),
            Answerer::ThisProcess(debugger) => match &debugger.source {
                Source::Recording { archive, .. } => archive.journal().totals().branch,
                Source::Stretches(_) => 0,
            },
            Answerer::Daemon { client, session_id, recording_id } if session_id.is_empty() => {
                client.recording(recording_id).await?.branches.saturating_sub(1)
            }
            Answerer::Daemon { client, session_id, .. } => {
                client.status(session_id).await?.moment.unwrap_or_default().branch
            }
        };
        Ok((0..last).map(Some).chain([None]).collect())
    }

    pub(crate) async fn ask_branch<Q: Question>(
        &self,
        branch: Option<u32>,
        mut request: Q,
    ) -> Result<Q::Reply> {
        let mut reply = match &self.answerer {
            Answerer::Daemon { client, session_id, recording_id } => {
                request.address(session_id, recording_id, branch);
                client.call(request).await?
            }
            Answerer::ThisProcess(debugger) => {
                let mut debugger = debugger.clone();
                if let Source::Recording { branch: asked, .. } = &mut debugger.source {
                    *asked = branch;
                }
                answer_here(debugger, request).await?
            }
        };
        self.sources.locate(&mut reply);
        Ok(reply)
    }
}

fn debugger(
    archive: Archive,
    branch: Option<u32>,
    rom: Option<Cartridge>,
    mut symbols: Vec<SymbolFile>,
) -> Result<Debugger> {
    let mut game = archive.game(rom).map_err(|error| match error {
        ReplayError::NoRom(_) => Error::invalid(
            Reason::CannotReplay,
            format!("{error}, which the recording does not hold; name that ROM too"),
        ),
        _ => review::refusal(error),
    })?;
    if !symbols.is_empty() {
        let mut own = archive::symbol_files(&archive).map_err(|it| review::refusal(it.into()))?;
        own.retain(|file| symbols.iter().all(|given| given.sha256() != file.sha256()));
        symbols.extend(own);
        let all = SymbolFile::parse_all(&symbols);
        game.symbols =
            Arc::new(all.map_err(|error| Error::invalid(Reason::InvalidSymbols, error))?);
    }
    // Nobody else waits for this process, so it looks at the whole of a recording.
    let max_frames = archive.journal().totals().frames.max(DEFAULT_MAX_FRAMES);
    Ok(Debugger { game, source: Source::Recording { archive, branch }, max_frames, parallel: true })
}

async fn answer_here<Q: Question>(debugger: Debugger, request: Q) -> Result<Q::Reply> {
    let (mut sender, receiver) = oneshot::channel();
    tokio::task::spawn_blocking(move || {
        complete(async {
            let answer = tokio::select! {
                answer = request.answer(&debugger) => answer,
                () = sender.closed() => return,
            };
            // It fails only when the caller has just gone.
            let _ = sender.send(answer.map_err(refusal));
        })
    });
    let failed = |_| Error::invalid(Reason::CannotReplay, "the replay ended without an answer");
    receiver.await.map_err(failed)?
}

fn refusal(error: DebugError) -> Error {
    let reason = match error {
        DebugError::Replay(error) => return review::refusal(error),
        DebugError::Invalid(_) => Reason::InvalidArgument,
        DebugError::Expression(_) => Reason::InvalidExpression,
        DebugError::TooManyFrames { .. } => Reason::LimitExceeded,
    };
    Error::invalid(reason, error)
}

/// A request of the API's `DebugService`.
pub trait Question: Unary<Reply: HasPlaces + Send + 'static> + Send + 'static {
    fn address(&mut self, session_id: &str, recording_id: &str, branch: Option<u32>);

    fn answer(&self, debugger: &Debugger) -> impl Future<Output = Result<Self::Reply, DebugError>>;
}

macro_rules! questions {
    ($($request:ident: $method:ident;)*) => {$(
        impl Question for v1::$request {
            fn address(&mut self, session_id: &str, recording_id: &str, branch: Option<u32>) {
                self.session_id = session_id.into();
                self.recording_id = recording_id.into();
                self.branch = branch;
            }

            async fn answer(&self, debugger: &Debugger) -> Result<Self::Reply, DebugError> {
                debugger.$method(self).await
            }
        }
    )*};
}

questions! {
    ExplainRequest: explain;
    FindWritesRequest: find_writes;
    ListInstructionsRequest: list_instructions;
    DisassembleRequest: disassemble;
    FindHitRequest: find_hit;
    DrawVideoRequest: draw_video;
    CallRoutineRequest: call_routine;
    MeasureCoverageRequest: measure_coverage;
    SearchMemoryRequest: search_memory;
}
