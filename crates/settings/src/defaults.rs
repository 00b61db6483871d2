//! The default ports, and helpers for writing the sections' defaults.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU16, NonZeroU32};

pub(crate) const GATEWAY_PORT: u16 = 7320;
pub(crate) const EMBEDDING_PORT: u16 = 7321;
pub(crate) const SEARCH_PORT: u16 = 7322;
pub(crate) const GENERATION_PORT: u16 = 7323;
pub(crate) const REFINEMENT_PORT: u16 = 7324;

pub(crate) fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

pub(crate) const fn nonzero_u16(number: u16) -> NonZeroU16 {
    NonZeroU16::new(number).expect("a default is not zero")
}

pub(crate) const fn nonzero_u32(number: u32) -> NonZeroU32 {
    NonZeroU32::new(number).expect("a default is not zero")
}
