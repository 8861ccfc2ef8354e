//! Many sessions in one call: split by node and by the node's limit, each item run exactly once.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use bytes::Bytes;
use framestep_api::v1::{self, batch_item::Command, batch_result::Outcome};
use framestep_types::Console;
use futures::{StreamExt, future::join_all, stream};
use prost::Message;
use tokio::sync::mpsc;

use crate::{
    Client, Error, HasCaptured, HasMoment, Reason, Refusal, Result, Rpc, Session, Step, random_key,
    transport::{Fault, Replies},
};

/// Leaves room under the 4 MiB that a gRPC server takes in one message.
const MAX_REQUEST_BYTES: usize = 3 << 20;

/// Steps, restores, pokes and branches: at most one for each session, and any number of forks.
#[derive(Debug, Default)]
pub struct Batch(Vec<(Session, Result<Command>)>);

impl Batch {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn step(&mut self, session: &Session, step: impl Into<Step>) -> &mut Self {
        let request = step.into().into_request().map_err(Into::into);
        self.add(session, request.map(Command::Step))
    }

    /// Goes to a checkpoint, steps and keeps the result, as far as `branch` asks. Its reply is a
    /// step's, whose `checkpoint_id` names what was kept.
    pub fn branch(
        &mut self,
        session: &Session,
        branch: v1::Branch,
        step: impl Into<Step>,
    ) -> &mut Self {
        let request = step.into().into_request().map_err(Into::into);
        self.add(
            session,
            request.map(|step| Command::Branch(v1::Branch { step: Some(step), ..branch })),
        )
    }

    /// As [`Session::poke`]. Its reply is that of a step of no frames.
    pub fn poke(&mut self, session: &Session, target: &str, value: &str) -> &mut Self {
        let content = Some(v1::poke_request::Content::Value(value.into()));
        let request = v1::PokeRequest { target: target.into(), content, ..Default::default() };
        self.add(session, Ok(Command::Poke(request)))
    }

    fn add(&mut self, session: &Session, command: Result<Command>) -> &mut Self {
        let command = match session.client().console() {
            Some(Console::Second) => Err(Error::invalid(
                Reason::InvalidArgument,
                "a batch is about the first console; give the second's inputs as its partner's",
            )),
            _ => command,
        };
        self.0.push((session.clone(), command));
        self
    }

    pub fn restore(
        &mut self,
        session: &Session,
        checkpoint_id: &str,
        capture: Option<v1::Capture>,
    ) -> &mut Self {
        let request = v1::RestoreCheckpointRequest {
            checkpoint_id: checkpoint_id.into(),
            capture,
            ..Default::default()
        };
        self.add(session, Ok(Command::Restore(request)))
    }
}

/// The answer to one item of a [`Batch`].
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant, reason = "nearly every reply is the larger one")]
pub enum BatchReply {
    Step(v1::StepResponse),
    Restore(v1::RestoreCheckpointResponse),
}

impl BatchReply {
    pub fn into_step(self) -> Option<v1::StepResponse> {
        if let Self::Step(reply) = self { Some(reply) } else { None }
    }
}

impl HasMoment for BatchReply {
    fn moment(&self) -> &v1::Moment {
        match self {
            Self::Step(reply) => reply.moment(),
            Self::Restore(reply) => reply.moment(),
        }
    }
}

impl HasCaptured for BatchReply {
    fn captured(&self) -> &v1::Captured {
        match self {
            Self::Step(reply) => reply.captured(),
            Self::Restore(reply) => reply.captured(),
        }
    }
}

/// Sends batches over one stream for each node, which saves the cost of a call. A stream that
/// breaks is opened again.
pub struct StepStream {
    client: Client,
    streams: HashMap<String, OpenStream>,
}

struct OpenStream {
    requests: mpsc::UnboundedSender<Bytes>,
    replies: Replies,
}

/// Sends the part of a batch that is for one node.
struct NodeSender {
    client: Client,
    /// `None` makes a call of each batch.
    stream: Option<Option<OpenStream>>,
}

/// An item, and its place in the batch.
type Indexed<T> = (usize, T);

impl Client {
    /// Runs every item and gives each its own result, in order.
    pub async fn batch(&self, batch: &Batch) -> Result<Vec<Result<BatchReply>>> {
        self.send_batch(batch, None).await
    }

    pub fn step_stream(&self) -> StepStream {
        StepStream { client: self.clone(), streams: HashMap::new() }
    }

    async fn send_batch(
        &self,
        batch: &Batch,
        mut streams: Option<&mut HashMap<String, OpenStream>>,
    ) -> Result<Vec<Result<BatchReply>>> {
        let most_items = self.limits().await?.batch_items as usize;
        let mut results = Vec::with_capacity(batch.0.len());
        let mut by_node: BTreeMap<&str, Vec<Indexed<Command>>> = BTreeMap::new();
        // Ids are remembered by session, so one serves the whole batch.
        let key = random_key();
        for (index, (session, command)) in batch.0.iter().enumerate() {
            let stamped = match command.clone() {
                Ok(Command::Step(request)) => {
                    Command::Step(session.stamp_with(request, || key.clone()))
                }
                Ok(Command::Restore(request)) => {
                    Command::Restore(session.stamp_with(request, || key.clone()))
                }
                Ok(Command::Poke(request)) => {
                    Command::Poke(session.stamp_with(request, || key.clone()))
                }
                Ok(Command::Branch(mut branch)) => {
                    // Two forks may be alike, and each keeps a checkpoint of its own.
                    let stamp = |step| session.stamp_with(step, || format!("{key}.{index}"));
                    branch.step = branch.step.map(stamp);
                    Command::Branch(branch)
                }
                Err(mistake) => {
                    results.push((index, Err(mistake)));
                    continue;
                }
            };
            let node = self.node_for(session.id()).unwrap_or_default();
            by_node.entry(node).or_default().push((index, stamped));
        }
        let senders = by_node.into_iter().map(|(node, items)| {
            let stream = streams.as_mut().map(|streams| streams.remove(node));
            let mut sender = NodeSender { client: self.on_node(node), stream };
            async move {
                (node.to_string(), sender.run(items, most_items).await, sender.stream.flatten())
            }
        });
        let senders: Vec<_> = senders.collect();
        for (node, answered, stream) in join_all(senders).await {
            results.extend(answered);
            if let Some((streams, stream)) = streams.as_mut().zip(stream) {
                streams.insert(node, stream);
            }
        }
        results.sort_by_key(|(index, _)| *index);
        Ok(results
            .into_iter()
            .map(|(index, result)| result.map(|reply| batch.0[index].0.saw(reply)))
            .collect())
    }
}

impl StepStream {
    /// As [`Client::batch`].
    pub async fn send(&mut self, batch: &Batch) -> Result<Vec<Result<BatchReply>>> {
        self.client.send_batch(batch, Some(&mut self.streams)).await
    }
}

impl NodeSender {
    /// Sends the items, and again those that are worth it, until each has its result.
    async fn run(
        &mut self,
        items: Vec<Indexed<Command>>,
        most_items: usize,
    ) -> Vec<Indexed<Result<BatchReply>>> {
        let client = self.client.clone();
        let mut results = Vec::with_capacity(items.len());
        let mut retries = HashMap::new();
        let mut waiting = items;
        while !waiting.is_empty() {
            let sent = waiting.drain(..fitting(&waiting, most_items));
            let (places, items): (Vec<_>, _) =
                sent.map(|(index, it)| (index, v1::BatchItem { command: Some(it) })).unzip();
            let request = v1::BatchStepRequest { items };
            let mut answers = self.exchange(&request).await.map(Vec::into_iter);
            let mut pause = Duration::ZERO;
            let commands = request.items.into_iter().flat_map(|item| item.command);
            for (index, command) in places.into_iter().zip(commands) {
                let answers = answers.as_mut().map_err(|fault| fault.clone());
                let answer = answers.and_then(|answers| read(answers.next()));
                let fault = match answer {
                    Ok(reply) => {
                        results.push((index, Ok(reply)));
                        continue;
                    }
                    Err(fault) => fault,
                };
                let retry = retries.entry(index).or_insert_with(|| match &command {
                    Command::Step(request) => client.retry(request),
                    Command::Restore(request) => client.retry(request),
                    Command::Poke(request) => client.retry(request),
                    Command::Branch(branch) => {
                        client.retry(&branch.step.clone().unwrap_or_default())
                    }
                });
                match client.pause_after(retry, fault) {
                    Ok(asked) => {
                        pause = pause.max(asked);
                        waiting.push((index, command));
                    }
                    Err(error) => results.push((index, Err(error))),
                }
            }
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
        }
        results
    }

    async fn exchange(
        &mut self,
        request: &v1::BatchStepRequest,
    ) -> Result<Vec<v1::BatchResult>, Fault> {
        let Some(slot) = &mut self.stream else {
            return Ok(self.client.call_once(request).await?.results);
        };
        // A batch and a stream's message are the same on the wire.
        let message = Bytes::from(request.encode_to_vec());
        let mut stream =
            match slot.take().filter(|stream| stream.requests.send(message.clone()).is_ok()) {
                Some(stream) => stream,
                None => {
                    let (requests, mut queue) = mpsc::unbounded_channel();
                    let messages = stream::iter([message])
                        .chain(stream::poll_fn(move |context| queue.poll_recv(context)));
                    let path = v1::StepStreamRequest::PATH;
                    OpenStream {
                        requests,
                        replies: self
                            .client
                            .open(path, self.client.node_for(""), messages.boxed())
                            .await?,
                    }
                }
            };
        let reply: Option<v1::StepStreamResponse> = stream.replies.next().await?;
        let reply = reply.ok_or_else(|| Fault::Unknown("the stream ended".into()))?;
        *slot = Some(stream);
        Ok(reply.results)
    }
}

/// How many of the first items fit one request; at least one.
fn fitting(items: &[Indexed<Command>], most_items: usize) -> usize {
    let mut bytes = 0;
    let fits = |(_, command): &&Indexed<Command>| {
        bytes += command.encoded_len();
        bytes <= MAX_REQUEST_BYTES
    };
    items.iter().take(most_items).take_while(fits).count().max(1)
}

fn read(result: Option<v1::BatchResult>) -> Result<BatchReply, Fault> {
    match result.and_then(|result| result.outcome) {
        Some(Outcome::Step(reply)) => Ok(BatchReply::Step(reply)),
        Some(Outcome::Restore(reply)) => Ok(BatchReply::Restore(reply)),
        Some(Outcome::Poke(v1::PokeResponse { moment, duplicate })) => {
            Ok(BatchReply::Step(v1::StepResponse { moment, duplicate, ..Default::default() }))
        }
        Some(Outcome::Failure(failure)) if failure.reason == 0 => {
            Err(Fault::Unknown(failure.message))
        }
        Some(Outcome::Failure(failure)) => Err(Fault::Refused(Refusal {
            reason: failure.reason(),
            retry_after: (failure.retry_after_ms > 0)
                .then(|| Duration::from_millis(failure.retry_after_ms)),
            message: failure.message,
            details: BTreeMap::new(),
        })),
        None => Err(Fault::Unknown("the reply has no result for this item".into())),
    }
}
