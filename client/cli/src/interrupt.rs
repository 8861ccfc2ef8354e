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
        Ok(Self {
            signals: signals().map_err(|error| {
                Failure::unavailable(format!("cannot listen for Ctrl-C: {error}"))
            })?,
        })
    }

    pub async fn next(&mut self) {
        futures::future::select_all(self.signals.iter_mut().map(|signal| Box::pin(signal.recv())))
            .await;
    }

    /// Gives `work` up at the next interrupt.
    pub async fn unless<T>(&mut self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            done = work => Ok(done),
            () = self.next() => Err(Failure::interrupted()),
        }
    }
}
