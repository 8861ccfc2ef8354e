//! Files on their way in and out, in chunks.

use std::{
    fs::File,
    io::{Cursor, Read, Seek},
    time::Duration,
};

use bytes::Bytes;
use framestep_api::{CHUNK_BYTES, Reason};
use futures::{StreamExt, stream::BoxStream};
use tokio::sync::OwnedSemaphorePermit;
use tonic::{Status, Streaming};

use crate::{
    node::Node,
    refusal::{Refusal, Result},
};

/// A sender that has gone quiet must not keep its place for ever.
const IDLE: Duration = Duration::from_secs(60);

pub(super) type Download<T> = BoxStream<'static, Result<T, Status>>;

/// A file that is arriving. It holds one of the node's places for transfers.
pub(super) struct Upload<T> {
    stream: Streaming<T>,
    pub first: T,
    chunk_of: fn(&mut T) -> &mut Bytes,
    first_is_read: bool,
    received: u64,
    _room: OwnedSemaphorePermit,
}

async fn next<T>(stream: &mut Streaming<T>) -> Result<Option<T>, Status> {
    let stalled = |_| {
        Refusal::invalid(format!(
            "the upload sent nothing for {} s, so it was dropped",
            IDLE.as_secs()
        ))
    };
    tokio::time::timeout(IDLE, stream.message()).await.map_err(stalled)?
}

impl<T: Default> Upload<T> {
    pub async fn begin(
        node: &Node,
        mut stream: Streaming<T>,
        chunk_of: fn(&mut T) -> &mut Bytes,
    ) -> Result<Self, Status> {
        let _room = node.transfer_room().await?;
        let first = next(&mut stream).await?.unwrap_or_default();
        Ok(Self { stream, first, chunk_of, first_is_read: false, received: 0, _room })
    }

    /// Refuses as soon as the file has passed the named limit.
    pub async fn chunk(
        &mut self,
        (name, limit): (&'static str, u64),
    ) -> Result<Option<Bytes>, Status> {
        let chunk = match std::mem::replace(&mut self.first_is_read, true) {
            false => Some(std::mem::take((self.chunk_of)(&mut self.first))),
            true => next(&mut self.stream)
                .await?
                .map(|mut message| std::mem::take((self.chunk_of)(&mut message))),
        };
        self.received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        if self.received > limit {
            let message = format!("the file is over the limit of {limit} bytes ({name})");
            return Err(Refusal::new(Reason::LimitExceeded, message)
                .with_limit(name, limit)
                .into());
        }
        Ok(chunk)
    }

    pub async fn bytes(&mut self, limit: (&'static str, u64)) -> Result<Vec<u8>, Status> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk(limit).await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }
}

/// A nameless file on the store's disk, gone when it is closed.
pub(super) fn spool(node: &Node) -> Result<File> {
    Ok(tempfile::tempfile_in(&node.data_dir)?)
}

/// Sends `head`, which may carry more than a chunk, and then plain chunks. There is always a first message.
pub(super) fn download<T: Default + Send + 'static>(
    mut file: impl Read + Seek + Send + 'static,
    room: OwnedSemaphorePermit,
    head: T,
    chunk_of: fn(&mut T) -> &mut Bytes,
) -> Result<Download<T>> {
    file.rewind()?;
    let chunks = futures::stream::try_unfold(
        (file, Some(head), room),
        move |(mut file, head, room)| async move {
            let read = tokio::task::spawn_blocking(move || {
                let mut chunk = Vec::new();
                (&mut file).take(CHUNK_BYTES as u64).read_to_end(&mut chunk).map(|_| (file, chunk))
            });
            let (file, chunk) = read.await.map_err(Refusal::from)?.map_err(Refusal::from)?;
            if chunk.is_empty() && head.is_none() {
                return Ok(None);
            }
            let mut message = head.unwrap_or_default();
            *chunk_of(&mut message) = chunk.into();
            Ok(Some((message, (file, None, room))))
        },
    );
    Ok(chunks.boxed())
}

pub(super) fn download_bytes<T: Default + Send + 'static>(
    bytes: Vec<u8>,
    room: OwnedSemaphorePermit,
    head: T,
    chunk_of: fn(&mut T) -> &mut Bytes,
) -> Result<Download<T>> {
    download(Cursor::new(bytes), room, head, chunk_of)
}
