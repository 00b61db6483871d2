//! What becomes of a suspicion.

use precedent_domain::{Citation, ErrorKind, Fate, Severity, Status, Verification};
use precedent_engine::Conversation;
use precedent_settings::Effort;
use serde_json::json;

use crate::fakes::{BAD_CODE, FakeModel, Script, text_of};
use crate::harness::{Harness, Setup, adding, bare_diff};
use crate::repository::{CALLER, Role, SUSPICION, careful_reader, confirm, repository, role, talking, turns_taken};

fn with_verifier(conversation: &Conversation, verifier: impl FnOnce() -> Script) -> Script {
    if role(conversation) == Role::Verifier { verifier() } else { careful_reader(conversation) }
}

#[tokio::test]
async fn a_confirmed_suspicion_cites_the_unchanged_caller_as_the_repository_has_it() {
    let harness = Harness::with_model(talking(careful_reader));
    let review = harness.review_at(Effort::Auto).await;

    assert_eq!((review.status, review.effort.name()), (Status::Complete, "standard"));
    let [finding] = &review.findings[..] else { panic!("{review:?}") };
    assert_eq!((finding.location().as_str(), finding.verification), ("load.go:5", Verification::Verified));
    let why = "It indexes the result.".to_owned();
    let code = "\tprint(load(name)[0])".to_owned();
    assert_eq!(
        finding.evidence,
        [Citation { path: "main.go".into(), line: 4, end_line: 4, why, code, ..Citation::default() }]
    );
    assert!(finding.suggestion.is_some());
    assert!(harness.take_hunk_prompts().is_empty());
    let verifier = harness.take_turns(Role::Verifier).remove(0);
    assert_eq!(verifier.messages.len(), 2, "a verifier starts afresh");
    assert!(text_of(&verifier).contains(SUSPICION));
}

#[tokio::test]
async fn a_refuted_suspicion_is_dropped_and_explained() {
    fn refute() -> Script {
        Script::Answer(json!({"reasoning": "`main` checks first.", "verdict": "refuted"}).to_string())
    }
    let talker = |conversation: &Conversation| with_verifier(conversation, refute);
    let review = Harness::with_model(talking(talker)).review_at(Effort::Standard).await;

    assert_eq!((review.status, review.findings.len()), (Status::Complete, 0));
    let verdict = review.verdicts().next().unwrap();
    assert!(verdict.has_fate(Fate::Refuted));
    assert_eq!(verdict.reason, "`main` checks first.");
}

#[tokio::test]
async fn a_wrong_quote_gets_a_second_try() {
    let talker = |conversation: &Conversation| {
        with_verifier(conversation, || {
            confirm(if turns_taken(conversation) == 0 { "invented()" } else { "load(name)" })
        })
    };
    let harness = Harness::with_model(talking(talker));
    assert_eq!(harness.review_at(Effort::Standard).await.findings[0].verification, Verification::Verified);
    assert!(text_of(&harness.take_turns(Role::Verifier)[1]).contains("is not at main.go:3"));
}

#[tokio::test]
async fn a_suspicion_whose_quotes_stay_wrong_is_kept_as_unverified_and_ranked_last() {
    let talker = |conversation: &Conversation| with_verifier(conversation, || confirm("invented()"));
    let harness =
        Setup { settings: vec![("review.max_findings", "1")], model: talking(talker), ..Setup::default() }.start();
    let change = bare_diff(adding("load.go", 5, BAD_CODE) + &adding("run.sh", 2, "chmod 777 /srv"));
    let review = harness.review_in(repository(&[("main.go", CALLER)]), change, Effort::Standard).await;

    assert_eq!(review.status, Status::Complete);
    assert_eq!(review.findings[0].kind(), "world-writable");
    assert_eq!((review.omitted_findings, review.findings[0].severity), (2, Severity::Warning));
    assert_eq!(harness.take_turns(Role::Verifier).len(), 4, "each of two suspicions gets two tries");
}

#[tokio::test(start_paused = true)]
async fn a_verifier_that_fails_leaves_its_suspicion_unverified_and_the_review_partial() {
    let talkers: [fn(&Conversation) -> Script; 3] = [
        |conversation| with_verifier(conversation, || Script::Fail(ErrorKind::Unavailable)),
        |conversation| with_verifier(conversation, || Script::Answer("I doubt it.".to_owned())),
        |conversation| with_verifier(conversation, || Script::Hang),
    ];
    for talker in talkers {
        let review = Harness::with_model(talking(talker)).review_at(Effort::Auto).await;
        assert_eq!(review.status, Status::Partial);
        assert_eq!((review.findings[0].verification, review.findings[0].evidence.len()), (Verification::Unverified, 0));
    }
}

#[tokio::test]
async fn a_defect_needs_no_patch_unless_pruning_is_strict() {
    for (is_strict, findings) in [("false", 1), ("true", 0)] {
        for effort in [Effort::Quick, Effort::Standard] {
            let model = FakeModel { refiner: |code| Script::Answer(code.to_owned()), ..talking(careful_reader) };
            let harness =
                Setup { settings: vec![("review.strict_pruning", is_strict)], model, ..Setup::default() }.start();
            assert_eq!(harness.review_at(effort).await.findings.len(), findings, "{effort} {is_strict}");
        }
    }
}

#[tokio::test]
async fn no_patch_is_written_for_a_mend_that_lies_elsewhere() {
    fn elsewhere() -> Script {
        let evidence = json!([{"path": "load.go", "line": 5, "code": BAD_CODE}]);
        Script::Answer(json!({"verdict": "confirmed", "evidence": evidence, "mend": "elsewhere"}).to_string())
    }
    let talker = |conversation: &Conversation| with_verifier(conversation, elsewhere);
    let harness = Harness::with_model(talking(talker));
    assert_eq!(harness.review_at(Effort::Standard).await.findings[0].suggestion, None);
    assert!(harness.model.revised_code.lock().is_empty());
}
