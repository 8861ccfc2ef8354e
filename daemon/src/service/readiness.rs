//! Whether the node takes new sessions, as its creates and its health checks see it.

use std::sync::Arc;

use framestep_api::{PLACEMENT_SERVICE, Reason};
use framestep_types::NodeName;
use tokio_util::sync::CancellationToken;
use tonic_health::{ServingStatus, server::HealthReporter};

use crate::{Refusal, sessions::Admission};

#[derive(Clone)]
pub(crate) struct Readiness {
    pub node: NodeName,
    pub admission: Arc<Admission>,
    pub health: HealthReporter,
    pub stopping: CancellationToken,
}

impl Readiness {
    pub async fn open(&self) {
        self.set(None, ServingStatus::Serving).await;
    }

    pub async fn drain(&self) {
        let message = format!(
            "node {} is draining and takes no new sessions or explorations; use another",
            self.node
        );
        self.set(Some(Refusal::new(Reason::Draining, message)), ServingStatus::NotServing).await;
    }

    async fn set(&self, refusal: Option<Refusal>, placement: ServingStatus) {
        if !self.stopping.is_cancelled() {
            self.admission.shut(refusal);
            self.health.set_service_status(PLACEMENT_SERVICE, placement).await;
        }
    }

    pub async fn begin_stopping(&self) {
        self.stopping.cancel();
        self.admission.shut(Some(Refusal::shutting_down()));
        for service in ["", PLACEMENT_SERVICE] {
            self.health.set_service_status(service, ServingStatus::NotServing).await;
        }
    }
}
