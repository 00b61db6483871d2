//! Which comments get an answer: a reply to a finding, a mention, and `/precedent ask`.
//!
//! The author must be a person with write access. Each thread has a bound, so that two bots cannot talk for ever.

use std::collections::HashMap;

use precedent_domain::{Exclusion, ReviewComment, mentions, parse_command, starts_with_mention};
use precedent_forge::{Account, Error, GeneralComment};

use super::comments::PullComments;
use super::writers::Writers;
use crate::task::AskedComment;

/// The conversation has no threads, so all of it gets this many times a thread's answers.
const THREADS_PER_CONVERSATION: usize = 4;

/// A comment that is said to us.
struct Addressed {
    comment: ReviewComment,
    /// The id of its thread's subject, if it is on lines.
    thread: Option<String>,
}

/// Returns the comments that are owed an answer, each with the time at which it was written.
pub(super) async fn unanswered(
    comments: &PullComments,
    writers: &mut Writers<'_>,
    max_answers: usize,
) -> Result<Vec<(AskedComment, String)>, Error> {
    let mut asked_by_thread = HashMap::<_, usize>::new();
    let mut unanswered = Vec::new();
    for Addressed { comment, thread } in addressed(comments) {
        let is_on_lines = thread.is_some();
        let bound = if is_on_lines { max_answers } else { max_answers * THREADS_PER_CONVERSATION };
        let asked = asked_by_thread.entry(thread).or_default();
        if *asked >= bound || !writers.include_person(&comment.author).await? {
            continue;
        }
        *asked += 1;
        let is_answered = comments
            .own_replies()
            .any(|reply| reply.to.as_ref() == Some(&comment.id) && reply.thread.is_some() == is_on_lines);
        if !is_answered {
            unanswered
                .push((AskedComment { id: comment.id, is_on_lines, is_last: *asked == bound }, comment.created_at));
        }
    }
    Ok(unanswered)
}

fn addressed(comments: &PullComments) -> Vec<Addressed> {
    let general = comments.general.iter().cloned().map(|GeneralComment { id, author, by_bot, body, created_at }| {
        let comment = ReviewComment { id, author, body, created_at, by_bot, ..ReviewComment::default() };
        (Addressed { comment, thread: None }, false)
    });
    let on_lines = comments.with_subjects().map(|(line, subject)| {
        (
            Addressed { comment: line.comment.clone(), thread: Some(subject.comment.id.clone()) },
            comments.is_finding(subject),
        )
    });
    let all = general.chain(on_lines);
    all.filter(|(said, is_on_finding)| wants_answer(&said.comment, &comments.account, *is_on_finding))
        .map(|(said, _)| said)
        .collect()
}

fn wants_answer(comment: &ReviewComment, account: &Account, is_on_finding: bool) -> bool {
    if parse_command(&comment.body).is_some() {
        return !comment.by_bot && asked_by_command(&comment.body).is_some();
    }
    let is_mentioned = matches!(account, Account::Login(login) if mentions(&comment.body, login));
    let is_said_to_us =
        is_mentioned || (is_on_finding && !starts_with_mention(&comment.body) && !comment.reports_fix());
    // Thanks need no answer, with a name or without.
    let words: Vec<_> = comment.body.split(' ').filter(|word| !word.starts_with('@')).collect();
    let is_thanks =
        ReviewComment { body: words.join(" "), ..comment.clone() }.exclusion() == Some(Exclusion::Acknowledgement);
    is_said_to_us && comment.exclusion().is_none() && !is_thanks
}

/// Returns the question in a comment that reads `/precedent ask QUESTION`.
pub(super) fn asked_by_command(body: &str) -> Option<&str> {
    let (verb, question) = split_verb(parse_command(body)?);
    (verb == "ask" && !question.is_empty()).then_some(question)
}

/// Splits the text after `/precedent` into its verb, in lower case, and the rest.
pub(super) fn split_verb(command: &str) -> (String, &str) {
    let (verb, arguments) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
    (verb.trim_end_matches(['.', ',', '!', ':']).to_lowercase(), arguments.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wants(body: &str, is_on_finding: bool) -> bool {
        let in_reply_to = if is_on_finding { "1" } else { "" }.to_owned();
        let comment =
            ReviewComment { body: body.into(), author: "ann".into(), in_reply_to, ..ReviewComment::default() };
        wants_answer(&comment, &Account::Login("precedent".into()), is_on_finding)
    }

    #[test]
    fn a_reply_to_a_finding_is_answered_unless_it_only_agrees_or_is_meant_for_another() {
        for body in ["Why?", "this is a false positive", "@bob says no, @precedent. Is he right?", "/precedent ask why"]
        {
            assert!(wants(body, true), "{body}");
        }
        for body in [
            "Done.",
            "Good catch, fixed it in the caller.",
            "@bob is this so?",
            "/precedent refine",
            "Why?\n<!-- precedent v1 -->",
        ] {
            assert!(!wants(body, true), "{body}");
        }
    }

    #[test]
    fn anything_else_needs_our_name() {
        for body in ["@precedent who calls this?", "/Precedent Ask: who calls this?"] {
            assert!(wants(body, false), "{body}");
        }
        for body in
            ["Who calls this?", "Thanks, @precedent!", "/precedent ask", "> @precedent who calls this?\n\nNobody does."]
        {
            assert!(!wants(body, false), "{body}");
        }
    }
}
