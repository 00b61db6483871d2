//! Macros for values that are written as one string, whether in a file, a variable or a flag.

use std::fmt::Display;

use strum::VariantArray;

/// Implements the conversions that `#[serde(try_from = "String", into = "String")]` needs, by `FromStr` and `Display`.
macro_rules! serde_as_text {
    ($($name:ident),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.trim().parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> String {
                value.to_string()
            }
        }
    )*};
}
pub(crate) use serde_as_text;

/// Implements `FromStr` for enums by [`parse_variant`]. The error of strum's own parser would not list the choices.
macro_rules! from_str_by_variant_name {
    ($($name:ident),*) => {$(
        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $crate::values::text::parse_variant(text)
            }
        }
    )*};
}
pub(crate) use from_str_by_variant_name;

/// Finds the variant that `text` names, in any letter case, and with `-` or `_` between its words.
pub(crate) fn parse_variant<T: VariantArray + Display + Copy>(text: &str) -> Result<T, String> {
    let wanted = text.replace('-', "_");
    let names: Vec<_> = T::VARIANTS.iter().map(T::to_string).collect();
    match names.iter().position(|name| name.eq_ignore_ascii_case(&wanted)) {
        Some(index) => Ok(T::VARIANTS[index]),
        None => Err(format!("it must be one of {}", names.join(", "))),
    }
}
