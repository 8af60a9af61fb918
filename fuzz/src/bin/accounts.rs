//! Any accounts file. One that is accepted is written back without loss, and each of its names finds its own account.

#![no_main]

#[allow(dead_code)]
#[path = "../../../remote/src/serve/accounts/file.rs"]
mod file;

use file::AccountsFile;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = AccountsFile::parse(bytes) else { return };
    assert_eq!(AccountsFile::parse(&file.to_bytes()).as_ref(), Ok(&file));
    for account in &file.accounts {
        assert_eq!(file.named(&account.name.to_uppercase()), Some(account));
    }
});
