//! Starting the daemon, and what is in the way.

use crate::support::*;

/// What a daemon that must not start says.
fn refusal_to_start(arguments: &[&str], config: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.toml"), format!("data_dir = 'data'\n{config}"))
        .unwrap();
    let ran = Ran::from(
        TestDaemon::program()
            .current_dir(&folder)
            .args(["--config", "config.toml"])
            .args(arguments)
            .output()
            .unwrap(),
    );
    assert!(ran.exit > 0 && !ran.stderr.contains("panicked"), "{ran:?}");
    ran.stderr
}

#[test]
fn a_config_typo_is_named_with_its_line() {
    let message = refusal_to_start(&["--listen", "127.0.0.1:0"], "[limits]\nowner_sesions = 3");

    assert_mentions(&message, &["config.toml", "line 3", "owner_sesions"]);
}

#[tokio::test]
async fn a_port_or_data_directory_in_use_is_named_and_its_user_goes_on() {
    let daemon = TestDaemon::alone().await;
    let data_dir = daemon.data_dir().display().to_string();

    assert_mentions(
        &refusal_to_start(&["--listen", daemon.address()], ""),
        &[daemon.address(), "in use"],
    );
    assert_mentions(
        &refusal_to_start(&["--listen", "127.0.0.1:0", "--data-dir", &data_dir], ""),
        &[&data_dir, "in use"],
    );

    daemon.new_owner().run(demo::ROM).await.unwrap();
}

#[tokio::test]
async fn the_node_reports_its_name_and_limits_and_refuses_another_nodes_ids() {
    let daemon = TestDaemon::with_config("node = 'farm-2'\nlimits.input_frames = 50").await;
    let owner = daemon.new_owner();

    let node = owner.node().await.unwrap();
    let session = owner.run(demo::ROM).await.unwrap();

    assert_eq!(
        (&*node.name, node.auth_required, node.limits.unwrap().input_frames),
        ("farm-2", false, 50)
    );
    assert!(session.id().starts_with("farm-2."));
    assert_mentions(
        &refused(session.step("a:51").await, Reason::LimitExceeded),
        &["input_frames", "50"],
    );
    assert_mentions(
        &refused(owner.status("farm-3.abc").await, Reason::WrongNode),
        &["farm-2", "farm-3"],
    );
}

#[tokio::test]
async fn health_says_serving_and_placement_stops_while_draining() {
    use tonic_health::pb::{
        HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
    };
    let daemon = TestDaemon::alone().await;
    let channel = tonic::transport::Channel::from_shared(format!("http://{}", daemon.address()))
        .unwrap()
        .connect_lazy();
    let health = async |service: &str| {
        HealthClient::new(channel.clone())
            .check(HealthCheckRequest { service: service.into() })
            .await
            .unwrap()
            .into_inner()
            .status()
    };
    assert_eq!(health(framestep_api::PLACEMENT_SERVICE).await, ServingStatus::Serving);

    daemon.new_owner().drain(true).await.unwrap();

    assert_eq!(
        (health("").await, health(framestep_api::PLACEMENT_SERVICE).await),
        (ServingStatus::Serving, ServingStatus::NotServing)
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_call_that_comes_before_the_daemon_listens_is_answered() {
    let mut daemon = TestDaemon::restartable("").await;
    daemon.kill();
    let owner = daemon.new_owner();

    let (node, ()) = tokio::join!(biased; owner.node(), daemon.restart());

    assert_eq!(node.unwrap().name, "local");
}

#[tokio::test]
async fn a_proxy_that_has_no_routes_yet_is_asked_again() {
    let daemon = TestDaemon::alone().await;
    let router = Router::starting(&[("local", &daemon)], 3);

    assert_eq!(daemon.new_owner_at(router.address()).node().await.unwrap().name, "local");
}
