//! How a built-in decoder is shown tools, and how it writes a call.
//!
//! A model whose chat template has tools gets them in that form. Any other gets them in plain text, in the form that
//! SmolLM2 was trained on.

use serde_json::{Value, json};

use crate::conversation::{Tool, ToolCall};

/// The name of the tool and the arguments of the call by which a template is tried.
pub(super) const PROBE_NAME: &str = "probe_tool";
const PLAIN_INSTRUCTIONS: &str = include_str!("../../prompts/tools_in_plain_text.j2");

/// The text around a call's JSON.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct CallFormat {
    pub(super) opening: String,
    pub(super) closing: String,
    /// The key of the call's arguments, which Llama names `parameters`.
    arguments_key: &'static str,
    /// Whether the template itself renders tools and their results.
    pub(super) is_native: bool,
}

impl CallFormat {
    pub(super) fn plain() -> Self {
        Self {
            opening: "<tool_call>[".into(),
            closing: "]</tool_call>".into(),
            arguments_key: "arguments",
            is_native: false,
        }
    }

    /// Reads the format from an answer that calls [`PROBE_NAME`] without arguments, as the template has rendered it.
    pub(super) fn from_probe(answer: &str) -> Option<Self> {
        ["arguments", "parameters"].into_iter().find_map(|arguments_key| {
            let (opening, closing) =
                answer.split_once(&format!(r#"{{"name": "{PROBE_NAME}", "{arguments_key}": {{}}}}"#))?;
            Some(Self { opening: opening.to_owned(), closing: closing.to_owned(), arguments_key, is_native: true })
        })
    }

    /// Returns the text by which an answer shows that a call begins.
    pub(super) fn trigger(&self) -> &str {
        Some(self.opening.trim().trim_end_matches('[')).filter(|tag| !tag.is_empty()).unwrap_or(r#"{"name""#)
    }

    /// Returns the schema of a call of any of `tools`.
    pub(super) fn schema(&self, tools: &[Tool]) -> Value {
        let call_of = |tool: &Tool| {
            let mut parameters = tool.parameters.clone();
            if let Some(keywords) = parameters.as_object_mut() {
                keywords.entry("additionalProperties").or_insert(false.into());
            }
            json!({
                "type": "object",
                "properties": {"name": {"const": tool.name}, self.arguments_key: parameters},
                "required": ["name", self.arguments_key],
                "additionalProperties": false,
            })
        };
        json!({"anyOf": Value::from_iter(tools.iter().map(call_of))})
    }

    /// Writes a call's JSON exactly as the model has.
    pub(super) fn json(&self, call: &ToolCall) -> String {
        format!(
            r#"{{"name": {}, "{}": {}}}"#,
            Value::from(call.name.as_str()),
            self.arguments_key,
            call.valid_arguments()
        )
    }

    /// Reads a call that was decoded under [`Self::schema`]. Its arguments keep their text.
    pub(super) fn parse(&self, json: &str, id: String) -> Option<ToolCall> {
        let name = serde_json::from_str::<Value>(json).ok()?["name"].as_str()?.to_owned();
        let (_, arguments) = json.split_once(&format!(r#"", "{}": "#, self.arguments_key))?;
        Some(ToolCall { id, name, arguments: arguments.strip_suffix('}')?.to_owned() })
    }
}

/// Returns the part of a system message that offers `tools` in plain text.
pub(super) fn plain_instructions(tools: &[Tool]) -> String {
    let definitions = Value::from_iter(tools.iter().map(Tool::definition));
    PLAIN_INSTRUCTIONS.trim_end().replace("{{ tools }}", &spaced_json(&definitions))
}

/// Returns a tool's result as part of a user's message. The result cannot end its own element.
pub(super) fn plain_result(content: &str) -> String {
    format!("<tool_response>\n{}\n</tool_response>", content.replace("</tool_response", r"<\/tool_response"))
}

/// Writes JSON with a space after each colon and comma, as Python does, and so as models saw it in training.
pub(super) fn spaced_json(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(spaced_json)).join(", ")),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| format!("{}: {}", Value::from(key.as_str()), spaced_json(value));
            format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(", "))
        }
        scalar => scalar.to_string(),
    }
}
