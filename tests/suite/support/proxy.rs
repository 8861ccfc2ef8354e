use std::{net::SocketAddr, sync::Arc};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    runtime::Runtime,
    sync::Notify,
};

/// Anything longer than HTTP/2's own pings and window updates is a reply.
const SHORTEST_REPLY: usize = 48;

/// A TCP proxy in front of a daemon, which loses replies and cuts connections. It has a thread of
/// its own, so it goes on while a test waits for a command.
pub struct Proxy {
    address: SocketAddr,
    state: Arc<State>,
    runtime: Option<Runtime>,
}

#[derive(Default)]
struct State {
    plan: Mutex<Plan>,
    cut: Notify,
}

#[derive(Default)]
struct Plan {
    /// The reply to the next request that holds these bytes is lost.
    doomed: Option<Vec<u8>>,
    then_go_down: bool,
    down: bool,
    frozen: bool,
    lost_replies: usize,
    request_bytes: usize,
}

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

impl Proxy {
    /// `daemon` is `host:port` or `unix:PATH`.
    pub fn to(daemon: &str) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_io()
            .build()
            .unwrap();
        let (address, state) = (listener.local_addr().unwrap(), Arc::<State>::default());
        let (daemon, shared) = (daemon.to_string(), state.clone());
        runtime.spawn(async move {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, daemon.clone(), shared.clone()));
            }
        });
        Self { address, state, runtime: Some(runtime) }
    }

    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// Lets the next request that holds `text` through, and cuts its connection in place of the reply.
    pub fn lose_reply_to(&self, text: &str) {
        self.state.plan.lock().doomed = Some(text.into());
    }

    /// The same, and turns every connection away until [`Self::come_up`].
    pub fn go_down_at_reply_to(&self, text: &str) {
        self.state.plan.lock().then_go_down = true;
        self.lose_reply_to(text);
    }

    pub fn come_up(&self) {
        self.state.plan.lock().down = false;
    }

    /// Cuts every open connection now.
    pub fn cut(&self) {
        self.state.cut.notify_waiters();
    }

    /// From now on passes nothing and closes nothing, as when a client's machine vanishes.
    pub fn freeze(&self) {
        self.state.plan.lock().frozen = true;
    }

    pub fn lost_replies(&self) -> usize {
        self.state.plan.lock().lost_replies
    }

    /// How much has been sent to the daemon.
    pub fn request_bytes(&self) -> usize {
        self.state.plan.lock().request_bytes
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

async fn connect(daemon: &str) -> std::io::Result<Box<dyn Socket>> {
    #[cfg(unix)]
    if let Some(path) = daemon.strip_prefix("unix:") {
        return Ok(Box::new(tokio::net::UnixStream::connect(path).await?));
    }
    let socket = TcpStream::connect(daemon).await?;
    socket.set_nodelay(true)?;
    Ok(Box::new(socket))
}

async fn relay(client: TcpStream, daemon: String, state: Arc<State>) -> std::io::Result<()> {
    if state.plan.lock().down {
        return Ok(());
    }
    let cut = state.cut.notified();
    client.set_nodelay(true)?;
    let (mut from_client, mut to_client) = client.into_split();
    let (mut from_daemon, mut to_daemon) = tokio::io::split(connect(&daemon).await?);
    let doomed = Mutex::new(false);
    let requests = async {
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = from_client.read(&mut buffer).await? {
            state.unless_frozen().await;
            *doomed.lock() |= state.dooms(&buffer[..length]);
            to_daemon.write_all(&buffer[..length]).await?;
        }
        Ok(())
    };
    let replies = async {
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = from_daemon.read(&mut buffer).await? {
            state.unless_frozen().await;
            if *doomed.lock() && length >= SHORTEST_REPLY {
                let mut plan = state.plan.lock();
                (plan.down, plan.lost_replies) =
                    (std::mem::take(&mut plan.then_go_down), plan.lost_replies + 1);
                break;
            }
            to_client.write_all(&buffer[..length]).await?;
        }
        Ok(())
    };
    let ended =
        tokio::select! { ended = requests => ended, ended = replies => ended, () = cut => Ok(()) };
    state.unless_frozen().await;
    ended
}

impl State {
    fn dooms(&self, request: &[u8]) -> bool {
        let mut plan = self.plan.lock();
        plan.request_bytes += request.len();
        plan.doomed.take_if(|text| request.windows(text.len()).any(|part| part == *text)).is_some()
    }

    async fn unless_frozen(&self) {
        if self.plan.lock().frozen {
            std::future::pending().await
        }
    }
}
