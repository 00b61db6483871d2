//! Who may call the gateway, about which repositories, to do what, and how often.

mod caller;
mod permission;
mod rate;
mod tokens;
mod tokens_file;

pub(crate) use caller::Caller;
pub(crate) use permission::Permission;
pub use tokens::Access;
pub use tokens_file::TokensError;
