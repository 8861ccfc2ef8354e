//! Bounds the pictures, sound and memory of the replies that are being made.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Limits, Refusal, Result, limits::within};

#[derive(Clone)]
pub(crate) struct ReplyMemory {
    free_bytes: Arc<Semaphore>,
    limits: Arc<Limits>,
}

impl ReplyMemory {
    pub fn new(limits: &Arc<Limits>) -> Self {
        let bytes = limits.queued_reply_bytes.max(limits.reply_bytes);
        Self { free_bytes: Arc::new(Semaphore::new(bytes as usize)), limits: limits.clone() }
    }

    pub(super) fn reserve(&self, bytes: u64) -> Result<OwnedSemaphorePermit> {
        let limits = &self.limits;
        within!(limits.reply_bytes, bytes, "bytes of pictures, sound and memory in one reply")?;
        let what = "bytes of replies are being made";
        let full = |_| Refusal::busy(what, "queued_reply_bytes", limits.queued_reply_bytes);
        self.free_bytes.clone().try_acquire_many_owned(bytes as u32).map_err(full)
    }
}
