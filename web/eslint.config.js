// Paths are from the repository's root, where `npm run check` runs ESLint so that it reaches test/node.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error", "no-shadow": "error" } },
  { files: ["web/static/**", "web/test/**"], languageOptions: { globals: globals.browser } },
  { files: ["web/test/**", "test/node/**"], languageOptions: { globals: globals.node } },
];
