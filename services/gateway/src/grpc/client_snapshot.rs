//! A snapshot that the caller serves from its checkout, over the review's own stream.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use precedent_domain::{Error, ErrorKind, MAX_LINE_CHARS, SnapshotAnswer, SnapshotQuery, Stage, short_line};
use precedent_engine::Snapshot;
use precedent_proto::v1;
use precedent_wire::snapshot::{decode_answer, encode_query};
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;

const ANSWER_TIMEOUT: Duration = Duration::from_mins(1);
/// The number of queries that wait for a slow caller to read them. Further ones hold up their conversations.
const QUERY_BUFFER: usize = 16;

pub(super) struct ClientSnapshot {
    queries: mpsc::Sender<v1::SnapshotQuery>,
    next_id: AtomicU64,
    /// Those who wait for an answer, by the query's id. This is `None` once the caller has stopped answering.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<v1::SnapshotAnswer>>>>,
}

impl ClientSnapshot {
    /// Returns the snapshot, and the queries that are to be sent to the caller.
    pub(super) fn new() -> (Arc<Self>, ReceiverStream<v1::SnapshotQuery>) {
        let (queries, receiver) = mpsc::channel(QUERY_BUFFER);
        let snapshot = Self { queries, next_id: AtomicU64::new(1), waiting: Mutex::new(Some(HashMap::new())) };
        (Arc::new(snapshot), ReceiverStream::new(receiver))
    }

    /// Returns the `results` of a call mixed with its `queries`, and delivers the caller's `answers` while that is polled.
    ///
    /// Only the results end the stream. An answer of `None` stands for any other message, after which none is read.
    pub(super) fn serve<T>(
        self: Arc<Self>,
        results: impl Stream<Item = T>,
        queries: impl Stream<Item = T>,
        answers: impl Stream<Item = Option<v1::SnapshotAnswer>>,
    ) -> impl Stream<Item = T> {
        let delivering = async move {
            let mut answers = std::pin::pin!(answers);
            while answers.next().await.flatten().is_some_and(|answer| self.deliver(answer)) {}
            self.close();
        };
        let delivering = stream::once(delivering).flat_map(|()| stream::empty());
        let results = results.map(Some).chain(stream::iter([None]));
        let merged = stream::select(results, stream::select(queries.map(Some), delivering));
        tokio_stream::StreamExt::map_while(merged, |message| message)
    }

    /// Passes an answer to whoever has asked. Returns false if no query has its id, or that has been answered before.
    fn deliver(&self, answer: v1::SnapshotAnswer) -> bool {
        let asker = self.waiting.lock().as_mut().and_then(|waiting| waiting.remove(&answer.id));
        // An asker may have given up since, which is no fault of the caller's.
        asker.map(|asker| asker.send(answer)).is_some()
    }

    /// Fails the open queries, and all later ones.
    fn close(&self) {
        *self.waiting.lock() = None;
    }

    async fn ask(&self, query: &SnapshotQuery) -> Option<v1::SnapshotAnswer> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answer) = oneshot::channel();
        self.waiting.lock().as_mut()?.insert(id, sender);
        self.queries.send(encode_query(id, query.clone())).await.ok()?;
        answer.await.ok()
    }
}

#[async_trait]
impl Snapshot for ClientSnapshot {
    async fn answer(&self, query: &SnapshotQuery) -> Result<SnapshotAnswer, Error> {
        let failure =
            |cause: &str| Error::at(Stage::Snapshot, ErrorKind::DependencyFailed, short_line(cause, MAX_LINE_CHARS));
        let Ok(Some(answer)) = tokio::time::timeout(ANSWER_TIMEOUT, self.ask(query)).await else {
            self.close();
            return Err(failure("the client has stopped answering"));
        };
        decode_answer(answer).map_err(|cause| failure(&cause))
    }
}
