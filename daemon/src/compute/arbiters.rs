//! The threads on which actors live.

use std::{
    io,
    sync::{
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
};

use actix::{Arbiter, ArbiterHandle, System};

pub(crate) struct Arbiters {
    system: System,
    handles: Vec<ArbiterHandle>,
    turn: AtomicUsize,
}

impl Arbiters {
    /// actix cannot be started from a tokio worker, so its system gets a thread of its own.
    pub fn start(name: &str, count: usize) -> io::Result<Self> {
        let (sender, started) = mpsc::channel();
        std::thread::Builder::new().name(name.into()).spawn(move || {
            let runner = System::new();
            let others: Vec<_> = (1..count).map(|_| Arbiter::new()).collect();
            let system = System::current();
            let handles =
                others.iter().map(Arbiter::handle).chain([system.arbiter().clone()]).collect();
            let _ = sender.send(Self { system, handles, turn: AtomicUsize::new(0) });
            runner.run()
        })?;
        started.recv().map_err(|_| io::Error::other("the actor system did not start"))
    }

    pub fn next(&self) -> &ArbiterHandle {
        &self.handles[self.turn.fetch_add(1, Relaxed) % self.handles.len()]
    }

    /// Drops every actor.
    pub fn stop(&self) {
        self.system.stop();
    }
}
