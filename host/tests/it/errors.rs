//! Errors keep their cause and their path.

use std::{
    error::Error as _,
    io,
    panic::{RefUnwindSafe, UnwindSafe},
};

use tickreel_host::{Config, Error, Host};

use crate::support::{Faulty, Health, Server, Site};

fn io_kind(error: &(impl std::error::Error + Clone + Send + Sync + UnwindSafe + RefUnwindSafe)) -> io::ErrorKind {
    error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind()
}

#[test]
fn a_missing_config_or_key_file_is_named() {
    let path = Site::new().path("missing");
    for layers in [Config::layers().file(&path), Config::layers().set("key_file", &path)] {
        let error = layers.clone().load().unwrap_err();
        assert_eq!((error.path(), io_kind(&error)), (Some(&*path), io::ErrorKind::NotFound));
        assert_eq!(layers.load().unwrap_err(), error);
    }
}

#[test]
fn a_failed_clip_leads_to_the_error_of_the_storage() {
    let (site, disk) = (Site::new(), Faulty::default());
    disk.set(Health::Full);
    let mut server = Server::new(Host::builder(site.config("record-matches=false")).storage(disk));
    server.play(3);
    let clip = server.host.save_clip("goal", None);
    server.stop();

    let error: Error = clip.result().unwrap().unwrap_err();
    assert!(error.path().unwrap().starts_with(site.path("clips")), "{error:?}");
    let cause: &tickreel_recorder::Error = error.source().unwrap().downcast_ref().unwrap();
    assert_eq!(io_kind(cause), io::ErrorKind::StorageFull);
}

#[test]
fn a_key_in_the_place_of_a_config_file_stays_out_of_the_error() {
    let site = Site::new();
    let secret = site.key.to_file_text();
    let digits = secret.trim().rsplit(':').next().unwrap();
    let key_file = site.path("").parent().unwrap().join("key");
    for layers in [Config::layers().file(secret.trim()), Config::layers().file(key_file)] {
        let error = layers.load().unwrap_err();
        assert!(!format!("{error} {error:?}").contains(digits));
    }
}
