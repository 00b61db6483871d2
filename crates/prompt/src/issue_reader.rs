//! Reads the issue list in a model's answer.
//!
//! A server may ignore the schema, so the reader is lenient about form. It is strict about one thing: only an answer
//! that says "no issues" may be read as no issues.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use precedent_domain::{
    Anchor, Candidate, Category, Excerpt, MAX_EXCERPT_LINES, Pass, Severity, Support, UnreadableAnswer, json_objects,
    nested_json_objects,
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

/// The keys that models use for the list and for an issue's fields. The first of each is the one that they are asked for.
const LIST_KEYS: &[&str] = &["issues", "findings", "problems", "comments"];
pub(crate) const LINE_KEYS: &[&str] = &["line", "line_number", "line_no", "lines", "start_line"];
pub(crate) const MESSAGE_KEYS: &[&str] = &["message", "description", "comment", "issue", "problem"];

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
    /// The number of issues that had no line or no message.
    pub incomplete: usize,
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
        let lines = read_lines(field(&issue, LINE_KEYS), moved);
        let message = read_text(field(&issue, MESSAGE_KEYS), MAX_MESSAGE_CHARS);
        let Some(lines) = lines.filter(|_| !message.is_empty()) else {
            list.incomplete += 1;
            continue;
        };
        match lines.clone().take(MAX_EXCERPT_LINES).find_map(|line| excerpt.anchor(line)) {
            Some(anchor) => list.candidates.push(read_candidate(&issue, pass, anchor, message)),
            None => list.off_diff.push((*lines.start(), message)),
        }
    }
    if list.candidates.is_empty() && list.incomplete > 0 {
        return Err(UnreadableAnswer::Incomplete);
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

/// Returns the issues in `answer`. One that stands outside an empty list, or beside a broken one, counts too.
pub(crate) fn find_issues(answer: &str) -> Result<Vec<Value>, UnreadableAnswer> {
    let listed = listed_issues(answer);
    if listed.as_ref().is_ok_and(|issues| !issues.is_empty()) {
        return listed;
    }
    let mut issues = nested_json_objects(answer, is_issue);
    if issues.is_empty() {
        return listed;
    }
    if listed == Err(UnreadableAnswer::BrokenJson) {
        let after_last_object = answer.rsplit('{').next().unwrap_or_default();
        if !after_last_object.split_whitespace().collect::<String>().contains("}]") {
            return listed;
        }
        // The list was not cut off, so this stands for its item that could not be read.
        issues.push(Value::Null);
    }
    Ok(issues)
}

/// Returns the items of every list of issues in `answer`.
fn listed_issues(answer: &str) -> Result<Vec<Value>, UnreadableAnswer> {
    // A bare array counts only as the whole answer, or the `[]` of a Go type in prose would be a clean review.
    let unfenced = answer.trim().trim_matches('`').trim_start_matches("json");
    let objects = match serde_json::from_str(unfenced) {
        Ok(Value::Array(items)) if !items.iter().any(|item| list_in(item).is_some()) => return Ok(items),
        Ok(Value::String(encoded_twice)) => json_objects(&encoded_twice)?,
        _ => json_objects(answer)?,
    };
    let lists: Vec<_> = objects.iter().filter_map(list_in).collect();
    if lists.is_empty() { Err(UnreadableAnswer::NoList) } else { Ok(lists.concat()) }
}

/// Returns the issues that an object lists, itself or in an object that it wraps.
fn list_in(object: &Value) -> Option<Vec<Value>> {
    match field(object, LIST_KEYS) {
        _ if is_issue(object) => None,
        Value::Array(issues) => Some(issues.clone()),
        Value::String(encoded_twice) => serde_json::from_str(encoded_twice).ok(),
        issue if is_issue(issue) => Some(vec![issue.clone()]),
        _ => object.as_object()?.values().find_map(list_in),
    }
}

fn is_issue(object: &Value) -> bool {
    !field(object, LINE_KEYS).is_null() && field(object, MESSAGE_KEYS).is_string()
}

/// Returns the value of the first of `keys` that `object` has, in any letter case and with or without underscores.
pub(crate) fn field<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    let plain = |key: &str| key.replace(['_', ' '], "").to_lowercase();
    let value_of = |wanted: &&str| object.as_object()?.iter().find(|(key, _)| plain(key) == plain(wanted));
    keys.iter().find_map(value_of).map_or(&Value::Null, |(_, value)| value)
}

/// Reads the fields that an issue can do without. One that is missing or invalid gets a middling default.
pub(crate) fn read_candidate(issue: &Value, pass: Pass, anchor: Anchor, message: String) -> Candidate {
    let word = |key: &str| field(issue, &[key]).as_str().unwrap_or_default().trim().to_lowercase();
    let confidence = match word("confidence").as_str() {
        "low" => LOW_CONFIDENCE,
        "high" => HIGH_CONFIDENCE,
        _ => field(issue, &["confidence"])
            .as_f64()
            .filter(|number| (0.0..=1.0).contains(number))
            .unwrap_or(MEDIUM_CONFIDENCE),
    };
    let severity = match word("severity").as_str() {
        "critical" | "blocker" | "fatal" | "severe" => Severity::Critical,
        "info" | "low" | "minor" | "nit" | "note" | "suggestion" | "trivial" => Severity::Info,
        _ => Severity::Warning,
    };
    Candidate {
        pass,
        anchor,
        category: Category::from_name(&word("category")),
        severity,
        confidence,
        message,
        check: read_text(field(issue, &["check"]), MAX_CHECK_CHARS),
        support: Support::default(),
    }
}

/// Reads a line or a range of lines, such as `4`, `"L4"` or `"4-6"`, and adds `moved`. A number that is out of range becomes 0.
pub(crate) fn read_lines(value: &Value, moved: i64) -> Option<RangeInclusive<u32>> {
    let text = value.to_string();
    let words = text.split(|char: char| !char.is_alphanumeric());
    let numbers = words.filter_map(|word| word.trim_start_matches(['L', 'l']).parse::<u64>().ok());
    let mut lines =
        numbers.map(|line| line.checked_add_signed(moved).and_then(|line| line.try_into().ok()).unwrap_or(0));
    let first = lines.next()?;
    let is_range = value.is_array() || text.contains(['-', '–']);
    let last = lines.next().filter(|&last| is_range && last > first).unwrap_or(first);
    Some(first..=last)
}

/// Reads a string. One that the schema cut off at `max_chars` is shortened to its last whole sentence.
pub(crate) fn read_text(value: &Value, max_chars: usize) -> String {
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
            support: Support::default(),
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
        for end in whole.rfind("issues").unwrap()..whole.len() - 1 {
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
    fn an_answer_whose_meaning_is_plain_is_read_in_any_form() {
        for answer in [
            r#"{"line": 11, "message": "a"}"#,
            r#"{"Issues": {"Line": "L11", "Message": "a"}}"#,
            r#"{"review": {"findings": [{"lineNumber": 11.0, "description": "a"}]}}"#,
            r#"[{"issues": [{"line": "10-12", "message": "a"}]}]"#,
            r#"{"issues": "[{\"lines\": [11, 12], \"comment\": \"a\"}]"}"#,
            r#""{\"issues\": [{\"line\": \"v2.go:11\", \"message\": \"a\"}]}""#,
            r#"{"issues": []}, {"line": 11, "message": "a"}]}"#,
            r#"{"issues": [{"line": 11, "message": "a"}], "issues": []}"#,
            r#"{"issues": [{"line": 11, "message": "a"}, {"line": 12, "message": "f("b", "c")"}]}"#,
            "Here: [{'line': 11, 'message': 'a'},]",
        ] {
            let found: Vec<_> =
                read(answer).unwrap().candidates.into_iter().map(|it| (it.anchor.number(), it.message)).collect();
            assert_eq!(found, [(11, "a".to_owned())], "{answer}");
        }
    }

    #[test]
    fn a_bad_item_is_counted_and_spares_its_neighbours() {
        let list = read(&format!(r#"{{"issues": [null, {{"line": null, "message": "a"}}, {ISSUE}, {{"line": 11}}]}}"#))
            .unwrap();
        assert_eq!((list.candidates.len(), list.incomplete), (1, 3));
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
