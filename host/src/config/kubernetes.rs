//! The variables that Kubernetes gives every pod for each Service in its namespace.
//!
//! For a Service named `tickreel` or `tickreel-serve` they start with `TICKREEL_`, and are no misspelt settings.

use std::ffi::OsStr;

const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];

/// Whether a variable has one of those shapes. `name` is in upper case, and lacks the `TICKREEL_`.
pub(super) fn is_service_variable(name: &str, value: &OsStr) -> bool {
    let words: Vec<_> = name.split('_').collect();
    let is_port = |number: &str, protocol| number.parse::<u16>().is_ok() && PROTOCOLS.contains(&protocol);
    // After `SERVICE_PORT` comes the port's name, if it has one.
    if words.windows(2).any(|pair| pair == ["SERVICE", "PORT"]) {
        return true;
    }
    match words[..] {
        [.., "SERVICE", "HOST"] => true,
        [.., "PORT", number, protocol] if is_port(number, protocol) => true,
        [.., "PORT", number, protocol, "PROTO" | "PORT" | "ADDR"] if is_port(number, protocol) => true,
        // Kubernetes gives a URL here. A bare number is from an operator, who should learn that it has no effect.
        [.., "PORT"] => {
            let scheme = value.to_str().and_then(|value| value.split_once("://")).map(|(scheme, _)| scheme);
            scheme.is_some_and(|scheme| PROTOCOLS.iter().any(|protocol| scheme.eq_ignore_ascii_case(protocol)))
        }
        _ => false,
    }
}
