//! Following an exploration, whose shares may be on several nodes.

use std::{cmp::Reverse, fmt, sync::Arc, time::Duration};

use bytes::Bytes;
use framestep_api::{CHUNK_BYTES, Reason, v1, v1::ExplorationState};
use futures::{StreamExt, future::join_all, stream};
use parking_lot::Mutex;
use prost::Message;
use tokio::time::{Instant, sleep_until};

use crate::{
    Client, Error, Listing, Result, Rpc, Session, Setup, Unreached,
    boot::millis,
    fleet::{NODE_PATIENCE, is_absence},
    transport::Fault,
};

/// Between the shares' ids in the id of a whole exploration.
const SEPARATOR: &str = ",";
/// How long one call waits. Each renews the lease.
const LONGEST_POLL: Duration = Duration::from_secs(10);
const SHORTEST_POLL: Duration = Duration::from_millis(50);

/// A handle on one exploration. Clones share what it has seen. Dropping a handle stops nothing, but
/// an exploration that nobody asks after stops when its lease ends.
///
/// A node that does not answer is waited for as long as the client's patience, and its share is then
/// [lost](Self::lost) unless it returns. A call fails only when every share is lost.
#[derive(Clone)]
pub struct Exploration {
    client: Client,
    id: String,
    shares: Arc<[Share]>,
    warnings: Vec<String>,
    as_operator: bool,
}

struct Share {
    id: String,
    seen: Mutex<Seen>,
}

struct Seen {
    status: v1::Exploration,
    /// Since when it has not answered.
    away: Option<Instant>,
    lost: Option<Error>,
}

impl Share {
    fn node(&self) -> &str {
        self.id.split('.').next().unwrap_or_default()
    }

    /// Notes how a call that began at `asked` went. `None`: the share is away or lost.
    fn note<T>(&self, reply: Result<T>, asked: Instant, patience: Duration) -> Result<Option<T>> {
        let mut seen = self.seen.lock();
        match reply {
            Ok(reply) => {
                (seen.away, seen.lost) = (None, None);
                return Ok(Some(reply));
            }
            Err(error) if error.reason() == Reason::ExplorationNotFound => seen.lost = Some(error),
            Err(error) if is_absence(&error) || matches!(error, Error::OutcomeUnknown(_)) => {
                if seen.away.get_or_insert(asked).elapsed() >= patience {
                    seen.lost = Some(error);
                }
            }
            Err(error) => return Err(error),
        }
        Ok(None)
    }
}

impl Exploration {
    pub(crate) fn new(client: Client, shares: Vec<v1::Exploration>, warnings: Vec<String>) -> Self {
        let ids: Vec<_> = shares.iter().map(|share| &*share.exploration_id).collect();
        let id = ids.join(SEPARATOR);
        let share = |status: v1::Exploration| Share {
            id: status.exploration_id.clone(),
            seen: Mutex::new(Seen { status, away: None, lost: None }),
        };
        let shares = shares.into_iter().map(share).collect();
        Self { client, id, shares, warnings, as_operator: false }
    }

    /// Its shares' ids, with commas between them. [`Client::exploration`] takes it.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// After [`Client::explore`]: about the ROM, the symbol files and nodes that took no share.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The last status seen of each share that is not lost.
    pub fn shares(&self) -> Vec<v1::Exploration> {
        let seen = self.shares.iter().map(|share| share.seen.lock());
        seen.filter(|seen| seen.lost.is_none()).map(|seen| seen.status.clone()).collect()
    }

    /// The nodes whose shares are left out of the status and the discoveries, and why.
    pub fn lost(&self) -> Vec<Unreached> {
        let lost = |share: &Share| {
            Some(Unreached { node: share.node().into(), error: share.seen.lock().lost.clone()? })
        };
        self.shares.iter().filter_map(lost).collect()
    }

    /// The last status seen, of all shares as one. Frames and states are summed. The other counts
    /// are the highest of any share, since only the discoveries show what they have in common.
    /// `message` names each share that is lost or has failed.
    pub fn info(&self) -> v1::Exploration {
        let mut shares = self.shares();
        let mut messages = Vec::new();
        for share in shares.iter().filter(|share| !share.message.is_empty()) {
            messages.push(match self.shares.len() {
                1 => share.message.clone(),
                _ => format!("{}: {}", share.exploration_id, share.message),
            });
        }
        for Unreached { node, error } in self.lost() {
            messages.push(format!("the share of node {node} is lost: {error}"));
        }
        // The state of the whole is that of the share that is least far on.
        shares.sort_by_key(|share| share.state);
        let whole = shares.into_iter().reduce(add).unwrap_or_default();
        v1::Exploration { exploration_id: self.id.clone(), message: messages.join("; "), ..whole }
    }

    /// Done or failed, when it was last seen.
    pub fn has_ended(&self) -> bool {
        matches!(self.info().state(), ExplorationState::Done | ExplorationState::Failed)
    }

    /// Asks every share at once, and gives the replies of those that answered.
    async fn ask<T, F: Future<Output = Result<T>>>(
        &self,
        patience: Duration,
        call: impl Fn(Client, String) -> F,
    ) -> Result<Vec<T>> {
        let call = &call;
        let ask = async |share: &Share| {
            let is_lost = share.seen.lock().lost.is_some();
            let patience = if is_lost { Duration::ZERO } else { patience };
            let asked = Instant::now();
            let reply = call(self.client.with_patience(patience), share.id.clone()).await;
            share.note(reply, asked, self.client.patience())
        };
        let mut asking = Vec::new();
        for share in self.shares.iter() {
            asking.push(ask(share));
        }
        let replies = join_all(asking).await.into_iter().collect::<Result<Vec<_>>>()?;
        let mut lost = self.lost();
        if !lost.is_empty() && lost.len() == self.shares.len() {
            return Err(lost.swap_remove(0).error);
        }
        Ok(replies.into_iter().flatten().collect())
    }

    fn saw(&self, statuses: impl IntoIterator<Item = Option<v1::Exploration>>) -> v1::Exploration {
        for status in statuses.into_iter().flatten() {
            if let Some(share) = self.shares.iter().find(|share| share.id == status.exploration_id)
            {
                share.seen.lock().status = status;
            }
        }
        self.info()
    }

    async fn poll(&self, wait: Duration, patience: Duration) -> Result<v1::Exploration> {
        let wait_ms = millis(wait);
        let get = move |client: Client, exploration_id| async move {
            Ok(client
                .call(v1::GetExplorationRequest { exploration_id, wait_ms })
                .await?
                .exploration)
        };
        Ok(self.saw(self.ask(patience, get).await?))
    }

    /// How far it is, as in [`info`](Self::info). Renews its lease.
    pub async fn status(&self) -> Result<v1::Exploration> {
        self.poll(Duration::ZERO, self.client.patience()).await
    }

    /// Its status once it has ended, or after about `longest`.
    pub async fn wait_for(&self, longest: Duration) -> Result<v1::Exploration> {
        let began = Instant::now();
        // One node that is away must not keep the others from having their leases renewed.
        let patience = self.client.patience().min(NODE_PATIENCE);
        loop {
            let asked = Instant::now();
            let left = longest.saturating_sub(began.elapsed());
            let status = self.poll(left.min(self.longest_poll()), patience).await?;
            if self.has_ended() || began.elapsed() >= longest {
                return Ok(status);
            }
            sleep_until(asked + SHORTEST_POLL).await;
        }
    }

    fn longest_poll(&self) -> Duration {
        let leases = self.shares().into_iter().map(|share| Duration::from_millis(share.ttl_ms) / 3);
        leases.fold(LONGEST_POLL, Duration::min)
    }

    /// Its status once it has ended.
    pub async fn wait(&self) -> Result<v1::Exploration> {
        self.wait_for(Duration::MAX).await
    }

    /// Ends the search and keeps what was found. The findings are still shrunk, so wait for that.
    pub async fn stop(&self) -> Result<v1::Exploration> {
        self.send_stop(false).await
    }

    /// The same, but leaves the findings as long as they are.
    pub async fn stop_now(&self) -> Result<v1::Exploration> {
        self.send_stop(true).await
    }

    async fn send_stop(&self, skip_shrinking: bool) -> Result<v1::Exploration> {
        let as_operator = self.as_operator;
        let stop = move |client: Client, exploration_id| async move {
            let request =
                v1::StopExplorationRequest { exploration_id, skip_shrinking, as_operator };
            Ok(client.call(request).await?.exploration)
        };
        Ok(self.saw(self.ask(self.client.patience(), stop).await?))
    }

    /// Ends it at once, and has the nodes forget it.
    pub async fn delete(&self) -> Result<()> {
        let as_operator = self.as_operator;
        let delete = move |client: Client, exploration_id| async move {
            let request = v1::DeleteExplorationRequest { exploration_id, as_operator };
            client.delete(request, Reason::ExplorationNotFound).await
        };
        self.ask(self.client.patience(), delete).await.map(drop)
    }

    /// What it has found so far, on all nodes together.
    pub async fn discoveries(&self) -> Result<v1::Discoveries> {
        let get = |client: Client, exploration_id| async move {
            let (bytes, _) = client.download(v1::GetDiscoveriesRequest { exploration_id }).await?;
            decode(bytes)
        };
        let mut all = self.ask(self.client.patience(), get).await?;
        if all.len() == 1 {
            return Ok(all.swap_remove(0));
        }
        self.client.on_node(self.answering_share().node()).merge_discoveries(all).await
    }

    fn answering_share(&self) -> &Share {
        let is_absent = |share: &&Share| {
            let seen = share.seen.lock();
            (seen.lost.is_some(), seen.away.is_some())
        };
        self.shares.iter().min_by_key(is_absent).expect("an exploration has a share")
    }

    /// A new session at the end of a route from its start, such as a discovery's or a scene's.
    pub async fn fork(&self, route: &str) -> Result<Session> {
        self.fork_with(route, &Setup::default()).await
    }

    pub async fn fork_with(&self, route: &str, setup: &Setup) -> Result<Session> {
        let share = self.answering_share();
        for file in &setup.symbols {
            self.client.on_node(share.node()).upload_symbols(file).await?;
        }
        let request = v1::ForkExplorationRequest {
            request_id: setup.request_id(),
            exploration_id: share.id.clone(),
            route: route.into(),
            options: setup.wire_options(&[]),
        };
        Ok(self.client.handle(self.client.call(request).await?.session.unwrap_or_default()))
    }
}

fn add(mut whole: v1::Exploration, share: v1::Exploration) -> v1::Exploration {
    whole.frames = whole.frames.map(|frames| frames.saturating_add(share.frames()));
    whole.elapsed_ms = whole.elapsed_ms.max(share.elapsed_ms);
    let sum = whole.progress.get_or_insert_default();
    let more = share.progress.unwrap_or_default();
    sum.frames += more.frames;
    sum.other_frames += more.other_frames;
    sum.states += more.states;
    sum.instructions = sum.instructions.max(more.instructions);
    sum.scenes = sum.scenes.max(more.scenes);
    sum.faults = sum.faults.max(more.faults);
    sum.suspicions = sum.suspicions.max(more.suspicions);
    sum.goals_reached = sum.goals_reached.max(more.goals_reached);
    sum.best = sum.best.into_iter().chain(more.best).reduce(f64::max);
    whole
}

fn decode(bytes: Vec<u8>) -> Result<v1::Discoveries> {
    v1::Discoveries::decode(Bytes::from(bytes)).map_err(|error| {
        Error::invalid(Reason::Unspecified, format!("the discoveries cannot be read: {error}"))
    })
}

impl Client {
    /// A handle on an exploration that exists, by [`Exploration::id`] or the id of one share.
    pub async fn exploration(&self, id: &str) -> Result<Exploration> {
        let exploration = self.exploration_handle(id);
        exploration.status().await?;
        Ok(exploration)
    }

    /// For an operator: a handle that can stop or delete an exploration, whoever owns it.
    pub fn anyones_exploration(&self, id: &str) -> Exploration {
        Exploration { as_operator: true, ..self.exploration_handle(id) }
    }

    fn exploration_handle(&self, id: &str) -> Exploration {
        let share =
            |id: &str| v1::Exploration { exploration_id: id.trim().into(), ..Default::default() };
        let mut shares: Vec<_> = id.split(SEPARATOR).map(share).collect();
        shares.dedup();
        Exploration::new(self.clone(), shares, Vec::new())
    }

    /// This owner's explorations on every node, newest first. Each share is listed by itself.
    pub async fn explorations(&self) -> Result<Listing<v1::Exploration>> {
        self.list_explorations(false).await
    }

    /// For an operator: the same for every owner.
    pub async fn all_explorations(&self) -> Result<Listing<v1::Exploration>> {
        self.list_explorations(true).await
    }

    async fn list_explorations(&self, as_operator: bool) -> Result<Listing<v1::Exploration>> {
        let request = |page_size, page_token| v1::ListExplorationsRequest {
            page_size,
            page_token,
            as_operator,
        };
        let listing =
            self.list(usize::MAX, request, |page| (page.explorations, page.next_page_token));
        Ok(listing.await?.sorted_by_key(|exploration| Reverse(exploration.created_unix_ms)))
    }

    /// Makes one of what several explorations found from the same start.
    pub async fn merge_discoveries(&self, all: Vec<v1::Discoveries>) -> Result<v1::Discoveries> {
        let node = self.place().await?;
        let list = Bytes::from(v1::DiscoveriesList { discoveries: all }.encode_to_vec());
        let message = |chunk| {
            Bytes::from(
                v1::MergeDiscoveriesRequest { chunk: list.slice_ref(chunk) }.encode_to_vec(),
            )
        };
        let messages: Vec<_> = list.chunks(CHUNK_BYTES).map(message).collect();
        let attempt = || async {
            let path = v1::MergeDiscoveriesRequest::PATH;
            let messages = stream::iter(messages.clone()).boxed();
            let mut replies = node.open(path, node.chosen_node(), messages).await?;
            let mut merged = Vec::new();
            while let Some(reply) = replies.next::<v1::MergeDiscoveriesResponse>().await? {
                merged.extend_from_slice(&reply.chunk);
            }
            Ok::<_, Fault>(merged)
        };
        decode(
            node.resend(&mut node.retry(&v1::MergeDiscoveriesRequest::default()), attempt).await?,
        )
    }
}

impl fmt::Debug for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Exploration({})", self.id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Explore;

    /// MCP's tools and `tokio::spawn` need this of every future.
    #[allow(dead_code)]
    fn every_call_can_move_between_threads(client: Client, explore: Explore) -> impl Send {
        async move {
            let exploration = client.explore(explore).await?;
            client.exploration(exploration.id()).await?.wait().await?;
            client.explorations().await?;
            exploration.stop().await?;
            exploration.discoveries().await?;
            exploration.fork("").await?;
            exploration.delete().await
        }
    }
}
