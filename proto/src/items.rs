//! Counting the items of an encoded request, before it is decoded.
//!
//! An empty item of a repeated field takes two bytes on the wire, and up to hundreds in memory. So a message's size alone
//! does not bound what decoding it costs.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost::Message;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_types::field_descriptor_proto::Label;
use prost_types::{DescriptorProto, FileDescriptorSet};

use crate::DESCRIPTORS;

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::load);

#[derive(Default)]
struct Schema {
    /// The full name of each method's request, by the method's path.
    requests: HashMap<String, String>,
    /// Each message, by its full name.
    messages: HashMap<String, DescriptorProto>,
}

/// Counts the texts and messages in the repeated fields and maps of a request, at any depth.
///
/// `path` is the method's, as in `/precedent.v1.GatewayService/Review`. Counting stops where the request is malformed,
/// as decoding will.
pub fn count_items(path: &str, request: &[u8]) -> usize {
    let mut items = 0;
    if let Some(message) = SCHEMA.requests.get(path).and_then(|name| SCHEMA.messages.get(name)) {
        add_items(message, request, &mut items);
    }
    items
}

/// Returns `None` if `bytes` are malformed. No message of the API contains itself, which bounds the recursion.
fn add_items(message: &DescriptorProto, mut bytes: &[u8], items: &mut usize) -> Option<()> {
    while !bytes.is_empty() {
        let (number, wire_type) = decode_key(&mut bytes).ok()?;
        let field = message.field.iter().find(|field| field.number() as u32 == number);
        let Some(field) = field.filter(|_| wire_type == WireType::LengthDelimited) else {
            skip_field(wire_type, number, &mut bytes, DecodeContext::default()).ok()?;
            continue;
        };
        let length = decode_varint(&mut bytes).ok()?;
        let content = bytes.split_off(..length as usize)?;
        *items += usize::from(field.label() == Label::Repeated);
        if !content.is_empty()
            && let Some(inner) = SCHEMA.messages.get(field.type_name())
        {
            add_items(inner, content, items)?;
        }
    }
    Some(())
}

impl Schema {
    fn load() -> Self {
        let mut schema = Self::default();
        for file in FileDescriptorSet::decode(DESCRIPTORS).unwrap_or_default().file {
            for service in &file.service {
                for method in &service.method {
                    let path = format!("/{}.{}/{}", file.package(), service.name(), method.name());
                    schema.requests.insert(path, method.input_type().to_owned());
                }
            }
            schema.add_messages(&format!(".{}", file.package()), &file.message_type);
        }
        schema
    }

    fn add_messages(&mut self, scope: &str, messages: &[DescriptorProto]) {
        for message in messages {
            let name = format!("{scope}.{}", message.name());
            self.add_messages(&name, &message.nested_type);
            self.messages.insert(name, message.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v1;

    const STREAM_REVIEW: &str = "/precedent.v1.GatewayService/StreamReview";

    #[test]
    fn items_are_counted_at_any_depth_and_not_inside_bytes() {
        let lookup = v1::Lookup { hits: vec![Default::default(); 3], ..Default::default() };
        let mut request = v1::ReviewRequest {
            commits: vec![v1::Commit::default(); 2],
            semantic_context: Some(v1::SemanticContext { lookups: vec![lookup], ..Default::default() }),
            ..Default::default()
        };
        request.diff = Some(request.encode_to_vec());
        let bytes = v1::StreamReviewRequest { request: Some(request) }.encode_to_vec();

        assert_eq!(count_items(STREAM_REVIEW, &bytes), 6);
        assert_eq!(count_items(STREAM_REVIEW, &bytes[..bytes.len() - 1]), 0);
        assert_eq!(count_items("/unknown", &bytes), 0);
    }
}
