import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["internal/transport/web/static/vendor/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-eval": "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["internal/transport/web/static/js/**/*.js", "e2e/browser/*.js"],
    languageOptions: { globals: { ...globals.browser, htmx: "readonly", Idiomorph: "readonly" } },
  },
  { files: ["internal/transport/web/static/app/*.js"], languageOptions: { globals: globals.serviceworker } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
