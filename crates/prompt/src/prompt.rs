//! What the models are asked. The wording is in the templates under `prompts/`.

use std::cell::RefCell;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use precedent_diff::{Place, code_of};
use precedent_text::{abbreviate, fence};
use serde_json::{Value, json};

use crate::issue_list::{MAX_CHECK_CHARS, MAX_ISSUES, MAX_MESSAGE_CHARS};
use precedent_domain::{Anchor, Candidate, Category, Excerpt, MAX_LINE_CHARS, Severity, Snippet, short_line};

const MAX_SUBJECTS: usize = 8;
const MAX_SUBJECT_CHARS: usize = 120;
const MAX_GUIDANCE_CHARS: usize = 3000;

/// Room for the longest issue that the schema allows, at two characters a token.
const MAX_ISSUE_TOKENS: usize = (MAX_MESSAGE_CHARS + MAX_CHECK_CHARS) / 2 + 60;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PromptStyle {
    /// Every problem, by a checklist and a workflow.
    #[default]
    IssueList,
    /// The same, but only the most important problem.
    PrimaryIssue,
    /// Every problem, without the checklist and the workflow.
    Simple,
}

/// What both passes are told besides the excerpt.
#[derive(Debug, Clone, Copy, Default)]
pub struct PromptOptions<'a> {
    pub style: PromptStyle,
    /// Oldest first.
    pub commit_messages: &'a [String],
    /// What the team tells its reviewers, the most specific first.
    pub guidance: &'a [&'a str],
}

impl PromptOptions<'_> {
    pub fn truncates_guidance(guidance: &[&str]) -> bool {
        guidance.join("\n\n").chars().nth(MAX_GUIDANCE_CHARS).is_some()
    }
}

/// A request to the generator.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    pub instructions: String,
    pub input: String,
    pub json_schema: String,
    pub max_tokens: u32,
    /// Equal for prompts that one answer serves.
    pub identity: String,
}

impl Prompt {
    /// Asks for an excerpt's issue list. The parts go from the most shared to the least, so that a server can reuse them.
    ///
    /// Its identity leaves out line numbers and commit subjects, which the next push changes around the same code.
    pub fn issue_list(excerpt: &Excerpt, brief: PromptOptions<'_>, snippets: &[Snippet]) -> Self {
        let most = if brief.style == PromptStyle::PrimaryIssue { 1 } else { MAX_ISSUES };
        let guidance = abbreviate(&brief.guidance.join("\n\n"), MAX_GUIDANCE_CHARS);
        let categories = Category::CHECKLIST.map(|(category, meaning)| [category.name(), meaning]);
        let rules = json!({
            "simple": brief.style == PromptStyle::Simple,
            "max_issues": most,
            "defects": categories[..Category::DEFECT_COUNT],
            "burdens": categories[Category::DEFECT_COUNT..],
            "fence": fence(&guidance),
            "guidance": guidance,
        });
        let input = |is_placed: bool| {
            let listing = listing(excerpt, is_placed);
            let hunk = json!({
                "subjects": subjects(if is_placed { brief.commit_messages } else { &[] }),
                "path": short_line(&excerpt.path, MAX_LINE_CHARS),
                "heading": short_line(excerpt.hunk.heading(), MAX_LINE_CHARS),
                "fence": fence(&listing),
                "listing": listing,
                "snippets": snippets.iter().map(|it| snippet_values(it, is_placed)).collect::<Vec<_>>(),
            });
            render(include_str!("../prompts/hunk.j2"), &hunk)
        };
        let instructions = render(include_str!("../prompts/instructions.j2"), &rules);
        let mut schema = schema(most);
        let identity = format!("{instructions}\0{}\0{schema}", input(false));
        // A constrained model cannot name a line outside the diff.
        schema["properties"]["issues"]["items"]["properties"]["line"]["enum"] =
            excerpt.anchors().iter().map(|anchor| anchor.number()).collect();
        let (json_schema, max_tokens) = (schema.to_string(), (most * MAX_ISSUE_TOKENS) as u32);
        Self { instructions, input: input(true), json_schema, max_tokens, identity }
    }

    pub fn from_parts(instructions: String, input: String, schema: &Value, max_tokens: usize) -> Self {
        let identity = format!("{instructions}\0{input}\0{schema}");
        Self { instructions, input, json_schema: schema.to_string(), max_tokens: max_tokens as u32, identity }
    }

    /// The prompt for a second try. Decoding is greedy, so the same prompt would bring the same answer.
    pub fn for_retry(mut self) -> Self {
        self.input.push_str("\n\nUse only the numbers or names shown. Answer with the JSON object and nothing else.");
        self
    }
}

/// A candidate as the refiner reads it. The refiner sees no line numbers, so the line is quoted.
pub fn revision_comment(excerpt: &Excerpt, candidate: &Candidate) -> String {
    let values = json!({
        "removed": matches!(candidate.anchor, Anchor::Removed(_)),
        "code": abbreviate(excerpt.code_at(candidate.anchor).trim(), MAX_LINE_CHARS),
        "message": candidate.message,
    });
    render(include_str!("../prompts/revision_comment.j2"), &values)
}

/// Unless it `is_placed`, it has no line numbers.
fn snippet_values(snippet: &Snippet, is_placed: bool) -> Value {
    let text = snippet.text.lines().filter(|line| is_placed || !line.starts_with("@@")).collect::<Vec<_>>().join("\n");
    json!({
        "kind": snippet.kind,
        "title": short_line(&snippet.title, MAX_LINE_CHARS),
        "place": if is_placed { snippet.location() } else { snippet.path.clone() },
        "fence": fence(&text),
        "text": text,
    })
}

pub(crate) fn subjects(commit_messages: &[String]) -> Vec<String> {
    let subjects = commit_messages.iter().filter_map(|message| message.trim().lines().next());
    subjects.take(MAX_SUBJECTS).map(|it| short_line(it, MAX_SUBJECT_CHARS)).collect()
}

/// Each thread compiles a template once.
pub fn render(template: &'static str, values: &Value) -> String {
    thread_local!(static ENVIRONMENT: RefCell<Environment<'static>> = {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).build();
        environment.set_syntax(syntax.expect("the delimiters are the defaults"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        RefCell::new(environment)
    });
    let rendered = ENVIRONMENT.with_borrow_mut(|environment| {
        let name = format!("{:p}", template);
        if environment.get_template(&name).is_err() {
            environment.add_template_owned(name.clone(), template)?;
        }
        environment.get_template(&name)?.render(Serde(values))
    });
    let text = rendered.expect("each template is rendered by a snapshot test");
    text.trim_end().to_owned()
}

/// The hunk, with numbers beside just those lines that a finding can sit on.
pub(crate) fn listing(excerpt: &Excerpt, is_numbered: bool) -> String {
    let anchors = if is_numbered { excerpt.anchors() } else { Vec::new() };
    let width = anchors.last().map_or(0, |anchor| anchor.number().to_string().len());
    let row = |number: String, marker: char, text: &str| {
        format!("{number:>width$} {marker} {}", abbreviate(code_of(text), MAX_LINE_CHARS)).trim_end().to_owned()
    };
    let hunk = excerpt.hunk.lines().map(|line| {
        let anchor = match line.place {
            Place::Added(number) => Some(Anchor::Added(number)),
            Place::Removed(number) => Some(Anchor::Removed(number)),
            Place::Context(..) => None,
        };
        let number = anchor.filter(|anchor| anchors.contains(anchor)).map(|anchor| anchor.number().to_string());
        row(number.unwrap_or_default(), line.place.marker(), line.text)
    });
    hunk.collect::<Vec<_>>().join("\n")
}

/// The model writes the message before it rates it.
fn schema(most: usize) -> Value {
    let issue = json!({
        "line": {"type": "integer", "enum": []},
        "category": {"type": "string", "enum": Category::CHECKLIST.map(|(category, _)| category.name())},
        "message": {"type": "string", "minLength": 10, "maxLength": MAX_MESSAGE_CHARS},
        "check": {"type": "string", "maxLength": MAX_CHECK_CHARS},
        "severity": {"type": "string", "enum": Severity::ALL.map(Severity::name)},
        "confidence": {"type": "string", "enum": ["low", "medium", "high"]},
    });
    closed_object(json!({"issues": {"type": "array", "maxItems": most, "items": closed_object(issue)}}))
}

pub fn closed_object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|object| object.keys().cloned()).collect();
    let mut object = json!({"type": "object", "properties": null, "required": required, "additionalProperties": false});
    object["properties"] = properties;
    object
}

#[cfg(test)]
mod tests {
    use super::*;
    use precedent_domain::fixtures::{candidate, excerpt, go_excerpt};
    use precedent_domain::{Fix, Outcome, ReviewComment, SnippetKind, Thread};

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
        let brief = PromptOptions {
            style: PromptStyle::IssueList,
            commit_messages: &["Stop panicking in load\n\nThe body is left out.".to_owned()],
            guidance: &["Wrap errors with %w.", "# Agents\n\nRun `make`."],
        };
        let prompt = Prompt::issue_list(&go_excerpt(), brief, &snippets(7));
        let plain = Prompt::issue_list(&go_excerpt(), brief, &[]);
        assert!(plain.instructions == prompt.instructions && prompt.input.starts_with(&plain.input));
        insta::assert_snapshot!([prompt.instructions, prompt.input, prompt.json_schema].join("\n\n========\n\n"));
    }

    #[test]
    fn the_other_styles_ask_for_one_issue_or_without_a_checklist() {
        let prompt =
            |style| Prompt::issue_list(&go_excerpt(), PromptOptions { style, ..PromptOptions::default() }, &[]);
        let [primary, simple] = [PromptStyle::PrimaryIssue, PromptStyle::Simple].map(prompt);
        assert!(primary.json_schema.contains(r#""maxItems":1,"#));
        insta::assert_snapshot!([primary.instructions, simple.instructions].join("\n\n========\n\n"));
    }

    #[test]
    fn an_identity_survives_moved_lines_and_new_commits_but_no_other_change() {
        let identity = |line: u32, code: &str, commit: &str, guidance: &str, snippets: &[Snippet]| {
            let brief = PromptOptions {
                commit_messages: &[commit.to_owned()],
                guidance: &[guidance],
                ..PromptOptions::default()
            };
            Prompt::issue_list(&excerpt("a.go", &format!("@@ -{line},0 +{line},1 @@\n+{code}\n")), brief, snippets)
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

    #[test]
    fn the_refiner_is_told_which_line_is_meant() {
        let added = go_excerpt();
        assert_eq!(revision_comment(&added, &candidate(&added, 12, "Noisy.")), "On the line `log.Print(data)`: Noisy.");
        let removed = excerpt("a.c", "@@ -4,2 +4 @@\n a\n-unlock();\n");
        assert_eq!(
            revision_comment(&removed, &candidate(&removed, 5, "It deadlocks.")),
            "The change removed the line `unlock();` from this code. It deadlocks."
        );
    }
}
