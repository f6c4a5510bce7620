require("./cases.cjs")(require("@jest/globals"), require("spanwarden/test"));
