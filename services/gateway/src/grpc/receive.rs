//! Receiving a request's message within `gateway.max_bytes`, before it is decoded.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use futures::{StreamExt, TryStreamExt, stream};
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
/// The methods whose request is a stream. Their later messages are small, and are read one at a time.
const STREAMING_PATHS: [&str; 2] =
    ["/precedent.v1.CheckoutService/ReviewCheckout", "/precedent.v1.CheckoutService/Ask"];
const MAX_LATER_MESSAGE_BYTES: usize = 256 << 10;
/// The longest that a sender may pause within a message, while it holds the room for all of it.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

/// The room that a request holds. It is left in the request's extensions.
pub(super) type MessageRoom = Arc<Reservation>;

/// Reads the first message if there is room for it, as a layer. Any later ones are read as the handler asks for them.
pub(crate) async fn receive(State(budget): State<ByteBudget>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let mut chunks = body.into_data_stream();
    let mut unread = Vec::new();
    match read_message(&budget, head.uri.path(), &mut chunks, &mut unread).await {
        Ok((message, room)) => {
            head.extensions.insert(room);
            let body = if let Some(path) = STREAMING_PATHS.into_iter().find(|&path| path == head.uri.path()) {
                let later = stream::try_unfold((chunks, unread), move |state| read_later_message(path, state));
                Body::from_stream(stream::iter([Ok(message)]).chain(later))
            } else {
                Body::from(message)
            };
            next.run(Request::from_parts(head, body)).await
        }
        Err(error) => status::from_error(error).into_http(),
    }
}

/// Returns the first message with its prefix, and leaves what has come after it in `unread`.
///
/// A message that is cut short or too long is left for the decoder to refuse.
async fn read_message(
    budget: &ByteBudget,
    path: &str,
    chunks: &mut BodyDataStream,
    unread: &mut Vec<u8>,
) -> Result<(Vec<u8>, MessageRoom), Error> {
    read_until(chunks, unread, PREFIX_BYTES).await?;
    let length = Some(message_length(unread)).filter(|&length| length <= MAX_MESSAGE_BYTES).unwrap_or(0);
    let mut room = budget.reserve(length.max(MIN_CALL_BYTES))?;
    let message = take_message(chunks, unread, length).await?;

    let items = count_items(path, message.get(PREFIX_BYTES..).unwrap_or_default());
    check_range("the number of items in the message's lists", items, 0..=MAX_ITEMS)?;
    if items * BYTES_PER_ITEM > length.max(MIN_CALL_BYTES) {
        drop(room);
        room = budget.reserve(items * BYTES_PER_ITEM)?;
    }
    Ok((message, Arc::new(room)))
}

/// Returns the next message of a stream, however long its sender takes to start it.
async fn read_later_message(
    path: &str,
    (mut chunks, mut unread): (BodyDataStream, Vec<u8>),
) -> Result<Option<(Vec<u8>, (BodyDataStream, Vec<u8>))>, Error> {
    if unread.is_empty() {
        let Some(Ok(chunk)) = chunks.next().await else { return Ok(None) };
        unread.extend_from_slice(&chunk);
    }
    read_until(&mut chunks, &mut unread, PREFIX_BYTES).await?;
    let length = message_length(&unread);
    check_range("the size of an answer", length, 0..=MAX_LATER_MESSAGE_BYTES)?;
    let message = take_message(&mut chunks, &mut unread, length).await?;
    let items = count_items(path, message.get(PREFIX_BYTES..).unwrap_or_default());
    check_range("the number of items in an answer", items, 0..=MAX_LATER_MESSAGE_BYTES / BYTES_PER_ITEM)?;
    Ok(Some((message, (chunks, unread))))
}

/// Returns the length that a message's prefix gives, or 0 if that is cut short.
fn message_length(bytes: &[u8]) -> usize {
    match *bytes {
        [_, a, b, c, d, ..] => u32::from_be_bytes([a, b, c, d]) as usize,
        _ => 0,
    }
}

/// Reads the rest of the message at the start of `unread`, and takes it out with its prefix.
async fn take_message(chunks: &mut BodyDataStream, unread: &mut Vec<u8>, length: usize) -> Result<Vec<u8>, Error> {
    let size = PREFIX_BYTES + length;
    unread.reserve_exact(size.saturating_sub(unread.len()));
    read_until(chunks, unread, size).await?;
    let rest = unread.split_off(size.min(unread.len()));
    Ok(std::mem::replace(unread, rest))
}

/// Appends chunks to `message` until it has `length` bytes, or the body ends.
async fn read_until(chunks: &mut BodyDataStream, message: &mut Vec<u8>, length: usize) -> Result<(), Error> {
    while message.len() < length {
        let next = tokio::time::timeout(STALL_TIMEOUT, chunks.try_next()).await;
        let next =
            next.map_err(|_| Error::new(ErrorKind::DeadlineExceeded, "the rest of the message did not arrive"))?;
        let Some(chunk) = next.map_err(|error| Error::new(ErrorKind::Unavailable, error))? else { break };
        message.extend_from_slice(&chunk);
    }
    Ok(())
}
