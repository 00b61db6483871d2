//! What a model is told in the middle of a conversation, and in the trial of its tools.

use precedent_domain::Citation;
use serde_json::json;

use crate::prompt::Prompt;

/// The message before a conversation's last turn.
pub const ANSWER_NOW: &str =
    "No more tools can be called. Answer now from what you know, with the JSON object and nothing else.";

/// The message for a finder that has put suspicions on lines that the diff does not show.
pub const MISPLACED: &str = "Some issues are not on a line of the diff that you were shown. Answer again with all \
    of your issues. Put each on the changed line that causes it, and name the other code in its message.";

/// The result of a call that repeats an earlier one.
pub const REPEATED_CALL: &str = "You have made this call before, and its result is above.";

/// The result of a call for which a turn has no room.
pub const NO_ROOM: &str = "This call was not made, because this turn has no room for more.";

/// The last line of a result that was cut to the room that is left.
pub const CUT_FOR_ROOM: &str = "[The rest was cut, because the conversation has no room for it.]";

/// Returns the message for a verifier whose `wrong` quotes are not in the repository, or that has given none.
pub fn wrong_quotes(wrong: &[Citation]) -> String {
    let places: Vec<_> = wrong.iter().map(Citation::location).collect();
    let fault = if places.is_empty() {
        "A confirmation needs evidence.".to_owned()
    } else {
        format!("The code that you quote is not at {}.", places.join(", nor at "))
    };
    format!("{fault} Read the lines if you need to, and answer again in full, with quotes that are copied exactly.")
}

impl Prompt {
    /// Asks for something that only a call of `list_folder` can give, to learn whether the model calls tools.
    pub fn tool_trial() -> Self {
        let instructions = "You explore a repository with your tools.".to_owned();
        Self::from_parts(instructions, "List the folder src.".to_owned(), &json!({}), 200)
    }
}
