//! Builds the daemon's parts, and gives each the others that it needs.

use std::{sync::Arc, time::Instant};

use framestep_api::v1::{
    checkpoint_service_server::CheckpointServiceServer, debug_service_server::DebugServiceServer,
    exploration_service_server::ExplorationServiceServer, file_service_server::FileServiceServer,
    node_service_server::NodeServiceServer, operator_service_server::OperatorServiceServer,
    recording_service_server::RecordingServiceServer, session_service_server::SessionServiceServer,
};
use framestep_store::Store;
use framestep_types::NodeName;
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic_health::{
    pb::health_server::HealthServer,
    server::{HealthReporter, HealthService},
};

use super::{Config, StartError};
use crate::{
    Budget, Ids, Tokens,
    catalog::{BootRecord, Catalog, last_boot, record_boot},
    compute::Pool,
    jobs::Jobs,
    service::{
        CheckpointApi, DebugApi, Debuggers, ExplorationApi, FileApi, FrontDoor, Gate, NodeApi,
        OperatorApi, Readiness, RecordingApi, Replays, ReplyMemory, SessionApi, Transfers,
    },
    sessions::Sessions,
};

/// The parts that a daemon starts and stops.
pub(super) struct Parts {
    pub catalog: Arc<Catalog>,
    pub sessions: Arc<Sessions>,
    pub jobs: Arc<Jobs>,
    pub readiness: Readiness,
    /// Those of memory.
    pub budgets: Vec<Arc<Budget>>,
}

/// Opens the store. Blocks.
pub(super) fn build(
    config: &Config,
    tokens: Arc<Tokens>,
) -> Result<(Parts, FrontDoor), StartError> {
    let data_dir = config.data_dir()?;
    let limits = Arc::new(config.limits.clone());
    let store = Store::open(&data_dir, (&config.store).into())?;
    let ids = count_boot(&store, &config.node)?;
    let catalog = Catalog::open(store, &limits)?;
    let no_threads = |error| StartError::Environment(format!("cannot start threads: {error}"));
    let pool = Arc::new(Pool::start(config.threads(), config.normal_priority).map_err(no_threads)?);
    let stopping = CancellationToken::new();
    let sessions = Sessions::start(
        ids.clone(),
        catalog.clone(),
        pool.clone(),
        &limits,
        config.sleep_after(),
        stopping.clone(),
    );
    let sessions = sessions.map_err(no_threads)?;
    let jobs = Jobs::new(catalog.clone(), pool.clone(), &limits, stopping.clone());
    let jobs = jobs.map_err(no_threads)?;
    let readiness = Readiness {
        node: config.node.clone(),
        admission: sessions.admission.clone(),
        health: HealthReporter::new(),
        stopping: stopping.clone(),
    };
    let gate = Gate { ids, tokens };
    let transfers = Transfers::new(&limits, data_dir);
    let reply_memory = ReplyMemory::new(&limits);
    let replays = Replays {
        ids: gate.ids.clone(),
        catalog: catalog.clone(),
        pool: pool.clone(),
        limits: limits.clone(),
        transfers: transfers.clone(),
        stopping: stopping.clone(),
    };
    let debuggers = Debuggers::new(replays.clone());

    let mut budgets = vec![
        reply_memory.budget.clone(),
        transfers.memory.clone(),
        catalog.symbol_budget(),
        catalog.scratch_budget(),
        debuggers.memory.clone(),
    ];
    budgets.extend(sessions.budgets());

    let routes = standard_routes(&readiness.health)
        .add_service(NodeServiceServer::new(NodeApi {
            gate: gate.clone(),
            sessions: sessions.clone(),
            jobs: jobs.clone(),
            limits: limits.clone(),
            fleet: config.fleet.clone(),
            compute_threads: pool.threads,
            started: Instant::now(),
        }))
        .add_service(FileServiceServer::new(FileApi {
            gate: gate.clone(),
            catalog: catalog.clone(),
            limits: limits.clone(),
            transfers: transfers.clone(),
        }))
        .add_service(SessionServiceServer::new(SessionApi {
            gate: gate.clone(),
            sessions: sessions.clone(),
            catalog: catalog.clone(),
            limits: limits.clone(),
            reply_memory: reply_memory.clone(),
            debuggers: debuggers.clone(),
            stopping,
        }))
        .add_service(CheckpointServiceServer::new(CheckpointApi {
            gate: gate.clone(),
            sessions: sessions.clone(),
            catalog: catalog.clone(),
            limits: limits.clone(),
            transfers: transfers.clone(),
        }))
        .add_service(ExplorationServiceServer::new(ExplorationApi {
            gate: gate.clone(),
            jobs: jobs.clone(),
            sessions: sessions.clone(),
            catalog: catalog.clone(),
            limits: limits.clone(),
            transfers: transfers.clone(),
        }))
        .add_service(RecordingServiceServer::new(RecordingApi {
            gate: gate.clone(),
            catalog: catalog.clone(),
            replays,
            limits,
            transfers,
            reply_memory: reply_memory.clone(),
        }))
        .add_service(DebugServiceServer::new(DebugApi {
            gate: gate.clone(),
            sessions: sessions.clone(),
            debuggers,
            reply_memory: reply_memory.clone(),
        }))
        .add_service(OperatorServiceServer::new(OperatorApi {
            gate: gate.clone(),
            sessions: sessions.clone(),
            jobs: jobs.clone(),
            catalog: catalog.clone(),
            readiness: readiness.clone(),
        }));
    let front_door = FrontDoor { routes: routes.prepare(), gate, reply_memory };
    Ok((Parts { catalog, sessions, jobs, readiness, budgets }, front_door))
}

/// gRPC's own services: health checks and reflection.
fn standard_routes(health: &HealthReporter) -> Routes {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(framestep_api::DESCRIPTOR)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let valid = "the descriptors are made by the build";
    Routes::new(HealthServer::new(HealthService::from_health_reporter(health.clone())))
        .add_service(reflection().build_v1().expect(valid))
        .add_service(reflection().build_v1alpha().expect(valid))
}

fn count_boot(store: &Store, node: &NodeName) -> Result<Ids, StartError> {
    let boot = match last_boot(store) {
        None => 1,
        Some(last) if last.node == *node => last.boot + 1,
        Some(BootRecord { node: stored, .. }) => {
            return Err(StartError::Config(format!(
                "the data directory belongs to node \"{stored}\", whose name is in every id; start with --node {stored}, or \
                 use another directory"
            )));
        }
    };
    record_boot(store, &BootRecord { node: node.clone(), boot })?;
    Ok(Ids { node: node.clone(), boot })
}
