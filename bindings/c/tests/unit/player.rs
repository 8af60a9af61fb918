//! No exported call is known to panic, so this runs a panic through the wrapper that they all use.

use super::*;

#[test]
fn a_player_that_has_panicked_refuses_calls() {
    let path = CString::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/golden/v1/plain.reel")).unwrap();
    let mut player = ptr::null_mut();
    // SAFETY: each pointer is to a local, or is the player that is opened here.
    unsafe {
        assert_eq!(tickreel_player_open(path.as_ptr(), &mut player), TICKREEL_OK);
        assert_eq!(with_player(player, |_| panic!("on purpose")), TICKREEL_ERROR_PANIC);
        let statuses = [
            tickreel_player_info(player, &mut ptr::null()),
            tickreel_player_advance(player, 1.0),
            tickreel_player_seek(player, 0),
            tickreel_player_set_speed(player, 1.0),
            tickreel_player_next_event(player, &mut ptr::null()),
            tickreel_player_playback(player, &mut ptr::null()),
        ];
        assert_eq!(statuses, [TICKREEL_ERROR_PANIC; 6]);
        tickreel_player_free(player);
    }
}
