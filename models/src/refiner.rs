//! Code and a comment in, revised code out.

use std::sync::Arc;

use minijinja::{Environment, context};
use precedent_text::{fence, one_line};

use crate::{Error, Generator, Prompt, Shape, Usage};

/// Tokens that a revision may take beyond those of the code itself.
const ROOM_FOR_EDITS: usize = 300;

/// Revises code with an instruction-tuned model, which gets its own prompt format here.
#[derive(Clone)]
pub struct Refiner(Arc<dyn Generator>);

impl Refiner {
    pub(crate) fn new(model: Arc<dyn Generator>) -> Self {
        Self(model)
    }

    pub fn model(&self) -> &Arc<dyn Generator> {
        &self.0
    }

    /// All of `code`, with `comment` addressed.
    pub async fn revise(&self, path: &str, code: &str, comment: &str) -> Result<(String, Usage), Error> {
        let (answer, usage) = self.0.generate(prompt(path, code, comment)?).await?;
        Ok((code_block(&answer).ok_or(Error::NoCode)?, usage))
    }
}

fn prompt(path: &str, code: &str, comment: &str) -> Result<Prompt, Error> {
    let fence = fence(code);
    let values = context! { path => one_line(path), fence => fence.as_str(), code, comment };
    let input = Environment::new().render_str(include_str!("../prompts/refiner_input.j2"), values);
    // A token is seldom less than two ASCII characters, but other scripts can take one for each byte.
    let code_tokens = code.bytes().map(|byte| if byte.is_ascii() { 1 } else { 2 }).sum::<usize>() / 2;
    Ok(Prompt {
        instructions: include_str!("../prompts/refiner_instructions.j2").trim_end().to_owned(),
        input: input.map_err(Error::compute)?,
        shape: Shape::Fenced(fence),
        max_tokens: (code_tokens + ROOM_FOR_EDITS) as u32,
    })
}

/// The last closed code block: a model that writes two shows the code before, then after.
fn code_block(answer: &str) -> Option<String> {
    let mut lines = answer.lines();
    let mut last = None;
    while let Some(opening) = lines.by_ref().map(str::trim).find(|line| line.starts_with("```")) {
        let fence = &opening[..opening.len() - opening.trim_start_matches('`').len()];
        let mut code = Vec::new();
        loop {
            match lines.next()? {
                line if line.trim().starts_with(fence) && line.trim().bytes().all(|byte| byte == b'`') => break,
                line => code.push(line),
            }
        }
        last = Some(code.join("\n"));
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_receives_the_code_and_the_comment() {
        let prompt = prompt("README.md", "```sh\n\tmake <all>\n```", "Name the {{ target }}.").unwrap();
        insta::assert_snapshot!(format!("{}\n\n========\n\n{}", prompt.instructions, prompt.input));
    }

    #[test]
    fn only_a_closed_block_is_code() {
        assert_eq!(code_block("Sure:\r\n```go\r\n\ta\r\n\r\n\tb\r\n```\r\nDone.").unwrap(), "\ta\n\n\tb");
        assert_eq!(code_block("Before:\n```\na\n```\nAfter:\n````\n```\nb\n````").unwrap(), "```\nb");
        for answer in ["I see no problem with this code.", "```go\na", "```\na\n```\nAfter:\n```\nb"] {
            assert_eq!(code_block(answer), None, "{answer}");
        }
    }
}
