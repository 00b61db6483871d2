//! One review comment as JSON, in the shape that GitHub and Gitea share. An export adds what they lack under `precedent`.

use precedent_history::{Fix, Outcome, ReviewComment};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Repo;

const FORMAT: u32 = 1;
/// The gateway refuses a longer one.
const MAX_ID_BYTES: usize = 256;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Own {
    format: u32,
    repo: String,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Fix>,
}

/// A string or a number. Anything else is empty.
pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // Tools that pass ids through a table of floats write them back as `12.0`.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        _ => String::new(),
    }
}

/// Zero for anything but a whole number.
pub(crate) fn number(value: &Value) -> u32 {
    text(value).parse().unwrap_or(0)
}

pub(crate) fn read_row(row: &Value) -> Result<ReviewComment, String> {
    if let (Value::Null, Value::String(message)) = (&row["id"], &row["message"]) {
        return Err(format!("it is an error from the API: {}", precedent_text::abbreviate(message, 200)));
    }
    if row["notes"].is_array() || row["noteable_type"].is_string() {
        return Err("it is from GitLab, which saves no code with a comment; use `precedent history sync`".to_owned());
    }
    let required = |name: &str| {
        Some(text(&row[name])).filter(|it| !it.trim().is_empty()).ok_or_else(|| format!("it has no `{name}`"))
    };
    let id = required("id")?;
    if id.len() > MAX_ID_BYTES {
        return Err(format!("its `id` is longer than {MAX_ID_BYTES} bytes"));
    }
    if number(&row["precedent"]["format"]) > FORMAT {
        return Err("a newer version of Precedent wrote it".to_owned());
    }
    let own = Option::<Own>::deserialize(&row["precedent"]).or(Err("its `precedent` is not as an export has it"))?;
    let (Own { outcome, fix, .. }, author) = (own.unwrap_or_default(), text(&row["user"]["login"]));
    let linked = ["html_url", "pull_request_url"].iter().find_map(|name| link(row[name].as_str()?));
    Ok(ReviewComment {
        in_reply_to: Some(text(&row["in_reply_to_id"])).filter(|to| *to != id).unwrap_or_default(),
        path: required("path").map_err(|cause| cause + ", so it is not a comment on code")?,
        diff_hunk: text(&row["diff_hunk"]),
        body: required("body")?,
        url: text(&row["html_url"]),
        created_at: text(&row["created_at"]),
        updated_at: text(&row["updated_at"]),
        pull_request: linked.map_or_else(|| number(&row["pr_number"]), |(_, number)| number),
        by_bot: text(&row["user"]["type"]).eq_ignore_ascii_case("bot"),
        by_pull_request_author: !author.is_empty() && author.eq_ignore_ascii_case(&text(&row["pr_author"])),
        id,
        author,
        outcome,
        fix,
    })
}

/// The repository that a row was exported from, or else the one in its link.
pub(crate) fn repo_of(row: &Value) -> Option<Repo> {
    row["precedent"]["repo"].as_str().or_else(|| Some(link(row["html_url"].as_str()?)?.0))?.parse().ok()
}

/// What comes before a pull request's part of a URL, and its number.
pub(crate) fn link(url: &str) -> Option<(&str, u32)> {
    let (front, rest) = ["/-/merge_requests/", "/pull/", "/pulls/"].iter().find_map(|it| {
        // An owner or a repository may be called `pull` too, and then the two share a slash.
        let starts = url.rmatch_indices(it.trim_end_matches('/')).map(|(at, _)| url.split_at(at));
        let mut cuts = starts.filter_map(|(front, rest)| Some((front, rest.strip_prefix(it)?)));
        cuts.find(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
    })?;
    Some((front, rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?))
}

/// Importing the row gives the comment again.
pub fn to_export_row(repo: &str, comment: ReviewComment) -> Value {
    let own = Own { format: FORMAT, repo: repo.to_owned(), outcome: comment.outcome, fix: comment.fix };
    let id = |id: String| id.parse::<u64>().ok().filter(|it| it.to_string() == id).map_or(json!(id), Value::from);
    let mut row = json!({
        "id": id(comment.id),
        "in_reply_to_id": Some(comment.in_reply_to).filter(|it| !it.is_empty()).map(id),
        "path": comment.path,
        "diff_hunk": comment.diff_hunk,
        "body": comment.body,
        "user": {"login": comment.author},
        "html_url": comment.url,
        "created_at": comment.created_at,
        "updated_at": comment.updated_at,
        "pr_number": comment.pull_request,
        "precedent": own,
    });
    if comment.by_pull_request_author {
        row["pr_author"] = comment.author.into();
    }
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exported_row_gives_its_comment_and_its_repository_again() {
        let comment = ReviewComment {
            id: "007".into(),
            in_reply_to: "6".into(),
            path: "a.go".into(),
            diff_hunk: "+x".into(),
            body: "Größe?".into(),
            author: "login".into(),
            url: "https://git.example.com/a/pull/-/merge_requests/12#note_7".into(),
            created_at: "2024-01-01T00:00:00Z".into(),
            updated_at: "2024-01-02T00:00:00Z".into(),
            pull_request: 12,
            by_bot: false,
            by_pull_request_author: true,
            outcome: Outcome::Changed,
            fix: Some(Fix { old: "x".into(), new: String::new() }),
        };
        let mut row = to_export_row("local/fork", comment.clone());
        assert_eq!((read_row(&row), repo_of(&row)), (Ok(comment), "fork".parse().ok()));
        row["precedent"] = json!({"format": 2});
        assert_eq!(repo_of(&row).unwrap().as_str(), "git.example.com/a/pull");
        assert!(read_row(&row).unwrap_err().contains("newer version"));
    }
}
