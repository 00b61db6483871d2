//! Reads the issue list in a model's answer.
//!
//! A server may ignore the schema, so the reader is lenient about form. It is strict about one thing: only an answer
//! that says "no issues" may be read as no issues.

use std::cmp::Reverse;

use precedent_domain::{
    Anchor, Candidate, Category, Excerpt, MAX_EXCERPT_LINES, Pass, Severity, UnreadableAnswer, json_objects,
};
use precedent_text::abbreviate;
use serde_json::Value;

use crate::issue_list::MAX_ISSUES;
use crate::schema::{MAX_CHECK_CHARS, MAX_MESSAGE_CHARS};

/// The most issues that are taken from a model that writes more than it was asked for. The most serious ones stay.
const MAX_CANDIDATES: usize = 16;
/// The same, if all of them are critical. It is one for each line that an excerpt can have.
const MAX_CRITICAL_CANDIDATES: usize = MAX_EXCERPT_LINES;
/// The most characters that are kept of a text that runs past the schema's length.
const MAX_TEXT_CHARS: usize = 2000;

const LOW_CONFIDENCE: f64 = 0.3;
const MEDIUM_CONFIDENCE: f64 = 0.6;
const HIGH_CONFIDENCE: f64 = 0.9;

/// The problems that a model has listed for one excerpt.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct IssueList {
    /// The issues on changed lines, in the model's order.
    pub candidates: Vec<Candidate>,
    /// The line and the message of each issue on a line that the excerpt does not change.
    pub off_diff: Vec<(u32, String)>,
    /// The number of further issues on changed lines, which were too many to take.
    pub left_out: usize,
}

impl IssueList {
    /// Whether the list is as long as a model may make it, and all critical, so that there may be more such issues.
    pub fn may_lack_critical_issues(&self) -> bool {
        self.candidates.len() == MAX_ISSUES && self.critical_count() == MAX_ISSUES
    }

    fn critical_count(&self) -> usize {
        self.candidates.iter().filter(|candidate| candidate.severity == Severity::Critical).count()
    }
}

/// Reads the issue list in `answer`, even from inside a code fence or prose.
///
/// `moved` is the number of lines by which the excerpt has moved down since a cached answer was written.
pub fn read_issue_list(excerpt: &Excerpt, pass: Pass, answer: &str, moved: i64) -> Result<IssueList, UnreadableAnswer> {
    let mut list = IssueList::default();
    for issue in find_issues(answer)? {
        let line = read_line(&issue["line"], moved).ok_or(UnreadableAnswer::Incomplete)?;
        let message = read_text(&issue["message"], MAX_MESSAGE_CHARS);
        if message.is_empty() {
            return Err(UnreadableAnswer::Incomplete);
        }
        match excerpt.anchor(line) {
            Some(anchor) => list.candidates.push(read_candidate(&issue, pass, anchor, message)),
            None => list.off_diff.push((line, message)),
        }
    }
    if list.candidates.is_empty() && !list.off_diff.is_empty() {
        return Err(UnreadableAnswer::OffDiff);
    }
    let limit = list.critical_count().clamp(MAX_CANDIDATES, MAX_CRITICAL_CANDIDATES);
    if list.candidates.len() > limit {
        list.left_out = list.candidates.len() - limit;
        list.candidates.sort_by_key(|candidate| Reverse(candidate.severity));
        list.candidates.truncate(limit);
    }
    Ok(list)
}

/// Returns the items of every `issues` array in `answer`.
fn find_issues(answer: &str) -> Result<Vec<Value>, UnreadableAnswer> {
    // A bare array counts only as the whole answer, or the `[]` of a Go type in prose would be a clean review.
    let unfenced = answer.trim().trim_matches('`').trim_start_matches("json");
    if let Ok(issues) = serde_json::from_str(unfenced) {
        return Ok(issues);
    }
    let lists: Vec<_> =
        json_objects(answer)?.iter().filter_map(|object| object["issues"].as_array().cloned()).collect();
    if lists.is_empty() { Err(UnreadableAnswer::NoList) } else { Ok(lists.concat()) }
}

/// Reads the fields that an issue can do without. One that is missing or invalid gets a middling default.
fn read_candidate(issue: &Value, pass: Pass, anchor: Anchor, message: String) -> Candidate {
    let word = |key: &str| issue[key].as_str().unwrap_or_default().trim().to_lowercase();
    let confidence = match word("confidence").as_str() {
        "low" => LOW_CONFIDENCE,
        "high" => HIGH_CONFIDENCE,
        _ => issue["confidence"].as_f64().filter(|number| (0.0..=1.0).contains(number)).unwrap_or(MEDIUM_CONFIDENCE),
    };
    Candidate {
        pass,
        anchor,
        category: Category::from_name(&word("category")),
        severity: Severity::try_from(word("severity")).unwrap_or(Severity::Warning),
        confidence,
        message,
        check: read_text(&issue["check"], MAX_CHECK_CHARS),
    }
}

/// Reads a line number, which may be quoted, and adds `moved` to it. A number that is out of range becomes 0.
fn read_line(value: &Value, moved: i64) -> Option<u32> {
    let line = value.as_u64().or_else(|| value.as_str()?.trim().parse().ok())?;
    Some(line.checked_add_signed(moved).and_then(|line| line.try_into().ok()).unwrap_or(0))
}

/// Reads a string. One that the schema cut off at `max_chars` is shortened to its last whole sentence.
fn read_text(value: &Value, max_chars: usize) -> String {
    let text = value.as_str().unwrap_or_default();
    let is_cut_off = text.chars().count() == max_chars && !text.ends_with('.');
    if !is_cut_off {
        return abbreviate(text.trim(), MAX_TEXT_CHARS);
    }
    match text.rfind(". ") {
        Some(full_stop) => text[..=full_stop].trim().to_owned(),
        None => format!("{}…", text.trim()),
    }
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::go_excerpt;

    use super::*;

    const ISSUE: &str = r#"{"line": 11, "category": "check", "message": "The error is lost.", "check": "Read a missing file.", "severity": "critical", "confidence": "high"}"#;

    fn read(answer: &str) -> Result<IssueList, UnreadableAnswer> {
        read_issue_list(&go_excerpt(), Pass::Plain, answer, 0)
    }

    #[test]
    fn a_list_is_found_however_it_is_wrapped() {
        let expected = Candidate {
            pass: Pass::Plain,
            anchor: go_excerpt().anchor(11).unwrap(),
            category: Category::Check,
            severity: Severity::Critical,
            confidence: 0.9,
            message: "The error is lost.".into(),
            check: "Read a missing file.".into(),
        };
        for wrapping in [
            r#"{"issues": [ISSUE]}"#,
            "```json\n{\"summary\": \"x\", \"issues\": [ISSUE]}\n```",
            r#"In `func f() { g() }` I found: {"issues": [ISSUE]} I hope that helps {really}."#,
            r#"A clean answer is {"issues": []}, but mine is {"issues": [ISSUE]}"#,
            "```json\n[ISSUE]\n```",
        ] {
            let candidates = read(&wrapping.replace("ISSUE", ISSUE)).unwrap().candidates;
            assert_eq!(candidates, std::slice::from_ref(&expected), "{wrapping}");
        }
    }

    #[test]
    fn only_an_empty_list_means_no_issues() {
        assert_eq!(read(r#"{"issues": []}"#), Ok(IssueList::default()));
        for answer in ["", "Looks good to me!", "It returns a []byte, as in [].", "{}", r#"{"issues": null}"#, "null"] {
            assert_eq!(read(answer), Err(UnreadableAnswer::NoList), "{answer}");
        }
        let whole = format!(r#"{{"issues": []}} or rather {{"issues": [{ISSUE}, {ISSUE}]}}"#);
        for end in whole.rfind("issues").unwrap()..whole.len() {
            assert_eq!(read(&whole[..end]), Err(UnreadableAnswer::BrokenJson), "{end}");
        }
        for answer in [r#"{"issues": [{"line": 11}]}"#, r#"{"issues": ["The error is lost."]}"#] {
            assert_eq!(read(answer), Err(UnreadableAnswer::Incomplete), "{answer}");
        }
    }

    #[test]
    fn an_issue_on_an_unchanged_line_is_dropped_but_never_leaves_a_clean_answer() {
        let misplaced = r#"{"line": 10, "message": "a"}, {"line": 99999999999, "message": "b"}"#;
        assert_eq!(read(&format!("[{misplaced}]")), Err(UnreadableAnswer::OffDiff));
        let list = read(&format!("[{misplaced}, {ISSUE}]")).unwrap();
        assert_eq!(list.candidates.len(), 1);
        assert_eq!(list.off_diff.len(), 2);
    }

    #[test]
    fn loose_values_get_middling_defaults() {
        let list = read(r#"[{"line": "12", "message": "a", "category": "vibes", "severity": 3, "confidence": 80}]"#);
        let Candidate { category, severity, confidence, .. } = list.unwrap().candidates.remove(0);
        assert_eq!(category, Category::Other);
        assert_eq!(severity, Severity::Warning);
        assert_eq!(confidence, 0.6);
    }

    #[test]
    fn text_that_the_schema_cut_ends_at_a_sentence() {
        assert_eq!(read_text(&"One. Two thr".into(), 12), "One.");
        assert_eq!(read_text(&"One two thre".into(), 12), "One two thre…");
        assert_eq!(read_text(&"One. Two".into(), 12), "One. Two");
    }

    #[test]
    fn a_long_list_keeps_its_critical_issues_and_counts_what_it_loses() {
        let kept_and_left_out = |critical, minor| {
            let minor_issue = ISSUE.replace("critical", "info");
            let issues = [vec![minor_issue.as_str(); minor], vec![ISSUE; critical]].concat();
            let list = read(&format!("[{}]", issues.join(","))).unwrap();
            (list.critical_count(), list.left_out)
        };
        assert_eq!(kept_and_left_out(20, 3), (20, 3));
        assert_eq!(kept_and_left_out(1, 19), (1, 4));
        assert_eq!(kept_and_left_out(90, 0), (80, 10));
    }
}
