//! The engine's models, as calls to the embedding, generation and refinement services.

use async_trait::async_trait;
use precedent_analysis::Redacted;
use precedent_domain::{Error, ErrorKind, Stage};
use precedent_engine::{
    CallScope, CallTracker, CallUsage, Conversation, Generation, Message, Model, ModelPrompt, Reply, Revision,
    TokenCounts, Turn,
};
use precedent_proto::MAX_MESSAGE_BYTES;
use precedent_proto::v1::embedding_service_client::EmbeddingServiceClient;
use precedent_proto::v1::generation_service_client::GenerationServiceClient;
use precedent_proto::v1::refinement_service_client::RefinementServiceClient;
use precedent_proto::v1::{self, revision};
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

use super::conversation::{chat_request, turn};
use super::transport::ServiceClients;

#[async_trait]
impl Model for ServiceClients {
    async fn count_tokens(&self, scope: &CallScope, prompts: Vec<ModelPrompt>) -> Result<Reply<TokenCounts>, Error> {
        let request = v1::CountTokensRequest { prompts: prompts.into_iter().map(generate_request).collect() };
        let send = |channel, request| async { GenerationServiceClient::new(channel).count_tokens(request).await };
        let response = self.generation(scope).call_quietly(request, send).await?;
        let known_window = Some(response.known_window).filter(|&window| window > 0);
        let counts =
            TokenCounts { window: response.window, known_window, sizes: response.tokens, caveat: response.caveat };
        Ok(reply(counts, response.work))
    }

    async fn generate(&self, scope: &CallScope, prompt: ModelPrompt) -> Result<Reply<Generation>, Error> {
        let request = v1::GenerateRequest { cache_scope: scope.cache_scope.clone(), ..generate_request(prompt) };
        let send = |channel, request| async { GenerationServiceClient::new(channel).generate(request).await };
        let response = self.generation(scope).call(request, send).await?;
        Ok(reply(Generation { text: response.text, caveat: response.caveat }, response.work))
    }

    async fn chat(&self, scope: &CallScope, conversation: &mut Conversation) -> Result<Reply<Turn>, Error> {
        let request = chat_request(conversation, scope);
        let preferred = conversation.replica.as_ref().and_then(|address| address.parse().ok());
        let send = |channel, request| async { GenerationServiceClient::new(channel).chat(request).await };
        let (response, replica) = self.generation(scope).call_preferring(preferred, request, send).await?;
        let turn = turn(response.message.unwrap_or_default());
        conversation.replica = Some(replica.to_string());
        conversation.messages.push(Message::Assistant(turn.clone()));
        Ok(reply(turn, response.work))
    }

    async fn identify_refiner(&self, scope: &CallScope) -> Result<CallUsage, Error> {
        let response = self.refinement(scope).call_quietly(v1::ReviseRequest::default(), send_revise).await?;
        Ok(usage(response.work))
    }

    async fn revise(
        &self,
        scope: &CallScope,
        path: &str,
        code: Redacted,
        comment: Redacted,
    ) -> Result<Reply<Revision>, Error> {
        let request = v1::ReviseRequest {
            path: path.to_owned(),
            code: code.into(),
            comments: vec![comment.into()],
            cache_scope: scope.cache_scope.clone(),
        };
        let mut response = self.refinement(scope).call(request, send_revise).await?;
        check_count(Stage::Refinement, response.revisions.len(), 1)?;
        let revision = match response.revisions.remove(0).outcome {
            Some(revision::Outcome::Code(code)) => Revision::Code(code),
            Some(revision::Outcome::Error(cause)) => Revision::Unusable(cause),
            None => {
                return Err(Error::at(
                    Stage::Refinement,
                    ErrorKind::DependencyFailed,
                    "the service sent an empty revision",
                ));
            }
        };
        Ok(reply(revision, response.work))
    }

    async fn embed(&self, scope: &CallScope, texts: Vec<Redacted>) -> Result<Reply<Vec<Vec<f32>>>, Error> {
        let text_count = texts.len();
        let request = v1::EmbedRequest { texts: into_strings(texts), cache_scope: scope.cache_scope.clone() };
        let send = |channel, request| async {
            EmbeddingServiceClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES).embed(request).await
        };
        let response = self.embedding(scope).call(request, send).await?;
        check_count(Stage::Embedding, response.vectors.len(), text_count)?;
        Ok(reply(response.vectors.into_iter().map(|vector| vector.values).collect(), response.work))
    }
}

/// The gateway's own uses of the embedder, outside the engine.
impl ServiceClients {
    /// Returns one vector for each text.
    pub(crate) async fn embed_texts(
        &self,
        calls: &CallTracker,
        texts: Vec<Redacted>,
    ) -> Result<Reply<Vec<Vec<f32>>>, Error> {
        calls.call(Stage::Embedding, self.embed(calls.scope(), texts)).await
    }

    /// Returns the name of the embedding model.
    pub(crate) async fn embedding_model(&self, calls: &CallTracker) -> Result<String, Error> {
        Ok(self.embed_texts(calls, Vec::new()).await?.usage.model)
    }

    /// Returns each text's BERTScore against `reference`.
    pub(crate) async fn score_texts(
        &self,
        calls: &CallTracker,
        reference: Redacted,
        texts: Vec<Redacted>,
    ) -> Result<Reply<Vec<f32>>, Error> {
        let text_count = texts.len();
        let scoring = async {
            let send = |channel, request| async { EmbeddingServiceClient::new(channel).match_tokens(request).await };
            let response = self
                .embedding(calls.scope())
                .call(v1::MatchTokensRequest { reference: reference.into(), texts: into_strings(texts) }, send)
                .await?;
            check_count(Stage::Embedding, response.scores.len(), text_count)?;
            Ok(reply(response.scores, response.work))
        };
        calls.call(Stage::Embedding, scoring).await
    }
}

async fn send_revise(
    channel: Channel,
    request: Request<v1::ReviseRequest>,
) -> Result<Response<v1::ReviseResponse>, Status> {
    RefinementServiceClient::new(channel).revise(request).await
}

fn into_strings(texts: Vec<Redacted>) -> Vec<String> {
    texts.into_iter().map(String::from).collect()
}

fn generate_request(ModelPrompt { instructions, input, json_schema, max_tokens }: ModelPrompt) -> v1::GenerateRequest {
    v1::GenerateRequest {
        instructions: instructions.into(),
        input: input.into(),
        json_schema,
        max_tokens,
        cache_scope: String::new(),
    }
}

fn reply<T>(value: T, work: Option<v1::Work>) -> Reply<T> {
    Reply { value, usage: usage(work) }
}

fn usage(work: Option<v1::Work>) -> CallUsage {
    let v1::Work { model, model_key, input_tokens, cached_tokens, output_tokens, compute_ms } =
        work.unwrap_or_default();
    CallUsage { model, model_key, input_tokens, cached_tokens, output_tokens, compute_ms }
}

fn check_count(stage: Stage, results: usize, inputs: usize) -> Result<(), Error> {
    if results != inputs {
        let message = format!("the service sent {results} results for {inputs} inputs");
        return Err(Error::at(stage, ErrorKind::DependencyFailed, message));
    }
    Ok(())
}
