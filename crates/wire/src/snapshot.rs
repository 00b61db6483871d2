//! Converts a snapshot's queries and answers, which pass between a gateway and the client that has the checkout.

use precedent_domain::{FilePassage, SnapshotAnswer, SnapshotQuery};
use precedent_proto::v1::{self, QueryKind};

use crate::{decode, encode};

pub fn encode_query(id: u64, query: SnapshotQuery) -> v1::SnapshotQuery {
    let message = |kind: QueryKind, path, revision| v1::SnapshotQuery {
        id,
        kind: kind.into(),
        path,
        side: encode::side(revision).into(),
        ..v1::SnapshotQuery::default()
    };
    match query {
        SnapshotQuery::ReadFile { path, revision, line, end_line } => {
            v1::SnapshotQuery { line, end_line, ..message(QueryKind::ReadFile, path, revision) }
        }
        SnapshotQuery::Search { pattern, path, revision } => {
            v1::SnapshotQuery { text: pattern, ..message(QueryKind::Search, path, revision) }
        }
        SnapshotQuery::ListFolder { path } => message(QueryKind::ListFolder, path, Default::default()),
        SnapshotQuery::FindSymbol { name } => {
            v1::SnapshotQuery { text: name, ..message(QueryKind::FindSymbol, String::new(), Default::default()) }
        }
        SnapshotQuery::LineHistory { path, revision, line, end_line } => {
            v1::SnapshotQuery { line, end_line, ..message(QueryKind::LineHistory, path, revision) }
        }
    }
}

/// Returns `None` for a kind of query that only a newer gateway knows.
pub fn decode_query(query: v1::SnapshotQuery) -> Option<SnapshotQuery> {
    let kind = query.kind();
    let revision = decode::revision(query.side());
    let v1::SnapshotQuery { path, line, end_line, text, .. } = query;
    Some(match kind {
        QueryKind::ReadFile => SnapshotQuery::ReadFile { path, revision, line, end_line },
        QueryKind::Search => SnapshotQuery::Search { pattern: text, path, revision },
        QueryKind::ListFolder => SnapshotQuery::ListFolder { path },
        QueryKind::FindSymbol => SnapshotQuery::FindSymbol { name: text },
        QueryKind::LineHistory => SnapshotQuery::LineHistory { path, revision, line, end_line },
        QueryKind::Unspecified => return None,
    })
}

/// Encodes the answer to the query with this `id`, or the reason why there is none.
pub fn encode_answer(id: u64, answer: Result<SnapshotAnswer, String>) -> v1::SnapshotAnswer {
    let passage = |FilePassage { path, title, line, text }| v1::FilePassage { path, title, line, text };
    match answer {
        Ok(SnapshotAnswer { remarks, passages }) => v1::SnapshotAnswer {
            id,
            remarks,
            passages: passages.into_iter().map(passage).collect(),
            error: String::new(),
        },
        Err(error) => v1::SnapshotAnswer { id, error, ..v1::SnapshotAnswer::default() },
    }
}

pub fn decode_answer(answer: v1::SnapshotAnswer) -> Result<SnapshotAnswer, String> {
    if !answer.error.is_empty() {
        return Err(answer.error);
    }
    let passage = |v1::FilePassage { path, title, line, text }| FilePassage { path, title, line, text };
    Ok(SnapshotAnswer { remarks: answer.remarks, passages: answer.passages.into_iter().map(passage).collect() })
}
