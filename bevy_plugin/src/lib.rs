//! Record matches and play them back in Bevy.
