//! What a comment says, without its code, quotes and links. The word lists are English.

/// No embedding model reads further than this.
const MAX_PROSE_CHARS: usize = 2000;

const AGREEING: &str = "ack acked utack tack ok okay lgtm sgtm ptal thanks thank thx ty yes yep yeah yup sure right true \
    indeed agree agreed nice good great cool perfect catch point idea fair enough makes sense sounds looks got oops sorry \
    noted understood will";
const FIXING: &str = "done fixed updated addressed resolved changed removed added amended reworked renamed applied \
    corrected moved reverted dropped deleted gone";
const FILLING: &str = "a all also and as be been commit do for has have i in is it latest me much next now push s so \
    suggested that the this to too ve very well with you your";
const FOLLOWING: &str = "an above below both by here these them those via";
const DOUBTING: &str = "not never t but way purpose intentionally deliberately";

/// The comment's own sentences, on one line.
pub fn prose(body: &str) -> String {
    let outside_fences = body.split("```").step_by(2).flat_map(str::lines);
    let words = outside_fences.filter(|line| !line.trim_start().starts_with('>')).flat_map(str::split_whitespace);
    let words =
        words.map(|word| ["https://", "http://"].iter().find_map(|it| word.split_once(it)).map_or(word, |it| it.0));
    precedent_text::abbreviate(&words.filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" "), MAX_PROSE_CHARS)
}

/// In lower case, without mentions, emoji and commit ids.
fn words(prose: &str) -> Vec<String> {
    let is_emoji = |word: &str| word.len() > 2 && word.starts_with(':') && word.ends_with(':');
    let is_commit = |word: &str| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let spoken = prose.split(' ').filter(|word| !word.starts_with('@') && !is_emoji(word) && *word != "+1");
    let words = spoken.flat_map(|word| word.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty() && !is_commit(word)).map(str::to_lowercase).collect()
}

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

/// Whether the comment only agrees, thanks or reports a fix. A first comment that is a link alone is none.
pub(crate) fn is_acknowledgement(body: &str, is_reply: bool) -> bool {
    let (prose, has_more) = (prose(body), body.contains("```") || (!is_reply && body.contains("://")));
    let words = words(&prose);
    let is_meant = |word: &String| has(AGREEING, word) || has(FIXING, word);
    (words.is_empty() || words.iter().any(is_meant))
        && words.iter().all(|word| is_meant(word) || has(FILLING, word))
        && !has_more
        && !prose.contains('?')
}

/// Only courtesies may come first, and little after: "the size is fixed" and "fixed sizes are wrong" report nothing.
pub(crate) fn reports_fix(body: &str) -> bool {
    let (prose, is_courtesy) = (prose(body), |word: &&String| has(AGREEING, word) || has(FILLING, word));
    let mut clauses = prose.split_inclusive([',', '.', '!', ';', ')']).map(words);
    let clause = clauses.find(|clause| !clause.iter().all(|word| is_courtesy(&word))).unwrap_or_default();
    let mut rest = clause.iter().skip_while(is_courtesy);
    rest.next().is_some_and(|word| has(FIXING, word))
        && rest.next().is_none_or(|word| is_courtesy(&word) || has(FOLLOWING, word))
        && !clause.iter().any(|word| has(DOUBTING, word))
        && !prose.contains('?')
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
    fn a_reply_is_bare_if_it_says_nothing_of_the_code_and_may_report_a_fix() {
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
            assert_eq!((is_acknowledgement(body, true), reports_fix(body)), (is_bare, is_fixed), "{body}");
        }
        assert!(!is_acknowledgement("https://example.com/style#errors", false));
    }
}
