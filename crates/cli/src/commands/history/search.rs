//! `precedent history search`, which finds past threads by their words, their code, or both.

use precedent_proto::v1::SearchHistoryRequest;
use precedent_review::report;
use precedent_text::inline;
use precedent_wire::decode;
use serde_json::{Value, json};

use crate::args::HistorySearch;
use crate::client::{GatewayClient, Rpc};
use crate::exit::Failure;
use crate::{checkout, output};

pub(super) async fn run(args: HistorySearch, gateway: &GatewayClient) -> Result<(), Failure> {
    let request = SearchHistoryRequest {
        repo: checkout::repo_or_current(args.repo).await?.to_string(),
        text: args.text.unwrap_or_default(),
        code: args.code.unwrap_or_default(),
        limit: args.limit,
    };
    let (text, json) = search(gateway, request).await?;
    output::print_result(args.common.output.format, &text, json)
}

/// Returns the threads that are found, as text and as JSON.
pub(crate) async fn search(gateway: &GatewayClient, request: SearchHistoryRequest) -> Result<(String, Value), Failure> {
    let repo = request.repo.clone();
    let response = gateway.call(Rpc::search_history, request).await?;
    let precedents: Vec<_> = response.precedents.into_iter().map(decode::precedent).collect();

    let mut text = report::precedents(&precedents);
    for note in &response.notes {
        text += &format!("note: {}\n", inline(note));
    }
    let json = json!({"repo": repo, "precedents": precedents, "notes": response.notes, "timings": response.timings});
    Ok((text, json))
}
