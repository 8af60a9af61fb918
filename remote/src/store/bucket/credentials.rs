//! Checks that the AWS variables name a whole source of credentials. Without one, `object_store` would contact the
//! cloud's instance metadata address, which the user has not asked for.

use super::{is_set_to, variable};
use crate::Error;

const ACCESS_KEY: [&str; 2] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
/// Each pair is a source of credentials only if both of its variables are set.
const PAIRS: [[&str; 2]; 3] = [
    ACCESS_KEY,
    ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
    ["AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"],
];

pub(super) fn check() -> Result<(), Error> {
    // An access key goes before every other source, so half of one is an error whatever else is set.
    refuse_half(ACCESS_KEY)?;
    let has_source = PAIRS.iter().any(|pair| pair.iter().all(|name| variable(name).is_some()))
        || variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI").is_some()
        || is_set_to("AWS_SKIP_SIGNATURE", "true")
        || is_set_to("AWS_EC2_METADATA_DISABLED", "false");
    if has_source {
        return Ok(());
    }
    PAIRS.into_iter().try_for_each(refuse_half)?;
    Err(Error::config(
        "there are no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true for a \
         public bucket, or AWS_EC2_METADATA_DISABLED=false for an EC2 instance's role",
    ))
}

fn refuse_half([first, second]: [&str; 2]) -> Result<(), Error> {
    let (set, missing) = match (variable(first), variable(second)) {
        (Some(_), None) => (first, second),
        (None, Some(_)) => (second, first),
        _ => return Ok(()),
    };
    Err(Error::config(format_args!("{set} is set, but {missing} is not: credentials need both")))
}
