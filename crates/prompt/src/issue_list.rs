//! Asks a model for the problems in one excerpt.
//!
//! The prompt follows *Improving LLM-Based Go Code Review through Issue-List Generation and Context Augmentation*.
//! The changed lines are numbered, and the schema admits only those numbers. An empty list is a valid answer.
//!
//! The parts go from the most shared to the least: instructions, guidance, commit subjects, the hunk, and its context.
//! A server's prefix cache can thus reuse all of the plain pass for the pass with context.

use precedent_domain::{Anchor, Category, Excerpt, MAX_LINE_CHARS, Snippet, short_line};
use precedent_text::{abbreviate, fence};
use serde_json::{Value, json};

use crate::listing::{commit_subjects, hunk_listing};
use crate::prompt::Prompt;
use crate::schema::{MAX_CHECK_CHARS, MAX_MESSAGE_CHARS, issue_list_schema};
use crate::template::render;

/// The most issues that a model is asked for in one excerpt.
pub(crate) const MAX_ISSUES: usize = 5;
/// The characters of the team's guidance that a prompt has room for, however small the window and the budget.
const MIN_GUIDANCE_CHARS: usize = 3000;
/// The tokens of the longest issue that the schema allows: its texts at two characters a token, and the JSON around them.
pub(crate) const MAX_ISSUE_TOKENS: usize = (MAX_MESSAGE_CHARS + MAX_CHECK_CHARS) / 2 + 60;

/// The way in which a model is asked for problems (`review.prompt`).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PromptStyle {
    /// The model lists every problem, following a checklist of categories and a workflow.
    #[default]
    IssueList,
    /// The model follows the checklist and the workflow, but reports only the most important problem.
    PrimaryIssue,
    /// The model lists every problem, without the checklist and the workflow.
    Simple,
}

/// The parts of a prompt that are the same for every excerpt of a change.
#[derive(Debug, Clone, Copy, Default)]
pub struct PromptOptions<'a> {
    pub style: PromptStyle,
    /// The change's commit messages, the oldest first.
    pub commit_messages: &'a [String],
    /// The team's instructions to its reviewers, the most specific first.
    pub guidance: &'a [&'a str],
    /// The characters of guidance that there is room for. At least 3,000 are always shown.
    pub guidance_room: usize,
}

/// The two renderings of a user message.
#[derive(Clone, Copy, PartialEq)]
enum Rendering {
    /// The message as the model reads it.
    Full,
    /// The message without line numbers and commit subjects, for the prompt's identity.
    Identity,
}

impl PromptOptions<'_> {
    /// Returns whether the guidance is too long for a prompt to show all of it.
    pub fn truncates_guidance(self) -> bool {
        self.guidance.join("\n\n").chars().nth(self.max_guidance_chars()).is_some()
    }

    fn max_guidance_chars(self) -> usize {
        self.guidance_room.max(MIN_GUIDANCE_CHARS)
    }
}

impl Prompt {
    /// Asks for the issue list of `excerpt`, with `snippets` as its context.
    ///
    /// The identity leaves out line numbers and commit subjects, which the next push changes around the same code.
    pub fn issue_list(excerpt: &Excerpt, options: PromptOptions<'_>, snippets: &[Snippet]) -> Self {
        let max_issues = if options.style == PromptStyle::PrimaryIssue { 1 } else { MAX_ISSUES };
        let instructions = instructions(options, max_issues);
        let lines: Vec<_> = excerpt.anchors().into_iter().map(Anchor::number).collect();
        let stable_input = input(excerpt, options, snippets, Rendering::Identity);
        let stable_schema = issue_list_schema(max_issues, &[]);
        Self {
            identity: format!("{instructions}\0{stable_input}\0{stable_schema}"),
            instructions,
            input: input(excerpt, options, snippets, Rendering::Full),
            json_schema: issue_list_schema(max_issues, &lines).to_string(),
            max_tokens: (max_issues * MAX_ISSUE_TOKENS) as u32,
        }
    }
}

fn instructions(options: PromptOptions<'_>, max_issues: usize) -> String {
    let guidance = abbreviate(&options.guidance.join("\n\n"), options.max_guidance_chars());
    let categories = Category::CHECKLIST.map(|(category, meaning)| [category.name(), meaning]);
    let (defects, maintenance) = categories.split_at(Category::DEFECT_COUNT);
    let values = json!({
        "simple": options.style == PromptStyle::Simple,
        "max_issues": max_issues,
        "defects": defects,
        "maintenance": maintenance,
        "fence": fence(&guidance),
        "guidance": guidance,
    });
    render(include_str!("../prompts/instructions.j2"), &values)
}

fn input(excerpt: &Excerpt, options: PromptOptions<'_>, snippets: &[Snippet], rendering: Rendering) -> String {
    let (subjects, numbered) = match rendering {
        Rendering::Full => (commit_subjects(options.commit_messages), excerpt.anchors()),
        Rendering::Identity => (Vec::new(), Vec::new()),
    };
    let listing = hunk_listing(excerpt, &numbered);
    let snippets: Vec<_> = snippets.iter().map(|snippet| snippet_values(snippet, rendering)).collect();
    let values = json!({
        "subjects": subjects,
        "path": short_line(&excerpt.path, MAX_LINE_CHARS),
        "heading": short_line(excerpt.hunk.heading(), MAX_LINE_CHARS),
        "fence": fence(&listing),
        "listing": listing,
        "snippets": snippets,
    });
    render(include_str!("../prompts/hunk.j2"), &values)
}

fn snippet_values(snippet: &Snippet, rendering: Rendering) -> Value {
    let has_line_numbers = rendering == Rendering::Full;
    let lines: Vec<_> = snippet.text.lines().filter(|line| has_line_numbers || !line.starts_with("@@")).collect();
    let text = lines.join("\n");
    json!({
        "kind": snippet.kind,
        "title": short_line(&snippet.title, MAX_LINE_CHARS),
        "location": if has_line_numbers { snippet.location() } else { snippet.path.clone() },
        "fence": fence(&text),
        "text": text,
    })
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::{excerpt, go_excerpt};
    use precedent_domain::{Fix, Outcome, ReviewComment, SnippetKind, Thread};

    use super::*;

    /// Returns a precedent, and two snippets of code that start at `line`.
    fn snippets(line: u32) -> [Snippet; 3] {
        let block = |kind, title: &str, text: &str| {
            Snippet::new(kind, title.to_owned(), "save.go", line..line + 2, text.to_owned())
        };
        let comment = "Please don't drop\nthis error.".to_owned();
        [
            Snippet::from_thread(&Thread {
                first: ReviewComment {
                    path: "old.go".into(),
                    body: comment,
                    diff_hunk: "+data, _ := read()".into(),
                    outcome: Outcome::Changed,
                    fix: Some(Fix { old: String::new(), new: "data, err := read()\n\tcheck(err)".into() }),
                    ..ReviewComment::default()
                },
                replies: vec![ReviewComment { body: "It can fail\non NFS.".into(), ..ReviewComment::default() }],
            }),
            block(SnippetKind::Semantic, "The definition of `clean`", " func clean(name string) string {\n }"),
            block(
                SnippetKind::Similar,
                "",
                &format!("@@ -{line},1 +{line},2 @@\n+data, err := os.ReadFile(name)\n }}"),
            ),
        ]
    }

    #[test]
    fn the_model_receives_the_hunk_and_its_context() {
        let options = PromptOptions {
            guidance_room: 0,
            style: PromptStyle::IssueList,
            commit_messages: &["Stop panicking in load\n\nThe body is left out.".to_owned()],
            guidance: &["Wrap errors with %w.", "# Agents\n\nRun `make`."],
        };
        let prompt = Prompt::issue_list(&go_excerpt(), options, &snippets(7));
        let plain = Prompt::issue_list(&go_excerpt(), options, &[]);
        assert_eq!(plain.instructions, prompt.instructions);
        assert!(prompt.input.starts_with(&plain.input));
        insta::assert_snapshot!([prompt.instructions, prompt.input, prompt.json_schema].join("\n\n========\n\n"));
    }

    #[test]
    fn the_other_styles_ask_for_one_issue_or_without_a_checklist() {
        let prompt =
            |style| Prompt::issue_list(&go_excerpt(), PromptOptions { style, ..PromptOptions::default() }, &[]);
        let primary = prompt(PromptStyle::PrimaryIssue);
        let simple = prompt(PromptStyle::Simple);
        assert!(primary.json_schema.contains(r#""maxItems":1,"#));
        insta::assert_snapshot!([primary.instructions, simple.instructions].join("\n\n========\n\n"));
    }

    #[test]
    fn an_identity_survives_moved_lines_and_new_commits_but_no_other_change() {
        let identity = |line: u32, code: &str, commit: &str, guidance: &str, snippets: &[Snippet]| {
            let options = PromptOptions {
                commit_messages: &[commit.to_owned()],
                guidance: &[guidance],
                ..PromptOptions::default()
            };
            Prompt::issue_list(&excerpt("a.go", &format!("@@ -{line},0 +{line},1 @@\n+{code}\n")), options, snippets)
                .identity
        };
        let original = identity(9, "a()", "One", "Be kind.", &snippets(7));
        assert_eq!(identity(120, "a()", "Two", "Be kind.", &snippets(70)), original);
        assert_ne!(identity(9, "b()", "One", "Be kind.", &snippets(7)), original);
        assert_ne!(identity(9, "a()", "One", "Be curt.", &snippets(7)), original);
        assert_ne!(identity(9, "a()", "One", "Be kind.", &snippets(7)[1..]), original);
    }

    #[test]
    fn code_can_neither_close_its_fence_nor_run_as_a_template() {
        let prompt = Prompt::issue_list(
            &excerpt("a.md", "@@ -0,0 +1,2 @@\n+```\n+{{ 1 + 1 }} <b>\n"),
            PromptOptions::default(),
            &[],
        );
        assert!(prompt.input.starts_with("File: a.md\n````\n1 + ```\n2 + {{ 1 + 1 }} <b>\n````\n"), "{}", prompt.input);
    }
}
