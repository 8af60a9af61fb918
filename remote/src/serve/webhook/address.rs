//! A webhook's URL. No error here repeats any part of it.

use std::net::IpAddr;

use reqwest::Url;

const URL_BYTES_MAX: usize = 4096;
const DISCORD_DOMAINS: [&str; 3] = ["discord.com", "discordapp.com", "discord.gg"];

/// The form of a `Webhook`'s messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WebhookFormat {
    /// One JSON object with the facts as fields, for a program of your own.
    Json,
    /// An embed, as Discord's webhooks take it.
    Discord,
}

/// It has no `Debug` or `Display`, so that it cannot be logged by mistake.
#[derive(Clone)]
pub struct Address(Url);

impl Address {
    pub fn parse(file: &[u8]) -> Result<Self, String> {
        let text = tickreel_text::decode(file).map_err(|error| error.to_string())?;
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let line = lines.next().ok_or("it is empty; put the webhook's URL into it")?;
        if let Some(trouble) = tickreel_text::paste::trouble(line) {
            return Err(trouble.into());
        }
        if lines.next().is_some() {
            return Err("it has more than one line; a desk posts to one webhook".into());
        }
        // `echo "URL" > FILE` keeps the quotes on Windows.
        let line = line.trim_matches(['"', '\'']);
        let is_plain = line.len() <= URL_BYTES_MAX && !line.contains(char::is_whitespace);
        let url = Url::parse(line).ok().filter(|url| is_plain && matches!(url.scheme(), "http" | "https"));
        let address = Self(
            url.ok_or("a webhook's URL starts with https:// or http://, and has no spaces and at most 4,096 bytes")?,
        );
        if address.is_discord() && !address.has_discord_webhook_path() {
            return Err("it is a Discord link, but not a webhook's, which ends in /api/webhooks/NUMBER/TOKEN; \
                        use Copy Webhook URL in the channel's settings"
                .into());
        }
        Ok(address)
    }

    pub fn usual_format(&self) -> WebhookFormat {
        if self.is_discord() { WebhookFormat::Discord } else { WebhookFormat::Json }
    }

    /// Whether requests leave this machine without TLS.
    pub fn is_exposed(&self) -> bool {
        let address = self.host().trim_matches(['[', ']']).parse::<IpAddr>();
        self.0.scheme() == "http" && self.host() != "localhost" && !address.is_ok_and(|address| address.is_loopback())
    }

    /// The URL to post to.
    pub fn url(&self, format: WebhookFormat) -> Url {
        let mut url = self.0.clone();
        if format == WebhookFormat::Discord {
            // Without `wait`, Discord answers before it has saved the message, and does not say if that fails.
            let others = self.0.query_pairs().filter(|(name, _)| name != "wait");
            url.query_pairs_mut().clear().extend_pairs(others).append_pair("wait", "true");
        }
        url
    }

    /// Takes the host's name out of a library's message. With some services, that name is the secret.
    pub fn hide_in(&self, message: &str) -> String {
        message.replace(self.host(), "(its host)")
    }

    fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    fn is_discord(&self) -> bool {
        let is_in =
            |domain| self.host().strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        DISCORD_DOMAINS.into_iter().any(is_in)
    }

    fn has_discord_webhook_path(&self) -> bool {
        let steps: Vec<_> = self.0.path().split('/').filter(|step| !step.is_empty()).collect();
        matches!(steps[..], ["api", .., "webhooks", id, _token] if id.bytes().all(|byte| byte.is_ascii_digit()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DISCORD: &str = "https://discord.com/api/webhooks/1/hunter2";

    fn parsed(file: &str) -> Address {
        Address::parse(file.as_bytes()).unwrap()
    }

    #[test]
    fn it_is_read_as_editors_and_shells_leave_it() {
        let utf16: Vec<u8> = format!("\u{feff}{DISCORD}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved = format!("\u{feff}# staff channel\r\n\r\n  {DISCORD} \r\n\r\n");
        let echoed = format!("\"{DISCORD}\" \r\n");
        for file in [&utf16, saved.as_bytes(), echoed.as_bytes(), b"HTTPS://Discord.com/api/webhooks/1/hunter2"] {
            assert_eq!(Address::parse(file).unwrap().url(WebhookFormat::Json).as_str(), DISCORD);
        }
    }

    #[test]
    fn a_wrong_file_gets_its_cause_and_is_not_repeated() {
        for (file, cause) in [
            ("# hunter2", "empty"),
            ("hunter2", "starts with https://"),
            ("file:///hunter2", "starts with https://"),
            ("https://a.example/hunter2 x", "no spaces"),
            ("https://a.example/hunter2\u{200b}", "invisible"),
            ("https://a.example/hunter2\nhttps://b.example/", "more than one"),
            ("https://discord.com/channels/1/hunter2", "not a webhook's"),
            ("https://discord.gg/hunter2", "not a webhook's"),
            ("https://discord.com/api/webhooks/1/hunter2/slack", "not a webhook's"),
        ] {
            let error = Address::parse(file.as_bytes()).err().unwrap();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{file}: {error}");
        }
    }

    #[test]
    fn discord_is_known_by_its_host_and_asked_to_confirm() {
        let thread = parsed("https://ptb.discordapp.com/api/v10/webhooks/1/a?wait=false&thread_id=7");
        assert_eq!(thread.url(thread.usual_format()).query(), Some("thread_id=7&wait=true"));
        for other in ["https://notdiscord.com/a?b", "https://discord.com.example/a?b"].map(parsed) {
            assert_eq!(other.url(other.usual_format()).query(), Some("b"));
        }
    }

    #[test]
    fn only_plain_http_to_another_machine_is_exposed() {
        let urls =
            ["http://a.example/", "https://a.example/", "http://localhost/", "http://[::1]/", "http://127.0.0.1/"];
        assert_eq!(urls.map(|url| parsed(url).is_exposed()), [true, false, false, false, false]);
    }
}
