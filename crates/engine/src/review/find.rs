//! Asking the generator what is wrong with a hunk.
//!
//! Context helps a model to see some problems, and distracts it from others. So a hunk that has context is read twice,
//! with it and without, and the two lists are pooled.

use futures::future::join_all;
use precedent_domain::{Candidate, Error, Excerpt, HunkOutcome, Pass, PassReport, Snippet, Verdict};
use precedent_prompt::{IssueList, Prompt, read_issue_list, rerank};

use super::plan::HunkTask;
use super::run::{ReviewRun, fail_hunk};

/// Returns the candidates of the pass with context, and then those of the pass without.
pub(super) async fn find_candidates(
    run: &ReviewRun<'_>,
    task: &HunkTask,
    snippets: Vec<Snippet>,
    outcome: &mut HunkOutcome,
) -> Vec<Candidate> {
    let mut passes = Vec::new();
    if !snippets.is_empty() {
        passes.push(run_pass(run, task, Pass::Context, snippets));
    }
    if passes.is_empty() || run.change.method.has_two_passes {
        passes.push(run_pass(run, task, Pass::Plain, Vec::new()));
    }

    let mut candidates = Vec::new();
    for PassResult { pass, report, issues } in join_all(passes).await {
        outcome.explanation.passes.push(report);
        match issues {
            Ok(issues) => {
                outcome.read = true;
                outcome.left_out += issues.left_out;
                outcome.incomplete += issues.incomplete;
                outcome.may_lack_critical_issues |= issues.may_lack_critical_issues();
                candidates.extend(issues.candidates);
                let off_diff =
                    issues.off_diff.into_iter().map(|(line, message)| Verdict::off_diff(pass, line, message));
                outcome.explanation.candidates.extend(off_diff);
            }
            Err(error) => fail_hunk(outcome, &error),
        }
    }

    if run.change.method.reranks && candidates.len() > 1 {
        match ask_for_ranking(run, &task.excerpt, &candidates).await {
            Ok(ranked) => candidates = ranked,
            // Reranking is asked for in order to measure it, so a hunk without it must not pass for one with it.
            Err(error) => fail_hunk(outcome, &error),
        }
    }
    candidates
}

struct PassResult {
    pass: Pass,
    report: PassReport,
    issues: Result<IssueList, Error>,
}

async fn run_pass(run: &ReviewRun<'_>, task: &HunkTask, pass: Pass, context: Vec<Snippet>) -> PassResult {
    let excerpt = &task.excerpt;
    let prompt = task.prompt(&run.change, &context);
    let shown_prompt = if run.change.explains { prompt.input.clone() } else { String::new() };
    let parse = |answer: &str, lines_moved| read_issue_list(excerpt, pass, answer, lines_moved);
    let answer = run.model.generate_about_lines(prompt, excerpt.first_anchor(), parse).await;

    let cached = answer.as_ref().is_ok_and(|answer| answer.was_cached);
    let report =
        PassReport { name: pass.name().to_owned(), cached, context, prompt: shown_prompt, tool_calls: Vec::new() };
    PassResult { pass, report, issues: answer.map(|answer| answer.value) }
}

async fn ask_for_ranking(
    run: &ReviewRun<'_>,
    excerpt: &Excerpt,
    candidates: &[Candidate],
) -> Result<Vec<Candidate>, Error> {
    run.model.generate(Prompt::rerank(excerpt, candidates), |answer| rerank(candidates, answer)).await
}
