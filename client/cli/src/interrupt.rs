//! The ways in which a person or a CI service asks a command to stop.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::failure::{Failure, Result};

/// From its making on, Ctrl-C, SIGTERM and SIGHUP no longer end the process, so that it can tidy up.
pub struct Interrupts {
    #[cfg(unix)]
    signals: [Signal; 3],
    #[cfg(not(unix))]
    signals: [tokio::signal::windows::CtrlC; 1],
    /// Whether any has come.
    pub received: bool,
}

/// In the order of [`Interrupts::signals`].
#[derive(Clone, Copy)]
pub enum Interrupt {
    CtrlC,
    Terminate,
    HangUp,
}

impl Interrupts {
    pub fn listen() -> Result<Self> {
        #[cfg(unix)]
        let signals = || {
            io::Result::Ok([
                signal(SignalKind::interrupt())?,
                signal(SignalKind::terminate())?,
                signal(SignalKind::hangup())?,
            ])
        };
        #[cfg(not(unix))]
        let signals = || io::Result::Ok([tokio::signal::windows::ctrl_c()?]);
        let signals = signals()
            .map_err(|error| Failure::unavailable(format!("cannot listen for Ctrl-C: {error}")))?;
        Ok(Self { signals, received: false })
    }

    pub async fn next(&mut self) {
        self.next_kind().await;
    }

    pub async fn next_kind(&mut self) -> Interrupt {
        let waiting = self.signals.iter_mut().map(|signal| Box::pin(signal.recv()));
        let (_, index, _) = futures::future::select_all(waiting).await;
        self.received = true;
        [Interrupt::CtrlC, Interrupt::Terminate, Interrupt::HangUp][index]
    }

    /// Gives `work` up at the next interrupt.
    pub async fn unless<T>(&mut self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            done = work => Ok(done),
            () = self.next() => Err(Failure::interrupted()),
        }
    }
}

/// Gives `work` up at Ctrl-C. Other signals still end the process.
pub async fn unless_ctrl_c<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::select! {
        done = work => done,
        Ok(()) = tokio::signal::ctrl_c() => Err(Failure::interrupted()),
    }
}
