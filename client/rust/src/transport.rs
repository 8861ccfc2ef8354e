//! One attempt at one call. Messages cross this layer as bytes, so that a resend is the same bytes
//! and the gRPC machinery is compiled once for all RPCs.

use std::{error::Error as StdError, time::Duration};

use bytes::{Buf, BufMut, Bytes};
use framestep_api::{Reason, metadata};
use futures::{future::BoxFuture, stream::BoxStream};
use prost::Message;
use tonic::{
    Code, ConnectError, Status, Streaming,
    body::Body,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
    codegen::http::{Response, StatusCode, uri::PathAndQuery},
    metadata::MetadataMap,
    transport::Channel,
};
use tonic_types::StatusExt;
use tower::ServiceExt;

use crate::{Error, Refusal, error::plain_words};

/// The metadata key that marks a status which was made from a proxy's HTTP error.
const FROM_PROXY: &str = "framestep-from-proxy";

/// How one attempt went wrong.
#[derive(Debug, Clone)]
pub(crate) enum Fault {
    Refused(Refusal),
    /// No connection was made, so the request was not sent.
    NotSent(String),
    /// Something answered that is no daemon, or that has no route to one.
    Unrouted,
    /// The request may have run.
    Unknown(String),
    /// A proxy replied with an error of its own, and the request may have run.
    Proxy(String),
    /// Trouble on this side, which no resend mends.
    Local(Error),
}

impl Fault {
    /// Whether it shows that the address is right, so that a node which is away is worth waiting for.
    pub fn is_a_reply(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Proxy(_))
    }
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        let trailer = |key| status.metadata().get(key).and_then(|value| value.to_str().ok());
        if let Some(reason) = trailer(metadata::REASON) {
            let delay = trailer(metadata::RETRY_AFTER_MS).and_then(|ms| ms.parse().ok());
            let info = status.get_details_error_info();
            return Self::Refused(Refusal {
                reason: Reason::from_name(reason).unwrap_or_default(),
                message: status.message().into(),
                retry_after: delay.map(Duration::from_millis),
                details: info.map(|info| info.metadata.into_iter().collect()).unwrap_or_default(),
            });
        }
        if causes(&status).any(|cause| cause.is::<ConnectError>()) {
            return Self::NotSent(root_cause(&status));
        }
        match status.code() {
            Code::Unimplemented => Self::Unrouted,
            // The server's framing turns an oversized request away before the daemon sees it.
            Code::OutOfRange => Self::Local(Error::invalid(
                Reason::LimitExceeded,
                "the request is larger than the daemon takes in one message; send less at a time",
            )),
            _ if trailer(FROM_PROXY).is_some() => Self::Proxy(status.message().into()),
            _ if status.source().is_some() => Self::Unknown(root_cause(&status)),
            _ if status.message().is_empty() => Self::Unknown("the reply was cut short".into()),
            _ => Self::Unknown(status.message().into()),
        }
    }
}

fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

pub(crate) fn root_cause(error: &(dyn StdError + 'static)) -> String {
    plain_words(causes(error).last().unwrap_or(error))
}

pub(crate) async fn open(
    channel: Channel,
    path: &'static str,
    metadata: MetadataMap,
    timeout: Option<Duration>,
    messages: BoxStream<'static, Bytes>,
) -> Result<Replies, Fault> {
    let channel = channel.map_response(as_grpc);
    // The daemon bounds its replies, by a limit that its operator may raise.
    let mut grpc = tonic::client::Grpc::new(channel).max_decoding_message_size(usize::MAX);
    grpc.ready().await.map_err(|error| Fault::NotSent(root_cause(&error)))?;
    let mut request = tonic::Request::from_parts(metadata, Default::default(), messages);
    if let Some(timeout) = timeout {
        request.set_timeout(timeout);
    }
    let response = grpc.streaming(request, PathAndQuery::from_static(path), Verbatim).await?;
    Ok(Replies(response.into_inner()))
}

/// A proxy's own answer is a page of text, which would be misread as a message.
fn as_grpc(response: Response<Body>) -> Response<Body> {
    match response.status() {
        StatusCode::OK => response,
        StatusCode::NOT_FOUND => Status::unimplemented("").into_http(),
        code => {
            let mut status = Status::unavailable(format!("a proxy answered {code}"));
            status.metadata_mut().insert(FROM_PROXY, 1.into());
            status.into_http()
        }
    }
}

pub(crate) struct Replies(Streaming<Bytes>);

impl Replies {
    pub async fn next<M: Message + Default>(&mut self) -> Result<Option<M>, Fault> {
        let unreadable = |error| Fault::Unknown(format!("the reply cannot be read: {error}"));
        self.next_bytes().await?.map(|bytes| M::decode(bytes).map_err(unreadable)).transpose()
    }

    /// The one reply of a call, once its status has confirmed it.
    pub async fn only<M: Message + Default>(mut self) -> Result<M, Fault> {
        let reply = self.next().await?;
        self.finish().await?;
        reply.ok_or_else(|| Fault::Unknown("the call ended without a reply".into()))
    }

    // These two are boxed and not generic, so that tonic's decoder is compiled in this crate alone.
    fn next_bytes(&mut self) -> BoxFuture<'_, Result<Option<Bytes>, Status>> {
        Box::pin(self.0.message())
    }

    fn finish(&mut self) -> BoxFuture<'_, Result<Option<MetadataMap>, Status>> {
        Box::pin(self.0.trailers())
    }
}

struct Verbatim;

impl Codec for Verbatim {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&message);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxys_error_is_known_by_its_mark_and_not_by_its_words() {
        let page = Response::builder().status(StatusCode::BAD_GATEWAY).body(Body::empty()).unwrap();
        let marked = Status::from_header_map(as_grpc(page).headers()).unwrap();
        let unmarked = Status::unavailable(marked.message());
        assert!(Fault::from(marked).is_a_reply());
        assert!(!Fault::from(unmarked).is_a_reply());
    }
}
