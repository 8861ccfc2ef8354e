//! Files on their way in and out, in chunks.

use std::{
    fs::File,
    io::{self, PipeReader, PipeWriter, Read, Write},
    path::PathBuf,
    sync::Arc,
    thread,
    time::Duration,
};

use bytes::Bytes;
use framestep_api::{CHUNK_BYTES, Reason};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use crate::{Budget, Caller, Charge, Limits, Refusal, Result, catalog::blocking};

/// A transfer waits this long for a place, because many jobs of a CI farm upload at the same moment.
const WAIT_FOR_PLACE: Duration = Duration::from_secs(5);

pub(super) type Download<T> = BoxStream<'static, Result<T, Status>>;

/// The node's places for files that are being sent or made.
#[derive(Clone)]
pub(crate) struct Transfers {
    places: Arc<Budget>,
    pub memory: Arc<Budget>,
    idle: Duration,
    spool_folder: PathBuf,
}

/// One transfer's place, and its room for what it holds in memory.
pub(super) struct Place {
    _place: Charge,
    pub memory: Charge,
    /// A caller that has gone quiet must not keep its place for ever.
    idle: Duration,
}

impl Transfers {
    pub fn new(limits: &Limits, spool_folder: PathBuf) -> Self {
        Self {
            places: Budget::new("transfers", limits.transfers, "files are being sent or made"),
            memory: Budget::new(
                "transfer_bytes",
                limits.transfer_bytes,
                "bytes of files are being sent",
            ),
            idle: Duration::from_secs(limits.transfer_idle_seconds),
            spool_folder,
        }
    }

    pub(super) async fn place(&self, caller: &Caller) -> Result<Place> {
        let account = caller.account();
        let place = timeout(WAIT_FOR_PLACE, self.places.wait_for(&account, 1)).await;
        let _place = place.map_err(|_| self.places.busy())?;
        Ok(Place { _place, memory: self.memory.open(&account), idle: self.idle })
    }

    /// A nameless file on the store's disk, gone when it is closed.
    pub(super) fn spool(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(&self.spool_folder)?)
    }

    /// Gives the first message without its chunk, and the whole file that is still to be read.
    pub(super) async fn receive<T: Default + Send + 'static>(
        &self,
        caller: &Caller,
        mut messages: Streaming<T>,
        chunk_of: fn(&mut T) -> &mut Bytes,
    ) -> Result<(T, Upload), Status> {
        let place = self.place(caller).await?;
        let mut first = place.unless_stalled(messages.message()).await?.unwrap_or_default();
        let take_chunk = move |message: &mut T| std::mem::take(chunk_of(message));
        let first_chunk = stream::iter([Ok(take_chunk(&mut first))]);
        let chunks =
            first_chunk.chain(messages.map_ok(move |mut message| take_chunk(&mut message)));
        Ok((first, Upload { chunks: chunks.boxed(), received: 0, place }))
    }
}

impl Place {
    fn stalled(&self) -> Refusal {
        let (name, seconds) = ("transfer_idle_seconds", self.idle.as_secs());
        let message =
            format!("the transfer did not move for {seconds} s ({name}), so it was dropped");
        Refusal::new(Reason::LimitExceeded, message).with_limit(name, seconds)
    }

    async fn unless_stalled<T>(
        &self,
        next: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        timeout(self.idle, next).await.map_err(|_| self.stalled())?
    }

    /// Sends `head`, which may carry more than a chunk, and then plain chunks.
    pub fn download_bytes<T: Default + Send + 'static>(
        self,
        file: Vec<u8>,
        head: T,
        chunk_of: fn(&mut T) -> &mut Bytes,
    ) -> Result<Download<T>> {
        self.memory.grow_to(file.len() as u64)?;
        self.download_written(move |mut pipe| Ok(pipe.write_all(&file)?), head, chunk_of)
    }

    /// The same for a file that is sent as it is written, and so needs neither memory nor disk.
    pub fn download_written<T: Default + Send + 'static>(
        self,
        write: impl FnOnce(PipeWriter) -> Result<()> + Send + 'static,
        mut head: T,
        chunk_of: fn(&mut T) -> &mut Bytes,
    ) -> Result<Download<T>> {
        let messages = self.chunks(Box::new(write))?.map_ok(move |chunk| {
            let mut message = std::mem::take(&mut head);
            *chunk_of(&mut message) = chunk;
            message
        });
        Ok(messages.boxed())
    }

    /// A task of its own moves the file, since a reply that nobody reads is not polled and so could
    /// not time out.
    fn chunks(
        self,
        write: Box<dyn FnOnce(PipeWriter) -> Result<()> + Send>,
    ) -> Result<Download<Bytes>> {
        let (file, pipe) = io::pipe()?;
        let (sender, receiver) = mpsc::channel(1);
        // Not on the pool of blocking threads, which writers that wait for their readers could fill.
        let writing = thread::Builder::new().name("download".into()).spawn(|| write(pipe))?;
        let moving = tokio::spawn(async move {
            let sent = self.send(file, sender).await;
            let written = blocking(|| writing.join()).await?;
            sent.and(written.unwrap_or_else(|_| {
                Err(Refusal::unknown_outcome("an internal fault stopped the work"))
            }))
        });
        let failure = stream::once(moving).filter_map(async |moved| {
            Some(Err(moved.map_err(Refusal::from).flatten().err()?.into()))
        });
        Ok(ReceiverStream::new(receiver).map(Ok).chain(failure).boxed())
    }

    /// An empty file has one empty chunk, so that there is always a first message.
    async fn send(&self, mut file: PipeReader, sender: mpsc::Sender<Bytes>) -> Result<()> {
        let mut is_first = true;
        while let Ok(room) =
            timeout(self.idle, sender.reserve()).await.map_err(|_| self.stalled())?
        {
            let read = blocking(move || {
                let mut chunk = Vec::new();
                (&mut file).take(CHUNK_BYTES as u64).read_to_end(&mut chunk).map(|_| (file, chunk))
            });
            let chunk;
            (file, chunk) = read.await??;
            if chunk.is_empty() && !is_first {
                break;
            }
            room.send(chunk.into());
            is_first = false;
        }
        Ok(())
    }
}

/// A file that is arriving.
pub(super) struct Upload {
    chunks: BoxStream<'static, Result<Bytes, Status>>,
    received: u64,
    pub place: Place,
}

impl Upload {
    /// Refuses as soon as the file has passed the named limit.
    pub async fn chunk(&mut self, name: &'static str, limit: u64) -> Result<Option<Bytes>, Status> {
        let Some(chunk) = self.place.unless_stalled(self.chunks.try_next()).await? else {
            return Ok(None);
        };
        self.received += chunk.len() as u64;
        if self.received > limit {
            let message = format!("the file is over the limit of {limit} bytes ({name})");
            return Err(Refusal::new(Reason::LimitExceeded, message)
                .with_limit(name, limit)
                .into());
        }
        Ok(Some(chunk))
    }

    pub async fn bytes(&mut self, name: &'static str, limit: u64) -> Result<Vec<u8>, Status> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk(name, limit).await? {
            self.place.memory.grow_to(self.received)?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }
}
