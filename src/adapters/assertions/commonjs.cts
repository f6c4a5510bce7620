// Jest's own require() cannot load an ES module on Node 20. Node's can, and a Module's method is Node's.
const { Module } = require("node:module") as typeof import("node:module");

module.exports = { ...(new Module(__filename).require(`${__dirname}/index.js`) as object) };
