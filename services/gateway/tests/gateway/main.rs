//! The gateway as a black box: webhooks, chat commands and RPCs go in, and comments on a forge come out.
//!
//! Each test starts a gateway in this process through the crate's public API. Scripted services stand behind it, and
//! stand-ins for GitHub and Mattermost listen on loopback. Settings keep their defaults unless a test names one.
#![cfg(test)]

mod chat;
mod commands;
mod discussions;
mod history;
mod jobs;
mod limits;
mod reviews;
mod support;
mod web;
