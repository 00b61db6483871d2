//! Asks a model to rank candidates by how they read. This is the baseline that pruning is measured against.

use precedent_domain::{Candidate, Excerpt, UnreadableAnswer, json_objects, short_line};
use precedent_text::fence;
use serde_json::{Value, json};

use crate::listing::hunk_listing;
use crate::prompt::Prompt;
use crate::schema::{MAX_MESSAGE_CHARS, closed_object};
use crate::template::render;

/// The qualities for which the model scores each candidate before it ranks them.
const QUALITIES: [&str; 10] = [
    "readable",
    "relevant",
    "correct",
    "clearly explained",
    "names the problem",
    "actionable",
    "complete",
    "specific",
    "fits the code",
    "brief",
];
const MAX_SCORE: usize = 5;
const MAX_REASONING_CHARS: usize = 600;
/// The tokens of one candidate's scores and its place in the ranking.
const TOKENS_PER_CANDIDATE: usize = 3 * QUALITIES.len() + 10;
/// The tokens of the reasoning, at two characters a token, and of the JSON around it.
const MAX_REASONING_TOKENS: usize = MAX_REASONING_CHARS / 2 + 30;

impl Prompt {
    /// Asks for the order of `candidates`. [`rerank`] reads the answer.
    pub fn rerank(excerpt: &Excerpt, candidates: &[Candidate]) -> Self {
        let listing = hunk_listing(excerpt, &[]);
        let comments: Vec<_> =
            candidates.iter().map(|candidate| short_line(&candidate.message, MAX_MESSAGE_CHARS)).collect();
        let values = json!({"fence": fence(&listing), "listing": listing, "comments": comments});
        Self::from_parts(
            render(include_str!("../prompts/rerank_instructions.j2"), &json!({"qualities": QUALITIES})),
            render(include_str!("../prompts/rerank.j2"), &values),
            &ranking_schema(candidates.len()),
            candidates.len() * TOKENS_PER_CANDIDATE + MAX_REASONING_TOKENS,
        )
    }
}

/// Returns the candidates in the order that `answer` gives. Those that it leaves out come last.
pub fn rerank(candidates: &[Candidate], answer: &str) -> Result<Vec<Candidate>, UnreadableAnswer> {
    let object = json_objects(answer)?.pop().unwrap_or_default();
    let ranking = object["ranking"].as_array().ok_or(UnreadableAnswer::BrokenJson)?;
    let mut numbered: Vec<_> = (1_u64..).zip(candidates).collect();
    numbered.sort_by_key(|(number, _)| ranking.iter().position(|ranked| ranked == number).unwrap_or(usize::MAX));
    Ok(numbered.into_iter().map(|(_, candidate)| candidate.clone()).collect())
}

fn ranking_schema(candidates: usize) -> Value {
    let array = |items, length: usize| json!({"type": "array", "items": items, "minItems": length, "maxItems": length});
    let integer_up_to = |maximum: usize| json!({"type": "integer", "minimum": 1, "maximum": maximum});
    let scores = array(integer_up_to(MAX_SCORE), QUALITIES.len());
    closed_object(json!({
        "scores": array(scores, candidates),
        "reasoning": {"type": "string", "maxLength": MAX_REASONING_CHARS},
        "ranking": array(integer_up_to(candidates), candidates),
    }))
}

#[cfg(test)]
mod tests {
    use precedent_domain::fixtures::{candidate, go_excerpt};

    use super::*;

    #[test]
    fn no_candidate_is_lost_or_doubled_whatever_the_ranking() {
        let candidates = ["a", "b", "c"].map(|message| candidate(&go_excerpt(), 11, message));
        let ranked = rerank(&candidates, r#"{"ranking": [3, 3, 9, 1]}"#).unwrap();
        assert_eq!(ranked.iter().map(|candidate| candidate.message.as_str()).collect::<String>(), "cab");
        assert!(rerank(&candidates, "The third.").is_err());
        let prompt = Prompt::rerank(&go_excerpt(), &candidates);
        insta::assert_snapshot!([prompt.instructions, prompt.input, prompt.json_schema].join("\n\n========\n\n"));
    }
}
