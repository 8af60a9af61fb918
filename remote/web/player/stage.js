import { boundsOf, joinBounds, steadyBounds, toPixel } from "./camera.js";
import { button, changeDetector, element, icon, iconButton, playerText } from "./dom.js";
import { drawMap, drawScale } from "./draw-map.js";
import { drawThings } from "./draw-things.js";
import { listenForGestures, pointIn, wheelFactor } from "./gestures.js";
import { inForce } from "./sorted.js";
import { Surface } from "./surface.js";
import { harmless } from "./text.js";

/** @import { Point, View } from "./camera.js" */
/** @import { Thing } from "./scene.js" */
/** @import { Session } from "./session.js" */
/** @import { Bounds } from "./source.js" */

export const ZOOM_STEP = 1.5;
/** How near a click must be to a player. It is about a fingertip. */
const REACH_PIXELS = 22;
/** Dimming the players for a shorter hole would only make them flicker. */
const DIMMED_SECONDS_MIN = 0.25;

/** The match from above. The picture depends only on the playhead, the data, the camera and who is followed. */
export class Stage {
  #session;
  #surface;
  #caption = element("div", { class: "tr-caption" });
  /** @type {View | null} */
  #view = null;
  /** @type {Bounds | null} What the first picture showed, to go by until the timeline has the match's bounds. */
  #firstBounds = null;
  /** @type {Bounds | null} Where players move around the playhead, if the timeline has not been read that far. */
  #unreadBounds = null;
  #detect = {
    picture: changeDetector(),
    caption: changeDetector(),
    timeline: changeDetector(),
    unread: changeDetector(),
  };

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#surface = new Surface(session.redraw);
    const { canvas } = this.#surface;
    canvas.removeAttribute("aria-hidden");
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", "The match from above");
    const tools = element(
      "div",
      { class: "tr-camera" },
      iconButton("plus", "Zoom in", "+", () => this.zoom(ZOOM_STEP)),
      iconButton("minus", "Zoom out", "-", () => this.zoom(1 / ZOOM_STEP)),
      iconButton("fit", "Show the whole map", "0", () => this.fit()),
    );
    this.element = element("div", { class: "tr-stage" }, canvas, this.#caption, tools);

    listenForGestures(canvas, {
      click: (at) => {
        const id = this.#playerAt(at)?.id;
        if (id !== undefined) session.follow(id === session.followed ? null : id);
      },
      drag: (_, by) => this.pan(by),
      pinch: (factor, at) => this.zoom(factor, at),
    });
    canvas.addEventListener("pointermove", (event) => {
      const player = this.#playerAt(pointIn(canvas, event));
      canvas.classList.toggle("tr-pointing", Boolean(player));
      // In a crowd, not every name is drawn.
      canvas.title = player ? harmless(session.nameOf(player.id)) : "";
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(wheelFactor(event), pointIn(canvas, event));
    });
  }

  /**
   * @param {number} factor
   * @param {Point | null} pivot The pixel that stays in place, unless the camera is following a player.
   */
  zoom(factor, pivot = null) {
    const { camera, redraw } = this.#session;
    const following = this.#followed() && !camera.centre;
    if (this.#view) camera.zoomBy(this.#view, factor, following ? null : pivot);
    redraw();
  }

  /** @param {Point} by */
  pan(by) {
    if (this.#view) this.#session.camera.pan(this.#view, by);
    this.#session.redraw();
  }

  fit() {
    this.#session.camera.reset();
    this.#session.redraw();
  }

  render() {
    const { match, playback, camera, things, nearby, theme, followed } = this.#session;
    const maps = match.timeline?.maps ?? [];
    const isUnread = match.timeline?.complete === false && playback.tick > (match.timeline.read_to ?? -1);
    const known = inForce(maps, playback.tick);
    const current = isUnread && nearby ? inForce(nearby.maps, playback.tick) : undefined;
    // Beyond what the timeline has read, the match may be on another map, which must not get the old one's walls.
    const map = current && current.name !== known?.name ? { ...current, outline: null } : known;
    // The page's heading names the map, which is enough unless it changes.
    this.#renderCaption(maps.some(({ name }) => name !== map?.name) ? map?.name : undefined);
    const surface = this.#surface;
    const inputs = [things, match.timeline, camera.zoom, camera.centre, followed, theme, surface.version];
    const isStale = this.#detect.picture(...inputs, devicePixelRatio) || camera.isEasing;
    camera.isEasing = false;
    if (!isStale || surface.width === 0) return;

    const outline = map?.outline ?? null;
    this.#firstBounds ??= boundsOf(nearby?.runs ?? []);
    const read = match.timeline?.bounds ?? this.#firstBounds;
    if (this.#detect.unread(isUnread && nearby)) this.#unreadBounds = isUnread && nearby ? boundsOf(nearby.runs) : null;
    const moved = joinBounds(map === known ? read : null, this.#unreadBounds);
    const bounds = outline && hasArea(outline.bounds) ? outline.bounds : moved && steadyBounds(moved);
    const context = surface.begin();
    if (!bounds) return;
    const target = this.#followed();
    // Bounds that arrive late would make the picture jump by itself. A seek to another map is a cut anyway.
    const eases = this.#detect.timeline(match.timeline) && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const framed = camera.frame(bounds, eases, performance.now());
    if (camera.isEasing) this.#session.redraw();
    const view = camera.view(framed, { width: surface.width, height: surface.height }, target);
    // While a moment loads, its player's place is unknown, and the camera should not swing to the centre and back.
    if (nearby || followed === null || !this.#view) this.#view = view;

    drawMap(context, this.#view, theme, outline);
    drawScale(context, this.#view, theme);
    // In a hole, what is drawn is only where everyone was last seen.
    const hole = match.holeAt(playback.position);
    if (hole && hole.to + 1 - hole.from >= DIMMED_SECONDS_MIN * match.rate) context.globalAlpha = 0.35;
    drawThings(context, this.#view, things, {
      theme,
      followed: target,
      fullHealth: this.#session.fullHealth,
      colourOf: (thing) => (thing.kind && !thing.team ? theme.text : theme.teams[this.#session.slotOf(thing)]),
    });
  }

  /** @param {string | undefined} map */
  #renderCaption(map) {
    const session = this.#session;
    const name = session.followed === null ? null : session.nameOf(session.followed);
    const absent = session.nearby !== null && !this.#followed();
    if (!this.#detect.caption(map, name, absent)) return;
    this.#caption.replaceChildren();
    if (map) this.#caption.append(playerText(map, { class: "tr-chip" }));
    if (name === null) return;
    const label = [element("span", {}, absent ? "Not on the map:" : "Following"), playerText(name), icon("close")];
    this.#caption.append(
      button({ class: "tr-chip", title: "Stop following (U)" }, () => session.follow(null), ...label),
    );
  }

  #followed() {
    return this.#session.things.find(({ id, kind }) => kind === null && id === this.#session.followed);
  }

  /** @param {Point} at */
  #playerAt(at) {
    /** @type {Thing | undefined} */
    let nearest;
    let least = REACH_PIXELS;
    for (const thing of this.#session.things) {
      if (thing.kind !== null || !this.#view) continue;
      const { x, y } = toPixel(this.#view, thing.x, thing.y);
      const distance = Math.hypot(x - at.x, y - at.y);
      if (distance >= least) continue;
      nearest = thing;
      least = distance;
    }
    return nearest;
  }
}

/** @param {Bounds} bounds */
const hasArea = ([left, bottom, right, top]) => right > left && top > bottom;
