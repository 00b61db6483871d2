//! A model ranks the candidates by how they read. It is the baseline that pruning is measured against.

use precedent_text::fence;
use serde_json::json;

use crate::issue_list::MAX_MESSAGE_CHARS;
use crate::prompt::{Prompt, closed_object, listing, render};
use precedent_domain::{Candidate, Excerpt, UnreadableAnswer, json_objects, short_line};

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
const MAX_REASONING_CHARS: usize = 600;

impl Prompt {
    /// Asks for the order that [`rerank`] reads.
    pub fn rerank(excerpt: &Excerpt, candidates: &[Candidate]) -> Self {
        let (listing, count) = (listing(excerpt, false), candidates.len());
        let comments: Vec<_> = candidates.iter().map(|it| short_line(&it.message, MAX_MESSAGE_CHARS)).collect();
        let list =
            |items, length: usize| json!({"type": "array", "items": items, "minItems": length, "maxItems": length});
        let up_to = |most: usize| json!({"type": "integer", "minimum": 1, "maximum": most});
        let answer = json!({
            "scores": list(list(up_to(5), QUALITIES.len()), count),
            "reasoning": {"type": "string", "maxLength": MAX_REASONING_CHARS},
            "ranking": list(up_to(count), count),
        });
        Self::from_parts(
            render(include_str!("../prompts/rerank_instructions.j2"), &json!({"qualities": QUALITIES})),
            render(
                include_str!("../prompts/rerank.j2"),
                &json!({"fence": fence(&listing), "listing": listing, "comments": comments}),
            ),
            &closed_object(answer),
            count * (3 * QUALITIES.len() + 10) + MAX_REASONING_CHARS / 2 + 30,
        )
    }
}

/// The candidates in the order of `answer`. Those that it leaves out come last.
pub fn rerank(candidates: &[Candidate], answer: &str) -> Result<Vec<Candidate>, UnreadableAnswer> {
    let object = json_objects(answer)?.pop().unwrap_or_default();
    let ranking = object["ranking"].as_array().ok_or(UnreadableAnswer::BrokenJson)?;
    let mut numbered: Vec<_> = (1_u64..).zip(candidates).collect();
    numbered.sort_by_key(|(number, _)| ranking.iter().position(|it| it == number).unwrap_or(usize::MAX));
    Ok(numbered.into_iter().map(|(_, candidate)| candidate.clone()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use precedent_domain::fixtures::{candidate, go_excerpt};

    #[test]
    fn no_candidate_is_lost_or_doubled_whatever_the_ranking() {
        let candidates = ["a", "b", "c"].map(|message| candidate(&go_excerpt(), 11, message));
        let ranked = rerank(&candidates, r#"{"ranking": [3, 3, 9, 1]}"#).unwrap();
        assert_eq!(ranked.iter().map(|it| it.message.as_str()).collect::<String>(), "cab");
        assert!(rerank(&candidates, "The third.").is_err());
        let prompt = Prompt::rerank(&go_excerpt(), &candidates);
        insta::assert_snapshot!([prompt.instructions, prompt.input, prompt.json_schema].join("\n\n========\n\n"));
    }
}
