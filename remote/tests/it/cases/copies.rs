//! Cases on matches that no hold can protect.

use tickreel_remote::Pusher;

use super::*;
use crate::support::STAFF;

fn files_in(dir: &Path) -> Vec<PathBuf> {
    tickreel_files::walk(dir, |_| true).into_iter().flatten().collect()
}

#[test]
fn a_case_on_a_pushed_match_in_parts_outlasts_the_match() {
    let (desk, elsewhere) = (Desk::started(Duration::ZERO), tempfile::tempdir().unwrap());
    let game = Game::played(elsewhere.path(), DAY, &[("part_mib", "0.02")]);
    Pusher::new(elsewhere.path(), &format!("file://{}", desk.path("fleet").display())).unwrap().push(|_| {}).unwrap();
    let first = reels(&desk.path("")).into_iter().find(|path| path.file_name() == game.parts()[0].file_name());
    let name = tickreel_files::key_in(&desk.path(""), &first.unwrap()).unwrap();
    let (ada, before) = (desk.moderator("ada"), files_in(&desk.path("")));
    let case = Form::of(&ada, &name).with("from", "0:25").with("to", "0:45").open(&ada);
    assert_eq!(files_in(&desk.path("")), before);

    let (stored, copies) = (only_case(&desk.state().join("cases")), reels(&desk.state()));
    let evidence = stored.exhibit().evidence().unwrap();
    assert_eq!((stored.exhibit().origin(), stored.held().len()), (Some(&*name), copies.len()));
    assert!((2..game.parts().len()).contains(&copies.len()), "{copies:?} of {:?}", game.parts());
    assert_matches(&Vec::from_iter(game.parts().iter().map(PartSource::file)), game.key, evidence);
    assert!(address(&ada.get(&case), "/staff/watch/").starts_with(&format!("/staff/watch/{name}?")));

    tickreel_suite::growing::delete(&desk.path("fleet"));
    assert_is_export(&export(&ada, &case), game.key, evidence);
    let watch = address(&ada.get(&case), "/staff/watch/.desk/evidence/");
    let download = watch.replace("/watch/", "/demos/").split('?').next().unwrap().to_owned();
    assert_eq!(ada.get(&watch).status(), 200);
    let copy = Demo::from_source(desk.stranger().with(STAFF).get(&download).body).unwrap();
    assert!(copy.records().any(|record| record.unwrap().payload() == STAFF_WORD.as_bytes()));
    for public in [&watch, &download].map(|target| target.strip_prefix("/staff").unwrap()) {
        assert_eq!(desk.stranger().get(public).status(), 404, "{public}");
    }
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&copies[0].metadata().unwrap()) & 0o077, 0);
}

#[test]
fn a_loose_demo_gets_a_copy_for_each_case_and_none_for_a_case_that_fails() {
    let (desk, elsewhere) = (Desk::started(Duration::ZERO), tempfile::tempdir().unwrap());
    let game = Game::played(elsewhere.path(), DAY, &[]);
    desk.write("final.reel", &fs::read(&game.parts()[0]).unwrap());
    let ada = desk.moderator("ada");
    let form = Form::of(&ada, "final.reel");

    // The copy can be written, and then the evidence file cannot.
    fs::create_dir(desk.state().join("cases")).unwrap();
    fs::write(desk.state().join("cases/cases"), "").unwrap();
    assert_eq!(form.send(&ada).status(), 422);
    assert!(reels(&desk.state()).is_empty() && files_in(&desk.state().join("cases/holds")).is_empty());
    fs::remove_file(desk.state().join("cases/cases")).unwrap();

    assert_ne!(form.open(&ada), form.with("reason", "another report").open(&ada));
    let copies = reels(&desk.state());
    assert_eq!(copies.len(), 2);
    let ticks = Demo::open(&copies[0]).unwrap().ticks().unwrap();
    assert!(*ticks.start() >= 5100 && *ticks.end() < 5450, "{ticks:?}");
    assert_eq!(files_in(&desk.path("")), [desk.path("final.reel")]);
}

#[test]
fn a_desk_inside_the_served_folder_lists_its_cases_once_and_shows_the_public_no_copy() {
    let (mut desk, elsewhere) = (Desk::new(Duration::ZERO), tempfile::tempdir().unwrap());
    let game = Game::played(elsewhere.path(), DAY, &[]);
    desk.write("final.reel", &fs::read(&game.parts()[0]).unwrap());
    let everything = desk.state().parent().unwrap().to_owned();
    let server = tickreel_remote::Server::builder(everything).listen(desk.address).desk(desk.state()).start().unwrap();
    desk.address = server.address();
    let ada = desk.moderator("ada");
    Form::of(&ada, "served/final.reel").open(&ada);
    assert!(ada.get("/staff/cases").text().contains("Open (1)"));
    assert!(!desk.stranger().get("/demos").text().contains(".reel"));
}
