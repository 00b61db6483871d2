//! The client's part in a repair: it holds the files, runs the test, and tries again.

mod tester;
mod tree;
mod workspace;

use std::collections::BTreeMap;

use precedent_analysis::Kind;
use precedent_diff::Change;
use precedent_proto::v1::{FailedAttempt, FixRequest, FixResponse, SourceFile, StageUsage};
use precedent_repair::{Files, Recipe};
use precedent_text::abbreviate;
pub(crate) use tester::Tester;
pub(crate) use tree::Tree;
pub(crate) use workspace::Workspace;

use crate::exit::Failure;
use crate::gateway::Gateway;

/// Earlier ones would only crowd out the code.
const FAILURES_SHOWN: usize = 2;
const MAX_FAILURE_CHARS: usize = 8000;

pub(crate) struct Repair<'a> {
    pub(crate) gateway: &'a Gateway,
    pub(crate) tree: &'a Tree,
    /// Its files, likeliest first.
    pub(crate) ranking: &'a [usize],
    /// All but the files, the recipe and the failures.
    pub(crate) request: FixRequest,
    /// Where a patch would be written, if the files are on disk.
    pub(crate) workspace: Option<&'a Workspace>,
    pub(crate) tester: Option<&'a Tester<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Passed,
    Untested,
    Failed,
    /// There was no patch that could be used.
    Withheld,
}

pub(crate) struct Attempt {
    pub(crate) recipe: Recipe,
    pub(crate) outcome: Outcome,
    /// Why it was withheld, or the end of the test's output.
    pub(crate) cause: String,
    pub(crate) answer: FixResponse,
}

impl Attempt {
    pub(crate) fn is_offered(&self) -> bool {
        matches!(self.outcome, Outcome::Passed | Outcome::Untested)
    }
}

/// Of all these calls together, by stage.
pub(crate) fn usage<'a>(answers: impl IntoIterator<Item = &'a FixResponse>) -> BTreeMap<String, StageUsage> {
    let mut all = BTreeMap::<_, StageUsage>::new();
    for (stage, it) in answers.into_iter().flat_map(|it| &it.usage) {
        let sum = all.entry(stage.clone()).or_default();
        (sum.model, sum.calls, sum.cached_calls) =
            (it.model.clone(), sum.calls + it.calls, sum.cached_calls + it.cached_calls);
        (sum.input_tokens, sum.output_tokens) =
            (sum.input_tokens + it.input_tokens, sum.output_tokens + it.output_tokens);
    }
    all
}

impl Repair<'_> {
    async fn ask(&self, has_neighbours: bool, request: FixRequest) -> Result<FixResponse, Failure> {
        let request =
            FixRequest { files: self.tree.shortlist(self.ranking, &request.places, has_neighbours), ..request };
        self.gateway.call(request, async |to, it| to.fix(it).await).await
    }

    pub(crate) async fn locate(&self) -> Result<FixResponse, Failure> {
        self.ask(false, FixRequest { locate_only: true, ..self.request.clone() }).await
    }

    /// Ends with the first patch that passes, or that cannot be tested. `tell` gets each attempt as it ends.
    pub(crate) async fn run(
        &self,
        first: Recipe,
        most: u8,
        tell: impl Fn(usize, &Attempt),
    ) -> Result<Vec<Attempt>, Failure> {
        let mut attempts = Vec::<Attempt>::new();
        for recipe in first.escalation().take(most.into()) {
            let failures = attempts[attempts.len().saturating_sub(FAILURES_SHOWN)..].iter().map(|it| FailedAttempt {
                patch: abbreviate(&String::from_utf8_lossy(&it.answer.patch), MAX_FAILURE_CHARS),
                cause: abbreviate(&it.cause, MAX_FAILURE_CHARS),
            });
            let request =
                FixRequest { recipe: recipe.to_string(), failures: failures.collect(), ..self.request.clone() };
            let answer = self.ask(recipe.0 == Files::Imports, request).await?;
            let (outcome, cause) = match (self.objection(&answer), self.tester) {
                (Some(cause), _) => (Outcome::Withheld, cause),
                (None, None) => (Outcome::Untested, String::new()),
                (None, Some(tester)) => match tester.run(&answer.edited).await?.failure {
                    None => (Outcome::Passed, String::new()),
                    Some(output) => (Outcome::Failed, output),
                },
            };
            let attempt = Attempt { recipe, outcome, cause, answer };
            tell(attempts.len() + 1, &attempt);
            attempts.push(attempt);
            if attempts.last().is_some_and(Attempt::is_offered) {
                break;
            }
        }
        Ok(attempts)
    }

    /// The gateway has checked what it can see, and is not relied on for that either.
    fn objection(&self, answer: &FixResponse) -> Option<String> {
        // The gateway takes any file that it was not given for a new one.
        let files = precedent_diff::parse(&answer.patch).map(|it| it.files).unwrap_or_default();
        let of_file = |SourceFile { path, .. }: &SourceFile| {
            let is_edit = files.iter().any(|it| it.path == *path && it.change == Change::Modified);
            if !is_edit && self.tree.bytes(path).is_some() {
                return Some(format!("{path} exists, and was not shown"));
            }
            let (is_known, is_named) =
                (self.tree.bytes(path).is_some(), self.request.places.iter().any(|it| it.path == *path));
            let is_a_test = self.tester.is_some() && Kind::of(path) == Kind::Tests && !is_named;
            let bad_path = self.workspace.and_then(|it| it.check(path, is_known).err());
            bad_path.or_else(|| {
                is_a_test.then(|| format!("{path} is a test, which the patch may not change unless --at names it"))
            })
        };
        if answer.edited.is_empty() { Some(answer.withheld.clone()) } else { answer.edited.iter().find_map(of_file) }
    }
}
