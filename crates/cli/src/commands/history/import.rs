//! `precedent history import`, which loads review comments from a file.

use std::collections::{BTreeMap, BTreeSet};

use precedent_domain::{Repo, ReviewComment};
use precedent_forge::export::{BadRow, ParsedExport};
use precedent_platform::terminal;
use serde_json::{Value, json};

use super::failures::{report_bad_rows, with_progress};
use crate::args::HistoryImport;
use crate::client::GatewayClient;
use crate::exit::Failure;
use crate::history::{CheckoutPolicy, Upload, read_comments};
use crate::{checkout, input, output};

type CommentsByRepo = BTreeMap<Repo, Vec<ReviewComment>>;

pub(super) async fn run(args: HistoryImport, gateway: &GatewayClient) -> Result<(), Failure> {
    let ParsedExport { comments, bad_rows, .. } = read_comments(&args.file).await?;
    let current_repo = checkout::current_repo_name().await;
    let by_repo = group_by_repo(comments, args.repo.as_ref(), current_repo.as_ref())?;
    // Comments that their links put elsewhere, as for a fork, would not be recalled in this checkout.
    let missed_repo =
        current_repo.filter(|current| args.repo.is_none() && !by_repo.is_empty() && !by_repo.contains_key(current));
    let uploads = upload_all(gateway, by_repo).await?;

    let text = if uploads.is_empty() {
        "No comments were imported.\n".to_owned()
    } else {
        uploads.iter().map(Upload::describe).collect()
    };
    let rejected: Vec<Value> =
        bad_rows.iter().map(|BadRow { row, line, cause }| json!({"row": row, "line": line, "cause": cause})).collect();
    output::print_result(args.common.output.format, &text, json!({"repos": uploads, "rejected": rejected}))?;
    if let Some(repo) = missed_repo {
        output::print_message(&format!(
            "This checkout is {repo}. For its reviews to recall these, import with --repo {repo}."
        ));
    }
    let descriptions: Vec<String> =
        bad_rows.iter().map(|BadRow { row, line, cause }| format!("row {row} (line {line}): {cause}")).collect();
    report_bad_rows(&descriptions, &input::display_name(&args.file))
}

/// Puts each comment under the repository that `--repo` names, or else under the one in its link.
///
/// A comment without a link joins the others if they all name one repository, and the current checkout if none does.
fn group_by_repo(
    comments: Vec<(Option<Repo>, ReviewComment)>,
    named_repo: Option<&Repo>,
    current_repo: Option<&Repo>,
) -> Result<CommentsByRepo, Failure> {
    let linked_repos: BTreeSet<Repo> = comments.iter().filter_map(|(repo, _)| repo.clone()).collect();
    let fallback = match linked_repos.len() {
        0 => current_repo,
        1 => linked_repos.first(),
        _ => None,
    };
    let mut by_repo = CommentsByRepo::new();
    for (linked_repo, comment) in comments {
        let Some(repo) = named_repo.or(linked_repo.as_ref()).or(fallback) else {
            let id = &comment.id;
            return Err(Failure::usage(format!("comment {id} has no link that names its repository; give --repo")));
        };
        by_repo.entry(repo.clone()).or_default().push(comment);
    }
    Ok(by_repo)
}

async fn upload_all(gateway: &GatewayClient, by_repo: CommentsByRepo) -> Result<Vec<Upload>, Failure> {
    let policy = CheckoutPolicy::read(by_repo.keys().collect()).await?;
    let total: usize = by_repo.values().map(Vec::len).sum();
    let bar = terminal::progress("Importing", total as u64, "comments");
    let mut uploads = Vec::new();
    for (repo, comments) in by_repo {
        let mut upload = Upload::new(&repo, policy.files_for(&repo));
        let outcome = upload.send(gateway, comments, |sent| bar.inc(sent)).await;
        outcome.map_err(|failure| with_progress(failure, bar.position(), total, "comment"))?;
        uploads.push(upload);
    }
    Ok(uploads)
}
