//! `precedent history forget`, which deletes comments and keeps them from being imported again.

use precedent_domain::Repo;
use precedent_proto::v1::{ForgetHistoryRequest, ForgetHistoryResponse};
use precedent_text::{count, printable};
use serde_json::json;

use crate::args::HistoryForget;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::output;

pub(super) async fn run(args: HistoryForget, gateway: &GatewayClient) -> Result<(), Failure> {
    let request = ForgetHistoryRequest {
        repo: args.repo.as_ref().map(Repo::to_string).unwrap_or_default(),
        author: args.author.clone().unwrap_or_default(),
        undo: args.undo,
    };
    let ForgetHistoryResponse { deleted, still_forgotten } = gateway.call(Rpc::forget_history, request).await?;

    let scope = describe_scope(&args);
    if deleted == 0 && !args.undo {
        output::print_message(&format!(
            "No comments {scope} were stored. Check the names: `history stats` lists the repositories. \
             To take back a wrong name, repeat the command with `--undo`."
        ));
    }
    let text = if !args.undo {
        let comments = count(deleted as usize, "comment");
        let also_deleted = if args.author.is_none() { ", and any results and feedback" } else { "" };
        format!("Deleted {comments} {scope}{also_deleted}. Imports and syncs now leave such comments out.\n")
    } else if still_forgotten {
        format!("Some comments {scope} are still forgotten. Undo with the flags that they were forgotten with.\n")
    } else {
        format!("Comments {scope} can be imported again.\n")
    };
    let json = json!({"deleted": deleted, "forgotten": !args.undo || still_forgotten});
    output::print_result(args.common.output.format, &text, json)
}

/// Says which comments the flags select, as in "by alice in github.com/acme/app".
fn describe_scope(args: &HistoryForget) -> String {
    let repo = args.repo.as_ref().map_or("the repositories that you may use", Repo::as_str);
    printable(&match &args.author {
        Some(author) => format!("by {author} in {repo}"),
        None => format!("in {repo}"),
    })
}
