//! Files to and from the daemon, in chunks. A transfer that is cut starts again from its first byte.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use bytes::{Buf, Bytes};
use framestep_api::{CHUNK_BYTES, Reason, v1};
use futures::{StreamExt, stream};

use crate::{
    Client, Download, Error, Result, Rom, Rpc, SymbolFile,
    files::{Draft, too_large},
    read_limited,
    transport::Fault,
};

/// A file to import: on disk, where it is read a chunk at a time, or in memory.
#[derive(Debug, Clone)]
pub enum Source {
    Path(PathBuf),
    Bytes(Bytes),
}

impl From<&Path> for Source {
    fn from(path: &Path) -> Self {
        Self::Path(path.into())
    }
}

impl From<Vec<u8>> for Source {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl Source {
    /// Refuses more than `limit` bytes, and reads what could not be read a second time.
    pub(crate) fn checked(self, what: &str, limit: u64) -> Result<Self> {
        match &self {
            Self::Bytes(bytes) if bytes.len() as u64 > limit => {
                Err(too_large(&"the file", what, limit))
            }
            Self::Path(path)
                if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= limit) =>
            {
                read_limited(path, what, limit).map(Self::from)
            }
            _ => Ok(self),
        }
    }

    fn open(&self) -> std::io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Path(path) => Box::new(File::open(path)?),
            Self::Bytes(bytes) => Box::new(bytes.clone().reader()),
        })
    }

    fn unreadable(&self, error: &std::io::Error) -> Fault {
        let path = if let Self::Path(path) = self { path } else { Path::new("") };
        Fault::Local(Error::file(path, error))
    }
}

impl Client {
    /// Stores a ROM on the node, unless it is there already, and describes it. In a fleet, call
    /// this on the client that [`Client::place`] gives. [`Client::run`] does both by itself.
    pub async fn upload_rom(&self, rom: &Rom) -> Result<v1::Rom> {
        let described =
            match self.call(v1::InspectRomRequest { sha256: rom.sha256().to_string() }).await {
                Err(error) if error.reason() == Reason::FileNotFound => {
                    self.upload_file(v1::FileKind::Rom, rom.bytes()).await?.rom
                }
                reply => reply?.rom,
            };
        Ok(described.unwrap_or_default())
    }

    pub async fn upload_symbols(&self, file: &SymbolFile) -> Result<v1::SymbolFile> {
        let sha256 = self.upload_file(v1::FileKind::Symbols, file.bytes()).await?.sha256;
        Ok(v1::SymbolFile { sha256, name: file.name().into() })
    }

    /// Sends the bytes as they are, whether or not the node has them.
    pub async fn upload_file(
        &self,
        kind: v1::FileKind,
        bytes: &Bytes,
    ) -> Result<v1::UploadFileResponse> {
        let message = move |chunk| v1::UploadFileRequest { kind: kind.into(), chunk };
        self.upload(&Source::Bytes(bytes.clone()), message).await
    }

    pub(crate) async fn upload<R: Rpc>(
        &self,
        source: &Source,
        message: impl Fn(Bytes) -> R + Clone + Send + Sync + 'static,
    ) -> Result<R::Reply> {
        let mut retry = self.retry(&message(Bytes::new()));
        self.resend(&mut retry, || self.upload_once(source, message.clone())).await
    }

    async fn upload_once<R: Rpc>(
        &self,
        source: &Source,
        message: impl Fn(Bytes) -> R + Send + 'static,
    ) -> Result<R::Reply, Fault> {
        let mut reader = source.open().map_err(|error| source.unreadable(&error))?;
        let read_error = Arc::new(OnceLock::new());
        let (slot, mut first) = (read_error.clone(), true);
        // An empty file still sends one message, which carries the request's other fields.
        let messages = std::iter::from_fn(move || {
            let mut chunk = Vec::new();
            let read = reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk);
            let length = read.map_err(|error| slot.set(error)).ok()?;
            (std::mem::take(&mut first) || length > 0)
                .then(|| message(chunk.into()).encode_to_vec().into())
        });
        let messages = stream::iter(messages).boxed();
        let reply =
            async { self.open(R::PATH, self.node_for(""), messages).await?.only().await }.await;
        read_error.get().map_or(reply, |error| Err(source.unreadable(error)))
    }

    /// An export, clip or report: its bytes, and the other fields of its first message.
    pub async fn download<R: Download>(&self, request: R) -> Result<(Vec<u8>, R::Reply)> {
        let append = |bytes: &mut Vec<u8>, chunk: &[u8]| {
            bytes.extend_from_slice(chunk);
            Ok(())
        };
        self.download_into(&request, || Ok(Vec::new()), append).await
    }

    /// The same into a file, which is whole or as it was before.
    pub async fn download_to<R: Download>(&self, request: R, path: &Path) -> Result<R::Reply> {
        let (draft, first) =
            self.download_into(&request, || Draft::new(path), Draft::append).await?;
        draft.finish()?;
        Ok(first)
    }

    async fn download_into<R: Download, S>(
        &self,
        request: &R,
        new_sink: impl Fn() -> Result<S>,
        append: fn(&mut S, &[u8]) -> Result<()>,
    ) -> Result<(S, R::Reply)> {
        let attempt = || async {
            let mut sink = new_sink().map_err(Fault::Local)?;
            let mut replies = self.send(request).await?;
            let mut first = None;
            while let Some(mut reply) = replies.next().await? {
                append(&mut sink, &R::take_chunk(&mut reply)).map_err(Fault::Local)?;
                first.get_or_insert(reply);
            }
            Ok((sink, first.unwrap_or_default()))
        };
        self.resend(&mut self.retry(request), attempt).await
    }
}
