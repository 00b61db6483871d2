//! A user with an empty home, and the processes that they start.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use precedent_platform::settings::Sources;
use precedent_proto::v1::gateway_service_client::GatewayServiceClient;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

pub(crate) const EXAMPLE_DIFF: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/change.diff");
pub(crate) const EXAMPLE_HISTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/history.jsonl");
pub(crate) const EXAMPLE_REPO: &str = "git.example.com/acme/widgets";

/// Long enough to download a model. It only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_mins(10);

pub(crate) struct Sandbox {
    home: TempDir,
    variables: Vec<(String, String)>,
    /// Where commands run.
    pub(crate) cwd: PathBuf,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    /// The `tiny` profile, with this machine's model cache, so that weights are downloaded once.
    pub(crate) fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let cache = Sources::of_process(None).load().unwrap().models.cache_dir().unwrap();
        let mut sandbox = Self { cwd: home.path().to_owned(), home, variables: Vec::new() };
        sandbox.set("profile", "tiny").set("models.cache_dir", cache.to_str().unwrap());
        sandbox
    }

    pub(crate) fn set(&mut self, key: &str, value: &str) -> &mut Self {
        self.env(&format!("PRECEDENT_{}", key.replace('.', "__").to_uppercase()), value)
    }

    pub(crate) fn env(&mut self, name: &str, value: &str) -> &mut Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.cwd.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        let is_ours = |name: &str| ["PRECEDENT_", "XDG_", "GIT_", "CLICOLOR"].iter().any(|it| name.starts_with(it));
        for (name, _) in
            std::env::vars().filter(|(name, _)| is_ours(name) && !name.starts_with("PRECEDENT_MODELS__HUB"))
        {
            command.env_remove(name);
        }
        command.args(args).current_dir(&self.cwd).env("HOME", self.home()).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CEILING_DIRECTORIES", self.home().parent().unwrap()).envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }

    pub(crate) fn spawn(&self, args: &[&str]) -> Child {
        self.command(env!("CARGO_BIN_EXE_precedent"), args).spawn().unwrap()
    }

    pub(crate) async fn run(&self, args: &[&str]) -> Outcome {
        finish(self.spawn(args)).await
    }

    /// What a `history` command prints as JSON, given that it succeeds.
    pub(crate) async fn history(&self, args: &[&str]) -> Value {
        self.run(&[&["history"], args, &["--format", "json"]].concat()).await.json(0)
    }

    /// Reviews `diff` from standard input, and asks for JSON.
    pub(crate) async fn review(&self, diff: impl Into<Vec<u8>>, args: &[&str]) -> Outcome {
        let mut child = self.spawn(&[&["review", "--diff", "-", "--format", "json"], args].concat());
        let (mut stdin, diff) = (child.stdin.take().unwrap(), diff.into());
        tokio::spawn(async move { stdin.write_all(&diff).await });
        finish(child).await
    }

    /// Starts a role on a free port, and waits until it listens.
    pub(crate) async fn serve(&self, role: &str) -> Server {
        let mut child = self.spawn(&["serve", role, "--listen", "127.0.0.1:0"]);
        let log = Arc::new(Mutex::new(String::new()));
        let (mut lines, sink) = (BufReader::new(child.stderr.take().unwrap()).lines(), log.clone());
        let reading = tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                sink.lock().unwrap().push_str(&(line + "\n"));
            }
        });
        let mut server = Server { child, log, url: String::new() };
        eventually(async || reading.is_finished() || server.log().contains("listening")).await;
        server.url = format!("http://{}", server.logged("address"));
        server
    }
}

pub(crate) async fn finish(child: Child) -> Outcome {
    let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await.unwrap().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub(crate) fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().unwrap() as i32), signal).unwrap();
}

pub(crate) async fn eventually(mut condition: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.expect("the condition never came true");
}

impl Outcome {
    /// The one JSON object on standard output, given that the program exited with `code`.
    #[track_caller]
    pub(crate) fn json(&self, code: i32) -> Value {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, cause: &str) {
        assert!(self.code == 2 && self.stdout.is_empty() && self.stderr.contains(cause), "{self:#?}");
    }
}

/// One field of each item of a list.
pub(crate) fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

pub(crate) struct Server {
    pub(crate) child: Child,
    pub(crate) url: String,
    log: Arc<Mutex<String>>,
}

impl Server {
    pub(crate) fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// The first value of this field, in a log of either format.
    pub(crate) fn logged(&self, field: &str) -> String {
        let log = self.log().replace("\":\"", "=");
        let rest = log.split_once(&format!("{field}=")).unwrap_or_else(|| panic!("{log}")).1;
        rest.split([' ', '"', '\n']).next().unwrap().to_owned()
    }

    pub(crate) fn channel(&self) -> Channel {
        precedent_platform::grpc::connect(&self.url.parse().unwrap(), &Default::default())
    }

    pub(crate) fn gateway(&self) -> GatewayServiceClient<Channel> {
        GatewayServiceClient::new(self.channel())
    }

    pub(crate) async fn is_ready(&self) -> bool {
        let answer = HealthClient::new(self.channel()).check(HealthCheckRequest::default()).await;
        answer.unwrap_or_else(|status| panic!("{status}\n{}", self.log())).get_ref().status() == ServingStatus::Serving
    }

    pub(crate) async fn ready(self) -> Self {
        eventually(async || self.is_ready().await).await;
        self
    }
}
