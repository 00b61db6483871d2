//! Tests the remote models against a mock of an OpenAI-compatible server.

use std::time::{Duration, Instant};

use axum::Json;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use precedent_models::{Error, Models, ResponseFormat};
use serde_json::{Value, json};

use crate::mock_server::{Answerer, completion, refusal, reply, server, server_with};
use crate::prompt;

async fn generate_json(models: &mut Models) -> Result<String, Error> {
    Ok(models.generator()?.generate(prompt("Hello", ResponseFormat::Json(json!({"type": "object"})), 50)).await?.0)
}

#[tokio::test]
async fn a_request_carries_the_schema_and_needs_no_tools() {
    let (mut models, requests) = server(|_, _| completion("<think>[]</think>{}")).await;
    assert_eq!(generate_json(&mut models).await.unwrap(), "{}");
    let expected = json!({
        "model": "big",
        "messages": [{"role": "system", "content": "Answer in one short sentence."}, {"role": "user", "content": "Hello"}],
        "max_tokens": 50,
        "temperature": 0,
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": {"type": "object"}, "strict": true}},
        "chat_template_kwargs": {"enable_thinking": false},
        "reasoning_effort": "none",
    });
    assert_eq!(*requests.lock(), [expected]);
}

#[tokio::test]
async fn a_refusal_that_names_no_field_costs_only_the_one_at_fault_and_only_once() {
    let (mut models, requests) = server(|body, _| match body.get("reasoning_effort") {
        Some(_) => StatusCode::BAD_REQUEST.into_response(),
        None => completion("{}"),
    })
    .await;
    let generator = models.generator().unwrap();
    for _ in 0..2 {
        requests.lock().clear();
        generator.generate(prompt("Hello", ResponseFormat::Text, 9)).await.unwrap();
    }
    let [request] = &requests.lock()[..] else { panic!("the dialect was not remembered") };
    assert_eq!(request["chat_template_kwargs"], json!({"enable_thinking": false}));
    assert_eq!(request["temperature"], 0);
}

#[tokio::test]
async fn one_chance_refusal_costs_no_field() {
    let (mut models, requests) =
        server(|_, earlier| if earlier == 0 { refusal("No.", None) } else { completion("{}") }).await;
    generate_json(&mut models).await.unwrap();
    let requests = requests.lock();
    assert_eq!(requests[0], requests[1]);
}

#[tokio::test]
async fn extra_fields_are_merged_and_a_null_removes_one() {
    let extra = r#"{"top_k": 20, "temperature": null, "chat_template_kwargs": {"a": 1}}"#;
    let (mut models, requests) =
        server_with(json!({}), &[("generation.extra_body", extra)], |_, _| completion("{}")).await;
    generate_json(&mut models).await.unwrap();
    let request = &requests.lock()[0];
    assert_eq!((&request["top_k"], request.get("temperature")), (&json!(20), None));
    assert_eq!(request["chat_template_kwargs"], json!({"enable_thinking": false, "a": 1}));
}

#[tokio::test]
async fn a_model_that_must_reason_gets_room_for_it_from_then_on() {
    let thinks: Answerer = |body, _| match body["max_tokens"].as_u64() {
        Some(2500..) => reply(&json!({"content": "{}", "reasoning_content": "Hm."}), "stop", 7),
        _ => reply(&json!({"content": "", "reasoning_content": "Hm."}), "length", 7),
    };
    let (mut models, requests) = server(thinks).await;
    let generator = models.generator().unwrap();
    for _ in 0..2 {
        assert_eq!(generator.generate(prompt("Hello", ResponseFormat::Text, 50)).await.unwrap().0, "{}");
    }
    assert_eq!(Vec::from_iter(requests.lock().iter().map(|request| request["max_tokens"].clone())), [50, 8242, 8242]);

    let (mut models, _) = server_with(json!({}), &[("generation.reasoning_tokens", "100")], thinks).await;
    assert!(generate_json(&mut models).await.unwrap_err().to_string().contains("raise `generation.reasoning_tokens`"));
}

#[tokio::test]
async fn a_prompt_that_the_server_cut_is_an_error_but_an_absurd_count_is_not() {
    let long = prompt(&"a word ".repeat(2000), ResponseFormat::Text, 9);
    let (mut models, _) =
        server(|body, _| reply(&json!({"content": "a"}), "stop", (body["messages"].to_string().len() / 4).min(2048)))
            .await;
    let error = models.generator().unwrap().generate(long.clone()).await.unwrap_err();
    assert!(error.to_string().contains("cut the prompt to 2048 tokens"), "{error}");

    let absurd: [Answerer; 3] = [
        |_, _| reply(&json!({"content": "a"}), "stop", 0),
        |_, _| reply(&json!({"content": "a"}), "stop", 1024),
        |_, _| reply(&json!({"content": "a"}), "stop", usize::MAX),
    ];
    for answer in absurd {
        let (mut models, _) = server(answer).await;
        assert_eq!(models.generator().unwrap().generate(long.clone()).await.unwrap().0, "a");
    }
}

#[tokio::test]
async fn a_round_count_that_includes_the_schema_is_no_sign_of_a_cut() {
    let count = |body: &Value, _| {
        let padding = body["messages"].to_string().matches("Please read on.").count() * 4;
        reply(&json!({"content": "{}"}), "stop", padding + if body["response_format"].is_null() { 200 } else { 512 })
    };
    let (mut models, requests) = server(count).await;
    let with_schema = prompt(&"a word ".repeat(300), ResponseFormat::Json(json!({"type": "object"})), 9);
    assert_eq!(models.generator().unwrap().generate(with_schema).await.unwrap().0, "{}");
    assert_eq!(requests.lock().len(), 2, "the count was in doubt, and one longer prompt settled it");
}

#[tokio::test]
async fn transient_failures_are_retried_no_sooner_than_the_server_asks() {
    let (mut models, _) = server(|_, earlier| match earlier {
        0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "2")]).into_response(),
        1 => StatusCode::BAD_GATEWAY.into_response(),
        _ => completion("{}"),
    })
    .await;
    let started = Instant::now();
    assert_eq!(generate_json(&mut models).await.unwrap(), "{}");
    assert!(started.elapsed() >= Duration::from_secs(2));
}

#[tokio::test]
async fn a_failure_that_is_no_outage_gets_three_attempts() {
    let (mut models, requests) = server(|_, _| StatusCode::INTERNAL_SERVER_ERROR.into_response()).await;
    let error = generate_json(&mut models).await.unwrap_err();
    assert!(error.to_string().ends_with("answered HTTP 500"), "{error}");
    assert_eq!(requests.lock().len(), 3);
}

#[tokio::test]
async fn a_pause_that_is_too_long_to_wait_is_named_at_once() {
    let (mut models, requests) =
        server(|_, _| (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3600")]).into_response()).await;
    let error = generate_json(&mut models).await.unwrap_err();
    assert!(error.to_string().ends_with("HTTP 429, and asks to wait 3600 s"), "{error}");
    assert_eq!(requests.lock().len(), 1);
}

#[tokio::test]
async fn each_failure_says_what_to_check() {
    let cases: [(Answerer, &str); 5] = [
        (
            |_, _| (StatusCode::UNAUTHORIZED, Json(json!({"error": {"message": "bad key s3cret"}}))).into_response(),
            "HTTP 401 (bad key ***); check the role's `api_key`",
        ),
        (
            |_, _| (StatusCode::BAD_REQUEST, Json(json!({"message": "maximum context length"}))).into_response(),
            "does not fit the model's window: HTTP 400 (maximum context length)",
        ),
        (
            |_, _| (StatusCode::TEMPORARY_REDIRECT, [("location", "/elsewhere")]).into_response(),
            "redirects are not followed",
        ),
        (|_, _| "<html>Sign in</html>".into_response(), "did not answer in the OpenAI format"),
        (|_, _| Json(json!({"choices": [{"message": {"content": null, "reasoning": "{}"}}]})).into_response(), "empty"),
    ];
    for (answer, expected) in cases {
        let (mut models, _) = server(answer).await;
        let error = generate_json(&mut models).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn remote_vectors_come_back_in_order_and_of_unit_length() {
    let (models, requests) = server(|body, _| {
        let texts = body["input"].as_array().unwrap().iter().enumerate().rev();
        let row = |(index, text): (usize, &Value)| {
            let embedding = if text == "a" { [3, 4] } else { [0, 2] };
            json!({"index": index, "embedding": embedding})
        };
        Json(json!({"data": texts.map(row).collect::<Vec<_>>()})).into_response()
    })
    .await;
    let texts = ["a", "b"].repeat(20).into_iter().map(String::from).collect();
    let (vectors, _) = models.embedder().unwrap().embed("", texts).await.unwrap();
    assert_eq!(vectors, [[0.6, 0.8], [0.0, 1.0]].repeat(20));
    assert_eq!(requests.lock().len(), 2);
}

#[tokio::test]
async fn an_answer_is_read_after_each_odd_failure_and_in_each_odd_form() {
    fn after(first: impl IntoResponse, earlier: usize) -> axum::response::Response {
        if earlier == 0 { first.into_response() } else { completion("{}") }
    }
    fn event(text: &str) -> String {
        format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}))
    }
    let cases: [Answerer; 8] = [
        |_, earlier| after(Json(json!({"error": {"message": "Slow down.", "code": 429}})), earlier),
        |_, earlier| after(Json(json!({"choices": []})), earlier),
        |_, earlier| after(event("{"), earlier),
        |_, earlier| after(refusal("Could not finish: max_tokens or model output limit was reached.", None), earlier),
        |body, _| {
            after(refusal("`max_tokens` must be less than or equal to 20", None), usize::from(body["max_tokens"] == 20))
        },
        |_, _| (event("{") + &event("}") + "data: [DONE]").into_response(),
        |_, _| reply(&json!({"tool_calls": [{"function": {"name": "json_tool_call", "arguments": "{}"}}]}), "stop", 7),
        |_, _| reply(&json!({"content": "{}\n\n\n"}), "length", 7),
    ];
    for (index, answer) in cases.into_iter().enumerate() {
        let (mut models, _) = server(answer).await;
        assert_eq!(generate_json(&mut models).await.as_deref().map(str::trim), Ok("{}"), "case {index}");
    }
}

#[tokio::test]
async fn one_refused_schema_does_not_cost_the_next_its_enforcement() {
    let (mut models, requests) =
        server(|body, _| match body["response_format"]["json_schema"]["schema"]["type"].as_str() {
            Some("bad") => refusal("Invalid schema for response_format.", None),
            _ => completion("{}"),
        })
        .await;
    let generator = models.generator().unwrap();
    for kind in ["object", "bad", "object"] {
        generator.generate(prompt("Hello", ResponseFormat::Json(json!({"type": kind})), 9)).await.unwrap();
    }
    let requests = requests.lock();
    assert_eq!(requests.first(), requests.last());
}
