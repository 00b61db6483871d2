// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_wire`.

use precedent_wire::decode as _;

use precedent_wire::decode::finding as _;
fn decode__finding(finding: precedent_proto::v1::Finding) -> precedent_review::Finding { precedent_wire::decode::finding(finding) }

use precedent_wire::decode::precedent as _;
fn decode__precedent(precedent: precedent_proto::v1::Precedent) -> precedent_review::Precedent { precedent_wire::decode::precedent(precedent) }

use precedent_wire::decode::review as _;
fn decode__review(review: precedent_proto::v1::Review) -> precedent_review::Review { precedent_wire::decode::review(review) }

use precedent_wire::decode::suggestion as _;
fn decode__suggestion(argument_0: precedent_proto::v1::Suggestion) -> precedent_review::Suggestion { precedent_wire::decode::suggestion(argument_0) }

use precedent_wire::decode::usage as _;
fn decode__usage(argument_0: precedent_proto::v1::StageUsage) -> precedent_review::StageUsage { precedent_wire::decode::usage(argument_0) }

use precedent_wire::encode as _;

use precedent_wire::encode::finding as _;
fn encode__finding(finding: precedent_review::Finding) -> precedent_proto::v1::Finding { precedent_wire::encode::finding(finding) }

use precedent_wire::encode::precedent as _;
fn encode__precedent(argument_0: precedent_review::Precedent) -> precedent_proto::v1::Precedent { precedent_wire::encode::precedent(argument_0) }

use precedent_wire::encode::review as _;
fn encode__review(review: precedent_review::Review) -> precedent_proto::v1::Review { precedent_wire::encode::review(review) }

use precedent_wire::encode::suggestion as _;
fn encode__suggestion(argument_0: precedent_review::Suggestion) -> precedent_proto::v1::Suggestion { precedent_wire::encode::suggestion(argument_0) }

use precedent_wire::encode::usage as _;
fn encode__usage(argument_0: precedent_review::StageUsage) -> precedent_proto::v1::StageUsage { precedent_wire::encode::usage(argument_0) }
