//! Receiving a request's message within `gateway.max_bytes`, before it is decoded.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use futures::{Stream, TryStreamExt};
use precedent_domain::{Error, ErrorKind, check_range};
use precedent_proto::{MAX_MESSAGE_BYTES, count_items};

use crate::byte_budget::{ByteBudget, Reservation};
use crate::status;

/// The size of the flag and the length that gRPC puts before a message.
const PREFIX_BYTES: usize = 5;
/// What any open call is charged, which bounds the number of calls.
const MIN_CALL_BYTES: usize = 4 << 10;
/// The most items in all the lists and maps of one message.
const MAX_ITEMS: usize = 1_000_000;
/// The least that a message is charged for each item. An item takes a few times this much memory, as a diff's bytes do.
const BYTES_PER_ITEM: usize = 128;
/// The longest that a sender may pause within a message, while it holds the room for all of it.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

/// The room that a request holds. It is left in the request's extensions.
pub(super) type MessageRoom = Arc<Reservation>;

/// Reads the message if there is room for it, as a layer.
pub(crate) async fn receive(State(budget): State<ByteBudget>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    match read_message(&budget, head.uri.path(), body).await {
        Ok((message, room)) => {
            head.extensions.insert(room);
            next.run(Request::from_parts(head, Body::from(message))).await
        }
        Err(error) => status::from_error(error).into_http(),
    }
}

/// Returns the first message with its prefix. One that is cut short or too long is left for the decoder to refuse.
async fn read_message(budget: &ByteBudget, path: &str, body: Body) -> Result<(Vec<u8>, MessageRoom), Error> {
    let mut chunks = body.into_data_stream();
    let mut message = Vec::new();
    read_until(&mut chunks, &mut message, PREFIX_BYTES).await?;
    let length = match message[..] {
        [_, a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]) as usize,
        _ => 0,
    };
    let length = if length > MAX_MESSAGE_BYTES { 0 } else { length };

    let mut room = budget.reserve(length.max(MIN_CALL_BYTES))?;
    message.reserve_exact((PREFIX_BYTES + length).saturating_sub(message.len()));
    read_until(&mut chunks, &mut message, PREFIX_BYTES + length).await?;
    message.truncate(PREFIX_BYTES + length);

    let items = count_items(path, message.get(PREFIX_BYTES..).unwrap_or_default());
    check_range("the number of items in the message's lists", items, 0..=MAX_ITEMS)?;
    if items * BYTES_PER_ITEM > length.max(MIN_CALL_BYTES) {
        drop(room);
        room = budget.reserve(items * BYTES_PER_ITEM)?;
    }
    Ok((message, Arc::new(room)))
}

/// Appends chunks to `message` until it has `length` bytes, or the body ends.
async fn read_until(
    chunks: &mut (impl Stream<Item = Result<Bytes, axum::Error>> + Unpin),
    message: &mut Vec<u8>,
    length: usize,
) -> Result<(), Error> {
    while message.len() < length {
        let next = tokio::time::timeout(STALL_TIMEOUT, chunks.try_next()).await;
        let next =
            next.map_err(|_| Error::new(ErrorKind::DeadlineExceeded, "the rest of the message did not arrive"))?;
        let Some(chunk) = next.map_err(|error| Error::new(ErrorKind::Unavailable, error))? else { break };
        message.extend_from_slice(&chunk);
    }
    Ok(())
}
