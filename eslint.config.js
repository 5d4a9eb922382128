import js from "@eslint/js";
import compat from "eslint-plugin-compat";
import globals from "globals";

// `compat` refuses what the browsers in package.json's `browserslist` lack.
export default [
  js.configs.recommended,
  compat.configs["flat/recommended"],
  { languageOptions: { ecmaVersion: 2022, globals: { ...globals.browser, ...globals.serviceworker, ...globals.worker } } },
];
