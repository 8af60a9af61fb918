//! Reads the evidence, hash and public keys that the user trusts.

use tickreel_player::{Evidence, PublicKey};
use tickreel_review::Trust;
use wasm_bindgen::prelude::*;

use crate::failure::Failure;

#[wasm_bindgen]
extern "C" {
    /// What `toTrusted` in `js/trust.js` makes of the user's options: the bytes of each text or file.
    #[wasm_bindgen(typescript_type = "import('../js/trust.js').Trusted")]
    pub type Trusted;

    #[wasm_bindgen(method, getter)]
    fn evidence(this: &Trusted) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, getter, js_name = finalHash)]
    fn final_hash(this: &Trusted) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, getter, js_name = publicKeys)]
    fn public_keys(this: &Trusted) -> Vec<KeyFile>;

    type KeyFile;

    #[wasm_bindgen(method, getter)]
    fn name(this: &KeyFile) -> String;
    #[wasm_bindgen(method, getter)]
    fn bytes(this: &KeyFile) -> Vec<u8>;
}

impl Trusted {
    /// Parses each value. No error repeats one, since 64 hex digits may be a secret key's.
    pub(crate) fn parse(&self) -> Result<Trust, Failure> {
        let hash = |bytes: Vec<u8>| {
            let text = tickreel_text::decode(&bytes).map_err(refusal("finalHash"))?;
            text.parse().map_err(refusal("finalHash"))
        };
        let key = |file: KeyFile| PublicKey::parse(file.bytes()).map(|key| (key, file.name().into()));
        let public_keys: Result<_, _> = self.public_keys().into_iter().map(key).collect();
        Ok(Trust {
            final_hash: self.final_hash().map(hash).transpose()?,
            evidence: self.evidence().map(Evidence::parse).transpose().map_err(refusal("evidence"))?,
            secret_key: None,
            public_keys: public_keys.map_err(refusal("publicKey"))?,
        })
    }
}

fn refusal<E: std::fmt::Display>(option: &str) -> impl FnOnce(E) -> Failure {
    move |error| Failure::new("bad_trust", format_args!("{option}: {error}"))
}
