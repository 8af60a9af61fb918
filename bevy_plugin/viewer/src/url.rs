//! Opens demos by URL. This is the only module that depends on the `urls` feature.

#[cfg(all(feature = "urls", not(target_family = "wasm")))]
pub(crate) use self::enabled::{UrlOpener, is_url};

#[cfg(all(feature = "urls", not(target_family = "wasm")))]
mod enabled {
    pub use bevy_tickreel::remote::is_url;
    use bevy_tickreel::{
        player::PartSource,
        remote::{Client, Error, Token},
    };

    #[derive(Clone, Debug, Default)]
    pub struct UrlOpener(Client);

    impl From<Token> for UrlOpener {
        fn from(token: Token) -> Self {
            Self(Client::with_token(token))
        }
    }

    impl UrlOpener {
        /// An opener that sends the staff token in this file's content with each request.
        pub fn with_token(file: Vec<u8>) -> Result<Self, Error> {
            Ok(Token::parse(file)?.into())
        }

        pub fn open(&self, url: &str) -> Result<PartSource, Error> {
            self.0.open(url)
        }
    }
}

#[cfg(not(any(feature = "urls", target_family = "wasm")))]
pub(crate) use self::disabled::{UrlOpener, is_url};

#[cfg(not(any(feature = "urls", target_family = "wasm")))]
mod disabled {
    use std::fmt::Display;

    use bevy_tickreel::player::PartSource;

    const REFUSAL: &str = "this viewer opens only files, since it was built without the `urls` feature";

    /// Recognises a URL, so that the user is not told that there is no such file.
    pub fn is_url(text: &str) -> bool {
        text.contains("://")
    }

    #[derive(Clone, Debug, Default)]
    pub struct UrlOpener {}

    impl UrlOpener {
        pub fn with_token(_: Vec<u8>) -> Result<Self, impl Display> {
            Err(REFUSAL)
        }

        pub fn open(&self, _: &str) -> Result<PartSource, impl Display> {
            Err(REFUSAL)
        }
    }
}

#[cfg(target_family = "wasm")]
pub(crate) use self::in_page::{UrlOpener, is_url};

/// A browser does the fetching itself, so this needs no feature.
#[cfg(target_family = "wasm")]
mod in_page {
    use std::fmt::Display;

    use bevy_tickreel::{browser, player::PartSource};

    /// Whether a source's path is a URL, and not the name of a dropped file.
    pub fn is_url(text: &str) -> bool {
        text.contains("://")
    }

    #[derive(Clone, Debug, Default)]
    pub struct UrlOpener {}

    impl UrlOpener {
        pub fn with_token(_: Vec<u8>) -> Result<Self, impl Display> {
            Err("a viewer in a page sends no token")
        }

        /// Opens a URL, which may be relative to the page's.
        pub fn open(&self, url: &str) -> Result<PartSource, String> {
            let page = web_sys::window().and_then(|window| window.location().href().ok());
            let absolute = page.and_then(|page| web_sys::Url::new_with_base(url, &page).ok()).map(|url| url.href());
            browser::open_url(absolute.as_deref().unwrap_or(url)).map_err(|error| error.to_string())
        }
    }
}
