//! Which repositories each chat channel may see (`mattermost.channels` and `mattermost.ask_channels`).

use precedent_domain::RepoPattern;

const ANY_CHANNEL: &str = "*";
const CHANNEL_ID_CHARS: usize = 26;

#[derive(Debug)]
pub(super) struct ChannelGrants(Vec<Grant>);

#[derive(Debug)]
struct Grant {
    /// A channel's id, or [`ANY_CHANNEL`].
    channel: String,
    repos: Vec<RepoPattern>,
}

impl ChannelGrants {
    /// Parses entries of the form `CHANNEL = PATTERN, …`, separated by semicolons or lines. There must be at least one.
    pub(super) fn parse(key: &'static str, setting: &str) -> Result<Self, precedent_settings::Error> {
        let entries = setting.split([';', '\n']).filter(|entry| !entry.trim().is_empty());
        match entries.map(Grant::parse).collect::<Option<Vec<_>>>() {
            Some(grants) if !grants.is_empty() => Ok(Self(grants)),
            _ => Err(precedent_settings::Error::bad_value(
                key,
                "it must be like `CHANNEL = github.com/acme/*, example.com/a/app; …`, \
                 with a channel's 26-character id or `*`",
            )),
        }
    }

    pub(super) fn allow(&self, channel: &str, repo: &str) -> bool {
        let own = self.0.iter().filter(|grant| grant.channel == ANY_CHANNEL || grant.channel == channel);
        own.flat_map(|grant| &grant.repos).any(|pattern| pattern.covers(repo))
    }
}

impl Grant {
    fn parse(entry: &str) -> Option<Self> {
        let (channel, patterns) = entry.split_once('=')?;
        let channel = channel.trim();
        let is_id = channel.len() == CHANNEL_ID_CHARS && channel.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !is_id && channel != ANY_CHANNEL {
            return None;
        }
        Some(Self { channel: channel.to_lowercase(), repos: RepoPattern::parse_list(patterns)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHANNEL: &str = "abcdefghijklmnopqrstuvwxyz";

    #[test]
    fn a_channel_sees_its_own_repositories_and_those_granted_to_all() {
        let setting = format!("{} = h.com/team/*;\r\n* = h.com/open/lib;", CHANNEL.to_uppercase());
        let grants = ChannelGrants::parse("mattermost.channels", &setting).unwrap();
        assert!(grants.allow(CHANNEL, "h.com/team/app"));
        assert!(grants.allow(CHANNEL, "h.com/open/lib"));
        assert!(grants.allow("another", "h.com/open/lib"));
        assert!(!grants.allow("another", "h.com/team/app"));
    }

    #[test]
    fn a_channels_name_or_an_empty_setting_is_refused() {
        assert!(ChannelGrants::parse("mattermost.channels", "town-square = h.com/team/*").is_err());
        assert!(ChannelGrants::parse("mattermost.channels", " ; ").is_err());
    }
}
