//! Every RPC of the descriptor, tried by every kind of caller and judged by its declared access.

use framestep_api::metadata;
use framestep_client::Explore;
use prost::Message;
use prost_reflect::{
    DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor, ReflectMessage,
    Value as Field,
};
use tonic::{Status, transport::Channel};
use tonic_prost::ProstCodec;
use v1::{Access, Right};

use crate::support::*;

const TOKENS: &str = "tokens = [
    { principal = 'studio', token = 'studio-token' },
    { principal = 'rival', token = 'rival-token' },
    { principal = 'admin', token = 'admin-token', operator = true },
]";
const OWNER_KEY: &str = "the-owner";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Caller {
    Nobody,
    WrongToken,
    TokenWithoutKey,
    /// Another job on the same token.
    Colleague,
    /// Another principal, who has learned the owner's key.
    Rival,
    Operator,
    RevokedGrant,
    GrantOfAnotherSession,
    Grant(Right),
    Owner,
}

const CALLERS: [Caller; 12] = [
    Caller::Nobody,
    Caller::WrongToken,
    Caller::TokenWithoutKey,
    Caller::Colleague,
    Caller::Rival,
    Caller::Operator,
    Caller::RevokedGrant,
    Caller::GrantOfAnotherSession,
    Caller::Grant(Right::Watch),
    Caller::Grant(Right::Play),
    Caller::Grant(Right::Inspect),
    Caller::Owner,
];

struct Rpc {
    method: MethodDescriptor,
    access: Access,
    least_right: Option<Right>,
    /// An id that the request leaves empty, where it takes one of two.
    left_out: &'static str,
}

fn rpcs() -> Vec<Rpc> {
    let pool = DescriptorPool::decode(framestep_api::DESCRIPTOR).unwrap();
    let option = |method: &MethodDescriptor, name| {
        method
            .options()
            .get_extension(&pool.get_extension_by_name(name).unwrap())
            .as_enum_number()
            .unwrap()
    };
    let methods = pool.services().flat_map(|service| service.methods().collect::<Vec<_>>());
    let declared = |method| Rpc {
        access: option(&method, "framestep.v1.access").try_into().unwrap(),
        least_right: option(&method, "framestep.v1.grant")
            .try_into()
            .ok()
            .filter(|&right| right != Right::Unspecified),
        method,
        left_out: "",
    };
    let mut rpcs = Vec::new();
    for rpc in methods.map(declared) {
        if rpc.method.parent_service().name() == "DebugService" {
            // About a recording, they admit whoever may read it.
            let (access, method) = (Access::Principal, rpc.method.clone());
            rpcs.push(Rpc { method, access, least_right: None, left_out: "session_id" });
            rpcs.push(Rpc { left_out: "recording_id", ..rpc });
        } else {
            rpcs.push(rpc);
        }
    }
    rpcs
}

impl Rpc {
    fn names(&self, field: &str) -> bool {
        field != self.left_out && self.method.input().get_field_by_name(field).is_some()
    }

    /// The reasons of which one must be given; none when the call must succeed.
    fn refusals(&self, caller: Caller) -> Vec<Reason> {
        use Reason::*;
        let names_session =
            self.access == Access::Owner && (self.names("session_id") || self.names("items"));
        let stored = [
            ("checkpoint_id", CheckpointNotFound),
            ("recording_id", RecordingNotFound),
            ("sha256", FileNotFound),
            ("rom_sha256", FileNotFound),
            ("plan", CheckpointNotFound),
        ];
        let stored =
            stored.into_iter().filter(|(field, _)| self.names(field)).map(|(_, reason)| reason);
        match caller {
            _ if self.access == Access::Open => vec![],
            Caller::Nobody | Caller::WrongToken => vec![Unauthenticated],
            Caller::Grant(right) if self.least_right.is_some_and(|least| least <= right) => vec![],
            Caller::Grant(_) => vec![PermissionDenied],
            Caller::RevokedGrant => vec![InvalidGrant, PermissionDenied],
            Caller::GrantOfAnotherSession => vec![SessionNotFound, PermissionDenied],
            Caller::Operator if self.access == Access::Operator => vec![],
            _ if self.access == Access::Operator => vec![PermissionDenied],
            Caller::TokenWithoutKey if self.access == Access::Owner => vec![OwnerKeyMissing],
            Caller::Colleague | Caller::Rival | Caller::Operator if names_session => {
                vec![SessionNotFound]
            }
            Caller::Colleague | Caller::Rival | Caller::Operator
                if self.names("exploration_id") =>
            {
                vec![ExplorationNotFound]
            }
            Caller::Rival | Caller::Operator => stored.collect(),
            Caller::Colleague if self.method.name().starts_with("Delete") => vec![PermissionDenied],
            Caller::Owner | Caller::Colleague | Caller::TokenWithoutKey => vec![],
        }
    }
}

/// One owner's things, made anew for each RPC.
struct Belongings {
    session: Session,
    checkpoint: String,
    recording: String,
    exploration: String,
    /// What an upload or import sends.
    file: Vec<u8>,
    grants: Vec<(Caller, String)>,
}

impl Belongings {
    async fn new(owner: &Client, rpc: &str) -> Self {
        let game = match rpc {
            "PlanAct" => errand(),
            "Tilt" => tiny::boot(tiny::spirit_level()),
            _ => tiny::boot(tiny::clock()),
        };
        let session = owner.run(game.initial_frames(10).record()).await.unwrap();
        let recording = session.stop_recording(v1::Outcome::Passed, "").await.unwrap().recording_id;
        let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
        if rpc == "StopRecording" {
            session.start_recording(Default::default()).await.unwrap();
        }
        let exploration = owner.explore(Explore::from_checkpoint(&checkpoint).frames(0));
        let exploration = exploration.await.unwrap().wait().await.unwrap().exploration_id;
        let file = match rpc {
            "MergeDiscoveries" => {
                v1::DiscoveriesList { discoveries: vec![Default::default()] }.encode_to_vec()
            }
            "ImportCheckpoint" => owner.export_checkpoint(&checkpoint).await.unwrap(),
            "ImportRecording" => owner.export_recording(&recording, false).await.unwrap(),
            _ => tiny::ticker(),
        };
        let revoked = session.grant(Right::Inspect).await.unwrap();
        session.revoke(&revoked.grant.unwrap().grant_id).await.unwrap();
        let another = owner
            .run(tiny::boot(tiny::clock()))
            .await
            .unwrap()
            .grant(Right::Inspect)
            .await
            .unwrap();
        let mut grants = vec![
            (Caller::RevokedGrant, revoked.token),
            (Caller::GrantOfAnotherSession, another.token),
        ];
        for right in [Right::Watch, Right::Play, Right::Inspect] {
            grants.push((Caller::Grant(right), session.grant(right).await.unwrap().token));
        }
        Self { session, checkpoint, recording, exploration, file, grants }
    }

    /// A request that its owner could make, whatever the RPC.
    fn request(&self, descriptor: MessageDescriptor) -> DynamicMessage {
        let mut message = DynamicMessage::new(descriptor.clone());
        for field in descriptor.fields() {
            let nested =
                || Field::Message(self.request(field.kind().as_message().unwrap().clone()));
            let value = match field.name() {
                "rom_sha256" if descriptor.name() == "ExplorationPlan" => continue,
                "frames" if descriptor.name() == "ExplorationPlan" => Field::U64(0),
                "exploration_id" => Field::String(self.exploration.clone()),
                "session_id" => Field::String(self.session.id().into()),
                "checkpoint_id" => Field::String(self.checkpoint.clone()),
                "recording_id" => Field::String(self.recording.clone()),
                "sha256" | "rom_sha256" => Field::String(self.session.info().rom_sha256.clone()),
                "label" | "name" | "grant_id" | "target" | "variable" => {
                    Field::String("count".into())
                }
                "value" | "expression" => Field::String("7".into()),
                "place" | "routine" => Field::String("body".into()),
                "view" => Field::EnumNumber(v1::VideoView::Tiles.into()),
                "chunk" => Field::Bytes(self.file.clone().into()),
                "frames" if descriptor.name() == "Input" => Field::U32(1),
                "seconds" => Field::U64(1),
                "keep" | "undo" | "read" => Field::Bool(true),
                "clues" => Field::List(vec![Field::String("any".into())]),
                "right" => Field::EnumNumber(Right::Watch.into()),
                "inputs" | "items" => Field::List(vec![nested()]),
                "step" | "registers" | "plan" if !field.is_map() => nested(),
                _ => continue,
            };
            message.set_field(&field, value);
        }
        message
    }

    fn credentials(&self, caller: Caller) -> Vec<(&'static str, String)> {
        let (token, key) = match caller {
            Caller::Nobody => return vec![],
            Caller::TokenWithoutKey => {
                return vec![(metadata::AUTHORIZATION, "Bearer studio-token".into())];
            }
            Caller::WrongToken => ("studio-tokem", OWNER_KEY),
            Caller::Colleague => ("studio-token", "a-colleague"),
            Caller::Rival => ("rival-token", OWNER_KEY),
            Caller::Operator => ("admin-token", OWNER_KEY),
            Caller::Owner => ("studio-token", OWNER_KEY),
            _ => {
                return vec![(
                    metadata::GRANT,
                    self.grants.iter().find(|(holder, _)| *holder == caller).unwrap().1.clone(),
                )];
            }
        };
        vec![(metadata::AUTHORIZATION, format!("Bearer {token}")), (metadata::OWNER, key.into())]
    }

    /// The refusal, if there is one: the call's, or that of a batch's only item.
    async fn attempt(
        &self,
        channel: &Channel,
        rpc: &Rpc,
        caller: Caller,
    ) -> Option<(Reason, String)> {
        let mut message = self.request(rpc.method.input());
        message.clear_field_by_name(rpc.left_out);
        let credentials = self.credentials(caller);
        let outcome = match rpc.names("items") {
            true => call::<v1::BatchStepResponse>(channel, rpc, message, credentials)
                .await
                .map(|mut reply| reply.results.remove(0).outcome),
            false => call::<()>(channel, rpc, message, credentials).await.map(|()| None),
        };
        match outcome {
            Ok(Some(v1::batch_result::Outcome::Failure(failure))) => {
                Some((failure.reason(), failure.message))
            }
            Ok(_) => None,
            Err(status) => Some((reason_of(&status), status.message().into())),
        }
    }
}

async fn call<Reply: Message + Default + 'static>(
    channel: &Channel,
    rpc: &Rpc,
    message: DynamicMessage,
    credentials: Vec<(&'static str, String)>,
) -> Result<Reply, Status> {
    assert_eq!(message.descriptor(), rpc.method.input());
    let mut request = tonic::Request::new(futures::stream::iter([message]));
    for (key, value) in credentials {
        request.metadata_mut().insert(key, value.parse().unwrap());
    }
    let path = format!("/{}/{}", rpc.method.parent_service().full_name(), rpc.method.name());
    let mut grpc = tonic::client::Grpc::new(channel.clone());
    grpc.ready().await.unwrap();
    let mut replies =
        grpc.streaming(request, path.parse().unwrap(), ProstCodec::default()).await?.into_inner();
    Ok(replies.message().await?.expect("a call that succeeds has a reply"))
}

/// Both forms of the reason must be there, and agree.
fn reason_of(status: &Status) -> Reason {
    let trailer = status
        .metadata()
        .get(metadata::REASON)
        .unwrap_or_else(|| panic!("no reason in {status:?}"));
    let info = tonic_types::StatusExt::get_details_error_info(status).unwrap();
    assert_eq!((&*info.domain, &*info.reason), (metadata::ERROR_DOMAIN, trailer.to_str().unwrap()));
    Reason::from_name(&info.reason).unwrap()
}

#[test]
fn every_rpc_declares_its_access_and_only_an_owners_may_be_granted() {
    assert!(rpcs().len() > 40);
    for Rpc { method, access, least_right, .. } in rpcs() {
        assert_ne!(access, Access::Unspecified, "{}", method.name());
        assert!(least_right.is_none() || access == Access::Owner, "{}", method.name());
    }
}

#[tokio::test]
async fn every_rpc_admits_exactly_the_callers_that_it_declares() {
    let daemon = TestDaemon::with_config(TOKENS).await;
    let owner = daemon.new_owner().with_owner(OWNER_KEY);
    let channel =
        Channel::from_shared(format!("http://{}", daemon.address())).unwrap().connect_lazy();
    let mut wrong = Vec::new();

    for rpc in rpcs() {
        let things = Belongings::new(&owner, rpc.method.name()).await;
        let before = things.session.status().await.unwrap();
        let (admitted, turned_away): (Vec<_>, Vec<_>) =
            CALLERS.into_iter().partition(|&caller| rpc.refusals(caller).is_empty());
        let mut judge = async |caller| {
            let (expected, actual) =
                (rpc.refusals(caller), things.attempt(&channel, &rpc, caller).await);
            if !actual.as_ref().map_or(expected.is_empty(), |(reason, _)| expected.contains(reason))
            {
                wrong.push(format!(
                    "{} by {caller:?}: expected {expected:?}, got {actual:?}",
                    rpc.method.name()
                ));
            }
        };

        for caller in turned_away {
            judge(caller).await;
        }
        let after = things.session.status().await.unwrap();
        assert_eq!(
            (after.moment(), &after.grants),
            (before.moment(), &before.grants),
            "a refused {} changed something",
            rpc.method.name()
        );
        for caller in admitted {
            judge(caller).await;
        }
    }

    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
async fn another_principals_lists_are_empty() {
    let daemon = TestDaemon::with_config(TOKENS).await;
    let owner = daemon.new_owner().with_owner(OWNER_KEY);
    Belongings::new(&owner, "").await;

    let rival = owner.with_token("rival-token");

    assert!(rival.sessions().await.unwrap().items.is_empty());
    assert!(rival.checkpoints(&Filter::default()).await.unwrap().items.is_empty());
    assert!(rival.recordings(&Filter::default()).await.unwrap().items.is_empty());
    assert!(rival.explorations().await.unwrap().items.is_empty());
    assert_eq!(rival.renew_all().await.unwrap().items[0].renewed, 0);
}

#[tokio::test]
async fn an_operator_sees_closes_and_deletes_anything_and_the_log_has_no_secret() {
    let daemon = TestDaemon::with_config(TOKENS).await;
    let owner = daemon.new_owner().with_owner(OWNER_KEY);
    let things = Belongings::new(&owner, "").await;
    let operator = owner.with_token("admin-token");
    refused(
        owner.new_owner().delete_recording(&things.recording, true).await,
        Reason::PermissionDenied,
    );

    assert_eq!(operator.all_sessions().await.unwrap().items.len(), 2);
    let usage = operator.usage().await.unwrap().items.remove(0).1.principals.remove(0);
    operator.force_close(things.session.id(), "maintenance").await.unwrap();
    operator.delete_checkpoint(&things.checkpoint, true).await.unwrap();
    operator.delete_recording(&things.recording, true).await.unwrap();

    assert_eq!(
        (&*usage.principal, usage.sessions, usage.recordings, usage.checkpoints),
        ("studio", 2, 1, 1)
    );
    assert_mentions(
        &refused(things.session.status().await, Reason::SessionClosed),
        &["maintenance"],
    );
    let log = daemon.log();
    assert_mentions(&log, &["admin", things.session.id(), &things.checkpoint, &things.recording]);
    assert!(
        ["-token", OWNER_KEY, &things.grants[2].1].iter().all(|secret| !log.contains(secret)),
        "{log}"
    );
}
