use std::time::Duration;

use framestep_api::v1;
use tokio::task::AbortHandle;

use crate::{Client, Listing, Result};

const LONGEST_INTERVAL: Duration = Duration::from_secs(30);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(20);

/// Renews an owner's leases in the background until it is dropped.
#[must_use = "leases are renewed only while the guard lives"]
#[derive(Debug)]
pub struct LeaseGuard(AbortHandle);

impl Drop for LeaseGuard {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Client {
    /// Renews all of this owner's sessions, or a grant's one; one item for each node.
    pub async fn renew_all(&self) -> Result<Listing<v1::RenewSessionsResponse>> {
        let request = v1::RenewSessionsRequest {
            session_id: self.granted_session_id().unwrap_or_default().into(),
        };
        let request = &request;
        self.on_every_node(|node| async move { Ok(vec![node.call(request.clone()).await?]) }).await
    }

    /// Keeps this owner's sessions alive, renewing them three times in each shortest lease.
    pub fn keep_alive(&self) -> LeaseGuard {
        self.keep_alive_every(LONGEST_INTERVAL)
    }

    /// The same, but at least once in `longest`: for sessions that another process makes, whose
    /// leases this one learns only by renewing them.
    pub fn keep_alive_every(&self, longest: Duration) -> LeaseGuard {
        let client = self.clone();
        let mut shortest_made = self.connection.shortest_ttl.subscribe();
        let renew_for_ever = async move {
            loop {
                let made = *shortest_made.borrow_and_update();
                // A failed round is made up for by the next; callers meet the cause in their own calls.
                let nodes =
                    client.renew_all().await.map(|listing| listing.items).unwrap_or_default();
                let ttls = nodes
                    .iter()
                    .filter(|node| node.renewed > 0)
                    .map(|node| Duration::from_millis(node.shortest_ttl_ms));
                let interval =
                    (ttls.fold(made, Duration::min) / 3).min(longest).max(SHORTEST_INTERVAL);
                let _woken_or_due = tokio::time::timeout(interval, shortest_made.changed()).await;
            }
        };
        LeaseGuard(tokio::spawn(renew_for_ever).abort_handle())
    }
}
