// The page's end of the worker in `main.js`.

import packed from "../../generated/read-packed.js";
import script from "../../generated/worker-script.js";
import { TickreelError } from "../error.js";

/** @import { Methods } from "./main.js" */

/** @type {string | undefined} */
let scriptUrl;

/** A worker with a module of its own. Closing it stops its work and its requests, and frees all its memory. */
export class Background {
  /** @type {Worker | undefined} */
  #worker;
  /** @type {Map<number, {resolve: (value: any) => void, reject: (error: Error) => void, onNews?: (news: any) => void}>} */
  #calls = new Map();
  #lastId = 0;
  /** @type {TickreelError | null} Why it takes no more calls. */
  #ended = null;

  /**
   * @template {keyof Methods} Name
   * @param {Name} method
   * @param {Parameters<Methods[Name]>[0]} input
   * @param {Parameters<Methods[Name]>[1]} [onNews] Gets what the method reports before it ends.
   * @returns {Promise<Awaited<ReturnType<Methods[Name]>>>}
   */
  call(method, input, onNews) {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      const id = ++this.#lastId;
      (this.#worker ??= this.#start()).postMessage({ id, method, input });
      this.#calls.set(id, { resolve, reject, onNews });
    });
  }

  /** Calls that are under way reject, and report nothing more. */
  close() {
    this.#end(new TickreelError("closed", "the work was cancelled"));
  }

  #start() {
    scriptUrl ??= URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    const worker = new Worker(scriptUrl);
    worker.postMessage(packed);
    worker.onmessage = ({ data }) => {
      const call = this.#calls.get(data.id);
      if ("news" in data) return call?.onNews?.(data.news);
      this.#calls.delete(data.id);
      if (data.error) call?.reject(new TickreelError(data.error.kind, data.error.message));
      else call?.resolve(data.value);
    };
    // A panic in work that nothing awaits ends up here too, and the module cannot be used after it.
    worker.onerror = ({ message }) => {
      const refused = "the browser does not start a worker; the page's policy must allow worker-src blob:";
      this.#end(new TickreelError("internal", message || refused));
    };
    return worker;
  }

  /** @param {TickreelError} reason */
  #end(reason) {
    this.#ended ??= reason;
    this.#worker?.terminate();
    for (const call of this.#calls.values()) call.reject(reason);
    this.#calls.clear();
  }
}
