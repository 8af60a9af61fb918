//! The bots' made-up names.

/// These are in the starting line-up, since real players do not all write in Latin letters.
pub(super) const OTHER_SCRIPTS: [&str; 2] = ["Метелица", "こだま"];

/// More than the map has room for, so a newcomer always finds one free.
pub(super) const HANDLES: &str = "\
    acorn_ace Badgerlord bitflip BlueMoose brambler Cactus9 cinderfox CloudyJoe coldbrew Crumpet \
    dashdot DeepFried dizzy_owl Driftwood dustbunny EchoEcho eel_deal Emberly fernweh FizzBang \
    flapjack Foghorn frostbyte GhostPepper gizmo77 Glowworm gravy_boat HalfPint hexnut Hiccup \
    inkblot IronTurnip jackdaw JellyLegs jetlag Kazoo kelpie KiloWatt lagspike Lampshade \
    limpet LoFiYeti magpie_x Marzipan mothball MudSkipper nightjar Noodle nutmeg_0 OddSock \
    otterpop Paperjam pebbledash PixelPike quasar Quibble rainyday RustBucket saltlick Scarecrow \
    slowloris Sprocket tadpole TinCan tumbleweed Umbra velcro WaffleIron wombat42 Yonder zigzag Zucchini";
