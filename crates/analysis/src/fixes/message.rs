//! Reading commit messages, which must be in English for anything but a trailer or a revert to count.

use serde::{Deserialize, Serialize};

use crate::patterns::patterns;

/// The length of the shortest word that ties a revert to a fix.
const MIN_SHARED_WORD_BYTES: usize = 4;

patterns! {
    COMMIT_ID = r"(?i-u)\b[0-9a-f]{7,64}\b";
    FIX = r"(?i-u)\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|prevents?|avoids?|guards?|wrong|incorrect(?:ly)?|broken)\b";
    /// A trailer such as `Fixes #12` marks a fix whose subject has no such word.
    FIX_TRAILER = r"(?im-u)^[ \t]*(?:fix(?:e[sd])?|bug)\b:?[ \t]+[[:graph:]]*[0-9]";
    /// These faults are bugs even in a subject that also speaks of the build.
    FAULT = r"(?i-u)\b(?:crash(?:e[sd]|ing)?|leak(?:s|ed|ing)?|race|deadlocks?|hangs?|regression|(?:over|under)flows?|panics?"
        r"|segfaults?|corrupt(?:s|ed|ion)?|use[- ]after[- ]free|double[- ]free|off[- ]by[- ]one|out[- ]of[- ]bounds|cve-[0-9]+|vulnerability|data loss)\b";
    FAILURE = r"(?i-u)\b(?:br(?:eaks?|eaking|eakage|oke|oken)|fail(?:s|ed|ing|ures?)?|bugs?|errors?|wrong|incorrect(?:ly)?)\b";
    CHORE = r"(?i-u)\b(?:typos?|spelling|grammar|docs?|docstrings?|documentation|builds?|compil(?:e|er|es|ing|ation)|warnings?"
        r"|lint(?:er|ers|ing)?|flake8|clippy|mypy|typing|(?:code|coding) style|cosmetics?|ci|cmake|meson|makefile|merge conflicts?)\b";
    /// These are the types of a conventional commit that are never bug fixes.
    CHORE_TYPE = r"(?i-u)^(?:docs?|tests?|ci|build|style)(?:\([[:ascii:]]*\))?!?:";
    FEATURE_TYPE = r"(?i-u)^(?:feat|refactor|perf|chore)(?:\([[:ascii:]]*\))?!?:";
    CHANGE_OF_MIND = r"(?i-u)\b(?:decided|on (?:second thoughts?|reflection)|change(?:d| of) (?:my |our )?minds?|prefer(?:s|red)?"
        r"|(?:no longer|not|n't) (?:needed|need|wanted|want|necessary|useful|worth|required)|unnecessary|obsolete|postponed?)\b";
    /// A sentence that says what the change does, as opposed to "a revert button" or "can be reverted".
    REVERT_STATEMENT = r"(?im-u)(?:^[ \t*-]*|[.:][ \t]+)(?:(?:this|it|we)[ \t]+(?:(?:change|commit|pr|mr|patch)[ \t]+)?)?(?:(?:partially|partly|also)[ \t]+)?"
        r"(?:revert(?:s|ed|ing)?|undo(?:es)?|backs? out|rolls? ?back)\b";
    REVERT_LINE = r"(?i-u)\breverts?\s+(?:commit\s+)?([0-9a-f]{7,64})\b";
    /// This is the subject that `git revert` writes.
    QUOTED_REVERT = r#"(?m)^Revert ""#;
    CULPRIT_TRAILER = r"(?im)^[ \t]*(?:fix(?:e[sd])?(?::|[ \t]+(?:commit[ \t]+)?(?-u:[0-9a-f]{7}))"
        r"|(?:regressed|introduced|broken|caused)[- ](?:by|in):|regression[- ](?:of|from):).*";
    CAUSE = r"(?i-u)\b(?:caused|regress(?:ed|ion)|oversight|missed|forgot(?:ten)?|accidentally|fix(?:e[sd])?)\b";
    /// These words blame a commit only in a message that speaks of some failure.
    ORIGIN = r"(?i-u)\b(?:introduc(?:ed|es)|since)\b";
    /// These words name a commit for another reason than to blame it.
    REFERENCE = r"(?i-u)\b(?:cherry[- ]picked|backport(?:ed)?|see|similar(?:ly)?|same as|as in|like|refs?|based on|builds? on|upstream"
        r"|unrelated|not[\s*_]+(?:caused|introduced|related))\b|^\s*(?:re)?us(?:e|es|ing)\s";
    /// A forge's revert, or a sentence that blames a pull request by its number. `Fixes #12` names an issue instead.
    BLAMED_PULL_REQUEST = r"(?i-u)\b(?:(reverts)\s+[\w./-]*|(?:introduced|caused|regress(?:ed|ion)|broken?)\s+(?:in|by|from|since)\s+(?:pr\s*)?)(#[0-9]+)\b";
    PULL_REQUEST = r"#[0-9]+";
    /// The subject that a forge gives the commit which lands a pull request.
    LANDED_PULL_REQUEST = r"(?-u)^Merge pull request (#[0-9]+) |\((#[0-9]+)\)\s*$";
}

/// The way in which a fix points to the commit that brought its bug. An earlier variant is the more trustworthy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Attribution {
    /// A trailer such as `Fixes:` names the commit.
    Trailer,
    /// The fix reverts the commit.
    Revert,
    /// A sentence of the message blames the commit.
    Message,
    /// The commit last changed the lines that the fix changes.
    Blame,
}

fn subject(message: &str) -> &str {
    message.lines().next().unwrap_or_default()
}

/// Whether the message says that its commit fixes a bug.
pub fn is_bug_fix(message: &str) -> bool {
    let subject = subject(message);
    let speaks_of_fix = FIX.is_match(subject) || FAULT.is_match(subject) || FIX_TRAILER.is_match(message);
    speaks_of_fix && !FEATURE_TYPE.is_match(subject) && !is_no_bug_fix(message)
}

/// Whether the message tells of a typo, a repair of the build or a change of mind, whatever commit it may name.
pub fn is_no_bug_fix(message: &str) -> bool {
    let subject = subject(message);
    let is_chore = CHORE_TYPE.is_match(subject) || (CHORE.is_match(subject) && !FAULT.is_match(subject));
    let speaks_of_failure = FAULT.is_match(message) || FAILURE.is_match(message) || FIX.is_match(subject);
    is_chore || (CHANGE_OF_MIND.is_match(message) && !speaks_of_failure)
}

/// Returns each word of `text` that may be a commit's id.
pub fn named_commits(text: &str) -> impl Iterator<Item = &str> {
    COMMIT_ID.find_iter(text).map(|id| id.as_str())
}

/// Returns the words that may name what the message blames, the most trustworthy first: ids of commits, and pull requests as `#12`.
pub fn named_culprits(message: &str) -> Vec<(Attribution, &str)> {
    let mut culprits = Vec::new();
    for blamed in BLAMED_PULL_REQUEST.captures_iter(message) {
        let attribution = if blamed.get(1).is_some() { Attribution::Revert } else { Attribution::Message };
        culprits.extend(blamed.get(2).map(|number| (attribution, number.as_str())));
    }
    if !COMMIT_ID.is_match(message) {
        return culprits;
    }
    for trailer in CULPRIT_TRAILER.find_iter(message) {
        culprits.extend(named_commits(trailer.as_str()).map(|id| (Attribution::Trailer, id)));
    }
    for revert in REVERT_LINE.captures_iter(message) {
        culprits.extend(revert.get(1).map(|id| (Attribution::Revert, id.as_str())));
    }
    for sentence in message.split("\n\n").flat_map(|paragraph| paragraph.split(". ")) {
        let blames = [&CAUSE, &FAULT, &FAILURE].iter().any(|words| words.is_match(sentence))
            || (ORIGIN.is_match(sentence) && (FAULT.is_match(message) || FAILURE.is_match(message)))
            || is_bug_fix(message);
        if blames && !REFERENCE.is_match(sentence) {
            culprits.extend(named_commits(sentence).map(|id| (Attribution::Message, id)));
        }
    }
    culprits.sort_by_key(|&(attribution, _)| attribution);
    culprits
}

/// Returns the pull request, as `#12`, that a commit with this message has landed.
pub fn landed_pull_request(message: &str) -> Option<&str> {
    let numbers = LANDED_PULL_REQUEST.captures(subject(message))?;
    numbers.get(1).or(numbers.get(2)).map(|number| number.as_str())
}

/// Whether an author's `text` shows that they undo this fix on purpose.
///
/// It must name the fix or its pull request, or say that it reverts something without naming another commit. Unless it
/// `describes_whole_change`, as one commit of several does not, it must then also share a word with the fix's subject.
pub fn declares_revert(text: &str, describes_whole_change: bool, fix_id: &str, fix_message: &str) -> bool {
    if named_commits(text).any(|id| fix_id.starts_with(&id.to_lowercase())) {
        return true;
    }
    let is_named = |number| PULL_REQUEST.find_iter(text).any(|named| named.as_str() == number);
    if landed_pull_request(fix_message).is_some_and(is_named) {
        return true;
    }
    let fix_subject = subject(fix_message);
    if REVERT_LINE.is_match(text) || QUOTED_REVERT.is_match(text) {
        return text.contains(fix_subject);
    }
    let text_in_lower_case = text.to_lowercase();
    let mut words =
        fix_subject.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() >= MIN_SHARED_WORD_BYTES);
    let shares_word = words.any(|word| text_in_lower_case.contains(&word.to_lowercase()));
    REVERT_STATEMENT.is_match(text) && (describes_whole_change || shares_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bug_fix_is_told_from_a_typo_a_build_repair_and_a_change_of_mind() {
        for message in [
            "Fix the total of an empty cart",
            "demux: avoid a division by zero",
            "Close the file on error\n\nFixes #12",
            "fix: a crash while compiling a template",
            "Fix the limit\n\nWe prefer 10.",
        ] {
            assert!(is_bug_fix(message), "{message}");
        }
        for message in [
            "Fix a typo",
            "Fix the build on Windows",
            "fix(ci): pin the runner",
            "test: fix a race",
            "feat: report a crash to the server",
            "Add a prefix to each name",
            "Use 10 again\n\nWe decided that it reads better.\n\nFixes: 1234abc",
        ] {
            assert!(!is_bug_fix(message), "{message}");
        }
    }

    #[test]
    fn a_culprit_is_named_by_a_trailer_a_revert_or_a_sentence() {
        let first = |message| named_culprits(message).first().copied();
        let named = |attribution| Some((attribution, "1234abc"));
        assert_eq!(first("Check it\n\nFixes: 1234abc (\"Add it\")"), named(Attribution::Trailer));
        assert_eq!(first("Check it\r\n\r\nfixes 1234abc\r\n"), named(Attribution::Trailer));
        assert_eq!(first("Check it\n\nFixes: https://example.com/a/commit/1234abc"), named(Attribution::Trailer));
        assert_eq!(first("Revert \"Add it\"\n\nThis reverts commit 1234abc."), named(Attribution::Revert));
        assert_eq!(first("Check it\n\nThis has been broken since\n1234abc."), named(Attribution::Message));
        assert_eq!(first("Fix it\n\n(cherry picked from commit 1234abc)"), None);
        for mention in [
            "Use the helper from 1234abc",
            "Add a median\n\nIt calls the helper introduced in 1234abc.",
            "Fix a crash\n\nUse the helper introduced in 1234abc.",
            "Fix a crash\n\nThis was not caused by 1234abc.",
        ] {
            assert_eq!(first(mention), None, "{mention}");
        }
    }

    #[test]
    fn a_pull_request_is_blamed_by_its_number() {
        let revert = "Revert \"Take one (#7)\" (#8)\n\nReverts acme/app#7";
        assert_eq!(named_culprits(revert), [(Attribution::Revert, "#7")]);
        assert_eq!(named_culprits("Check it\n\nRegression introduced in #4. Fixes #9"), [(Attribution::Message, "#4")]);
        assert_eq!(landed_pull_request(revert), Some("#8"));
        assert_eq!(landed_pull_request("Merge pull request #4 from acme/check"), Some("#4"));
    }

    #[test]
    fn only_a_revert_that_may_be_of_this_fix_is_declared() {
        let declares = |text| declares_revert(text, true, "1234abcdef", "Fix the total\n\nIt was wrong.");
        for text in [
            "1234ABC is not needed now",
            "Revert \"Fix the total\"",
            "cart: revert the check",
            "It is slow. This undoes the check.",
        ] {
            assert!(declares(text), "{text}");
        }
        for text in [
            "Simplify the total",
            "Revert \"Add a flag\"",
            "This reverts commit 9999abc.",
            "Add a revert button",
            "This does not revert anything",
            "- [ ] This change can be reverted safely",
        ] {
            assert!(!declares(text), "{text}");
        }
        let declares_in_part = |text| declares_revert(text, false, "1234abcdef", "Fix the total");
        assert!(declares_in_part("Revert the check of the total"));
        assert!(!declares_in_part("Revert an accidental edit"));
        let declares_landed = |text| declares_revert(text, false, "1234abcdef", "Fix the total (#12)");
        assert!(declares_landed("Use a lock, as #12 was not enough"));
        assert!(!declares_landed("Use a lock (#123)"));
    }
}
