//! TLS, and tokens that change while the daemon runs.

use std::{fs, path::Path, time::Duration};

use framestep_client::Config;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::*;

/// Writes `NAME-ca.pem`, and `NAME.pem` with `NAME.key` for loopback, signed by it.
fn write_certificates(folder: &Path, name: &str) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, format!("{name} authority"));
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    for (suffix, pem) in
        [("-ca.pem", authority.pem()), (".pem", certificate.pem()), (".key", key.serialize_pem())]
    {
        // As a Windows editor would save them.
        fs::write(folder.join(format!("{name}{suffix}")), pem.replace('\n', "\r\n")).unwrap();
    }
}

#[tokio::test]
async fn tls_needs_the_servers_authority_and_mutual_tls_a_certificate_from_the_clients() {
    let folder = tempfile::tempdir().unwrap();
    ["server", "client", "stranger"]
        .into_iter()
        .for_each(|name| write_certificates(folder.path(), name));
    let file = |name: &str| folder.path().join(name);
    let tls = format!(
        "[tls]\ncert = '{}'\nkey = '{}'\n",
        file("server.pem").display(),
        file("server.key").display()
    );
    let plain = TestDaemon::with_config(&tls).await;
    let mutual =
        TestDaemon::with_config(&format!("{tls}client_ca = '{}'", file("client-ca.pem").display()))
            .await;
    let plays = async |daemon: &TestDaemon, trusted: Option<&str>, identity: Option<&str>| {
        let config = Config {
            ca: trusted.map(|name| file(&format!("{name}-ca.pem"))),
            cert: identity.map(|name| file(&format!("{name}.pem"))),
            key: identity.map(|name| file(&format!("{name}.key"))),
            patience: Duration::from_millis(200),
            ..Config::new(daemon.address())
        };
        Client::new(config).unwrap().run(demo::ROM).await.is_ok()
    };

    assert!(plays(&plain, Some("server"), None).await);
    assert!(!plays(&plain, Some("stranger"), None).await);
    assert!(!plays(&plain, None, None).await);
    assert!(plays(&mutual, Some("server"), Some("client")).await);
    assert!(!plays(&mutual, Some("server"), Some("stranger")).await);
    assert!(!plays(&mutual, Some("server"), None).await);
}

fn new_token(tokens_file: &Path) -> String {
    let output = TestDaemon::program()
        .args(["token", "new", "the \"ci\" farm", "--tokens-file"])
        .arg(tokens_file)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

#[tokio::test]
async fn a_token_is_rotated_without_a_restart_and_its_sessions_stay_their_owners() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tokens.toml");
    let old = new_token(&file);
    let only_old = fs::read_to_string(&file).unwrap();
    assert!(!only_old.contains(&old));
    let daemon = TestDaemon::with_config(&format!("tokens_file = '{}'", file.display())).await;
    let before = daemon.new_owner().with_token(&old);
    let id = before.run(demo::ROM).await.unwrap().id().to_owned();

    let after = before.with_token(new_token(&file));
    eventually("the new token works", async || after.status(&id).await.is_ok()).await;
    before.status(&id).await.unwrap();

    fs::write(&file, fs::read_to_string(&file).unwrap().replace(&only_old, "")).unwrap();
    eventually("the old token stops working", async || {
        before.status(&id).await.is_err() && after.status(&id).await.is_ok()
    })
    .await;

    fs::write(&file, "[[tokens]\n").unwrap();
    eventually("the typo is logged", async || daemon.log().contains("keeping the old tokens"))
        .await;
    after.status(&id).await.unwrap();

    fs::write(&file, "").unwrap();
    eventually("an empty file locks everyone out", async || after.status(&id).await.is_err()).await;
    refused(daemon.new_owner().run(demo::ROM).await, Reason::Unauthenticated);
}
