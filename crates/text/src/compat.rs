//! The names that earlier releases gave to this crate's items. Nothing in the workspace uses them.

#[deprecated(note = "use `decode_text`, which also reports invalid bytes")]
pub fn decode(bytes: &[u8]) -> String {
    crate::decode_text(bytes).text
}
