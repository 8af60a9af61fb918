//! The checker page's side of the module: what a dropped file is, and the verdict on each match among the files.

mod checked;
mod examine;

use std::{collections::VecDeque, path::Path};

use js_sys::{Function, Promise};
use tickreel_browser::{breathe, open, open_files, repeat, resume};
use tickreel_player::{Demo, Evidence, Opening, PartSource, Progress, Report};
use tickreel_review::{
    Trust,
    export::{EVIDENCE_NAME, Export},
    given::Given,
    renamed_parts,
};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use self::checked::Checked;
use crate::{
    failure::Failure,
    input::Files,
    task::{json_text, promise},
    verify::check,
    watch::UNPACKED_BYTES_MAX,
};

#[wasm_bindgen]
extern "C" {
    /// A demo or a zip.
    #[wasm_bindgen(typescript_type = "import('../js/worker/check.js').Recording")]
    pub type Recording;

    #[wasm_bindgen(method, getter)]
    fn name(this: &Recording) -> String;
    #[wasm_bindgen(method, getter)]
    fn blob(this: &Recording) -> Blob;
    #[wasm_bindgen(method, getter, js_name = isZip)]
    fn is_zip(this: &Recording) -> bool;

    /// One of the things that `examine` has found in a text.
    #[wasm_bindgen(typescript_type = "import('../js/worker/check.js').Voucher")]
    pub type Voucher;

    #[wasm_bindgen(method, getter, js_name = name)]
    fn file_name(this: &Voucher) -> String;
    #[wasm_bindgen(method, getter)]
    fn bytes(this: &Voucher) -> Vec<u8>;
    #[wasm_bindgen(method, getter)]
    fn index(this: &Voucher) -> usize;
    #[wasm_bindgen(method, getter, js_name = isTrusted)]
    fn is_trusted(this: &Voucher) -> bool;
}

/// Checks each zip, and each match among the demos. `on_progress` gets a name, whether the work is only opening it, and
/// the bytes done and in all. `on_checked` gets the JSON of a `Checked` for each.
#[wasm_bindgen(js_name = checkAll, unchecked_return_type = "Promise<void>")]
pub fn check_all(
    recordings: Vec<Recording>,
    vouchers: Vec<Voucher>,
    on_progress: Function,
    on_checked: Function,
) -> Promise {
    promise(None, async move {
        let (zips, demos): (Vec<_>, Vec<_>) = recordings.iter().partition(|file| file.is_zip());
        // Each by itself, so that a zip's bytes leave the cache when it is done.
        let source = |file: &Recording| open_files([(file.name(), file.blob())]).remove(0);
        let demos: Vec<_> = demos.into_iter().map(source).collect();
        let run = Run::new(&vouchers, on_progress)?;
        let tell = |checked: Checked| on_checked.call1(&JsValue::UNDEFINED, &json_text(&checked).into());
        for zip in zips.into_iter().map(source) {
            tell(run.check_zip(&zip).await)?;
        }
        let mut matches = VecDeque::from(PartSource::group(demos.clone()));
        while let Some(parts) = matches.pop_front() {
            let (checked, left) = run.check_demos(parts, &demos).await;
            tell(checked)?;
            if !left.is_empty() {
                matches.push_front(left);
            }
        }
        Ok(JsValue::UNDEFINED)
    })
}

/// What all the matches are checked against.
struct Run {
    trusted: Vec<(Given, String)>,
    /// The evidence of exports that were unpacked, with its path.
    claims: Vec<(Evidence, String)>,
    on_progress: Function,
}

impl Run {
    fn new(vouchers: &[Voucher], on_progress: Function) -> Result<Self, Failure> {
        let mut run = Self { trusted: Vec::new(), claims: Vec::new(), on_progress };
        for voucher in vouchers {
            let name = voucher.file_name();
            let found = Given::find(&name, &voucher.bytes()).ok().and_then(|all| all.into_iter().nth(voucher.index()));
            let is_an_exports = Path::new(&name).file_name().is_some_and(|it| it.eq_ignore_ascii_case(EVIDENCE_NAME));
            match found.ok_or_else(|| Failure::new("bad_trust", "a key, evidence or hash cannot be read again"))? {
                given if voucher.is_trusted() => run.trusted.push((given, name)),
                Given::Evidence(evidence) if is_an_exports => run.claims.push((*evidence, name)),
                _ => {}
            }
        }
        Ok(run)
    }

    async fn check_zip(&self, zip: &PartSource) -> Checked {
        let mut checked = match repeat(|| Export::open_within(zip, UNPACKED_BYTES_MAX)).await {
            Ok(Export { parts, claim }) => self.check(Files { path: zip.path().into(), parts, claim }).await.0,
            Err(error) => Checked::failure(zip.path(), Failure::of_export(zip.path(), &error)),
        };
        checked.files = vec![zip.path().into()];
        checked
    }

    /// Also gives the files that prove to be no part of this match, which get a verdict of their own.
    async fn check_demos(&self, parts: Vec<PartSource>, all: &[PartSource]) -> (Checked, Vec<PartSource>) {
        let path = parts[0].path().to_owned();
        let (mut checked, report) = self.check(Files { path: path.clone(), parts: parts.clone(), claim: None }).await;
        // As in the command, the parts after a first file that is no use are checked without it.
        let lacks_first = report.is_none() && parts.len() > 1 && open(parts[..1].to_vec()).await.is_err();
        let is_left = |part: &PartSource| match &report {
            Some(report) => report.strays().iter().any(|stray| stray.path() == part.path()),
            None => lacks_first && part.path() != path,
        };
        let (left, taken): (Vec<_>, Vec<_>) = parts.into_iter().partition(is_left);
        checked.files = taken.iter().map(|part| part.path().into()).collect();
        if let Some(report) = report.filter(|report| report.lacks_parts() || report.starts_late()) {
            checked.notes.extend(renamed_hint(&path, &report, all).await);
        }
        (checked, left)
    }

    async fn check(&self, mut files: Files) -> (Checked, Option<Report>) {
        let demo = self.open(&files).await;
        // Evidence that lies beside its recording is a claim, as it was before the export was unpacked.
        let is_its_own = |(claim, name): &&(Evidence, String)| {
            Path::new(name).parent() == files.parts[0].path().parent()
                && demo.as_ref().is_some_and(|demo| demo.header().recording_id() == claim.recording_id())
        };
        let beside = self.claims.iter().find(is_its_own).map(|(claim, _)| claim.clone());
        files.claim = files.claim.take().or(beside);
        let trust = Trust::of_given(self.trusted.iter().map(|(given, name)| (given, name.as_str())), demo.as_ref());
        match check(&files, &trust, |progress| self.tell(&files, false, progress)).await {
            Ok(report) => (Checked::new(&files.path, &report, &trust, demo.as_ref()), Some(report)),
            Err(failure) => (Checked::failure(&files.path, failure), None),
        }
    }

    /// Opens a match, which reads all of it if it has no seal. If that fails, verifying it says why.
    async fn open(&self, files: &Files) -> Option<Demo> {
        let mut opening = Opening::of_match(files.parts.clone());
        loop {
            if let Some(demo) = resume(|| opening.step()).await.ok()? {
                return Some(demo);
            }
            self.tell(files, true, opening.progress()).ok()?;
            breathe().await;
        }
    }

    fn tell(&self, files: &Files, is_opening: bool, progress: Progress) -> Result<(), Failure> {
        let (done, total) = (progress.done_bytes() as f64, progress.total_bytes() as f64);
        let name = JsValue::from(&*files.path.to_string_lossy());
        self.on_progress.call4(&JsValue::UNDEFINED, &name, &is_opening.into(), &done.into(), &total.into())?;
        Ok(())
    }
}

/// Names the files that would be other parts of the match at `path`, had a download not renamed them.
async fn renamed_hint(path: &Path, report: &Report, all: &[PartSource]) -> Option<String> {
    let original = renamed_parts::original_match(path);
    let mut namesakes = Vec::new();
    for file in all.iter().filter(|it| it.path().parent() == path.parent()) {
        if renamed_parts::original_match(file.path()) == original
            && open(vec![file.clone()]).await.is_ok_and(|demo| Some(demo.header()) == report.header())
        {
            namesakes.push(file.path().into());
        }
    }
    renamed_parts::hint(path, namesakes, |_| true)
}
