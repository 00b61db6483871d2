//! One cause gives one comment.

use precedent_domain::{Fate, Status};
use precedent_settings::Effort;
use serde_json::json;

use crate::fakes::FakeModel;
use crate::harness::{Harness, Setup, assert_has_note, bad_files};
use crate::repository::{CALLER, careful_reader, repository, talking};

const PATHS: [&str; 3] = ["a/one.go", "b/two.go", "c/three.go"];

#[tokio::test]
async fn findings_with_one_cause_become_one_that_lists_its_other_places() {
    for effort in [Effort::Quick, Effort::Standard] {
        let causes = json!([{"cause": "the error", "comments": [1, 3]}]);
        let harness = Harness::with_model(FakeModel { causes, ..talking(careful_reader) });
        let review = harness.review_in(repository(&[("main.go", CALLER)]), bad_files(&PATHS), effort).await;

        let places: Vec<_> = review.findings.iter().map(|finding| finding.location()).collect();
        assert_eq!(places, ["a/one.go:5", "b/two.go:5"]);
        assert_eq!(review.findings[0].other_places[0].location(), "c/three.go:5");
        let merged =
            review.verdicts().find(|verdict| verdict.reason.contains("same cause as the finding on a/one.go:5"));
        assert!(merged.unwrap().has_fate(Fate::Duplicate));
    }
}

#[tokio::test]
async fn a_model_that_cannot_compare_findings_loses_none() {
    let review = Harness::with_model(FakeModel { causes: json!("none"), ..FakeModel::default() })
        .review(bad_files(&PATHS))
        .await;
    assert_eq!((review.status, review.findings.len()), (Status::Complete, 3));
    assert_has_note(&review, "may repeat each other");
}

#[tokio::test]
async fn merging_can_be_turned_off() {
    let model = FakeModel { causes: json!([[1, 2, 3]]), ..FakeModel::default() };
    let harness = Setup { settings: vec![("review.merge", "false")], model, ..Setup::default() }.start();
    assert_eq!(harness.review(bad_files(&PATHS)).await.findings.len(), 3);
}
