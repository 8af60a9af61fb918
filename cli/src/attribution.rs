//! The flags `--by` and `--reason`, for what is entered in a host's journal.

use std::env;

use tickreel_host::Attribution;

#[derive(clap::Args)]
pub struct AttributionArgs {
    /// Who does this, for the folder's journal [default: your user name]
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    /// Why, for the folder's journal
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl AttributionArgs {
    pub fn get(&self) -> Attribution {
        Attribution::by(&who(self.by.as_deref()).unwrap_or_default())
            .with_reason(self.reason.as_deref().unwrap_or_default())
    }
}

/// The name that was given, or else the user's. Under `sudo -u game` that is the person's, and not the server's account.
pub fn who(given: Option<&str>) -> Option<String> {
    let user = || ["SUDO_USER", "USER", "USERNAME"].into_iter().find_map(|name| env::var(name).ok());
    given.map(String::from).or_else(user)
}
