//! Answering a person's question about a change, or their reply to a finding.

use std::sync::OnceLock;

use precedent_analysis::redact_files;
use precedent_domain::{
    Answer, Error, ErrorKind, MAX_QUESTION_BYTES, Pass, Revision, SnapshotQuery, UnreadableAnswer, check_range,
};
use precedent_prompt::{Briefing, Place, Prompt, Question, ToolRequest, plain_answer, read_answer};
use precedent_text::{abbreviate, identifiers};

use super::budget::TokenBudget;
use super::discussed::DiscussedChange;
use super::event::OnEvent;
use super::inquiry::Inquiry;
use super::run::ReviewRun;
use crate::engine::Engine;
use crate::request_context::RequestContext;
use crate::tracker::CallTracker;

/// The number of lines above and below a thread's own that are looked up for a model without tools.
const LINES_AROUND: u32 = 30;
/// The most names in a question that are looked up for such a model.
const MAX_LOOKED_UP_NAMES: usize = 3;

const NO_TOOLS: &str = "The model called no tools, so it saw only the diff and the names that the question has.";

impl Engine {
    /// Answers from the change and its repository. Each line of the answer's evidence has been looked up.
    pub async fn answer(
        &self,
        context: &RequestContext,
        change: &DiscussedChange,
        mut question: Question,
        on_event: OnEvent<'_>,
    ) -> Result<Answer, Error> {
        check_range("the size of the question", question.text.trim().len(), 1..=MAX_QUESTION_BYTES)?;
        let earlier = question.earlier.iter_mut().map(|message| &mut message.text);
        let prose = earlier.chain([&mut question.text, &mut question.finding]).collect();
        redact_files(Vec::new(), prose, &change.details.policy);

        let calls = CallTracker::for_review(context, self.ports.metrics.clone());
        let run = ReviewRun::new(self, context, &calls, change.details.clone(), on_event);
        let mut notes = Vec::new();
        let repository = change.open_repository(&run).await.unwrap_or_else(|cause| {
            notes.push(format!("The repository could not be fetched, so only the changed files were read: {cause}."));
            None
        });
        let investigation = change.investigation(&run, repository).await;
        if question.place.as_ref().is_some_and(|place| investigation.toolbox.hides(&place.path)) {
            return Err(Error::new(ErrorKind::FailedPrecondition, "the repository's ignore list has this file"));
        }
        let has_tools = change.allows_tools(&run).await;
        let budget = TokenBudget::new(self.settings.review.max_tokens.get());
        let inquiry = Inquiry {
            run: &run,
            investigation: &investigation,
            excerpts: &change.excerpts,
            has_tools,
            budget: &budget,
        };
        let answer = obtain_answer(&inquiry, &question).await;
        notes.extend(run.model.close().await);
        let mut answer = answer?;

        answer.evidence = investigation.toolbox.keep_located(&run, answer.evidence).await;
        answer.concedes &= !question.finding.is_empty();
        notes.extend((!has_tools).then(|| NO_TOOLS.to_owned()));
        notes.extend(run.model.uncached.caveat());
        Ok(Answer { notes, usage: calls.report().usage, ..answer })
    }
}

async fn obtain_answer(inquiry: &Inquiry<'_>, question: &Question) -> Result<Answer, Error> {
    let code = if inquiry.has_tools { String::new() } else { look_up_code(inquiry, question).await };
    let path = question.place.as_ref().map_or("", |place| &place.path);
    let make_prompt =
        |briefing: Briefing<'_>, room| Prompt::answer(briefing, question, &abbreviate(&code, room), inquiry.has_tools);
    let prompt = inquiry.fit(path, make_prompt).await?;

    // A model that will not write JSON may still have answered.
    let prose = OnceLock::new();
    let parse = |text: &str| {
        read_answer(text).inspect_err(|error| {
            if *error == UnreadableAnswer::NoReply && !text.trim().is_empty() && !text.contains("{\"") {
                prose.get_or_init(|| plain_answer(text));
            }
        })
    };
    match inquiry.ask(Pass::Answer, prompt, parse).await {
        Err(error) if error.kind == ErrorKind::BadAnswer => prose.into_inner().ok_or(error),
        answer => answer,
    }
}

/// Makes the calls that a model with tools would start with: the thread's lines, and the names in the question.
async fn look_up_code(inquiry: &Inquiry<'_>, question: &Question) -> String {
    let around = question.place.iter().map(|Place { path, line, is_removed }| SnapshotQuery::ReadFile {
        path: path.clone(),
        revision: if *is_removed { Revision::Base } else { Revision::Head },
        line: line.saturating_sub(LINES_AROUND).max(1),
        end_line: line.saturating_add(LINES_AROUND),
    });
    let symbols = names_in(&question.text).into_iter().map(|name| SnapshotQuery::FindSymbol { name: name.to_owned() });
    let mut results = Vec::new();
    for query in Vec::from_iter(around.chain(symbols)) {
        results.push(inquiry.investigation.toolbox.call(inquiry.run, &ToolRequest::Query(query)).await);
    }
    results.join("\n")
}

/// Returns the first words of a question that are set as code, or are spelled as only code is.
fn names_in(question: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for (index, piece) in question.split('`').enumerate() {
        for name in identifiers(piece).filter(|name| name.len() > 2 && !name.starts_with(char::is_numeric)) {
            let has_inner_capital = name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
            let is_code =
                index % 2 == 1 || has_inner_capital || name.contains('_') || piece.contains(&format!("{name}("));
            if is_code && !names.contains(&name) {
                names.push(name);
            }
            if names.len() == MAX_LOOKED_UP_NAMES {
                return names;
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_looks_like_code_is_looked_up() {
        assert_eq!(names_in("Why does `load` call orEmpty, or show(), in the API?"), ["load", "orEmpty", "show"]);
        assert_eq!(names_in("Is this safe?"), [""; 0]);
    }
}
