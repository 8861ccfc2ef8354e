//! Explorations as jobs of the daemon. `crates/explorer` tests the search itself.

mod stored;

use std::time::Duration;

use framestep_client::{Exploration, Explore, Setup};
use framestep_recording::Verdict;
use v1::ExplorationState::{Done, Failed, Searching};

use crate::support::*;

/// Far more frames than any test waits for.
const ENDLESS: u64 = 1_000_000_000;

fn brittle() -> Explore {
    Explore::new(tiny::boot(tiny::dies_on_third_tap()))
}

/// It finds the fault at once, by the route that it is given, and then searches on.
fn endless() -> Explore {
    let taps = v1::Leg { after: 0, inputs: "none:100 a:2 none:2 a:2 none:2 a:2 none:2".into() };
    brittle().routes(vec![taps]).frames(ENDLESS).threads(1)
}

fn progress(status: &v1::Exploration) -> v1::ExplorationProgress {
    status.progress.unwrap()
}

async fn finished(owner: &Client, explore: Explore) -> Exploration {
    let exploration = owner.explore(explore).await.unwrap();
    let status = exploration.wait().await.unwrap();
    assert_eq!(status.state(), Done, "{status:?}");
    exploration
}

async fn past(exploration: &Exploration, frames: u64) -> v1::ExplorationProgress {
    eventually("it searches on, with its fault found", async || {
        let so_far = progress(&exploration.status().await.unwrap());
        so_far.frames > frames && so_far.faults > 0
    })
    .await;
    progress(&exploration.info())
}

/// Without renewing any lease.
async fn listed(owner: &Client) -> Vec<v1::Exploration> {
    owner.explorations().await.unwrap().items
}

async fn usage(owner: &Client) -> v1::Usage {
    owner.usage().await.unwrap().items.remove(0).1.principals.remove(0)
}

fn recorded() -> Setup {
    let mut setup = Setup::default();
    setup.options.recording = Some(Default::default());
    setup
}

async fn assert_verifies(session: &Session) {
    let id = session.stop_recording(v1::Outcome::Failed, "").await.unwrap().recording_id;
    let found = verify_archive(session.client().export_recording(&id, true).await.unwrap());
    assert_eq!(found.result, Verdict::Verified, "{found}");
}

#[tokio::test]
async fn a_fork_stands_at_what_was_found_and_its_recording_verifies() {
    let daemon = TestDaemon::alone().await;
    let exploration = finished(&daemon.new_owner(), brittle().frames(6_000)).await;
    let found = exploration.discoveries().await.unwrap();
    let [fault] = &found.faults[..] else { panic!("{:?}", found.faults) };

    let fork = exploration.fork_with(&fault.route, &recorded()).await.unwrap();
    let unrecorded = exploration.fork(&fault.route).await.unwrap();

    assert_eq!(found.progress, exploration.info().progress);
    assert_eq!(found.progress.unwrap().frames, 6_000);
    assert_eq!((fork.info().moment().frame, number(&fork, "count").await), (fault.frames, 3));
    assert!(fork.info().moment().lock.is_some());
    assert_eq!(place(unrecorded.info()), place(fork.info()));
    assert_eq!(unrecorded.explain(Default::default()).await.unwrap().faults[0].kind, fault.kind);
    assert_verifies(&fork).await;
    assert_eq!(exploration.fork("").await.unwrap().info().moment().frame, 0);
}

#[tokio::test]
async fn a_route_with_more_and_longer_inputs_than_a_step_takes_is_forked_whole() {
    let daemon = TestDaemon::alone().await;
    let exploration = finished(&daemon.new_owner(), brittle().frames(0)).await;
    let route = "left:1 right:1 ".repeat(600) + "none:4000 a:2";

    let fork = exploration.fork_with(&route, &recorded()).await.unwrap();

    assert_eq!((fork.info().moment().frame, number(&fork, "count").await), (5_202, 1));
    assert_verifies(&fork).await;
}

#[tokio::test]
async fn a_fork_that_cannot_hold_its_route_makes_nothing() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let exploration = finished(&owner, brittle().frames(0)).await;
    let mut short = Setup::default();
    short.options.recording = Some(v1::RecordingOptions { max_frames: 10, ..Default::default() });

    let misspelt = refused(exploration.fork("jump:2").await, Reason::InvalidArgument);
    let long = refused(exploration.fork(&"none:3600 ".repeat(61)).await, Reason::LimitExceeded);
    let unrecordable = refused(exploration.fork_with("a:11", &short).await, Reason::LimitExceeded);

    assert_mentions(
        &[misspelt, long, unrecordable].concat(),
        &["jump", "step_frames", "max_frames"],
    );
    assert!(owner.sessions().await.unwrap().items.is_empty());
    assert!(owner.recordings(&Filter::default()).await.unwrap().items.is_empty());
}

#[tokio::test]
async fn the_result_is_the_same_at_any_thread_count() {
    let daemon = TestDaemon::with_config("threads = 4").await;
    let owner = daemon.new_owner();
    let explore = async |seed, threads| {
        let game = Explore::new(demo_game()).frames(8_000).maximize("player_x");
        finished(&owner, game.seed(seed).threads(threads)).await.discoveries().await.unwrap()
    };

    let (alone, together, other) = tokio::join!(explore(1, 1), explore(1, 4), explore(2, 4));

    assert!(alone == together, "{:?} and {:?}", alone.progress, together.progress);
    assert!(alone.routes != other.routes);
}

#[tokio::test]
async fn it_keeps_its_own_copy_of_the_checkpoint_that_it_starts_at() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let session = owner.run(tiny::boot(tiny::tap_counter())).await.unwrap();
    session.step(&*"none:5 a:5 ".repeat(50)).await.unwrap();
    let checkpoint = session.save_checkpoint("").await.unwrap().checkpoint_id;
    let explore = Explore::from_checkpoint(&checkpoint).frames(ENDLESS).goal("count == 52");
    let exploration = finished(&owner, explore).await;
    owner.delete_checkpoint(&checkpoint, false).await.unwrap();

    let goal = exploration.discoveries().await.unwrap().goals.remove(0);
    let fork = exploration.fork_with(&goal.route, &recorded()).await.unwrap();

    assert!(goal.frames < 100, "{}", goal.route);
    assert_eq!((fork.info().moment().frame, number(&fork, "count").await), (500 + goal.frames, 52));
    assert_verifies(&fork).await;
}

#[tokio::test]
async fn only_its_owner_and_an_operator_can_see_stop_or_delete_it() {
    let tokens = "tokens = [
        { principal = 'lab', token = 'lab' }, { principal = 'admin', token = 'admin', operator = true },
    ]";
    let daemon = TestDaemon::with_config(tokens).await;
    let owner = daemon.new_owner();
    let exploration = owner.explore(endless()).await.unwrap();
    let (colleague, operator) = (owner.new_owner(), owner.with_token("admin"));
    let exploration_id = exploration.id().to_string();
    let list = v1::ListExplorationsRequest { as_operator: true, ..Default::default() };
    let stop = v1::StopExplorationRequest {
        exploration_id: exploration_id.clone(),
        skip_shrinking: true,
        as_operator: true,
    };
    let delete = v1::DeleteExplorationRequest { exploration_id, as_operator: true };

    assert!(listed(&colleague).await.is_empty() && listed(&operator).await.is_empty());
    refused(colleague.exploration(exploration.id()).await, Reason::ExplorationNotFound);
    refused(owner.call(list.clone()).await, Reason::PermissionDenied);
    refused(owner.call(stop.clone()).await, Reason::PermissionDenied);
    refused(owner.call(delete.clone()).await, Reason::PermissionDenied);
    assert_eq!(exploration.status().await.unwrap().state(), Searching);

    assert_eq!(operator.call(list).await.unwrap().explorations[0].principal, "lab");
    operator.call(stop).await.unwrap();
    assert_eq!(exploration.wait().await.unwrap().state(), Done);
    operator.call(delete).await.unwrap();
    refused(exploration.status().await, Reason::ExplorationNotFound);
    assert_mentions(&daemon.log(), &["stop_exploration", "delete_exploration", exploration.id()]);
}

#[tokio::test]
async fn a_stop_keeps_what_was_found_and_shrinks_it_unless_told_not_to() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    for shrink in [true, false] {
        let exploration = owner.explore(endless()).await.unwrap();
        past(&exploration, 0).await;
        assert_eq!(exploration.discoveries().await.unwrap().faults.len(), 1);

        let stopped = if shrink { exploration.stop().await } else { exploration.stop_now().await };
        let ended = exploration.wait().await.unwrap();

        assert_ne!(stopped.unwrap().state(), Searching);
        assert_eq!((ended.state(), &*ended.message), (Done, ""));
        let fault = exploration.discoveries().await.unwrap().faults.remove(0);
        assert_eq!(fault.unshrunk_frames.is_some(), shrink);
        assert_eq!(exploration.stop().await.unwrap(), ended);
    }
}

#[tokio::test]
async fn each_limit_on_running_explorations_holds_until_one_ends_or_is_deleted() {
    let config = "tokens = [{ principal = 'a', token = 'a' }, { principal = 'b', token = 'b' }]
        limits = { owner_explorations = 1, principal_explorations = 2, node_explorations = 3 }";
    let daemon = TestDaemon::with_config(config).await;
    let (a, b) = (daemon.new_owner(), daemon.new_owner().with_token("b"));
    let is_refused = async |owner: &Client, limit| {
        assert_mentions(&refused(owner.explore(endless()).await, Reason::NoRoom), &[limit]);
    };

    let first = a.explore(endless()).await.unwrap();
    is_refused(&a, "owner_explorations").await;
    a.new_owner().explore(endless()).await.unwrap();
    is_refused(&a.new_owner(), "principal_explorations").await;
    let third = b.explore(endless()).await.unwrap();
    is_refused(&b.new_owner(), "node_explorations").await;
    assert_eq!(a.node().await.unwrap().explorations, 3);

    first.stop_now().await.unwrap();
    first.wait().await.unwrap();
    a.explore(endless()).await.unwrap();
    third.delete().await.unwrap();
    b.explore(endless()).await.unwrap();
}

#[tokio::test]
async fn a_search_ends_with_its_time_or_at_the_limit_that_its_plan_left_open() {
    let short = TestDaemon::with_config("limits.exploration_seconds = 1").await;
    let small = TestDaemon::with_config("limits.exploration_frames = 2000").await;
    let message = async |daemon: &TestDaemon, explore| {
        finished(&daemon.new_owner(), explore).await.info().message
    };

    assert_eq!(message(&short, brittle().time(Duration::from_millis(50))).await, "");
    assert_mentions(&message(&short, endless()).await, &["exploration_seconds"]);
    assert_eq!(message(&small, brittle().frames(2_000)).await, "");
    let for_an_hour = brittle().time(Duration::from_secs(3_600));
    assert_mentions(&message(&small, for_an_hour).await, &["exploration_frames"]);
}

#[tokio::test]
async fn a_bad_plan_is_refused_by_name_and_leaves_nothing() {
    use Reason::*;
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let plan = || brittle().frames(100);
    let leg = |after, inputs: &str| vec![v1::Leg { after, inputs: inputs.into() }];
    let mistakes = [
        (brittle(), InvalidArgument, "budget"),
        (plan().frames(u64::MAX), LimitExceeded, "exploration_frames"),
        (plan().time(Duration::MAX), LimitExceeded, "exploration_seconds"),
        (plan().ttl(Duration::MAX), LimitExceeded, "max_ttl_seconds"),
        (plan().goal("cuont > 1"), InvalidExpression, "cuont"),
        (plan().goal(""), InvalidExpression, "the goal"),
        (plan().invariant("count <"), InvalidExpression, "the invariant"),
        (plan().maximize("\"high\""), InvalidExpression, "maximize"),
        ((0..17).fold(plan(), |plan, _| plan.goal("count > 1")), LimitExceeded, "16 goals"),
        (plan().routes(leg(0, "jump:2")), InvalidArgument, "jump"),
        (plan().routes(leg(1, "a:2")), InvalidArgument, "leg 1"),
        (plan().routes(leg(0, &"a:3600 ".repeat(1_200))), LimitExceeded, "4000000 frames"),
        (
            Explore::new(tiny::boot(tiny::clock()).save(vec![0; 5])).frames(1),
            InvalidSave,
            "5 bytes",
        ),
        (Explore::from_checkpoint("local.abc").frames(1), CheckpointNotFound, "local.abc"),
    ];
    for (explore, reason, cause) in mistakes {
        assert_mentions(&refused(owner.explore(explore).await, reason), &[cause]);
    }

    let plan = v1::ExplorationPlan { frames: Some(1), ..Default::default() };
    let unknown_rom = v1::ExplorationPlan { rom_sha256: "0".repeat(64), ..plan.clone() };
    let both = v1::ExplorationPlan { checkpoint_id: "local.abc".into(), ..unknown_rom.clone() };
    for (plan, reason, cause) in [
        (None, InvalidArgument, "plan"),
        (Some(plan), InvalidArgument, "rom_sha256"),
        (Some(both), InvalidArgument, "cannot also have rom_sha256"),
        (Some(unknown_rom), FileNotFound, "0000"),
    ] {
        let request = v1::StartExplorationRequest { plan, ..Default::default() };
        assert_mentions(&refused(owner.call(request).await, reason), &[cause]);
    }
    assert!(listed(&owner).await.is_empty());
    assert_mentions(&refused(owner.exploration("a b").await, InvalidArgument), &["a b"]);
}

#[tokio::test]
async fn a_search_that_nobody_asks_after_ends_with_its_lease_and_keeps_its_findings() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let exploration = owner.explore(endless().ttl(Duration::from_secs(2))).await.unwrap();
    let exploration_id = exploration.id().into();

    let waited = owner.call(v1::GetExplorationRequest { exploration_id, wait_ms: 3_000 }).await;
    assert_eq!(waited.unwrap().exploration.unwrap().state(), Searching);
    past(&exploration, 0).await;
    eventually("it ends", async || listed(&owner).await[0].state() == Done).await;

    assert_mentions(&exploration.status().await.unwrap().message, &["lease"]);
    assert_eq!(exploration.discoveries().await.unwrap().faults.len(), 1);
}

#[tokio::test]
async fn a_start_or_a_fork_that_is_sent_again_runs_once() {
    let mut daemon = TestDaemon::restartable("").await;
    let owner = daemon.new_owner();
    let explore = || brittle().frames(500).request_id("once");
    let (first, second) = tokio::join!(finished(&owner, explore()), finished(&owner, explore()));
    daemon.kill();
    daemon.restart().await;
    let third = owner.explore(explore()).await.unwrap();
    let setup = Setup { request_id: "fork".into(), ..Setup::default() };
    let fork = async || third.fork_with("a:5", &setup).await.unwrap().id().to_string();

    assert_eq!([second.id(), third.id()], [first.id(); 2]);
    refused(owner.explore(explore().seed(1)).await, Reason::RequestIdReused);
    assert_eq!(listed(&owner).await.len(), 1);
    assert_eq!(fork().await, fork().await);
}

#[tokio::test]
async fn a_list_is_paged_newest_first() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.insert(0, finished(&owner, brittle().frames(0)).await.id().to_string());
    }
    let page = async |page_token| {
        let request = v1::ListExplorationsRequest { page_size: 2, page_token, as_operator: false };
        let page = owner.call(request).await.unwrap();
        let ids: Vec<_> = page.explorations.into_iter().map(|it| it.exploration_id).collect();
        (ids, page.next_page_token)
    };

    let (first, token) = page(String::new()).await;

    assert_eq!(first, ids[..2]);
    assert_eq!(page(token).await, (ids[2..].to_vec(), String::new()));
}

#[tokio::test]
async fn merging_adds_up_the_frames_and_keeps_one_fault_for_each_cause() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let found = async |explore| finished(&owner, explore).await.discoveries().await.unwrap();
    let one = found(endless().frames(1_000)).await;
    let two = found(endless().frames(2_000).seed(2)).await;
    let other_game = found(Explore::new(tiny::ticker()).frames(10)).await;
    let flood = v1::Discoveries { faults: vec![Default::default(); 1_000], ..one.clone() };

    let merged = owner.merge_discoveries(vec![one.clone(), two.clone()]).await.unwrap();

    assert_eq!((merged.progress.unwrap().frames, merged.faults.len()), (3_000, 1));
    assert_eq!(merged.faults[0].frames, one.faults[0].frames.min(two.faults[0].frames));
    let mixed = owner.merge_discoveries(vec![one, other_game]).await;
    assert_mentions(&refused(mixed, Reason::InvalidArgument), &["different ROMs"]);
    refused(owner.merge_discoveries(vec![flood]).await, Reason::LimitExceeded);
}

#[tokio::test]
async fn sessions_and_other_explorations_go_on_beside_one_that_has_every_thread() {
    let daemon = TestDaemon::with_config("threads = 1").await;
    let owner = daemon.new_owner();
    let greedy = owner.explore(Explore::new(tiny::busy()).frames(ENDLESS)).await.unwrap();

    for neighbour in [owner.clone(), owner.new_owner()] {
        let session = neighbour.run(demo_game()).await.unwrap();
        assert_eq!(session.step("start:2 right:998").await.unwrap().advanced_frames, 1_000);
        finished(&neighbour, brittle().frames(500)).await;
    }

    assert_eq!(greedy.status().await.unwrap().state(), Searching);
}

#[tokio::test]
async fn a_draining_node_goes_on_with_its_explorations_and_takes_no_more() {
    let daemon = TestDaemon::alone().await;
    let owner = daemon.new_owner();
    let exploration = owner.explore(endless()).await.unwrap();

    assert_eq!(owner.drain(true).await.unwrap().explorations, 1);

    refused(owner.explore(endless()).await, Reason::Draining);
    past(&exploration, progress(&exploration.status().await.unwrap()).frames).await;
}
