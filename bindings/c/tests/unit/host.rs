//! No exported call is known to panic, so this runs a panic through the wrapper that they all use.

use std::ffi::CString;

use tickreel_player::Demo;

use super::*;

#[test]
fn a_host_that_has_panicked_refuses_calls_and_still_seals_its_match() {
    let folder = tempfile::tempdir().unwrap();
    let dir = CString::new(format!("dir={}", folder.path().display())).unwrap();
    let defaults = [dir.as_ptr(), c"min_free_mib=0".as_ptr()];
    let header = cr#"{"type":"header","game":"arena","map":"box","tick_rate":64}"#.as_ptr();
    let (mut host, mut world) = (ptr::null_mut(), 0);
    // SAFETY: each pointer is to a local, or is the host that is opened here.
    unsafe {
        assert_eq!(tickreel_host_open(ptr::null(), defaults.as_ptr(), 2, &mut host), TICKREEL_OK);
        tickreel_host_send(host, header, ptr::null(), 0);
        tickreel_host_channel(host, c"world".as_ptr(), 0, ptr::null(), ptr::null(), &mut world);
        tickreel_host_tick(host, 7);
        assert_eq!(tickreel_host_record(host, world, ptr::null(), 0), TICKREEL_OK);

        assert_eq!(with_host(host, |_| panic!("on purpose")), TICKREEL_ERROR_PANIC);
        let statuses = [
            tickreel_host_send(host, header, ptr::null(), 0),
            tickreel_host_channel(host, c"other".as_ptr(), 0, ptr::null(), ptr::null(), &mut 0),
            tickreel_host_tick(host, 8),
            tickreel_host_keyframe_part(host, world, ptr::null(), 0, 0),
            tickreel_host_record(host, world, ptr::null(), 0),
            tickreel_host_positions(host, world, ptr::null(), 0),
            tickreel_host_poll(host, &mut ptr::null()),
        ];
        assert_eq!(statuses, [TICKREEL_ERROR_PANIC; 7]);
        assert_eq!(tickreel_host_close(host), TICKREEL_OK);
        tickreel_host_free(host);
    }
    let file = folder.path().join("matches").read_dir().unwrap().next().unwrap().unwrap();
    let demo = Demo::open(file.path()).unwrap();
    assert!(demo.final_hash().is_some());
    assert_eq!(demo.ticks(), Some(7..=7));
}

#[test]
fn a_call_that_interrupts_another_is_refused() {
    let mut host = ptr::null_mut();
    // SAFETY: the host is live until the last line, and the nested calls stand for a signal handler's.
    unsafe {
        assert_eq!(tickreel_host_open(ptr::null(), &c"enabled=false".as_ptr(), 1, &mut host), TICKREEL_OK);
        let interrupted = with_host(host, |_| {
            tickreel_host_free(host);
            Ok(tickreel_host_close(host))
        });
        assert_eq!((interrupted, tickreel_host_close(host)), (TICKREEL_ERROR_ORDER, TICKREEL_OK));
        tickreel_host_free(host);
    }
}
