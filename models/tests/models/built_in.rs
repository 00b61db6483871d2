//! Tests the built-in models on real weights, and on the tiny checkpoints in `reference`.

use std::sync::{Arc, LazyLock};

use futures::future::join_all;
use precedent_models::{CodeSnippet, Error, Generator, Model, ResponseFormat};
use serde_json::{Value, json};

use crate::{code, models, prompt};

const REFERENCE_DIR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/reference");
/// The outputs of `transformers` for the `tiny` profile's models.
static EXPECTED: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../reference/real.json")).expect("it is JSON"));

fn generator() -> Arc<dyn Generator> {
    models(&[]).generator().expect("the profile has a generator")
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() < 1e-4, "value {index} is {found}, not {expected}");
    }
}

/// Returns the value of the series of `metric` that has all these words in its labels.
fn metric_value(metric: &str, words: &[&str]) -> f64 {
    let page = precedent_telemetry::metrics::exposition();
    let line = page.lines().find(|line| line.starts_with(metric) && words.iter().all(|word| line.contains(word)));
    line.and_then(|line| line.rsplit_once(' ')?.1.parse().ok()).expect("the series exists")
}

#[tokio::test]
async fn embeddings_match_transformers_alone_and_in_a_batch() {
    let embedder = models(&[]).embedder().unwrap();
    let cases: Vec<(String, Vec<f32>)> = serde_json::from_value(EXPECTED["embeddings"].clone()).unwrap();
    // This many texts fill several forward passes, each with texts of both lengths. Trailing spaces make the texts
    // distinct for the cache, and change no token.
    let cases: Vec<_> = cases.iter().cycle().take(19).collect();
    let texts: Vec<_> = cases.iter().enumerate().map(|(index, (text, _))| text.clone() + &" ".repeat(index)).collect();
    let (mut vectors, usage) = embedder.embed("", texts.clone()).await.unwrap();
    assert!(usage.input_tokens > 9 * 256);
    let (first_alone, _) = embedder.embed("alone", texts[..1].to_vec()).await.unwrap();
    vectors.extend(first_alone);
    for (vector, (_, expected)) in vectors.iter().zip(cases.iter().chain(&cases[..1])) {
        assert_eq!(vector.len(), 384);
        assert_close(vector, expected);
    }
}

/// The figures are those of Python's `bert-score`, on this model's last layer.
#[tokio::test]
async fn matching_tokens_gives_the_bert_score() {
    let reference = "Please check this error before the file is used.".to_owned();
    let texts = ["The error from os.Open is ignored.", "Rename this variable.", ""].map(str::to_owned).into();
    let (scores, _) = models(&[]).embedder().unwrap().match_tokens(reference, texts).await.unwrap();
    assert_close(&scores, &[0.510_504, 0.275_499, 0.0]);
}

#[tokio::test]
async fn a_models_key_changes_with_its_quantisation_and_not_its_window() {
    let key = async |settings| models(settings).generator().unwrap().key().await.unwrap();
    assert_eq!(key(&[]).await, key(&[("generation.context_tokens", "4096")]).await);
    assert_ne!(key(&[]).await, key(&[("generation.quantization", "q4")]).await);
}

#[tokio::test]
async fn the_greedy_answer_matches_transformers_with_and_without_quantising() {
    let chat = &EXPECTED["chat"];
    let question = prompt(chat["messages"][1]["content"].as_str().unwrap(), ResponseFormat::Text, 60);
    for quantization in ["none", "q4"] {
        let generator = models(&[("generation.quantization", quantization)]).generator().unwrap();
        let (answer, usage) = generator.generate(question.clone()).await.unwrap();
        assert_eq!(json!(answer), chat["answer"]);
        assert_eq!(json!(usage.input_tokens), chat["input_tokens"]);
    }
}

#[tokio::test]
async fn an_answer_fits_its_schema_whatever_the_prompt_asks() {
    let properties = json!({"line": {"enum": [17, 23]}, "word": {"type": "string", "maxLength": 12}});
    let schema = json!({
        "type": "object",
        "properties": properties,
        "required": ["line", "word"],
        "additionalProperties": false,
    });
    let (answer, _) =
        generator().generate(prompt("Write a long poem.", ResponseFormat::Json(schema), 60)).await.unwrap();
    let answer: Value = serde_json::from_str(&answer).unwrap();
    assert!(answer["line"] == 17 || answer["line"] == 23, "{answer}");
    assert!(answer["word"].as_str().unwrap().chars().count() <= 12, "{answer}");
}

#[tokio::test]
async fn a_cut_off_answer_a_long_prompt_and_a_bad_schema_are_errors() {
    let generator = generator();
    let cut_off = generator.generate(prompt("What is the capital of France?", ResponseFormat::Text, 2)).await;
    assert_eq!(cut_off, Err(Error::CutOff(2)));
    for (prompt, cause) in [
        (prompt(&"word ".repeat(9000), ResponseFormat::Text, 10), "exceed the model's window of 8192"),
        (prompt("Hello", ResponseFormat::Json(json!({"type": "colour"})), 10), "json_schema cannot be enforced"),
    ] {
        let error = generator.generate(prompt).await.unwrap_err();
        assert!(matches!(&error, Error::Invalid(message) if message.contains(cause)), "{error}");
    }
}

#[tokio::test]
async fn the_refiner_answers_with_code() {
    let refiner = models(&[]).refiner().unwrap();
    let (code, usage) = refiner.revise(code("def add(a, b):\n    return a - b"), "This should add.").await.unwrap();
    assert!(code.starts_with("def add(a, b):\n"), "{code}");
    assert!(!code.contains("```"), "{code}");
    assert!(usage.output_tokens > 0);
}

#[tokio::test]
async fn a_text_is_embedded_once_in_each_scope_and_keeps_its_vector() {
    let embedder = models(&[]).embedder().unwrap();
    let texts = ["a + b", "return nil", "a + b"].map(str::to_owned);
    let (vectors, first) = embedder.embed("one", texts.to_vec()).await.unwrap();
    let (again, cached) = embedder.embed("one", texts.to_vec()).await.unwrap();
    let (elsewhere, other) = embedder.embed("two", texts[..2].to_vec()).await.unwrap();
    assert_eq!(again, vectors);
    assert_eq!(elsewhere, vectors[..2]);
    assert_eq!(vectors[2], vectors[0]);
    assert_eq!([first, cached, other].map(|usage| usage.input_tokens), [10, 0, 10]);
}

#[tokio::test]
async fn drafted_batched_and_cached_revisions_equal_plain_ones_even_when_quantised() {
    let text = "def mean(values):\n    total = 0\n    for value in values:\n        total += value\n    return total / len(values)";
    let comments = ["Call it average.", "The list may be empty.", "Add a docstring."];
    let refiner =
        |draft| models(&[("generation.quantization", "q8"), ("refinement.draft_tokens", draft)]).refiner().unwrap();
    let plain = refiner("0");
    let drafting = refiner("16");
    let together = join_all(comments.map(|comment| drafting.revise(code(text), comment))).await;
    for (comment, found) in comments.into_iter().zip(together) {
        let expected = plain.revise(CodeSnippet { cache_scope: comment, ..code(text) }, comment).await;
        assert_eq!(found.unwrap().0, expected.unwrap().0);
    }
    assert!(metric_value("precedent_inference_draft_tokens_total", &["SmolLM2", "accepted"]) > 30.0);
}

#[tokio::test]
async fn tokens_that_a_schema_forces_take_no_forward_pass() {
    let path = format!("{REFERENCE_DIR}/qwen2/model.gguf");
    let generator = models(&[("generation.model", &path)]).generator().unwrap();
    let key = "the_rest_of_this_long_key_is_forced";
    let schema = json!({
        "type": "object",
        "properties": {key: {"enum": [1, 2]}},
        "required": [key],
        "additionalProperties": false,
    });
    let (answer, usage) = generator.generate(prompt("one", ResponseFormat::Json(schema), 60)).await.unwrap();
    assert!(serde_json::from_str::<Value>(&answer).unwrap()[key].is_u64());
    assert!(usage.output_tokens > 30);
    assert!(metric_value("precedent_inference_batch_size_count", &[&format!("{path}\"")]) <= 3.0);
}

#[tokio::test]
async fn a_gguf_file_is_read_like_the_folder_that_it_was_made_from() {
    let letters = ResponseFormat::Json(json!({"type": "string", "pattern": "^[a-z]{30}$"}));
    let question = prompt("the sum of  12 and the rest<|end|>\n", letters, 40);
    for architecture in ["llama", "qwen3"] {
        let answer = async |file| {
            let generator =
                models(&[("generation.model", &format!("{REFERENCE_DIR}/{architecture}/{file}"))]).generator().unwrap();
            generator.generate(question.clone()).await.map(|(text, usage)| (text, usage.input_tokens)).unwrap()
        };
        assert_eq!(answer("model.gguf").await, answer("").await);
    }
}

#[tokio::test]
async fn a_truncated_gguf_file_is_refused_with_the_reason() {
    let whole = std::fs::read(format!("{REFERENCE_DIR}/llama/model.gguf")).unwrap();
    for (length, cause) in
        [(0, "not a whole GGUF file"), (900, "not a whole GGUF file"), (whole.len() - 99, "download it again")]
    {
        let file = tempfile::NamedTempFile::with_suffix(".GGUF").unwrap();
        std::fs::write(&file, &whole[..length]).unwrap();
        let generator = models(&[("generation.model", file.path().to_str().unwrap())]).generator().unwrap();
        let error = generator.load().await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_small_kv_cache_narrows_the_window() {
    let generator = models(&[("generation.kv_cache", "9 MiB")]).generator().unwrap();
    assert_eq!(generator.count(Vec::new()).await.unwrap().0, 192);
    let error = generator.generate(prompt("Hello", ResponseFormat::Text, 190)).await.unwrap_err();
    assert!(matches!(&error, Error::Invalid(message) if message.contains("kv_cache")), "{error}");
}

#[tokio::test]
async fn a_t5_that_was_not_tuned_is_refused_as_a_refiner() {
    let error = models(&[("refinement.model", "google-t5/t5-small")]).refiner().unwrap().load().await.unwrap_err();
    assert!(error.to_string().contains("models/finetune.py"), "{error}");
}

#[tokio::test]
async fn a_model_of_the_wrong_kind_or_at_a_wrong_path_is_refused_with_the_reason() {
    let encoder = concat!(env!("CARGO_MANIFEST_DIR"), "/reference/modernbert");
    for (folder, cause) in
        [(encoder, "the built-in decoder runs llama"), ("./nowhere", "./nowhere is neither a folder nor")]
    {
        let error = models(&[("generation.model", folder)]).generator().unwrap().load().await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_token_count_equals_the_input_tokens_of_the_answer() {
    let question = prompt("Say yes.", ResponseFormat::Text, 60);
    let (window, counts) = generator().count(vec![question.clone()]).await.unwrap();
    let (_, usage) = generator().generate(question).await.unwrap();
    assert_eq!(window, 8192);
    assert_eq!(counts[0], usage.input_tokens);
}

#[tokio::test]
async fn the_token_estimate_is_never_below_the_real_count() {
    let lock_file = include_str!("../../../Cargo.lock");
    let checksums: String = lock_file.lines().filter(|line| line.starts_with("checksum")).take(40).collect();
    let ordinary = [
        include_str!("built_in.rs"),
        include_str!("../../../README.md"),
        include_str!("../../../compose.yaml"),
        &checksums,
    ];
    let unusual = ["設定を読み込む。", "\t\t\t}\n", "1, 22, 333 ", "aB3+xYz/Qk9w", "🦀"].map(|text| text.repeat(50));
    let texts = ordinary.into_iter().chain(unusual.iter().map(String::as_str));
    let prompts: Vec<_> = texts.map(|text| prompt(text, ResponseFormat::Text, 1)).collect();
    let (_, counts) = generator().count(prompts.clone()).await.unwrap();
    for (prompt, count) in prompts.iter().zip(counts) {
        let estimate = precedent_text::estimate_tokens(&prompt.instructions, &prompt.input);
        assert!(estimate >= count as usize, "{estimate} for {count}: {}", &prompt.input[..24]);
    }
}
