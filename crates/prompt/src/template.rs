//! Renders the Jinja templates that hold the wording of prompts.

use std::cell::RefCell;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use precedent_text::fence;
use serde_json::{Value, json};

thread_local! {
    /// The templates that this thread has compiled, each under the address of its source.
    static TEMPLATES: RefCell<Environment<'static>> = RefCell::new(new_environment());
}

/// Renders a template with `values`, and trims the white space from its end. Each thread compiles a template once.
///
/// # Panics
///
/// Panics if the template is invalid or uses a value that is not given. A snapshot test of each template rules that out.
pub fn render(template: &'static str, values: &Value) -> String {
    let name = format!("{template:p}");
    let rendered = TEMPLATES.with_borrow_mut(|environment| {
        if environment.get_template(&name).is_err() {
            environment.add_template_owned(name.clone(), template)?;
        }
        environment.get_template(&name)?.render(Serde(values))
    });
    let text = rendered.expect("each template is rendered by a snapshot test");
    text.trim_end().to_owned()
}

/// Returns `text` without white space at its end, and a `fence` for a code block that it cannot close.
pub fn fenced(text: &str) -> Value {
    json!({"fence": fence(text), "text": text.trim_end()})
}

fn new_environment() -> Environment<'static> {
    let syntax = SyntaxConfig::builder().trim_blocks(true).build();
    let mut environment = Environment::new();
    environment.set_syntax(syntax.expect("the delimiters are the defaults"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment
}
