//! Code and a comment in, revised code out.

use std::sync::Arc;

use async_trait::async_trait;
use minijinja::{Environment, context};
use precedent_platform::Check;
use precedent_text::{fence, one_line};
use tokio::sync::OnceCell;

use crate::t5::{T5, is_t5};
use crate::{Error, Generator, Model, Prompt, Shape, Usage};

const INSTRUCTIONS: &str = include_str!("../prompts/refiner_instructions.j2");
const INPUT: &str = include_str!("../prompts/refiner_input.j2");
/// Tokens that a revision may take beyond those of the code itself.
const ROOM_FOR_EDITS: usize = 300;

/// Revises code with an instruction-tuned model, which gets its own prompt format here, or with a fine-tuned T5.
#[derive(Clone)]
pub struct Refiner {
    chat: Arc<dyn Generator>,
    /// A built-in model may turn out to be one. Only one of the two is ever loaded.
    t5: Option<Arc<(T5, OnceCell<bool>)>>,
}

/// What comments are about.
#[derive(Debug, Clone, Copy)]
pub struct Code<'a> {
    pub path: &'a str,
    pub text: &'a str,
    /// As in a [`Prompt`].
    pub cache_scope: &'a str,
}

impl Refiner {
    pub(crate) fn new(chat: Arc<dyn Generator>, t5: Option<T5>) -> Self {
        Self { chat, t5: t5.map(|t5| Arc::new((t5, OnceCell::new()))) }
    }

    async fn t5(&self) -> Result<Option<&T5>, Error> {
        let Some((t5, known)) = self.t5.as_deref() else { return Ok(None) };
        Ok(known.get_or_try_init(|| t5.source().clone().read(is_t5)).await?.then_some(t5))
    }

    async fn model(&self) -> Result<&dyn Model, Error> {
        Ok(self.t5().await?.map_or(&*self.chat, |t5| t5))
    }

    /// As [`Generator::key`], for this model with these prompts.
    pub async fn key(&self) -> Result<String, Error> {
        match self.t5().await? {
            Some(t5) => t5.key().await,
            None => Ok(crate::key_of(&[&self.chat.key().await?, INSTRUCTIONS, INPUT])),
        }
    }

    /// As [`Generator::check`].
    pub async fn check(&self) -> Vec<Check> {
        if self.t5.as_ref().is_some_and(|it| it.0.source().is_at_hand())
            && let Ok(Some(t5)) = self.t5().await
        {
            return t5.check().await;
        }
        self.chat.check().await
    }

    /// All of `code`, with `comment` addressed. A T5 gives it without indentation.
    pub async fn revise(&self, code: Code<'_>, comment: &str) -> Result<(String, Usage), Error> {
        if let Some(t5) = self.t5().await? {
            return t5.revise(code.text.to_owned(), comment.to_owned()).await;
        }
        let prompt = Prompt { cache_scope: code.cache_scope.to_owned(), ..prompt(code.path, code.text, comment)? };
        let (answer, usage) = self.chat.generate(prompt).await?;
        Ok((revised_code(&answer, code.text).ok_or(Error::NoCode)?, usage))
    }

    /// The model's answer to any prompt, for measuring it. A T5 reads only the input.
    pub async fn complete(&self, prompt: Prompt) -> Result<(String, Usage), Error> {
        match self.t5().await? {
            Some(t5) => t5.complete(&prompt.input, prompt.max_tokens).await,
            None => self.chat.generate(prompt).await,
        }
    }
}

#[async_trait]
impl Model for Refiner {
    fn name(&self) -> &str {
        self.chat.name()
    }

    async fn pull(&self) -> Result<(), Error> {
        self.model().await?.pull().await
    }

    async fn load(&self) -> Result<(), Error> {
        self.model().await?.load().await
    }
}

fn prompt(path: &str, code: &str, comment: &str) -> Result<Prompt, Error> {
    let fence = fence(code);
    let values = context! { path => one_line(path), fence => fence.as_str(), code, comment };
    let input = Environment::new().render_str(INPUT, values);
    // A token is seldom less than two ASCII characters, but other scripts can take one for each byte.
    let code_tokens = code.bytes().map(|byte| if byte.is_ascii() { 1 } else { 2 }).sum::<usize>() / 2;
    Ok(Prompt {
        instructions: INSTRUCTIONS.trim_end().to_owned(),
        input: input.map_err(Error::compute)?,
        shape: Shape::Fenced(fence),
        max_tokens: (code_tokens + ROOM_FOR_EDITS) as u32,
        ..Prompt::default()
    })
}

/// The revised code in an answer. Beside it, a model may show the code as it was, or an example of its use.
fn revised_code(answer: &str, code: &str) -> Option<String> {
    let original: Vec<_> = code.lines().collect();
    let blocks = code_blocks(answer)?.into_iter().map(|block| without_diff_markers(block, &original));
    let is_known = |line: &&&str| !line.trim().is_empty() && original.iter().any(|known| known.trim() == line.trim());
    let words = |lines: &[&str]| lines.iter().flat_map(|line| line.split_whitespace()).collect::<String>();
    let best = blocks.max_by_key(|block| {
        (words(block) != words(&original), *block != original, block.iter().filter(is_known).count())
    })?;
    Some(best.join("\n"))
}

/// The lines of each code block, unless one is never closed.
fn code_blocks(answer: &str) -> Option<Vec<Vec<&str>>> {
    let (mut lines, mut blocks) = (answer.lines(), Vec::new());
    while let Some(opening) = lines.by_ref().map(str::trim).find(|line| line.starts_with("```")) {
        let fence = &opening[..opening.len() - opening.trim_start_matches('`').len()];
        let mut block = Vec::new();
        loop {
            match lines.next()? {
                line if line.trim().starts_with(fence) && line.trim().bytes().all(|byte| byte == b'`') => break,
                line => block.push(line),
            }
        }
        blocks.push(block);
    }
    Some(blocks)
}

/// The new side of a block that is a diff of `original`. Any other block is left as it is.
fn without_diff_markers<'a>(block: Vec<&'a str>, original: &[&str]) -> Vec<&'a str> {
    // The code itself may have lines that start like a diff's, as a YAML list does.
    let is_marked = |line: &str, marker| line.starts_with(marker) && !original.contains(&line);
    let marks_a_copy = |line: &str, marker| is_marked(line, marker) && line.len() > 1 && original.contains(&&line[1..]);
    let is_diff = block.iter().any(|line| marks_a_copy(line, "-") || is_marked(line, "@@ ") || is_marked(line, "+++ "))
        || (block.iter().any(|line| marks_a_copy(line, " "))
            && block.iter().all(|line| line.is_empty() || marks_a_copy(line, " ") || is_marked(line, "+")));
    if !is_diff {
        return block;
    }
    let dropped = ["-", "+++ ", "@@", "diff --git ", "index ", "\\ "];
    let kept = block.into_iter().filter(|line| !dropped.iter().any(|marker| is_marked(line, marker)));
    kept.map(|line| if is_marked(line, "+") || marks_a_copy(line, " ") { &line[1..] } else { line }).collect()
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
    fn the_revision_is_found_among_prose_copies_and_examples() {
        for answer in [
            "Sure:\r\n```go\r\n\ta\r\n\tB\r\n```\r\nDone.",
            "Before:\n```\n  a\n  b\n```\nAfter:\n````\n\ta\n\tB\n````",
            "```\n\ta\n\tB\n```\nUse it like this:\n```\nrun()\n```",
        ] {
            assert_eq!(revised_code(answer, "\ta\n\tb").unwrap(), "\ta\n\tB", "{answer}");
        }
        for answer in ["I see no problem with this code.", "```go\na", "```\na\n```\nAfter:\n```\nb"] {
            assert_eq!(revised_code(answer, "a"), None, "{answer}");
        }
    }

    #[test]
    fn an_answer_that_is_a_diff_is_applied() {
        let revise = |block: &str, code| revised_code(&format!("```\n{block}\n```"), code).unwrap();
        assert_eq!(revise("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n if a:\n-  b\n+  c", "if a:\n  b"), "if a:\n  c");
        assert_eq!(revise(" if a:\n+  c\n   b", "if a:\n  b"), "if a:\n  c\n  b");
        assert_eq!(revise(" if a:\n   b", "if a:\n  b"), "if a:\n  b");
        assert_eq!(revise("- a\n- c\n+ d", "- a\n- b"), "- a\n- c\n+ d", "a list is no diff");
    }
}
