//! Bounds the replies in memory, from before each is made until its last byte has been sent.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use bytes::Bytes;
use hyper::body::{Body, Frame};
use tonic::Status;

use crate::{Budget, Caller, Charge, Limits, Result, limits::within, sessions::ReplyRoom};

/// tonic has a buffer of this size for every call anyway.
const FREE_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub(crate) struct ReplyMemory {
    pub budget: Arc<Budget>,
    limits: Arc<Limits>,
}

impl ReplyMemory {
    pub fn new(limits: &Arc<Limits>) -> Self {
        let what = "bytes of replies are being made or have not been read";
        let budget = Budget::new("queued_reply_bytes", limits.queued_reply_bytes, what);
        Self { budget, limits: limits.clone() }
    }

    /// Room for a reply that is about to be made.
    pub(super) fn reserve(&self, caller: &Caller, bytes: u64) -> Result<Arc<ReplyRoom>> {
        self.reserve_beyond(0, caller, bytes)
    }

    /// The same for a call that is charged for `held` bytes already.
    pub(super) fn reserve_beyond(
        &self,
        held: u64,
        caller: &Caller,
        bytes: u64,
    ) -> Result<Arc<ReplyRoom>> {
        let limits = &self.limits;
        within!(limits.reply_bytes, bytes, "bytes of pictures, sound and memory in one reply")?;
        let charged = if bytes > FREE_BYTES as u64 { bytes.saturating_sub(held) } else { 0 };
        Ok(ReplyRoom::new(self.budget.take(&caller.account(), charged)?, limits.reply_bytes))
    }
}

type NextFrame = Option<Result<Frame<Bytes>, Status>>;

/// A reply on its way out. It is charged for its largest message, because tonic keeps a buffer of
/// that size until the call ends.
pub(super) struct ChargedBody {
    first: Option<NextFrame>,
    rest: tonic::body::Body,
    charge: Arc<Charge>,
}

/// Keeps the charge for as long as the connection has these bytes to send.
struct ChargedBytes {
    bytes: Bytes,
    _charge: Arc<Charge>,
}

impl AsRef<[u8]> for ChargedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl ChargedBody {
    /// Encodes the first message at once, if it is ready. hyper would not ask for it while the
    /// caller is not reading, and it would lie uncounted.
    pub fn new(mut body: tonic::body::Body, charge: Arc<Charge>) -> Self {
        let first = match Pin::new(&mut body).poll_frame(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(frame) => Some(frame),
            Poll::Pending => None,
        };
        Self { first, rest: body, charge }
    }

    /// Refuses if there is no room for the first message.
    pub fn take_room(&self) -> Result<()> {
        self.charge.grow_to(self.first.as_ref().map_or(0, charged_bytes))
    }

    pub fn force_room(&self) {
        self.charge.force_to(self.first.as_ref().map_or(0, charged_bytes));
    }
}

fn charged_bytes(frame: &NextFrame) -> u64 {
    let data = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
    data.map(Bytes::len).filter(|&length| length > FREE_BYTES).unwrap_or(0) as u64
}

impl Body for ChargedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<NextFrame> {
        let frame = match self.first.take() {
            Some(frame) => frame,
            None => std::task::ready!(Pin::new(&mut self.rest).poll_frame(context)),
        };
        let bytes = charged_bytes(&frame);
        if bytes == 0 {
            return Poll::Ready(frame);
        }
        self.charge.force_to(bytes);
        let charged =
            |bytes| Bytes::from_owner(ChargedBytes { bytes, _charge: self.charge.clone() });
        Poll::Ready(frame.map(|frame| Ok(frame?.map_data(charged))))
    }

    fn is_end_stream(&self) -> bool {
        self.first.as_ref().is_none_or(Option::is_none) && self.rest.is_end_stream()
    }
}
