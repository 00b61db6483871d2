//! Takes one finding at a time through the runs that reproduce it.

use precedent_analysis::{Policy, redact_files};
use precedent_domain::{Finding, Proof, StageUsage, short_line};
use precedent_platform::terminal;
use precedent_proto::v1::{self, BaseFile, CheckFailureRequest, FailedAttempt, SourceFile, WriteTestRequest};
use precedent_repair::{EditedFile, unified_diff};
use precedent_wire::encode;

use super::context;
use super::output::{excerpt, is_build_failure};
use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::repair::TestRunner;
use crate::{checkout, files, output};

/// The number of tests that are asked for, if the earlier ones cannot be built.
const MAX_TESTS: usize = 2;
/// The number of a command's last lines that a note quotes, and their most characters.
const QUOTED_LINES: usize = 3;
const MAX_QUOTED_CHARS: usize = 300;

/// What a step has led to, or the reason why the finding is not reproduced. A [`Failure`] ends the work on all findings.
type Step<T> = Result<Result<T, String>, Failure>;

pub(super) struct Prover<'a> {
    gateway: &'a GatewayClient,
    runner: TestRunner<'a>,
    repo: String,
    base_files: Vec<BaseFile>,
    policy: Policy,
    /// The review's use of the generator, to which these calls are added.
    usage: &'a mut StageUsage,
    is_known_to_pass: bool,
}

impl<'a> Prover<'a> {
    pub(super) fn new(
        gateway: &'a GatewayClient,
        runner: TestRunner<'a>,
        repo: String,
        base_files: Vec<BaseFile>,
        usage: &'a mut StageUsage,
    ) -> Result<Self, Failure> {
        let policy = checkout::read_policy(&base_files).map_err(Failure::usage)?;
        Ok(Self { gateway, runner, repo, base_files, policy, usage, is_known_to_pass: false })
    }

    pub(super) async fn prove(&mut self, finding: &Finding) -> Step<Proof> {
        let request = self.request_for(finding);
        let Some(patched) = patched_file(finding, &request.files) else {
            return Ok(Err("it has no patch that a test could pass with".to_owned()));
        };
        self.check_command_passes().await?;
        output::print_escaped_message(&format!("Writing a test for {}", finding.location()));
        let (test, output) = match self.find_failing_test(request).await? {
            Ok(failing) => failing,
            Err(reason) => return Ok(Err(reason)),
        };
        if let Some(output) = self.runner.run(&[test.clone(), patched]).await?.failure_output {
            return Ok(Err(format!("its test fails with the patch too: {}", self.quote(&output))));
        }
        if let Err(reasoning) = self.check_reason(finding, &test, &output).await? {
            return Ok(Err(format!("its test fails for another reason: {}", reasoning.trim_end_matches('.'))));
        }
        let patch = unified_diff(&[EditedFile { path: test.path.clone(), old: None, new: test.content }]);
        let patch = String::from_utf8_lossy(&patch).into_owned();
        Ok(Ok(Proof { test: patch, path: test.path, fails_at_head: true, passes_with_patch: true, output }))
    }

    /// Runs the command once without any new test, since a failure says nothing otherwise.
    async fn check_command_passes(&mut self) -> Result<(), Failure> {
        if self.is_known_to_pass {
            return Ok(());
        }
        output::print_message("Checking that the command passes in a scratch copy");
        let run = self.runner.run(&[]).await?;
        if run.has_timed_out {
            return Err(Failure::failed("the command does not end within --test-timeout, even without any new test"));
        }
        if let Some(output) = run.failure_output {
            return Err(Failure::failed(format!(
                "the command fails without any new test, in a copy that lacks .git, ignored files and the variables \
                 that --allow-env does not name: {}",
                self.quote(&output)
            )));
        }
        self.is_known_to_pass = true;
        Ok(())
    }

    fn request_for(&self, finding: &Finding) -> WriteTestRequest {
        let TestRunner { workspace, command, folder, .. } = self.runner;
        let test_paths = context::nearest_tests(workspace, &self.policy, &finding.path);
        let change_folder =
            if folder.as_os_str().is_empty() { String::new() } else { format!("cd {}\n", folder.display()) };
        WriteTestRequest {
            repo: self.repo.clone(),
            base_files: self.base_files.clone(),
            finding: Some(encode::finding(finding.clone())),
            command: change_folder + command,
            files: context::files(workspace, &self.policy, finding, &test_paths),
            test_paths,
            failure: None,
        }
    }

    /// Returns a test that runs and fails at the head, with the redacted excerpt of its output.
    async fn find_failing_test(&mut self, mut request: WriteTestRequest) -> Step<(SourceFile, String)> {
        let mut last_output = String::new();
        for _ in 0..MAX_TESTS {
            let call = self.gateway.request(request.clone());
            let spinner = terminal::spinner("Writing the test");
            let response = self.gateway.checkout_service().write_test(call).await;
            drop(spinner);
            let response = response.map_err(|status| self.gateway.to_failure(&status))?.into_inner();
            self.count(response.usage);
            let Some(test) = response.test else { return Ok(Err(response.withheld)) };
            if request.files.iter().any(|file| file.path == test.path) {
                return Ok(Err(format!("its test must be a new file, and would replace {}", test.path)));
            }
            if let Err(cause) = self.runner.workspace.check_writable(&test.path, false) {
                return Ok(Err(format!("its test cannot be added, because {cause}")));
            }

            let run = self.runner.run(std::slice::from_ref(&test)).await?;
            let Some(output) = run.failure_output else {
                return Ok(Err(format!("the command passes with its test, {}, and no patch", test.path)));
            };
            if run.has_timed_out {
                return Ok(Err("its test did not end within --test-timeout".to_owned()));
            }
            // The last line is the exit status.
            if output.lines().count() == 1 {
                return Ok(Err("the command failed without printing why".to_owned()));
            }
            let shown = excerpt(&self.redact(&output));
            if !is_build_failure(&output) {
                return Ok(Ok((test, shown)));
            }
            request.failure =
                Some(FailedAttempt { patch: String::from_utf8_lossy(&test.content).into(), cause: shown });
            last_output = output;
        }
        Ok(Err(format!("its test could not be built: {}", self.quote(&last_output))))
    }

    /// Has the model read the test's failure. If the reason is not the finding's, returns what the model says instead.
    async fn check_reason(&mut self, finding: &Finding, test: &SourceFile, output: &str) -> Step<()> {
        let call = self.gateway.request(CheckFailureRequest {
            repo: self.repo.clone(),
            base_files: self.base_files.clone(),
            finding: Some(encode::finding(finding.clone())),
            test: Some(test.clone()),
            output: output.to_owned(),
        });
        let response = self.gateway.checkout_service().check_failure(call).await;
        let response = response.map_err(|status| self.gateway.to_failure(&status))?.into_inner();
        self.count(response.usage);
        Ok(if response.has_stated_reason { Ok(()) } else { Err(response.reasoning) })
    }

    fn count(&mut self, usage: Option<v1::StageUsage>) {
        let usage = usage.unwrap_or_default();
        self.usage.calls += usage.calls;
        self.usage.input_tokens += usage.input_tokens;
        self.usage.cached_tokens += usage.cached_tokens;
        self.usage.output_tokens += usage.output_tokens;
    }

    fn redact(&self, output: &str) -> String {
        let mut output = output.to_owned();
        redact_files(Vec::new(), vec![&mut output], &self.policy);
        output
    }

    /// Returns the last lines of an output, for a note.
    fn quote(&self, output: &str) -> String {
        let output = excerpt(&self.redact(output));
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        short_line(&lines[lines.len().saturating_sub(QUOTED_LINES + 1)..].join(" "), MAX_QUOTED_CHARS)
    }
}

/// Returns the finding's file with its patch applied, if it has a patch that still fits.
fn patched_file(finding: &Finding, files: &[SourceFile]) -> Option<SourceFile> {
    let original = files.iter().find(|file| file.path == finding.path)?;
    let content = files::patched(&original.content, finding.suggestion.as_ref()?)?;
    Some(SourceFile { path: finding.path.clone(), content })
}
