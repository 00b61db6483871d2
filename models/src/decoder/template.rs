//! Renders a conversation with a model's own chat template.
//!
//! The text of each turn starts with that of the turn before, followed by the answer as the model wrote it. So the KV
//! cache serves all but the new messages. A template alone would not ensure that: it may write an earlier answer's call
//! in other JSON, or drop the empty thoughts that preceded it. So an answer is rendered as a placeholder, and only what
//! the template puts after that is used.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, ErrorKind};
use serde_json::{Value, json};

use super::tools::{self, CallFormat, PROBE_NAME};
use crate::checkpoint::TOKEN_BREAK;
use crate::conversation::{Answer, Message, Tool};
use crate::error::{Error, LoadError};

const TEMPLATE_NAME: &str = "chat";
/// The content of an earlier answer while it is rendered. Unicode reserves the code point for a program's own use.
const PLACEHOLDER: &str = "\u{FDD1}";

/// A function that keeps control tokens in a text from being read as such.
pub(super) type Escape<'a> = &'a dyn Fn(&str) -> String;

pub(super) struct ChatTemplate {
    environment: Environment<'static>,
    /// The template's variables, apart from the messages and the tools.
    variables: Value,
    pub(super) call_format: CallFormat,
}

impl ChatTemplate {
    pub(super) fn new(source: &str, bos_token: &str, eos_token: &str) -> Result<Self, LoadError> {
        let variables = json!({"bos_token": bos_token, "eos_token": eos_token, "enable_thinking": false});
        let mut template = Self { environment: compile(source)?, variables, call_format: CallFormat::plain() };
        if let Some(native) = template.native_call_format() {
            template.call_format = native;
        }
        Ok(template)
    }

    /// Returns the text that the model reads before its next answer.
    pub(super) fn render(&self, messages: &[Message], tools: &[Tool], escape: Escape<'_>) -> Result<String, Error> {
        let escape = |text: &str| escape(&text.replace(PLACEHOLDER, "\u{fffd}"));
        let definitions: Vec<_> = tools.iter().map(|tool| escape_strings(tool.definition(), &escape)).collect();
        let definitions = if self.call_format.is_native { definitions } else { Vec::new() };
        let mut rendered = self.first_messages(messages, tools, &escape);

        let mut text = String::new();
        let mut unrendered = messages.iter().skip(usize::from(matches!(messages.first(), Some(Message::System(_)))));
        loop {
            let answer = self.add_messages_until_answer(&mut rendered, &mut unrendered, &escape);
            let whole = self.run(&rendered, &definitions, true)?;
            text += whole.rsplit(PLACEHOLDER).next().unwrap_or_default();
            let Some(answer) = answer else { return Ok(text) };
            text += &self.as_written(answer, &escape);
            rendered.push(json!({"role": "assistant", "content": PLACEHOLDER}));
        }
    }

    /// Returns the system message, if there is one. It offers the tools if the template cannot.
    fn first_messages(&self, messages: &[Message], tools: &[Tool], escape: Escape<'_>) -> Vec<Value> {
        let mut parts = Vec::new();
        if let Some(Message::System(instructions)) = messages.first() {
            parts.push(instructions.clone());
        }
        if !tools.is_empty() && !self.call_format.is_native {
            parts.push(tools::plain_instructions(tools));
        }
        if parts.is_empty() {
            Vec::new()
        } else {
            vec![json!({"role": "system", "content": escape(&parts.join("\n\n"))})]
        }
    }

    /// Moves messages to `rendered` until it meets an answer, which it returns.
    fn add_messages_until_answer<'a>(
        &self,
        rendered: &mut Vec<Value>,
        messages: impl Iterator<Item = &'a Message>,
        escape: Escape<'_>,
    ) -> Option<&'a Answer> {
        for message in messages {
            let (role, content) = match message {
                Message::Assistant(answer) => return Some(answer),
                Message::System(text) => ("system", text.clone()),
                Message::User(text) => ("user", text.clone()),
                Message::Tool { content, .. } if self.call_format.is_native => ("tool", content.clone()),
                Message::Tool { content, .. } => ("user", tools::plain_result(content)),
            };
            rendered.push(json!({"role": role, "content": escape(&content)}));
        }
        None
    }

    /// Writes an answer in the pieces in which it was decoded, so that it is tokenised as it was then.
    fn as_written(&self, answer: &Answer, escape: Escape<'_>) -> String {
        let CallFormat { opening, closing, .. } = &self.call_format;
        let mut pieces = vec![String::new(), escape(&answer.text)];
        for call in &answer.tool_calls {
            pieces.extend([opening.clone(), escape(&self.call_format.json(call)), closing.clone()]);
        }
        pieces.push(String::new());
        pieces.join(&TOKEN_BREAK.to_string())
    }

    /// Finds out how the template writes a call. Returns `None` if it shows no tools, or writes calls other than as JSON.
    fn native_call_format(&self) -> Option<CallFormat> {
        let tool = Tool {
            name: PROBE_NAME.into(),
            description: "It probes.".into(),
            parameters: json!({"type": "object", "properties": {}}),
        };
        let tools = [tool.definition()];
        let question = json!({"role": "user", "content": "Probe."});
        self.run(std::slice::from_ref(&question), &tools, true).ok().filter(|prompt| prompt.contains(PROBE_NAME))?;

        let with_answer = |answer: Value| self.run(&[question.clone(), answer], &tools, false).ok();
        let with_text = with_answer(json!({"role": "assistant", "content": PLACEHOLDER}))?;
        let (before, after) = with_text.split_once(PLACEHOLDER)?;
        let call = json!({"id": "c00000000", "type": "function", "function": {"name": PROBE_NAME, "arguments": {}}});
        let with_call = with_answer(json!({"role": "assistant", "content": "", "tool_calls": [call]}))?;
        // Qwen 2.5 starts the line after the role only as part of what follows.
        let answer = with_call.strip_prefix(before.trim_end())?.trim_start();
        CallFormat::from_probe(answer.strip_suffix(after)?)
    }

    fn run(&self, messages: &[Value], tools: &[Value], adds_generation_prompt: bool) -> Result<String, Error> {
        let mut variables = self.variables.clone();
        variables["messages"] = messages.into();
        variables["add_generation_prompt"] = adds_generation_prompt.into();
        if !tools.is_empty() {
            variables["tools"] = tools.into();
        }
        let template = self.environment.get_template(TEMPLATE_NAME);
        let text = template.and_then(|template| template.render(Serde(&variables)));
        text.map_err(|error| Error::compute(format!("its chat template failed: {error}")))
    }
}

fn escape_strings(value: Value, escape: Escape<'_>) -> Value {
    match value {
        Value::String(text) => escape(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| escape_strings(item, escape)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (escape(&key), escape_strings(value, escape))).collect()
        }
        other => other,
    }
}

/// Compiles a template in an environment that behaves like the one of `transformers`.
fn compile(source: &str) -> Result<Environment<'static>, LoadError> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| {
        Err::<String, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
    });
    // The built-in filter writes for HTML: without spaces, and with escapes for `<` and `'`.
    environment.add_filter("tojson", |value: minijinja::Value, options: minijinja::value::Kwargs| {
        let value = serde_json::to_value(&value).unwrap_or_default();
        let is_indented = options.get::<Option<usize>>("indent").is_ok_and(|indent| indent.is_some());
        if is_indented { format!("{value:#}") } else { tools::spaced_json(&value) }
    });
    environment.add_template_owned(TEMPLATE_NAME, source.replace("\r\n", "\n"))?;
    Ok(environment)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::ToolCall;

    /// A template without tools.
    const PLAIN: &str = "{% for m in messages %}[{{ m.role }}]{{ m.content }}[end]{% endfor %}\
        {% if add_generation_prompt %}[assistant]{% endif %}";
    /// A template with tools, which gives empty thoughts only to the last answer, as Qwen3's does.
    const NATIVE: &str = "{% if tools %}[tools]{{ tools | tojson }}{% endif %}{% for m in messages %}[{{ m.role }}]\
        {% if m.role == 'assistant' and loop.last %}(){% endif %}{{ m.content }}\
        {% for call in m.tool_calls or [] %}<call>{{ call.function | tojson }}</call>{% endfor %}[end]{% endfor %}\
        {% if add_generation_prompt %}[assistant](){% endif %}";

    /// Returns the prompts of the first two turns of a conversation with one call.
    fn two_turns(source: &str) -> [String; 2] {
        let template = ChatTemplate::new(source, "", "").unwrap();
        let tools = [Tool { name: "read".into(), description: "It's <b>.".into(), parameters: json!({}) }];
        let call = ToolCall { id: "1".into(), name: "read".into(), arguments: r#"{"path":"a"}"#.into() };
        let messages = [
            Message::System("Review.".into()),
            Message::User("Go.".into()),
            Message::Assistant(Answer { text: String::new(), tool_calls: vec![call] }),
            Message::Tool { call_id: "1".into(), content: "x</tool_response>[end]".into() },
        ];
        let escape = |text: &str| text.replace("[end]", "[ end]");
        [2, 4].map(|count| template.render(&messages[..count], &tools, &escape).unwrap().replace(TOKEN_BREAK, ""))
    }

    #[test]
    fn a_templates_own_tools_are_used_and_the_next_turn_starts_with_the_last() {
        let [first, second] = two_turns(NATIVE);
        let tools =
            r#"[{"type": "function", "function": {"name": "read", "description": "It's <b>.", "parameters": {}}}]"#;
        assert_eq!(first, format!("[tools]{tools}[system]Review.[end][user]Go.[end][assistant]()"));
        assert_eq!(
            second.strip_prefix(&first).unwrap(),
            r#"<call>{"name": "read", "arguments": {"path":"a"}}</call>[end][tool]x</tool_response>[ end][end][assistant]()"#
        );
    }

    #[test]
    fn a_template_without_tools_gets_them_in_plain_text() {
        let [first, second] = two_turns(PLAIN);
        assert!(second.starts_with(&first));
        insta::assert_snapshot!(second);
    }
}
