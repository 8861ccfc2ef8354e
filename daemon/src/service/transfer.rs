//! Files on their way in and out, in chunks.

use std::{
    fs::File,
    io::{Read, Seek},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use framestep_api::{CHUNK_BYTES, Reason};
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Status, Streaming};

use crate::{Refusal, Result, catalog::blocking};

/// A transfer waits this long for a place, because many jobs of a CI farm upload at the same moment.
const WAIT_FOR_PLACE: Duration = Duration::from_secs(5);
/// A sender that has gone quiet must not keep its place for ever.
const IDLE: Duration = Duration::from_secs(60);

pub(super) type Download<T> = BoxStream<'static, Result<T, Status>>;

/// The node's places for files that are being sent or made.
#[derive(Clone)]
pub(crate) struct Transfers {
    places: Arc<Semaphore>,
    limit: u64,
    spool_folder: PathBuf,
}

impl Transfers {
    pub fn new(limit: u64, spool_folder: PathBuf) -> Self {
        Self { places: Arc::new(Semaphore::new(limit as usize)), limit, spool_folder }
    }

    pub(super) async fn place(&self) -> Result<OwnedSemaphorePermit> {
        match tokio::time::timeout(WAIT_FOR_PLACE, self.places.clone().acquire_owned()).await {
            Ok(Ok(place)) => Ok(place),
            _ => Err(Refusal::busy("files are being sent or made", "transfers", self.limit)),
        }
    }

    /// A nameless file on the store's disk, gone when it is closed.
    pub(super) fn spool(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(&self.spool_folder)?)
    }

    /// Gives the first message without its chunk, and the whole file that is still to be read.
    pub(super) async fn receive<T: Default + Send + 'static>(
        &self,
        mut messages: Streaming<T>,
        chunk_of: fn(&mut T) -> &mut Bytes,
    ) -> Result<(T, Upload), Status> {
        let place = self.place().await?;
        let mut first = unless_stalled(messages.message()).await?.unwrap_or_default();
        let take_chunk = move |message: &mut T| std::mem::take(chunk_of(message));
        let first_chunk = stream::iter([Ok(take_chunk(&mut first))]);
        let chunks =
            first_chunk.chain(messages.map_ok(move |mut message| take_chunk(&mut message)));
        Ok((first, Upload { chunks: chunks.boxed(), received: 0, place }))
    }
}

async fn unless_stalled<T>(next: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    let stalled = |_| {
        let seconds = IDLE.as_secs();
        Refusal::invalid(format!("the upload sent nothing for {seconds} s, so it was dropped"))
    };
    tokio::time::timeout(IDLE, next).await.map_err(stalled)?
}

/// A file that is arriving.
pub(super) struct Upload {
    chunks: BoxStream<'static, Result<Bytes, Status>>,
    received: u64,
    pub place: OwnedSemaphorePermit,
}

impl Upload {
    /// Refuses as soon as the file has passed the named limit.
    pub async fn chunk(&mut self, name: &'static str, limit: u64) -> Result<Option<Bytes>, Status> {
        let Some(chunk) = unless_stalled(self.chunks.try_next()).await? else { return Ok(None) };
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
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }
}

/// Sends `head`, which may carry more than a chunk, and then plain chunks.
pub(super) fn download<T: Default + Send + 'static>(
    mut file: impl Read + Seek + Send + 'static,
    place: OwnedSemaphorePermit,
    mut head: T,
    chunk_of: fn(&mut T) -> &mut Bytes,
) -> Result<Download<T>> {
    file.rewind()?;
    let messages = chunks(Box::new(file), place).map_ok(move |chunk| {
        let mut message = std::mem::take(&mut head);
        *chunk_of(&mut message) = chunk;
        message
    });
    Ok(messages.boxed())
}

/// An empty file has one empty chunk, so that there is always a first message.
fn chunks(file: Box<dyn Read + Send>, place: OwnedSemaphorePermit) -> Download<Bytes> {
    let chunks = stream::try_unfold((file, place, true), async |(mut file, place, is_first)| {
        let read = blocking(move || {
            let mut chunk = Vec::new();
            (&mut file).take(CHUNK_BYTES as u64).read_to_end(&mut chunk).map(|_| (file, chunk))
        });
        let (file, chunk) = read.await.map_err(Refusal::from)?.map_err(Refusal::from)?;
        Ok((is_first || !chunk.is_empty()).then(|| (chunk.into(), (file, place, false))))
    });
    chunks.boxed()
}
