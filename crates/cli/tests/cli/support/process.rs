//! Waits for child processes, and checks what they print.

use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tokio::process::Child;

/// The longest that a test waits for anything. It allows for a model's download, and only ends a test that hangs.
const WAIT_TIMEOUT: Duration = Duration::from_mins(10);

/// The exit status and the output of a process that has ended.
#[derive(Debug)]
pub(crate) struct ProcessOutput {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl ProcessOutput {
    /// Asserts that the program exited with `code`, and returns the JSON on its standard output.
    #[track_caller]
    pub(crate) fn json(&self, code: i32) -> Value {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Asserts that the program refused its input with exit status 2, printed no result, and gave this cause.
    #[track_caller]
    pub(crate) fn assert_refused(&self, cause: &str) {
        assert_eq!(self.code, 2, "{self:#?}");
        assert_eq!(self.stdout, "", "{self:#?}");
        assert!(self.stderr.contains(cause), "{self:#?}");
    }
}

pub(crate) async fn wait_for_output(child: Child) -> ProcessOutput {
    let output = tokio::time::timeout(WAIT_TIMEOUT, child.wait_with_output()).await.unwrap().unwrap();
    ProcessOutput {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub(crate) fn send_signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().unwrap() as i32), signal).unwrap();
}

/// Polls `condition` until it is true.
pub(crate) async fn eventually(mut condition: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(WAIT_TIMEOUT, wait).await.expect("the condition never came true");
}

/// Returns one field of each object in a JSON array.
pub(crate) fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
