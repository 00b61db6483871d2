// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_models`.

#[derive(Clone, Copy, Debug, Default)]
struct Outsider;

use precedent_models::Code as _;
fn Code__field_path<'a>(value: &precedent_models::Code<'a>) -> *const &'a str { &raw const value.path }
fn Code__field_text<'a>(value: &precedent_models::Code<'a>) -> *const &'a str { &raw const value.text }
fn Code__field_cache_scope<'a>(value: &precedent_models::Code<'a>) -> *const &'a str { &raw const value.cache_scope }
fn Code__traits_1<'a>(value: precedent_models::Code<'a>) -> impl Clone + Copy + Send + Sync + std::fmt::Debug { value }

use precedent_models::Embedder as _;
fn Embedder__embed<'life0, 'life1, 'async_trait, Implementor: precedent_models::Embedder>(this: &'life0 Implementor, cache_scope: &'life1 str, texts: Vec<String>) -> std::pin::Pin<Box<dyn Future<Output = Result<(Vec<Vec<f32>>, precedent_models::Usage), precedent_models::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { <Implementor as precedent_models::Embedder>::embed(this, cache_scope, texts) }
fn Embedder__match_tokens<'life0, 'async_trait, Implementor: precedent_models::Embedder>(this: &'life0 Implementor, reference: String, texts: Vec<String>) -> std::pin::Pin<Box<dyn Future<Output = Result<(Vec<f32>, precedent_models::Usage), precedent_models::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Embedder>::match_tokens(this, reference, texts) }
fn Embedder__check<'life0, 'async_trait, Implementor: precedent_models::Embedder>(this: &'life0 Implementor) -> std::pin::Pin<Box<dyn Future<Output = Vec<precedent_platform::Check>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Embedder>::check(this) }
fn Embedder(value: &dyn precedent_models::Embedder) {}
impl precedent_models::Embedder for Outsider {
    fn embed<'life0, 'life1, 'async_trait>(self: &'life0 Self, cache_scope: &'life1 str, texts: Vec<String>) -> std::pin::Pin<Box<dyn Future<Output = Result<(Vec<Vec<f32>>, precedent_models::Usage), precedent_models::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait, 'life1: 'async_trait { unreachable!() }
    fn match_tokens<'life0, 'async_trait>(self: &'life0 Self, reference: String, texts: Vec<String>) -> std::pin::Pin<Box<dyn Future<Output = Result<(Vec<f32>, precedent_models::Usage), precedent_models::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn check<'life0, 'async_trait>(self: &'life0 Self) -> std::pin::Pin<Box<dyn Future<Output = Vec<precedent_platform::Check>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
}

use precedent_models::Error as _;
use precedent_models::Error::Settings as _;
fn Error__Settings(field_0: String) -> precedent_models::Error { precedent_models::Error::Settings(field_0) }
use precedent_models::Error::Download as _;
fn Error__Download(model: String, cause: String) -> precedent_models::Error { precedent_models::Error::Download { model, cause } }
use precedent_models::Error::Load as _;
fn Error__Load(model: String, cause: String) -> precedent_models::Error { precedent_models::Error::Load { model, cause } }
use precedent_models::Error::Server as _;
fn Error__Server(url: String, what: String) -> precedent_models::Error { precedent_models::Error::Server { url, what } }
use precedent_models::Error::Refused as _;
fn Error__Refused(url: String, cause: String) -> precedent_models::Error { precedent_models::Error::Refused { url, cause } }
use precedent_models::Error::Invalid as _;
fn Error__Invalid(field_0: String) -> precedent_models::Error { precedent_models::Error::Invalid(field_0) }
use precedent_models::Error::Busy as _;
fn Error__Busy(field_0: usize) -> precedent_models::Error { precedent_models::Error::Busy(field_0) }
use precedent_models::Error::CutOff as _;
fn Error__CutOff(field_0: u32) -> precedent_models::Error { precedent_models::Error::CutOff(field_0) }
use precedent_models::Error::Empty as _;
fn Error__Empty() -> precedent_models::Error { precedent_models::Error::Empty }
use precedent_models::Error::NoCode as _;
fn Error__NoCode() -> precedent_models::Error { precedent_models::Error::NoCode }
use precedent_models::Error::NoTokenVectors as _;
fn Error__NoTokenVectors() -> precedent_models::Error { precedent_models::Error::NoTokenVectors }
use precedent_models::Error::Cancelled as _;
fn Error__Cancelled() -> precedent_models::Error { precedent_models::Error::Cancelled }
use precedent_models::Error::Compute as _;
fn Error__Compute(field_0: String) -> precedent_models::Error { precedent_models::Error::Compute(field_0) }
fn Error__is_outage(this: &precedent_models::Error) -> bool { precedent_models::Error::is_outage(this) }
fn Error__traits_1(value: precedent_models::Error) -> impl Clone + Eq + From<candle_core::Error> + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }
fn Error__traits_2(value: tonic::Status) -> impl From<precedent_models::Error> { value }

use precedent_models::Generator as _;
fn Generator__generate<'life0, 'async_trait, Implementor: precedent_models::Generator>(this: &'life0 Implementor, prompt: precedent_models::Prompt) -> std::pin::Pin<Box<dyn Future<Output = Result<(String, precedent_models::Usage), precedent_models::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Generator>::generate(this, prompt) }
fn Generator__count<'life0, 'async_trait, Implementor: precedent_models::Generator>(this: &'life0 Implementor, prompts: Vec<precedent_models::Prompt>) -> std::pin::Pin<Box<dyn Future<Output = Result<(u32, Vec<u32>), precedent_models::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Generator>::count(this, prompts) }
fn Generator__key<'life0, 'async_trait, Implementor: precedent_models::Generator>(this: &'life0 Implementor) -> std::pin::Pin<Box<dyn Future<Output = Result<String, precedent_models::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Generator>::key(this) }
fn Generator__check<'life0, 'async_trait, Implementor: precedent_models::Generator>(this: &'life0 Implementor) -> std::pin::Pin<Box<dyn Future<Output = Vec<precedent_platform::Check>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Generator>::check(this) }
fn Generator(value: &dyn precedent_models::Generator) {}
impl precedent_models::Generator for Outsider {
    fn generate<'life0, 'async_trait>(self: &'life0 Self, prompt: precedent_models::Prompt) -> std::pin::Pin<Box<dyn Future<Output = Result<(String, precedent_models::Usage), precedent_models::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn count<'life0, 'async_trait>(self: &'life0 Self, prompts: Vec<precedent_models::Prompt>) -> std::pin::Pin<Box<dyn Future<Output = Result<(u32, Vec<u32>), precedent_models::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn key<'life0, 'async_trait>(self: &'life0 Self) -> std::pin::Pin<Box<dyn Future<Output = Result<String, precedent_models::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn check<'life0, 'async_trait>(self: &'life0 Self) -> std::pin::Pin<Box<dyn Future<Output = Vec<precedent_platform::Check>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
}

use precedent_models::Model as _;
fn Model__name<'this, Implementor: precedent_models::Model>(this: &'this Implementor) -> &'this str { <Implementor as precedent_models::Model>::name(this) }
fn Model__pull<'life0, 'async_trait, Implementor: precedent_models::Model>(this: &'life0 Implementor) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_models::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Model>::pull(this) }
fn Model__load<'life0, 'async_trait, Implementor: precedent_models::Model>(this: &'life0 Implementor) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_models::Error>> + Send + 'async_trait>> where Implementor: 'async_trait, 'life0: 'async_trait { <Implementor as precedent_models::Model>::load(this) }
fn Model(value: &dyn precedent_models::Model) {}
impl precedent_models::Model for Outsider {
    fn name<'this>(self: &'this Self) -> &'this str { unreachable!() }
    fn pull<'life0, 'async_trait>(self: &'life0 Self) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_models::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
    fn load<'life0, 'async_trait>(self: &'life0 Self) -> std::pin::Pin<Box<dyn Future<Output = Result<(), precedent_models::Error>> + Send + 'async_trait>> where Self: 'async_trait, 'life0: 'async_trait { unreachable!() }
}
fn Model__traits_1(value: precedent_models::Refiner) -> impl precedent_models::Model { value }

use precedent_models::Models as _;
fn Models__new(settings: &precedent_platform::settings::Settings) -> Result<precedent_models::Models, precedent_models::Error> { precedent_models::Models::new(settings) }
fn Models__profile(this: &precedent_models::Models) -> &'static precedent_models::Profile { precedent_models::Models::profile(this) }
fn Models__is_downloaded(this: &precedent_models::Models, model: &str) -> bool { precedent_models::Models::is_downloaded(this, model) }
fn Models__embedder(this: &precedent_models::Models) -> Result<std::sync::Arc<dyn precedent_models::Embedder>, precedent_models::Error> { precedent_models::Models::embedder(this) }
fn Models__generator(this: &mut precedent_models::Models) -> Result<std::sync::Arc<dyn precedent_models::Generator>, precedent_models::Error> { precedent_models::Models::generator(this) }
fn Models__refiner(this: &mut precedent_models::Models) -> Result<precedent_models::Refiner, precedent_models::Error> { precedent_models::Models::refiner(this) }
fn Models__traits_1(value: precedent_models::Models) -> impl Send + Sync { value }

use precedent_models::Profile as _;
fn Profile__field_name(value: &precedent_models::Profile) -> *const String { &raw const value.name }
fn Profile__field_purpose(value: &precedent_models::Profile) -> *const String { &raw const value.purpose }
fn Profile__field_embedding(value: &precedent_models::Profile) -> *const String { &raw const value.embedding }
fn Profile__field_generation(value: &precedent_models::Profile) -> *const String { &raw const value.generation }
fn Profile__field_refinement(value: &precedent_models::Profile) -> *const Option<String> { &raw const value.refinement }
fn Profile__field_quantization(value: &precedent_models::Profile) -> *const precedent_platform::settings::Quantization { &raw const value.quantization }
fn Profile__traits_1(value: precedent_models::Profile) -> impl Clone + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Profile__traits_2<'de>(value: precedent_models::Profile) -> impl serde::Deserialize<'de> { value }

use precedent_models::Prompt as _;
fn Prompt__field_instructions(value: &precedent_models::Prompt) -> *const String { &raw const value.instructions }
fn Prompt__field_input(value: &precedent_models::Prompt) -> *const String { &raw const value.input }
fn Prompt__field_shape(value: &precedent_models::Prompt) -> *const precedent_models::Shape { &raw const value.shape }
fn Prompt__field_max_tokens(value: &precedent_models::Prompt) -> *const u32 { &raw const value.max_tokens }
fn Prompt__field_cache_scope(value: &precedent_models::Prompt) -> *const String { &raw const value.cache_scope }
fn Prompt__traits_1(value: precedent_models::Prompt) -> impl Clone + Default + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_models::Refiner as _;
async fn Refiner__key(this: &precedent_models::Refiner) -> Result<String, precedent_models::Error> { precedent_models::Refiner::key(this).await }
async fn Refiner__check(this: &precedent_models::Refiner) -> Vec<precedent_platform::Check> { precedent_models::Refiner::check(this).await }
async fn Refiner__revise(this: &precedent_models::Refiner, code: precedent_models::Code<'_>, comment: &str) -> Result<(String, precedent_models::Usage), precedent_models::Error> { precedent_models::Refiner::revise(this, code, comment).await }
async fn Refiner__complete(this: &precedent_models::Refiner, prompt: precedent_models::Prompt) -> Result<(String, precedent_models::Usage), precedent_models::Error> { precedent_models::Refiner::complete(this, prompt).await }
fn Refiner__traits_1(value: precedent_models::Refiner) -> impl Clone + Send + Sync { value }

use precedent_models::Shape as _;
use precedent_models::Shape::Text as _;
fn Shape__Text() -> precedent_models::Shape { precedent_models::Shape::Text }
use precedent_models::Shape::Json as _;
fn Shape__Json(field_0: serde_json::Value) -> precedent_models::Shape { precedent_models::Shape::Json(field_0) }
use precedent_models::Shape::Fenced as _;
fn Shape__Fenced(field_0: String) -> precedent_models::Shape { precedent_models::Shape::Fenced(field_0) }
fn Shape__traits_1(value: precedent_models::Shape) -> impl Clone + Default + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_models::Usage as _;
fn Usage__field_input_tokens(value: &precedent_models::Usage) -> *const u32 { &raw const value.input_tokens }
fn Usage__field_output_tokens(value: &precedent_models::Usage) -> *const u32 { &raw const value.output_tokens }
fn Usage__field_compute(value: &precedent_models::Usage) -> *const std::time::Duration { &raw const value.compute }
fn Usage__traits_1(value: precedent_models::Usage) -> impl Clone + Copy + Default + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::ops::AddAssign { value }

use precedent_models::caveat as _;
fn caveat(model: &str) -> Option<String> { precedent_models::caveat(model) }

use precedent_models::profiles as _;
fn profiles() -> &'static [precedent_models::Profile] { precedent_models::profiles() }
