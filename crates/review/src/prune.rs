//! Keeps the candidates that lead to an edit of their own.

use precedent_text::one_line;

use crate::finding::fingerprint;
use crate::suggestion::{Edit, edit};
use crate::{Anchor, Candidate, Category, Excerpt, Finding, Side, Source, Suggestion};

/// File names and extensions of languages in which indentation has meaning.
const INDENTED: [&str; 14] =
    ["py", "pyi", "yaml", "yml", "hs", "elm", "fs", "nim", "coffee", "sass", "pug", "md", "mk", "makefile"];

/// Turns candidates into findings. Each comes with the refiner's rewrite of its window.
///
/// One without a rewrite could not be put to the test, and is kept without a patch.
pub fn prune(excerpt: &Excerpt, revised: Vec<(Candidate, Option<String>)>) -> Vec<Finding> {
    let extension = excerpt.path.rsplit(['.', '/']).next().unwrap_or_default().to_lowercase();
    let mut findings = Vec::<Finding>::new();
    for (candidate, rewrite) in revised {
        let layout_matters = candidate.category == Category::Layout || INDENTED.contains(&extension.as_str());
        let edit = excerpt.window(candidate.anchor).zip(rewrite).map(|(old, new)| edit(&old, &new, layout_matters));
        let suggestion = match edit {
            Some(Edit::Nothing) => continue,
            Some(Edit::Patch(suggestion)) => Some(suggestion),
            Some(Edit::Unsafe) | None => None,
        };
        let finding = finding(excerpt, candidate, suggestion);
        if !findings.iter().any(|earlier| repeats(earlier, &finding)) {
            findings.push(finding);
        }
    }
    findings
}

fn repeats(earlier: &Finding, later: &Finding) -> bool {
    match (&earlier.suggestion, &later.suggestion) {
        (Some(a), Some(b)) => (a.line, a.end_line, one_line(&a.text)) == (b.line, b.end_line, one_line(&b.text)),
        _ => earlier.message == later.message || (earlier.line, &earlier.category) == (later.line, &later.category),
    }
}

fn finding(excerpt: &Excerpt, candidate: Candidate, suggestion: Option<Suggestion>) -> Finding {
    let Candidate { anchor, category, severity, confidence, message, check } = candidate;
    let code = excerpt.code_at(anchor);
    Finding {
        path: excerpt.path.clone(),
        line: anchor.number(),
        end_line: anchor.number(),
        side: if matches!(anchor, Anchor::Added(_)) { Side::New } else { Side::Old },
        near_line: excerpt.line_near(anchor).map(|line| line.0),
        source: Source::Model,
        rule_id: None,
        category: category.name().to_owned(),
        severity,
        confidence,
        message,
        check,
        fingerprint: fingerprint(&excerpt.path, category.name(), code),
        code: precedent_text::abbreviate(code, crate::excerpt::MAX_LINE_CHARS),
        suggestion,
        precedents: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::{candidate, go_excerpt};

    /// Each case is a line, a message, and what the refiner replaces `log.Print(data)` with.
    fn check(cases: &[(u32, &str, Option<&str>)], expected: &[(&str, bool)]) {
        let excerpt = go_excerpt();
        let code = excerpt.window(excerpt.anchor(11).unwrap()).unwrap().code();
        let revised = cases.iter().map(|&(line, message, replacement)| {
            (candidate(&excerpt, line, message), replacement.map(|text| code.replace("log.Print(data)", text)))
        });
        let findings = prune(&excerpt, revised.collect());
        let kept: Vec<_> = findings.iter().map(|it| (it.message.as_str(), it.suggestion.is_some())).collect();
        assert_eq!(kept, expected);
    }

    #[test]
    fn a_candidate_that_changes_nothing_is_dropped() {
        check(&[(11, "vague", Some("  log.Print(data)")), (12, "real", Some("log.Print(name)"))], &[("real", true)]);
    }

    #[test]
    fn a_candidate_that_repeats_an_edit_is_dropped() {
        let cases =
            [(12, "first", Some("trace(name)")), (11, "again", Some(" trace(name)")), (12, "other", Some("f()"))];
        check(&cases, &[("first", true), ("other", true)]);
    }

    #[test]
    fn an_untested_candidate_is_kept_once_without_a_patch() {
        check(
            &[(11, "first", None), (11, "reworded", None), (12, "first", None), (12, "other", None)],
            &[("first", false), ("other", false)],
        );
    }
}
