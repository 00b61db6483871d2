//! Who may call the gateway, about which repositories, and how often.

mod caller;
mod rate;
mod tokens;
mod tokens_file;

pub(crate) use caller::Caller;
pub use tokens::Access;
pub use tokens_file::TokensError;
