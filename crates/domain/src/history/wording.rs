//! What a comment says, apart from its code, quotes and links.
//!
//! The word lists are English, and the words in each are separated by spaces.

use precedent_text::abbreviate;

/// The most characters of a comment's prose that are kept. No embedding model reads further.
const MAX_PROSE_CHARS: usize = 2000;
/// The fewest hexadecimal digits that are taken for a commit id.
const MIN_COMMIT_ID_DIGITS: usize = 7;

/// Words that agree, thank or apologise.
const AGREEMENT_WORDS: &str = "ack acked utack tack ok okay lgtm sgtm ptal thanks thank thx ty yes yep yeah yup sure right true \
    indeed agree agreed nice good great cool perfect catch point idea fair enough makes sense sounds looks got oops sorry \
    noted understood will";
/// Words that report a change.
const FIX_WORDS: &str = "done fixed updated addressed resolved changed removed added amended reworked renamed applied \
    corrected moved reverted dropped deleted gone";
/// Words that carry no meaning in a short reply.
const FILLER_WORDS: &str = "a all also and as be been commit do for has have i in is it latest me much next now push s so \
    suggested that the this to too ve very well with you your";
/// Further words that may follow a fix word in a report, as in "removed both".
const WORDS_AFTER_FIX: &str = "an above below both by here these them those via";
/// Words that deny a fix or defend the code. The `t` is what remains of "n't".
const DOUBT_WORDS: &str = "not never t but way purpose intentionally deliberately";

/// Returns a comment's own sentences on one line, without fenced code, quoted lines and links.
pub fn prose(body: &str) -> String {
    let outside_fences = body.split("```").step_by(2).flat_map(str::lines);
    let unquoted = outside_fences.filter(|line| !line.trim_start().starts_with('>'));
    let words: Vec<_> =
        unquoted.flat_map(str::split_whitespace).map(before_link).filter(|word| !word.is_empty()).collect();
    abbreviate(&words.join(" "), MAX_PROSE_CHARS)
}

/// Returns whether a comment only agrees, thanks or reports a fix.
///
/// A question or a code block says more than that, and so does a link in a thread's first comment.
pub(super) fn is_acknowledgement(body: &str, is_reply: bool) -> bool {
    let prose = prose(body);
    let has_content = prose.contains('?') || body.contains("```") || (!is_reply && body.contains("://"));
    if has_content {
        return false;
    }
    let words = plain_words(&prose);
    let acknowledges = |word: &str| is_in(AGREEMENT_WORDS, word) || is_in(FIX_WORDS, word);
    let says_nothing_else = words.iter().all(|word| acknowledges(word) || is_in(FILLER_WORDS, word));
    says_nothing_else && (words.is_empty() || words.iter().any(|word| acknowledges(word)))
}

/// Returns whether a reply starts like "Done." or "Good catch, fixed it".
///
/// Only courtesies may come before the fix word, and only a minor word right after it. Thus "the size is fixed" and
/// "fixed sizes are wrong" report nothing.
pub(super) fn reports_fix(body: &str) -> bool {
    let prose = prose(body);
    if prose.contains('?') {
        return false;
    }
    let mut clauses = prose.split_inclusive([',', '.', '!', ';', ')']).map(plain_words);
    let Some(clause) = clauses.find(|clause| !clause.iter().all(|word| is_courtesy(word))) else {
        return false;
    };
    if clause.iter().any(|word| is_in(DOUBT_WORDS, word)) {
        return false;
    }
    let mut rest = clause.iter().skip_while(|word| is_courtesy(word));
    let starts_with_fix_word = rest.next().is_some_and(|word| is_in(FIX_WORDS, word));
    starts_with_fix_word && rest.next().is_none_or(|word| is_courtesy(word) || is_in(WORDS_AFTER_FIX, word))
}

/// Returns the part of `word` before a URL, or all of it if it holds none.
fn before_link(word: &str) -> &str {
    let link_start = word.find("https://").or_else(|| word.find("http://"));
    &word[..link_start.unwrap_or(word.len())]
}

/// Returns the words of `prose` in lower case, without mentions, emoji and commit ids.
fn plain_words(prose: &str) -> Vec<String> {
    let is_emoji = |word: &str| word == "+1" || (word.len() > 2 && word.starts_with(':') && word.ends_with(':'));
    let is_commit_id =
        |word: &str| word.len() >= MIN_COMMIT_ID_DIGITS && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    prose
        .split(' ')
        .filter(|word| !word.starts_with('@') && !is_emoji(word))
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty() && !is_commit_id(word))
        .map(str::to_lowercase)
        .collect()
}

fn is_courtesy(word: &str) -> bool {
    is_in(AGREEMENT_WORDS, word) || is_in(FILLER_WORDS, word)
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_has_no_code_quotes_or_links() {
        let body =
            "> old\r\nUse `n`, see https://example.com/a\n```suggestion\nx := 1\n```\nand [this](http://b).\n```\nopen";
        assert_eq!(prose(body), "Use `n`, see and [this](");
    }

    #[test]
    fn a_reply_is_an_acknowledgement_if_it_says_nothing_of_the_code_and_may_report_a_fix() {
        for (body, is_bare, is_fixed) in [
            ("Done.", true, true),
            ("Thanks! [Updated](https://example.com/1).", true, true),
            ("@login good catch, fixed in 3f2a9c1d :+1:", true, true),
            ("👍", true, false),
            ("+1", true, false),
            ("Will do", true, false),
            ("Makes sense", true, false),
            ("Good point, I've renamed it to `limit`.", false, true),
            ("Not fixed yet.", false, false),
            ("This should be removed.", false, false),
            ("The size is fixed.", false, false),
            ("Fixed size buffers are wrong here", false, false),
            ("Done this way on purpose, I will not change it", false, false),
            ("Removed code is fine, leave it", false, false),
            ("Is it done?", false, false),
            ("nit: indentation", false, false),
            ("不用的代码直接删掉", false, false),
            ("```suggestion\ndefer f.Close()\n```", false, false),
        ] {
            assert_eq!(is_acknowledgement(body, true), is_bare, "{body}");
            assert_eq!(reports_fix(body), is_fixed, "{body}");
        }
        assert!(!is_acknowledgement("https://example.com/style#errors", false));
    }
}
