//! Tests of TLS to the gateway, and of mutual TLS behind it.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};

use crate::support::fixtures::diff_of;
use crate::support::model_server::ModelServer;
use crate::support::sandbox::Sandbox;
use crate::support::server::Server;

/// A certificate authority of the test's own.
struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// Makes the sandbox trust this authority.
    fn install_in(&self, sandbox: &mut Sandbox) {
        // The file has a byte-order mark and CRLF, as a Windows editor would save it.
        sandbox.write("ca.crt", format!("\u{feff}{}", self.0.pem().replace('\n', " \r\n")));
        sandbox.set("tls.ca_file", "ca.crt");
    }

    /// Gives the sandbox a certificate for `localhost`.
    fn certify(&self, sandbox: &mut Sandbox) {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new(["localhost".to_owned()]).unwrap().signed_by(&key, &self.0).unwrap();
        sandbox.write("tls.crt", certificate.pem());
        sandbox.write("tls.key", key.serialize_pem());
        sandbox.set("tls.cert_file", "tls.crt").set("tls.key_file", "tls.key");
    }
}

fn https(server: &Server) -> String {
    server.url.replace("http://127.0.0.1", "https://localhost")
}

/// Returns the reason why a review at `url` failed, or an empty string if it was complete.
async fn problem(client: &Sandbox, url: &str) -> String {
    let output = client.review(diff_of(&["clean.go"]), &["--server", url]).await;
    output.json(output.code)["problems"][0]["message"].as_str().unwrap_or_default().to_owned()
}

#[tokio::test]
async fn a_client_checks_the_gateway_and_says_what_is_wrong() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let mut client = Sandbox::new();
    let authority = Authority::new();
    let plain = sandbox.serve("gateway").await;
    authority.certify(&mut sandbox);
    let server = sandbox.serve("all").await;
    assert!(problem(&client, &https(&server)).await.contains("check `tls.ca_file`"));
    authority.install_in(&mut client);
    assert_eq!(problem(&client, &https(&server)).await, "");
    for (url, advice) in [
        (server.url.replace("http:", "https:"), "the names in its certificate"),
        (server.url.clone(), "agree on https://"),
        (https(&plain), "starts with http://"),
    ] {
        let problem = problem(&client, &url).await;
        assert!(problem.contains(advice), "{url}: {problem}");
    }
}

#[tokio::test]
async fn a_renewed_certificate_is_used_at_once_and_a_broken_one_is_not() {
    let (_models, mut sandbox) = ModelServer::start().await;
    let mut client = Sandbox::new();
    let renewal = Authority::new();
    Authority::new().certify(&mut sandbox);
    let server = sandbox.serve("all").await;
    renewal.certify(&mut sandbox);
    renewal.install_in(&mut client);
    assert_eq!(problem(&client, &https(&server)).await, "");
    sandbox.write("tls.key", "half written");
    assert_eq!(problem(&client, &https(&server)).await, "");
}

#[tokio::test]
async fn a_service_under_mutual_tls_answers_only_a_certificate_of_its_authority() {
    let (_models, mut backend) = ModelServer::start().await;
    let ours = Authority::new();
    let mut client = Sandbox::new();
    ours.certify(&mut backend);
    ours.install_in(&mut backend);
    ours.install_in(&mut client);
    let generation = backend.set("tls.mutual", "true").serve("generation").await;
    for (issuer, mutual, is_let_in) in
        [(&ours, "true", true), (&ours, "false", false), (&Authority::new(), "true", false)]
    {
        let mut sandbox = Sandbox::new();
        issuer.certify(&mut sandbox);
        issuer.install_in(&mut client);
        ours.install_in(&mut sandbox);
        let gateway =
            sandbox.set("tls.mutual", mutual).set("services.generation", &https(&generation)).serve("gateway").await;
        let problem = problem(&client, &https(&gateway)).await;
        assert_eq!(problem.is_empty(), is_let_in, "{problem}");
        assert_eq!(problem.contains("generation service"), !is_let_in, "{problem}");
    }
}

#[tokio::test]
async fn files_that_cannot_work_are_refused_at_the_start() {
    let authority = Authority::new();
    let mut other = Sandbox::new();
    authority.certify(&mut other);
    for (setting, value, cause) in [
        ("tls.key_file", "", "both `tls.cert_file` and `tls.key_file`"),
        ("tls.key_file", "tls.crt", "no unencrypted private key"),
        ("tls.key_file", other.cwd.join("tls.key").to_str().unwrap(), "not a usable pair"),
        ("tls.cert_file", "missing.crt", "cannot use missing.crt as `tls.cert_file`"),
        ("tls.ca_file", "tls.key", "no whole certificate"),
        ("tls.mutual", "true", "needs `tls.ca_file`"),
    ] {
        let mut sandbox = Sandbox::new();
        authority.certify(&mut sandbox);
        sandbox.set(setting, value).run(&["serve", "gateway", "--listen", "127.0.0.1:0"]).await.assert_refused(cause);
    }
}
