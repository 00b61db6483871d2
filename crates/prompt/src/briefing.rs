//! What a finder and a verifier are told about a change before their task.
//!
//! The parts go from the most shared to the least, so that a server's prefix cache serves the next conversation.

use precedent_domain::{
    Excerpt, FileOutcome, FileReport, LinkedIssue, MAX_LINE_CHARS, Snippet, SnippetKind, short_line,
};
use precedent_text::{abbreviate, fence};
use serde_json::{Value, json};

use crate::listing::numbered_diff;
use crate::prompt::Prompt;
use crate::template::{fenced, render};

const MAX_DESCRIPTION_CHARS: usize = 4000;
/// The most characters of all the commit messages together.
const MAX_COMMIT_CHARS: usize = 3000;
const MAX_LISTED_FILES: usize = 100;

/// A change, and the part of it that one conversation is about. All of its text is redacted.
#[derive(Debug, Clone, Copy, Default)]
pub struct Briefing<'a> {
    pub title: &'a str,
    pub description: &'a str,
    /// The issues that the description links.
    pub issues: &'a [LinkedIssue],
    /// The change's commit messages, the oldest first.
    pub commit_messages: &'a [String],
    /// Every changed file that a model may know of.
    pub changed_files: &'a [FileReport],
    /// The team's instructions, the most general first.
    pub guidance: &'a [Guidance],
    /// The excerpts whose diff is shown. Those of one file are next to each other.
    pub excerpts: &'a [&'a Excerpt],
}

/// Some of the team's instructions to its reviewers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Guidance {
    pub text: String,
    /// The files that the text holds for, or none if it holds for all that are shown.
    pub paths: Vec<String>,
}

impl Briefing<'_> {
    /// Makes a conversation's first prompt: `instructions` with the guidance, and the change with the `task` below it.
    ///
    /// The identity leaves out the commit messages and the list of files, which a push changes around the same group.
    pub(crate) fn prompt(self, instructions: &str, task: &str, schema: &Value, max_tokens: usize) -> Prompt {
        let instructions = format!("{instructions}\n\n{}", self.guidance_section()).trim_end().to_owned();
        let input = |briefing: Self| format!("{}\n\n{task}", briefing.change_section());
        let stable_input = input(Self { commit_messages: &[], changed_files: &[], ..self });
        let stable = Prompt::from_parts(instructions, stable_input, schema, max_tokens);
        Prompt { input: input(self), ..stable }
    }

    fn guidance_section(self) -> String {
        let values = self.guidance.iter().map(|Guidance { text, paths }| {
            json!({"paths": short_line(&paths.join(", "), MAX_DESCRIPTION_CHARS), "fence": fence(text), "text": text})
        });
        render(include_str!("../prompts/guidance.j2"), &json!({"guidance": values.collect::<Value>()}))
    }

    fn change_section(self) -> String {
        let description = condensed(self.description);
        let issues = self.issues.iter().map(|LinkedIssue { number, title, body, .. }| {
            let text = condensed(&format!("{title}\n{body}"));
            json!({"number": number, "fence": fence(&text), "text": text})
        });
        let commits = abbreviate(self.commit_messages.join("\n---\n").trim(), MAX_COMMIT_CHARS);
        let diffs = self.excerpts.chunk_by(|one, next| one.path == next.path).map(|excerpts| {
            let diff = numbered_diff(excerpts.iter().map(|excerpt| &excerpt.hunk));
            json!({"path": short_line(&excerpts[0].path, MAX_LINE_CHARS), "fence": fence(&diff), "text": diff})
        });
        let values = json!({
            "title": short_line(self.title, MAX_LINE_CHARS),
            "description": fenced(&description),
            "issues": issues.collect::<Value>(),
            "commits": fenced(&commits),
            "files": self.changed_files.iter().take(MAX_LISTED_FILES).map(file_line).collect::<Value>(),
            "unlisted_files": self.changed_files.len().saturating_sub(MAX_LISTED_FILES),
            "diffs": diffs.collect::<Value>(),
        });
        render(include_str!("../prompts/change.j2"), &values)
    }
}

/// Returns the start of a description, without its blank lines.
fn condensed(description: &str) -> String {
    let paragraphs: Vec<_> = description.trim().split(['\r', '\n']).filter(|line| !line.trim().is_empty()).collect();
    abbreviate(&paragraphs.join("\n"), MAX_DESCRIPTION_CHARS)
}

/// Returns a task's `precedents`, and the results that tools have already `reported`, each with its file.
pub(crate) fn context_values(context: &[Snippet]) -> Value {
    let (reported, precedents): (Vec<_>, Vec<_>) =
        context.iter().partition(|snippet| snippet.is_of_kind(SnippetKind::Reported));
    json!({
        "precedents": precedents.iter().map(|precedent| precedent.text.as_str()).collect::<Value>(),
        "reported": reported.iter().map(|result| format!("In {}, {}", result.location(), result.text)).collect::<Value>(),
    })
}

fn file_line(file: &FileReport) -> String {
    let mut details = vec![format!("+{} -{}", file.added, file.removed)];
    details.extend(file.old_path.iter().map(|old_path| format!("was {old_path}")));
    details
        .extend(file.reason.iter().filter(|_| file.outcome == FileOutcome::Skipped).map(|why| why.replace('_', " ")));
    short_line(&format!("{} ({})", file.path, details.join(", ")), MAX_LINE_CHARS)
}
