//! Verifying a demo, with the same verdict and words as the command.

use std::{
    ffi::{CString, c_char},
    path::{Path, PathBuf},
    ptr,
};

use tickreel_player::{Evidence, ParseError, PublicKey, Verdict, printable, verify_match};
use tickreel_review::{Assessment, Tone, Trust, json};

use crate::{
    arguments::{self, TextBuffer},
    demo::{self, Fault},
    status::*,
};

/// A verdict. The values are the exit codes of `tickreel verify`.
pub type TickreelVerdict = i32;

/// The demo is whole, and every check that was asked for holds.
pub const TICKREEL_VERDICT_WHOLE: TickreelVerdict = 0;
/// The demo is damaged, or a check fails or cannot be made.
pub const TICKREEL_VERDICT_REJECTED: TickreelVerdict = 1;
/// What is there is intact and the checks hold, but the demo is unfinished, or has gaps or withheld parts.
pub const TICKREEL_VERDICT_INCOMPLETE: TickreelVerdict = 3;

/// The colour in which to show a verdict.
pub type TickreelTone = i32;

/// Grey: the demo is whole, but nothing was given to check it against, so anyone could have made it.
pub const TICKREEL_TONE_NEUTRAL: TickreelTone = 0;
/// Green: the demo is whole, and all of it is vouched for.
pub const TICKREEL_TONE_GOOD: TickreelTone = 1;
/// Amber: what is there holds, but something is missing or is not vouched for.
pub const TICKREEL_TONE_CAUTION: TickreelTone = 2;
/// Red: the demo is damaged, or a check fails.
pub const TICKREEL_TONE_BAD: TickreelTone = 3;

/// The result of verifying a demo.
#[repr(C)]
#[derive(Debug)]
pub struct TickreelReport {
    /// A `TICKREEL_VERDICT_` value.
    pub verdict: TickreelVerdict,
    /// A `TICKREEL_TONE_` value.
    pub tone: TickreelTone,
    /// The verdict in one line, for people.
    pub headline: *const c_char,
    /// The details, as the JSON object of `tickreel verify --json`.
    pub json: *const c_char,
}

/// A report with the texts that it points to. C gets a pointer to the first field.
#[repr(C)]
struct OwnedReport {
    report: TickreelReport,
    _headline: TextBuffer,
    _json: CString,
}

impl OwnedReport {
    fn new(verdict: TickreelVerdict, tone: TickreelTone, headline: &str, json: CString) -> Self {
        let mut text = TextBuffer::default();
        let report = TickreelReport { verdict, tone, headline: text.set(&printable(headline)), json: json.as_ptr() };
        Self { report, _headline: text, _json: json }
    }
}

/// Checks every byte of what `tickreel_player_open` would open at `path`. It takes a while, so call it off the thread that
/// draws. It succeeds whatever the verdict is; on an error, such as a file that cannot be read, `*report` is null.
///
/// If `path` is a later part of a match, the verdict is on that part and those after it, while the command checks the
/// earlier ones too. Name the first part for a verdict on the whole match.
///
/// `public_key` and `evidence` are the texts of the server's public key and of filed evidence, from a source that the user
/// trusts. A host's whole "evidence" answer will do for `evidence`. Either may be null.
/// With neither, a whole demo shows only that it has not been damaged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_verify(
    path: *const c_char,
    public_key: *const c_char,
    evidence: *const c_char,
    report: *mut *const TickreelReport,
) -> TickreelStatus {
    guard(|| {
        // SAFETY: the crate's contract covers each pointer.
        let (report, path, public_key, evidence) = unsafe {
            let report = arguments::result(report, ptr::null(), "report")?;
            (report, arguments::text(path, "path")?, arguments::c_text(public_key), arguments::c_text(evidence))
        };
        let refuse = |name: &str, error: ParseError| Failure::argument(format_args!("{name}: {error}"));
        let public_key = public_key.map(|text| PublicKey::parse(text.to_bytes())).transpose();
        let public_key = public_key.map_err(|error| refuse("public_key", error))?;
        let evidence = evidence.map(|text| parse_evidence(text.to_bytes())).transpose();
        let trust = Trust {
            evidence: evidence.map_err(|error| refuse("evidence", error))?,
            public_keys: Vec::from_iter(public_key.map(|key| (key, PathBuf::new()))),
            ..Trust::default()
        };
        *report = arguments::into_handle(verify(Path::new(path), &trust)?).cast();
        Ok(TICKREEL_OK)
    })
}

/// Reads evidence, or a host's answer that holds some, so that C can file an answer without parsing it.
fn parse_evidence(text: &[u8]) -> Result<Evidence, ParseError> {
    #[derive(serde::Deserialize)]
    struct Answer<'a> {
        #[serde(borrow)]
        evidence: &'a serde_json::value::RawValue,
    }

    let answer = tickreel_text::decode(text).unwrap_or_default();
    Evidence::parse(serde_json::from_str(&answer).map_or(text, |answer: Answer<'_>| answer.evidence.get().as_bytes()))
}

fn verify(path: &Path, trust: &Trust) -> Result<OwnedReport, Failure> {
    let verified = demo::parts(path).and_then(|files| {
        verify_match(&files.parts, &trust.checks_with_claim(files.claim.as_ref()))
            .map_err(|error| Fault::of_demo(path, &error))
    });
    let report = match verified {
        Ok(report) => report,
        Err(Fault { message, is_damage: true, .. }) => {
            let json = arguments::json_text(&json::unchecked(path, "damaged", &message));
            return Ok(OwnedReport::new(TICKREEL_VERDICT_REJECTED, TICKREEL_TONE_BAD, &message, json));
        }
        Err(fault) => return Err(fault.into()),
    };
    let assessment = Assessment::new(&report, trust);
    let verdict = match report.verdict() {
        Verdict::Whole => TICKREEL_VERDICT_WHOLE,
        Verdict::Unfinished | Verdict::Incomplete => TICKREEL_VERDICT_INCOMPLETE,
        _ => TICKREEL_VERDICT_REJECTED,
    };
    let tone = match assessment.tone {
        Tone::Neutral => TICKREEL_TONE_NEUTRAL,
        Tone::Good => TICKREEL_TONE_GOOD,
        Tone::Caution => TICKREEL_TONE_CAUTION,
        Tone::Bad => TICKREEL_TONE_BAD,
    };
    let json = arguments::json_text(&json::verification(path, &report));
    Ok(OwnedReport::new(verdict, tone, &assessment.headline, json))
}

/// Frees a report. A null report is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickreel_report_free(report: *const TickreelReport) {
    // SAFETY: the crate's contract covers `report`, which is the first field of the `OwnedReport` that was allocated.
    unsafe { arguments::free_handle(report.cast::<OwnedReport>().cast_mut()) }
}
