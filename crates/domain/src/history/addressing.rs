//! Whom a comment speaks to, and whether it objects in so many words.

use super::wording::prose;

/// Phrases by which people reject a finding, in lower case and without apostrophes.
const OBJECTIONS: [&str; 16] = [
    "false positive",
    "false alarm",
    "not a bug",
    "not an issue",
    "not a problem",
    "isnt a bug",
    "isnt an issue",
    "isnt a problem",
    "is intended",
    "is intentional",
    "as intended",
    "by design",
    "on purpose",
    "wont fix",
    "youre wrong",
    "you are wrong",
];
/// Words that turn a phrase round, or leave it open, if they come before it in its clause.
const HEDGES: [&str; 9] = ["not", "no", "isnt", "wasnt", "doesnt", "dont", "never", "if", "whether"];

/// Returns whether a comment has `@login` in its own words. An app is mentioned without the `[bot]` of its login.
pub fn mentions(body: &str, login: &str) -> bool {
    let name = login.trim_end_matches("[bot]");
    let prose = prose(body);
    let words = prose.split('`').step_by(2).flat_map(str::split_whitespace);
    words.filter_map(mentioned_name).any(|mentioned| mentioned.eq_ignore_ascii_case(name))
}

/// Returns whether a comment's own words start with a mention, and so are said to that account.
pub fn starts_with_mention(body: &str) -> bool {
    prose(body).starts_with('@')
}

fn mentioned_name(word: &str) -> Option<&str> {
    let rest = word.trim_start_matches(['(', '*', '_', '"']).strip_prefix('@')?;
    let is_in_name = |c: char| c.is_alphanumeric() || "-_./".contains(c);
    Some(rest.split(|c| !is_in_name(c)).next()?.trim_end_matches('.'))
}

/// Returns whether a reply plainly rejects a finding. Only a model can tell the objections that are worded otherwise.
pub fn objects(body: &str) -> bool {
    let prose = prose(body).to_lowercase().replace(['\'', '\u{2019}'], "").replace('-', " ");
    let statements = prose.split_inclusive(['.', '!', '?']).filter(|sentence| !sentence.ends_with('?'));
    statements.flat_map(|sentence| sentence.split([',', ';', ':'])).any(|clause| {
        let openings = OBJECTIONS.iter().filter_map(|phrase| clause.split_once(phrase));
        openings.into_iter().any(|(opening, _)| !opening.split_whitespace().any(|word| HEDGES.contains(&word)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_name_in_the_authors_own_words_is_a_mention() {
        for body in ["@precedent why?", "Why, @Precedent?", "Ask (@precedent).", "@precedent[bot] why?"] {
            assert!(mentions(body, "precedent[bot]"), "{body}");
        }
        for body in ["@precedent-two", "me@precedent", "`@precedent`", "> @precedent why?\nYes.", "@precedent/team"] {
            assert!(!mentions(body, "precedent"), "{body}");
        }
    }

    #[test]
    fn a_question_or_a_denial_is_no_objection() {
        for body in ["This is a false positive", "No, that\u{2019}s by design.", "False-positive! Why?", "Won't fix."] {
            assert!(objects(body), "{body}");
        }
        for body in ["Is this a false positive?", "This is not a false positive.", "> not a bug\nIt is.", "Wrap it."] {
            assert!(!objects(body), "{body}");
        }
    }
}
