//! TCP and Unix listeners, as one stream of connections with a limit on how many are open.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures::{Stream, StreamExt, stream::BoxStream};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpListener,
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_stream::wrappers::TcpListenerStream;

use super::{Address, StartError};

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub(super) struct Listener {
    /// As bound: port 0 has become the real one.
    pub address: Address,
    pub reachable_from_other_hosts: bool,
    sockets: BoxStream<'static, io::Result<Box<dyn Socket>>>,
}

fn cannot_listen(address: &Address, error: &io::Error) -> StartError {
    StartError::Environment(match error.kind() {
        io::ErrorKind::AddrInUse => {
            format!(
                "{address} is in use, perhaps by another framestepd; stop that, or choose another with --listen"
            )
        }
        _ => format!("cannot listen on {address}: {error}"),
    })
}

impl Listener {
    pub async fn bind(address: &Address) -> Result<Self, StartError> {
        let bound = match address {
            Address::Tcp(host_and_port) => Self::tcp(host_and_port).await,
            Address::Unix(path) => Self::unix(path).await,
        };
        bound.map_err(|error| cannot_listen(address, &error))
    }

    async fn tcp(host_and_port: &str) -> io::Result<Self> {
        let listener = TcpListener::bind(host_and_port).await?;
        let bound = listener.local_addr()?;
        let sockets = TcpListenerStream::new(listener).map(|accepted| {
            let socket = accepted?;
            // tonic ignores its own setting for connections that it did not accept itself.
            socket.set_nodelay(true)?;
            Ok(Box::new(socket) as Box<dyn Socket>)
        });
        Ok(Self {
            address: Address::Tcp(bound.to_string()),
            reachable_from_other_hosts: !bound.ip().to_canonical().is_loopback(),
            sockets: sockets.boxed(),
        })
    }

    #[cfg(unix)]
    async fn unix(path: &std::path::Path) -> io::Result<Self> {
        use std::os::unix::fs::FileTypeExt;

        use tokio::net::{UnixListener, UnixStream};

        struct RemovedOnDrop(std::path::PathBuf);
        impl Drop for RemovedOnDrop {
            fn drop(&mut self) {
                let _ = std::fs::remove_file(&self.0);
            }
        }

        // A killed daemon leaves its socket behind. Anything else at the path is not ours to remove.
        let is_socket = path.metadata().is_ok_and(|metadata| metadata.file_type().is_socket());
        let refused = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
        if is_socket && UnixStream::connect(path).await.is_err_and(refused) {
            std::fs::remove_file(path)?;
        }
        let listener = tokio_stream::wrappers::UnixListenerStream::new(UnixListener::bind(path)?);
        let file = RemovedOnDrop(path.into());
        let sockets = listener.map(move |accepted| {
            let _lives_as_long_as_the_listener = &file;
            Ok(Box::new(accepted?) as Box<dyn Socket>)
        });
        Ok(Self {
            address: Address::Unix(path.into()),
            reachable_from_other_hosts: false,
            sockets: sockets.boxed(),
        })
    }

    #[cfg(not(unix))]
    async fn unix(_: &std::path::Path) -> io::Result<Self> {
        Err(io::Error::other("this system has no Unix sockets; use HOST:PORT"))
    }
}

/// Past `limit`, a new connection is closed at once, so that its client fails fast and tries again.
pub(super) fn connections(
    listeners: Vec<Listener>,
    limit: u64,
) -> impl Stream<Item = io::Result<Connection>> {
    let room = Arc::new(Semaphore::new(limit as usize));
    futures::stream::select_all(listeners.into_iter().map(|listener| listener.sockets)).filter_map(
        move |accepted| {
            let room = room.clone();
            async move {
                match (accepted, room.try_acquire_owned()) {
                    (Ok(socket), Ok(_room)) => return Some(Ok(Connection { socket, _room })),
                    (Ok(_), Err(_)) => {
                        tracing::warn!(limit, "closed a connection past limits.connections")
                    }
                    (Err(error), _) => {
                        // Mostly out of file handles, which an immediate retry would only spin on.
                        tracing::warn!(%error, "cannot accept a connection");
                        tokio::time::sleep(Duration::from_millis(50)).await;
                    }
                }
                None
            }
        },
    )
}

pub(super) struct Connection {
    socket: Box<dyn Socket>,
    _room: OwnedSemaphorePermit,
}

impl tonic::transport::server::Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
