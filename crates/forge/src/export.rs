//! Reads saved review comments, in the shape of GitHub's or Gitea's API.

use std::collections::{HashMap, HashSet};

use precedent_history::ReviewComment;
use serde_json::Value;
use serde_json::value::RawValue;

pub use crate::compat::export::*;
use crate::row::{read_row, repo_of};
use crate::{Repo, gitea};

/// The largest export that is read, before and after unpacking.
pub const MAX_EXPORT_BYTES: usize = 512 << 20;

/// GitHub refuses comments over 65,536 characters. This bound also covers a hunk that shows a whole new file.
const MAX_ROW_BYTES: usize = 4 << 20;

/// Each broken line may cost a scan to the end of the input, and a file with this many is not JSON Lines.
const MAX_SYNTAX_ERRORS: usize = 100;

/// A page is an array, and `gh api --slurp` wraps the pages in another.
const MAX_ARRAY_DEPTH: usize = 2;

/// Replies to replies are followed this far, which also ends a circle.
const MAX_REPLY_DEPTH: usize = 200;

/// What a file held.
#[derive(Debug, Default, PartialEq)]
pub struct ParsedExport {
    /// Each comment, with the repository that its row names. Replies come last.
    pub comments: Vec<(Option<Repo>, ReviewComment)>,
    pub bad_rows: Vec<BadRow>,
    /// Whether some bytes were not valid text. The caller should name the file in a warning.
    pub had_invalid_bytes: bool,
}

/// A row that is not a review comment. It costs no other row.
#[derive(Debug, PartialEq)]
pub struct BadRow {
    /// Its place among all rows, counted from 1.
    pub row: usize,
    /// The line on which it starts.
    pub line: usize,
    pub cause: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ExportError {
    #[error("it is larger than the limit of {} MiB; split it and import the parts", MAX_EXPORT_BYTES >> 20)]
    TooLarge,
    #[error("it cannot be unpacked: {0}")]
    Archive(String),
    #[error("it is an HTML page, not JSON; check the URL and the credentials used to fetch it")]
    Html,
    #[error("the JSON array that starts on line {0} is cut off; export it again")]
    Truncated(usize),
    #[error("it is not valid JSON at line {0}")]
    Syntax(usize),
}

/// Reads a JSON array, JSON Lines, or the arrays that `gh api --paginate` prints back to back.
pub fn parse_export(bytes: &[u8]) -> Result<ParsedExport, ExportError> {
    let bytes = &*precedent_text::unpack(bytes, MAX_EXPORT_BYTES).map_err(ExportError::Archive)?;
    if bytes.len() > MAX_EXPORT_BYTES {
        return Err(ExportError::TooLarge);
    }
    let mut text = precedent_text::decode(bytes);
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    if text.trim_start().starts_with('<') {
        return Err(ExportError::Html);
    }
    let mut reader = Reader { text: &text, export: ParsedExport::default(), places: Vec::new(), counted: 0, line: 1 };
    let (mut rest, mut syntax_errors) = (text.as_str(), 0);
    loop {
        // Files that were joined keep their byte order marks.
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        match serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next() {
            None => {
                let (comments, places) = (reader.export.comments.iter_mut(), reader.places);
                gitea::join_by_place(comments.zip(places).filter_map(|((_, it), place)| Some((it, place?))));
                keep_last_copies(&mut reader.export.comments);
                join_threads(&mut reader.export.comments);
                return Ok(reader.export);
            }
            Some(Ok(value)) => {
                reader.take(value.get(), 0);
                rest = &rest[value.get().len()..];
            }
            Some(Err(error)) if rest.starts_with('[') => {
                let line = reader.line_of(rest);
                return Err(if error.is_eof() {
                    ExportError::Truncated(line)
                } else {
                    ExportError::Syntax(line + error.line() - 1)
                });
            }
            Some(Err(_)) => {
                syntax_errors += 1;
                reader.reject(rest, "it is not valid JSON".to_owned());
                if syntax_errors > MAX_SYNTAX_ERRORS {
                    return Err(ExportError::Syntax(reader.export.bad_rows[0].line));
                }
                rest = rest.split_once('\n').map_or("", |(_, next_line)| next_line);
            }
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    export: ParsedExport,
    /// For each comment, if it is Gitea's.
    places: Vec<Option<String>>,
    /// Line feeds have been counted up to this offset, which is on `line`.
    counted: usize,
    line: usize,
}

impl Reader<'_> {
    fn take(&mut self, json: &str, depth: usize) {
        if depth < MAX_ARRAY_DEPTH
            && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json)
        {
            return items.iter().for_each(|item| self.take(item.get(), depth + 1));
        }
        match comment(json) {
            Ok((repo, comment, row)) => {
                self.places.push(gitea::is_its(&comment).then(|| gitea::place(&row, &comment)).flatten());
                self.export.comments.push((repo, comment));
            }
            Err(cause) => self.reject(json, cause),
        }
    }

    fn reject(&mut self, json: &str, cause: String) {
        let row = self.export.comments.len() + self.export.bad_rows.len() + 1;
        let line = self.line_of(json);
        self.export.bad_rows.push(BadRow { row, line, cause });
    }

    /// The line on which `part` starts. It is a slice of the text, at or after the last one asked about.
    fn line_of(&mut self, part: &str) -> usize {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.line += self.text[self.counted..offset].matches('\n').count();
        self.counted = offset;
        self.line
    }
}

fn comment(json: &str) -> Result<(Option<Repo>, ReviewComment, Value), String> {
    if json.len() > MAX_ROW_BYTES {
        return Err(format!("it is larger than the limit of {} MiB", MAX_ROW_BYTES >> 20));
    }
    if !json.starts_with('{') {
        return Err("it is not a JSON object".to_owned());
    }
    let row: Value = serde_json::from_str(json).map_err(|error| error.to_string())?;
    Ok((repo_of(&row), read_row(&row)?, row))
}

fn keep_last_copies(comments: &mut Vec<(Option<Repo>, ReviewComment)>) {
    let mut seen = HashSet::new();
    comments.reverse();
    comments.retain(|(repo, comment)| seen.insert((repo.clone(), comment.id.clone())));
    comments.reverse();
}

/// Points each reply at its thread's first comment, and puts the first comments in front.
fn join_threads(comments: &mut [(Option<Repo>, ReviewComment)]) {
    let parents = comments.iter().filter(|(_, it)| it.is_reply());
    let parents: HashMap<_, _> =
        parents.map(|(repo, it)| ((repo.clone(), it.id.clone()), it.in_reply_to.clone())).collect();
    for (repo, comment) in comments.iter_mut() {
        let chain = std::iter::successors(Some(&comment.in_reply_to), |id| parents.get(&(repo.clone(), (*id).clone())));
        comment.in_reply_to = chain.take(MAX_REPLY_DEPTH).last().cloned().unwrap_or_default();
    }
    comments.sort_by_key(|(_, comment)| comment.is_reply());
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn row(id: u32) -> Value {
        json!({
            "id": id, "in_reply_to_id": null, "path": "a.go", "diff_hunk": "@@ -1,9 +1,9 @@\n+x", "body": "Größe?",
            "user": null, "html_url": format!("https://github.com/Acme/pull/pull/7#discussion_r{id}"),
        })
    }

    #[test]
    fn every_form_gives_the_same_comments() {
        let (a, b) = (row(1), row(2));
        let expected = parse_export(format!("[{a},{b}]").as_bytes()).unwrap();
        assert_eq!(expected.comments.len(), 2);
        assert_eq!(expected.comments[1].0.as_ref().unwrap().as_str(), "github.com/acme/pull");
        assert_eq!((&*expected.comments[1].1.id, &*expected.comments[1].1.body), ("2", "Größe?"));
        for form in [
            format!("{a}\n{b}\n"),
            format!("\u{feff}{a}\r\n\r\n\u{feff}{b}"),
            format!("[{a}][{b}][]"),
            format!("[[{a}],[{b}]]"),
            format!("{a:#}\n{b:#}"),
        ] {
            assert_eq!(parse_export(form.as_bytes()).unwrap(), expected, "{form}");
            let utf16: Vec<u8> = form.encode_utf16().flat_map(u16::to_le_bytes).collect();
            assert_eq!(parse_export(&utf16).unwrap(), expected, "{form}");
        }
    }

    #[test]
    fn a_bad_row_is_named_and_costs_no_other() {
        let text = format!(
            "{}\n{{\"id\": 2, \"pa\n{{\"id\": 3, \"body\": \"x\"}}\n7\n{{\"message\": \"Bad credentials\"}}\n{}",
            row(1),
            row(6)
        );
        let export = parse_export(text.as_bytes()).unwrap();
        assert_eq!(export.comments.len(), 2);
        assert_eq!(
            export.bad_rows.iter().map(|bad| (bad.line, &*bad.cause)).collect::<Vec<_>>(),
            [
                (2, "it is not valid JSON"),
                (3, "it has no `path`, so it is not a comment on code"),
                (4, "it is not a JSON object"),
                (5, "it is an error from the API: Bad credentials"),
            ]
        );
    }

    #[test]
    fn a_file_that_cannot_be_trusted_is_refused() {
        assert_eq!(parse_export(format!("[]\n[{},", row(1)).as_bytes()), Err(ExportError::Truncated(2)));
        assert_eq!(parse_export(b"[\n{},\n}"), Err(ExportError::Syntax(3)));
        assert_eq!(parse_export(b"<!DOCTYPE html>"), Err(ExportError::Html));
        assert!(matches!(parse_export(b"\x1f\x8b\x08"), Err(ExportError::Archive(_))));
        assert_eq!(parse_export("{\"a\":\n".repeat(1000).as_bytes()), Err(ExportError::Syntax(1)));
    }

    #[test]
    fn replies_join_their_thread_in_any_order() {
        let threads = |rows: Value| {
            let comments = parse_export(rows.to_string().as_bytes()).unwrap().comments;
            comments.into_iter().map(|(_, it)| format!("{}<{}", it.in_reply_to, it.id)).collect::<Vec<_>>().join(" ")
        };
        let github = |id, to: Option<u32>| json!({"id": id, "in_reply_to_id": to, "path": "a", "body": "b"});
        assert_eq!(
            threads(json!([github(3, Some(2)), github(1, Some(9)), github(2, Some(1)), github(1, None)])),
            "<1 1<3 1<2"
        );
        let gitea = |id, pull: u32, line| {
            let url = format!("https://git.example.com/a/b/pulls/{pull}#issuecomment-{id}");
            json!({"id": id, "path": "a", "body": "b", "position": line, "html_url": url})
        };
        assert_eq!(
            threads(json!([gitea(10, 1, 5), gitea(9, 1, 5), gitea(11, 1, 6), gitea(12, 2, 5)])),
            "<9 <11 <12 9<10"
        );
    }

    #[test]
    fn deep_nesting_is_one_bad_row() {
        let export = parse_export(("[".repeat(100_000) + &"]".repeat(100_000)).as_bytes()).unwrap();
        assert_eq!((export.comments.len(), export.bad_rows.len()), (0, 1));
    }
}
