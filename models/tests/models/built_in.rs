use std::sync::{Arc, LazyLock};

use precedent_models::{Error, Generator, Shape};
use serde_json::{Value, json};

use crate::{models, prompt};

static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../reference/real.json")).expect("it is JSON"));

fn generator() -> Arc<dyn Generator> {
    models(&[]).generator().expect("the profile has a generator")
}

#[tokio::test]
async fn embeddings_match_transformers_alone_and_in_a_batch() {
    let embedder = models(&[]).embedder().unwrap();
    let cases: Vec<(String, Vec<f32>)> = serde_json::from_value(REFERENCE["embeddings"].clone()).unwrap();
    // Enough for several forward passes, each with texts of both lengths nearby.
    let cases: Vec<_> = cases.iter().cycle().take(19).collect();
    let (mut vectors, usage) = embedder.embed(cases.iter().map(|(text, _)| text.clone()).collect()).await.unwrap();
    assert!(usage.input_tokens > 9 * 256);
    vectors.extend(embedder.embed(vec![cases[0].0.clone()]).await.unwrap().0);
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
    let (code, usage) = refiner.revise("sum.py", "def add(a, b):\n    return a - b", "This should add.").await.unwrap();
    assert!(code.starts_with("def add(a, b):\n") && !code.contains("```"), "{code}");
    assert!(usage.output_tokens > 0);
}

#[tokio::test]
async fn a_model_of_the_wrong_kind_or_place_is_named() {
    let encoder = concat!(env!("CARGO_MANIFEST_DIR"), "/reference/modernbert");
    for (folder, cause) in
        [(encoder, "the built-in decoder runs llama"), ("./nowhere", "./nowhere/config.json does not exist")]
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
