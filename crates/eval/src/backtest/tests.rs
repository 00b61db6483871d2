//! Tests of a whole backtest, with embeddings that only tell texts apart by their first word.

use std::collections::HashMap;

use precedent_domain::ReviewComment;
use serde_json::Value;

use super::{Backtest, Embeddings};

/// Returns a comment from this day on this pull request, with its repository. Its first word is `theme`.
pub(super) fn comment(day: u32, pull_request: u32, theme: &str, hunk: &str) -> (String, ReviewComment) {
    let comment = ReviewComment {
        id: format!("{day}"),
        path: "a.go".into(),
        diff_hunk: format!("@@ -1,9 +1,9 @@\n{hunk}"),
        body: format!("{theme} is the matter on day {day}"),
        created_at: format!("2024-01-{day:02}T00:00:00Z"),
        pull_request,
        ..ReviewComment::default()
    };
    ("example.com/a/b".to_owned(), comment)
}

/// Gives texts the same embedding if their first words are the same, and unrelated ones otherwise.
fn embed(backtest: &Backtest) -> Embeddings {
    let texts = backtest.texts_to_embed();
    let mut dimensions = HashMap::new();
    let mut embeddings = Embeddings::new();
    for text in &texts {
        let unused_dimension = dimensions.len();
        let dimension = *dimensions.entry(text.split(' ').next()).or_insert(unused_dimension);
        let mut vector = vec![0.0; 64];
        vector[dimension] = 1.0;
        embeddings.insert(text.clone(), vector);
    }
    embeddings
}

fn json_report(backtest: &Backtest) -> Value {
    let embeddings = embed(backtest);
    let report = backtest.run("<b>", "model", &embeddings, &embeddings, 0.3);
    assert!(!report.page().html().contains("<b>"));
    assert!(report.page().text().contains("McNemar"));
    serde_json::to_value(report).unwrap()
}

/// Returns seven comments on themes of their own. The last is about a lock.
fn history() -> Vec<(String, ReviewComment)> {
    let others = (1..=6).map(|day| comment(day, day, &format!("other{day}"), &format!("+other{day} x")));
    others.chain([comment(7, 7, "lock", "+lock m")]).collect()
}

#[test]
fn a_query_recalls_only_earlier_threads_of_other_pull_requests_of_its_repository() {
    let (_, elsewhere) = comment(1, 1, "close", "+close f");
    let mut comments = history();
    comments.extend([
        comment(8, 8, "lock", "+lock n"),
        comment(9, 9, "close", "+close f"),
        ("example.com/c/d".to_owned(), elsewhere),
        comment(10, 9, "close", "+close g"),
    ]);
    let report = json_report(&Backtest::new(comments, 99));
    assert_eq!(report["queries"], 3);
    assert_eq!(report["tune"]["queries"], 8);
    assert_eq!(report["hit_at_5"], 1.0 / 3.0);
    assert_eq!(report["line_known_hit_at_5"], 1.0 / 3.0);
    assert_eq!(report["baseline_hit_at_5"], 0.0);
    assert_eq!(report["cold_start"], 2.0 / 3.0);
}

#[test]
fn the_first_recall_does_not_know_which_line_was_commented() {
    for (hunk, line_known_hits) in [("+lock n\n+zero y", 0.0), ("+zero y\n+lock n", 1.0)] {
        let mut comments = history();
        comments.extend((8..=10).map(|day| comment(day, 8, "lock", hunk)));
        let report = json_report(&Backtest::new(comments, 2));
        assert_eq!(report["queries"], 2, "{hunk}");
        assert_eq!(report["hit_at_5"], 1.0, "{hunk}");
        assert_eq!(report["line_known_hit_at_5"], line_known_hits, "{hunk}");
    }
}
