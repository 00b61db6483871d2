use std::sync::{Arc, LazyLock};

use futures::future::join_all;
use precedent_models::{Code, Error, Generator, Model, Shape};
use serde_json::{Value, json};

use crate::{code, models, prompt};

const REFERENCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/reference");
static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../reference/real.json")).expect("it is JSON"));

fn generator() -> Arc<dyn Generator> {
    models(&[]).generator().expect("the profile has a generator")
}

/// The value of the series of this metric that has all these words in its labels.
fn series(metric: &str, words: &[&str]) -> f64 {
    let page = precedent_platform::telemetry::metrics::exposition();
    let line = page.lines().find(|line| line.starts_with(metric) && words.iter().all(|word| line.contains(word)));
    line.and_then(|line| line.rsplit_once(' ')?.1.parse().ok()).expect("the series exists")
}

#[tokio::test]
async fn embeddings_match_transformers_alone_and_in_a_batch() {
    let embedder = models(&[]).embedder().unwrap();
    let cases: Vec<(String, Vec<f32>)> = serde_json::from_value(REFERENCE["embeddings"].clone()).unwrap();
    // Enough for several forward passes, each with texts of both lengths nearby.
    let distinct =
        |(index, (text, vector)): (usize, &(String, _))| (text.clone() + &" ".repeat(index), Vec::clone(vector));
    let cases: Vec<_> = cases.iter().cycle().take(19).enumerate().map(distinct).collect();
    let (mut vectors, usage) = embedder.embed("", cases.iter().map(|(text, _)| text.clone()).collect()).await.unwrap();
    assert!(usage.input_tokens > 9 * 256);
    vectors.extend(embedder.embed("alone", vec![cases[0].0.clone()]).await.unwrap().0);
    for (vector, (_, expected)) in vectors.iter().zip(cases.iter().chain(&cases[..1])) {
        assert_eq!(vector.len(), 384);
        assert!(vector.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{:?}", &vector[..16]);
    }
}

/// The figures are those of Python's `bert-score`, on this model's last layer.
#[tokio::test]
async fn matching_tokens_gives_the_bert_score() {
    let reference = "Please check this error before the file is used.".to_owned();
    let texts = ["The error from os.Open is ignored.", "Rename this variable.", ""].map(str::to_owned).into();
    let (scores, _) = models(&[]).embedder().unwrap().match_tokens(reference, texts).await.unwrap();
    assert!(scores.iter().zip([0.510_504, 0.275_499, 0.0]).all(|(a, b)| (a - b).abs() < 1e-4), "{scores:?}");
}

#[tokio::test]
async fn a_models_key_changes_with_its_quantisation_and_not_its_window() {
    let key = async |settings| models(settings).generator().unwrap().key().await.unwrap();
    assert_eq!(key(&[]).await, key(&[("generation.context_tokens", "4096")]).await);
    assert_ne!(key(&[]).await, key(&[("generation.quantization", "q4")]).await);
}

#[tokio::test]
async fn the_greedy_answer_matches_transformers_with_and_without_quantising() {
    let chat = &REFERENCE["chat"];
    let question = prompt(chat["messages"][1]["content"].as_str().unwrap(), Shape::Text, 60);
    for quantization in ["none", "q4"] {
        let generator = models(&[("generation.quantization", quantization)]).generator().unwrap();
        let (answer, usage) = generator.generate(question.clone()).await.unwrap();
        assert_eq!((&json!(answer), &json!(usage.input_tokens)), (&chat["answer"], &chat["input_tokens"]));
    }
}

#[tokio::test]
async fn an_answer_fits_its_schema_whatever_the_prompt_asks() {
    let properties = json!({"line": {"enum": [17, 23]}, "word": {"type": "string", "maxLength": 12}});
    let schema = json!({"type": "object", "properties": properties, "required": ["line", "word"], "additionalProperties": false});
    let (answer, _) = generator().generate(prompt("Write a long poem.", Shape::Json(schema), 60)).await.unwrap();
    let answer: Value = serde_json::from_str(&answer).unwrap();
    assert!(answer["line"] == 17 || answer["line"] == 23, "{answer}");
    assert!(answer["word"].as_str().unwrap().chars().count() <= 12, "{answer}");
}

#[tokio::test]
async fn what_cannot_be_answered_whole_is_an_error() {
    let generator = generator();
    assert_eq!(
        generator.generate(prompt("What is the capital of France?", Shape::Text, 2)).await,
        Err(Error::CutOff(2))
    );
    for (prompt, cause) in [
        (prompt(&"word ".repeat(9000), Shape::Text, 10), "exceed the model's window of 8192"),
        (prompt("Hello", Shape::Json(json!({"type": "colour"})), 10), "json_schema cannot be enforced"),
    ] {
        let error = generator.generate(prompt).await.unwrap_err();
        assert!(matches!(&error, Error::Invalid(message) if message.contains(cause)), "{error}");
    }
}

#[tokio::test]
async fn the_refiner_answers_with_code() {
    let refiner = models(&[]).refiner().unwrap();
    let (code, usage) = refiner.revise(code("def add(a, b):\n    return a - b"), "This should add.").await.unwrap();
    assert!(code.starts_with("def add(a, b):\n") && !code.contains("```"), "{code}");
    assert!(usage.output_tokens > 0);
}

#[tokio::test]
async fn a_text_is_read_once_in_each_scope_and_keeps_its_vector() {
    let (embedder, texts) = (models(&[]).embedder().unwrap(), ["a + b", "return nil", "a + b"].map(str::to_owned));
    let (vectors, first) = embedder.embed("one", texts.to_vec()).await.unwrap();
    let (again, cached) = embedder.embed("one", texts.to_vec()).await.unwrap();
    let (elsewhere, other) = embedder.embed("two", texts[..2].to_vec()).await.unwrap();
    assert_eq!((&again, &elsewhere[..], &vectors[2]), (&vectors, &vectors[..2], &vectors[0]));
    assert_eq!([first, cached, other].map(|usage| usage.input_tokens), [10, 0, 10]);
}

#[tokio::test]
async fn drafted_batched_and_cached_revisions_equal_plain_ones_even_when_quantised() {
    let text = "def mean(values):\n    total = 0\n    for value in values:\n        total += value\n    return total / len(values)";
    let comments = ["Call it average.", "The list may be empty.", "Add a docstring."];
    let refiner =
        |draft| models(&[("generation.quantization", "q8"), ("refinement.draft_tokens", draft)]).refiner().unwrap();
    let (plain, fast) = (refiner("0"), refiner("16"));
    let together = join_all(comments.map(|comment| fast.revise(code(text), comment))).await;
    for (comment, found) in comments.into_iter().zip(together) {
        let expected = plain.revise(Code { cache_scope: comment, ..code(text) }, comment).await;
        assert_eq!(found.unwrap().0, expected.unwrap().0);
    }
    assert!(series("precedent_inference_draft_tokens_total", &["SmolLM2", "accepted"]) > 30.0);
}

#[tokio::test]
async fn tokens_that_a_schema_forces_take_no_pass() {
    let folder = format!("{REFERENCES}/qwen2/model.gguf");
    let (key, generator) =
        ("the_rest_of_this_long_key_is_forced", models(&[("generation.model", &folder)]).generator().unwrap());
    let schema = json!({"type": "object", "properties": {key: {"enum": [1, 2]}}, "required": [key], "additionalProperties": false});
    let (answer, usage) = generator.generate(prompt("one", Shape::Json(schema), 60)).await.unwrap();
    assert!(serde_json::from_str::<Value>(&answer).unwrap()[key].is_u64() && usage.output_tokens > 30);
    assert!(series("precedent_inference_batch_size_count", &[&format!("{folder}\"")]) <= 3.0);
}

#[tokio::test]
async fn a_gguf_file_is_read_like_the_folder_that_it_was_made_from() {
    let letters = Shape::Json(json!({"type": "string", "pattern": "^[a-z]{30}$"}));
    let question = prompt("the sum of  12 and the rest<|end|>\n", letters, 40);
    for architecture in ["llama", "qwen3"] {
        let answer = async |file| {
            let generator =
                models(&[("generation.model", &format!("{REFERENCES}/{architecture}/{file}"))]).generator().unwrap();
            generator.generate(question.clone()).await.map(|(text, usage)| (text, usage.input_tokens)).unwrap()
        };
        assert_eq!(answer("model.gguf").await, answer("").await);
    }
}

#[tokio::test]
async fn a_broken_gguf_file_is_named() {
    let whole = std::fs::read(format!("{REFERENCES}/llama/model.gguf")).unwrap();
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
    let error = generator.generate(prompt("Hello", Shape::Text, 190)).await.unwrap_err();
    assert!(matches!(&error, Error::Invalid(message) if message.contains("kv_cache")), "{error}");
}

#[tokio::test]
async fn a_t5_that_was_not_tuned_is_refused_as_a_refiner() {
    let error = models(&[("refinement.model", "google-t5/t5-small")]).refiner().unwrap().load().await.unwrap_err();
    assert!(error.to_string().contains("models/finetune.py"), "{error}");
}

#[tokio::test]
async fn a_model_of_the_wrong_kind_or_place_is_named() {
    let encoder = concat!(env!("CARGO_MANIFEST_DIR"), "/reference/modernbert");
    for (folder, cause) in
        [(encoder, "the built-in decoder runs llama"), ("./nowhere", "./nowhere is neither a folder nor")]
    {
        let error = models(&[("generation.model", folder)]).generator().unwrap().load().await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_count_is_what_the_model_then_reads_and_the_estimate_is_never_less() {
    let asked = prompt("Say yes.", Shape::Text, 60);
    let (window, counted) = generator().count(vec![asked.clone()]).await.unwrap();
    assert_eq!((window, counted[0]), (8192, generator().generate(asked).await.unwrap().1.input_tokens));

    let digests = include_str!("../../../Cargo.lock")
        .lines()
        .filter(|line| line.starts_with("checksum"))
        .take(40)
        .collect::<String>();
    let texts = [
        include_str!("built_in.rs"),
        include_str!("../../../README.md"),
        include_str!("../../../compose.yaml"),
        &digests,
    ];
    let odd = ["設定を読み込む。", "\t\t\t}\n", "1, 22, 333 ", "aB3+xYz/Qk9w", "🦀"].map(|it| it.repeat(50));
    let prompts: Vec<_> =
        texts.into_iter().chain(odd.iter().map(String::as_str)).map(|it| prompt(it, Shape::Text, 1)).collect();
    for (prompt, counted) in prompts.iter().zip(generator().count(prompts.clone()).await.unwrap().1) {
        let estimate = precedent_text::estimate_tokens(&prompt.instructions, &prompt.input);
        assert!(estimate >= counted as usize, "{estimate} for {counted}: {}", &prompt.input[..24]);
    }
}
