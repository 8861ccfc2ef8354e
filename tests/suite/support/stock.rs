//! A gRPC client with default settings, none of ours, that reads only when it is told to.

use framestep_api::metadata;
use framestep_client::{Client, Reason};
use prost::Message;
use tonic::{Status, Streaming, client::Grpc, transport::Channel};
use tonic_prost::ProstCodec;

#[derive(Clone)]
pub struct StockClient {
    channel: Channel,
    owner: String,
    token: String,
}

impl StockClient {
    /// As the same owner, on a connection of its own.
    pub async fn beside(client: &Client) -> Self {
        let endpoint = Channel::from_shared(format!("http://{}", client.address())).unwrap();
        Self {
            channel: endpoint.connect().await.unwrap(),
            owner: client.owner_key().into(),
            token: String::new(),
        }
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Returns once the reply has begun. `method` is such as `SessionService/Step`.
    pub async fn begin<Reply: Message + Default + 'static>(
        &self,
        method: &str,
        request: impl Message + 'static,
    ) -> Result<Streaming<Reply>, Status> {
        let mut request = tonic::Request::new(request);
        request.metadata_mut().insert(metadata::OWNER, self.owner.parse().unwrap());
        request
            .metadata_mut()
            .insert(metadata::AUTHORIZATION, format!("Bearer {}", self.token).parse().unwrap());
        let path = format!("/framestep.v1.{method}").parse().unwrap();
        let mut grpc = Grpc::new(self.channel.clone());
        grpc.ready().await.unwrap();
        Ok(grpc.server_streaming(request, path, ProstCodec::default()).await?.into_inner())
    }

    pub async fn call<Reply: Message + Default + 'static>(
        &self,
        method: &str,
        request: impl Message + 'static,
    ) -> Result<Reply, Status> {
        Ok(self.begin(method, request).await?.message().await?.expect("a reply"))
    }
}

pub fn reason_in(status: &Status) -> Option<Reason> {
    Reason::from_name(status.metadata().get(metadata::REASON)?.to_str().ok()?)
}
