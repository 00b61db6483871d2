//! One prompt and its growing answer, and the rules by which the next token is chosen.

use std::sync::Arc;

use candle_core::{D, Tensor};

use super::chat::Chat;
use super::draft::Drafter;
use super::grammar::Constraint;
use super::prefixes::{self, Key};
use crate::Error;

pub(super) struct Sequence {
    /// The prompt, and then the answer.
    pub(super) tokens: Vec<u32>,
    pub(super) prompt: usize,
    /// The most tokens that it may reach.
    pub(super) limit: usize,
    /// Of the prompt's pages.
    pub(super) keys: Vec<Key>,
    pub(super) drafter: Drafter,
    pub(super) ending: Option<Ending>,
    form: Form,
    stops: Vec<u32>,
}

pub(super) enum Form {
    Free,
    Json(Box<Constraint>),
    /// The answer ends with this fence.
    Fenced(String, Arc<Chat>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    CutOff,
}

pub(super) struct Rules {
    pub(super) form: Form,
    pub(super) stops: Vec<u32>,
    pub(super) max_tokens: usize,
    pub(super) drafter: Drafter,
}

/// A pass's scores. Only each row's best leaves the device, unless a constraint rules that one out.
pub(super) struct Scores {
    rows: Tensor,
    best: Vec<(u32, f32)>,
}

impl Scores {
    pub(super) fn new(rows: Tensor) -> candle_core::Result<Self> {
        let tokens = rows.argmax_keepdim(D::Minus1)?;
        let scores = rows.gather(&tokens, D::Minus1)?.flatten_all()?.to_vec1()?;
        Ok(Self { best: tokens.flatten_all()?.to_vec1()?.into_iter().zip(scores).collect(), rows })
    }

    fn choose(&self, row: usize, is_allowed: impl Fn(u32) -> bool) -> Result<u32, Error> {
        let mut best = self.best[row];
        if !is_allowed(best.0) {
            let allowed = (0..).zip(self.rows.get(row)?.to_vec1::<f32>()?).filter(|(token, _)| is_allowed(*token));
            best = allowed.fold((0, f32::NEG_INFINITY), |best, it| if it.1 > best.1 { it } else { best });
        }
        best.1.is_finite().then_some(best.0).ok_or_else(Error::not_numbers)
    }
}

impl Sequence {
    /// Its answer may be whole already, if the schema allows only one.
    pub(super) fn new(scope: &str, prompt: Vec<u32>, rules: Rules) -> Result<Self, Error> {
        if prompt.is_empty() {
            return Err(Error::Invalid("the prompt has no tokens".to_owned()));
        }
        let Rules { form, stops, max_tokens, drafter } = rules;
        let (keys, length) = (prefixes::keys(scope, &prompt), prompt.len());
        let mut sequence = Self {
            tokens: prompt,
            prompt: length,
            limit: length + max_tokens,
            keys,
            drafter,
            ending: None,
            form,
            stops,
        };
        sequence.add_forced()?;
        Ok(sequence)
    }

    /// `row` scores the next token, and the rows after it score what follows each token of `draft`.
    ///
    /// A row counts only if the draft was right up to it, so the answer is what it would be without one.
    pub(super) fn extend(&mut self, scores: &Scores, row: usize, draft: &[u32]) -> Result<(), Error> {
        let start = self.tokens.len();
        while self.ending.is_none() && draft.starts_with(&self.tokens[start..]) {
            let allowed = if let Form::Json(constraint) = &mut self.form { Some(constraint.allowed()?) } else { None };
            let is_allowed = |token| allowed.as_ref().is_none_or(|allowed| allowed.is_allowed(token));
            self.add(scores.choose(row + self.tokens.len() - start, is_allowed)?)?;
            self.add_forced()?;
        }
        Ok(())
    }

    /// Tokens that the schema leaves no choice about need no pass of their own.
    fn add_forced(&mut self) -> Result<(), Error> {
        let (Form::Json(constraint), None) = (&mut self.form, self.ending) else { return Ok(()) };
        constraint
            .forced()
            .into_iter()
            .try_for_each(|token| if self.ending.is_none() { self.add(token) } else { Ok(()) })
    }

    fn add(&mut self, token: u32) -> Result<(), Error> {
        let is_whole = self.stops.contains(&token) || {
            self.tokens.push(token);
            let answer = &self.tokens[self.prompt..];
            match &mut self.form {
                Form::Free => false,
                Form::Json(constraint) => constraint.advance(token)?,
                Form::Fenced(fence, chat) => {
                    chat.vocabulary.decode(&answer[answer.len().saturating_sub(fence.len())..])?.contains(&**fence)
                }
            }
        };
        self.ending = is_whole.then_some(Ending::Whole).or((self.tokens.len() >= self.limit).then_some(Ending::CutOff));
        Ok(())
    }
}
