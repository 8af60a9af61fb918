import { changeDetector, element, playerText } from "./dom.js";
import { peaks } from "./numbers.js";
import { Surface } from "./surface.js";
import { formatNumber } from "./text.js";

/** @import { Session } from "./session.js" */

const LANES_MAX = 8;

/** How busy each channel is over the match, for a game without positions. */
export class Lanes {
  #session;
  #surface;
  #labels = element("ul", { "aria-label": "Activity on each channel" });
  #more = element("p", { class: "muted" });
  #changed = changeDetector();

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    this.#surface = new Surface(session.redraw);
    this.plot = element("div", { class: "tr-plot" }, this.#surface.canvas, this.#labels);
    this.element = element("div", { class: "tr-lanes", hidden: "" }, this.plot, this.#more);
  }

  render() {
    const { match, axis, filter, theme, hasPositions } = this.#session;
    const { timeline } = match;
    this.element.hidden = hasPositions;
    if (hasPositions || !timeline) return;
    if (!this.#changed(timeline, filter.version, axis.from, axis.span, theme, this.#surface.version)) return;

    const chosen = timeline.channels.filter((channel) => filter.hasLane(channel.name));
    const lanes = chosen.slice(0, LANES_MAX);
    this.#more.hidden = chosen.length === lanes.length;
    this.#more.textContent = `${chosen.length - lanes.length} more have no lane. Turn channels off to make room.`;
    this.#labels.replaceChildren(
      ...lanes.map((channel) => {
        const count = `${formatNumber(channel.records)} ${channel.records === 1 ? "record" : "records"}`;
        const label = element("li", {}, playerText(channel.name), element("span", {}, count));
        if (channel.private) label.append(element("span", { class: "tr-staff" }, "staff"));
        return label;
      }),
    );

    const { width, height } = this.#surface;
    if (width === 0) return;
    const context = this.#surface.begin();
    const laneHeight = height / lanes.length;
    for (const [row, channel] of lanes.entries()) {
      const columns = peaks(channel.lane, timeline.lane_ticks, axis, Math.ceil(width));
      const most = columns.reduce((highest, count) => (count > highest ? count : highest), 0);
      const floor = Math.round((row + 1) * laneHeight) - 1;
      context.fillStyle = theme.line;
      context.fillRect(0, floor, width, 1);
      context.fillStyle = channel.private ? theme.staff : theme.accent;
      for (const [x, count] of columns.entries()) {
        // The upper half of a lane is for its label, and a single record is still three pixels tall.
        const bar = Math.max(3, ((laneHeight / 2 - 2) * count) / most);
        if (count > 0) context.fillRect(x, floor - bar, 1, bar);
      }
    }
  }
}
