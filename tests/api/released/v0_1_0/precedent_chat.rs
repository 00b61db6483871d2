// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_chat`.

use precedent_chat::Error as _;
use precedent_chat::Error::Refused as _;
fn Error__Refused(field_0: String) -> precedent_chat::Error { precedent_chat::Error::Refused(field_0) }
use precedent_chat::Error::Failed as _;
fn Error__Failed(field_0: String) -> precedent_chat::Error { precedent_chat::Error::Failed(field_0) }
fn Error__traits_1(value: precedent_chat::Error) -> impl Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display { value }

use precedent_chat::Events as _;
async fn Events__next(this: &mut precedent_chat::Events) -> Result<precedent_chat::Message, precedent_chat::Error> { precedent_chat::Events::next(this).await }
fn Events__traits_1(value: precedent_chat::Events) -> impl Send { value }

use precedent_chat::Intent as _;
fn Intent__field_wish(value: &precedent_chat::Intent) -> *const precedent_chat::Wish { &raw const value.wish }
fn Intent__field_links(value: &precedent_chat::Intent) -> *const Vec<String> { &raw const value.links }
fn Intent__field_is_addressed(value: &precedent_chat::Intent) -> *const bool { &raw const value.is_addressed }
fn Intent__traits_1(value: precedent_chat::Intent) -> impl Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_chat::MAX_POST_BYTES as _;
const _: usize = precedent_chat::MAX_POST_BYTES;

use precedent_chat::Mattermost as _;
async fn Mattermost__listen(this: &precedent_chat::Mattermost) -> Result<precedent_chat::Events, precedent_chat::Error> { precedent_chat::Mattermost::listen(this).await }
fn Mattermost__new(url: precedent_platform::settings::HttpUrl, token: Option<precedent_platform::settings::Secret>, tls: &precedent_platform::settings::Tls) -> Result<precedent_chat::Mattermost, String> { precedent_chat::Mattermost::new(url, token, tls) }
fn Mattermost__has_bot(this: &precedent_chat::Mattermost) -> bool { precedent_chat::Mattermost::has_bot(this) }
async fn Mattermost__check(this: &precedent_chat::Mattermost) -> precedent_platform::Check { precedent_chat::Mattermost::check(this).await }
async fn Mattermost__earlier(this: &precedent_chat::Mattermost, origin: &precedent_chat::Origin) -> Result<Vec<String>, precedent_chat::Error> { precedent_chat::Mattermost::earlier(this, origin).await }
async fn Mattermost__answer(this: &precedent_chat::Mattermost, origin: &precedent_chat::Origin, key: &str, message: &str) -> Result<(), precedent_chat::Error> { precedent_chat::Mattermost::answer(this, origin, key, message).await }
fn Mattermost__traits_1(value: precedent_chat::Mattermost) -> impl Send + Sync { value }

use precedent_chat::Message as _;
fn Message__field_id(value: &precedent_chat::Message) -> *const String { &raw const value.id }
fn Message__field_origin(value: &precedent_chat::Message) -> *const precedent_chat::Origin { &raw const value.origin }
fn Message__field_intent(value: &precedent_chat::Message) -> *const precedent_chat::Intent { &raw const value.intent }
fn Message__traits_1(value: precedent_chat::Message) -> impl Eq + PartialEq + Send + Sync + std::fmt::Debug { value }

use precedent_chat::Origin as _;
use precedent_chat::Origin::Thread as _;
fn Origin__Thread(channel: String, root: String) -> precedent_chat::Origin { precedent_chat::Origin::Thread { channel, root } }
use precedent_chat::Origin::Command as _;
fn Origin__Command(channel: String, hook: String) -> precedent_chat::Origin { precedent_chat::Origin::Command { channel, hook } }
fn Origin__channel<'this>(this: &'this precedent_chat::Origin) -> &'this str { precedent_chat::Origin::channel(this) }
fn Origin__traits_1(value: precedent_chat::Origin) -> impl Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Origin__traits_2<'de>(value: precedent_chat::Origin) -> impl serde::Deserialize<'de> { value }

use precedent_chat::Wish as _;
use precedent_chat::Wish::Change as _;
fn Wish__Change() -> precedent_chat::Wish { precedent_chat::Wish::Change }
use precedent_chat::Wish::Teaser as _;
fn Wish__Teaser() -> precedent_chat::Wish { precedent_chat::Wish::Teaser }
use precedent_chat::Wish::Review as _;
fn Wish__Review() -> precedent_chat::Wish { precedent_chat::Wish::Review }
use precedent_chat::Wish::Help as _;
fn Wish__Help() -> precedent_chat::Wish { precedent_chat::Wish::Help }
fn Wish__traits_1(value: precedent_chat::Wish) -> impl Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug { value }
fn Wish__traits_2<'de>(value: precedent_chat::Wish) -> impl serde::Deserialize<'de> { value }

use precedent_chat::links as _;
fn links(text: &str) -> Vec<String> { precedent_chat::links(text) }

use precedent_chat::read_slash_command as _;
fn read_slash_command(form: &[u8], token: &precedent_platform::settings::Secret) -> Option<precedent_chat::Message> { precedent_chat::read_slash_command(form, token) }

use precedent_chat::slash_answer as _;
fn slash_answer(text: &str) -> serde_json::Value { precedent_chat::slash_answer(text) }
