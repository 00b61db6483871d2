//! The lines that a model quotes to back an answer: how they are asked for, and how they are read.

use precedent_domain::{Citation, MAX_LINE_CHARS, Revision, short_line};
use serde_json::{Value, json};

use crate::issue_reader::{LINE_KEYS, field, read_lines};
use crate::schema::{MAX_CHECK_CHARS, MAX_MESSAGE_CHARS, closed_object, text_schema, word_schema};
use crate::suspicions::{CODE_KEYS, PATH_KEYS};

pub(crate) const MAX_QUOTES: usize = 4;
/// The most characters of all the quotes together, with the JSON around them.
pub(crate) const MAX_EVIDENCE_CHARS: usize = MAX_QUOTES * (MAX_LINE_CHARS + MAX_CHECK_CHARS + 150);
/// The most quotes that are taken from a model that gives more than it was asked for.
const MAX_TAKEN_QUOTES: usize = 8;

pub(crate) fn evidence_schema() -> Value {
    let quote = closed_object(json!({
        "path": text_schema(MAX_CHECK_CHARS),
        "revision": word_schema(&["head", "base"]),
        "line": {"type": "integer"},
        "code": text_schema(MAX_LINE_CHARS),
        "why": text_schema(MAX_CHECK_CHARS),
    }));
    json!({"type": "array", "maxItems": MAX_QUOTES, "items": quote})
}

/// Reads an answer's `evidence`. Nothing in it has been checked.
pub(crate) fn read_evidence(answer: &Value) -> Vec<Citation> {
    let quotes = field(answer, &["evidence"]).as_array().into_iter().flatten();
    quotes.take(MAX_TAKEN_QUOTES).map(read_quote).collect()
}

fn read_quote(quote: &Value) -> Citation {
    let text = |keys| field(quote, keys).as_str().unwrap_or_default();
    let line = read_lines(field(quote, LINE_KEYS), 0).map_or(0, |lines| *lines.start());
    Citation {
        path: short_line(text(PATH_KEYS).trim_start_matches("./"), MAX_LINE_CHARS),
        line,
        end_line: line,
        revision: if word(quote, "revision") == "base" { Revision::Base } else { Revision::Head },
        why: short_line(text(&["why", "reason"]), MAX_MESSAGE_CHARS),
        code: text(CODE_KEYS).to_owned(),
        url: String::new(),
    }
}

/// Returns a field that holds one word, in lower case.
pub(crate) fn word(object: &Value, key: &str) -> String {
    field(object, &[key]).as_str().unwrap_or_default().trim().trim_end_matches('.').to_lowercase()
}
