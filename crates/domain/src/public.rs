//! What may be said of a failure in a comment or in chat.
//!
//! A failure's own message is for the operator. It names settings and internal addresses, so it goes to the log.

use crate::{Error, Problem, Review, Stage};

impl Review {
    /// Adds a note that is meant for the operator. A comment says `public` instead, or nothing if that is empty.
    pub fn add_operator_note(&mut self, note: String, public: &str) {
        self.public_notes.insert(note.clone(), public.to_owned());
        self.notes.push(note);
    }

    /// Notes that something has failed. Only the operator is told the cause.
    pub fn add_failure_note(&mut self, what_failed: &str, cause: &str) {
        self.add_operator_note(format!("{what_failed}: {cause}."), &format!("{what_failed}."));
    }

    /// Returns the review without what is meant for the operator.
    pub fn for_public(&self) -> Self {
        let mut problems = Vec::new();
        for problem in self.problems.iter().map(Problem::for_public) {
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        let mut notes: Vec<_> =
            self.notes.iter().map(|note| self.public_notes.get(note).unwrap_or(note).clone()).collect();
        notes.retain(|note| !note.is_empty());
        notes.dedup();
        Self { problems, notes, effort_advice: String::new(), explanation: Vec::new(), ..self.clone() }
    }
}

impl Problem {
    fn for_public(&self) -> Self {
        let message = match self.stage.parse() {
            // The analysis speaks only of the change itself.
            Ok(Stage::Analysis) => &self.message,
            stage => public_cause(stage.unwrap_or(Stage::Gateway)),
        };
        Self { stage: self.stage.clone(), message: message.to_owned() }
    }
}

impl Error {
    /// Returns the cause as anyone may be told it. Only a fault of the request itself is passed on as it is.
    pub fn public_message(&self) -> &str {
        match self.stage {
            None if self.is_permanent() => &self.message,
            stage => public_cause(stage.unwrap_or(Stage::Gateway)),
        }
    }
}

fn public_cause(stage: Stage) -> &'static str {
    match stage {
        Stage::Gateway | Stage::Analysis | Stage::Context => "the work ran out of time, or was interrupted",
        Stage::Budget => "the change is too large to be read in full",
        Stage::Forge => "the forge did not give all of the change, or did not take a comment",
        Stage::Store | Stage::Embedding | Stage::Search => "the team's past reviews were out of reach",
        Stage::Generation => "the model was out of reach, or gave no usable answer",
        Stage::Refinement => "the model that writes patches was out of reach, or gave no usable answer",
        Stage::Snapshot => "the repository could not be read",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_and_advice_stay_with_the_operator() {
        let problem = |stage, message| Problem::new(stage, message);
        let mut review = Review {
            problems: vec![
                problem(Stage::Generation, "http://10.0.0.7 gave no answer; check `generation.url`"),
                problem(Stage::Generation, "http://10.0.0.8 answered 500"),
                problem(Stage::Analysis, "a.go is given as binary"),
            ],
            notes: vec!["Left out 1 comment.".into()],
            effort_advice: "Set `git_cache.enabled`.".into(),
            ..Review::default()
        };
        review.add_failure_note("The model wrote no summary", "http://10.0.0.7 gave no answer");
        review.add_operator_note("Run `precedent history reindex`.".into(), "");
        assert_eq!(review.notes[1], "The model wrote no summary: http://10.0.0.7 gave no answer.");

        let public = review.for_public();
        assert_eq!(public.notes, ["Left out 1 comment.", "The model wrote no summary."]);
        let messages: Vec<_> = public.problems.iter().map(|problem| problem.message.as_str()).collect();
        assert_eq!(messages, ["the model was out of reach, or gave no usable answer", "a.go is given as binary"]);
        assert_eq!(public.effort_advice, "");
    }
}
