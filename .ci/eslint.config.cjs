// The page's script. TypeScript checks its names, which ESLint would need a list of.
module.exports = [require("@eslint/js").configs.recommended, { rules: { "no-undef": "off" } }];
