//! Finds the viewer's arguments: in the command line, or in a browser in the page's link.

use crate::args::{ViewerArgs, ViewerOption};

impl ViewerArgs {
    /// Reads the process's arguments, and exits on bad ones or `--help`. Call this before a window opens.
    ///
    /// In a browser it reads the page's link, such as `?demo=match.reel&tick=1842`. The viewer then warns of a bad
    /// parameter and does without it, and keeps the link's `tick` up to date.
    pub fn from_env() -> Self {
        Self::from_env_with(&[])
    }

    /// Reads the process's arguments, with these flags of the game's own, and exits on bad ones or `--help`.
    ///
    /// In a browser it reads the page's link, in which the flag `--follow NAME` is `&follow=NAME`.
    pub fn from_env_with(options: &[ViewerOption]) -> Self {
        #[cfg(target_family = "wasm")]
        return Self::from_link(crate::link::of_page(), options);
        #[cfg(not(target_family = "wasm"))]
        Self::parse(std::env::args_os(), options).unwrap_or_else(|error| error.exit())
    }
}
