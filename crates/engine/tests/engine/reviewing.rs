//! A review in which nothing goes wrong.

use parking_lot::Mutex;
use precedent_domain::{ErrorKind, Source, Status};
use precedent_engine::{Event, ReviewOptions};

use crate::fakes::{BAD_CODE, FakeModel, GOOD_CODE, MESSAGE, SUMMARY, Script, report_bad_code};
use crate::harness::{
    Harness, Setup, adding, assert_has_note, bad_change_from_checkout, bad_files, bare_diff, context,
};

/// A key in the form of GitHub's, put together here so that no scanner takes it for a real one.
fn secret() -> String {
    ["ghp", "_", "q7Lm2Xw9Rt4Vb8Nc1Zk5Hd3Fj6Gs0PyAeUiO"].concat()
}

#[tokio::test]
async fn a_finding_sits_on_its_line_and_has_a_patch() {
    let review = Setup::default().start().review(bad_change_from_checkout()).await;

    assert_eq!(review.status, Status::Complete);
    let [finding] = &review.findings[..] else { panic!("{:#?}", review.findings) };
    assert_eq!((finding.path.as_str(), finding.line, finding.message.as_str()), ("load.go", 5, MESSAGE));
    assert_eq!(finding.suggestion.as_ref().unwrap().text, format!("\t{GOOD_CODE}"));
    assert!(review.summary.contains(SUMMARY), "{}", review.summary);
    assert_eq!((review.repo.as_str(), review.head.as_str()), ("local/app", "abc"));
    assert!(review.explanation.is_empty());
}

#[tokio::test]
async fn a_hunk_with_context_is_read_twice_and_one_without_is_read_once() {
    let harness = Setup::default().start();
    let review = harness.review(bad_change_from_checkout()).await;
    let has_context: Vec<_> =
        harness.take_hunk_prompts().iter().map(|prompt| prompt.input.contains("Context follows")).collect();
    assert_eq!(has_context, [true, false]);
    assert_eq!(review.context, ["files", "neighbouring"]);
    assert_eq!(review.usage["generation"].calls, 3, "two passes and the summary");
    assert_eq!(review.usage["refinement"].calls, 1, "both passes raise the same point");

    harness.review(bad_files(&["other.go"])).await;
    assert_eq!(harness.take_hunk_prompts().len(), 1);
}

#[tokio::test]
async fn a_remark_that_leads_to_no_edit_is_pruned_and_explained() {
    let harness = Harness::with_model(FakeModel {
        generator: |prompt| report_bad_code(prompt, "info"),
        refiner: |code| Script::Answer(code.to_owned()),
        ..FakeModel::default()
    });
    let options = ReviewOptions { explain: true, ..ReviewOptions::default() };
    let review = harness.review_with(&context("app"), bad_files(&["load.go"]), options, &|_| {}).await;

    assert_eq!(review.status, Status::Complete);
    assert_eq!(review.findings, []);
    let fates: Vec<_> = review.verdicts().map(|verdict| verdict.fate.as_str()).collect();
    assert_eq!(fates, ["unchanged"]);
    assert!(review.explanation[0].passes[0].prompt.contains(BAD_CODE));
}

#[tokio::test]
async fn no_model_sees_a_secret() {
    let harness = Setup::default().start();
    let code = format!("{BAD_CODE} // {}", secret());
    let review = harness.review(bare_diff(adding("load.go", 5, &code))).await;

    assert!(review.findings.iter().any(|finding| finding.source == Source::Rule));
    let sent = format!("{:?}{:?}", harness.model.prompts.lock(), harness.model.revised_code.lock());
    assert!(sent.contains("<redacted>"));
    assert!(!sent.contains(&secret()));
    assert!(!format!("{review:?}").contains(&secret()));
}

#[tokio::test]
async fn without_a_model_only_the_rules_run() {
    let harness = Setup::default().start();
    let options = ReviewOptions { no_model: true, ..ReviewOptions::default() };
    let change = bare_diff(adding("load.go", 5, &format!("{BAD_CODE} // {}", secret())));
    let review = harness.review_with(&context("app"), change, options, &|_| {}).await;

    assert_eq!(review.status, Status::Complete);
    let sources: Vec<_> = review.findings.iter().map(|finding| finding.source).collect();
    assert_eq!(sources, [Source::Rule]);
    assert!(harness.model.prompts.lock().is_empty());
}

#[test]
fn text_that_is_no_diff_is_refused_without_its_secret() {
    let change = bare_diff(format!("token = {}\n", secret()));
    let error = Setup::default().start().engine.analyse(change, ReviewOptions::default(), &|| false).err().unwrap();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    assert!(!error.message.contains(&secret()), "{error}");
}

#[tokio::test]
async fn the_caller_hears_of_progress_and_findings_before_the_result() {
    let harness = Setup::default().start();
    let events = Mutex::new(Vec::new());
    let describe = |event: Event<'_>| {
        events.lock().push(match event {
            Event::Progress { done, total } => format!("{done} of {total}"),
            Event::Finding(finding) => format!("finding on {}", finding.line),
            Event::HunkReviewed(hunk) => format!("reviewed {}", hunk.path),
            Event::Outage(problem) => format!("outage of {}", problem.stage),
            Event::Reading(_) | Event::TokensUsed(_) => unreachable!("a review at `quick` holds no conversation"),
            Event::Finished(review) => review.status.name().to_owned(),
        });
    };
    harness.review_with(&context("app"), bad_files(&["load.go"]), ReviewOptions::default(), &describe).await;

    assert_eq!(events.into_inner(), ["0 of 1", "finding on 5", "1 of 1", "complete"]);
    for step in ["budget", "context", "queue", "generation", "refinement", "store"] {
        assert!(harness.steps.0.lock().contains(&step), "{step} was not timed");
    }
}

#[test]
fn an_analysis_that_is_cancelled_gives_no_result() {
    let analysed = Setup::default().start().engine.analyse(bad_files(&["load.go"]), ReviewOptions::default(), &|| true);
    assert_eq!(analysed.err().unwrap().kind, ErrorKind::DeadlineExceeded);
}

#[tokio::test]
async fn a_hunk_full_of_critical_defects_loses_none_without_a_note() {
    let review_of = async |defects: usize| {
        let model = FakeModel { generator: |prompt| report_bad_code(prompt, "critical"), ..FakeModel::default() };
        let lines = format!("+{BAD_CODE}\n").repeat(defects);
        let diff = format!("--- /dev/null\n+++ b/load.go\n@@ -0,0 +1,{defects} @@\n{lines}");
        Harness::with_model(model).review(bare_diff(diff)).await
    };
    assert_eq!(review_of(20).await.findings.len(), 20);
    assert_has_note(&review_of(5).await, "There may be more");
}
