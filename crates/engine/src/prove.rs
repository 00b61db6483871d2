//! The generator's part in reproducing a finding: writing a test, and reading its failure. The caller runs the test.

use precedent_analysis::{FileKind, Redactor, screen_files};
use precedent_domain::{Error, ErrorKind, Finding, Stage, StageUsage, check_range};
use precedent_prompt::{Prompt, TestTask, WrittenTest, read_failure_check, read_test};
use precedent_repair::{FailedAttempt, MAX_SOURCE_BYTES, check_path};
use precedent_text::decode_text;

use crate::blocking::run_blocking;
use crate::cached_model::CachedModel;
use crate::engine::Engine;
use crate::input::{FileContent, read_policy, redacted_input_error};
use crate::metrics::{Measurement, ProofOutcome};
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

const MAX_FILES: usize = 20;
const MAX_TEST_PATHS: usize = 100;
/// The size of the longest command, output, failed test or text of a finding.
const MAX_TEXT_BYTES: usize = 64 << 10;

/// A file's path, and its redacted text.
type TextFile = (String, String);

/// A finding for which a test is wanted. The API's `WriteTestRequest` documents each field.
#[derive(Debug)]
pub struct TestRequest {
    pub finding: Finding,
    pub command: String,
    pub files: Vec<FileContent>,
    pub test_paths: Vec<String>,
    pub failure: FailedAttempt,
    pub base_files: Vec<FileContent>,
}

/// A test that has failed. The API's `CheckFailureRequest` documents each field.
#[derive(Debug)]
pub struct FailureRequest {
    pub finding: Finding,
    pub test: FileContent,
    pub output: String,
    pub base_files: Vec<FileContent>,
}

/// What the generator has answered, and what that cost.
#[derive(Debug)]
pub struct ProofAnswer<T> {
    pub value: T,
    pub usage: Option<StageUsage>,
}

impl Engine {
    /// Returns a new test file, or the reason why there is none. It needs Tokio's multi-threaded runtime.
    pub async fn write_test(
        &self,
        context: &RequestContext,
        request: TestRequest,
    ) -> Result<ProofAnswer<Result<FileContent, String>>, Error> {
        let (request, files, redactor) = run_blocking(|| screen_test_request(request)).await?;
        let task = TestTask {
            finding: &request.finding,
            command: &request.command,
            files: &files,
            test_paths: &request.test_paths,
            failed_test: &request.failure.patch,
            failed_output: &request.failure.cause,
        };
        let ProofAnswer { value, usage } =
            self.ask_for_proof(context, redactor, |max_bytes| Prompt::test_for(task, max_bytes), read_test).await?;
        let test = value.and_then(into_file);
        let outcome = if test.is_ok() { ProofOutcome::Written } else { ProofOutcome::Withheld };
        self.ports.metrics.record(Measurement::ProofStep(outcome));
        Ok(ProofAnswer { value: test, usage })
    }

    /// Returns whether a test has failed for its finding's reason, and why the generator thinks so.
    pub async fn check_failure(
        &self,
        context: &RequestContext,
        request: FailureRequest,
    ) -> Result<ProofAnswer<(bool, String)>, Error> {
        let (request, test, redactor) = run_blocking(|| screen_failure_request(request)).await?;
        let make_prompt =
            |max_bytes| Prompt::failure_check(&request.finding, &request.test.0, &test, &request.output, max_bytes);
        let ProofAnswer { value, usage } =
            self.ask_for_proof(context, redactor, make_prompt, read_failure_check).await?;
        let (has_stated_reason, reasoning) = value.unwrap_or_else(|cause| (false, cause));
        let outcome = if has_stated_reason { ProofOutcome::Confirmed } else { ProofOutcome::Rejected };
        self.ports.metrics.record(Measurement::ProofStep(outcome));
        Ok(ProofAnswer { value: (has_stated_reason, reasoning), usage })
    }

    /// Asks without the cache, because whoever asks again wants another test. An unusable answer gives its cause.
    async fn ask_for_proof<T, E: ToString>(
        &self,
        context: &RequestContext,
        redactor: Redactor,
        make_prompt: impl Fn(usize) -> Prompt,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<ProofAnswer<Result<T, String>>, Error> {
        let tenant = context.tenant();
        let _permit = self.model_permit(&tenant, &context.deadline).await?;
        let calls = CallTracker::new(&context.deadline, context.repo.as_ref());
        let model = CachedModel::new(self, &calls, None, redactor.into());
        let (prompt, ()) = model.uncached.fit_prompt(|max_bytes| (make_prompt(max_bytes), ())).await?;
        let value = match model.generate(prompt, parse).await {
            Ok(value) => Ok(value),
            Err(error) if error.kind == ErrorKind::BadAnswer => Err(error.message),
            Err(error) => return Err(error),
        };
        Ok(ProofAnswer { value, usage: calls.report().usage.remove(Stage::Generation.name()) })
    }
}

/// Checks and redacts a request, and takes its files out as text. Ignored ones are left out.
fn screen_test_request(mut request: TestRequest) -> Result<(TestRequest, Vec<TextFile>, Redactor), Error> {
    check_range("the number of files", request.files.len(), 1..=MAX_FILES)?;
    check_range("the number of test_paths", request.test_paths.len(), 0..=MAX_TEST_PATHS)?;
    let policy = read_policy(&request.base_files)?;
    let mut files = Vec::new();
    for (path, content) in std::mem::take(&mut request.files) {
        check_range("the size of each file", content.len(), 0..=MAX_SOURCE_BYTES)?;
        if !policy.ignores(&path) {
            files.push((path, decode_text(&content).text));
        }
    }
    request.test_paths.retain(|path| !policy.ignores(path));

    let TestRequest { finding, command, failure, .. } = &mut request;
    let (code, mut prose) = texts_of(finding);
    prose.extend([command, &mut failure.patch, &mut failure.cause]);
    check_sizes(&code, &prose)?;
    let code = code.into_iter().chain(files.iter_mut().map(|(path, text)| (path.as_str(), text)));
    let redactor = screen_files(code.collect(), prose, &policy).map_err(redacted_input_error)?;
    Ok((request, files, redactor))
}

/// Checks and redacts a request, and returns its test as text too.
fn screen_failure_request(mut request: FailureRequest) -> Result<(FailureRequest, String, Redactor), Error> {
    let policy = read_policy(&request.base_files)?;
    let mut test = decode_text(&request.test.1).text;
    let (code, mut prose) = texts_of(&mut request.finding);
    prose.extend([&mut request.output, &mut test]);
    check_sizes(&code, &prose)?;
    let redactor = screen_files(code, prose, &policy).map_err(redacted_input_error)?;
    Ok((request, test, redactor))
}

/// Returns what a prompt shows of a finding: its code, each piece with its file, and its prose.
fn texts_of(finding: &mut Finding) -> (Vec<(&str, &mut String)>, Vec<&mut String>) {
    let Finding { path, code, suggestion, message, check, .. } = finding;
    let path = path.as_str();
    let patch = suggestion.iter_mut().flat_map(|patch| [&mut patch.original, &mut patch.text]);
    (patch.chain([code]).map(|text| (path, text)).collect(), vec![message, check])
}

fn check_sizes(code: &[(&str, &mut String)], prose: &[&mut String]) -> Result<(), Error> {
    let longest = code.iter().map(|(_, text)| text).chain(prose).map(|text| text.len()).max();
    check_range("the size of each text", longest.unwrap_or(0), 0..=MAX_TEXT_BYTES)
}

fn into_file(WrittenTest { reasoning, path, code }: WrittenTest) -> Result<FileContent, String> {
    if path.is_empty() || code.trim().is_empty() {
        return Err(format!("the model found no way to test it: {}", reasoning.trim_end_matches('.')));
    }
    check_path(&path).map_err(|refusal| refusal.to_string())?;
    if FileKind::from_path(&path) != FileKind::Tests {
        return Err(format!("the model's file {path} is not named like a test"));
    }
    Ok((path, format!("{}\n", code.trim_end()).into_bytes()))
}
