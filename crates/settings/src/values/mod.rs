//! The types of values that several sections use.
//!
//! Each is validated as it is parsed. An error says what the value must be, and never repeats it.

pub(crate) mod json;
pub(crate) mod quantity;
pub(crate) mod secret;
pub(crate) mod text;
pub(crate) mod url;
