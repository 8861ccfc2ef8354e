//! More than one node: placing new work, and asking every node.

use std::time::Duration;

use framestep_api::{Reason, v1};
use futures::future::{BoxFuture, join_all};

use crate::{Client, Error, Result, Unary};

/// How many nodes are compared for one placement.
const CANDIDATES: usize = 3;
/// One node that is down must not hold up an answer about the others.
pub(crate) const NODE_PATIENCE: Duration = Duration::from_secs(2);
const PAGE_SIZE: usize = 1_000;

/// What the nodes that answered hold, and which did not answer.
#[derive(Debug, Clone)]
pub struct Listing<T> {
    pub items: Vec<T>,
    pub unreached: Vec<Unreached>,
}

#[derive(Debug, Clone)]
pub struct Unreached {
    pub node: String,
    pub error: Error,
}

impl<T> Listing<T> {
    pub(crate) fn sorted_by_key<K: Ord>(mut self, key: impl FnMut(&T) -> K) -> Self {
        self.items.sort_by_key(key);
        self
    }
}

/// A node chosen for new work, which counts against it until this is dropped.
pub(crate) struct Placement {
    pub client: Client,
    pub node: String,
    /// The fleet has nodes that were not yet tried.
    pub has_alternatives: bool,
}

impl Drop for Placement {
    fn drop(&mut self) {
        if let Some(count) = self.client.connection.placing.lock().get_mut(&self.node) {
            *count -= 1;
        }
    }
}

impl Client {
    /// A client that stays with one of the emptier nodes that take new sessions.
    pub async fn place(&self) -> Result<Self> {
        Ok(self.place_avoiding(&[]).await?.client.clone())
    }

    /// The same for work that ends in a new session. It counts against the node until it is done, so
    /// that work begun together spreads out.
    pub async fn while_placed<T>(&self, work: impl AsyncFnOnce(Self) -> T) -> Result<T> {
        let placement = self.place_avoiding(&[]).await?;
        Ok(work(placement.client.clone()).await)
    }

    /// Boxed, so that it is compiled in this crate alone.
    pub(crate) fn place_avoiding<'a>(
        &'a self,
        tried: &'a [String],
    ) -> BoxFuture<'a, Result<Placement>> {
        Box::pin(self.choose_node(tried))
    }

    async fn choose_node(&self, tried: &[String]) -> Result<Placement> {
        if let Some(node) = self.node_for("") {
            return Ok(self.reserve(node.into(), false));
        }
        let first = self.node().await?;
        let untried = |name: &&String| !tried.contains(name);
        let has_alternatives = first.fleet.iter().filter(untried).count() > 1;
        let mut others: Vec<_> =
            first.fleet.iter().filter(untried).filter(|&name| *name != first.name).collect();
        others.sort_by_cached_key(|_| getrandom::u32().unwrap_or(0));

        let mut open =
            Vec::from_iter((!first.draining && untried(&&first.name)).then(|| first.clone()));
        let probe = self.with_patience(Duration::ZERO).with_timeout(NODE_PATIENCE);
        for names in others.chunks(CANDIDATES - 1) {
            let nodes: Vec<_> = names.iter().map(|&name| probe.on_node(name)).collect();
            let answers = join_all(nodes.iter().map(Self::node)).await;
            open.extend(answers.into_iter().flatten().filter(|node| !node.draining));
            if !open.is_empty() {
                break;
            }
        }
        let placing = self.connection.placing.lock().clone();
        let load = |node: &v1::GetNodeResponse| {
            node.sessions + node.waiting + placing.get(&node.name).unwrap_or(&0)
        };
        // With no node open, the one that answered gives the refusal.
        Ok(match open.into_iter().min_by_key(load) {
            Some(node) => self.reserve(node.name, has_alternatives),
            None => self.reserve(first.name, false),
        })
    }

    fn reserve(&self, node: String, has_alternatives: bool) -> Placement {
        *self.connection.placing.lock().entry(node.clone()).or_default() += 1;
        Placement { client: self.on_node(&node), node, has_alternatives }
    }

    /// Every node of the fleet, or the lone daemon.
    pub async fn nodes(&self) -> Result<Listing<v1::GetNodeResponse>> {
        self.on_every_node(|node| async move { Ok(vec![node.node().await?]) }).await
    }

    /// For an operator: stops or resumes taking new sessions. In a fleet, choose the node with
    /// [`Client::on_node`].
    pub async fn drain(&self, draining: bool) -> Result<v1::DrainResponse> {
        if self.chosen_node().is_none() {
            let fleet = self.node().await?.fleet;
            if fleet.len() > 1 {
                let message = format!("name the node to drain: one of {}", fleet.join(", "));
                return Err(Error::invalid(Reason::InvalidArgument, message));
            }
        }
        self.call(v1::DrainRequest { undo: !draining }).await
    }

    /// For an operator: what each principal uses, by node.
    pub async fn usage(&self) -> Result<Listing<(String, v1::GetUsageResponse)>> {
        self.on_every_node(|node| async move {
            let name = node.node_for("").unwrap_or_default().to_string();
            Ok(vec![(name, node.call(v1::GetUsageRequest {}).await?)])
        })
        .await
    }

    /// Fails when any node refuses, or when none answers.
    pub(crate) async fn on_every_node<T, F>(&self, ask: impl Fn(Self) -> F) -> Result<Listing<T>>
    where
        F: Future<Output = Result<Vec<T>>>,
    {
        let names = match self.node_for("") {
            Some(node) => vec![node.to_string()],
            None => self
                .node()
                .await
                .map(|node| if node.fleet.is_empty() { vec![node.name] } else { node.fleet })?,
        };
        let patience =
            if names.len() > 1 { self.patience().min(NODE_PATIENCE) } else { self.patience() };
        let client = self.with_patience(patience);
        let answers = join_all(names.iter().map(|name| ask(client.on_node(name)))).await;

        let mut listing = Listing { items: Vec::new(), unreached: Vec::new() };
        let asked = names.len();
        for (node, answer) in names.into_iter().zip(answers) {
            match answer {
                Ok(items) => listing.items.extend(items),
                Err(error) if is_absence(&error) && listing.unreached.len() + 1 < asked => {
                    listing.unreached.push(Unreached { node, error });
                }
                Err(error) => return Err(error),
            }
        }
        Ok(listing)
    }

    /// Up to `most` items of a paged list from every node.
    pub(crate) async fn list<R: Unary, T>(
        &self,
        most: usize,
        request: impl Fn(u32, String) -> R + Copy,
        split: fn(R::Reply) -> (Vec<T>, String),
    ) -> Result<Listing<T>> {
        self.on_every_node(|node| async move { node.pages(most, request, split).await }).await
    }

    /// Up to `most` items of a paged list.
    pub(crate) async fn pages<R: Unary, T>(
        &self,
        most: usize,
        request: impl Fn(u32, String) -> R,
        split: fn(R::Reply) -> (Vec<T>, String),
    ) -> Result<Vec<T>> {
        let (mut items, mut token) = (Vec::new(), String::new());
        while items.len() < most {
            let size = (most - items.len()).min(PAGE_SIZE) as u32;
            let (page, next) = split(self.call(request(size, token)).await?);
            items.extend(page);
            if next.is_empty() {
                break;
            }
            token = next;
        }
        Ok(items)
    }
}

/// A daemon that is addressed directly, though part of a fleet, answers WRONG_NODE for the others.
pub(crate) fn is_absence(error: &Error) -> bool {
    use Reason::{ShuttingDown, WrongNode};
    matches!(error, Error::Unreachable(_)) || matches!(error.reason(), ShuttingDown | WrongNode)
}
