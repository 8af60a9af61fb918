// The entry `tickreel/record`, for games that run in a browser. What it exports is promised to users.

export { TickreelError } from "./error.js";
export { deleteDemo, downloadDemo, listDemos, openDemo, persistDemos } from "./record/demos.js";
export { startRecording } from "./record/start.js";

/** @typedef {import("./record/types.js").Channel} Channel */
/** @typedef {import("./record/types.js").ChannelOptions} ChannelOptions */
/** @typedef {import("./record/types.js").ClipOptions} ClipOptions */
/** @typedef {import("./record/types.js").Keyframe} Keyframe */
/** @typedef {import("./record/types.js").Notice} Notice */
/** @typedef {import("./record/types.js").Outline} Outline */
/** @typedef {import("./record/types.js").Position} Position */
/** @typedef {import("./record/types.js").RecordingOptions} RecordingOptions */
/** @typedef {import("./record/types.js").Saved} Saved */
/** @typedef {import("./record/types.js").StoredDemo} StoredDemo */
/** @typedef {import("./record/recorder.js").Recorder} Recorder */
