//! The handler of `Ask`.

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use precedent_automation::Reviewer;
use precedent_domain::{Error, MAX_LINE_CHARS, MAX_QUESTION_BYTES, check_range, short_line};
use precedent_engine::{Event, Question, ReviewOptions, catch_panic};
use precedent_proto::v1::{self, ask_request, ask_response};
use precedent_wire::encode;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};
use tracing::Instrument;

use super::client_snapshot::ClientSnapshot;
use super::decode;
use super::stack::Call;
use crate::status;

/// The number of phrases on the model's reading that wait for a slow caller. Further ones are dropped.
const READING_BUFFER: usize = 16;

pub(super) type Responses = BoxStream<'static, Result<v1::AskResponse, Status>>;

/// The work is done as the response is polled, so it ends when the caller hangs up.
pub(super) async fn ask(
    call: Call,
    request: v1::Question,
    answers: Streaming<v1::AskRequest>,
) -> Result<Responses, Error> {
    check_range("the size of the question", request.text.trim().len(), 1..=MAX_QUESTION_BYTES)?;
    let question = Question { text: request.text.trim().to_owned(), ..Question::default() };
    let mut change = request.change.unwrap_or_default();
    let ReviewOptions { effort, no_cache, .. } = decode::take_review_options(&mut change);
    let options = ReviewOptions { effort, no_cache, ..ReviewOptions::default() };
    let (snapshot, queries) = ClientSnapshot::new();
    let (reading_sender, readings) = mpsc::channel(READING_BUFFER);

    let checkout = snapshot.clone();
    let answering = async move {
        let on_event = |event: Event<'_>| {
            if let Event::Reading(phrase) = event {
                let _ = reading_sender.try_send(short_line(phrase, MAX_LINE_CHARS));
            }
        };
        if !change.pull_request.is_empty() {
            return call
                .components
                .automation
                .answer(&call.context, &change.pull_request, question, options, &on_event)
                .await;
        }
        let reviews = &call.components.reviews;
        let mut change = call
            .deadline()
            .run(reviews.analyse_holding(call.holds(), decode::change(&call, change)?, options))
            .await??;
        change.set_snapshot(Ok(checkout));
        reviews.answer(&call.context, change.to_discussed(), question, &on_event).await
    };
    let result = stream::once(catch_panic(answering).in_current_span());
    let result =
        result.map_ok(|answer| ask_response::Message::Answer(encode::answer(answer))).map_err(status::from_error);

    let readings = ReceiverStream::new(readings).map(ask_response::Message::Reading);
    let queries = stream::select(queries.map(ask_response::Message::Query), readings).map(Ok);
    let answers = answers.map(|request| match request.ok()?.message? {
        ask_request::Message::Answer(answer) => Some(answer),
        ask_request::Message::Question(_) => None,
    });
    Ok(snapshot.serve(result, queries, answers).map_ok(|message| v1::AskResponse { message: Some(message) }).boxed())
}
