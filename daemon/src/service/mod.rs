//! The tonic services. Wire types come in, are validated into domain types, and stop here.

mod checkpoint;
mod file;
mod from_wire;
mod node;
mod operator;
mod recording;
mod replay;
mod session;
mod to_wire;
mod transfer;

use std::sync::Arc;

use framestep_api::v1::{
    checkpoint_service_server::CheckpointServiceServer, file_service_server::FileServiceServer,
    node_service_server::NodeServiceServer, operator_service_server::OperatorServiceServer,
    recording_service_server::RecordingServiceServer, session_service_server::SessionServiceServer,
};
use tonic::{Request, Response, Status, service::Routes};
use tonic_health::{pb::health_server::HealthServer, server::HealthService};

use crate::{auth::Caller, node::Node, refusal::Result};

type Rpc<T> = Result<Response<T>, Status>;

fn reply<T>(message: T) -> Rpc<T> {
    Ok(Response::new(message))
}

#[derive(Clone)]
struct Api(Arc<Node>);

impl Api {
    fn open<T>(&self, request: Request<T>) -> Result<(Caller, T)> {
        Ok((self.0.caller(&request)?, request.into_inner()))
    }
}

pub(crate) fn routes(node: &Arc<Node>) -> Routes {
    let api = Api(node.clone());
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(framestep_api::DESCRIPTOR)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let valid = "the descriptors are made by the build";
    Routes::new(SessionServiceServer::new(api.clone()))
        .add_service(CheckpointServiceServer::new(api.clone()))
        .add_service(RecordingServiceServer::new(api.clone()))
        .add_service(FileServiceServer::new(api.clone()))
        .add_service(NodeServiceServer::new(api.clone()))
        .add_service(OperatorServiceServer::new(api))
        .add_service(HealthServer::new(HealthService::from_health_reporter(node.health.clone())))
        .add_service(reflection().build_v1().expect(valid))
        .add_service(reflection().build_v1alpha().expect(valid))
}
