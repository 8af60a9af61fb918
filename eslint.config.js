import js from "@eslint/js";
import globals from "globals";

const MARKUP = "Players' text must stay text: build elements, and set textContent.";

export default [
  { ignores: ["target/", "dist/", "bindings/wasm/generated/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["remote/web/**/*.js", "bevy_plugin/viewer/web/*.js", "bindings/wasm/{js,checker}/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"].map((property) => ({
          property,
          message: MARKUP,
        })),
      ],
    },
  },
  {
    files: ["remote/web/player/*.js"],
    ignores: ["remote/web/player/http-source.js"],
    rules: { "no-restricted-globals": ["error", { name: "fetch", message: "The player only asks its source." }] },
  },
  // Tests hand functions to the page, so they use the browser's names too.
  {
    files: ["tests/{browser,web-viewer}/**/*.js", "bindings/wasm/{tests,benches}/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
  { files: ["bindings/luanti/tests/**/*.js", "bindings/wasm/build/*.js"], languageOptions: { globals: globals.node } },
];
