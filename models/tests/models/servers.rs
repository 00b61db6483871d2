//! Tests the client against what particular servers say and refuse.

use precedent_models::ResponseFormat;
use precedent_settings::CheckStatus;
use serde_json::{Value, json};

use crate::mock_server::{completion, refusal, reply, server, server_with};
use crate::prompt;

fn listed_by(owner: &str) -> Value {
    json!({"/v1/models": {"data": [{"id": "big", "owned_by": owner, "max_model_len": 16384}]}, "/tokenize": {"count": 100}})
}

#[tokio::test]
async fn each_server_is_asked_for_its_window_and_a_setting_only_caps_it() {
    let lite_llm = json!({"model_name": "big", "model_info": {"max_input_tokens": 16384}});
    for pages in [
        listed_by("vllm"),
        listed_by("sglang"),
        json!({"/props": {"default_generation_settings": {"n_ctx": 16384}}}),
        json!({"/api/ps": {"models": [{"name": "big:latest", "context_length": 16384}]}}),
        json!({"/v1/model/info": {"data": [lite_llm]}}),
    ] {
        for (cap, window) in [(None, 16384), (Some("8192"), 8192), (Some("99999"), 16384)] {
            let settings = Vec::from_iter(cap.map(|cap| ("generation.context_tokens", cap)));
            let (mut models, _) = server_with(pages.clone(), &settings, |_, _| completion("a")).await;
            assert_eq!(models.generator().unwrap().known_window().await.unwrap(), Some(window), "{pages}");
        }
    }
    let (mut silent, _) = server(|_, _| completion("a")).await;
    assert_eq!(silent.generator().unwrap().known_window().await.unwrap(), None);
}

#[tokio::test]
async fn vllm_counts_the_tokens_and_is_sent_no_bound_on_a_string() {
    let (mut models, requests) = server_with(listed_by("vllm"), &[], |_, _| completion("{}")).await;
    let generator = models.generator().unwrap();
    let schema = json!({"properties": {"maxLength": {"type": "string", "minLength": 1, "maxLength": 9}}});
    let prompt = prompt(&"a ".repeat(20_000), ResponseFormat::Json(schema), 9);
    assert_eq!(generator.count(vec![prompt.clone()]).await.unwrap(), (16384, vec![148]));

    generator.generate(prompt).await.unwrap();
    let sent = &requests.lock()[0]["response_format"]["json_schema"]["schema"];
    assert_eq!(*sent, json!({"properties": {"maxLength": {"type": "string"}}}));
}

#[tokio::test]
async fn openais_reasoning_models_get_the_fields_that_they_take() {
    let (mut models, requests) = server(|body, _| {
        let has = |field| body.get(field).is_some();
        if has("chat_template_kwargs") {
            refusal("Unknown parameter: 'chat_template_kwargs'.", Some("chat_template_kwargs"))
        } else if has("max_tokens") {
            refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", Some("max_tokens"))
        } else if has("temperature") {
            refusal("Unsupported value: 'temperature' does not support 0 with this model.", Some("temperature"))
        } else if body["reasoning_effort"] == "none" {
            refusal("Unsupported value: 'reasoning_effort' does not support 'none'.", Some("reasoning_effort"))
        } else {
            completion("{}")
        }
    })
    .await;
    models.generator().unwrap().generate(prompt("Hello", ResponseFormat::Json(json!({})), 9)).await.unwrap();
    let requests = requests.lock();
    assert_eq!(requests.len(), 5);
    assert_eq!((&requests[4]["max_completion_tokens"], &requests[4]["reasoning_effort"]), (&json!(9), &json!("low")));
    assert_eq!(requests[4]["response_format"]["json_schema"]["strict"], true);
}

#[tokio::test]
async fn doctor_names_the_flag_for_each_lack() {
    let (mut models, _) = server_with(listed_by("vllm"), &[], |body, _| match body.get("tools") {
        Some(_) => refusal(r#""auto" tool choice requires --enable-auto-tool-choice"#, None),
        None => reply(&json!({"content": "{}", "reasoning": "Hm."}), "stop", 7),
    })
    .await;
    let checks = models.generator().unwrap().check().await;
    let expected = [
        ("model", CheckStatus::Passed, "(vLLM)"),
        ("window", CheckStatus::Passed, "16384 tokens"),
        ("schema", CheckStatus::Warning, "--structured-outputs-config"),
        ("tools", CheckStatus::Warning, "--tool-call-parser"),
        ("reasoning", CheckStatus::Warning, "`generation.reasoning`"),
    ];
    assert_eq!(checks.len(), expected.len());
    for (check, (subject, status, words)) in checks.iter().zip(expected) {
        assert!(check.subject == subject && check.status == status && check.message.contains(words), "{check:?}");
    }
}
