//! Reads a model's answer. Servers may ignore the schema, so this is lenient about form, and strict about one thing:
//! only an answer that says "no issues" may be read as no issues.

use precedent_text::abbreviate;
use serde_json::Value;

use precedent_domain::{Candidate, Category, Excerpt, Pass, Severity, UnreadableAnswer, json_objects};

/// The most issues that a model is asked for in one excerpt.
pub(crate) const MAX_ISSUES: usize = 5;
pub(crate) const MAX_MESSAGE_CHARS: usize = 400;
pub(crate) const MAX_CHECK_CHARS: usize = 160;

/// The most issues that are taken from a model that writes more than it was asked for.
const MAX_CANDIDATES: usize = 16;
/// The most that is kept of a text that runs past the schema's length.
const MAX_TEXT_CHARS: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct IssueList {
    /// In the model's order.
    pub candidates: Vec<Candidate>,
    /// Issues on lines that the excerpt does not change: each one's line and message.
    pub off_diff: Vec<(u32, String)>,
}

/// Reads the issue list in `answer`, also from inside a fence or prose.
///
/// The excerpt has `moved` this many lines down since the answer was written.
pub fn read_issue_list(excerpt: &Excerpt, pass: Pass, answer: &str, moved: i64) -> Result<IssueList, UnreadableAnswer> {
    let mut list = IssueList::default();
    for issue in find_issues(answer)? {
        let line = &issue["line"];
        let line = line.as_u64().or_else(|| line.as_str()?.trim().parse().ok()).ok_or(UnreadableAnswer::Incomplete)?;
        let word = |key: &str| issue[key].as_str().unwrap_or_default().trim().to_lowercase();
        let message = text(&issue["message"], MAX_MESSAGE_CHARS);
        if message.is_empty() {
            return Err(UnreadableAnswer::Incomplete);
        }
        let line = line.checked_add_signed(moved).and_then(|line| line.try_into().ok()).unwrap_or(0);
        let Some(anchor) = excerpt.anchor(line) else {
            list.off_diff.push((line, message));
            continue;
        };
        let severity = Severity::ALL.into_iter().find(|severity| severity.name() == word("severity"));
        let confidence = match word("confidence").as_str() {
            "low" => 0.3,
            "high" => 0.9,
            _ => issue["confidence"].as_f64().filter(|number| (0.0..=1.0).contains(number)).unwrap_or(0.6),
        };
        list.candidates.push(Candidate {
            pass,
            anchor,
            category: Category::from_name(&word("category")),
            severity: severity.unwrap_or(Severity::Warning),
            confidence,
            message,
            check: text(&issue["check"], MAX_CHECK_CHARS),
        });
    }
    if list.candidates.is_empty() && !list.off_diff.is_empty() {
        return Err(UnreadableAnswer::OffDiff);
    }
    if list.candidates.len() > MAX_CANDIDATES {
        list.candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.severity));
        list.candidates.truncate(MAX_CANDIDATES);
    }
    Ok(list)
}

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

/// A string from the answer. One that the schema stopped at `limit` ends at its last whole sentence.
fn text(value: &Value, limit: usize) -> String {
    let text = value.as_str().unwrap_or_default();
    if text.chars().count() != limit || text.ends_with('.') {
        return abbreviate(text.trim(), MAX_TEXT_CHARS);
    }
    text.rfind(". ").map_or_else(|| format!("{}…", text.trim()), |end| text[..=end].trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use precedent_domain::fixtures::go_excerpt;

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
        assert_eq!((list.candidates.len(), list.off_diff.len()), (1, 2));
    }

    #[test]
    fn loose_values_get_middling_defaults() {
        let list = read(r#"[{"line": "12", "message": "a", "category": "vibes", "severity": 3, "confidence": 80}]"#);
        let Candidate { category, severity, confidence, .. } = list.unwrap().candidates.remove(0);
        assert_eq!((category, severity, confidence), (Category::Other, Severity::Warning, 0.6));
    }

    #[test]
    fn text_that_the_schema_cut_ends_at_a_sentence() {
        assert_eq!(text(&"One. Two thr".into(), 12), "One.");
        assert_eq!(text(&"One two thre".into(), 12), "One two thre…");
        assert_eq!(text(&"One. Two".into(), 12), "One. Two");
    }
}
