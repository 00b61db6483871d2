//! Asks a model for a test that shows a finding, and then whether that test has failed for the finding's reason.

use precedent_domain::{Finding, MAX_LINE_CHARS, UnreadableAnswer, json_objects, short_line};
use precedent_text::abbreviate;
use serde_json::{Value, json};

use crate::issue_reader::{field, read_text};
use crate::prompt::Prompt;
use crate::schema::{MAX_MESSAGE_CHARS, closed_object};
use crate::template::{fenced, render};

const MAX_TEST_TOKENS: usize = 1500;
const MAX_VERDICT_TOKENS: usize = MAX_MESSAGE_CHARS / 2 + 40;
/// The most bytes of files that are shown, however large the window.
const MAX_FILES_BYTES: usize = 48_000;

/// All that the writer of a test is told. Its text is redacted.
#[derive(Debug, Clone, Copy)]
pub struct TestTask<'a> {
    pub finding: &'a Finding,
    pub command: &'a str,
    /// The path and the text of each file that is shown. The finding's is among them.
    pub files: &'a [(String, String)],
    pub test_paths: &'a [String],
    /// An earlier test that could not be built, and what the command printed for it. Both are empty at first.
    pub failed_test: &'a str,
    pub failed_output: &'a str,
}

/// A model's answer to a [`TestTask`]. The path and the code are empty if it has found no way to test the finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrittenTest {
    pub reasoning: String,
    pub path: String,
    pub code: String,
}

impl Prompt {
    /// Asks for a test, in a message of roughly `max_bytes`. The finding's file gets half of the room for files.
    pub fn test_for(task: TestTask<'_>, max_bytes: usize) -> Self {
        let TestTask { finding, command, files, test_paths, failed_test, failed_output } = task;
        let room = MAX_FILES_BYTES.min(max_bytes * 3 / 4);
        let show = |(path, text): &(String, String)| {
            let (line, room) = if *path == finding.path {
                (finding.near_line.unwrap_or(finding.line), room / 2)
            } else {
                (1, room / 2 / (files.len() - 1).max(1))
            };
            let mut file = fenced(&around(text, line as usize, room));
            file["label"] = short_line(path, MAX_LINE_CHARS).into();
            file
        };
        let patch = finding.suggestion.iter().flat_map(|patch| {
            let removed = patch.original.lines().map(|line| format!("-{line}\n"));
            removed.chain(patch.text.lines().map(|line| format!("+{line}\n")))
        });
        let values = json!({
            "files": files.iter().map(show).collect::<Value>(),
            "test_paths": test_paths.iter().map(|path| short_line(path, MAX_LINE_CHARS)).collect::<Value>(),
            "command": fenced(command),
            "location": short_line(&finding.location(), MAX_LINE_CHARS),
            "defect": defect(finding),
            "patch": fenced(&patch.collect::<String>()),
            "failed_test": fenced(&abbreviate(failed_test, max_bytes / 8)),
            "failed_output": fenced(&abbreviate(failed_output, max_bytes / 8)),
        });
        let schema = json!({"reasoning": reasoning_schema(), "path": {"type": "string"}, "code": {"type": "string"}});
        Self::from_parts(
            render(include_str!("../prompts/test_instructions.j2"), &json!({})),
            render(include_str!("../prompts/test_task.j2"), &values),
            &closed_object(schema),
            MAX_TEST_TOKENS,
        )
    }

    /// Asks whether the test at `path` has failed as `finding` says it would, in a message of roughly `max_bytes`.
    pub fn failure_check(finding: &Finding, path: &str, test: &str, output: &str, max_bytes: usize) -> Self {
        let values = json!({
            "location": short_line(&finding.location(), MAX_LINE_CHARS),
            "defect": defect(finding),
            "path": short_line(path, MAX_LINE_CHARS),
            "test": fenced(&abbreviate(test, max_bytes / 2)),
            "output": fenced(&abbreviate(output, max_bytes / 2)),
        });
        Self::from_parts(
            render(include_str!("../prompts/failure_instructions.j2"), &json!({})),
            render(include_str!("../prompts/failure_task.j2"), &values),
            &closed_object(json!({"reasoning": reasoning_schema(), "fails_for_stated_reason": {"type": "boolean"}})),
            MAX_VERDICT_TOKENS,
        )
    }
}

pub fn read_test(answer: &str) -> Result<WrittenTest, UnreadableAnswer> {
    let object = json_objects(answer)?.pop().unwrap_or_default();
    let text = |key| field(&object, &[key]).as_str().ok_or(UnreadableAnswer::NoTest);
    Ok(WrittenTest {
        reasoning: read_text(field(&object, &["reasoning"]), MAX_MESSAGE_CHARS),
        path: text("path")?.trim().trim_start_matches("./").to_owned(),
        code: text("code")?.to_owned(),
    })
}

/// Returns whether the test has failed for the stated reason, and the model's reasoning.
pub fn read_failure_check(answer: &str) -> Result<(bool, String), UnreadableAnswer> {
    let object = json_objects(answer)?.pop().unwrap_or_default();
    let verdict = field(&object, &["fails_for_stated_reason"]).as_bool().ok_or(UnreadableAnswer::NoVerdict)?;
    Ok((verdict, read_text(field(&object, &["reasoning"]), MAX_MESSAGE_CHARS)))
}

fn reasoning_schema() -> Value {
    json!({"type": "string", "maxLength": MAX_MESSAGE_CHARS})
}

fn defect(finding: &Finding) -> Value {
    fenced(&format!("{}\n\n{}\n{}", finding.code, finding.message, finding.check))
}

/// Returns about `max_bytes` of whole lines: the file's start, where its imports are, and those around `line`.
fn around(text: &str, line: usize, max_bytes: usize) -> String {
    let line_start = |offset: usize| text[..text.floor_char_boundary(offset)].rfind('\n').map_or(0, |end| end + 1);
    let offset: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let head_end = line_start(max_bytes / 5);
    let start = line_start(offset.saturating_sub(max_bytes * 2 / 5)).max(head_end);
    let wanted_end = start + max_bytes * 4 / 5;
    let end = if wanted_end >= text.len() { text.len() } else { line_start(wanted_end) };
    let gap = |is_cut: bool| if is_cut { "[...]\n" } else { "" };
    [&text[..head_end], gap(start > head_end), &text[start..end], gap(end < text.len())].concat()
}

#[cfg(test)]
mod tests {
    use precedent_domain::{Severity, Suggestion};

    use super::*;

    #[test]
    fn the_writer_and_the_checker_receive_the_finding_and_the_code() {
        let patch =
            Suggestion { line: 2, end_line: 2, original: "\treturn a - b".into(), text: "\treturn a + b".into() };
        let finding = Finding::from_rule("", Severity::Warning, "It subtracts.".into(), "sum.go", 2, &patch.original);
        let task = TestTask {
            finding: &Finding { suggestion: Some(patch), ..finding },
            command: "go test ./...",
            files: &[("sum.go".into(), "func sum(a, b int) int {\n\treturn a - b\n}\n".into())],
            test_paths: &["max_test.go".into()],
            failed_test: "func TestSum(",
            failed_output: "syntax error",
        };
        let check = Prompt::failure_check(task.finding, "sum_test.go", "func TestSum() {}", "got -1", 1000);
        let texts = [Prompt::test_for(task, 1000), check].map(|prompt| [prompt.instructions, prompt.input]);
        insta::assert_snapshot!("proof", texts.concat().join("\n\n========\n\n"));
    }

    #[test]
    fn a_long_file_shows_its_start_and_the_lines_around_the_finding() {
        let text: String = (10..100).map(|number| format!("{number}\n")).collect();
        assert_eq!(around(&text, 41, 30), "10\n11\n[...]\n46\n47\n48\n49\n50\n51\n52\n53\n[...]\n");
        assert_eq!(around(&text, 41, 1000), text);
    }
}
