//! Starting an exploration, with a share of it on every node.

use std::time::Duration;

use framestep_api::{Reason, buttons_to_wire, v1};
use framestep_types::Buttons;
use futures::future::{BoxFuture, join_all};

use crate::{
    Boot, Client, Error, Exploration, Result, boot::millis, fleet::is_absence, random_key,
};

/// What to explore, what to look for and for how long. It needs `frames` or `time`.
#[derive(Debug, Clone)]
pub struct Explore {
    game: Option<Boot>,
    request: v1::StartExplorationRequest,
    /// Without the game's fields.
    plan: v1::ExplorationPlan,
}

impl Explore {
    /// From power-on, with the model, save, clock, RAM seed and symbols of a [`Boot`].
    pub fn new(game: impl Into<Boot>) -> Self {
        Self { game: Some(game.into()), request: Default::default(), plan: Default::default() }
    }

    /// From a checkpoint, on its node alone, since no other need have its ROM.
    pub fn from_checkpoint(checkpoint_id: impl Into<String>) -> Self {
        Self { game: None, request: Default::default(), plan: Default::default() }
            .checkpoint(checkpoint_id)
    }

    /// From a checkpoint of this game, which is copied to the other nodes.
    pub fn checkpoint(mut self, checkpoint_id: impl Into<String>) -> Self {
        self.plan.checkpoint_id = checkpoint_id.into();
        self
    }

    /// Replaces all that the methods from here to `buttons` set. The start stays as it is.
    pub fn plan(self, plan: v1::ExplorationPlan) -> Self {
        let checkpoint_id = self.plan.checkpoint_id.clone();
        Self { plan, ..self }.checkpoint(checkpoint_id)
    }

    /// For all nodes together.
    pub fn frames(mut self, frames: u64) -> Self {
        self.plan.frames = Some(frames);
        self
    }

    pub fn time(mut self, time: Duration) -> Self {
        self.plan.time_ms = Some(millis(time));
        self
    }

    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.seed = seed;
        self
    }

    pub fn strategy(mut self, strategy: v1::Strategy) -> Self {
        self.plan.set_strategy(strategy);
        self
    }

    pub fn goal(mut self, condition: impl Into<String>) -> Self {
        self.plan.goals.push(condition.into());
        self
    }

    pub fn invariant(mut self, condition: impl Into<String>) -> Self {
        self.plan.invariants.push(condition.into());
        self
    }

    pub fn maximize(mut self, expression: impl Into<String>) -> Self {
        self.plan.maximize = expression.into();
        self
    }

    /// Played first, such as an earlier exploration's `routes`.
    pub fn routes(mut self, legs: Vec<v1::Leg>) -> Self {
        self.plan.routes = legs;
        self
    }

    /// The only buttons that it may press.
    pub fn buttons(mut self, buttons: Buttons) -> Self {
        self.plan.buttons = buttons_to_wire(buttons);
        self
    }

    /// The most compute threads to use on each node.
    pub fn threads(mut self, threads: u32) -> Self {
        self.request.threads = threads;
        self
    }

    /// How long it may run with nobody asking after it.
    pub fn ttl(mut self, ttl: Duration) -> Self {
        self.request.ttl_ms = millis(ttl);
        self
    }

    pub fn request_id(mut self, id: impl Into<String>) -> Self {
        self.request.request_id = id.into();
        self
    }

    fn whole_plan(&self) -> Result<v1::ExplorationPlan> {
        let mut plan = self.plan.clone();
        let Some(game) = &self.game else { return Ok(plan) };
        let rom = game.rom.clone()?;
        plan.symbol_files = game.setup.wire_options(&game.found).unwrap_or_default().symbol_files;
        if plan.checkpoint_id.is_empty() {
            plan.rom_sha256 = rom.sha256().to_string();
            plan.model = game.request.model;
            plan.save = game.request.save.clone();
            plan.clock_seconds = game.request.clock_seconds;
            plan.ram_seed = game.request.ram_seed;
        }
        Ok(plan)
    }
}

/// One of `count` shares. The first keeps the seed, so a lone share is the plan itself.
fn share_of(plan: &v1::ExplorationPlan, index: u64, count: u64) -> v1::ExplorationPlan {
    // A large odd stride keeps the shares of seed 1 apart from those of seed 2.
    const SEED_STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;
    v1::ExplorationPlan {
        frames: plan.frames.map(|frames| frames / count + u64::from(index < frames % count)),
        seed: plan.seed.wrapping_add(SEED_STRIDE.wrapping_mul(index)),
        ..plan.clone()
    }
}

/// The node cannot take a share now, though another may.
fn is_unavailable(error: &Error) -> bool {
    use Reason::{DiskFull, Draining, NoRoom};
    is_absence(error) || matches!(error.reason(), NoRoom | Draining | DiskFull)
}

impl Client {
    /// Starts an exploration on every node that is up and not draining, or on the one chosen with
    /// [`Client::on_node`]. It uploads what they lack.
    pub async fn explore(&self, explore: Explore) -> Result<Exploration> {
        self.explore_boxed(explore).await
    }

    /// Boxed, so that it is compiled in this crate alone.
    fn explore_boxed(&self, explore: Explore) -> BoxFuture<'_, Result<Exploration>> {
        Box::pin(self.start_shares(explore))
    }

    async fn start_shares(&self, mut explore: Explore) -> Result<Exploration> {
        let plan = explore.whole_plan()?;
        if explore.request.request_id.is_empty() {
            explore.request.request_id = random_key();
        }
        let mut warnings = explore.game.iter().flat_map(|game| game.warnings.clone()).collect();
        let nodes = match (&explore.game, self.node_for(&plan.checkpoint_id)) {
            (None, Some(node)) => vec![node.to_string()],
            _ => self.open_nodes(&mut warnings).await?,
        };
        let count = (nodes.len() as u64).min(plan.frames.unwrap_or(u64::MAX)).max(1);
        let start = |index: u64| {
            let mut request = explore.request.clone();
            request.plan = Some(share_of(&plan, index, count));
            if index > 0 {
                request.request_id = format!("{}-{index}", request.request_id);
            }
            let mut nodes = nodes.clone();
            nodes.rotate_left(index as usize);
            self.start_on_first_of(nodes, request, explore.game.as_ref())
        };

        let mut shares = Vec::new();
        let mut failure = None;
        for started in join_all((0..count).map(start)).await {
            match started {
                Ok(started) => {
                    shares.extend(started.exploration);
                    for warning in started.warnings {
                        if !warnings.contains(&warning) {
                            warnings.push(warning);
                        }
                    }
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let exploration = Exploration::new(self.clone(), shares, warnings);
        let Some(error) = failure else { return Ok(exploration) };
        // A share that cannot be deleted ends with its lease.
        let _ = exploration.delete().await;
        Err(error)
    }

    /// In name order, so that a fleet of the same size gives the same result.
    async fn open_nodes(&self, warnings: &mut Vec<String>) -> Result<Vec<String>> {
        let mut nodes = self.nodes().await?.sorted_by_key(|node| node.name.clone());
        for away in nodes.unreached {
            warnings.push(format!("node {} takes no share: {}", away.node, away.error));
        }
        // With no node open, a draining one gives the refusal.
        if nodes.items.iter().any(|node| !node.draining) {
            nodes.items.retain(|node| !node.draining);
        }
        Ok(nodes.items.into_iter().map(|node| node.name).collect())
    }

    async fn start_on_first_of(
        &self,
        nodes: Vec<String>,
        request: v1::StartExplorationRequest,
        game: Option<&Boot>,
    ) -> Result<v1::StartExplorationResponse> {
        let mut nodes = nodes.into_iter().peekable();
        loop {
            let node = self.on_node(nodes.next().unwrap_or_default());
            match node.start_share(request.clone(), game).await {
                Err(error) if is_unavailable(&error) && nodes.peek().is_some() => {}
                started => return started,
            }
        }
    }

    async fn start_share(
        &self,
        mut request: v1::StartExplorationRequest,
        game: Option<&Boot>,
    ) -> Result<v1::StartExplorationResponse> {
        if let Some(game) = game {
            self.upload_game(&game.rom.clone()?, game).await?;
        }
        let checkpoint_id = &mut request.plan.get_or_insert_default().checkpoint_id;
        if self.node_for(checkpoint_id) == self.chosen_node() {
            return self.call(request).await;
        }
        let file = self.export_checkpoint(checkpoint_id).await?;
        let copy = self.import_checkpoint(file).await?.checkpoint_id;
        checkpoint_id.clone_from(&copy);
        let started = self.call(request).await;
        // The job has stored its own start. A copy that cannot be deleted is left to retention.
        let _ = self.delete_checkpoint(&copy, false).await;
        started
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_spend_the_frames_exactly_and_have_seeds_of_their_own() {
        let plan = v1::ExplorationPlan { frames: Some(11), seed: 7, ..Default::default() };
        let shares = [0, 1, 2].map(|index| share_of(&plan, index, 3));
        assert_eq!(shares.each_ref().map(|share| share.frames()), [4, 4, 3]);
        assert!(shares[1].seed != shares[0].seed && shares[1].seed != shares[2].seed);
        assert_eq!(share_of(&plan, 0, 1), plan);
    }
}
