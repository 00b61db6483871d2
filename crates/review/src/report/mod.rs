//! A review in the form that each of its readers wants. Every format escapes what came from a diff or a model.
//!
//! | Reader | Formats |
//! |---|---|
//! | A person at a terminal | [`text()`], [`explanation()`] |
//! | A program | [`json()`] |
//! | A CI system | [`markdown()`], [`sarif()`], [`codequality()`], [`rdjson()`], [`github()`] |
//! | A pull request | [`summary_comment`], [`inline_comment`] and the other `_comment` functions |

mod annotation;
mod changes;
mod codequality;
mod explanation;
mod github;
mod json;
mod markdown;
mod posted;
mod rdjson;
mod sarif;
mod summary;
mod terminal;
mod text;

pub use codequality::codequality;
pub use explanation::explanation;
pub use github::github;
pub use json::{json, versioned};
pub use markdown::{answer_within, markdown, markdown_within};
pub use posted::{
    Dialect, InlineComment, answer_comment, heading_comment, inline_comment, mended_comment, plain_reply_comment,
    refinement_comment, still_open_comment,
};
pub use rdjson::rdjson;
pub use sarif::sarif;
pub use summary::{FindingState, ListedFinding, Summary, progress_comment, stopped_comment, summary_comment};
pub use text::{answer, headline, patch, precedents, text};

pub use crate::compat::report::*;

#[cfg(test)]
mod tests {
    use anstream::adapter::strip_str;
    use precedent_domain::fixtures::{builder, candidate};
    use precedent_domain::{
        Citation, FailureReason, Fix, HunkOutcome, Outcome, Precedent, Problem, Review, Revision, Stage, Verification,
    };

    use super::*;
    use crate::fixtures::prune;

    /// Returns a partial review with a finding that has a patch and a precedent, a failed file and a skipped one.
    fn review() -> Review {
        let diff = "--- a/a.go\n+++ b/a.go\n@@ -9,2 +9,3 @@ func f() {\n \tf, err := open()\n+\tdefer f.Close()\n }\n\
                    --- a/b.go\n+++ b/b.go\n@@ -1 +1 @@\n-x\n+y\nBinary files a/logo.png and b/logo.png differ\n";
        let (mut builder, excerpts) = builder(diff);
        let mut candidate = candidate(&excerpts[0], 10, "`f` is nil if open fails.\n\x1b[2JCheck `err` first.");
        candidate.check = "Open a missing file.".into();
        let revised = "\tf, err := open()\n\tif err == nil {\n\t\tdefer f.Close()\n\t}\n}".to_owned();
        let mut findings = prune(&excerpts[0], vec![(candidate, Some(revised))]);
        findings[0].precedents.push(Precedent {
            commit: String::new(),
            url: "https://git.example.com/acme/widgets/pull/7#r1".into(),
            path: "c.go".into(),
            comment: "Check the error\nbefore the defer.".into(),
            similarity: 0.75,
            repo: "git.example.com/acme/widgets".into(),
            code: "defer g.Close()".into(),
            outcome: Outcome::Changed,
            fix: Some(Fix { old: "defer g.Close()".into(), new: "check(err)\n::error::```\x1b[2J".into() }),
        });
        findings[0].verification = Verification::Verified;
        findings[0].evidence.push(Citation {
            path: "open.go".into(),
            line: 40,
            end_line: 41,
            revision: Revision::Head,
            why: "`open` returns nil with its error.".into(),
            code: "\tif err != nil {\n\t\treturn nil, err".into(),
            url: "https://git.example.com/acme/widgets/blob/3f2a9c1d/open.go#L40-L41".into(),
        });
        builder.record(&excerpts[0], HunkOutcome { read: true, findings, ..HunkOutcome::default() });
        builder.add_note("Dropped 1 comment on lines that the diff does not change.");
        let problems = vec![Problem::new(Stage::Generation, "the model server answered HTTP 500")];
        builder
            .record(&excerpts[1], HunkOutcome { problems, loss: Some(FailureReason::Error), ..HunkOutcome::default() });
        let timings = [("generation_ms".to_owned(), 61_500), ("total_ms".to_owned(), 62_040)].into();
        Review { id: "1".into(), repo: "git.example.com/acme/widgets".into(), timings, ..builder.finish(10) }
    }

    #[test]
    fn text_shows_the_code_the_comment_and_the_patch() {
        insta::assert_snapshot!(strip_str(&text(&review())).to_string());
    }

    /// Returns [`review`] with two more findings, on equal removed lines, whose path and text try to be markup.
    fn awkward_review() -> Review {
        let diff =
            "--- \"a/x: 100%,\\n::y.go\"\n+++ \"b/x: 100%,\\n::y.go\"\n@@ -4,4 +4,2 @@\n a\n-unlock()\n b\n-unlock()\n";
        let (_, excerpts) = builder(diff);
        let excerpt = &excerpts[0];
        let message = "/approve @all [a](b) {0} <b> 5%\n::error::x ##[add-mask]y";
        let revised = [(7, message), (5, "Short.")].map(|(line, text)| (candidate(excerpt, line, text), None));
        let mut review = review();
        review.findings.extend(prune(excerpt, revised.into()));
        let elsewhere = review.findings[1].clone();
        review.findings[2].absorb(elsewhere);
        review.findings[2].verification = Verification::Unverified;
        review
    }

    type Format = fn(&Review) -> String;
    const CI_FORMATS: [(&str, Format); 5] = [
        ("markdown", markdown),
        ("sarif", sarif),
        ("codequality", codequality),
        ("rdjson", rdjson),
        ("github", github),
    ];

    #[test]
    fn each_ci_format_escapes_for_its_reader() {
        for (name, format) in CI_FORMATS {
            insta::assert_snapshot!(name, format(&awkward_review()));
        }
    }

    #[test]
    fn no_format_shows_a_failed_review_as_clean() {
        for (name, format) in CI_FORMATS {
            let failed = format(&Review::interrupted(Problem::new(Stage::Gateway, "it is down"), Vec::new()));
            assert!(failed.contains("Review failed"), "{name}: {failed}");
            assert!(failed.contains("it is down"), "{name}: {failed}");
            let (empty, _) = builder("");
            let clean = format(&empty.finish(1)).to_lowercase();
            assert!(!clean.contains("error"), "{name}: {clean}");
            assert!(!clean.contains("incomplete"), "{name}: {clean}");
        }
    }

    #[test]
    fn a_partial_review_says_so_where_readers_that_filter_will_show_it() {
        let parse = |report: String| serde_json::from_str::<serde_json::Value>(&report).unwrap();
        let notice = &parse(rdjson(&review()))["diagnostics"][0]["location"];
        assert_eq!((&notice["path"], &notice["range"]["start"]["line"]), (&"b.go".into(), &1.into()));

        let run = &parse(sarif(&review()))["runs"][0];
        assert_eq!(run["invocations"][0]["executionSuccessful"], true, "GitHub would discard the findings");
        assert_eq!(run["results"][0]["ruleId"], "incomplete-review");
        let without_findings = parse(sarif(&Review { findings: Vec::new(), ..review() }));
        assert_eq!(without_findings["runs"][0]["invocations"][0]["executionSuccessful"], false);
    }

    #[test]
    fn no_format_can_command_a_ci_runner() {
        let review = awkward_review();
        for (name, format) in CI_FORMATS.into_iter().chain([("text", text as Format), ("json", json)]) {
            let output = strip_str(&format(&review)).to_string();
            let commands = output.lines().filter(|line| line.trim_start().starts_with("::")).count();
            let own_commands = if name == "github" { 4 } else { 0 };
            assert_eq!(commands, own_commands, "{name}");
            assert!(!output.contains("##["), "{name}");
        }
        let parsed: serde_json::Value = serde_json::from_str(&json(&review)).unwrap();
        assert_eq!(parsed["findings"][1]["message"], review.findings[1].message);
    }

    #[test]
    fn every_format_shows_the_evidence_the_other_places_and_what_is_unverified() {
        for (name, format) in CI_FORMATS.into_iter().chain([("text", text as Format)]) {
            let output = strip_str(&format(&awkward_review())).to_string().to_lowercase();
            for words in ["open.go:40-41", "returns nil with its error", "also at", "unverified"] {
                assert!(output.contains(words), "{name} lacks {words}: {output}");
            }
        }
    }

    #[test]
    fn json_has_the_documented_shape() {
        insta::assert_snapshot!(json(&review()));
    }
}
