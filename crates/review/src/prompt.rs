//! What the models are asked. The wording is in the templates under `prompts/`.

use precedent_diff::code_of;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use precedent_diff::Place;
use precedent_text::{abbreviate, fence, one_line};
use serde_json::{Value, json};

use crate::category::OFFERED;
use crate::excerpt::MAX_LINE_CHARS;
use crate::issue_list::{MAX_CHECK_CHARS, MAX_ISSUES, MAX_MESSAGE_CHARS};
use crate::{Anchor, Candidate, Excerpt, Precedent, Severity};

/// Lines of the file that are shown above and below a hunk, when the file is at hand.
const SURROUNDING_LINES: usize = 6;
const MAX_SUBJECTS: usize = 8;
const MAX_SUBJECT_CHARS: usize = 120;
const MAX_PRECEDENT_CHARS: usize = 400;
const MAX_GUIDANCE_CHARS: usize = 3000;

/// Room for the longest answer that the schema allows, at two characters a token.
const MAX_ANSWER_TOKENS: usize = MAX_ISSUES * ((MAX_MESSAGE_CHARS + MAX_CHECK_CHARS) / 2 + 60);

/// What is known about an excerpt besides its own lines.
#[derive(Debug, Clone, Copy, Default)]
pub struct Context<'a> {
    /// Oldest first.
    pub commit_messages: &'a [String],
    /// What the team tells its reviewers, the most specific first.
    pub guidance: &'a [&'a str],
    /// The whole file after the change.
    pub file_lines: &'a [&'a str],
    pub precedents: &'a [Precedent],
}

impl Context<'_> {
    /// The first of `precedents` that surely fit into this many tokens. No token is shorter than a byte.
    pub fn precedents_within(precedents: &[Precedent], mut tokens: usize) -> &[Precedent] {
        let fits = |it: &&Precedent| {
            let left = tokens.checked_sub(brief(&it.comment, MAX_PRECEDENT_CHARS).len() + "- \n".len());
            left.inspect(|&left| tokens = left).is_some()
        };
        &precedents[..precedents.iter().take_while(fits).count()]
    }

    pub fn cuts_guidance(guidance: &[&str]) -> bool {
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
}

impl Prompt {
    /// Asks for an excerpt's issue list.
    pub fn new(excerpt: &Excerpt, context: Context<'_>) -> Self {
        let listing = listing(excerpt, context.file_lines);
        let hunk = json!({
            "subjects": subjects(context.commit_messages),
            "precedents": context.precedents.iter().map(|it| brief(&it.comment, MAX_PRECEDENT_CHARS)).collect::<Vec<_>>(),
            "path": brief(&excerpt.path, MAX_LINE_CHARS),
            "heading": brief(excerpt.hunk.heading(), MAX_LINE_CHARS),
            "fence": fence(&listing),
            "listing": listing,
        });
        let guidance = abbreviate(&context.guidance.join("\n\n"), MAX_GUIDANCE_CHARS);
        let rules = json!({
            "max_issues": MAX_ISSUES,
            "categories": OFFERED.map(|(_, name, meaning)| [name, meaning]),
            "fence": fence(&guidance),
            "guidance": guidance,
        });
        Self {
            instructions: render(include_str!("../prompts/instructions.j2"), &rules),
            input: render(include_str!("../prompts/hunk.j2"), &hunk),
            json_schema: schema(excerpt).to_string(),
            max_tokens: MAX_ANSWER_TOKENS as u32,
        }
    }

    /// The prompt for a second try. Decoding is greedy, so the same prompt would bring the same answer.
    pub fn insist(mut self) -> Self {
        self.input.push_str("\n\nUse only the line numbers shown. Answer with the JSON object and nothing else.");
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

fn brief(text: &str, limit: usize) -> String {
    abbreviate(&one_line(text), limit)
}

pub(crate) fn subjects(commit_messages: &[String]) -> Vec<String> {
    let subjects = commit_messages.iter().filter_map(|message| message.trim().lines().next());
    subjects.take(MAX_SUBJECTS).map(|it| brief(it, MAX_SUBJECT_CHARS)).collect()
}

pub(crate) fn render(template: &str, values: &Value) -> String {
    static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).build().expect("the delimiters are the defaults"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment
    });
    let text = ENVIRONMENT.render_str(template, Serde(values)).expect("each template is rendered by a snapshot test");
    text.trim_end().to_owned()
}

/// The hunk, with numbers beside just those lines that a finding can sit on.
fn listing(excerpt: &Excerpt, file_lines: &[&str]) -> String {
    let anchors = excerpt.anchors();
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
    let (above, below) = surroundings(excerpt, file_lines).unwrap_or_default();
    let plain = |text: &&str| row(String::new(), ' ', text);
    above.iter().map(plain).chain(hunk).chain(below.iter().map(plain)).collect::<Vec<_>>().join("\n")
}

/// The file's lines above and below the hunk, unless the file is not the one that the diff leads to.
fn surroundings<'a>(excerpt: &Excerpt, file: &'a [&'a str]) -> Option<(&'a [&'a str], &'a [&'a str])> {
    let shown = excerpt.hunk.lines().filter(|line| line.place.new_line().is_some());
    let shown: Vec<_> = shown.map(|line| code_of(line.text)).collect();
    let start = (excerpt.hunk.new_start().0 as usize).checked_sub(1)?;
    let end = start + shown.len();
    let agrees = file.get(start..end)?.iter().map(|line| code_of(line)).eq(shown);
    let above = &file[start.saturating_sub(SURROUNDING_LINES)..start];
    agrees.then(|| (above, &file[end..file.len().min(end + SURROUNDING_LINES)]))
}

/// A constrained model cannot name a line outside the diff. It writes the message before it rates it.
fn schema(excerpt: &Excerpt) -> Value {
    let issue = json!({
        "line": {"type": "integer", "enum": excerpt.anchors().iter().map(|anchor| anchor.number()).collect::<Vec<_>>()},
        "category": {"type": "string", "enum": OFFERED.map(|(_, name, _)| name)},
        "message": {"type": "string", "minLength": 10, "maxLength": MAX_MESSAGE_CHARS},
        "check": {"type": "string", "maxLength": MAX_CHECK_CHARS},
        "severity": {"type": "string", "enum": Severity::ALL.map(Severity::name)},
        "confidence": {"type": "string", "enum": ["low", "medium", "high"]},
    });
    closed_object(json!({"issues": {"type": "array", "maxItems": MAX_ISSUES, "items": closed_object(issue)}}))
}

pub(crate) fn closed_object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|object| object.keys().cloned()).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture::{candidate, excerpt, go_excerpt};

    #[test]
    fn the_model_receives_the_hunk_and_its_context() {
        let file = "package store\n\nimport (\n\t\"log\"\n\t\"os\"\n)\n\n// load reads a file.\nfunc load(name string) []byte {\n\
                    \tname = clean(name)\n\tdata, _ := os.ReadFile(name)\n\tlog.Print(data)\n\treturn data\n}\n\nvar root string";
        let comment = "Please don't drop\nthis error.".to_owned();
        let context = Context {
            commit_messages: &["Stop panicking in load\n\nThe body is left out.".to_owned()],
            guidance: &["Wrap errors with %w.", "# Agents\n\nRun `make`."],
            file_lines: &file.lines().collect::<Vec<_>>(),
            precedents: &[Precedent { url: String::new(), path: String::new(), comment, similarity: 0.9 }],
        };
        let prompt = Prompt::new(&go_excerpt(), context);
        insta::assert_snapshot!([prompt.instructions, prompt.input, prompt.json_schema].join("\n\n========\n\n"));
    }

    #[test]
    fn a_file_that_disagrees_with_the_diff_is_not_shown() {
        let stale = Context { file_lines: &["other"; 30], ..Context::default() };
        assert_eq!(Prompt::new(&go_excerpt(), stale), Prompt::new(&go_excerpt(), Context::default()));
    }

    #[test]
    fn code_can_neither_close_its_fence_nor_run_as_a_template() {
        let prompt = Prompt::new(&excerpt("a.md", "@@ -0,0 +1,2 @@\n+```\n+{{ 1 + 1 }} <b>\n"), Context::default());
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
