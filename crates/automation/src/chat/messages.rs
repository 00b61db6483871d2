//! The bot's posts about a pull request. They hold nothing that is meant for the operator.

use precedent_chat::MAX_POST_BYTES;
use precedent_domain::{Answer, Error, Review};
use precedent_review::report;
use precedent_text::{chat_markdown, markdown};

use crate::pull_request::PullRequestHandle;
use crate::pulls::Reach;

/// The room that is kept for the words around a review or an answer, besides the pull request's name.
const FRAME_BYTES: usize = 100;

/// Returns the post that `write` makes within some bytes, in Mattermost's Markdown, which can be longer.
pub(super) fn for_chat(write: impl Fn(usize) -> String) -> String {
    let post = chat_markdown::adapt(&write(MAX_POST_BYTES));
    if post.len() <= MAX_POST_BYTES { post } else { chat_markdown::adapt(&write(MAX_POST_BYTES / 2)) }
}

pub(super) fn review_message(
    pull: &PullRequestHandle,
    review: &Result<Review, Error>,
    is_full: bool,
    max_bytes: usize,
) -> String {
    let name = name_of(pull);
    match review {
        Err(error) => format!("{name} could not be reviewed: {}", markdown::text(error.public_message())),
        Ok(review) if is_full => {
            let room = max_bytes.saturating_sub(name.len() + FRAME_BYTES);
            format!("{name}\n\n{}", report::markdown_within(&review.for_public(), room))
        }
        Ok(review) => format!("{name}: {}", markdown::text(&review.teaser)),
    }
}

pub(super) fn answer_message(
    pull: &PullRequestHandle,
    answer: &Result<Answer, Error>,
    reach: Reach,
    max_bytes: usize,
) -> String {
    let name = name_of(pull);
    match answer {
        Err(error) => format!("I cannot answer this about {name}: {}", markdown::text(error.public_message())),
        Ok(answer) => {
            let basis = if reach == Reach::ChangedFiles { ", from its changed files" } else { "" };
            let room = max_bytes.saturating_sub(name.len() + FRAME_BYTES);
            format!("On {name}{basis}:\n\n{}", report::answer_within(answer, room))
        }
    }
}

fn name_of(pull: &PullRequestHandle) -> String {
    markdown::link(&markdown::code_span(&format!("{}#{}", pull.repo(), pull.number)), &pull.url())
}
