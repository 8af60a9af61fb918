//! The desk's accounts: who the staff are, and how a request shows that it comes from one of them.
//!
//! | Module | Job |
//! |---|---|
//! | `file`, `store` | the accounts file's form; reading and changing it, and the log |
//! | `manage` | what an operator does to accounts |
//! | `gate`, `sessions` | who is asking, by `cookies` or by `proxy`; signing in and out |
//! | `passwords`, `tries` | hashing passwords, and how often that may be asked for |
//! | `forgery` | refusing forms that another site made a browser send |
//! | `routes`, `pages` | the sign-in and account pages |

mod cookies;
mod file;
pub(super) mod forgery;
mod gate;
mod manage;
pub(super) mod pages;
mod passwords;
mod proxy;
pub(super) mod routes;
mod secret;
mod sessions;
mod store;
mod tries;

pub use self::{
    file::Role,
    manage::{Account, Accounts, SignInLink},
};
pub(super) use self::{
    file::TOKEN_NAME,
    gate::{Credential, Gate},
    proxy::Proxy,
    secret::Secret,
};
