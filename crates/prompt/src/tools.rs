//! The tools of a conversation: how they are described, how a call is read, and how its result is written.

use std::fmt;

use precedent_domain::{FilePassage, MAX_LINE_CHARS, Revision, SnapshotAnswer, SnapshotQuery, short_line};
use serde_json::{Value, json};

use crate::issue_reader::{field, read_lines};
use crate::suspicions::PATH_KEYS;

/// The number of lines that a read gives if the call names no last line.
const DEFAULT_READ_LINES: u32 = 150;

/// A tool as a model is offered it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ToolDefinition {
    pub name: &'static str,
    pub description: &'static str,
    /// The JSON Schema of the object of arguments.
    pub parameters_schema: String,
}

/// What a call of a tool asks for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ToolRequest {
    Query(SnapshotQuery),
    /// The call asks for a changed file's diff, from the hunk that reaches `line` of the head.
    Diff {
        path: String,
        line: u32,
    },
}

/// Each tool's name, description and parameters. The first parameter is required.
const TOOLS: [(&str, &str, &[&str]); 6] = [
    ("read_file", "Reads lines of a file.", &["path", "line", "end_line", "revision"]),
    (
        "search",
        "Lists the lines that match a regular expression. A path limits it to a file, a folder or a glob.",
        &["pattern", "path", "revision"],
    ),
    ("find_symbol", "Shows the definition of a function, type, field or constant, and lists its uses.", &["name"]),
    ("list_folder", "Lists a folder. The root is \".\".", &["path"]),
    ("show_diff", "Shows the diff of another changed file, from a line on.", &["path", "line"]),
    (
        "line_history",
        "Shows the messages of the commits that last touched some lines. At the base, they say why old code was there.",
        &["path", "line", "end_line", "revision"],
    ),
];

pub fn tool_names() -> [&'static str; 6] {
    TOOLS.map(|(name, ..)| name)
}

pub fn tools() -> Vec<ToolDefinition> {
    let property = |&name: &&str| match name {
        "line" | "end_line" => (name.to_owned(), json!({"type": "integer"})),
        "revision" => (name.to_owned(), json!({"type": "string", "enum": ["head", "base"]})),
        _ => (name.to_owned(), json!({"type": "string"})),
    };
    let define = |(name, description, parameters): (_, _, &[&str])| {
        let properties = Value::Object(parameters.iter().map(property).collect());
        let schema = json!({"type": "object", "properties": properties, "required": [parameters[0]], "additionalProperties": false});
        ToolDefinition { name, description, parameters_schema: schema.to_string() }
    };
    TOOLS.into_iter().map(define).collect()
}

/// Reads a call. The error is what to tell the model.
pub fn read_tool_call(name: &str, arguments: &str) -> Result<ToolRequest, String> {
    let Some((_, _, parameters)) = TOOLS.iter().find(|(known, ..)| *known == name) else {
        return Err(format!("There is no such tool. The tools are {}.", tool_names().join(", ")));
    };
    let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
    let text = |keys: &[&str]| field(&arguments, keys).as_str().map(str::to_owned);
    let required = |keys: &[&str]| {
        let usage =
            || format!("The arguments must be a JSON object with {}. It may have only {parameters:?}.", keys[0]);
        text(keys).ok_or_else(usage)
    };
    let number = |keys: &[&str]| read_lines(field(&arguments, keys), 0).map(|lines| *lines.start());
    let line = number(&["line", "start_line"]).unwrap_or(1).max(1);
    let end_line = number(&["end_line"]);
    let revision = match text(&["revision"]).unwrap_or_default().to_lowercase().as_str() {
        "" | "head" => Revision::Head,
        "base" => Revision::Base,
        _ => return Err("The revision must be \"head\" or \"base\".".to_owned()),
    };
    let optional_path = text(PATH_KEYS).unwrap_or_default();

    Ok(ToolRequest::Query(match name {
        "read_file" => {
            let end_line = end_line.unwrap_or(line.saturating_add(DEFAULT_READ_LINES - 1));
            SnapshotQuery::ReadFile { path: required(PATH_KEYS)?, revision, line, end_line }
        }
        "search" => SnapshotQuery::Search { pattern: required(&["pattern", "query"])?, path: optional_path, revision },
        "find_symbol" => SnapshotQuery::FindSymbol { name: required(&["name", "symbol"])? },
        "list_folder" => SnapshotQuery::ListFolder { path: optional_path },
        "line_history" => SnapshotQuery::LineHistory {
            path: required(PATH_KEYS)?,
            revision,
            line,
            end_line: end_line.unwrap_or(line),
        },
        _ => return Ok(ToolRequest::Diff { path: required(PATH_KEYS)?, line }),
    }))
}

/// Writes an answer as a tool's result. Lines of code are numbered, and stand under their file's path.
pub fn tool_result(answer: &SnapshotAnswer) -> String {
    let mut rows = answer.remarks.clone();
    for same_heading in answer.passages.chunk_by(|one, next| (&one.path, &one.title) == (&next.path, &next.title)) {
        let FilePassage { path, title, .. } = &same_heading[0];
        let heading = if title.is_empty() { path.clone() } else { format!("{path} ({title})") };
        rows.push(short_line(&heading, MAX_LINE_CHARS));
        for FilePassage { line, text, .. } in same_heading {
            let row = |(offset, text): (u32, &str)| match line {
                0 => format!("  {text}"),
                first => format!("{}: {text}", first.saturating_add(offset)),
            };
            rows.extend((0..).zip(text.lines()).map(row));
        }
    }
    rows.iter().map(|row| row.trim_end()).collect::<Vec<_>>().join("\n")
}

/// Says what is being read, for progress and for `--explain`.
impl fmt::Display for ToolRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = |revision: &Revision| if *revision == Revision::Base { " at the base" } else { "" };
        match self {
            Self::Diff { path, .. } => write!(formatter, "the diff of {path}"),
            Self::Query(SnapshotQuery::ReadFile { path, revision, line, end_line }) => {
                write!(formatter, "{path}:{line}-{end_line}{}", at(revision))
            }
            Self::Query(SnapshotQuery::Search { pattern, revision, .. }) => {
                write!(formatter, "matches of {pattern}{}", at(revision))
            }
            Self::Query(SnapshotQuery::FindSymbol { name }) => write!(formatter, "the definition and uses of {name}"),
            Self::Query(SnapshotQuery::ListFolder { path }) => write!(formatter, "the folder {path}"),
            Self::Query(SnapshotQuery::LineHistory { path, line, end_line, .. }) => {
                write!(formatter, "the history of {path}:{line}-{end_line}")
            }
        }
    }
}
