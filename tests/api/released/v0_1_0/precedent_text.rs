// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_text`.

use precedent_text::abbreviate as _;
fn abbreviate(text: &str, limit: usize) -> String { precedent_text::abbreviate(text, limit) }

use precedent_text::archive_kind as _;
fn archive_kind(bytes: &[u8]) -> Option<&'static str> { precedent_text::archive_kind(bytes) }

use precedent_text::count as _;
fn count(number: usize, noun: &str) -> String { precedent_text::count(number, noun) }

use precedent_text::decode as _;
fn decode(bytes: &[u8]) -> String { precedent_text::decode(bytes) }

use precedent_text::encode_like as _;
fn encode_like(original: &[u8], text: &[u8]) -> Vec<u8> { precedent_text::encode_like(original, text) }

use precedent_text::estimate_tokens as _;
fn estimate_tokens(instructions: &str, input: &str) -> usize { precedent_text::estimate_tokens(instructions, input) }

use precedent_text::fence as _;
fn fence(text: &str) -> String { precedent_text::fence(text) }

use precedent_text::file_and_lines as _;
fn file_and_lines(text: &str) -> Option<(&str, std::ops::RangeInclusive<u32>)> { precedent_text::file_and_lines(text) }

use precedent_text::first_line as _;
fn first_line(error: impl std::fmt::Display) -> String { precedent_text::first_line(error) }

use precedent_text::inline as _;
fn inline(text: &str) -> String { precedent_text::inline(text) }

use precedent_text::markdown as _;

use precedent_text::markdown::code_block as _;
fn markdown__code_block(language: &str, code: &str) -> String { precedent_text::markdown::code_block(language, code) }

use precedent_text::markdown::code_span as _;
fn markdown__code_span(code: &str) -> String { precedent_text::markdown::code_span(code) }

use precedent_text::markdown::link as _;
fn markdown__link(label: &str, url: &str) -> String { precedent_text::markdown::link(label, url) }

use precedent_text::markdown::text as _;
fn markdown__text(source: &str) -> String { precedent_text::markdown::text(source) }

use precedent_text::one_line as _;
fn one_line(text: &str) -> String { precedent_text::one_line(text) }

use precedent_text::printable as _;
fn printable(text: &str) -> String { precedent_text::printable(text) }

use precedent_text::to_ascii_compatible as _;
fn to_ascii_compatible(bytes: &[u8]) -> std::borrow::Cow<'_, [u8]> { precedent_text::to_ascii_compatible(bytes) }

use precedent_text::toml as _;

use precedent_text::toml::parse as _;
fn toml__parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> { precedent_text::toml::parse::<T>(text) }

use precedent_text::unpack as _;
fn unpack(bytes: &[u8], limit: usize) -> Result<std::borrow::Cow<'_, [u8]>, String> { precedent_text::unpack(bytes, limit) }

use precedent_text::without_runner_commands as _;
fn without_runner_commands(text: &str, bracket: &str) -> String { precedent_text::without_runner_commands(text, bracket) }
